package calib

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gswam/core/geom"
	"gswam/internal/textfile"
)

// maxFileBytes is a hundred times the size of a real calibration.
const maxFileBytes = 1 << 20

const knownFormats = "a camera_info, Kalibr, EuRoC, KITTI, OpenCV, ORB-SLAM, VINS or ZED file"

// Mounted is a camera as a calibration file gives it.
type Mounted struct {
	Camera
	Topic string // its image topic, where the file names one
	// BodyFromCamera places its raw optical frame in one that the file's cameras share. It is nil where the file gives a rectification instead.
	BodyFromCamera *geom.Pose
	DepthUnitM     float64 // of its depth images, where the file gives that
	Assumed        string  // what had to be guessed, for a warning
}

// Hint describes the images, for files that hold several calibrations or give no size.
type Hint struct {
	Width, Height int
	Grey          bool // cameras 0 and 1 rather than 2 and 3
}

var (
	kittiPattern = regexp.MustCompile(`(?m)^\s*(P[0-3]|P_rect_0[0-3])[:\s]`)
	zedPattern   = regexp.MustCompile(`(?mi)^\s*\[LEFT_CAM_\w+\]`)
	// keyedPattern matches OpenCV's FileStorage, and ownPattern the formats that are sometimes written in it but have readers of their own.
	keyedPattern = regexp.MustCompile(`(?m)^\s*%YAML|opencv-matrix|^\s*(Camera1?\.fx|model_type|cam0_calib)\s*:`)
	ownPattern   = regexp.MustCompile(`(?m)^\s*(cam0|resolution|projection_matrix|rectification_matrix)\s*:`)
	iniPattern   = regexp.MustCompile(`(?m)^\s*\[image\]`)
)

// Load returns the cameras of a calibration, in its order. Fewer than needed is an error.
//
// Paths names a file, or the left and right cameras' files with a comma between. A file of one camera
// also loads the other camera's, where that exists: the same path with "right" for "left", or "cam1" for "cam0".
func Load(paths string, needed int, hint Hint) ([]Mounted, error) {
	files := []string{paths}
	if !exists(paths) {
		files = strings.SplitN(paths, ",", 2)
	}
	var cameras []Mounted
	for i := 0; i < len(files) && len(cameras) < 2; i++ {
		found, err := loadFile(files[i], files[i+1:], hint)
		if err != nil {
			return nil, err
		}
		cameras = append(cameras, found...)
		if len(files) == 1 {
			files = append(files, rightFile(files[0])...)
		}
	}
	if len(cameras) < needed {
		return nil, fmt.Errorf("%s calibrates only %d of %d cameras; name two files as LEFT,RIGHT, or leave cameras out with --mono or --cameras", paths, len(cameras), needed)
	}
	return cameras, nil
}

// Placed reports whether a calibration gives the pose of each of its cameras.
func Placed(cameras []Mounted) bool {
	return len(cameras) > 1 && !slices.ContainsFunc(cameras, func(m Mounted) bool { return m.BodyFromCamera == nil })
}

// LoadRig is Rig for the cameras that Load finds.
func LoadRig(paths string, count int, hint Hint) (cameras []Mounted, crossed bool, err error) {
	if cameras, err = Load(paths, count, hint); err != nil {
		return nil, false, err
	}
	if cameras, crossed, err = Rig(cameras, count); err != nil {
		err = fmt.Errorf("calibration %s: %w", paths, err)
	}
	return cameras, crossed, err
}

// Rig returns a calibration's first camera, or its first two as a rectified pair with the left one first.
// crossed says that the calibration has them the other way round, as a chain may.
func Rig(cameras []Mounted, count int) (chosen []Mounted, crossed bool, err error) {
	if len(cameras) == 1 || !Placed(cameras[:2]) {
		return cameras[:count], false, nil
	}
	left, right := cameras[0], cameras[1]
	if t := left.From(right).T; -t.X > math.Abs(t.Y) {
		left, right, crossed = right, left, true
	}
	left.Camera, right.Camera, err = RectifyPair(left.Camera, right.Camera, left.From(right))
	if count == 1 && (err != nil || crossed) {
		return cameras[:1], false, nil
	}
	return []Mounted{left, right}[:count], crossed, err
}

// Names reports whether the file gives a topic as the camera's, whatever its transport.
func (m Mounted) Names(topic string) bool {
	return m.Topic != "" && strings.HasPrefix(strings.Trim(topic, "/")+"/", strings.Trim(m.Topic, "/")+"/")
}

// From returns the pose of another camera of the same file in m's raw optical frame. Both must have a BodyFromCamera.
func (m Mounted) From(other Mounted) geom.Pose {
	return m.BodyFromCamera.Inverse().Mul(*other.BodyFromCamera)
}

// rightFile returns the right camera's file beside the left one's, or nothing.
func rightFile(path string) []string {
	folder, name := filepath.Split(path)
	parent, folder := filepath.Split(filepath.Clean(folder))
	toRight := strings.NewReplacer("left", "right", "Left", "Right", "cam0", "cam1").Replace
	for _, other := range []string{filepath.Join(parent, folder, toRight(name)), filepath.Join(parent, toRight(folder), toRight(name))} {
		if other != filepath.Clean(path) && exists(other) {
			return []string{other}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// loadFile returns the cameras of one file. That may refer to files beside it, or be completed by the next that the user names.
func loadFile(path string, next []string, hint Hint) ([]Mounted, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the calibration: %w", err)
	}
	cameras, err := parse(text, hint, func(name string) (string, error) {
		if name == extrinsicsFile && len(next) > 0 {
			return textfile.Read(next[0])
		} else if name == extrinsicsFile {
			name += filepath.Ext(path)
		}
		return textfile.Read(filepath.Join(filepath.Dir(path), filepath.Base(name)))
	})
	if err != nil {
		return nil, fmt.Errorf("calibration %s: %w", path, err)
	}
	return cameras, nil
}

// beside returns the text of a file in the same folder as the one being read.
type beside func(name string) (string, error)

// parse returns the cameras of one file, at least one, whatever its format.
func parse(text string, hint Hint, other beside) ([]Mounted, error) {
	switch {
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("its %d bytes are over the limit of %d", len(text), maxFileBytes)
	case strings.TrimSpace(text) == "":
		return nil, errors.New("it is empty")
	case keyedPattern.MatchString(text) && !ownPattern.MatchString(text):
		return parseKeyed(text, hint, other)
	case kittiPattern.MatchString(text):
		return parseKITTI(text, hint)
	case zedPattern.MatchString(text):
		return parseZED(text, hint)
	case iniPattern.MatchString(text):
		return parseINI(text)
	default:
		return parseYAML(text)
	}
}

// FromField returns the lens without distortion whose image is a number of degrees wide.
func FromField(width, height int, degrees float64) Camera {
	focal := float64(width) / 2 / math.Tan(degrees*degree/2)
	return Camera{Rectified: geom.Camera{Width: width, Height: height, Fx: focal, Fy: focal, Cx: float64(width-1) / 2, Cy: float64(height-1) / 2}}.AlreadyRectified()
}

// fill copies the values of a named field to target, which they must fit exactly.
func fill(target []float64, name string, values []float64) error {
	if len(values) != len(target) {
		return fmt.Errorf("%s has %d numbers and needs %d", name, len(values), len(target))
	}
	copy(target, values)
	return nil
}

// fillIfGiven is fill for a field that may be left out.
func fillIfGiven(target []float64, name string, values []float64) error {
	if len(values) == 0 {
		return nil
	}
	return fill(target, name, values)
}

// rigid returns the transform in a 4x4 matrix, given by rows.
func rigid(name string, values []float64) (*geom.Pose, error) {
	var v [16]float64
	if err := fill(v[:], name, values); err != nil {
		return nil, err
	}
	r, err := rotation(name, []float64{v[0], v[1], v[2], v[4], v[5], v[6], v[8], v[9], v[10]})
	return &geom.Pose{R: r.Quat(), T: geom.V(v[3], v[7], v[11])}, err
}

// mount returns the camera of m, unless filling m's fields failed.
func mount(m Matrices, fillErr error) (Mounted, error) {
	if fillErr != nil {
		return Mounted{}, fillErr
	}
	camera, err := m.Camera()
	return Mounted{Camera: camera}, err
}

// ForTopics returns a calibration's camera for each image topic: the one that names it, if all are named, and else those in order.
func ForTopics(cameras []Mounted, topics []string) []Mounted {
	var named []Mounted
	for _, topic := range topics {
		at := slices.IndexFunc(cameras, func(m Mounted) bool { return m.Names(topic) })
		if at < 0 || slices.ContainsFunc(named, func(m Mounted) bool { return m.Topic == cameras[at].Topic }) {
			return cameras[:len(topics)]
		}
		named = append(named, cameras[at])
	}
	return named
}
