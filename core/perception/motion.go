package perception

import (
	"math"

	"gswam/core/geom"
	"gswam/core/perception/odometry"
)

// startingSpeedsMPerS are tried, forwards, when the vehicle's speed is not known.
var startingSpeedsMPerS = []float64{0, 8, 18, 30}

// motionSearch is one camera's search for a frame's optical flow and its own motion. Each needs the other, so it works from guesses.
type motionSearch struct {
	result   odometry.Result
	outvoted bool // by the other cameras
	// motion is the final one, from the previous view to the current.
	motion geom.Pose
	// The rest is passed on to odometry.
	maxDeviationM float64
	prior         *odometry.Prior
	shared        bool
}

// fromRig returns the camera's motion between its own two images, if the reference camera makes one in elapsedS.
func (c *frontEnd) fromRig(motion geom.Pose, elapsedS float64) geom.Pose {
	return motion.Log().Scale(c.pair.ElapsedS / elapsedS).In(c.referenceFromCamera.Inverse()).Exp()
}

// misplacedS is for how long a camera must see the wide world move unlike the others, for its mount to be in doubt.
const misplacedS = 0.5

// noteVote follows whether the camera moves as its mount says. At a standstill any mount does, so only travel clears it.
func (c *frontEnd) noteVote() {
	const movingMPerS = 1
	switch {
	case !c.result.Valid || c.result.Flat:
	case c.outvoted:
		c.dissentS = min(c.dissentS+c.pair.ElapsedS, 2*misplacedS)
	case c.result.PreviousFromCurrent.T.Norm() > movingMPerS*c.pair.ElapsedS || !c.misplaced():
		c.dissentS = max(c.dissentS-c.pair.ElapsedS, 0)
	}
}

func (c *frontEnd) misplaced() bool { return c.dissentS > misplacedS }

// expect starts the search, and finds where the predicted actors should appear.
func (c *frontEnd) expect(guess geom.Pose) {
	c.motionSearch = motionSearch{}
	if c.frames > 1 {
		c.move(guess)
		c.masks = c.Movers.Predict(c.pair, c.predicted)
	}
}

// from finds the flow around what a guess of the motion predicts, and the motion from that flow.
func (c *frontEnd) from(guess geom.Pose) odometry.Result {
	p := &c.pair
	c.move(guess)
	c.rigidFlow.SetRigid(p.Rig, p.Current.Disparity.Px, guess, c.predictedIDs, c.paint(c.predictedIDs, c.predicted, c.masks))
	c.Flow.Estimate(p.Flow, p.Current.Image, p.Previous.Image, c.rigidFlow)
	return c.estimate(guess)
}

func (c *frontEnd) estimate(guess geom.Pose) odometry.Result {
	return c.Odometry.Estimate(c.odometryInput(guess))
}

func (c *frontEnd) odometryInput(guess geom.Pose) *odometry.Input {
	p := &c.pair
	return &odometry.Input{
		Current: p.Current.Image, Previous: p.Previous.Image, Disparity: p.Current.Disparity, PreviousDisparity: p.Previous.Disparity,
		Flow: p.Flow, InstanceIDs: c.predictedIDs,
		Confirms:  func(x, y int) bool { return p.Current.Confirmed(&p.Rig.Camera, x, y) },
		Predicted: guess, ElapsedS: p.ElapsedS, MaxDeviationM: c.maxDeviationM, Prior: c.prior, Shared: c.shared,
	}
}

// widen returns the best of the result so far and those from each starting speed.
func (c *frontEnd) widen() odometry.Result {
	best, forward := c.result, c.in.mount().R.Inverse().Apply(geom.Vec3{X: 1})
	for _, speed := range startingSpeedsMPerS {
		trial := c.from(geom.Translation(forward.Scale(speed * c.pair.ElapsedS)))
		if trial.Valid && (!best.Valid || trial.Support > best.Support) {
			best = trial
		}
	}
	if !best.Valid {
		return best
	}
	return c.from(best.PreviousFromCurrent)
}

// correct lets the source improve its depth by the motion, and measures again what that has outdated.
// A rig that is far off takes several rounds.
func (c *frontEnd) correct(result odometry.Result) odometry.Result {
	const maxRounds, largePx = 5, 0.75
	for range maxRounds {
		bias, settled := c.Odometry.Calibrate(c.pair.Thresholds)
		large := math.Abs(bias[0]-c.bias[0]) > largePx
		c.bias, c.calibrating = bias, c.calibrating || !settled
		c.move(result.PreviousFromCurrent)
		better := result
		switch redo := c.Source.Correct(c.pair, bias, c.predictedIDs); {
		case redo == RedoFlowAndOdometry || large:
			better = c.from(result.PreviousFromCurrent)
		case redo == RedoOdometry:
			better = c.estimate(result.PreviousFromCurrent)
		}
		if better.Valid {
			result = better
		}
		if !large || !better.Valid {
			break
		}
	}
	return result
}

func (c *frontEnd) move(previousFromCurrent geom.Pose) {
	c.pair.Current.WorldFromCamera = c.pair.Previous.WorldFromCamera.Mul(previousFromCurrent)
}

// place sets the final poses. It moves both, so that a correction never looks like motion.
func (c *frontEnd) place(worldFromCamera geom.Pose) {
	c.pair.Current.WorldFromCamera, c.pair.Previous.WorldFromCamera = worldFromCamera, worldFromCamera.Mul(c.motion.Inverse())
}
