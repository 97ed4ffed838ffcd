package bags

import (
	"cmp"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"gswam/calib"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/msgs/convert"
)

// Camera is one camera of a recording.
type Camera struct {
	Name string
	// Streams holds the left, right and depth ones, at rig.Left, rig.Right and rig.Depth. At most one of the last two is not nil.
	Streams [3]*Stream

	names []string // of its left and right imagers
}

// Layout returns how the nodes know the camera.
func (c Camera) Layout() rig.Camera {
	return rig.Camera{Name: c.Name, Stereo: c.right() != nil, Depth: c.Streams[rig.Depth] != nil}
}

func (c Camera) left() *Stream  { return c.Streams[rig.Left] }
func (c Camera) right() *Stream { return c.Streams[rig.Right] }

func cameraOf(left, right *Stream) Camera { return Camera{Streams: [3]*Stream{left, right}} }

// rank orders cameras by what they can measure: calibrated ones first, then pairs, then those with depth.
// Depth beats an infrared pair, whose projector's dots travel with it.
func (c Camera) rank() (rank int) {
	switch {
	case c.right() != nil && !strings.Contains(strings.ToLower(c.left().Image.Name), "infra"):
		rank = 3
	case c.Streams[rig.Depth] != nil:
		rank = 2
	case c.right() != nil:
		rank = 1
	}
	if c.left().info != nil {
		rank += 4
	}
	return rank
}

// lens returns a stream's calibration, or else a stand-in of its size.
func (s *Stream) lens() calib.Camera {
	if s.info != nil {
		if lens, err := convert.Calibration(s.info); err == nil {
			return lens
		}
	}
	return calib.Camera{Raw: geom.Camera{Width: s.size.X, Height: s.size.Y, Fx: float64(s.size.X)}}
}

// sensors returns two streams as the first one sees them, if TF joins them.
func (c *catalog) sensors(a, b *Stream) (first, second rig.Sensor, joined bool) {
	pose := c.transforms.Between(c.base, a.frame, b.frame)
	if pose == nil {
		return first, second, false
	}
	return rig.Sensor{Lens: a.lens(), EgoFromSensor: geom.Identity()}, rig.Sensor{Lens: b.lens(), EgoFromSensor: *pose}, true
}

// declaredPair reports whether two camera_infos are those of one stereo calibration, the second being the right one.
func declaredPair(left, right *Stream) bool {
	l, r := left.lens(), right.lens()
	return left.info != nil && right.info != nil && l.Rectified.Fy == r.Rectified.Fy && l.Rectified.Cy == r.Rectified.Cy && r.OffsetM-l.OffsetM > 0.01 && r.OffsetM-l.OffsetM < 10
}

// synchronised reports whether two cameras fire together, as far as their first stamps tell.
func synchronised(a, b *Stream) bool {
	const mostSkew = 20 * time.Millisecond
	var rates [2]rig.Rate
	for i, s := range []*Stream{a, b} {
		for _, stamp := range s.stamps {
			rates[i].Add(time.Duration(stamp.Nanos()))
		}
	}
	return rig.Synchronised(rates[0], rates[1], mostSkew)
}

// confirmsPair reports whether two streams that are named as a pair are one. Where they are all that there is, they need only be rectifiable.
func (c *catalog) confirmsPair(left, right *Stream, alone bool) bool {
	l, r, joined := c.sensors(left, right)
	if !joined || r.EgoFromSensor.T.Norm() < 1e-3 && r.Axis().Z > 0.99 {
		return true
	}
	if _, _, err := calib.RectifyPair(l.Lens, r.Lens, r.EgoFromSensor); err == nil && (alone || declaredPair(left, right)) {
		return true
	}
	return rig.IsPair(l, r) && synchronised(left, right)
}

// sameImager reports whether two streams are forms of one imager's pictures.
func sameImager(a, b *Stream) bool {
	return a.frame == b.frame && subject(a.topic()) == subject(b.topic())
}

// candidates returns each camera that the recording offers, in its best form, with a name that tells it from the rest.
func (c *catalog) candidates() (cameras []Camera) {
	var imagers [][]*Stream
	for _, s := range c.streams {
		if at := slices.IndexFunc(imagers, func(forms []*Stream) bool { return sameImager(forms[0], s) }); !s.isPicture() {
			continue
		} else if at >= 0 {
			imagers[at] = append(imagers[at], s)
		} else {
			imagers = append(imagers, []*Stream{s})
		}
	}
	for _, forms := range imagers {
		options := make([]Camera, len(forms))
		for i, s := range forms {
			options[i] = cameraOf(s, nil)
			if right := c.namedRight(s); right != nil && c.confirmsPair(s, right, len(imagers) == 2) {
				options[i] = cameraOf(s, right)
			}
		}
		cameras = append(cameras, slices.MaxFunc(options, func(a, b Camera) int {
			return cmp.Or(a.rank()-b.rank(), a.left().preference()-b.left().preference())
		}))
	}
	pairs := slices.Clone(cameras)
	cameras = slices.DeleteFunc(cameras, func(own Camera) bool {
		return slices.ContainsFunc(pairs, func(pair Camera) bool { return pair.right() != nil && sameImager(pair.right(), own.left()) })
	})
	return name(c.pairByGeometry(cameras))
}

// pairByGeometry joins the single cameras that TF or their projections make a stereo pair, whatever their names.
func (c *catalog) pairByGeometry(cameras []Camera) []Camera {
	for a := 0; a < len(cameras); a++ {
		for b := a + 1; b < len(cameras) && cameras[a].right() == nil; b++ {
			left, right := cameras[a].left(), cameras[b].left()
			if cameras[b].right() != nil || left.encoding != right.encoding || !synchronised(left, right) {
				continue
			}
			l, r, joined := c.sensors(left, right)
			paired, crossed := rig.IsPair(l, r), rig.SecondIsLeft(l, r)
			if !joined || r.EgoFromSensor.T.Norm() < 1e-3 {
				crossed = declaredPair(right, left)
				paired = (len(cameras) == 2 || left.frame != "" && left.frame == right.frame) && (crossed || declaredPair(left, right))
			}
			if crossed {
				left, right = right, left
			}
			if paired {
				cameras[a] = cameraOf(left, right)
				cameras = slices.Delete(cameras, b, b+1)
			}
		}
	}
	return cameras
}

func name(cameras []Camera) []Camera {
	var topics []string
	for _, camera := range cameras {
		if topics = append(topics, camera.left().topic()); camera.right() != nil {
			topics = append(topics, camera.right().topic())
		}
	}
	taken := rig.Names(topics)
	for i, at := 0, 0; i < len(cameras); i, at = i+1, at+1 {
		camera := &cameras[i]
		if camera.Name, camera.names = taken[at], taken[at:at+1]; camera.right() != nil {
			camera.Name, camera.names = rig.PairName(taken[at], taken[at+1], taken), taken[at:at+2]
			taken, at = append(taken, camera.Name), at+1
		}
	}
	return cameras
}

// sameDevice reports whether two streams see about the same from about the same place, as the imagers of one depth camera do.
func (c *catalog) sameDevice(a, b *Stream) bool {
	const mostApartM, leastCosine, mostFieldRatio = 0.15, 0.98, 1.6
	if a.frame != "" && a.frame == b.frame {
		return true
	}
	first, second, joined := c.sensors(a, b)
	field := func(s rig.Sensor) float64 { return math.Atan2(float64(s.Lens.Raw.Width), 2*s.Lens.Raw.Fx) }
	return joined && second.EgoFromSensor.T.Norm() < mostApartM && second.Axis().Z > leastCosine &&
		max(field(first), field(second)) < mostFieldRatio*min(field(first), field(second))
}

// withoutDoubles keeps the best camera of each device.
func (c *catalog) withoutDoubles(cameras []Camera, log *slog.Logger) (kept []Camera) {
	for _, camera := range cameras {
		at := slices.IndexFunc(kept, func(other Camera) bool { return c.sameDevice(other.left(), camera.left()) })
		if at < 0 {
			kept = append(kept, camera)
			continue
		}
		if a, b := camera.left(), kept[at].left(); a.frame == b.frame && a.lens().Raw != b.lens().Raw && a.lens().Rectified != b.lens().Rectified {
			log.Warn("two cameras have one frame, so only one is used; choose with --cameras, or give each its own frame", "frame", a.frame, "cameras", kept[at].Name+","+camera.Name)
		}
		if cmp.Or(camera.rank()-kept[at].rank(), camera.left().preference()-kept[at].left().preference()) > 0 {
			kept[at] = camera
		}
	}
	return kept
}
