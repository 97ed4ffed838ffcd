package bags

import (
	"fmt"
	"slices"
	"strings"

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
		if s, err := c.named(camera.Topic); err == nil && !slices.Contains(streams, s) {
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
	for i, s := range streams {
		s.frame, s.newFrame = tf.ChainFrame(i), tf.ChainFrame(i)
		s.calibrate(chain[i].Camera)
	}
	c.streams = streams
	return true, nil
}

// calibrate gives a camera the lenses in a file.
func (c *Camera) calibrate(path string) error {
	streams := []*Stream{c.left()}
	if c.right() != nil {
		streams = append(streams, c.right())
	}
	all, err := calib.Load(path, len(streams), calib.Hint{Width: c.left().size.X, Height: c.left().size.Y})
	if err != nil {
		return err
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
	if crossed && (byTopic || !strings.Contains(strings.ToLower(c.left().topic()), "left")) {
		slices.Reverse(streams)
		c.Streams[rig.Left], c.Streams[rig.Right] = streams[0], streams[1]
	}
	for i, s := range streams {
		s.calibrate(lenses[i].Camera)
	}
	return nil
}
