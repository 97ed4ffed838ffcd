package bags

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gswam/calib/rig"
	"gswam/core/geom"
)

// choose returns the cameras to use, with the reference first.
func (c *catalog) choose(options Options) ([]Camera, error) {
	switch {
	case len(c.streams) == 0:
		return nil, errors.New("it has no images; record a camera's Image or CompressedImage topic with its camera_info")
	case options.Left == "" && options.Right != "":
		return nil, errors.New("--right needs --left")
	case options.Left != "" && len(options.Cameras) > 0:
		return nil, errors.New("--left and --cameras both choose cameras; give one of them")
	case options.Left != "":
		camera, err := c.byTopics(options.Left, options.Right)
		cameras := []Camera{camera}
		if err == nil {
			c.addDepth(cameras)
		}
		return cameras, err
	}
	cameras := c.candidates()
	if len(cameras) == 0 {
		return nil, fmt.Errorf("its image topics (%s) do not seem to be cameras; choose one with --left", quoted(topicsOf(c.streams)))
	}
	if len(options.Cameras) > 0 {
		var err error
		if cameras, err = byNames(cameras, options.Cameras); err != nil {
			return nil, err
		}
		c.addDepth(cameras)
		placed, unplaced := c.arrange(cameras)
		if len(unplaced) > 0 && len(cameras) > 1 {
			return nil, fmt.Errorf("nothing places the camera %s on the rig; record /tf_static, or give a Kalibr chain as --calib", unplaced[0].Name)
		}
		return placed, nil
	}
	c.addDepth(cameras)
	return c.byDefault(c.withoutDoubles(cameras, options.log()), options)
}

// byTopics returns the camera with the given left topic, and the right one that is given or else named and placed as its twin.
func (c *catalog) byTopics(leftTopic, rightTopic string) (Camera, error) {
	left, err := c.named(leftTopic)
	if err != nil {
		return Camera{}, err
	}
	if rightTopic == "" {
		if right := c.namedRight(left); right != nil && c.confirmsPair(left, right, true) {
			return cameraOf(left, right), nil
		}
		return cameraOf(left, nil), nil
	}
	right, err := c.named(rightTopic)
	if right == left {
		err = errors.New("--left and --right name the same topic; use --mono for one camera")
	}
	return cameraOf(left, right), err
}

// byNames returns the cameras that the user names. The name of one side of a pair chooses that side alone, unless the other is named too.
func byNames(cameras []Camera, names []string) (chosen []Camera, _ error) {
	unused := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.TrimSpace(name) == "" })
	wanted := func(name string) bool {
		is := func(given string) bool { return strings.EqualFold(strings.Trim(given, " /"), name) }
		unused = slices.DeleteFunc(unused, is)
		return slices.ContainsFunc(names, is)
	}
	var known []string
	for _, camera := range cameras {
		whole, first, last := wanted(camera.Name), wanted(camera.names[0]), wanted(camera.names[len(camera.names)-1])
		switch known = append(known, camera.Name); {
		case whole || first && last:
			chosen = append(chosen, camera)
		case first:
			chosen = append(chosen, Camera{Name: camera.names[0], Streams: [3]*Stream{camera.left()}})
		case last:
			chosen = append(chosen, Camera{Name: camera.names[1], Streams: [3]*Stream{camera.right()}})
		}
	}
	if len(unused) > 0 || len(chosen) == 0 {
		return nil, fmt.Errorf("it has no camera named %q; give --cameras some of %s", strings.Join(unused, ","), strings.Join(known, ","))
	}
	return chosen, nil
}

// byDefault returns all the calibrated cameras that TF places, or else the one that is clearly best.
func (c *catalog) byDefault(cameras []Camera, options Options) ([]Camera, error) {
	calibrated := slices.DeleteFunc(slices.Clone(cameras), func(camera Camera) bool { return camera.left().info == nil })
	chosen, _ := c.arrange(calibrated)
	if len(chosen) < 2 {
		best := slices.MaxFunc(cameras, func(a, b Camera) int { return a.rank() - b.rank() }).rank()
		chosen = slices.DeleteFunc(slices.Clone(cameras), func(camera Camera) bool { return camera.rank() < best })
		if mounted := slices.DeleteFunc(slices.Clone(chosen), func(camera Camera) bool { return !c.mounted(camera) }); len(mounted) == 1 {
			chosen = mounted
		} else if len(chosen) > 1 {
			return nil, severalRigs(chosen, options.Calib != "")
		}
	}
	for _, camera := range cameras {
		if !slices.ContainsFunc(chosen, func(other Camera) bool { return other.Name == camera.Name }) && options.Calib == "" {
			options.log().Warn("a camera is left out, as it lacks camera_info or TF does not place it on the rig", "topic", camera.left().topic())
		}
	}
	return chosen, nil
}

func (c *catalog) mounted(camera Camera) bool {
	mount, _ := c.transforms.Mount(c.base, camera.left().frame)
	return mount != nil
}

func severalRigs(cameras []Camera, calibrated bool) error {
	choices := make([]string, len(cameras))
	for i, camera := range cameras {
		choices[i] = "--left " + strconv.Quote(camera.left().Image.Name)
		if camera.right() != nil {
			choices[i] += " --right " + strconv.Quote(camera.right().Image.Name)
		}
	}
	remedy := "record /tf_static, give a Kalibr chain as --calib, or choose one"
	if calibrated {
		remedy = "choose the one that the calibration is for"
	}
	return fmt.Errorf("it has %d cameras that nothing places on one rig; %s with %s", len(cameras), remedy, strings.Join(choices, ", or "))
}

// arrange returns the cameras that TF places, with the reference first, and the rest.
func (c *catalog) arrange(cameras []Camera) (arranged, unplaced []Camera) {
	if len(cameras) == 0 {
		return nil, nil
	}
	var frames, names []string
	for _, camera := range cameras {
		frames, names = append(frames, camera.left().frame), append(names, camera.Name)
	}
	anchor := rig.Foremost(names)
	mounts, onVehicle := c.transforms.Place(c.base, frames, anchor)
	var placed []Camera
	var axes []geom.Vec3
	reference := 0
	for i, camera := range cameras {
		if i == anchor {
			reference = len(placed)
		}
		if mounts[i] == nil {
			unplaced = append(unplaced, camera)
		} else {
			placed, axes = append(placed, camera), append(axes, rig.Sensor{EgoFromSensor: *mounts[i]}.Axis())
		}
	}
	if onVehicle {
		reference = rig.Reference(axes, func(i int) bool { return placed[i].right() != nil || placed[i].Streams[rig.Depth] != nil })
	}
	for _, i := range rig.ReferenceFirst(len(placed), reference) {
		arranged = append(arranged, placed[i])
	}
	return arranged, unplaced
}
