// Package perception is the node that turns camera images into tracks and observations.
package perception

import (
	"cmp"
	"log/slog"
	"time"

	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/core/perception/stereo"
	"gswam/cuda"
	"gswam/models"
	"gswam/msgs"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
)

// Settings holds the perception node's choices.
type Settings struct {
	Camera        camera.Settings `mapstructure:"camera"`
	Models        models.Settings `mapstructure:"models"`
	CameraHeightM float64         `mapstructure:"camera_height_m" flag:"camera-height" min:"0" max:"20" help:"The height of a single camera above the ground, in metres, which gives its distances their scale. 0 leaves it unknown."`
	NearestM      float64         `mapstructure:"nearest_m" min:"0" max:"20" help:"The depth of the nearest thing that stereo must find, in metres. 0 is four baselines, or 1.5 m if that is less."`
	WorldFrame    string          `mapstructure:"world_frame" help:"The name of the continuous frame that poses are measured in."`
	Odometry      string          `mapstructure:"odometry" oneof:"auto camera topic tf" help:"Where the ego's pose comes from: the cameras, the odom topic, or TF from world_frame. auto takes the topic once it speaks, and the cameras until then."`
	Backend       cuda.Choice     `mapstructure:",squash"`
}

// DefaultSettings returns the settings of a car.
func DefaultSettings() Settings {
	return Settings{Camera: camera.DefaultSettings(), Models: models.DefaultSettings(), WorldFrame: "odom", Odometry: "auto", Backend: cuda.DefaultChoice()}
}

// Node publishes gswam/tracks and gswam/observation for each frame of the rig.
// Only Err may be called out of turn with its handlers.
type Node struct {
	settings            Settings
	log                 *slog.Logger
	intake              *camera.Intake
	external            externalOdometry
	tracks, observation bus.Publisher
	models              *models.Set
	saidSingle          bool
	poseProblem         error

	backend       cuda.Backend
	pipeline      *perception.Pipeline
	rigs          []geom.Rig // that the pipeline has been given
	last          *msgs.Tracks
	epoch         uint32
	worldFrame    string
	externalWorld bool // the epoch began at an external pose
	frozen        bool // the last frame was a repeat
	lastStamp     msgs.Time
	lastStep      time.Duration
	bias          stereo.Bias
	drops         dropRate
}

// New starts the node on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (n *Node, err error) {
	n = &Node{settings: s, log: log, last: new(msgs.Tracks)}
	n.external = externalOdometry{source: s.Odometry, worldFrame: s.WorldFrame, placed: n.step}
	if n.backend, err = s.Backend.Open(log); err != nil {
		return nil, err
	}
	if err = n.openModels(); err != nil {
		return nil, err
	}
	if n.tracks, err = b.Advertise("gswam/tracks", new(msgs.Tracks)); err != nil {
		return nil, err
	}
	if n.observation, err = b.Advertise("gswam/observation", new(msgs.Observation)); err != nil {
		return nil, err
	}
	if n.intake, err = camera.Subscribe(b, s.Camera, log, n.receive); err != nil {
		return nil, err
	}
	return n, n.external.listen(b, n.intake)
}

// Err returns the first fault in the input that cost a frame, if there was one. Any goroutine may call it.
func (n *Node) Err() error { return cmp.Or(n.intake.Err(), n.models.Err()) }

// Problem returns the fault in the input that keeps the node from working now, if there is one. Any goroutine may call it.
func (n *Node) Problem() error { return cmp.Or(n.intake.Problem(), n.models.Problem()) }

// PoseProblem returns why external odometry gave no pose for the last frame, if it did not.
func (n *Node) PoseProblem() error { return n.poseProblem }

// Counters returns what has become of the images.
func (n *Node) Counters() camera.Counters { return n.intake.Counters() }

// Reset starts afresh at the next frame. The other nodes follow, as they see a new epoch.
func (n *Node) Reset() { n.pipeline = nil }

func (n *Node) receive(frames []camera.Frame) {
	n.log.Debug("a frame has arrived", "stamp", frames[0].Header.Stamp.Nanos())
	n.external.add(frames)
}

// DisparityBias returns what the rig's miscalibration is measured to take from disparity, at the image's centre and at worst.
func (n *Node) DisparityBias() (centrePx, worstPx float64) {
	if n.pipeline == nil {
		return 0, 0
	}
	return n.bias[0], n.bias.Largest(n.rigs[0].Camera)
}
