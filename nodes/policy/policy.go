// Package policy is the node that turns tracks into actions.
package policy

import (
	"log/slog"
	"math"

	"gswam/core/policy"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

// stepsPerS is how many actions are published for each second of the horizon.
const stepsPerS = 10

// Settings holds the policy node's choices.
type Settings struct {
	HorizonS float64 `mapstructure:"horizon_s" min:"0.1" max:"10" help:"How far ahead actions reach, in seconds. They come every 0.1 s."`
}

// DefaultSettings returns the settings that suit a planner in town.
func DefaultSettings() Settings { return Settings{HorizonS: 3} }

// Node publishes gswam/actions for each gswam/tracks.
type Node struct{ settings Settings }

// New starts the node on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (*Node, error) {
	n := &Node{s}
	actions, err := b.Advertise("gswam/actions", new(msgs.ActorActions))
	if err != nil {
		return nil, err
	}
	return n, bus.On(b, "gswam/tracks", func(tracks *msgs.Tracks) { bus.Send(actions, n.Forecast(tracks), log) })
}

// Forecast returns the actions that follow from tracks.
func (n *Node) Forecast(tracks *msgs.Tracks) *msgs.ActorActions {
	actions := &msgs.ActorActions{Header: tracks.Header, Valid: tracks.Valid, Ego: n.predict(tracks.Ego), EgoFromCamera: tracks.EgoFromCamera}
	for _, actor := range tracks.Actors {
		actions.Actors = append(actions.Actors, n.predict(actor))
	}
	return actions
}

func (n *Node) predict(actor msgs.Actor) msgs.Actor {
	state := policy.State{Pose: convert.Pose(actor.Pose), Twist: convert.Twist(actor.Twist), Covariance: actor.Covariance}
	actor.Actions = make([]msgs.Action, int(math.Round(n.settings.HorizonS*stepsPerS)))
	for i := range actor.Actions {
		action := policy.Predict(state, float64(i+1)/stepsPerS)
		actor.Actions[i] = msgs.Action{Dt: action.DtS, Transform: convert.TransformMsg(action.Move), Covariance: action.Covariance}
	}
	return actor
}
