package bags

import (
	"slices"
	"time"

	"gswam/calib/rig"
	"gswam/msgs"
)

const (
	// pairSlack is how far outside the chosen left images' stamps a right image may still belong to one.
	pairSlack = 25 * time.Millisecond
	// pairLead and pairLag are how many frames earlier and later than its left image a right or depth one may have been recorded.
	pairLead, pairLag = 6, 45
	// othersLead is how much of each other camera's images from before a range are kept for its first frame.
	othersLead = 400 * time.Millisecond
	// poseLag is how long after a range's last image its poses may have been recorded.
	poseLag = 500 * time.Millisecond
)

// heldLimits says how many of each topic's latest messages from before a range its first frame may need. Of others it needs one.
var heldLimits = map[string]int{Odometry: 100, TF: 100, StaticTF: 1000}

// window numbers the rig's frames, and passes the messages that belong to a range of them.
type window struct {
	frames   Range
	pacer    *rig.Pacer
	twinned  bool // the reference camera has right or depth images
	surround bool
	hasPoses bool

	seen   int       // images that began a frame
	held   []Message // what the first frame will need
	rights []Message // the reference's twins that are not yet known to lie in the range
	// The stamps of the first and last frames passed, and of the last twin met.
	first, last, lastRight msgs.Time
	// When the last frame was recorded, and the latest message.
	lastNanos, nowNanos int64
}

// pass takes the next message, and returns those that can now be passed on.
func (w *window) pass(m Message) (due []Message) {
	image := header(m.Value) != nil
	w.nowNanos = m.TimeNanos
	// Frames are counted from the reference camera's first image.
	if image && m.from.stream == rig.Left && w.pacer.Add(m.from.camera, time.Duration(m.Stamp().Nanos())) && (w.seen > 0 || m.from.camera == 0) {
		m.Frame = w.seen
		w.seen++
	}
	switch {
	case image && m.from.camera == 0 && m.from.stream != rig.Left:
		w.rights, w.lastRight = append(w.rights[max(0, len(w.rights)-pairLead):], m), m.Stamp()
	case m.Frame == w.frames.First:
		for i := range w.held {
			w.held[i].TimeNanos = m.TimeNanos
		}
		w.first, w.last, w.lastNanos = m.Stamp(), m.Stamp(), m.TimeNanos
		due, w.held = slices.Concat(w.held, []Message{m}), nil
	case m.Frame != NoFrame && w.frames.Has(m.Frame):
		due, w.last, w.lastNanos = []Message{m}, m.Stamp(), m.TimeNanos
	case m.Frame != NoFrame:
	case w.seen <= w.frames.First:
		w.hold(m)
	case image && (!w.passed() || !w.twinCame()), !image && (!w.ended() || heldLimits[m.Topic] > 0 || w.surround && !w.passed()):
		due = []Message{m}
	}
	if w.seen > w.frames.First {
		due = append(due, w.releaseRights()...)
	}
	return due
}

// releaseRights compares stamps only near the ends of the range, since time may jump between them.
func (w *window) releaseRights() (due []Message) {
	nearStart, nearEnd := w.seen <= w.frames.First+pairLead, w.frames.End > 0 && w.seen > w.frames.End-pairLead
	w.rights = slices.DeleteFunc(w.rights, func(m Message) (settled bool) {
		if nearEnd && m.Stamp().Sub(w.last) > pairSlack {
			return false
		}
		if before := w.first.Sub(m.Stamp()); !nearStart || before <= pairSlack || w.last.Sub(w.first) < 0 {
			due = append(due, m)
		}
		return true
	})
	return due
}

// hold keeps a message from before the range, and drops those of its topic that it makes needless.
func (w *window) hold(m Message) {
	excess := -max(1, heldLimits[m.Topic])
	w.held = append(w.held, m)
	for _, h := range w.held {
		if h.Topic == m.Topic {
			excess++
		}
	}
	w.held = slices.DeleteFunc(w.held, func(h Message) bool {
		if h.Topic != m.Topic {
			return false
		}
		excess--
		if header(h.Value) != nil {
			return excess >= pairLag || m.Stamp().Sub(h.Stamp()).Abs() > othersLead
		}
		return excess >= 0
	})
}

// ended reports whether the range's last frame has begun, and passed whether the one after it has.
func (w *window) ended() bool  { return w.frames.End > 0 && w.seen >= w.frames.End }
func (w *window) passed() bool { return w.frames.End > 0 && w.seen > w.frames.End }

// twinCame reports whether the last frame's right or depth image has come, or is no longer expected.
func (w *window) twinCame() bool {
	return !w.twinned || w.lastRight.Sub(w.last) >= 0 || w.seen > w.frames.End+pairLag
}

// done reports whether the last frame has had all that it would have had within a longer range.
func (w *window) done() bool {
	return w.ended() && w.twinCame() && (!w.surround || w.passed()) && (!w.hasPoses || w.nowNanos-w.lastNanos > int64(poseLag))
}
