package perception

import (
	"math"
	"slices"
	"time"

	"gswam/core"
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
)

// A pause is a gap in the stream if it is longer than both leastGap and gapSteps times the step before it.
const (
	leastGap = 1500 * time.Millisecond
	gapSteps = 5
)

// step is a frame's whole path through the perception node. Without an external pose, the cameras give it.
func (n *Node) step(frames []camera.Frame, external *externalPose, missing error) {
	frame := frames[0]
	if missing != nil && n.poseProblem == nil {
		n.log.Warn("frames have no external pose", "cause", missing)
	}
	n.poseProblem = missing
	inputs, ok := n.begin(frames, external)
	if !ok {
		n.skip(frame)
		return
	}
	tracks := n.pipeline.Track(inputs...)
	n.addFaults(tracks, missing)
	// Some drivers send every image twice. One repeat is dropped, and only a second one is reported.
	frozen := slices.Contains(tracks.Faults, fault.ImagesFrozen)
	dropped := frozen && !n.frozen
	n.frozen, n.lastStamp = frozen, frame.Header.Stamp
	if dropped {
		return
	}
	m := tracksMsg(tracks, frame)
	m.Header.FrameID, m.Epoch, m.ExternalPose = n.worldFrame, n.epoch, n.externalWorld
	n.last, n.bias = m, tracks.Bias
	bus.Send(n.tracks, m, n.log)

	dense := n.pipeline.Dense()
	if n.observation.Wanted() {
		headers := make([]msgs.Header, len(frames))
		for i := range frames {
			headers[i] = msgs.Header{FrameID: frames[i].Header.FrameID, Stamp: frame.Header.Stamp.Add(time.Duration(math.Round(1e9 * dense[i].OffsetS)))}
		}
		bus.Send(n.observation, convert.ObservationMsg(core.Observations(tracks, dense), headers, m), n.log)
	}
	if tracks.Relocated {
		n.log.Warn("external odometry is sound again, but has moved; starting afresh from it")
		n.pipeline = nil
	}
}

// begin returns a frame's inputs, after starting a new epoch if the frame cannot follow the last.
// It reports false if the settings demand an external world, and the frame cannot be put in one.
func (n *Node) begin(frames []camera.Frame, external *externalPose) (inputs []perception.Input, ok bool) {
	frame := frames[0]
	for _, f := range frames {
		inputs = append(inputs, perception.Input{
			Left: f.Left, Right: f.Right, DepthM: f.DepthM, EgoFromCamera: f.EgoFromCamera, OffsetS: f.Header.Stamp.Sub(frame.Header.Stamp).Seconds(),
		})
	}
	elapsed := frame.Header.Stamp.Sub(n.lastStamp)
	inputs[0].ElapsedS = elapsed.Seconds()
	fresh, worldFrame := n.pipeline == nil || frame.Restart || len(frames) != len(n.rigs) || len(frames) == 1 && frame.Rig != n.rigs[0], n.settings.WorldFrame
	if external != nil {
		inputs[0].WorldFromCamera, worldFrame = &external.worldFromCamera, external.worldFrame
		fresh = fresh || !n.externalWorld || worldFrame != n.worldFrame
	}
	resumed := !fresh && elapsed > max(leastGap, gapSteps*n.lastStep)
	n.lastStep = elapsed
	switch {
	case fresh && external == nil && (n.settings.Odometry == "topic" || n.settings.Odometry == "tf"):
		return nil, false
	case fresh:
		n.lastStep, n.worldFrame, n.externalWorld = 0, worldFrame, external != nil
	case !resumed:
		n.fitCameras(frames)
		return inputs, true
	}
	stages := make([]perception.Stages, len(frames))
	for i, f := range frames {
		stages[i].Name = f.Name
	}
	n.pipeline, n.rigs, n.epoch = perception.New(stages...), make([]geom.Rig, len(frames)), nextEpoch(n.epoch, frame.Header.Stamp)
	n.fitCameras(frames)
	if resumed && external == nil { // Nothing can be matched across the gap, but the world frame must not jump.
		n.pipeline.StartAt(convert.Pose(n.last.Ego.Pose).Mul(frame.EgoFromCamera))
	}
	return inputs, true
}

// fitCameras starts each camera that is heard for the first time, or has changed.
func (n *Node) fitCameras(frames []camera.Frame) {
	for i, f := range frames {
		if f.Left != nil && f.Rig != n.rigs[i] {
			n.rigs[i] = f.Rig
			n.pipeline.Replace(i, n.stagesOf(f, frames[0]))
		}
	}
}

// addFaults adds those that only the node can know of.
func (n *Node) addFaults(tracks *perception.Tracks, missing error) {
	if missing != nil && !slices.Contains(tracks.Faults, fault.OdometryIgnored) {
		tracks.Faults = append(tracks.Faults, fault.OdometryIgnored)
	}
	if n.drops.heavy(n.intake.Counters()) {
		tracks.Faults = append(tracks.Faults, fault.FramesDropped)
	}
}

// skip announces a frame that has no world to be put in.
func (n *Node) skip(frame camera.Frame) {
	n.pipeline = nil
	bus.Send(n.tracks, &msgs.Tracks{
		Header: msgs.Header{Stamp: frame.Header.Stamp, FrameID: n.external.worldFrame}, Epoch: n.epoch, ExternalPose: true, Faults: []string{string(fault.NoExternalPose)},
		Ego: msgs.Actor{Pose: convert.PoseMsg(convert.Pose(n.last.Ego.Pose))}, EgoFrame: frame.EgoFrame, EgoFromCamera: convert.TransformMsg(frame.EgoFromCamera),
	}, n.log)
}

// nextEpoch counts on from the first stamp, so that a restarted process does not repeat the epoch of the one before.
func nextEpoch(epoch uint32, stamp msgs.Time) uint32 {
	if epoch == 0 {
		epoch = uint32(stamp.Nanos() / int64(time.Millisecond))
	}
	return epoch + 1
}
