// Package tuning gathers the thresholds of perception that depend on the rig or on the frame rate.
//
// Each is stated in metres, seconds or the noise of a measurement, and converted here.
// Constants that hold for any rig and rate stay beside the code that uses them.
package tuning

import (
	"cmp"
	"math"

	"gswam/core/geom"
)

// DetectionSpans returns how far apart two views are, where 1 is best for finding movers: 0.1 s, or at speed 1.3 m of travel.
// In less, things move by less than the noise. Over more, they change too much to be matched.
func DetectionSpans(elapsedS, travelM float64) float64 { return max(elapsedS/0.1, travelM/1.3) }

// WalkingPaceMPerS is the speed below which a camera may be carried, and not ride on a vehicle.
const WalkingPaceMPerS = 3

// Thresholds are those of one rig at one rate.
type Thresholds struct {
	// PeriodS is the nominal time between frames.
	PeriodS float64
	// MoverRangeM is the depth beyond which a car cannot be told from its surroundings.
	MoverRangeM float64
	// LargeRangeM is the same for a lorry or a tram.
	LargeRangeM float64
	// MaxTentativeHits is how many frames a track may take to be confirmed.
	MaxTentativeHits int
	// A memory is the share of an estimate that survives one frame. BiasMemory lets calibration follow a rig that warms up.
	BiasMemory, GrossBiasMemory, ClassMemory, HeadingMemory float64
	// A gain is the least weight of one frame in a running mean: of a mover's size, a standing actor's box, and one camera's pitch.
	SizeGain, StandingGain, PitchGain float64
}

const (
	// Sideways motion shows at any range, so depth need only be known roughly: to a sixth at this disparity.
	minDisparityPx = 2.5
	carSideM       = 1.65
)

// MoverRangeM returns the depth beyond which a rig's geometry cannot tell a car from its surroundings.
func MoverRangeM(rig geom.Rig) float64 {
	const carSidePx = 20 // a smaller car has too few pixels
	return min(rig.FocalBaseline()/minDisparityPx, rig.Fx*carSideM/carSidePx)
}

// MonoRangeM returns the depth beyond which a detector misses a car in one camera, or its outline gives no usable range.
func MonoRangeM(camera geom.Camera, heightM float64) float64 {
	const carSidePx, farthestHeights = 13, 30
	return min(farthestHeights*heightM, camera.Fx*carSideM/carSidePx)
}

// For returns the thresholds for a rig whose frames come about periodS apart.
func For(rig geom.Rig, periodS float64) Thresholds {
	const (
		largeShare = 1.6
		tentativeS = 1.2
	)
	rangeM := MoverRangeM(rig)
	rateHz := max(math.Round(1/periodS), 1) // whole, so that jitter changes nothing
	memory := func(keptPerTenthS float64) float64 { return math.Pow(keptPerTenthS, 10/rateHz) }
	return Thresholds{
		PeriodS:          1 / rateHz,
		MoverRangeM:      rangeM,
		LargeRangeM:      min(rig.FocalBaseline()/minDisparityPx, largeShare*rangeM),
		MaxTentativeHits: max(int(math.Round(tentativeS*rateHz)), 3),
		BiasMemory:       memory(0.995),
		GrossBiasMemory:  memory(0.8),
		ClassMemory:      memory(0.97),
		HeadingMemory:    memory(0.9),
		SizeGain:         1 - memory(0.85),
		StandingGain:     1 - memory(0.7),
		PitchGain:        1 - memory(0.9),
	}
}

// MaxDisparityPx returns how far stereo must search to find things as near as nearestM.
// Zero chooses by the rig: a narrow one may be indoors, and what is nearer than the search gets a false depth.
func MaxDisparityPx(rig geom.Rig, nearestM float64) int {
	const baselines, carNearestM = 4, 1.5
	return int(rig.FocalBaseline() / cmp.Or(nearestM, min(baselines*rig.BaselineM, carNearestM)))
}

// The stages take depth as disparity, in which its noise is about the same at any range. A source without
// a second camera therefore has a virtual baseline, at which its own noise is like that of stereo.

// SensorRig returns the virtual rig of a depth sensor.
func SensorRig(camera geom.Camera) geom.Rig { return geom.Rig{Camera: camera, BaselineM: 0.5} }

// MonoRig returns the virtual rig of one camera, all of whose distances scale with its height above the ground.
func MonoRig(camera geom.Camera, heightM float64) geom.Rig {
	return geom.Rig{Camera: camera, BaselineM: heightM / 3}
}
