package rig

import (
	"cmp"
	"time"
)

// SlowestPeriod is that of the slowest camera that a rig may have.
const SlowestPeriod = 200 * time.Millisecond

// Rate follows the stamps of one camera.
type Rate struct {
	Heard  bool
	Latest time.Duration
	steps  [2]time.Duration
}

// Add takes the next stamp.
func (r *Rate) Add(stamp time.Duration) {
	if r.Heard && stamp > r.Latest {
		r.steps = [2]time.Duration{stamp - r.Latest, r.steps[0]}
	}
	r.Heard, r.Latest = true, stamp
}

// Period returns the time between images, or zero while it is unknown. One missing image does not lengthen it.
func (r *Rate) Period() time.Duration { return min(r.steps[0], cmp.Or(r.steps[1], r.steps[0])) }

// Pacer says which images begin a frame of the whole rig: the reference camera's, and while that is silent, those of the
// first camera that is not. It compares each camera's stamps only with its own, so latency and clocks do not matter.
type Pacer struct {
	cameras []pace
	current int
	last    Rate // of the rig's frames
}

type pace struct {
	Rate
	// aloneSince is the camera's first stamp after the last image of any camera before it in the list.
	aloneSince time.Duration
	alone      bool
}

// NewPacer returns the pacer of a number of cameras, of which the first is the reference.
func NewPacer(cameras int) *Pacer { return &Pacer{cameras: make([]pace, cameras)} }

// Add takes the stamp of a camera's next image, or of its left one, and reports whether that image begins a frame.
func (p *Pacer) Add(camera int, stamp time.Duration) bool {
	const leastPatience, mostPatience = 250 * time.Millisecond, time.Second
	c := &p.cameras[camera]
	if c.Add(stamp); !c.alone || stamp < c.aloneSince {
		c.alone, c.aloneSince = true, stamp
	}
	for i := camera + 1; i < len(p.cameras); i++ {
		p.cameras[i].alone = false
	}
	for _, before := range p.cameras[:camera] {
		if stamp-c.aloneSince < min(max(cmp.Or(before.Period(), SlowestPeriod)*5/2, leastPatience), mostPatience) {
			return false
		}
	}
	// A camera that takes over must not begin a frame just after the last, or before it.
	if step := stamp - p.last.Latest; camera != p.current && p.last.Heard && step > -mostPatience && step < p.last.Period()/2 {
		return false
	}
	p.current = camera
	p.last.Add(stamp)
	return true
}

// Synchronised reports whether two cameras fire together, as a stereo pair must. While a rate is unknown, they may.
func Synchronised(a, b Rate, mostSkew time.Duration) bool {
	period, skew := min(a.Period(), b.Period()), (a.Latest - b.Latest).Abs()
	if period == 0 || skew > 5*period { // over many periods, the error of one would decide
		return true
	}
	return min(skew%period, period-skew%period) <= mostSkew
}
