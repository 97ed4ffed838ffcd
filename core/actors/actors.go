// Package actors finds the things that move on their own, and follows them.
package actors

import (
	"image"
	"math"

	"gswam/core/flow"
	"gswam/core/geom"
	"gswam/core/ground"
	"gswam/core/img"
	"gswam/core/stereo"
)

// Class is a kind of actor. The values are those of Autoware's ObjectClassification.
type Class uint8

// The classes.
const (
	Unknown    Class = 0
	Car        Class = 1
	Truck      Class = 2
	Bus        Class = 3
	Motorcycle Class = 5
	Bicycle    Class = 6
	Pedestrian Class = 7
)

// Box is an upright box in the world.
type Box struct {
	Centre geom.Vec3
	YawRad float64
	SizeM  geom.Vec3 // length, width, height
}

// Pose returns the box's frame in the world: x forward, y left, z up.
func (b Box) Pose() geom.Pose { return geom.Pose{R: geom.Euler(0, 0, b.YawRad), T: b.Centre} }

// Actor is the tracker's belief about one object.
type Actor struct {
	Box
	ID         uint32
	Class      Class
	Velocity   geom.Vec3   // in the world, metres a second
	YawRate    float64     // radians a second
	Covariance [16]float64 // of x, y and their rates, by rows
	Confirmed  bool        // seen to move often enough to be reported
	Moving     bool
	Visible    bool
}

// Twist returns the actor's velocity in its own frame.
func (a *Actor) Twist() geom.Twist {
	return geom.Twist{Linear: a.Pose().R.Inverse().Apply(a.Velocity), Angular: geom.Vec3{Z: a.YawRate}}
}

// Motion returns how the actor's points move in the world over durationS, which may be negative.
func (a *Actor) Motion(durationS float64) geom.Pose {
	return a.Pose().Mul(a.Twist().Scale(durationS).Exp()).Mul(a.Pose().Inverse())
}

// View is one stereo frame, placed in the world.
type View struct {
	Image           *img.Frame
	Disparity       stereo.Disparity
	WorldFromCamera geom.Pose
}

// Scene is two consecutive views.
type Scene struct {
	Rig         geom.Rig
	Now, Before View
	ElapsedS    float64
	Flow        flow.Field   // from now to before
	Ground      ground.Plane // in the present camera's frame
}

// Detection is one object in one frame.
type Detection struct {
	ID     uint32      // of the expected actor that it continues; 0 for a new one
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
	Region   Region
	// Glimpsed says that too little of an expected actor shows to measure it. Only ID and Region are then set.
	Glimpsed bool
}

// Region is a part of the present image.
type Region interface {
	// Paint sets the region's pixels of owners to owner, and returns their bounds.
	Paint(owners *img.Grid[int32], owner int32) image.Rectangle
}

// Detector is any source of detections.
type Detector interface {
	// Expect returns where each of expected should appear, before the scene's flow is known.
	Expect(scene *Scene, expected []Actor) []Region
	// Detect follows Expect on the same scene, now with its flow and final poses.
	Detect(scene *Scene, expected []Actor) []Detection
}

func horizontal(v geom.Vec3) float64 { return math.Hypot(v.X, v.Y) }
