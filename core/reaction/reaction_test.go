package reaction_test

import (
	"testing"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/reaction"
	"gswam/core/world/occupancy"
	"gswam/models/weights"
)

// braking is a car that is at x now, at 8 m/s, and slows at a rate until it stands.
func braking(id uint32, x, rateMPerS2 float64) occupancy.Actor {
	a := occupancy.Actor{Track: occupancy.Track{ID: id, Class: actor.Car, Moving: true, Twist: geom.Twist{Linear: geom.Vec3{X: 8}}}}
	for step := range 31 {
		timeS := float64(step) / 10
		movingS := min(timeS, 8/rateMPerS2)
		a.Path = append(a.Path, occupancy.Waypoint{TimeS: timeS, Place: occupancy.Place{X: x + 8*movingS - rateMPerS2*movingS*movingS/2}})
	}
	return a
}

func TestACarBehindSlowsIfTheEgoBrakes(t *testing.T) {
	network, err := weights.Policy("")
	if err != nil {
		t.Fatal(err)
	}
	var frames []occupancy.Traffic
	for n := range 16 {
		x, parked := 0.8*float64(n), braking(2, 30, 1e9)
		parked.Moving = false
		frames = append(frames, occupancy.Traffic{StampS: float64(n) / 10, Ego: braking(0, x, 0), Actors: []occupancy.Actor{braking(1, x-12, 0), parked}})
	}
	now, model := frames[15], reaction.New(network, frames)
	laggingM := func(ego occupancy.Path, n int) float64 {
		return now.Actors[n].Path[30].X - model.Actors(ego)[n].Path[30].X
	}
	if lag := laggingM(now.Ego.Path, 0); lag > 1e-9 || lag < -1e-9 {
		t.Errorf("with the ego on its predicted path, the car behind ends %v m from its own", lag)
	}
	stop := braking(0, 12, 4).Path
	if lag, parked := laggingM(stop, 0), laggingM(stop, 1); lag < 0.1 || parked != 0 {
		t.Errorf("if the ego stops, the car behind ends %v m short, and the parked one %v", lag, parked)
	} else {
		t.Logf("the car behind ends %.2f m short", lag)
	}
}
