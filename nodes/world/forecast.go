package world

import (
	"math"

	"gswam/core/world"
	"gswam/msgs"
)

// Forecast is one frame's forecast, with the messages that it came from. Any goroutine may use it.
type Forecast struct {
	*world.Forecast
	Observation *msgs.Observation
	Actions     *msgs.ActorActions
	// Plan holds the occupancy grid.
	Plan *Plan
}

// Stamp returns the time of a camera's image of the frame that lies horizon frames ahead.
func (f *Forecast) Stamp(camera, horizon int) msgs.Time {
	aheadS := f.AheadS(horizon) + f.Cameras()[camera].OffsetS
	return msgs.TimeFromNanos(f.Actions.Header.Stamp.Nanos() + int64(math.Round(1e9*aheadS)))
}
