// Package core is gswam without ROS: camera frames go in, and predictions come out.
//
// Pipeline.Step is the whole algorithm. The three nodes each run one of its parts, with messages between them.
package core

import (
	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/core/policy"
	"gswam/core/world"
)

// Pipeline holds the three parts of 4DGS-WAM.
type Pipeline struct {
	Perception *perception.Pipeline
	Policy     *policy.Policy
	World      *world.World
	// HorizonS is how far ahead trajectories reach.
	HorizonS float64

	timeS float64
}

// Step takes a frame, with an input for each camera, to a prediction: every actor's trajectory, and the map to render future images from.
func (p *Pipeline) Step(frame ...perception.Input) (*perception.Tracks, *world.Forecast) {
	p.timeS += frame[0].ElapsedS

	// Where are we, and who else is here?
	tracks := p.Perception.Track(frame...)

	// Where will each go? One SE(3) action for every actor and the ego (eq. 3).
	actions := p.Policy.Step(states(tracks, p.timeS))

	// What does it all look like? Each pixel becomes a Gaussian of an actor or of the static scene (eq. 1).
	views := Observations(tracks, p.Perception.Dense())
	for _, view := range views {
		view.StampS = p.timeS
	}
	if p.World.Admit(views[0]) {
		p.World.Update(views...)
	}

	return tracks, p.World.Forecast(views[0], p.prediction(tracks, actions, views, frame[0].ElapsedS))
}

// egoFromCamera makes the camera itself the ego, with x forward and z up.
var egoFromCamera = geom.BodyFromOptical()
