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

func TestManoeuvresChangeTheVelocityEvenly(t *testing.T) {
	user := RoadUser{VelocityMPerS: geom.V(8, 0, 0), Manoeuvres: []Manoeuvre{{FromS: 1, DurationS: 2}, {FromS: 4, DurationS: 1, ToMPerS: geom.V(0, 2, 0)}}}
	for stamp, want := range map[float64]place{1: {x: 8, speed: 8}, 2: {x: 14, speed: 4}, 3.5: {x: 16}, 6: {x: 16, y: 3, yaw: math.Pi / 2, speed: 2}} {
		if got := user.route(stamp); math.Abs(got.x-want.x)+math.Abs(got.y-want.y)+math.Abs(got.yaw-want.yaw)+math.Abs(got.speed-want.speed) > 1e-9 {
			t.Errorf("at %v s: got %+v, want %+v", stamp, got, want)
		}
	}
}
