package world

import (
	"fmt"
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// observationOf checks a message, which may come from another process, and converts all but its stamp.
func observationOf(m *msgs.Observation) (*scene.Observation, error) {
	camera := convert.Camera(&m.Camera)
	o := &scene.Observation{
		Camera:          camera,
		WorldFromCamera: convert.Pose(m.Tracks.Ego.Pose).Mul(convert.Transform(m.Tracks.EgoFromCamera)),
		Colour:          &img.RGB{Width: camera.Width, Height: camera.Height, Pix: m.Colour},
		InverseDepth:    m.InverseDepth, Owner: m.Owner, DriftU: m.DriftU, DriftV: m.DriftV,
	}
	for _, actor := range m.Tracks.Actors {
		o.Actors = append(o.Actors, scene.Actor{ID: actor.ID, Pose: convert.Pose(actor.Pose), Twist: convert.Twist(actor.Twist)})
	}
	pixels := camera.Width * camera.Height
	if min(camera.Width, camera.Height) < 2 || [...]int{len(m.Colour), len(m.InverseDepth), len(m.Owner), len(m.DriftU), len(m.DriftV)} != [...]int{3 * pixels, pixels, pixels, pixels, pixels} {
		return nil, fmt.Errorf("its arrays do not fit a %dx%d image", camera.Width, camera.Height)
	}
	if owner := slices.Max(m.Owner); int(owner) > len(o.Actors) {
		return nil, fmt.Errorf("a pixel belongs to actor %d of %d", owner, len(o.Actors))
	}
	return o, nil
}

func outlookOf(actions *msgs.ActorActions, camera geom.Camera, framePeriodS float64) *scene.Outlook {
	outlook := &scene.Outlook{Camera: camera, FramePeriodS: framePeriodS, CameraCourse: convert.Course(&actions.Ego)}
	for i := range outlook.CameraCourse {
		pose := &outlook.CameraCourse[i].Pose
		*pose = pose.Mul(convert.Transform(actions.EgoFromCamera))
	}
	for i := range actions.Actors {
		actor := &actions.Actors[i]
		outlook.Actors = append(outlook.Actors, scene.ActorCourse{ID: actor.ID, SizeM: convert.Vector(actor.Size), Course: convert.Course(actor)})
	}
	return outlook
}
