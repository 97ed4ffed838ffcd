// Package perception is the node that turns camera images into tracks and observations.
package perception

import (
	"errors"
	"log/slog"
	"sync/atomic"

	"gswam/core/geom"
	"gswam/core/vision"
	"gswam/msgs"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
)

// Settings holds the perception node's choices.
type Settings struct {
	Camera     camera.Settings `mapstructure:"camera"`
	NearestM   float64         `mapstructure:"nearest_m" min:"0.05" max:"20" help:"The depth of the nearest thing that stereo must find, in metres."`
	WorldFrame string          `mapstructure:"world_frame" help:"The name of the continuous frame that poses are measured in."`
}

// DefaultSettings returns the settings of a car.
func DefaultSettings() Settings {
	return Settings{Camera: camera.DefaultSettings(), NearestM: 1.5, WorldFrame: "odom"}
}

// errNeedsStereo is the fault of input from one camera.
var errNeedsStereo = errors.New("depth needs a right camera, and there is none; give a stereo recording, without --mono")

// Node publishes gswam/tracks and gswam/observation for each stereo pair.
type Node struct {
	settings            Settings
	log                 *slog.Logger
	intake              *camera.Intake
	tracks, observation bus.Publisher
	fault               atomic.Pointer[error]

	pipeline *vision.Pipeline
	rig      geom.Rig
	last     msgs.Time
	epoch    uint32
}

// New starts the node on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (n *Node, err error) {
	n = &Node{settings: s, log: log}
	if n.tracks, err = b.Advertise("gswam/tracks", new(msgs.Tracks)); err != nil {
		return nil, err
	}
	if n.observation, err = b.Advertise("gswam/observation", new(msgs.Observation)); err != nil {
		return nil, err
	}
	n.intake, err = camera.Subscribe(b, s.Camera, log, n.step)
	return n, err
}

// Err returns the fault in the input that keeps the node from working, if there is one. Any goroutine may call it.
func (n *Node) Err() error {
	if fault := n.fault.Load(); fault != nil {
		return *fault
	}
	return n.intake.Err()
}

func (n *Node) step(frame camera.Frame) {
	if frame.Right == nil {
		n.fault.Store(&errNeedsStereo)
		return
	}
	if n.pipeline == nil || frame.Restart || frame.Rig != n.rig {
		n.pipeline, n.rig = vision.New(frame.Rig, vision.Geometric(frame.Rig, n.settings.NearestM)), frame.Rig
		n.epoch++
	}
	elapsedS := float64(frame.Header.Stamp.Nanos()-n.last.Nanos()) / 1e9
	n.last = frame.Header.Stamp
	seen := n.pipeline.Step(vision.Input{Left: frame.Left, Right: frame.Right, ElapsedS: elapsedS})

	tracks := tracksOf(seen, frame)
	tracks.Header.FrameID, tracks.Epoch = n.settings.WorldFrame, n.epoch
	bus.Send(n.tracks, tracks, n.log)
	if n.observation.Wanted() {
		bus.Send(n.observation, observationOf(seen, frame, tracks), n.log)
	}
}
