package bags

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"gswam/bags/record"
	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// The topics that Cameras yields for a rig of one camera; rig.Camera names those of a larger one.
// Compressed images, where they are kept so, add "/compressed", and compressed depth "/compressedDepth".
const (
	LeftImage  = "left/image"
	RightImage = "right/image"
	LeftInfo   = "left/camera_info"
	RightInfo  = "right/camera_info"
	DepthImage = "depth/image"
	Odometry   = "odom"
	TF         = "/tf"
	StaticTF   = "/tf_static"
)

// Cameras is the part of a recording that the nodes subscribe to, under their names for it.
type Cameras struct {
	*Recording
	// Rig holds the cameras, with the reference first. The only one of a rig has no name.
	Rig []Camera
	// FrameCount is how many of the reference camera's images Messages yields.
	FrameCount int

	frames   Range
	routes   map[*record.Topic][]route // what is read
	preamble []Message                 // the calibration and the static transforms

	nameDamagedFile sync.Once // the subscriber counts them, but knows no file names
}

// route says what becomes of a topic's messages.
type route struct {
	topic          string // its standard name
	camera, stream int    // of an image or a camera_info
}

// OpenCameras opens a recording and finds its cameras.
func OpenCameras(path string, options Options) (*Cameras, error) {
	recording, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	cameras, err := recording.Cameras(options)
	if err != nil {
		return nil, cmp.Or(err, recording.Close())
	}
	return cameras, nil
}

// Layout returns how the nodes know the rig.
func (c *Cameras) Layout() []rig.Camera {
	layout := make([]rig.Camera, len(c.Rig))
	for i, camera := range c.Rig {
		layout[i] = camera.Layout()
	}
	return layout
}

// Cameras finds the cameras of r, which was opened with the same options.
func (r *Recording) Cameras(options Options) (*Cameras, error) {
	c := &Cameras{Recording: r, frames: options.Frames, routes: map[*record.Topic][]route{}}
	if r.images != nil {
		if len(r.images.Frames[0]) == 0 {
			return nil, c.emptyRange(r.images.First, r.images.Last)
		} else if r.images.Uncalibrated != nil && options.FieldDegrees == 0 {
			return nil, r.images.Uncalibrated
		}
		options.Calib, c.frames = "", Range{} // the folder has applied both
		if len(r.images.Frames) > 1 && strings.HasPrefix(r.Topics[0].Name, "/depth") {
			options.Depth = cmp.Or(options.Depth, r.Topics[0].Name) // whatever its first images hold, it is not left out
		}
	}
	topics, err := r.survey(cmp.Or(options.BaseFrame, "base_link"))
	if err != nil {
		return nil, err
	}
	if err := c.chooseRig(topics, options); err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path, err)
	}
	total := c.Rig[0].left().Image.Count
	if c.FrameCount = min(total, cmp.Or(c.frames.End, total)) - c.frames.First; c.FrameCount <= 0 {
		return nil, c.emptyRange(0, total-1)
	}
	c.routeTransforms(topics)
	c.routeCameras()
	return c, nil
}

func (c *Cameras) emptyRange(first, last int) error {
	return fmt.Errorf("--frames %s chooses nothing: %s has the frames %d to %d", c.frames, c.Path, first, last)
}

// chooseRig sets Rig, with a calibration for each camera.
func (c *Cameras) chooseRig(topics *catalog, options Options) error {
	chained, err := topics.applyChain(&options)
	if err != nil {
		return err
	}
	if c.Rig, err = topics.choose(options); err != nil {
		return err
	}
	switch first := &c.Rig[0]; {
	case len(c.Rig) > rig.MostCameras:
		return fmt.Errorf("it has %d cameras, and the limit is %d; choose some with --cameras", len(c.Rig), rig.MostCameras)
	case len(c.Rig) > 1 && options.Depth != "":
		return errors.New("--depth is for one camera; choose it with --cameras or --left")
	case len(c.Rig) > 1 && options.Calib != "" && !chained:
		return fmt.Errorf("%s does not place the %d cameras of this rig; give a Kalibr chain of them all, or choose one with --cameras or --left", options.Calib, len(c.Rig))
	case options.Depth != "":
		if first.Streams[rig.Depth], err = topics.named(options.Depth); err != nil {
			return err
		}
		first.Streams[rig.Right] = nil
	}
	if len(c.Rig) == 1 {
		c.Rig[0].Name = ""
		if c.Rig[0].Layout() == (rig.Camera{}) && !options.Mono && len(options.Cameras) == 0 {
			topics.warnOfUnused(c.Rig[0], c.Topics, c.log)
		}
	}
	for i := range c.Rig {
		if options.Mono {
			c.Rig[i].Streams = [3]*Stream{c.Rig[i].left()}
		}
		if !chained {
			if err := c.findLenses(&c.Rig[i], topics, options); err != nil {
				return err
			}
		}
	}
	return nil
}

// routeTransforms passes on TF and odometry. A surround rig cannot start without its mounts, even if they come on /tf.
func (c *Cameras) routeTransforms(topics *catalog) {
	for _, topic := range c.Topics {
		if isTF(topic) {
			c.routes[topic] = []route{{topic: absolute(topic.Name)}}
		}
	}
	if topic := odometryTopic(c.Topics); topic != nil {
		c.routes[topic] = []route{{topic: Odometry}}
	}
	for _, m := range topics.static {
		c.preamble = append(c.preamble, Message{Topic: StaticTF, Value: m, Frame: NoFrame})
	}
	if len(c.Rig) > 1 && topics.moving != nil {
		c.preamble = append(c.preamble, Message{Topic: TF, Value: &msgs.TFMessage{Transforms: topics.moving}, Frame: NoFrame})
	}
}

func (c *Cameras) routeCameras() {
	warned := false
	for i, camera := range c.Rig {
		// By ROS's convention a rectified pair shares one frame. TF between two would describe the raw cameras, and must not turn these again.
		if l, r := camera.left(), camera.right(); r != nil && l.Rectified() && declaredPair(l, r) {
			r.newFrame = cmp.Or(l.newFrame, l.frame)
		}
		for which, s := range camera.Streams {
			if s == nil {
				continue
			}
			if s.unstamped() && !warned {
				c.log.Warn("the images' stamps are zero; using the times at which they were recorded")
				warned = true
			}
			c.routes[s.Image] = append(c.routes[s.Image], route{camera.Layout().ImageTopic(which), i, which})
			to := route{camera.Layout().InfoTopic(which), i, which}
			if s.Info != nil {
				c.routes[s.Info] = append(c.routes[s.Info], to)
			}
			if s.info != nil {
				c.preamble = append(c.preamble, c.message(to, s.info, 0))
			}
		}
	}
}

// message returns a recorded message as the nodes take it.
func (c *Cameras) message(to route, value msgs.Message, timeNanos int64) Message {
	s := c.Rig[to.camera].Streams[to.stream]
	if h := header(value); h != nil {
		if h.FrameID = cmp.Or(s.newFrame, h.FrameID); s.unstamped() {
			h.Stamp = msgs.TimeFromNanos(timeNanos)
		}
	}
	if info, ok := value.(*msgs.CameraInfo); ok {
		if s.Rectified() { // a camera_info describes the raw image, even beside a rectified one
			info = convert.AlreadyRectified(info)
		}
		own := *info
		own.Header.FrameID, value = cmp.Or(s.newFrame, s.frame), &own
	}
	return Message{Topic: to.topic, Value: value, TimeNanos: timeNanos, Frame: NoFrame, from: to}
}
