package street

import (
	"math"
	"testing"

	"gswam/core/geom"
)

func TestStagedRoadUsersFillTheirBoxes(t *testing.T) {
	for kind := range Kind(len(casts)) {
		user := RoadUser{Kind: kind, StartM: geom.V(8, -1.7, 0), VelocityMPerS: geom.V(0, 1.5, 0)}
		s := New(Options{Width: 620, Height: 300, Actors: 14, Stopped: true, RateHz: 30, BaselineM: 0.12, Staged: []RoadUser{user}})
		frame := s.Frame(6)
		if len(frame.Actors) != 1 || s.Rig().BaselineM != 0.12 {
			t.Fatalf("kind %d: the actors are %+v, and the rig %+v", kind, frame.Actors, s.Rig())
		}
		actor, follow, topM := frame.Actors[0], frame.Follow(frame.Stamp), 0.0
		if want := geom.V(8, -1.4, actor.Size.Z/2); actor.Pose.T.Sub(want).Norm() > 1e-9 || actor.Velocity.Sub(user.VelocityMPerS).Norm() > 1e-6 {
			t.Errorf("kind %d is %+v", kind, actor)
		}
		for pixel, id := range frame.ActorID {
			if id == actor.ID {
				topM = max(topM, follow(pixel).Z)
			}
		}
		if math.Abs(topM/actor.Size.Z-1) > 0.06 {
			t.Errorf("kind %d is drawn %.2f m high, in a box of %.2f", kind, topM, actor.Size.Z)
		}
	}
}

func TestParkedCarsHaveBoxes(t *testing.T) {
	world := newScene(Options{Seed: 1}, 0, 0)
	if len(world.parked) == 0 || len(world.parked) != len(world.undersides) {
		t.Fatalf("%d boxes for %d cars", len(world.parked), len(world.undersides))
	}
	for i, car := range world.parked {
		if base := car.Pose.T.Sub(geom.Vec3{Z: car.Size.Z / 2}); base.Sub(world.undersides[i].pose.T).Norm() > 1e-9 || car.Moving {
			t.Errorf("%+v stands at %v", car, world.undersides[i].pose.T)
		}
	}
}

func TestBadRigsAndRoadUsersAreRefused(t *testing.T) {
	for _, o := range []Options{{BaselineM: -1}, {RateHz: math.NaN()}, {Staged: []RoadUser{{Kind: Trailer + 1}}}, {Staged: []RoadUser{{YawRad: math.Inf(1)}}}} {
		o.Width, o.Height = 1, 1
		if o.Validate() == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}
