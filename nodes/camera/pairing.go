package camera

import (
	"fmt"
	"slices"
	"time"

	"gswam/calib/rig"
	"gswam/msgs"
)

const (
	left, right = rig.Left, rig.Right
	// queueLength is how many images of one camera may wait for the other's.
	queueLength = 6
	// depthQueueLength is the same for depth, which is computed and so may come over a second late.
	depthQueueLength = 45
	// jumpFrames is how many frames in a row must be from the past before time is taken to have jumped back.
	jumpFrames = 3
)

// rawImage is an image that is still undecoded, since it may yet be dropped.
type rawImage struct {
	header    msgs.Header
	image     msgs.Message
	depth     bool // it stands in the right image's place
	paces     bool // it begins a frame of the rig
	fromVideo bool
	camera    *camera
}

func (s rawImage) stamp() time.Duration { return time.Duration(s.header.Stamp.Nanos()) }

func (s rawImage) since(earlier rawImage) time.Duration {
	return s.header.Stamp.Sub(earlier.header.Stamp)
}

// when returns the stamp for people to read.
func (s rawImage) when() string { return fmt.Sprintf("%.3f s", s.header.Stamp.Seconds()) }

// pair is a left image, and a right one unless the rig has a single camera.
type pair []rawImage

// pairer matches left and right images by their stamps.
type pairer struct {
	maxSkew time.Duration
	room    int  // how many images of one side may wait
	free    bool // the two sides need not be triggered together, as depth and colour often are not
	waiting [2][]rawImage
	latest  [2]rawImage
	periods [2]time.Duration // the latest step of each camera's stamps
}

// add returns the pair that s completes, if any, and the images that can no longer find one.
func (p *pairer) add(side int, s rawImage) (found pair, lone []rawImage) {
	if step := s.since(p.latest[side]); p.latest[side].image != nil && step > 0 {
		p.periods[side] = step
	}
	p.latest[side] = s
	// At a high rate, the frame before or after a missing one must not stand in for it.
	bound := p.maxSkew
	for _, period := range p.periods {
		if period > 0 && p.free {
			bound = min(bound, period/2)
		} else if period > 0 {
			bound = min(bound, period*2/5)
		}
	}
	others, best := p.waiting[1-side], -1
	for i, other := range others {
		if skew := s.since(other).Abs(); skew <= bound {
			bound, best = skew, i
		}
	}
	if best < 0 {
		p.waiting[side] = append(p.waiting[side], s)
		excess := max(0, len(p.waiting[side])-p.room)
		lone = slices.Clone(p.waiting[side][:excess])
		p.waiting[side] = slices.Delete(p.waiting[side], 0, excess)
		return nil, lone
	}
	found = make(pair, 2)
	found[side], found[1-side] = s, others[best]
	p.waiting[1-side] = slices.Delete(others, best, best+1)
	for side := range p.waiting {
		p.waiting[side] = slices.DeleteFunc(p.waiting[side], func(w rawImage) bool {
			passed := w.since(found[side]) <= 0
			if passed {
				lone = append(lone, w)
			}
			return passed
		})
	}
	return found, lone
}

// timeline tells a straggler from a jump back in time: after a jump, the frames go on from the earlier time.
type timeline struct {
	started   bool
	now       msgs.Time
	backwards []pair
}

// add returns the pairs that are due, whether time jumped back before the first of them, and how many stragglers it dropped.
func (t *timeline) add(p pair) (due []pair, jumped bool, late int) {
	stamp := p[left].header.Stamp
	if !t.started || stamp.Sub(t.now) > 0 {
		late = len(t.backwards)
		*t = timeline{started: true, now: stamp}
		return []pair{p}, false, late
	}
	if last := len(t.backwards) - 1; last >= 0 && p[left].since(t.backwards[last][left]) <= 0 {
		late, t.backwards = len(t.backwards), nil
	}
	if t.backwards = append(t.backwards, p); len(t.backwards) < jumpFrames {
		return nil, false, late
	}
	due, t.now, t.backwards = t.backwards, stamp, nil
	return due, true, late
}
