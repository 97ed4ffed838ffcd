package camera

import (
	"errors"
	"time"

	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/nodes/bus"
)

// EndTopic is where a replay says that no more images will come, with any std_msgs/String.
const EndTopic = "gswam/end_of_input"

// stream is the images of one imager, or of one depth sensor.
type stream struct {
	name       string // for people
	infoTopic  string
	info       *msgs.CameraInfo
	rectified  bool
	frame      string // in TF
	chained    bool   // frame is a calibration file's, and not the images'
	latest     rawImage
	rate       rig.Rate
	zeroStamps int     // how many images in a row had none
	depth      *stream // which belongs to this imager
	isDepth    bool
	video      *liveVideo

	camera *camera // nil until the rig is arranged
	side   int
}

// subscribeCamera adds a camera whose streams are known beforehand. For a live node, they are the ones that it may have.
func (in *Intake) subscribeCamera(b bus.Bus, layout rig.Camera) (err error) {
	listen := func(which int) *stream {
		s := &stream{name: layout.Namespace(which), infoTopic: layout.InfoTopic(which), rectified: in.settings.Rectified, isDepth: which == rig.Depth}
		err = errors.Join(err, in.listen(b, s, layout.ImageTopic(which)))
		return s
	}
	streams := []*stream{listen(left)}
	if layout.Stereo && !in.settings.Mono {
		streams = append(streams, listen(right))
	}
	if layout.Depth && !in.settings.Mono {
		streams[left].depth = listen(rig.Depth)
	}
	c := in.addCamera(layout.Name, streams...)
	if twinned := len(streams) > 1 || streams[left].depth != nil; in.settings.Recorded != nil && twinned {
		c.expect(layout.Depth)
	} else {
		c.alone = !twinned
	}
	return err
}

func (in *Intake) listen(b bus.Bus, s *stream, image string) error {
	var failures []error
	if in.settings.CalibrationFile == "" || s.isDepth {
		failures = append(failures, bus.On(b, s.infoTopic, func(m *msgs.CameraInfo) {
			if s.info = m; s.latest.image == nil {
				s.frame = m.Header.FrameID
			}
			if c := s.camera; c != nil && s.side == right && !s.isDepth && !c.twinned {
				c.expect(false)
			}
		}))
	}
	if in.settings.takes("raw") || s.isDepth {
		failures = append(failures, bus.On(b, image, func(m *msgs.Image) { in.receive(s, rawImage{header: m.Header, image: m}) }))
	}
	if in.settings.takes("compressed") {
		compressed := image + "/compressed"
		if s.isDepth {
			compressed += "Depth"
		}
		failures = append(failures, bus.On(b, compressed, func(m *msgs.CompressedImage) { in.receiveCompressed(s, m) }))
	}
	if in.settings.takes("video") && !s.isDepth && in.settings.Recorded == nil {
		failures = append(failures, in.listenToVideo(b, s, image))
	}
	return errors.Join(failures...)
}

// accept notes an image, and reports whether it is news: with both transports on the air, each image comes twice.
func (in *Intake) accept(s *stream, image *rawImage) bool {
	if s.latest.image != nil && (image.image.TypeName() != s.latest.image.TypeName() || image.fromVideo != s.latest.fromVideo) && image.since(s.latest) <= 0 {
		return false
	}
	// An image gets the time of its arrival once its camera proves to send no stamps. One zero is just a start.
	if image.header.Stamp != (msgs.Time{}) {
		s.zeroStamps = 0
	} else if s.zeroStamps++; s.zeroStamps > 1 {
		in.once(in.log.Warn, "the images' stamps are zero; using the times of their arrival, which are less exact")
		image.header.Stamp = msgs.TimeFromNanos(time.Now().UnixNano())
		in.restart = in.restart || s.zeroStamps == 2 && s.side == left
	}
	if image.depth = s.isDepth; !s.chained {
		s.frame = image.header.FrameID
	}
	s.latest = *image
	s.rate.Add(image.stamp())
	return true
}
