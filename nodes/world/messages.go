package world

import (
	"gswam/core/geom"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// worldFromOutput returns the transform from the frame of actions to that of the map. Both give the ego's pose, so it takes no TF.
func worldFromOutput(o *msgs.Observation, actions *msgs.ActorActions) geom.Pose {
	if actions.Header.FrameID == o.Tracks.Header.FrameID {
		return geom.Identity()
	}
	return convert.Pose(o.Tracks.Ego.Pose).Mul(convert.Pose(actions.Ego.Pose).Inverse())
}

func predictionOf(o *msgs.Observation, actions *msgs.ActorActions, framePeriodS float64) *scene.Prediction {
	toWorld := worldFromOutput(o, actions)
	trajectoryOf := func(actor msgs.Actor) geom.Trajectory {
		actor.Pose = convert.PoseMsg(toWorld.Mul(convert.Pose(actor.Pose)))
		return convert.Trajectory(&actor)
	}
	prediction := &scene.Prediction{Camera: convert.Camera(&o.Camera), Name: o.Name, FramePeriodS: framePeriodS, CameraTrajectory: trajectoryOf(actions.Ego)}
	for i := range prediction.CameraTrajectory {
		pose := &prediction.CameraTrajectory[i].Pose
		*pose = pose.Mul(convert.Transform(actions.EgoFromCamera))
	}
	for _, actor := range actions.Actors {
		prediction.Actors = append(prediction.Actors, scene.ActorTrajectory{ID: actor.ID, SizeM: convert.Vector(actor.Size), Trajectory: trajectoryOf(actor)})
	}
	return prediction
}

// otherCameras lists the cameras of views but the first. One that has no new image keeps the timing that it had before.
func otherCameras(views []*scene.Observation, before []scene.RigCamera) (others []scene.RigCamera) {
	for i, o := range views[1:] {
		camera := scene.RigCamera{Name: o.Name, Camera: o.Camera, ReferenceFromCamera: o.ReferenceFromCamera}
		if o.Colour != nil {
			camera.OffsetS = o.OffsetS
		} else if i < len(before) {
			camera.OffsetS = before[i].OffsetS
		}
		others = append(others, camera)
	}
	return others
}
