// Package camera takes images as real cameras send them, and hands over each moment's as upright pinhole views at the working size.
package camera

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"time"

	"gswam/calib"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/tf"
	"gswam/nodes/bus"
)

// UnplacedFrame names the ego while TF does not place the camera on the vehicle: body axes at the reference camera.
const UnplacedFrame = "gswam_ego"

// Frame is one camera's images of one moment, rectified and at the working size. They may share a message's memory: do not change them.
type Frame struct {
	// Name tells the cameras of a surround rig apart. One without a new image has a nil Left and the stamp of the
	// rig's frame; if its calibration has never been heard, it has a zero Rig too.
	Name        string
	Header      msgs.Header // the left image's
	Rig         geom.Rig    // its baseline is zero with a single camera
	Left, Right *img.RGB    // Right is nil with a single camera
	DepthM      *img.Plane  // from a depth topic, which replaces Right; else nil
	// EgoFromCamera places the rectified left camera's optical frame in the frame named EgoFrame.
	EgoFromCamera geom.Pose
	EgoFrame      string
	// Restart says that earlier frames no longer apply: time jumped back, or the calibration, the ego's frame or the list of frames changed.
	// On the first frame of the list it concerns the whole rig, and on another that camera alone.
	Restart bool
}

// Counters tell what became of the images.
type Counters struct {
	Frames       uint64 // handed over
	Restarts     uint64
	Unpaired     uint64 // images that found no twin
	Late         uint64 // frames that came after a later one
	Damaged      uint64 // frames with an image that could not be decoded
	Uncalibrated uint64 // frames that came while the calibration was missing or unusable
}

// Intake turns the input topics into frames.
type Intake struct {
	settings Settings
	log      *slog.Logger
	handle   func([]Frame)

	transforms  tf.Tree
	transformed func()
	cameras     []*camera // the reference first

	// A live surround rig's streams, how many of them were placed at the last arranging and whether on the vehicle,
	// when they began, and their calibration file.
	listed     []*stream
	arranged   int
	onVehicle  bool
	firstStamp *time.Duration
	chain      []calib.Mounted

	pacer    *rig.Pacer
	paced    rig.Rate // of the images that began a frame
	timeline timeline
	pending  *gathering

	names    []string // of the last frames
	egoFrame string
	restart  bool
	logged   map[string]bool

	mu           sync.Mutex // guards what other goroutines may ask for
	counters     Counters
	err, problem error
}

// Subscribe calls handle, in turn with the node's other handlers, with each moment's frames: one for
// every camera of the rig, always in the same order, with the reference camera's first. A fisheye has up to three.
//
// Unless the settings say mono, the first few frames of a single camera wait for a right one to show itself.
func Subscribe(b bus.Bus, settings Settings, log *slog.Logger, handle func([]Frame)) (*Intake, error) {
	if settings.CalibrationFile != "" {
		if _, err := calib.Load(settings.CalibrationFile, 1, calib.Hint{}); err != nil {
			return nil, err
		}
	}
	in := &Intake{settings: settings, log: log, handle: handle, transforms: tf.Tree{}, logged: map[string]bool{}}
	err := in.transforms.Listen(b, in.onTransform)
	switch {
	case settings.Recorded != nil:
		for _, layout := range settings.Recorded {
			err = errors.Join(err, in.subscribeCamera(b, layout))
		}
		err = errors.Join(err, bus.On(b, EndTopic, func(*msgs.String) { in.finish() }))
	case len(settings.Cameras) > 0:
		err = errors.Join(err, in.subscribeList(b))
	default:
		err = errors.Join(err, in.subscribeCamera(b, rig.Camera{Stereo: true, Depth: true}))
	}
	in.pacer = rig.NewPacer(len(in.cameras))
	return in, err
}

// Counters returns the counts so far. Any goroutine may call it.
func (in *Intake) Counters() Counters {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.counters
}

// Err returns the first fault that skipping a frame does not mend, such as a bad calibration or an unknown encoding: a replay
// stops at it. Any goroutine may call it.
func (in *Intake) Err() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.err
}

// Problem returns the latest fault that cost a frame, until a frame comes again: a live node reports it and goes on.
// Any goroutine may call it.
func (in *Intake) Problem() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.problem
}

func (in *Intake) count(counter *uint64, more int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	*counter += uint64(more)
}

func (in *Intake) setProblem(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.err, in.problem = cmp.Or(in.err, err), err
}

// once logs a message the first time only; the counters tell how often its cause came back.
func (in *Intake) once(log func(string, ...any), message string, details ...any) {
	if !in.logged[message] {
		in.logged[message] = true
		log(message, details...)
	}
}
