package tf_test

import (
	"math"
	"testing"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
)

func TestLookups(t *testing.T) {
	tree := tf.Tree{}
	add := func(parent, child string, second int32, x, yaw float64) {
		pose := convert.TransformMsg(geom.Pose{R: geom.Euler(0, 0, yaw), T: geom.V(x, 0, 0)})
		tree.Add(msgs.TransformStamped{Header: msgs.Header{Stamp: msgs.Time{Sec: second}, FrameID: parent}, ChildFrameID: child, Transform: pose}, second == 0)
	}
	expect := func(target, source string, second int32, want *geom.Vec3) {
		t.Helper()
		got, found := tree.At(target, source, msgs.Time{Sec: second})
		if found != (want != nil) || found && got.T.Sub(*want).Norm() > 1e-9 {
			t.Errorf("%s from %s at %d s: got %v, %v; want %v", target, source, second, got.T, found, want)
		}
	}
	add("base", "/camera", 0, 2, 0)
	add("base", "lidar", 0, 1, math.Pi/2)
	add("odom", "base", 10, 0, 0)
	add("odom", "base", 12, 8, 0)
	add("odom", "base", 13, math.NaN(), 0)
	expect("odom", "camera", 11, &geom.Vec3{X: 6})
	expect("odom", "camera", 12, &geom.Vec3{X: 10})
	expect("odom", "camera", 13, nil)
	expect("odom", "camera", 9, nil)
	expect("lidar", "camera", 99, &geom.Vec3{Y: -1})
	expect("map", "camera", 11, nil)

	add("odom", "base", 5, 100, 0) // A looped bag.
	expect("odom", "base", 12, nil)
	if got, _ := tree.Latest("odom", "base"); got.T.X != 100 {
		t.Errorf("the latest is %v", got.T)
	}
	add("camera", "odom", 0, 0, 0) // A cycle.
	expect("map", "camera", 5, nil)
}
