package scene

import "gswam/core/geom"

// Outlook is what the policy expects after one frame. Its courses are poses in
// the world, and start at time zero with the present one.
type Outlook struct {
	Camera       geom.Camera
	FramePeriodS float64
	CameraCourse geom.Course
	Actors       []ActorCourse
}

// ActorCourse is where one actor's box is expected to go.
type ActorCourse struct {
	ID     uint32
	SizeM  geom.Vec3
	Course geom.Course
}

// Shot returns what the camera is expected to take aheadS after the frame.
func (o *Outlook) Shot(aheadS float64) Shot {
	shot := Shot{Camera: o.Camera, WorldFromCamera: o.CameraCourse.At(aheadS), AheadS: aheadS, Moves: map[uint32]geom.Pose{}}
	for _, actor := range o.Actors {
		shot.Moves[actor.ID] = actor.Course.At(aheadS).Mul(actor.Course[0].Pose.Inverse())
	}
	return shot
}
