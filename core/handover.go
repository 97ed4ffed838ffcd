package core

import (
	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/core/policy"
	"gswam/core/world/scene"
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

// Observation returns a copy of what perception found, in the form that the map takes. The caller sets its stamp.
func Observation(tracks *perception.Tracks, dense *perception.Dense) *scene.Observation {
	camera := dense.Camera
	o := &scene.Observation{
		Camera: camera, WorldFromCamera: tracks.WorldFromCamera, Ground: dense.Ground, Colour: dense.Colour, Invalid: !tracks.Valid,
		ReferenceFromCamera: geom.Identity(), RangeM: tracks.RangeM,
		InverseDepth: dense.InverseDepth.Packed(), Measured: make([]uint8, camera.Width*camera.Height), InstanceID: make([]uint8, camera.Width*camera.Height),
		ResidualU: dense.ResidualFlow.U.Packed(), ResidualV: dense.ResidualFlow.V.Packed(), FlowSigma: dense.FlowSigma.Packed(),
	}
	for y := range camera.Height {
		ids, flags, measured := o.InstanceID[y*camera.Width:], o.Measured[y*camera.Width:], dense.Measured.Row(y)
		for x, id := range dense.InstanceIDs.Row(y) {
			ids[x], flags[x] = uint8(id), uint8(measured[x])
		}
	}
	for _, a := range tracks.Actors {
		o.Actors = append(o.Actors, scene.Actor{ID: a.ID, Class: a.Class, Pose: a.Pose(), Twist: a.Twist()})
	}
	return o
}

// prediction samples the actions, which are in the order of states.
func (p *Pipeline) prediction(tracks *perception.Tracks, actions []policy.Forecast, camera geom.Camera, periodS float64) *scene.Prediction {
	trajectory := func(f *policy.Forecast, bodyFromPoint geom.Pose) geom.Trajectory {
		waypoints := geom.Trajectory{{Pose: f.Pose.Mul(bodyFromPoint)}}
		for _, action := range f.Actions(p.HorizonS) {
			waypoints = append(waypoints, geom.Waypoint{TimeS: action.DtS, Pose: f.Pose.Mul(action.Move).Mul(bodyFromPoint)})
		}
		return waypoints
	}
	prediction := &scene.Prediction{Camera: camera, FramePeriodS: periodS, CameraTrajectory: trajectory(&actions[0], egoFromCamera)}
	for i, a := range tracks.Actors {
		prediction.Actors = append(prediction.Actors, scene.ActorTrajectory{ID: a.ID, SizeM: a.SizeM, Trajectory: trajectory(&actions[1+i], geom.Identity())})
	}
	return prediction
}
