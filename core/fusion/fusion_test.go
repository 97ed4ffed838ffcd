package fusion

import (
	"math"
	"testing"

	"gswam/core/actors"
	"gswam/core/geom"
	"gswam/core/ground"
	"gswam/core/img"
	"gswam/core/sight"
)

var rig = geom.Rig{Camera: geom.Camera{Width: 800, Height: 300, Fx: 500, Fy: 500, Cx: 400, Cy: 150}, BaselineM: 0.5}

// parked is ahead and to the left of the camera, turned so that its rear and its right side show.
var parked = actors.Box{Centre: geom.V(15, 4, 0.75), YawRad: -0.5, SizeM: geom.V(4.2, 1.8, 1.5)}

func frame(movers []actors.Actor, class ...actors.Class) Frame {
	scene := &actors.Scene{Rig: rig, Ground: ground.Assumed(), ElapsedS: 0.1}
	scene.Now.WorldFromCamera = scene.Ground.LevelFromCamera()
	f := Frame{Scene: scene, Movers: movers, Owners: img.NewGrid[int32](rig.Width, rig.Height), Fresh: true}
	for _, class := range class {
		seen := sight.Placed{Sighting: sight.Sighting{Rect: sight.Rect{Left: 200, Top: 150, Right: 330, Bottom: 207}, Class: class, Score: 0.6}, DepthM: 13, DepthSigmaM: 0.3}
		for i := range 19 {
			share, heightM := float64(i)/9-1, 0.75*math.Cos(float64(i))
			for _, p := range []geom.Vec3{geom.V(-2.1, 0.9*share, heightM), geom.V(2.1*share, -0.9, heightM)} {
				seen.Points = append(seen.Points, scene.Now.WorldFromCamera.Inverse().Apply(parked.Pose().Apply(p)))
			}
		}
		f.Seen = append(f.Seen, seen)
	}
	return f
}

func TestACarKeepsItsNameFromParkedToMovingAndBack(t *testing.T) {
	var roster Roster
	first := roster.Update(frame(nil, actors.Car))
	if len(first) != 1 || first[0].Moving || first[0].Centre.Sub(parked.Centre).Norm() > 0.3 || math.Abs(first[0].YawRad-parked.YawRad) > 0.1 {
		t.Fatalf("got %+v, want %+v", first, parked)
	}
	mover := []actors.Actor{{Box: parked, ID: 40, Class: actors.Truck, Moving: true, Velocity: geom.Vec3{X: 2}}}
	for step, f := range []Frame{frame(nil, actors.Car), frame(nil, actors.Truck), frame(nil), frame(mover, actors.Car), frame(mover), frame(nil, actors.Car)} {
		if got := roster.Update(f); len(got) != 1 || got[0].ID != first[0].ID || got[0].Class != actors.Car || got[0].Moving != (f.Movers != nil) {
			t.Errorf("step %d: got %+v", step, got)
		}
	}
	roster.Update(frame(nil))
	if got := roster.Update(frame(nil)); len(got) > 0 {
		t.Errorf("unseen, it stays as %+v", got)
	}
}

func TestAStrayBoxDoesNotNameAMoverForGood(t *testing.T) {
	var roster Roster
	mover := []actors.Actor{{Box: parked, ID: 1, Moving: true}}
	roster.Update(frame(mover, actors.Pedestrian))
	f := frame(mover, actors.Pedestrian, actors.Car)
	f.Seen[0].Top = f.Seen[0].Bottom - 15
	if got := roster.Update(f); got[0].Class != actors.Car {
		t.Errorf("got %+v", got)
	}
}

func TestAMoverThatNoNetworkNamesIsStillReported(t *testing.T) {
	elsewhere := actors.Actor{Box: actors.Box{Centre: geom.V(9, -3, 0.3), SizeM: geom.V(0.5, 0.5, 0.6)}, ID: 5, Moving: true}
	got := new(Roster).Update(frame([]actors.Actor{elsewhere}, actors.Car))
	if len(got) != 2 || got[0].Box != elsewhere.Box || got[0].Class != actors.Unknown || got[1].Class != actors.Car || got[0].ID == got[1].ID {
		t.Errorf("got %+v", got)
	}
}
