package camera

import (
	"image"
	"slices"

	"gswam/calib/rig"
	"gswam/msgs/pixels"
)

// camera is one of the rig's: a single imager, a stereo pair, or an imager with depth.
type camera struct {
	name    string
	index   int
	streams []*stream // the left, then the right if it may have one

	pairer  pairer
	twinned bool // each left image has a right or a depth one
	byDepth bool
	alone   bool // the left images go on without twins

	// unused holds the latest pairs that no frame of the rig has taken, in order.
	unused []pair
	rate   rig.Rate
	// overdue says that a frame waited for this camera in vain. Later ones then do not wait, until it is on time again.
	overdue bool

	// What examine has found. order is 1 if the right camera is to the right, -1 if they are crossed, and 0 if that is unknown.
	framesSeen, order      int
	examined, orderInDoubt bool
	// half is the size of one view where each image holds two, and else zero.
	half image.Point

	decoder pixels.Decoder
	optics  *optics
	restart bool

	depthUnitM float64 // zero until it is known
}

func (in *Intake) addCamera(name string, streams ...*stream) *camera {
	c := &camera{name: name, index: len(in.cameras), streams: streams, depthUnitM: in.settings.DepthUnitM}
	c.pairer = pairer{maxSkew: in.settings.maxSkew(), room: queueLength}
	for side, s := range streams {
		if s.camera, s.side = c, side; s.depth != nil {
			s.depth.camera, s.depth.side = nil, right
		}
	}
	if depth := streams[left].depth; depth != nil && (len(streams) == 1 || in.listed == nil) {
		depth.camera = c
	}
	in.cameras = append(in.cameras, c)
	return c
}

// expect makes each left image wait for its twin.
func (c *camera) expect(depth bool) {
	c.restart = c.restart || c.alone || c.twinned
	c.framesSeen, c.examined = 0, false
	c.twinned, c.byDepth, c.alone = true, depth, false
	if depth {
		c.pairer.room, c.pairer.free, c.pairer.waiting[right], c.pairer.latest[right] = depthQueueLength, true, nil, rawImage{}
	}
}

// pair returns the pairs that an image completes. Depth replaces the right camera from its first image on.
func (in *Intake) pair(c *camera, side int, image rawImage) (found []pair) {
	switch {
	case side == left && c.alone:
		return []pair{{image}}
	case side == right && c.byDepth && !image.depth:
		return nil
	case image.depth && !c.byDepth:
		in.log.Info("a depth image has come; using it in place of stereo")
		c.expect(true)
	case side == right && !c.twinned:
		c.expect(false)
	}
	complete, lone := c.pairer.add(side, image)
	if !c.twinned {
		return in.continueAlone(c, lone)
	}
	in.count(&in.counters.Unpaired, len(lone))
	if len(lone) > 0 && (complete == nil || c.rate.Heard) { // one camera always starts first
		in.once(in.log.Warn, "an image has no twin from the other camera and is dropped; if this is frequent, synchronise the cameras or raise perception.camera.max_skew_s",
			"stamp", lone[0].when(), "max_skew_s", in.settings.MaxSkewS)
	}
	for _, image := range lone {
		if image.paces && len(in.cameras) > 1 && complete == nil { // the twin's camera is dead, and the rest must go on
			image.image = nil
			found = append(found, pair{image})
		}
	}
	if complete != nil {
		found = append(found, complete)
	}
	return found
}

// continueAlone passes on the left images without right ones, once their queue has overflowed.
func (in *Intake) continueAlone(c *camera, overflow []rawImage) (found []pair) {
	if len(overflow) == 0 {
		return nil
	}
	in.log.Warn("nothing has come from a right camera or on a depth topic; going on with the left one alone")
	for _, image := range slices.Concat(overflow, c.pairer.waiting[left]) {
		found = append(found, pair{image})
	}
	c.alone, c.pairer.waiting[left] = true, nil
	return found
}
