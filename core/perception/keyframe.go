package perception

import (
	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/detection"
	"gswam/core/perception/flow"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
)

// keyframe is the view that movers are next looked for against.
//
// From one frame of a fast camera to the next, things move by less than the noise. Detection therefore
// compares views that are about 0.1 s apart at any rate, and the tracker carries its actors between them.
type keyframe struct {
	view            view.View
	keyFromPrevious geom.Pose
	ageS            float64     // at the previous frame
	bias            stereo.Bias // that its disparity was last corrected by
	flow            flow.Field
}

// freeView returns a view that is neither the current one nor the keyframe.
func (c *frontEnd) freeView() view.View {
	for i, v := range c.views {
		if v.Image == c.pair.Current.Image {
			c.views[i] = c.pair.Current // with whatever buffers its source has added
		}
	}
	for _, v := range c.views {
		if v.Image != c.pair.Current.Image && v.Image != c.key.view.Image {
			return v
		}
	}
	c.views = append(c.views, view.New(c.pair.Rig.Camera))
	return c.views[len(c.views)-1]
}

// detectionDue reports whether the keyframe is old enough.
func (c *frontEnd) detectionDue() bool {
	const leastSpans = 0.85
	travelM := c.key.keyFromPrevious.Mul(c.pair.PreviousFromCurrent()).T.Norm()
	return tuning.DetectionSpans(c.key.ageS+c.pair.ElapsedS, travelM) >= leastSpans
}

// skipDetection keeps the keyframe for a later frame.
func (c *frontEnd) skipDetection() {
	if c.key.ageS == 0 {
		c.key.bias = c.bias
	}
	c.key.ageS, c.key.keyFromPrevious = c.key.ageS+c.pair.ElapsedS, c.key.keyFromPrevious.Mul(c.pair.PreviousFromCurrent())
}

// renewKeyframe makes the current view the keyframe.
func (c *frontEnd) renewKeyframe() {
	c.key.view, c.key.keyFromPrevious, c.key.ageS = c.pair.Current, geom.Identity(), 0
}

// keyPair returns the current view with the keyframe, and the flow between them.
func (c *frontEnd) keyPair(predicted []actor.Actor, masks []detection.Mask) view.Pair {
	pair, key := c.pair, &c.key
	if key.ageS == 0 {
		return pair
	}
	if key.flow.U == nil {
		key.flow = flow.NewField(pair.Rig.Width, pair.Rig.Height)
	}
	c.bias.Sub(key.bias).AddTo(key.view.Disparity.Px, pair.Rig.Camera)
	key.view.WorldFromCamera = pair.Previous.WorldFromCamera.Mul(key.keyFromPrevious.Inverse())
	pair.Previous, pair.Flow, pair.ElapsedS = key.view, key.flow, key.ageS+pair.ElapsedS
	pair.Thresholds = tuning.For(pair.Rig, pair.ElapsedS)
	bodies := c.paintIn(&pair, c.predictedIDs, predicted, masks)
	c.rigidFlow.SetRigid(pair.Rig, pair.Current.Disparity.Px, pair.PreviousFromCurrent(), c.predictedIDs, bodies)
	c.Flow.Estimate(pair.Flow, pair.Current.Image, pair.Previous.Image, c.rigidFlow)
	return pair
}
