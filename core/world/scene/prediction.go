package scene

import (
	"fmt"
	"strings"

	"gswam/core/geom"
)

// RigCamera is one camera of a rig.
type RigCamera struct {
	Name string
	// Camera is zero until the camera has been heard.
	Camera geom.Camera
	// ReferenceFromCamera is where it is mounted, relative to the reference camera.
	ReferenceFromCamera geom.Pose
	// OffsetS is how long after the frame's stamp it fires.
	OffsetS float64
}

// Heard reports whether the camera is known well enough to be drawn.
func (c RigCamera) Heard() bool { return c.Camera.Width > 0 }

// Prediction is what the policy expects after one frame. Its trajectories are poses in
// the world, and start at time zero with the present one.
type Prediction struct {
	// Camera, Name and CameraTrajectory are the reference camera's.
	Camera           geom.Camera
	Name             string
	CameraTrajectory geom.Trajectory
	// Others are the rest of the rig.
	Others       []RigCamera
	FramePeriodS float64
	Actors       []ActorTrajectory
}

// Cameras lists the rig, the reference camera first. A camera's index in it stays the same from frame to frame.
func (o *Prediction) Cameras() []RigCamera {
	return append([]RigCamera{{Name: o.Name, Camera: o.Camera, ReferenceFromCamera: geom.Identity()}}, o.Others...)
}

// Find returns the index of the camera with a name, which must have been heard. No name stands for the reference camera.
func (o *Prediction) Find(name string) (camera int, err error) {
	var names []string
	for i, c := range o.Cameras() {
		if c.Heard() && (c.Name == name || name == "" && i == 0) {
			return i, nil
		} else if c.Heard() && c.Name != "" {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return 0, fmt.Errorf("there is no camera %q; the rig has one camera, which needs no name", name)
	}
	return 0, fmt.Errorf("there is no camera %q; choose among %s", name, strings.Join(names, ", "))
}

// ActorTrajectory is where one actor's box is expected to go.
type ActorTrajectory struct {
	ID         uint32
	SizeM      geom.Vec3
	Trajectory geom.Trajectory
}

// Request is RequestFor the reference camera.
func (o *Prediction) Request(aheadS float64) Request { return o.RequestFor(0, aheadS) }

// RequestFor returns a camera's render request for aheadS after the frame's stamp, with each actor moved by its action (paper eq. 5).
func (o *Prediction) RequestFor(camera int, aheadS float64) Request {
	c := o.Cameras()[camera]
	request := Request{
		Camera: c.Camera, CameraIndex: camera, WorldFromCamera: o.CameraTrajectory.At(aheadS).Mul(c.ReferenceFromCamera),
		AheadS: aheadS, Moves: map[uint32]geom.Pose{},
	}
	for _, actor := range o.Actors {
		request.Moves[actor.ID] = actor.Trajectory.At(aheadS).Mul(actor.Trajectory[0].Pose.Inverse())
	}
	return request
}
