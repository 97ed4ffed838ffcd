package world

import (
	"errors"
	"log/slog"

	"gswam/core/world"
	"gswam/core/world/scene"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// mapping is the part of the node that keeps and records the map.
type mapping struct {
	world       *world.World
	recorder    *recorder
	startMap    *startMap
	frameNumber int               // of the newest frame
	others      []scene.RigCamera // the rig, but for the reference camera
}

func (m *mapping) start(s Settings, log *slog.Logger) error {
	backend, backendErr := s.Backend.Open(log)
	model, modelErr := s.worldModel()
	m.world = world.New(scene.Limits{MemoryBytes: s.MemoryMB << 20, FineShare: s.FineShare, RefineSteps: s.RefineSteps, SceneSteps: s.SceneSteps}, model, backend.Drawer())
	m.world.FitWith(backend.Optimiser(), backend.Differentiator())
	return errors.Join(backendErr, modelErr)
}

// step is a frame's whole path through the world node.
func (n *Node) step(o *msgs.Observation, actions *msgs.ActorActions) {
	views, err := convert.Observations(o)
	if err != nil {
		n.log.Warn("dropped an observation", "cause", err)
		return
	}
	stamp := o.Tracks.Header.Stamp
	stampS := n.clock.tick(stamp)
	n.load.note(n.service != nil && n.clock.missed()) // a replay has all the time that it needs
	for _, view := range views {
		view.StampS, view.SkipRefinement = stampS, !n.load.refines()
	}
	observation := views[0]
	prediction := predictionOf(o, actions, n.clock.periodS())
	n.others = otherCameras(views, n.others)
	prediction.Others = n.others
	n.markUnwatched(views, prediction)
	n.numberFrame(stamp)

	var change *scene.Change
	admitted := n.world.Admit(observation)
	if admitted && (n.hooks.Withhold == nil || !n.hooks.Withhold(stamp)) {
		change = n.world.Update(views...)
		if change.Failure != nil {
			n.log.Error("a part of the map could not be read back, and is left out", "cause", change.Failure)
		}
	}
	forecast := &Forecast{Forecast: n.world.Forecast(observation, prediction), Observation: o, Actions: actions}
	n.latest = forecast
	n.plan(forecast, views, admitted)
	n.record(forecast, change)
	n.publishLocation(forecast)
	n.publish(forecast)
	if n.hooks.Forecast != nil {
		n.hooks.Forecast(forecast)
	}
}

// markUnwatched marks the views of a live node whose images nobody subscribes to or records.
func (n *Node) markUnwatched(views []*scene.Observation, prediction *scene.Prediction) {
	for _, view := range views {
		view.Unwatched = n.service != nil && n.recorder == nil && !n.pointsTopic.Wanted()
	}
	n.eachFuture(prediction.Cameras(), func(camera, _ int, topics future) {
		views[camera].Unwatched = views[camera].Unwatched && !topics.image.Wanted()
	})
}

func (n *Node) numberFrame(stamp msgs.Time) {
	n.frameNumber = n.frames
	n.frames++
	if n.hooks.FrameNumber != nil {
		n.frameNumber = n.hooks.FrameNumber(stamp)
	}
}
