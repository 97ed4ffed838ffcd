package camera

import (
	"cmp"
	"slices"
	"time"

	"gswam/calib/rig"
)

const (
	// mostAge is how long before a frame of the rig a late camera's image may have been taken.
	mostAge = 500 * time.Millisecond
	// mostUnused is how many images of a camera may wait for the reference's: half a second at 30 Hz.
	mostUnused = 16
)

// gathering is a frame of the rig that waits for the other cameras' images.
type gathering struct {
	pacer *camera
	pair  pair
	// reach is how much later another camera's image may be; beyond it, the next frame is nearer.
	reach time.Duration
}

// cost ranks an image by its offset from the frame. In a near tie the earlier wins, since nothing need wait for it.
func (g *gathering) cost(offset time.Duration) time.Duration {
	if offset > 0 {
		return offset + g.reach/10
	}
	return -offset
}

// nearest returns the index of the camera's best unused pair or -1, and whether no better one can be expected.
func (g *gathering) nearest(c *camera) (best int, settled bool) {
	stamp, least := g.pair[left].stamp(), mostAge
	best = -1
	for i, p := range c.unused {
		if offset := p[left].stamp() - stamp; offset <= g.reach && g.cost(offset) < least {
			best, least = i, g.cost(offset)
		}
	}
	latest := c.rate.Latest - stamp
	next := latest + c.rate.Period()
	return best, c.rate.Heard && (latest >= 0 || next > latest && next > 0 && (next > g.reach || least <= g.cost(next)))
}

// receive takes one image of any stream.
func (in *Intake) receive(s *stream, image rawImage) {
	if !in.accept(s, &image) {
		return
	}
	in.arrange(image.stamp())
	c := s.camera
	image.camera = c
	if c == nil {
		return
	}
	if image.paces = s.side == left && in.pacer.Add(c.index, image.stamp()); image.paces {
		in.finish() // the last frame has waited long enough
		in.paced.Add(image.stamp())
	}
	for _, p := range in.pair(c, s.side, image) {
		if c.rate.Add(p[left].stamp()); p[left].paces {
			in.order(c, p)
		} else if c.index > 0 {
			in.keep(c, p)
		}
	}
	if g := in.pending; g != nil && (g.pair[left].stamp() != in.paced.Latest || !slices.ContainsFunc(in.cameras, g.waitsFor)) {
		in.finish()
	}
}

func (g *gathering) waitsFor(c *camera) bool {
	_, settled := g.nearest(c)
	return c != g.pacer && c.index > 0 && !settled && !c.overdue
}

// reach is a little over half the time between the rig's frames.
func (in *Intake) reach() time.Duration {
	return cmp.Or(in.paced.Period(), rig.SlowestPeriod) * 11 / 20
}

// keep holds a pair until a frame of the rig takes it or a later one.
func (in *Intake) keep(c *camera, p pair) {
	c.unused = slices.DeleteFunc(c.unused, func(earlier pair) bool { return p[left].since(earlier[left]) <= 0 }) // time jumped back
	c.unused = append(c.unused[max(0, len(c.unused)+1-mostUnused):], p)
	behind := in.paced.Latest - p[left].stamp()
	if c.overdue = c.overdue && behind > in.reach(); in.paced.Heard && behind.Abs() > 10*mostAge && in.Counters().Restarts == 0 {
		in.once(in.log.Warn, "the stamps of the camera "+c.name+" are seconds from the reference's, so it is not used; put all cameras on one clock")
	}
}

// order begins a frame of the rig with p, unless p is a straggler.
func (in *Intake) order(c *camera, p pair) {
	due, jumped, late := in.timeline.add(p)
	if late > 0 {
		in.count(&in.counters.Late, late)
		in.once(in.log.Warn, "a frame came after a later one and is dropped")
	}
	if jumped {
		in.log.Warn("time jumped back; starting afresh", "stamp", due[0][left].when())
		in.restart = true
	}
	for _, p := range due {
		in.finish()
		in.pending, c.unused = &gathering{p[left].camera, p, in.reach()}, nil
	}
}

// finish hands over the pending frame, if there is one, with the images that have come.
func (in *Intake) finish() {
	g := in.pending
	if g == nil {
		return
	}
	in.pending = nil
	pairs := make([]pair, len(in.cameras))
	for i, c := range in.cameras {
		if c == g.pacer {
			continue
		}
		best, settled := g.nearest(c)
		if c.overdue = c.overdue || !settled && (!c.rate.Heard || c.rate.Period() > 0 || g.pair[left].stamp()-c.rate.Latest > rig.SlowestPeriod); best >= 0 {
			pairs[i], c.unused = c.unused[best], c.unused[best+1:]
		}
	}
	if g.pair[left].image != nil {
		pairs[g.pacer.index] = g.pair
	}
	in.deliver(g.pair[left].header.Stamp, pairs)
}
