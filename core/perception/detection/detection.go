// Package detection finds, in one pair of frames, the things that move on their own.
package detection

import (
	"image"
	"slices"

	"gswam/core/actor"
	"gswam/core/perception/inference"
	"gswam/core/perception/view"

	"gswam/core/geom"
	"gswam/core/img"
)

const (
	// MovingSigmas is how far from zero a velocity must be to count as motion.
	MovingSigmas = 3.5
	// GateSigmas is how far a detection's velocity may be from that of the track that it continues.
	GateSigmas = 5
	// ChanceEvidence is the Detection.Evidence that a static thing reaches through errors of depth alone.
	ChanceEvidence = 0.2
)

// Detection is one object in one frame.
type Detection struct {
	ID     uint32      // of the predicted actor that it continues; 0 for a new one
	Points []geom.Vec3 // of its visible surface, in the world
	// GroundZ is the height of the ground beneath it, in the world.
	GroundZ float64
	// Velocity is that of its point at Pivot, as the mean since the previous frame. All are in the world.
	Pivot, Velocity    geom.Vec3
	VelocityCovariance geom.Mat3
	// YawRate is in radians a second. YawRateWeight is one over its variance, or zero if it was not measured.
	YawRate, YawRateWeight float64
	// Evidence says how much better its motion explains the images than standing still does, from 0 to 1.
	Evidence float64
	Mask     Mask
	// Free says that it stands apart from anything that stays.
	Free bool
	// RangeSigmaM is the standard deviation of the depth of each of Points.
	RangeSigmaM float64
	// MaskOnly says that too little of an predicted actor shows to measure it. Only ID and Mask are then set.
	MaskOnly bool
}

// Earlier returns the detection as it would have been durationS before.
func (d Detection) Earlier(durationS float64) *Detection {
	back := d.Velocity.Scale(-durationS)
	d.Pivot, d.Points = d.Pivot.Add(back), slices.Clone(d.Points)
	for i := range d.Points {
		d.Points[i] = d.Points[i].Add(back)
	}
	return &d
}

// Mask is a part of the present image.
type Mask interface {
	// Paint sets the mask's pixels to instanceID, and returns their bounds.
	Paint(instanceIDs *img.Grid[int32], instanceID int32) image.Rectangle
}

// Predictor tells a camera where to look for the actors that are known.
type Predictor interface {
	// Predict returns where each predicted actor should appear, before the pair's flow is known.
	Predict(pair view.Pair, predicted []actor.Actor) []Mask
}

// Detector is any source of detections. Each frame, its methods are called in this order.
type Detector interface {
	Predictor
	// Lift gives an object detector's boxes their depth. It is not called without one.
	Lift(pair view.Pair, boxes []inference.Box2D) []inference.Box3D
	// Detect takes the same current view with its final pose, and the one that was current at the last call, or a later one.
	Detect(pair view.Pair, predicted []actor.Actor) []Detection
	// Standing returns what may be a road user among the current pixels that have no instance id. It does not need Detect.
	Standing(instanceIDs *img.Grid[int32]) []inference.Box3D
}
