package camera

import (
	"iter"
	"maps"
	"math"
	"strings"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Bounds on the TF tree, far above a real robot's; the depth also ends a walk round a cycle.
const (
	maxFrames = 10_000
	maxDepth  = 100
)

type link struct {
	parent          string
	parentFromChild geom.Pose
}

// transforms holds the latest link from each TF frame to its parent.
type transforms map[string]link

// frameName drops the leading slash of ROS 1's first TF.
func frameName(id string) string { return strings.TrimPrefix(id, "/") }

func (t transforms) add(m *msgs.TFMessage) {
	for _, stamped := range m.Transforms {
		child, pose := frameName(stamped.ChildFrameID), convert.Transform(stamped.Transform)
		pose.R = pose.R.Unit()
		finite := pose.Apply(geom.V(1, 1, 1)).Norm() < math.Inf(1)
		if _, known := t[child]; finite && child != UnplacedFrame && (known || len(t) < maxFrames) {
			t[child] = link{frameName(stamped.Header.FrameID), pose}
		}
	}
}

// lookup returns targetFromSource, by way of the frames' nearest common ancestor.
func (t transforms) lookup(target, source string) (geom.Pose, bool) {
	fromTarget := maps.Collect(t.ancestors(target))
	for ancestor, fromSource := range t.ancestors(source) {
		if pose, shared := fromTarget[ancestor]; shared {
			return pose.Inverse().Mul(fromSource), true
		}
	}
	return geom.Identity(), false
}

// ancestors yields frame and each frame above it, with the transform from frame to that one.
func (t transforms) ancestors(frame string) iter.Seq2[string, geom.Pose] {
	return func(yield func(string, geom.Pose) bool) {
		name, pose := frameName(frame), geom.Identity()
		for range maxDepth {
			up, hasParent := t[name]
			if !yield(name, pose) || !hasParent {
				return
			}
			name, pose = up.parent, up.parentFromChild.Mul(pose)
		}
	}
}

// mount returns baseFromOptical for a camera's frame, or nil if TF does not give it. Many drivers name the
// camera's body frame where they should name its optical one; a frame whose z points up is taken for that.
func (t transforms) mount(base, frame string) (baseFromOptical *geom.Pose, optical bool) {
	const upright = 0.9
	pose, found := t.lookup(base, frame)
	if !found {
		return nil, true
	}
	if pose.R.Apply(geom.Vec3{Z: 1}).Z > upright {
		return new(pose.Mul(geom.BodyFromOptical())), false
	}
	return &pose, true
}
