package eval

import (
	"maps"
	"testing"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/nodes/world"
)

func TestTheDrivenPathIsPutToTheFrameThreeSecondsBefore(t *testing.T) {
	driven := drivenScorer{settings: world.DefaultPlanning()}
	for n := range 50 { // at 5 m/s
		m := occupancy.OpenGround(occupancy.Window{CellM: 0.5, Left: -20, Bottom: -50, Side: 100})
		traffic := occupancy.Traffic{Ego: occupancy.Actor{Path: occupancy.Path{{Place: occupancy.Place{X: float64(n) / 2}}}}}
		switch m.StampS = float64(n) / 10; n {
		case 2, 3: // A ghost stands 14 m ahead, and then beyond where the vehicle gets to.
			ghost := occupancy.Track{Moving: true, SizeM: geom.V(1, 1, 1)}
			traffic.Actors = []occupancy.Actor{{Track: ghost, Path: occupancy.Path{{Place: occupancy.Place{X: float64(n*10 - 5)}}}}}
		case 5, 6:
			m.Left = -80
		}
		driven.watch(&world.Forecast{Observation: &msgs.Observation{}, Actions: &msgs.ActorActions{Valid: n != 40}, Plan: world.NewPlan(m, traffic)})
	}
	if want := (Row{blockedKey: 0.1, unknownKey: 0.2, casesKey: 10}); !maps.Equal(driven.row(), want) {
		t.Errorf("got %v, want %v", driven.row(), want)
	}
}
