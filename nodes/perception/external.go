package perception

import (
	"errors"
	"fmt"
	"time"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
)

// A frame waits for its external pose until the camera is this far ahead of it, in time or in frames.
const (
	posePatience = 500 * time.Millisecond
	mostWaiting  = 30
)

// externalPose is what other odometry says of one frame.
type externalPose struct {
	worldFrame      string
	worldFromCamera geom.Pose
}

// externalOdometry holds each frame until the odom topic or TF has reached its stamp.
// Extrapolating instead would miss the pitching that makes the whole scene seem to move.
type externalOdometry struct {
	source, worldFrame string
	// placed takes a frame and its pose. Without one, the error says why, or is nil if none was expected.
	placed func([]camera.Frame, *externalPose, error)

	frames  tf.Tree
	topic   tf.Tree // the one link that the odom topic gives, apart because its child may have a parent in frames
	child   string
	waiting [][]camera.Frame
	// silent says that the last frame waited in vain. Later ones then do not wait, until a pose fits again.
	silent bool
}

func (e *externalOdometry) listen(b bus.Bus, intake *camera.Intake) error {
	e.frames, e.topic = intake.Transforms(e.release), tf.Tree{}
	if e.source == "camera" || e.source == "tf" {
		return nil
	}
	return bus.On(b, "odom", e.receive)
}

func (e *externalOdometry) receive(m *msgs.Odometry) {
	e.worldFrame, e.child = tf.Name(m.Header.FrameID), m.ChildFrameID
	e.topic.Add(msgs.TransformStamped{Header: m.Header, ChildFrameID: m.ChildFrameID, Transform: convert.TransformMsg(convert.Pose(m.Pose.Pose))}, false)
	e.release()
}

func (e *externalOdometry) add(frames []camera.Frame) {
	frame := frames[0]
	_, joined := e.frames.Latest(e.child, frame.EgoFrame)
	if e.source == "camera" || e.source == "auto" && (len(e.topic) == 0 || !joined) {
		e.waiting = nil
		e.placed(frames, nil, nil)
		return
	}
	if frame.Restart {
		e.waiting = nil
	}
	// A source that lags the camera never covers the newest frame, so its return shows in covering an earlier one.
	if e.silent && e.covers(frame, posePatience/2) {
		e.silent = false
	}
	e.waiting = append(e.waiting, frames)
	e.release()
}

// release passes on the frames whose poses have come, and those that have waited too long.
func (e *externalOdometry) release() {
	for len(e.waiting) > 0 {
		frames := e.waiting[0]
		frame, newest := frames[0], e.waiting[len(e.waiting)-1][0]
		if worldFromEgo, found := e.locate(frame); found {
			e.placed(frames, &externalPose{e.worldFrame, worldFromEgo.Mul(frame.EgoFromCamera)}, nil)
			e.silent = false
		} else if e.silent || newest.Header.Stamp.Sub(frame.Header.Stamp) > posePatience || len(e.waiting) > mostWaiting || e.covers(newest, 0) {
			e.placed(frames, nil, e.missing(frame))
			e.silent = true
		} else {
			return
		}
		e.waiting = e.waiting[1:]
	}
}

// covers reports whether the pose is known for a time shortly before a frame.
func (e *externalOdometry) covers(frame camera.Frame, before time.Duration) bool {
	frame.Header.Stamp = frame.Header.Stamp.Add(-before)
	_, found := e.locate(frame)
	return found
}

func (e *externalOdometry) locate(frame camera.Frame) (worldFromEgo geom.Pose, found bool) {
	if e.source == "tf" {
		return e.frames.At(e.worldFrame, frame.EgoFrame, frame.Header.Stamp)
	}
	worldFromChild, known := e.topic.At(e.worldFrame, e.child, frame.Header.Stamp)
	childFromEgo, joined := e.frames.Latest(e.child, frame.EgoFrame)
	return worldFromChild.Mul(childFromEgo), known && joined
}

func (e *externalOdometry) missing(frame camera.Frame) error {
	const remedy = "check its publisher and its clock, or set perception.odometry to camera"
	switch _, joined := e.frames.Latest(e.child, frame.EgoFrame); {
	case frame.EgoFrame == camera.UnplacedFrame:
		return fmt.Errorf("external odometry needs the transform from the vehicle to %q on /tf_static", frame.Header.FrameID)
	case e.source == "tf":
		return fmt.Errorf("TF from %q to %q does not cover the images' stamps; %s", e.worldFrame, frame.EgoFrame, remedy)
	case len(e.topic) > 0 && !joined:
		return fmt.Errorf("external odometry needs the transform from %q to %q on /tf_static", e.child, frame.EgoFrame)
	default:
		return errors.New("the odom topic does not cover the images' stamps; " + remedy)
	}
}
