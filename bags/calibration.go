package bags

import (
	"errors"
	"fmt"
	"image"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"gswam/bags/record"
	"gswam/calib"
	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
)

// calibrate replaces a stream's camera_info topic by a file's camera.
func (s *Stream) calibrate(lens calib.Camera) {
	s.Info, s.info = nil, convert.CalibrationMsg(msgs.Header{FrameID: s.frame}, lens)
}

// applyChain lets a Kalibr chain choose the cameras. One of a stereo pair names its topics in options; one of
// a surround rig becomes the whole catalog, calibrated and placed, which applyChain reports.
func (c *catalog) applyChain(options *Options) (surround bool, _ error) {
	chain, _ := calib.Load(options.Calib, 1, calib.Hint{}) // a bad file is reported when it is loaded for the images' size
	if !calib.Placed(chain) || options.Left != "" {
		return false, nil
	}
	var streams []*Stream
	for _, camera := range chain {
		if s, err := c.named(camera.Topic); camera.Topic != "" && err == nil && !slices.Contains(streams, s) {
			streams = append(streams, s)
		}
	}
	if _, _, err := calib.Rig(chain, 2); err == nil && len(chain) == 2 {
		if len(streams) == 2 && len(options.Cameras) == 0 {
			options.Left, options.Right = streams[0].topic(), streams[1].topic()
		}
		return false, nil
	}
	if len(streams) == 0 {
		for _, camera := range c.candidates() {
			streams = append(streams, slices.DeleteFunc(camera.Streams[:], func(s *Stream) bool { return s == nil })...)
		}
		if len(streams) != len(chain) {
			return false, fmt.Errorf("%s has %d cameras, and the recording %d (%s); give each its rostopic", options.Calib, len(chain), len(streams), quoted(topicsOf(streams)))
		}
		options.log().Warn("the chain names none of the recording's topics, so its cameras take them in this order", "topics", strings.Join(topicsOf(streams), " "))
	}
	chain = calib.ForTopics(chain, topicsOf(streams))
	anchor := max(0, slices.IndexFunc(streams, func(s *Stream) bool { return c.mounted(cameraOf(s, nil)) }))
	c.static = append(c.static, &msgs.TFMessage{Transforms: c.transforms.AddChain(c.base, streams[anchor].frame, chain, anchor)})
	depths := slices.DeleteFunc(slices.Clone(c.streams), func(s *Stream) bool { return !s.isDepth() })
	for i, s := range streams {
		for _, depth := range depths {
			if depth.frame == s.frame && s.frame != "" {
				depth.frame, depth.newFrame = tf.ChainFrame(i), tf.ChainFrame(i)
			}
		}
		s.frame, s.newFrame = tf.ChainFrame(i), tf.ChainFrame(i)
		s.calibrate(chain[i].Camera)
	}
	c.streams = slices.Concat(streams, depths)
	return true, nil
}

// findLenses gives each of a camera's streams its calibration: from a file, a field of view, or the recording.
func (r *Recording) findLenses(c *Camera, topics *catalog, options Options) error {
	left, wantsRight := c.left(), c.right() == nil && c.Streams[rig.Depth] == nil && !options.Mono
	if err := r.measure(left); err != nil {
		return err
	}
	switch {
	case options.Calib != "" && options.FieldDegrees != 0:
		return errors.New("--calib and --fov both describe the lens; give one of them")
	case options.Calib != "":
		all, err := calib.Load(options.Calib, 1, calib.Hint{Width: left.size.X, Height: left.size.Y})
		if err != nil {
			return err
		}
		if wantsRight && len(all) > 1 && calib.HoldsTwoViews(left.size, all[0].Camera) {
			c.Streams[rig.Right] = new(*left)
		}
		if err := c.calibrate(options.Calib, options.log()); err != nil {
			return err
		}
	case options.FieldDegrees != 0:
		if !(options.FieldDegrees >= 5 && options.FieldDegrees <= 150) {
			return fmt.Errorf("--fov is %g; give the image's width in degrees, from 5 to 150, or a calibration with --calib", options.FieldDegrees)
		}
		for _, s := range c.Streams[:rig.Depth] {
			if s != nil {
				s.calibrate(calib.FromField(left.size.X, left.size.Y, options.FieldDegrees))
			}
		}
	case wantsRight:
		topics.splitViews(c)
	}
	if err := c.checkLenses(options.Calib != "" || r.images != nil); err != nil {
		return err
	}
	if c.right() == nil && wantsRight && calib.HoldsTwoViews(left.size, left.lens()) {
		remedy := "give both as --calib LEFT,RIGHT"
		if options.Calib != "" {
			remedy = "add the second's file after a comma"
		}
		return fmt.Errorf("each image on %q holds two views, and only one is calibrated; %s, or use the first alone with --mono", left.Image.Name, remedy)
	}
	return nil
}

// checkLenses refuses a camera that lacks a calibration, or whose calibration is from a file for another size.
func (c *Camera) checkLenses(fromFile bool) error {
	for side, s := range c.Streams[:rig.Depth] {
		if s == nil {
			continue
		}
		if s.info == nil || side == rig.Right && s.Info != nil && s.Info == c.left().Info {
			return fmt.Errorf("there is no camera_info for %q; name its calibration with --calib, or give the image's width in degrees with --fov", s.Image.Name)
		}
		if lens := s.lens(); fromFile && s.size.X > 0 && s.size != image.Pt(lens.Raw.Width, lens.Raw.Height) && !calib.HoldsTwoViews(s.size, lens) {
			return fmt.Errorf("the calibration file is for %dx%d, but the images on %q are %dx%d; calibrate at the size in use, or scale the file's size, focal lengths and principal point",
				lens.Raw.Width, lens.Raw.Height, s.Image.Name, s.size.X, s.size.Y)
		}
	}
	return nil
}

// splitViews makes a pair of a camera whose images hold two views, if the recording has a left and a right camera_info of half their size.
func (c *catalog) splitViews(camera *Camera) {
	whole := camera.left()
	var views []*Stream
	for _, side := range []string{"left", "right"} {
		for _, topic := range slices.SortedFunc(maps.Keys(c.infos), func(a, b *record.Topic) int { return strings.Compare(a.Name, b.Name) }) {
			view := new(*whole)
			if view.Info, view.info = topic, c.infos[topic]; strings.Contains(strings.ToLower(topic.Name), side) && calib.HoldsTwoViews(whole.size, view.lens()) {
				views = append(views, view)
			}
		}
	}
	if len(views) == 2 && views[0].Info != views[1].Info {
		camera.Streams[rig.Left], camera.Streams[rig.Right] = views[0], views[1]
	}
}

// calibrate gives a camera the lenses in a file.
func (c *Camera) calibrate(path string, log *slog.Logger) error {
	streams := []*Stream{c.left()}
	if c.right() != nil {
		streams = append(streams, c.right())
	}
	all, err := calib.Load(path, len(streams), calib.Hint{Width: c.left().size.X, Height: c.left().size.Y})
	if err != nil {
		return err
	}
	if all[0].Assumed != "" {
		log.Warn(all[0].Assumed, "file", path)
	}
	own := calib.ForTopics(all, topicsOf(streams))
	byTopic := own[0].Names(c.left().topic())
	if len(streams) == 1 && own[0].Topic == all[0].Topic {
		own = all // the left camera of a pair keeps the pair's rectification
	}
	lenses, crossed, err := calib.Rig(own, len(streams))
	if err != nil {
		return fmt.Errorf("calibration %s: %w", path, err)
	}
	if crossed && streams[0].Image == streams[1].Image {
		return fmt.Errorf("calibration %s has the right camera first, as two views in one picture cannot; exchange the two", path)
	} else if crossed && (byTopic || !strings.Contains(strings.ToLower(c.left().topic()), "left")) {
		slices.Reverse(streams)
		c.Streams[rig.Left], c.Streams[rig.Right] = streams[0], streams[1]
	}
	for i, s := range streams {
		s.calibrate(lenses[i].Camera)
	}
	return nil
}
