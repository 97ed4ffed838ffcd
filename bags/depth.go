package bags

import (
	"cmp"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"gswam/bags/record"
	"gswam/calib/rig"
	"gswam/msgs"
)

// registeredDepth matches the names that drivers give to depth in the colour camera's view.
var registeredDepth = regexp.MustCompile(`(?i)^/depth/image$|aligned_depth_to_color|depth_registered|depth_to_rgb`)

// addDepth gives each single camera the depth images that belong to it, if there are any.
func (c *catalog) addDepth(cameras []Camera) {
	for i, camera := range cameras {
		if camera.right() != nil {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(c.streams), func(depth *Stream) bool { return !depth.isDepth() || !c.serves(depth, camera, cameras) })
		if len(own) == 0 {
			continue
		}
		// Depth that needs no registering is best, then depth that needs no decompressing.
		score := func(depth *Stream) (score int) {
			for _, good := range []bool{depth.frame == camera.left().frame, registeredDepth.MatchString(depth.topic()), is(depth.Image, new(msgs.Image))} {
				if score *= 2; good {
					score++
				}
			}
			return score
		}
		cameras[i].Streams[rig.Depth] = slices.MaxFunc(own, func(a, b *Stream) int { return cmp.Compare(score(a), score(b)) })
	}
}

// serves reports whether depth images belong to a camera: by TF where that joins them, and else by their names.
func (c *catalog) serves(depth *Stream, camera Camera, all []Camera) bool {
	const mostApartM, leastCosine = 0.2, 0.95
	colour := camera.left()
	if depth.frame != "" && depth.frame == colour.frame {
		return true
	}
	if _, sensor, joined := c.sensors(colour, depth); joined {
		return sensor.EgoFromSensor.T.Norm() < mostApartM && sensor.Axis().Z > leastCosine
	}
	// Pairs need no depth, so only another single camera can have a better claim.
	return !slices.ContainsFunc(all, func(other Camera) bool {
		return other.right() == nil && other.left().preference() >= colour.preference() &&
			sharedPrefix(other.left().topic(), depth.topic()) > sharedPrefix(colour.topic(), depth.topic())
	})
}

// warnOfUnused names what might have given a single camera its depth, so that gswam never falls back to one camera in silence.
func (c *catalog) warnOfUnused(camera Camera, topics []*record.Topic, log *slog.Logger) {
	left := camera.left().topic()
	for _, topic := range topics {
		name := absolute(topic.Name)
		at := slices.IndexFunc(c.streams, func(s *Stream) bool { return s.Image == topic })
		switch empty := topic.Count == 0 && strings.HasSuffix(topic.Type, "Image"); {
		case empty && subject(name) != subject(left):
			log.Warn("an image topic has no messages; going on with one camera", "topic", name)
		case at >= 0 && !c.streams[at].isPicture() && strings.Contains(c.streams[at].plainName(), "depth") && !strings.HasPrefix(name, left+"/"):
			log.Warn("depth images are not used, as they cannot be read or TF puts them elsewhere; going on with one camera, unless --depth names them", "topic", name)
		}
	}
}
