// Package camera takes images as real cameras send them, and hands over rectified pairs at the working size.
package camera

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/pixels"
	"gswam/nodes/bus"
	"gswam/nodes/tf"
)

// UnplacedFrame names the ego while TF does not place the camera on the vehicle: body axes at the left camera.
const UnplacedFrame = "gswam_ego"

// Frame is one moment's images, rectified and at the working size. They may share a message's memory: do not change them.
type Frame struct {
	// Name tells the cameras of a surround rig apart. One without a new image has a nil Left.
	Name        string
	Header      msgs.Header // the left image's
	Rig         geom.Rig    // its baseline is zero with a single camera
	Left, Right *img.RGB    // Right is nil with a single camera
	DepthM      *img.Plane  // from a depth topic, which replaces Right; else nil
	// EgoFromCamera places the rectified left camera's optical frame in the frame named EgoFrame.
	EgoFromCamera geom.Pose
	EgoFrame      string
	// Restart says that earlier frames no longer apply: time jumped back, or the calibration or the ego's frame changed.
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

	infos       [2]*msgs.CameraInfo
	transforms  tf.Tree
	transformed func()
	zeroStamps  [2]int // how many images in a row had none
	heardRight  bool
	heardDepth  bool
	single      bool // the left camera goes on without a right one
	pairer      pairer
	timeline    timeline
	decoder     pixels.Decoder
	optics      *optics
	egoFrame    string
	restart     bool
	logged      map[string]bool

	mu           sync.Mutex // guards what other goroutines may ask for
	counters     Counters
	err, problem error
}

// Subscribe calls handle, in turn with the node's other handlers, with each moment's frames: one for
// every camera of the rig, always in the same order, with the reference camera's first.
//
// Unless the settings say mono, the first few frames of a single camera wait for a right one to show itself.
func Subscribe(b bus.Bus, settings Settings, log *slog.Logger, handle func([]Frame)) (*Intake, error) {
	if settings.CalibrationFile != "" {
		if _, err := calib.Load(settings.CalibrationFile, 1, calib.Hint{}); err != nil {
			return nil, err
		}
	}
	in := &Intake{
		settings: settings, log: log, handle: handle, transforms: tf.Tree{}, logged: map[string]bool{}, single: settings.Mono,
		pairer: pairer{maxSkew: time.Duration(settings.MaxSkewS * float64(time.Second))},
	}
	err := errors.Join(in.transforms.Listen(b, in.onTransform), in.subscribe(b, left))
	if !settings.Mono {
		err = errors.Join(err, in.subscribe(b, right), bus.On(b, "depth/image", in.receiveDepth))
	}
	return in, err
}

func (in *Intake) subscribe(b bus.Bus, side int) error {
	var failures []error
	name := sideNames[side]
	if in.settings.CalibrationFile == "" {
		failures = append(failures, bus.On(b, name+"/camera_info", func(m *msgs.CameraInfo) {
			in.infos[side], in.heardRight = m, in.heardRight || side == right
		}))
	}
	if in.settings.Transport != "compressed" {
		failures = append(failures, bus.On(b, name+"/image", func(m *msgs.Image) { in.receive(side, rawImage{header: m.Header, image: m}) }))
	}
	if in.settings.Transport != "raw" {
		failures = append(failures, bus.On(b, name+"/image/compressed", func(m *msgs.CompressedImage) { in.receive(side, rawImage{header: m.Header, image: m}) }))
	}
	return errors.Join(failures...)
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

func (in *Intake) receive(side int, s rawImage) {
	if side == right && in.heardDepth && !s.depth {
		return
	}
	// With both transports on the air, each image comes twice; the second is no news.
	if latest := in.pairer.latest[side]; latest.image != nil && s.image.TypeName() != latest.image.TypeName() && s.since(latest) <= 0 {
		return
	}
	in.heardRight = in.heardRight || side == right
	in.stampIfZero(side, &s)
	found, lone := in.pairer.add(side, s)
	if !in.heardRight {
		in.continueAlone(lone)
		return
	}
	in.count(&in.counters.Unpaired, len(lone))
	if len(lone) > 0 && (found == nil || in.timeline.started) { // one camera always starts first
		in.once(in.log.Warn, "an image has no twin from the other camera and is dropped; if this is frequent, synchronise the cameras or raise max_skew_s",
			"stamp", lone[0].when(), "max_skew_s", in.settings.MaxSkewS)
	}
	if found != nil {
		in.order(found)
	}
}

// continueAlone passes on the left images without right ones, once their queue has overflowed.
func (in *Intake) continueAlone(overflow []rawImage) {
	if !in.single {
		if in.single = len(overflow) > 0; !in.single {
			return
		}
		in.log.Warn("nothing has come from a right camera; going on with the left one alone")
	}
	for _, s := range slices.Concat(overflow, in.pairer.waiting[left]) {
		in.order(pair{s})
	}
	in.pairer.waiting[left] = nil
}

// stampIfZero gives an image the time of its arrival once its camera proves to send no stamps. One zero is just a start.
func (in *Intake) stampIfZero(side int, s *rawImage) {
	if s.header.Stamp != (msgs.Time{}) {
		in.zeroStamps[side] = 0
		return
	}
	if in.zeroStamps[side]++; in.zeroStamps[side] > 1 {
		in.once(in.log.Warn, "the images' stamps are zero; using the times of their arrival, which are less exact")
		s.header.Stamp = msgs.TimeFromNanos(time.Now().UnixNano())
		in.restart = in.restart || in.zeroStamps[side] == 2 && side == left
	}
}

func (in *Intake) order(p pair) {
	due, jumped, late := in.timeline.add(p)
	if late > 0 {
		in.count(&in.counters.Late, late)
		in.once(in.log.Warn, "a frame came after a later one and is dropped")
	}
	if jumped {
		in.log.Warn("time jumped back; starting afresh", "stamp", due[0][left].when())
		in.restart = true
	}
	for _, p := range due {
		if frame, ok := in.rectify(p); ok {
			frame.Restart, in.restart = in.restart && in.Counters().Frames > 0, false
			if in.count(&in.counters.Frames, 1); frame.Restart {
				in.count(&in.counters.Restarts, 1)
			}
			in.setProblem(nil)
			in.handle([]Frame{frame})
		}
	}
}

// rectify decodes, rectifies and places a pair, or counts why it cannot.
func (in *Intake) rectify(p pair) (Frame, bool) {
	var depth *msgs.Image
	if len(p) > 1 && p[right].depth {
		depth, p = p[right].image.(*msgs.Image), p[:1]
	}
	pictures, err := in.decode(p)
	if err != nil {
		in.dropDamaged(err)
		return Frame{}, false
	}
	if err := in.updateOptics(p, pictures); err != nil {
		in.count(&in.counters.Uncalibrated, 1)
		in.setProblem(err)
		return Frame{}, false
	}
	frame := Frame{Header: p[left].header, Rig: in.optics.rig, Left: in.optics.warps[left].Apply(pictures[left])}
	if len(p) > 1 {
		frame.Right = in.optics.warps[right].Apply(pictures[right])
	}
	if depth != nil {
		if frame.DepthM, err = in.rectifyDepth(frame.Header, depth); err != nil {
			in.dropDamaged(err)
			return Frame{}, false
		}
	}
	in.place(&frame)
	return frame, true
}
