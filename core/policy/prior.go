// Package policy predicts one SE(3) action for each actor, the ego included, at any horizon.
package policy

import (
	"math"

	"gswam/core/geom"
)

// State is what the policy knows of one actor.
type State struct {
	Pose  geom.Pose  // in the world, which has z up
	Twist geom.Twist // in its own frame: x forward, y left, z up
	// Covariance is that of x, y and their rates in the world, by rows.
	Covariance [16]float64
}

// Action is an actor's move from now to a later time.
type Action struct {
	DtS float64
	// Move is the future pose in the actor's present frame.
	Move geom.Pose
	// Covariance is that of the future pose along the world's axes, by rows: position, then rotation.
	Covariance [36]float64
}

const (
	// rockingS is how long pitching and rolling go on: a vehicle rocks on its springs, and does not loop.
	rockingS = 0.1
	// accelerationSigma is how hard drivers and walkers change their minds, in m/s², along and across their way.
	alongSigma, acrossSigma = 0.8, 0.5
	turnSigmaRadPerS        = 0.08
	climbSigma              = 0.02 // metres for each metre travelled
)

// Predict returns the action after dtS under constant velocity, by the paper's
// horizon map: translation times the horizon, and rotation along its geodesic.
func Predict(s State, dtS float64) Action {
	rockS := rockingS * (1 - math.Exp(-dtS/rockingS))
	w := s.Twist.Angular
	return Action{
		DtS:        dtS,
		Move:       geom.Pose{R: geom.Rotation(geom.V(w.X*rockS, w.Y*rockS, w.Z*dtS)), T: s.Twist.Linear.Scale(dtS)},
		Covariance: s.spread(dtS),
	}
}

// spread carries the tracker's covariance forward, and adds that of unforeseen acceleration.
func (s State) spread(dtS float64) (covariance [36]float64) {
	const tiltSigmaRad = 0.01
	along, across := s.Pose.R.Apply(geom.Vec3{X: alongSigma}), s.Pose.R.Apply(geom.Vec3{Y: acrossSigma})
	unforeseen := geom.Outer(along).Add(geom.Outer(across)).Scale(math.Pow(dtS*dtS/2, 2))
	c := &s.Covariance
	for row := range 2 {
		for column := range 2 {
			tracked := c[4*row+column] + dtS*(c[4*row+column+2]+c[4*(row+2)+column]) + dtS*dtS*c[4*(row+2)+column+2]
			covariance[6*row+column] = tracked + unforeseen[row].Array()[column]
		}
	}
	sigmas := [...]float64{climbSigma * dtS * (1 + s.Twist.Linear.Norm()), tiltSigmaRad, tiltSigmaRad, turnSigmaRadPerS * dtS}
	for i, sigma := range sigmas {
		covariance[7*(i+2)] = sigma * sigma
	}
	return covariance
}
