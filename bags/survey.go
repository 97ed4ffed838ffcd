package bags

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"gswam/bags/record"
	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/msgs/pixels"
	"gswam/msgs/pixels/video"
	"gswam/msgs/tf"
)

// Stream is the topics of one imager or depth sensor, and what their first messages say.
type Stream struct {
	Image *record.Topic
	Info  *record.Topic // nil when it has none

	stamps   []msgs.Time // of its first two whole images
	frame    string
	size     image.Point // zero for video, until it is measured
	isVideo  bool
	encoding string           // or the format of compressed images
	info     *msgs.CameraInfo // the first, or a calibration file's
	// newFrame, if not empty, replaces the frame of its images.
	newFrame string
}

func (s *Stream) topic() string { return absolute(s.Image.Name) }

// Rectified reports whether the topic's name says that its images are rectified already.
func (s *Stream) Rectified() bool { return rig.NamedRectified(s.Image.Name) }

// unstamped reports whether the images carry no stamps. One zero is just a start.
func (s *Stream) unstamped() bool { return slices.Equal(s.stamps, []msgs.Time{{}, {}}) }

// catalog is the image topics of a recording, with the transforms that place them.
type catalog struct {
	streams    []*Stream                          // in the order of their names
	infos      map[*record.Topic]*msgs.CameraInfo // the first on each topic
	transforms tf.Tree
	static     []*msgs.TFMessage
	moving     []msgs.TransformStamped // the first of each link on /tf
	base       string
}

// maxCameraTopics bounds the search for rigs; a well-equipped vehicle has about fifty.
const maxCameraTopics = 2000

func is(topic *record.Topic, prototype msgs.Message) bool {
	return topic.Type == prototype.TypeName() && topic.Count > 0
}

func isImage(topic *record.Topic) bool {
	return is(topic, new(msgs.Image)) || is(topic, new(msgs.CompressedImage)) || is(topic, new(msgs.FFMPEGPacket)) || is(topic, new(msgs.CompressedVideo))
}

func isTF(topic *record.Topic) bool {
	return is(topic, new(msgs.TFMessage)) && (absolute(topic.Name) == TF || absolute(topic.Name) == StaticTF)
}

// absolute returns a topic's name with its leading slash, which ROS 1 and users may leave out.
func absolute(name string) string { return "/" + strings.TrimPrefix(name, "/") }

// survey lists the image topics, and reads the start of the recording for what choosing among them and
// the first frame need: a camera_info or a static transform may have been recorded after the first image.
func (r *Recording) survey(base string) (*catalog, error) {
	const (
		staticTimeout, movingTimeout = 5 * time.Second, time.Second
		mostStatic                   = 100
		mostTorn                     = 20 // a recording with more torn images at its start is refused later
	)
	c, needed := &catalog{transforms: tf.Tree{}, infos: map[*record.Topic]*msgs.CameraInfo{}, base: base}, map[*record.Topic]int{}
	infos := slices.DeleteFunc(slices.Clone(r.Topics), func(t *record.Topic) bool { return !is(t, new(msgs.CameraInfo)) })
	byTopic := map[*record.Topic]*Stream{}
	for _, topic := range r.Topics {
		switch {
		case isTF(topic):
			needed[topic] = min(topic.Count, mostStatic)
		case isImage(topic):
			if len(c.streams)+len(infos) > maxCameraTopics {
				return nil, fmt.Errorf("it has over %d camera topics, which is the limit; filter the bag", maxCameraTopics)
			}
			s := &Stream{Image: topic, Info: infoFor(absolute(topic.Name), infos)}
			c.streams, needed[topic], byTopic[topic] = append(c.streams, s), min(topic.Count, mostTorn), s
		case is(topic, new(msgs.CameraInfo)):
			needed[topic] = 1
		}
	}
	var firstImageNanos *int64
	topics := slices.DeleteFunc(slices.Clone(r.Topics), func(t *record.Topic) bool { return needed[t] == 0 })
	for m, err := range r.Records(topics...) {
		if err != nil {
			return nil, err
		}
		if firstImageNanos == nil && isImage(m.Topic) {
			firstImageNanos = &m.TimeNanos
		}
		if needed[m.Topic] > 0 {
			if needed[m.Topic]--; c.note(m, byTopic[m.Topic]) {
				needed[m.Topic] = 0
			}
		}
		if !slices.ContainsFunc(topics, func(t *record.Topic) bool {
			timeout := map[string]time.Duration{StaticTF: staticTimeout, TF: movingTimeout}[absolute(t.Name)]
			return needed[t] > 0 && (timeout == 0 || firstImageNanos == nil || m.TimeNanos-*firstImageNanos < int64(timeout))
		}) {
			break
		}
	}
	for _, s := range c.streams {
		s.info = c.infos[s.Info]
	}
	return c, nil
}

// note takes a record of any topic, with its stream if it is an image, and reports whether its topic has now said enough.
// A damaged one is passed over; if its topic is used, it is reported in its turn.
func (c *catalog) note(r record.Record, s *Stream) (enough bool) {
	message, err := Decode(r)
	if err != nil {
		return false
	}
	switch m := message.(type) {
	case *msgs.TFMessage:
		static := absolute(r.Topic.Name) == StaticTF
		if static {
			c.static = append(c.static, m)
		}
		for _, link := range m.Transforms {
			if _, known := c.transforms[tf.Name(link.ChildFrameID)]; static || !known {
				if c.transforms.Add(link, static); !static {
					c.moving = append(c.moving, link)
				}
			}
		}
		return false
	case *msgs.CameraInfo:
		c.infos[r.Topic] = m
		return true
	}
	return s.noteImage(video.AsCompressed(message))
}

func (s *Stream) noteImage(message msgs.Message) (enough bool) {
	var size image.Point
	switch m := message.(type) {
	case *msgs.Image:
		s.encoding, size = m.Encoding, image.Pt(int(m.Width), int(m.Height))
	case *msgs.CompressedImage:
		s.encoding = m.Format
		size.X, size.Y, _ = pixels.Size(m.Data)
		if size.X == 0 && strings.Contains(m.Format, "compressedDepth") {
			if depth, err := pixels.DecodeDepth(m); err == nil {
				size = image.Pt(depth.Width, depth.Height)
			}
		}
	}
	if s.frame = tf.Name(header(message).FrameID); size.X > 0 && size.Y > 0 || video.Packet(message) != nil {
		s.isVideo = size.X == 0
		s.size, s.stamps = size, append(s.stamps, header(message).Stamp)
	}
	return len(s.stamps) == 2
}

// measure finds the size of a video's pictures, by decoding the first.
func (r *Recording) measure(s *Stream) error {
	if s != nil && s.isVideo && s.size.X == 0 {
		for m, err := range r.decode(s.Image) {
			if picture, ok := m.value.(*msgs.Image); ok {
				s.size = image.Pt(int(picture.Width), int(picture.Height))
			}
			return err
		}
	}
	return nil
}
