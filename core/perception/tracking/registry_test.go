package tracking

import (
	"math"
	"testing"

	"gswam/core/actor"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/ground"
	"gswam/core/perception/inference"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
)

var rig = geom.Rig{Camera: geom.Camera{Width: 800, Height: 300, Fx: 500, Fy: 500, Cx: 400, Cy: 150}, BaselineM: 0.5}

// parked is ahead and to the left of the camera, turned so that its rear and its right side show.
var parked = actor.Box{Centre: geom.V(15, 4, 0.75), YawRad: -0.5, SizeM: geom.V(4.2, 1.8, 1.5)}

func frame(movers []actor.Actor, class ...actor.Class) Frame {
	pair := view.Pair{Rig: rig, Thresholds: tuning.For(rig, 0.1), ElapsedS: 0.1}
	pair.Current = view.View{Ground: ground.Assumed(), WorldFromCamera: ground.Assumed().LevelFromCamera()}
	f := Frame{Pair: pair, Movers: movers, InstanceIDs: img.NewGrid[int32](rig.Width, rig.Height), Fresh: true}
	for _, class := range class {
		seen := inference.Box3D{Box2D: inference.Box2D{Rect: inference.Rect{Left: 200, Top: 150, Right: 330, Bottom: 207}, Class: class, Score: 0.6}, DepthM: 13, DepthSigmaM: 0.3}
		for i := range 19 {
			share, heightM := float64(i)/9-1, 0.75*math.Cos(float64(i))
			for _, p := range []geom.Vec3{geom.V(-2.1, 0.9*share, heightM), geom.V(2.1*share, -0.9, heightM)} {
				seen.Points = append(seen.Points, pair.Current.WorldFromCamera.Inverse().Apply(parked.Pose().Apply(p)))
			}
		}
		f.Boxes = append(f.Boxes, seen)
	}
	return f
}

func update(r *Registry, f Frame) []actor.Actor { return r.Update(f.Movers, f.ElapsedS, f) }

func TestACarKeepsItsNameFromParkedToMovingAndBack(t *testing.T) {
	var registry Registry
	first := update(&registry, frame(nil, actor.Car))
	if len(first) != 1 || first[0].Moving || first[0].Centre.Sub(parked.Centre).Norm() > 0.3 || math.Abs(first[0].YawRad-parked.YawRad) > 0.1 {
		t.Fatalf("got %+v, want %+v", first, parked)
	}
	mover := []actor.Actor{{Box: parked, ID: 40, Class: actor.Truck, Moving: true, Velocity: geom.Vec3{X: 2}}}
	for step, f := range []Frame{frame(nil, actor.Car), frame(nil, actor.Truck), frame(nil), frame(mover, actor.Car), frame(mover), frame(nil, actor.Car)} {
		if got := update(&registry, f); len(got) != 1 || got[0].ID != first[0].ID || got[0].Class != actor.Car || got[0].Moving != (f.Movers != nil) {
			t.Errorf("step %d: got %+v", step, got)
		}
	}
	update(&registry, frame(nil))
	if got := update(&registry, frame(nil)); len(got) > 0 {
		t.Errorf("unseen, it stays as %+v", got)
	}
}

func TestAStrayBoxDoesNotNameAMoverForGood(t *testing.T) {
	var registry Registry
	mover := []actor.Actor{{Box: parked, ID: 1, Moving: true}}
	update(&registry, frame(mover, actor.Pedestrian))
	f := frame(mover, actor.Pedestrian, actor.Car)
	f.Boxes[0].Top = f.Boxes[0].Bottom - 15
	if got := update(&registry, f); got[0].Class != actor.Car {
		t.Errorf("got %+v", got)
	}
}

func TestAMoverThatNoNetworkNamesIsStillReported(t *testing.T) {
	elsewhere := actor.Actor{Box: actor.Box{Centre: geom.V(9, -3, 0.3), SizeM: geom.V(0.5, 0.5, 0.6)}, ID: 5, Moving: true}
	got := update(new(Registry), frame([]actor.Actor{elsewhere}, actor.Car))
	if len(got) != 2 || got[0].Box != elsewhere.Box || got[0].Class != actor.Unknown || got[1].Class != actor.Car || got[0].ID == got[1].ID {
		t.Errorf("got %+v", got)
	}
}
