package tf

import (
	"cmp"
	"fmt"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Mount returns baseFromOptical for a camera's frame, or nil if the tree does not give it. Many drivers name the
// camera's body frame where they should name its optical one; a frame whose z points up is taken for that.
func (t Tree) Mount(base, frame string) (baseFromOptical *geom.Pose, optical bool) {
	const upright = 0.9
	pose, found := t.Latest(base, frame)
	if !found {
		return nil, true
	}
	if pose.R.Apply(geom.Vec3{Z: 1}).Z > upright {
		return new(pose.Mul(geom.BodyFromOptical())), false
	}
	return &pose, true
}

// Between returns the pose of the second camera's optical frame in the first's, or nil if the tree does not give it.
func (t Tree) Between(base, first, second string) *geom.Pose {
	a, _ := t.Mount(base, first)
	b, _ := t.Mount(base, second)
	if a != nil && b != nil {
		return new(a.Inverse().Mul(*b))
	}
	if pose, found := t.Latest(first, second); found && Name(first) != Name(second) {
		return &pose
	}
	return nil
}

// Place returns egoFromOptical for each camera's frame, or nil for one that it cannot place. The ego is base if the tree
// joins any camera to that. Otherwise it is the body axes at the camera with the index anchor, and onVehicle is false.
func (t Tree) Place(base string, frames []string, anchor int) (mounts []*geom.Pose, onVehicle bool) {
	mounts = make([]*geom.Pose, len(frames))
	for i, frame := range frames {
		mounts[i], _ = t.Mount(base, frame)
		onVehicle = onVehicle || mounts[i] != nil
	}
	if onVehicle {
		return mounts, true
	}
	for i, frame := range frames {
		if pose := t.Between(base, frames[anchor], frame); pose != nil {
			mounts[i] = new(geom.BodyFromOptical().Mul(*pose))
		}
	}
	mounts[anchor] = new(geom.BodyFromOptical())
	return mounts, false
}

// ChainFrame names the frame that AddChain gives to a calibration's camera.
func ChainFrame(index int) string { return fmt.Sprint("gswam_cam", index) }

// AddChain places the cameras of a calibration by its own poses, all hanging from frame, which is that of chain[anchor].
// It returns the links that it added.
func (t Tree) AddChain(base, frame string, chain []calib.Mounted, anchor int) (links []msgs.TransformStamped) {
	frameFromAnchor := geom.Identity()
	if _, optical := t.Mount(base, frame); !optical {
		frameFromAnchor = geom.BodyFromOptical()
	}
	for i, camera := range chain {
		links = append(links, msgs.TransformStamped{
			Header: msgs.Header{FrameID: cmp.Or(frame, "gswam_chain")}, ChildFrameID: ChainFrame(i),
			Transform: convert.TransformMsg(frameFromAnchor.Mul(chain[anchor].From(camera))),
		})
		t.Add(links[i], true)
	}
	return links
}
