package drive

import (
	"math"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/nodes/world"
)

var (
	vehicle = world.DefaultPlanning().Footprint
	// baseFromCamera puts the left camera behind the windscreen.
	baseFromCamera = geom.Translation(geom.V(1.7, 0.27, 1.65)).Mul(geom.BodyFromOptical())
)

// command is what the planner asks of the car.
type command struct {
	accelerationMPerS2 float64
	curvaturePerM      float64
}

// state is that of a kinematic bicycle, at its rear axle.
type state struct {
	occupancy.Place
	speedMPerS float64
}

// after returns the state once a command has held for a time. The car does not reverse.
func (s state) after(c command, durationS float64) state {
	speed := max(0, s.speedMPerS+c.accelerationMPerS2*durationS)
	travelM := (s.speedMPerS + speed) / 2 * durationS
	turnRad := c.curvaturePerM * travelM
	sin, cos := math.Sincos(s.YawRad + turnRad/2)
	return state{occupancy.Place{X: s.X + travelM*cos, Y: s.Y + travelM*sin, YawRad: s.YawRad + turnRad}, speed}
}
