// Package rig holds what the readers of recordings and the live node must agree on: which cameras are a stereo pair,
// which is the reference, what each is called, and which images begin a frame of the whole rig.
package rig

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"gswam/calib"
	"gswam/core/geom"
)

// MostCameras bounds a rig. A stereo pair counts as one.
const MostCameras = 12

// Camera is one camera of a rig: a single one, a stereo pair or one with depth. The only camera of a rig has no name.
type Camera struct {
	Name          string
	Stereo, Depth bool
}

// The streams of a camera. Each is a namespace under the camera's name, with the topics image and camera_info.
const (
	Left = iota
	Right
	Depth
)

// Namespace returns where a stream's topics are. A named camera that is no pair has its images directly under its name.
func (c Camera) Namespace(stream int) string {
	if stream == Left && c.Name != "" && !c.Stereo {
		return c.Name
	}
	return path.Join(c.Name, [...]string{"left", "right", "depth"}[stream])
}

// ImageTopic returns the topic of a stream's raw images.
func (c Camera) ImageTopic(stream int) string { return c.Namespace(stream) + "/image" }

// InfoTopic returns the topic of a stream's calibration.
func (c Camera) InfoTopic(stream int) string { return c.Namespace(stream) + "/camera_info" }

// Sensor is one imager on the vehicle.
type Sensor struct {
	Name          string
	Lens          calib.Camera
	EgoFromSensor geom.Pose // of its raw optical frame
}

// Axis returns the direction in which the sensor looks.
func (s Sensor) Axis() geom.Vec3 { return s.EgoFromSensor.R.Apply(geom.Vec3{Z: 1}) }

// IsPair reports whether two sensors are a stereo pair: alike, side by side, and facing the same way.
// Cameras at a vehicle's corners may be parallel too, but are too far apart to match.
func IsPair(a, b Sensor) bool {
	const (
		leastCosine, mostAhead        = 0.96, 0.26 // both are 15 degrees
		leastBaselineM, mostApartM    = 0.01, 1.5
		mostFocalRatio, mostSizeRatio = 1.15, 1.5
	)
	apart, l, r := b.EgoFromSensor.T.Sub(a.EgoFromSensor.T), a.Lens.Raw, b.Lens.Raw
	alike := func(x, y, most float64) bool { return max(x, y) <= most*min(x, y) }
	return a.Axis().Dot(b.Axis()) >= leastCosine && math.Abs(apart.Unit().Dot(a.Axis().Add(b.Axis()).Unit())) <= mostAhead &&
		apart.Norm() >= leastBaselineM && apart.Norm() <= mostApartM &&
		alike(l.Fx, r.Fx, mostFocalRatio) && alike(float64(l.Width*l.Height), float64(r.Width*r.Height), mostSizeRatio)
}

// SecondIsLeft reports whether the second of a pair lies to the left in the first one's raw image.
func SecondIsLeft(a, b Sensor) bool {
	apart := a.EgoFromSensor.Inverse().Apply(b.EgoFromSensor.T)
	return -apart.X > math.Abs(apart.Y)
}

// Group returns the cameras that sensors make, each as the index of one sensor or of a left and a right one.
// allowed may forbid a pair that the geometry would make.
func Group(sensors []Sensor, allowed func(a, b int) bool) (cameras [][]int) {
	taken := make([]bool, len(sensors))
	for a := range sensors {
		if taken[a] {
			continue
		}
		camera, widest := []int{a}, 0.0
		for b := a + 1; b < len(sensors); b++ {
			apart := sensors[a].EgoFromSensor.T.Sub(sensors[b].EgoFromSensor.T).Norm()
			if !taken[b] && apart > widest && IsPair(sensors[a], sensors[b]) && allowed(a, b) {
				camera, widest = []int{a, b}, apart
			}
		}
		last := camera[len(camera)-1]
		if taken[last] = true; last != a && SecondIsLeft(sensors[a], sensors[last]) {
			slices.Reverse(camera)
		}
		cameras = append(cameras, camera)
	}
	return cameras
}

// Reference returns the index of the camera that looks most nearly along the ego's x.
// Among those within a degree of that, a camera that measures depth wins, and then the first.
func Reference(axes []geom.Vec3, measuresDepth func(int) bool) (best int) {
	const tieRad = math.Pi / 180
	cost := func(i int) float64 {
		rad := math.Acos(min(1, max(-1, axes[i].X)))
		if measuresDepth(i) {
			rad -= tieRad
		}
		return rad
	}
	for i := range axes {
		if cost(i) < cost(best)-1e-6 {
			best = i
		}
	}
	return best
}

var frontName = regexp.MustCompile(`(?i)front|forward|fwd`)

// Foremost returns the index of the name that most plainly says front, or else 0.
// It stands in for Reference where nothing places the cameras on the vehicle.
func Foremost(names []string) (best int) {
	for i, name := range names {
		if frontName.MatchString(name) && (!frontName.MatchString(names[best]) || len(name) < len(names[best])) {
			best = i
		}
	}
	return best
}

var (
	// imageWord matches a part of a topic that tells the form of the images, and not their camera.
	imageWord  = regexp.MustCompile(`(?i)^(image(_(raw|rect|rectified|color|colour|mono|gray|grey|compressed))*|compressed|ffmpeg|foxglove|h26[45])$`)
	notInAName = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// Names returns the part of each topic that tells it from the rest. The names differ, and suit both a topic and a folder.
func Names(topics []string) []string {
	parts := make([][]string, len(topics))
	for i, topic := range topics {
		parts[i] = strings.Split(strings.Trim(topic, "/"), "/")
		if own := slices.DeleteFunc(slices.Clone(parts[i]), imageWord.MatchString); len(own) > 0 {
			parts[i] = own
		}
	}
	for range 2 { // drop what all share at the start, then at the end
		for len(parts) > 0 && !slices.ContainsFunc(parts, func(p []string) bool { return len(p) < 2 || p[0] != parts[0][0] }) {
			for i := range parts {
				parts[i] = parts[i][1:]
			}
		}
		for _, p := range parts {
			slices.Reverse(p)
		}
	}
	names := make([]string, len(topics))
	for i, p := range parts {
		name := strings.Trim(notInAName.ReplaceAllString(strings.Join(p, "_"), "_"), "_")
		if name == "" || name[0] <= '9' {
			name = "camera" + name
		}
		names[i] = name
		for n := 2; slices.Contains(names[:i], names[i]); n++ {
			names[i] = fmt.Sprint(name, "_", n)
		}
	}
	return names
}

// PairName returns the words that the names of a pair's sensors share, or the left one's name if those are none or taken.
func PairName(left, right string, taken []string) string {
	theirs := strings.Split(right, "_")
	shared := strings.Join(slices.DeleteFunc(strings.Split(left, "_"), func(word string) bool { return !slices.Contains(theirs, word) }), "_")
	if slices.Contains(taken, shared) || shared != "" && shared[0] <= '9' {
		return left
	}
	return cmp.Or(shared, left)
}

// ReferenceFirst returns the indices of a number of cameras, with the reference's moved to the front.
func ReferenceFirst(cameras, reference int) (order []int) {
	for i := range cameras {
		if order = append(order, i); i == reference {
			copy(order[1:], order)
			order[0] = i
		}
	}
	return order
}

var rectifiedName = regexp.MustCompile(`(?i)(^|[/_])(rect|rectified)($|[/_])`)

// NamedRectified reports whether a topic's name says that its images are rectified already, as image_rect and rect/image do.
func NamedRectified(topic string) bool { return rectifiedName.MatchString(topic) }
