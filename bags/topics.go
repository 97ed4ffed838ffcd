package bags

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gswam/bags/record"
	"gswam/msgs"
)

var (
	notAPicture = regexp.MustCompile(`(?i)(^|[/_])(depth|disparity|confidence|gswam|segmentation|semantic|instance|mask|debug|annotated)($|[/_])|compressedDepth$`)
	depthDevice = regexp.MustCompile(`depth_?(cam(era)?|ai)`)
	notDepth    = regexp.MustCompile(`(?i)disparity|confidence|gswam/`)
	// formWord matches a word by which one camera's topics differ.
	formWord = regexp.MustCompile(`^(image|img|data|info|raw|rect|rectified|undistorted|color|colour|mono|gray|grey|compressed|ffmpeg|foxglove|video|h26[45])$`)
	// sides are the words that tell the left camera of a pair from the right one.
	sides = [][2]string{
		{"left", "right"}, {"Left", "Right"}, {"LEFT", "RIGHT"}, {"cam0", "cam1"}, {"cam_0", "cam_1"}, {"camera0", "camera1"},
		{"camera_0", "camera_1"}, {"infra1", "infra2"}, {"Infrared_1", "Infrared_2"}, {"fisheye1", "fisheye2"}, {"Fisheye_1", "Fisheye_2"},
		{"cam02", "cam03"}, {"cam00", "cam01"}, {"image_02", "image_03"}, {"image_00", "image_01"},
		{"_l/", "_r/"}, {"_L/", "_R/"}, {"/l/", "/r/"}, {"/L/", "/R/"},
	}
)

// subject returns the words of a topic's name that say which camera it is from, and not in what form.
func subject(topic string) string {
	words := strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(topic), "camera_info", ""), func(r rune) bool { return r == '/' || r == '_' })
	return strings.Join(slices.DeleteFunc(words, formWord.MatchString), " ")
}

// sharedPrefix returns how many bytes two names start with alike.
func sharedPrefix(a, b string) (shared int) {
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return shared
}

// infoFor returns the camera_info topic that names the same camera as an image topic, or else stands nearest above it.
func infoFor(image string, infos []*record.Topic) (best *record.Topic) {
	bestScore, own := 0, subject(image)
	for _, info := range infos {
		name, score := absolute(info.Name), 0
		if subject(name) == own {
			score = len(image) + sharedPrefix(name, image)
		} else if strings.HasPrefix(image+"/", strings.TrimSuffix(path.Dir(name), "/")+"/") {
			score = sharedPrefix(name, image)
		}
		if score > bestScore {
			best, bestScore = info, score
		}
	}
	return best
}

// preference ranks one camera's image topics: colour first, then rectified, then uncompressed, and video last.
func (s *Stream) preference() (score int) {
	name := strings.ToLower(s.Image.Name)
	grey := strings.Contains(path.Base(strings.TrimSuffix(name, "/compressed")), "mono") || strings.Contains(name, "gray") || strings.Contains(name, "grey")
	for _, good := range []bool{strings.Contains(name, "colo") && !grey, s.Rectified(), !grey, is(s.Image, new(msgs.Image)), !s.isVideo} {
		if score *= 2; good {
			score++
		}
	}
	return score
}

// isDepth reports whether a stream holds depth images. Thermal cameras send 16-bit images too, so those need a name that says depth, or
// stereo as an OAK-D's does.
func (s *Stream) isDepth() bool {
	encoding := strings.ToLower(s.encoding)
	if notDepth.MatchString(s.Image.Name) || s.size.X == 0 {
		return false
	}
	name := s.plainName()
	named := strings.Contains(name, "depth") || strings.Contains(name, "/stereo/") && !strings.Contains(name, "left") && !strings.Contains(name, "right")
	return strings.HasPrefix(encoding, "32fc1") || named && (strings.HasPrefix(encoding, "16uc1") || strings.HasPrefix(encoding, "mono16"))
}

func (s *Stream) isPicture() bool { return !s.isDepth() && !notAPicture.MatchString(s.plainName()) }

// plainName returns the topic in lower case, without the name of a device that has both colour and depth.
func (s *Stream) plainName() string {
	return depthDevice.ReplaceAllString(strings.ToLower(s.topic()), "camera")
}

// named returns the stream with an image topic that the user or a calibration file names, whatever its transport.
func (c *catalog) named(name string) (*Stream, error) {
	for _, transport := range []string{"", "/compressed", "/compressedDepth", "/ffmpeg", "/foxglove"} {
		if at := slices.IndexFunc(c.streams, func(s *Stream) bool { return s.topic() == absolute(name)+transport }); at >= 0 {
			return c.streams[at], nil
		}
	}
	return nil, fmt.Errorf("it has no images on %q; its image topics are %s", name, quoted(topicsOf(c.streams)))
}

// namedRight returns the stream whose topic is named as the right camera of left, or nil.
func (c *catalog) namedRight(left *Stream) *Stream {
	name := left.topic()
	for _, side := range sides {
		at := strings.LastIndex(name, side[0])
		if at < 0 {
			continue
		}
		for _, rightName := range []string{name[:at] + side[1] + name[at+len(side[0]):], strings.ReplaceAll(name, side[0], side[1])} {
			if right, err := c.named(strings.TrimSuffix(rightName, "/compressed")); err == nil {
				return right
			}
		}
	}
	return nil
}

func topicsOf(streams []*Stream) []string {
	names := make([]string, len(streams))
	for i, s := range streams {
		names[i] = s.topic()
	}
	return names
}

func quoted(names []string) string { return strings.Trim(fmt.Sprintf("%q", names), "[]") }

// odometryTopic returns the vehicle's odometry where one topic is clearly that, else nil.
func odometryTopic(topics []*record.Topic) *record.Topic {
	found := slices.DeleteFunc(slices.Clone(topics), func(t *record.Topic) bool {
		return !is(t, new(msgs.Odometry)) || strings.Contains(t.Name, "gswam/")
	})
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(t *record.Topic) bool { return path.Base(t.Name) != "odom" })
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}
