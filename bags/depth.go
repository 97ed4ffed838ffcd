package bags

import (
	"fmt"
	"regexp"
	"slices"

	"gswam/bags/record"
	"gswam/msgs"
)

// registeredDepth matches the names that drivers give to depth in the colour camera's view.
var registeredDepth = regexp.MustCompile(`(?i)^/depth/image$|aligned_depth_to_color|depth_registered|depth_to_rgb`)

// depthTopic returns the depth images that the user names, or else those that clearly belong to a single camera, or nil.
func (c catalog) depthTopic(options Options, rig []Camera) (*record.Topic, error) {
	if options.Mono {
		return nil, nil
	}
	if options.Depth != "" {
		camera, err := c.named(options.Depth)
		if err == nil && !is(camera.Image, new(msgs.Image)) {
			err = fmt.Errorf("%q is compressed; record the raw depth images", camera.Image.Name)
		}
		return camera.Image, err
	}
	found := slices.DeleteFunc(slices.Clone(c.images), func(name string) bool {
		return !registeredDepth.MatchString(name) || !is(c.cameras[name].Image, new(msgs.Image))
	})
	if len(rig) > 1 || len(found) != 1 {
		return nil, nil
	}
	return c.cameras[found[0]].Image, nil
}
