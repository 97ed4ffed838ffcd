package core

import (
	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/core/policy"
	"gswam/core/world/scene"
	"gswam/internal/parallel"
)

// EgoState returns the state of a vehicle that carries the camera at egoFromCamera.
func EgoState(tracks *perception.Tracks, egoFromCamera geom.Pose) policy.State {
	// Its velocity is known to about this, and its position in a continuous frame exactly.
	const floorMPerS, speedShare = 0.03, 0.02
	twist := tracks.CameraTwist.In(egoFromCamera)
	sigma := floorMPerS + speedShare*twist.Linear.Norm()
	return policy.State{
		ID: policy.EgoID, Pose: tracks.WorldFromCamera.Mul(egoFromCamera.Inverse()), Twist: twist,
		Covariance: [16]float64{10: sigma * sigma, 15: sigma * sigma},
	}
}

// states returns the ego's, then each actor's.
func states(tracks *perception.Tracks, timeS float64) []policy.State {
	all := []policy.State{EgoState(tracks, egoFromCamera)}
	all[0].TimeS = timeS
	for _, a := range tracks.Actors {
		all = append(all, policy.State{TimeS: timeS, ID: int64(a.ID), Class: a.Class, Pose: a.Pose(), Twist: a.Twist(), Covariance: a.Covariance})
	}
	return all
}

// Observations returns a copy of what perception found with each camera, in the form that the map takes. The caller sets their stamp.
func Observations(tracks *perception.Tracks, views []*perception.Dense) []*scene.Observation {
	var actors []scene.Actor
	for _, a := range tracks.Actors {
		actors = append(actors, scene.Actor{ID: a.ID, Class: a.Class, Pose: a.Pose(), Twist: a.Twist()})
	}
	all := make([]*scene.Observation, len(views))
	parallel.For(len(views), func(_, i int) {
		d := views[i]
		all[i] = &scene.Observation{
			Name: d.Name, Camera: d.Camera, ReferenceFromCamera: d.ReferenceFromCamera, WorldFromCamera: d.WorldFromCamera, OffsetS: d.OffsetS,
			Ground: d.Ground, RangeM: d.RangeM, Actors: actors, Invalid: !tracks.Valid,
		}
		if d.Colour != nil {
			copyPixels(all[i], d)
		}
	})
	return all
}

func copyPixels(o *scene.Observation, d *perception.Dense) {
	width, height := d.Camera.Width, d.Camera.Height
	o.Colour, o.InverseDepth, o.Measured, o.InstanceID = d.Colour, d.InverseDepth.Packed(), make([]uint8, width*height), make([]uint8, width*height)
	o.ResidualU, o.ResidualV, o.FlowSigma = d.ResidualFlow.U.Packed(), d.ResidualFlow.V.Packed(), d.FlowSigma.Packed()
	for y := range height {
		ids, flags, measured := o.InstanceID[y*width:], o.Measured[y*width:], d.Measured.Row(y)
		for x, id := range d.InstanceIDs.Row(y) {
			ids[x], flags[x] = uint8(id), uint8(measured[x])
		}
	}
}

// prediction samples the actions, which are in the order of states.
func (p *Pipeline) prediction(tracks *perception.Tracks, actions []policy.Forecast, views []*scene.Observation, periodS float64) *scene.Prediction {
	trajectory := func(f *policy.Forecast, bodyFromPoint geom.Pose) geom.Trajectory {
		waypoints := geom.Trajectory{{Pose: f.Pose.Mul(bodyFromPoint)}}
		for _, action := range f.Actions(p.HorizonS) {
			waypoints = append(waypoints, geom.Waypoint{TimeS: action.DtS, Pose: f.Pose.Mul(action.Move).Mul(bodyFromPoint)})
		}
		return waypoints
	}
	prediction := &scene.Prediction{Name: views[0].Name, Camera: views[0].Camera, FramePeriodS: periodS, CameraTrajectory: trajectory(&actions[0], egoFromCamera)}
	for _, o := range views[1:] {
		prediction.Others = append(prediction.Others, scene.RigCamera{Name: o.Name, Camera: o.Camera, ReferenceFromCamera: o.ReferenceFromCamera, OffsetS: o.OffsetS})
	}
	for i, a := range tracks.Actors {
		prediction.Actors = append(prediction.Actors, scene.ActorTrajectory{ID: a.ID, SizeM: a.SizeM, Trajectory: trajectory(&actions[1+i], geom.Identity())})
	}
	return prediction
}
