package outputs

import (
	"gswam/msgs"
	"gswam/msgs/convert"
)

const (
	// lostVariance tells a filter such as robot_localization to ignore a value.
	lostVariance = 1e6
	// unstatedVariance stands where tracks give none: some filters take zero for certainty.
	unstatedVariance = 1e-2
)

// Odometry returns the ego's pose and twist, with huge variances while odometry is lost.
func Odometry(tracks *msgs.Tracks) *msgs.Odometry {
	pose, twist := withCovariance(&tracks.Ego)
	if !tracks.Valid {
		pose.Covariance, twist.Covariance = diagonal(lostVariance), diagonal(lostVariance)
	}
	return &msgs.Odometry{Header: tracks.Header, ChildFrameID: tracks.EgoFrame, Pose: pose, Twist: twist}
}

// Transform returns the ego's pose as an edge of the TF tree.
func Transform(tracks *msgs.Tracks) *msgs.TFMessage {
	return &msgs.TFMessage{Transforms: []msgs.TransformStamped{{
		Header: tracks.Header, ChildFrameID: tracks.EgoFrame, Transform: convert.TransformMsg(convert.Pose(tracks.Ego.Pose)),
	}}}
}

// withCovariance spreads an actor's planar covariance over its pose, in the world's axes, and its twist, in its own.
func withCovariance(actor *msgs.Actor) (msgs.PoseWithCovariance, msgs.TwistWithCovariance) {
	pose := msgs.PoseWithCovariance{Pose: actor.Pose, Covariance: diagonal(unstatedVariance)}
	twist := msgs.TwistWithCovariance{Twist: actor.Twist, Covariance: diagonal(unstatedVariance)}
	c := &actor.Covariance
	if c[0] > 0 {
		copy(pose.Covariance[0:], c[0:2])
		copy(pose.Covariance[6:], c[4:6])
	}
	if c[10] > 0 {
		own := convert.TurnedCovariance(*c, convert.Pose(actor.Pose).R.Inverse())
		copy(twist.Covariance[0:], own[10:12])
		copy(twist.Covariance[6:], own[14:16])
	}
	return pose, twist
}

func diagonal(variance float64) (covariance [36]float64) {
	for i := range 6 {
		covariance[7*i] = variance
	}
	return covariance
}
