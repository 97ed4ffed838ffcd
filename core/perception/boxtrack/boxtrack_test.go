package boxtrack

import (
	"math"
	"testing"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
)

var (
	camera = geom.Camera{Width: 640, Height: 360, Fx: 320, Fy: 320, Cx: 320, Cy: 170}
	road   = geom.Ground{Up: geom.Vec3{Y: -1}, CameraHeightM: 1.8}
)

// shotAt is taken from a vehicle at x = egoM, by a camera that looks bearingRad to the left.
func shotAt(timeS, egoM, bearingRad float64) *Shot {
	pose := geom.Pose{R: geom.Euler(0, 0, bearingRad), T: geom.Vec3{X: egoM}}.Mul(road.LevelFromCamera())
	return NewShot(Shot{Camera: camera, WorldFromCamera: pose, Ground: road, TimeS: timeS})
}

func searchFor(shot *Shot, truth *state) *Search {
	s := &Search{Shot: shot, Region: shot.whole(), Scale: 1}
	if p := truth.project(shot, s.Region); p.inFront && p.bounds().Intersect(s.Region).Area() > 100 {
		s.Boxes = []inference.Box2D{{Rect: p.bounds().Intersect(s.Region), Class: actor.Car, Score: 0.8}}
	}
	return s
}

func TestAnEdgesDerivativesAreItsDifferences(t *testing.T) {
	const step = 1e-6
	s, shot := state{terms{12, 3, 0.1, 0.4, 4.4, 1.8, 1.5, 5, 1, 0.1, 0.5, -0.2, 0.1}, 0, carHull}, shotAt(-0.7, 0, 0.1)
	p := s.project(shot, shot.whole())
	for edge := range p.edges {
		for term, derivative := range p.edgeRow(edge) {
			moved := s
			moved.terms[term] += step
			if difference := (moved.project(shot, shot.whole()).edges[edge] - p.edges[edge]) / step; math.Abs(difference-derivative) > 1e-3 {
				t.Errorf("edge %d changes with term %d by %.4f, and its row says %.4f", edge, term, difference, derivative)
			}
		}
	}
}

func TestASilhouetteHoldsTheRaysThatMeetItsHull(t *testing.T) {
	s, shot := state{terms: terms{4, 2.5, 0, 0.5, 4.4, 1.8, 1.5}, hull: carHull}, shotAt(0, 0, 0)
	p := s.project(shot, shot.whole())
	solid, silhouette := p.solid(), SilhouetteOf(&actor.Actor{Box: s.box(0), Class: actor.Car}, 1, camera, shot.WorldFromCamera)
	inRows, byRays := 0, 0
	silhouette.Rows(func(y, left, right int) {
		for x := left; x < right; x++ {
			inRows++
			if want := solid.inverseDepth(camera.Ray(float64(x), float64(y))); math.Abs(silhouette.InverseDepth(x, y)-want) > 1e-9 {
				t.Fatalf("pixel (%d, %d) has the inverse depth %v, want %v", x, y, silhouette.InverseDepth(x, y), want)
			}
		}
	})
	for n := range camera.Width * camera.Height {
		if solid.inverseDepth(camera.Ray(float64(n%camera.Width), float64(n/camera.Width))) > 0 {
			byRays++
		}
	}
	if inRows < 5000 || float64(inRows) < 0.97*float64(byRays) {
		t.Errorf("the rows hold %d pixels, and %d rays meet the hull", inRows, byRays)
	}
}

func TestOutlinesAloneTellAParkedVanFromAMovingCar(t *testing.T) {
	for name, truth := range map[string]state{
		"parked van":    {terms: terms{22, -3.5, 0, 0, 5.2, 2, 2.2}, hull: lorryHull},
		"parked across": {terms: terms{22, -6, 0, math.Pi / 2, 4.3, 1.8, 1.5}, hull: carHull},
		"slower car":    {terms: terms{12, -3.5, 0, 0, 4.3, 1.8, 1.5, 4}, hull: carHull},
	} {
		var tracker Tracker
		var actors []actor.Actor
		const egoMPerS, lastS = 8, 2.5
		for timeS := 0.0; timeS < lastS+0.01; timeS += 0.1 {
			tracker.Observe(searchFor(shotAt(timeS, egoMPerS*timeS, 0), &truth))
			tracker.Observe(searchFor(shotAt(timeS+0.02, egoMPerS*(timeS+0.02), -1), &truth))
			actors = tracker.Update(nil, timeS, geom.Vec3{X: egoMPerS * timeS}, geom.Vec3{X: egoMPerS})
		}
		want := truth.box(lastS)
		if len(actors) != 1 || actors[0].ID != 1 || actors[0].Centre.Sub(want.Centre).Norm() > 0.4 || actors[0].Velocity.Sub(truth.velocity()).Norm() > 0.5 ||
			math.Abs(math.Sin(actors[0].YawRad-want.YawRad)) > 0.2 {
			t.Errorf("the %s at %.1f is %+v", name, want, actors)
		}
	}
}

func TestTheBonnetIsNoCar(t *testing.T) {
	var tracker Tracker
	for n := range 10 {
		shot := shotAt(0.1*float64(n), float64(n), 0)
		bonnet := inference.Box2D{Rect: inference.Rect{Top: 290, Right: 639, Bottom: 359}, Class: actor.Car, Score: 0.8}
		tracker.Observe(&Search{Shot: shot, Region: shot.whole(), Scale: 1, Boxes: []inference.Box2D{bonnet}})
		if actors := tracker.Update(nil, shot.TimeS, shot.WorldFromCamera.T, geom.Vec3{X: 10}); len(actors) > 0 {
			t.Fatalf("frame %d has %+v", n, actors)
		}
	}
}

func TestWhatIsNoLongerFoundEndsButWhatIsOutOfViewStays(t *testing.T) {
	for bearingRad, want := range map[float64]int{0: 0, math.Pi: 1} {
		var tracker Tracker
		var actors []actor.Actor
		for n := range 20 {
			search := searchFor(shotAt(0.1*float64(n), 0, 0), &state{terms: terms{12, 2, 0, 0, 4.3, 1.8, 1.5}, hull: carHull})
			if n >= 5 {
				search.Shot, search.Boxes = shotAt(search.TimeS, 0, bearingRad), nil
			}
			tracker.Observe(search)
			actors = tracker.Update(nil, search.TimeS, geom.Vec3{}, geom.Vec3{})
		}
		if len(actors) != want {
			t.Errorf("looking %.1f rad to the left leaves %d actors, want %d", bearingRad, len(actors), want)
		}
	}
}
