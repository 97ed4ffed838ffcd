package world

import (
	"slices"

	"gswam/msgs"
)

// frameClock turns stamps into the map's time, and learns the camera's rate from them.
type frameClock struct {
	started bool
	last    msgs.Time
	nowS    float64
	stepsS  []float64 // the latest
}

// tick returns the seconds since the first stamp. When stamps jump back, it carries on.
func (c *frameClock) tick(stamp msgs.Time) float64 {
	if stepS := float64(stamp.Nanos()-c.last.Nanos()) / 1e9; c.started && stepS > 0 {
		c.nowS, c.stepsS = c.nowS+stepS, latest(c.stepsS, stepS)
	} else if c.started {
		c.nowS += c.periodS()
	}
	c.started, c.last = true, stamp
	return c.nowS
}

// periodS returns the time between frames: a short one of the latest steps, since dropped frames make long ones.
func (c *frameClock) periodS() float64 {
	const untilKnownS = 0.1
	if len(c.stepsS) == 0 {
		return untilKnownS
	}
	return slices.Sorted(slices.Values(c.stepsS))[len(c.stepsS)/3]
}

// missed reports whether the last step was long enough for a frame to have been left out.
func (c *frameClock) missed() bool {
	return len(c.stepsS) > 0 && c.stepsS[len(c.stepsS)-1] > 1.5*c.periodS()
}
