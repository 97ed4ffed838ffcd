// Package tf keeps the transforms between frames that /tf and /tf_static announce.
package tf

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Bounds on the tree, far above a real robot's; the depth also ends a walk round a cycle.
const (
	maxFrames  = 10_000
	maxDepth   = 100
	maxSamples = 2000
	// memory is how far back a moving link is kept.
	memory = 3 * time.Second
)

type sample struct {
	stamp           msgs.Time
	parentFromChild geom.Pose
}

type link struct {
	parent  string
	static  bool
	samples []sample // by increasing stamp
}

// Tree holds the recent history of the link from each frame to its parent. Create one with make or a literal.
type Tree map[string]*link

// Name returns a frame id without the leading slash that ROS 1's tf allowed.
func Name(frameID string) string { return strings.TrimPrefix(frameID, "/") }

// Subscriber is a node's connection to its topics.
type Subscriber interface {
	Subscribe(topic string, prototype msgs.Message, handle func(msgs.Message)) error
}

// Listen feeds the tree from b, and calls changed after each message.
func (t Tree) Listen(b Subscriber, changed func()) error {
	adder := func(static bool) func(msgs.Message) {
		return func(m msgs.Message) {
			for _, transform := range m.(*msgs.TFMessage).Transforms {
				t.Add(transform, static)
			}
			changed()
		}
	}
	return errors.Join(b.Subscribe("/tf_static", new(msgs.TFMessage), adder(true)), b.Subscribe("/tf", new(msgs.TFMessage), adder(false)))
}

// Add enters one transform, unless it is not finite. An earlier stamp means that time jumped back, and discards the link's later samples.
func (t Tree) Add(m msgs.TransformStamped, static bool) {
	child, parent, pose := Name(m.ChildFrameID), Name(m.Header.FrameID), convert.Transform(m.Transform)
	pose.R = pose.R.Unit()
	l, known := t[child]
	if finite := pose.Apply(geom.V(1, 1, 1)).Norm() < math.Inf(1); !finite || !known && len(t) >= maxFrames {
		return
	}
	if !known || static || l.static || l.parent != parent {
		l = &link{parent: parent, static: static}
		t[child] = l
	}
	end := l.search(m.Header.Stamp)
	start := max(l.search(m.Header.Stamp.Add(-memory)), end+1-maxSamples)
	l.samples = append(l.samples[start:end], sample{m.Header.Stamp, pose})
}

// search returns the index of the first sample that is not before stamp.
func (l *link) search(stamp msgs.Time) int {
	at, _ := slices.BinarySearchFunc(l.samples, stamp.Nanos(), func(s sample, nanos int64) int { return cmp.Compare(s.stamp.Nanos(), nanos) })
	return at
}

// at interpolates the link; it never extrapolates.
func (l *link) at(stamp *msgs.Time) (geom.Pose, bool) {
	if stamp == nil || l.static {
		return l.samples[len(l.samples)-1].parentFromChild, true
	}
	switch i := l.search(*stamp); {
	case i < len(l.samples) && l.samples[i].stamp == *stamp:
		return l.samples[i].parentFromChild, true
	case i == 0 || i == len(l.samples):
		return geom.Identity(), false
	default:
		before, after := l.samples[i-1], l.samples[i]
		return before.parentFromChild.Interpolate(after.parentFromChild, stamp.Sub(before.stamp).Seconds()/after.stamp.Sub(before.stamp).Seconds()), true
	}
}

// At returns targetFromSource at a time, if every link between the two is known from before and after it.
func (t Tree) At(target, source string, stamp msgs.Time) (geom.Pose, bool) {
	return t.lookup(target, source, &stamp)
}

// Latest returns targetFromSource by the newest transform of each link between the two, if they are joined.
func (t Tree) Latest(target, source string) (geom.Pose, bool) { return t.lookup(target, source, nil) }

func (t Tree) lookup(target, source string, stamp *msgs.Time) (geom.Pose, bool) {
	fromTarget := maps.Collect(t.ancestors(target, stamp))
	for ancestor, fromSource := range t.ancestors(source, stamp) {
		if pose, shared := fromTarget[ancestor]; shared {
			return pose.Inverse().Mul(fromSource), true
		}
	}
	return geom.Identity(), false
}

// ancestors yields frame and each frame above it, with the transform from frame to that one.
func (t Tree) ancestors(frame string, stamp *msgs.Time) iter.Seq2[string, geom.Pose] {
	return func(yield func(string, geom.Pose) bool) {
		name, pose := Name(frame), geom.Identity()
		for range maxDepth {
			up, hasParent := t[name]
			if !yield(name, pose) || !hasParent {
				return
			}
			parentFromChild, known := up.at(stamp)
			if !known {
				return
			}
			name, pose = up.parent, parentFromChild.Mul(pose)
		}
	}
}
