package world

import "gswam/core/world/occupancy"

// Planning holds the choices of the grid and of what-if.
type Planning struct {
	ClearanceRangeM float64            `mapstructure:"clearance_range_m" min:"0.1" max:"20" live:"true" help:"How far from the vehicle the what-if service looks for static obstacles and unseen space (m)."`
	FutureStepS     float64            `mapstructure:"future_step_s" min:"0.1" max:"10" live:"true" help:"The time between the grids of gswam/map/future (s)."`
	PolicyWeights   string             `mapstructure:"policy_weights" help:"A file from 'gswam train policy' by which actors react to a what-if candidate, in place of the shipped weights."`
	Footprint       VehicleSize        `mapstructure:"footprint"`
	Grid            occupancy.Settings `mapstructure:"grid"`
}

// VehicleSize is the vehicle's outline: the ground that it stands on, and that of what-if requests that give none.
type VehicleSize struct {
	FrontM float64 `mapstructure:"front_m" min:"0" max:"25" live:"true" help:"From the origin of the ego's frame to the vehicle's front (m)."`
	RearM  float64 `mapstructure:"rear_m" min:"0" max:"25" live:"true" help:"From the origin of the ego's frame to the vehicle's rear (m)."`
	WidthM float64 `mapstructure:"width_m" min:"0.01" max:"10" live:"true" help:"The vehicle's width (m)."`
}

// DefaultPlanning returns the settings for a car.
func DefaultPlanning() Planning {
	return Planning{ClearanceRangeM: 3, FutureStepS: 0.5, Footprint: VehicleSize{FrontM: 3.7, RearM: 1, WidthM: 1.8}, Grid: occupancy.DefaultSettings()}
}

// Outline returns the vehicle's outline in its own frame.
func (v VehicleSize) Outline() occupancy.Polygon {
	return occupancy.Rectangle(-v.RearM, v.FrontM, v.WidthM)
}
