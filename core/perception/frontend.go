package perception

import (
	"cmp"
	"image"
	"math"

	"gswam/core/actor"
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/depth"
	"gswam/core/perception/detection"
	"gswam/core/perception/flow"
	"gswam/core/perception/inference"
	"gswam/core/perception/integrity"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tracking"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
	"gswam/core/simd"
)

// frontEnd is all of perception that belongs to one camera.
type frontEnd struct {
	Stages
	index               int // in the rig
	referenceFromCamera geom.Pose
	// These are nil for a single camera. objects is without an object detector too.
	detector detection.Detector
	objects  *inference.AsyncRunner[[]inference.Box2D]

	in     Input // the last that had an image
	pair   view.Pair
	views  []view.View // two, or three while the keyframe is older than the previous view
	key    keyframe
	frames int
	timeS  float64 // of the current view, by the rig's clock
	bias   stereo.Bias
	motionSearch
	depthFault  fault.Fault // why the current frame has no usable depth
	recovering  bool        // the previous frame's images were at fault, and so cannot be matched
	calibrating bool        // the bias is in too much doubt to trust this frame's scale
	tracked     bool        // the frame has both depth and motion
	rangeM      float64
	faults      []fault.Fault

	repeat   [2]integrity.RepeatDetector // left and right
	frozen   bool                        // its last image was a repeat
	silentS  float64                     // since its last new image
	dissentS float64                     // how long the other cameras have lately outvoted it
	rigidity integrity.Rigidity
	// falseGroundS is for how much longer the ground is doubted, after a frame in which it could not be one.
	falseGroundS float64
	egoBody      *integrity.EgoBody
	// predicted are the actors to expect at the camera's own time, and masks their parts of the image.
	predicted []actor.Actor
	masks     []detection.Mask
	// predictedIDs marks them, so that flow follows them and odometry leaves them out.
	predictedIDs *img.Grid[int32]
	bodies       []flow.Body // the confirmed movers
	rigidFlow    flow.Field
	residual     *flow.Residual
	dense        Dense
}

func newFrontEnd(index int, stages Stages) *frontEnd {
	if stages.Source == nil {
		return &frontEnd{Stages: stages, index: index, dense: Dense{Name: stages.Name}}
	}
	rig := stages.Source.Rig()
	width, height := rig.Width, rig.Height
	c := &frontEnd{
		Stages:       stages,
		index:        index,
		pair:         view.Pair{Rig: rig, Flow: flow.NewField(width, height)},
		predictedIDs: img.NewGrid[int32](width, height),
		rigidFlow:    flow.NewField(width, height),
		egoBody:      integrity.NewEgoBody(rig.Camera),
		residual:     flow.NewResidual(width, height),
	}
	c.dense = Dense{
		Name: stages.Name, Camera: rig.Camera, InverseDepth: img.NewPlane(width, height), InstanceIDs: img.NewGrid[int32](width, height),
		ResidualFlow: c.residual.Velocity, FlowSigma: c.residual.Sigma,
	}
	c.detector, _ = stages.Movers.(detection.Detector)
	if stages.Objects != nil && c.detector != nil {
		detect := func(image *img.RGB) []inference.Box2D {
			return inference.MergeRiders(stages.Objects.DetectObjects(image))
		}
		c.objects = inference.NewAsyncRunner(detect, stages.ObjectSchedule, width, height)
	}
	return c
}

// receive reports whether an input holds a new image.
func (c *frontEnd) receive(in Input, rest integrity.Rest) bool {
	if in.Left == nil || c.Source == nil {
		return false
	}
	left, right := c.repeat[0].Repeats(in.Left, rest), c.repeat[1].Repeats(in.Right, rest)
	if c.frozen = left || right; !c.frozen {
		c.in = in
	}
	return !c.frozen
}

// dead reports whether the camera has been silent for longer than a slow one is between its images.
func (c *frontEnd) dead() bool {
	const slowestPeriodS, periods = 0.2, 2.5
	return c.silentS > periods*min(cmp.Or(c.pair.ElapsedS, slowestPeriodS), slowestPeriodS)
}

// usable reports whether the camera has a new image that may be put in the world.
func (c *frontEnd) usable() bool { return c.silentS == 0 && !c.misplaced() }

// continues reports whether the camera has an earlier frame to go on from.
func (c *frontEnd) continues() bool { return c.frames > 1 || c.frames == 1 && c.depthFault == "" }

// matchable reports whether the current images can be matched with the previous ones.
func (c *frontEnd) matchable() bool { return c.frames > 1 && c.depthFault == "" && !c.recovering }

// bearingRad returns that of the camera's axis, leftwards from the vehicle's.
func (c *frontEnd) bearingRad() float64 {
	axis := c.in.mount().R.Apply(geom.Vec3{Z: 1})
	return math.Atan2(axis.Y, axis.X)
}

// measureDepth starts a frame.
func (c *frontEnd) measureDepth(ego *egoMotion) {
	const assumedPeriodS = 0.1 // until the second frame
	const outageS = 1          // after which the rig has gone too far on for the camera's last image to match
	if c.objects != nil {
		c.objects.Begin(c.in.Left)
	}
	if c.Mono != nil {
		c.Mono.scaleHeight(ego.scale.HeightFactor())
	}
	p, timeS := &c.pair, ego.timeS+c.in.OffsetS
	p.Previous, p.Current = p.Current, c.freeView()
	p.Current.EgoBody.Fill(0)
	c.egoBody.Paint(p.Current.EgoBody, 1)
	elapsedS, in := timeS-c.timeS, c.in
	if in.WorldFromCamera = nil; ego.external.last != nil {
		in.WorldFromCamera = new(ego.external.last.Mul(c.referenceFromCamera))
	}
	c.timeS, c.tracked, c.calibrating = timeS, false, false
	if !c.continues() || elapsedS <= 0 || elapsedS-ego.elapsedS > outageS {
		c.frames, p.ElapsedS, p.Thresholds = 1, 0, tuning.For(p.Rig, assumedPeriodS)
		c.depthFault = c.Source.Measure(&p.Current, nil, in)
		return
	}
	c.frames++
	p.ElapsedS, p.Thresholds, c.recovering = elapsedS, tuning.For(p.Rig, elapsedS), c.depthFault != ""
	c.depthFault = c.Source.Measure(&p.Current, &p.Previous, in)
}

// updateDepth gives the source the frame's final pose.
func (c *frontEnd) updateDepth() { c.pair.Current.Ground = c.Source.Update(c.pair, c.tracked) }

// collectBoxes brings the detector's result into the current frame, and returns its boxes with their depth.
func (c *frontEnd) collectBoxes() []inference.Box3D {
	if c.objects == nil {
		return nil
	}
	c.objects.End(c.pair.Current.WorldFromCamera, c.pair.Flow)
	return c.detector.Lift(c.pair, c.objects.Latest.FlowChain.Propagate(c.objects.Latest.Value))
}

// sight looks for movers, if that is due.
func (c *frontEnd) sight() tracking.Sighting {
	s := tracking.Sighting{Camera: c.index, OffsetS: c.in.OffsetS, Pair: c.pair}
	if c.tracked && !c.detectionDue() {
		c.skipDetection()
		s.Carried = c.masks
		return s
	}
	if c.tracked && !c.calibrating && !c.rigidity.Low() {
		s.Pair = c.keyPair(c.predicted, c.masks)
		s.Detections = c.detector.Detect(s.Pair, c.predicted)
	}
	c.renewKeyframe()
	return s
}

// paint overwrites instanceIDs with the ego's body and the actors' masks, and returns how each moved relative to the camera.
func (c *frontEnd) paint(instanceIDs *img.Grid[int32], actors []actor.Actor, masks []detection.Mask) []flow.Body {
	return c.paintIn(&c.pair, instanceIDs, actors, masks)
}

func (c *frontEnd) paintIn(p *view.Pair, instanceIDs *img.Grid[int32], actors []actor.Actor, masks []detection.Mask) (bodies []flow.Body) {
	previousFromWorld, whole := p.Previous.WorldFromCamera.Inverse(), image.Rect(0, 0, p.Rig.Width, p.Rig.Height)
	instanceIDs.Fill(0)
	if bounds := c.egoBody.Paint(instanceIDs, actor.EgoBody); !bounds.Empty() {
		bodies = append(bodies, flow.Body{InstanceID: actor.EgoBody, Bounds: bounds.Inset(-depth.TrimReachPx).Intersect(whole), ToFromFrom: geom.Identity()})
	}
	for i, mask := range masks {
		if mask != nil {
			id, motion := int32(i+1), previousFromWorld.Mul(actors[i].Motion(-p.ElapsedS)).Mul(p.Current.WorldFromCamera)
			bounds := mask.Paint(instanceIDs, id)
			bodies = append(bodies, flow.Body{InstanceID: id, Bounds: bounds.Inset(-depth.TrimReachPx).Intersect(whole), ToFromFrom: motion})
		}
	}
	return bodies
}

// finish completes the frame's Dense. actors are the rig's.
func (c *frontEnd) finish(actors []actor.Actor) {
	p, d := &c.pair, &c.dense
	if c.Mono != nil {
		c.bodies = c.paint(d.InstanceIDs, nil, nil)
		c.bodies = append(c.bodies, c.Mono.depth.Paint(p, actor.Advanced(actors, c.in.OffsetS), d.InstanceIDs, c.tracked)...)
	}
	disparity := c.Source.Finish(c.pair, c.tracked, d.InstanceIDs, c.bodies)
	disparityPx := disparity.Px
	d.Colour, d.Ground, d.Measured = p.Current.Image.Colour, p.Current.Ground, disparity.Measured
	inverseDepths(d.InverseDepth.Pix, disparityPx.Pix, len(disparityPx.Pix), float32(1/p.Rig.FocalBaseline()))
	if c.tracked {
		c.egoBody.Update(c.pair, d.InstanceIDs, c.Mono == nil)
	}
	if c.frames > 1 {
		c.rigidFlow.SetRigid(p.Rig, disparityPx, p.PreviousFromCurrent(), d.InstanceIDs, c.bodies)
		c.residual.Find(flow.ResidualInput{
			Current: p.Current.Image, Previous: p.Previous.Image, ElapsedS: p.ElapsedS,
			Measured: p.Flow, Modelled: c.rigidFlow, Matched: p.Current.Disparity.Measured, InstanceIDs: d.InstanceIDs,
		})
	}
}

//simd:kernel
func inverseDepthsKernel(inverseDepth, disparityPx []float32, count int, perPx float32) {
	const farthestM = 2000
	for i := range simd.Lanes(count) {
		inverseDepth[i] = max(disparityPx[i]*perPx, 1.0/farthestM)
	}
}
