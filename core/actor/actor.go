// Package actor holds what perception, the policy and the world all say of a road user: its class, box and state.
package actor

import (
	"slices"

	"gswam/core/geom"
)

// MaxCount is the most actors that are tracked at once.
const MaxCount = 128

// EgoBody is the instance id of pixels that are fixed to the camera: the vehicle's own body, or dirt on the lens.
const EgoBody = 255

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

// ClassProbabilities holds one for each Class, by its value. They sum to one.
type ClassProbabilities [Pedestrian + 1]float64

// Box is an upright box in the world.
type Box struct {
	Centre geom.Vec3
	YawRad float64
	SizeM  geom.Vec3 // length, width, height
}

// Pose returns the box's frame in the world: x forward, y left, z up.
func (b Box) Pose() geom.Pose { return geom.Pose{R: geom.Euler(0, 0, b.YawRad), T: b.Centre} }

// Actor is the estimated state of one object.
type Actor struct {
	Box
	ID         uint32
	Class      Class
	Velocity   geom.Vec3   // in the world, metres a second
	YawRate    float64     // radians a second
	Covariance [16]float64 // of x, y and their rates, by rows
	// Existence is the probability that there is a road user in the box at all.
	Existence          float64
	ClassProbabilities ClassProbabilities
	Confirmed          bool // seen to move often enough to be reported
	Moving             bool
	Visible            bool
}

// Twist returns the actor's velocity in its own frame.
func (a *Actor) Twist() geom.Twist {
	return geom.Twist{Linear: a.Pose().R.Inverse().Apply(a.Velocity), Angular: geom.Vec3{Z: a.YawRate}}
}

// Motion returns how the actor's points move in the world over durationS, which may be negative.
func (a *Actor) Motion(durationS float64) geom.Pose {
	return a.Pose().Mul(a.Twist().Scale(durationS).Exp()).Mul(a.Pose().Inverse())
}

// Advanced returns copies of actors as they will be after durationS, which may be negative.
func Advanced(actors []Actor, durationS float64) []Actor {
	advanced := slices.Clone(actors)
	for i := range advanced {
		if a := &advanced[i]; durationS != 0 && a.Moving {
			motion := a.Motion(durationS)
			a.Centre, a.Velocity, a.YawRad = motion.Apply(a.Centre), motion.R.Apply(a.Velocity), geom.WrapAngle(a.YawRad+a.YawRate*durationS)
		}
	}
	return advanced
}
