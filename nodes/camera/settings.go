package camera

import (
	"path"
	"strings"
	"time"

	"gswam/calib/rig"
)

// Settings say how to take the cameras' messages.
type Settings struct {
	Cameras         []string `mapstructure:"cameras" help:"the namespaces or image topics of a live surround rig's cameras; empty takes one rig under left, right and depth"`
	ImageName       string   `mapstructure:"image_name" help:"the image topic within each of those namespaces"`
	Mono            bool     `mapstructure:"mono" help:"ignore the right camera and depth"`
	Transport       string   `mapstructure:"transport" oneof:"any raw compressed video" help:"which form of the images to subscribe to"`
	Rectified       bool     `mapstructure:"rectified" help:"the images are rectified already (image_rect), although camera_info describes the raw ones"`
	CalibrationFile string   `mapstructure:"calibration_file" help:"a calibration to use instead of the camera_info topics: one file, or LEFT,RIGHT"`
	BaselineM       float64  `mapstructure:"baseline_m" min:"0" max:"10" help:"metres between the cameras; 0 takes them from camera_info, else from TF"`
	DepthUnitM      float64  `mapstructure:"depth_unit_m" min:"0" max:"1" help:"metres in one unit of a depth image; 0 is a millimetre for integers and a metre for floats, unless the values rule that out"`
	MaxPixels       int      `mapstructure:"max_pixels" min:"10000" max:"16777216" help:"larger images are scaled down to this many pixels; the cameras of a surround rig share 1.65 times as many"`
	MaxSkewS        float64  `mapstructure:"max_skew_s" min:"0" max:"1" help:"the most seconds between the stamps of a left and a right image that form a pair"`
	BaseFrame       string   `mapstructure:"base_frame" help:"the vehicle's TF frame, on which the camera is placed"`

	// Recorded is the rig of a replay, whose reader has arranged it already. It replaces Cameras.
	Recorded []rig.Camera `mapstructure:"-"`
}

// DefaultSettings returns the settings that suit most rigs.
func DefaultSettings() Settings {
	return Settings{Cameras: []string{}, ImageName: "image_raw", Transport: "any", MaxPixels: 600_000, MaxSkewS: 0.02, BaseFrame: "base_link"}
}

// listed returns the namespace and the image topic of one of Cameras.
func (s Settings) listed(entry string) (namespace, image string) {
	entry = path.Clean(strings.TrimSuffix(strings.TrimSpace(entry), "/compressed"))
	if strings.HasPrefix(path.Base(entry), "image") {
		return path.Dir(entry), entry
	}
	return entry, path.Join(entry, s.ImageName)
}

// ImageTopics returns the topics on which a live node takes images, as groups of which each needs one to speak.
func (s Settings) ImageTopics() (groups [][]string) {
	var one rig.Camera
	if len(s.Cameras) == 0 {
		return [][]string{s.transports(one.ImageTopic(left)), append(s.transports(one.ImageTopic(right)), one.ImageTopic(rig.Depth))}
	}
	for _, entry := range s.Cameras {
		_, image := s.listed(entry)
		groups = append(groups, s.transports(image))
	}
	return groups
}

func (Settings) transports(image string) []string {
	return []string{image, image + "/compressed", image + "/ffmpeg", image + "/foxglove"}
}

// takes reports whether images are wanted in one of Transport's forms. A replay has chosen its topics already.
func (s Settings) takes(form string) bool {
	return s.Transport == "any" || s.Transport == form || s.Recorded != nil
}

func (s Settings) maxSkew() time.Duration { return time.Duration(s.MaxSkewS * float64(time.Second)) }
