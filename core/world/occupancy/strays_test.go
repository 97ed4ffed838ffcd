package occupancy_test

import (
	"math"
	"testing"

	"gswam/core/world/occupancy"
)

// approach drives at 8 m/s, from 20 m before things, and returns the strays of each frame.
func approach(frames int, things func(timeS float64) []board) (strays [][]occupancy.Actor) {
	grid := gridOf()
	for n := range frames {
		timeS := float64(n) / 10
		frame := frameOf(look(8*timeS, 0, things(timeS)...))
		frame.StampS = timeS
		grid.Add(frame)
		strays = append(strays, grid.Map().Strays)
	}
	return strays
}

func TestAChildWhomTheTrackerMissesIsAStray(t *testing.T) {
	van, post := board{17.1, -5, -3, 0, 2, 0}, board{18.1, 3, 3.2, 0, 1.5, 0}
	strays := approach(12, func(timeS float64) []board {
		y := -3.9 + 1.5*timeS
		return []board{van, post, {20.1, y, y + 0.25, 0, 0.85, 0}}
	})
	last := strays[len(strays)-1]
	if len(last) != 1 || last[0].ID < occupancy.FirstStrayID {
		t.Fatalf("got %+v", last)
	}
	if then := last[0].Path.At(1); math.Abs(then.X-20.1) > 0.4 || math.Abs(then.Y-(-3.775+1.5*2.1)) > 0.4 {
		t.Errorf("a second later it is expected at %+v", then)
	}
}

func TestWhatComesIntoViewIsNoStray(t *testing.T) {
	for n, strays := range approach(18, func(float64) []board {
		return []board{{17.1, -5, -3, 0, 2, 0}, {22.1, -12, -3.6, 0, 1.5, 0}, {18.1, 3, 3.2, 0, 1.5, 0}}
	}) {
		if len(strays) > 0 {
			t.Fatalf("frame %d has %+v", n, strays)
		}
	}
}
