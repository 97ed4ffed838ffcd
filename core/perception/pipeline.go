// Package perception turns camera frames into geometry: depth, the vehicle's pose, and the actors.
//
// It stands in for the large models that 4DGS-WAM runs offline for depth, pose, flow and masks.
// A rig is a list of cameras. A front end for each one measures; the ego's motion and the actors belong to the rig.
package perception

import (
	"cmp"
	"slices"

	"gswam/core/actor"
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/flow"
	"gswam/core/perception/stereo"
	"gswam/internal/parallel"
)

// Input is one camera's rectified frame. The source says which of Right and DepthM it needs.
type Input struct {
	// Left is nil if the camera has no new image. A frame needs one from some camera.
	Left, Right *img.RGB
	DepthM      *img.Plane
	// EgoFromCamera places the camera on the vehicle, whose x is forward and z up. Zero stands for a level camera that looks ahead.
	EgoFromCamera geom.Pose
	// OffsetS is how long after the frame's time the camera fired.
	OffsetS float64

	// The rest is read from the reference camera's input alone.

	// ElapsedS is the time since the previous frame; it is ignored for the first.
	ElapsedS float64
	// WorldFromCamera, if not nil, is the camera's pose by other odometry. The world is then that odometry's.
	WorldFromCamera *geom.Pose
}

func (in *Input) mount() geom.Pose { return cmp.Or(in.EgoFromCamera, geom.BodyFromOptical()) }

// Tracks is where the reference camera and the actors are in one frame.
type Tracks struct {
	// WorldFromCamera is in a metric frame with z up, which starts on the ground below the first camera.
	WorldFromCamera geom.Pose
	// CameraTwist is the camera's mean velocity since the previous frame, in its own frame.
	CameraTwist geom.Twist
	// Valid is false while a fault makes the frame unusable. Unless other odometry gives the pose, it then carries on at the last velocity.
	Valid bool
	// RangeM is how far along the camera's axis a car would be seen.
	RangeM float64
	// Faults name their camera, where the others go on without it.
	Faults []fault.Fault
	Actors []actor.Actor
	Bias   stereo.Bias
	// Relocated says that other odometry is sound again, but somewhere else. A new pipeline can follow it from there.
	Relocated bool
}

// Dense is what each pixel of one camera's frame shows. Its images are overwritten by the next frame.
type Dense struct {
	Name                                 string
	Camera                               geom.Camera // zero until the camera has been heard
	ReferenceFromCamera, WorldFromCamera geom.Pose   // the latter at its own time
	OffsetS, RangeM                      float64
	// Colour is nil if the camera has no new, usable image. The rest is then to be ignored.
	Colour       *img.RGB
	Ground       geom.Ground
	InverseDepth *img.Plane       // 1/m, positive everywhere
	Measured     *img.Plane       // 1 where the depth was measured, 0 where it was filled in
	InstanceIDs  *img.Grid[int32] // 0 for the static scene, else one more than the index in Tracks.Actors
	ResidualFlow flow.Field       // what no rigid motion explains, in pixels a second
	FlowSigma    *img.Plane       // the standard deviation of each pixel's motion, in pixels a second
}

// Pipeline is perception's state from frame to frame. Call Track and then Dense for each.
type Pipeline struct {
	cameras  []*frontEnd // the reference one first
	live     []*frontEnd // those with a new image
	ego      egoMotion
	actors   actorTracker
	overlaps *overlaps // nil until they are looked for
	last     Tracks
	// heldS is the time of the frames without any new image, since the last that had one.
	heldS float64
}

// New returns a pipeline for a rig, the reference camera first. A camera whose kind is not known yet needs only its name.
func New(cameras ...Stages) *Pipeline {
	p := &Pipeline{cameras: make([]*frontEnd, len(cameras))}
	for i, stages := range cameras {
		p.Replace(i, stages)
	}
	return p
}

// Replace starts one camera afresh. The rest of the rig goes on.
func (p *Pipeline) Replace(camera int, stages Stages) {
	p.cameras[camera], p.overlaps = newFrontEnd(camera, stages), nil
}

// StartAt puts the first frame's reference camera at a pose, and not above the world's origin.
func (p *Pipeline) StartAt(worldFromCamera geom.Pose) { p.ego.start = &worldFromCamera }

// Track finds the vehicle's pose and the actors, which is all that a planner waits for. It takes an input for each camera.
func (p *Pipeline) Track(inputs ...Input) *Tracks {
	if p.receive(inputs); len(p.live) == 0 {
		return p.hold(inputs[0].ElapsedS)
	}
	p.ego.tick(p.live, p.heldS+inputs[0].ElapsedS, inputs[0].WorldFromCamera)
	p.heldS = 0
	p.actors.search(p.cameras, p.ego.elapsedS)
	p.each(func(c *frontEnd) { c.measureDepth(&p.ego) })

	predictedS := p.ego.elapsedS
	p.actors.predict(p.live, predictedS)
	tracks := p.ego.localise(p.live, len(p.cameras) == 1)
	if p.ego.elapsedS != predictedS { // the images have corrected the stamp
		p.actors.predict(p.live, p.ego.elapsedS-predictedS)
	}
	p.each((*frontEnd).updateDepth)

	tracks.Actors, tracks.Bias = p.actors.update(p.cameras, p.live, &p.ego), p.cameras[0].bias
	p.assess(&tracks)
	p.last = tracks
	return &tracks
}

// Dense finishes the depth, masks and residual flow of the frame last tracked, for each camera.
func (p *Pipeline) Dense() (views []*Dense) {
	if p.overlaps == nil {
		p.overlaps = findOverlaps(p.cameras)
	}
	p.overlaps.measure(&p.ego)
	p.each(func(c *frontEnd) { c.finish(p.last.Actors) })
	for _, c := range p.cameras {
		d := c.dense
		d.ReferenceFromCamera, d.WorldFromCamera, d.OffsetS = c.referenceFromCamera, c.pair.Current.WorldFromCamera, c.in.OffsetS
		// A rig of one always shows its last image: the frame's validity speaks for it.
		if d.RangeM = c.rangeM; len(p.cameras) > 1 && (!slices.Contains(p.live, c) || c.depthFault != "" || c.misplaced()) {
			d.Colour, d.WorldFromCamera = nil, p.ego.worldFromCamera(c)
		}
		views = append(views, &d)
	}
	return views
}

// receive finds the cameras that have a new image.
func (p *Pipeline) receive(inputs []Input) {
	rest := p.ego.rest(inputs[0].WorldFromCamera, p.heldS, inputs[0].ElapsedS)
	p.live = p.live[:0]
	for i, c := range p.cameras {
		c.referenceFromCamera = inputs[0].mount().Inverse().Mul(inputs[i].mount())
		if c.receive(inputs[i], rest) {
			p.live = append(p.live, c)
		}
	}
	for _, c := range p.cameras {
		c.silentS += inputs[0].ElapsedS
	}
	for _, c := range p.live {
		c.silentS = 0
	}
}

func (p *Pipeline) each(do func(*frontEnd)) { eachOf(p.live, do) }

func eachOf(cameras []*frontEnd, do func(*frontEnd)) {
	parallel.For(len(cameras), func(_, i int) { do(cameras[i]) })
}
