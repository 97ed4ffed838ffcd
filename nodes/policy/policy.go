// Package policy is the node that turns tracks into actions.
package policy

import (
	"fmt"
	"log/slog"
	"math"

	"gswam/core/geom"
	"gswam/core/policy"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
	"gswam/nodes/tf"
)

// stepsPerS is how many actions are published for each second of the horizon.
const stepsPerS = 10

// Settings holds the policy node's choices.
type Settings struct {
	HorizonS    float64 `mapstructure:"horizon_s" min:"0.1" max:"10" live:"true" help:"How far ahead actions reach, in seconds. They come every 0.1 s."`
	OutputFrame string  `mapstructure:"output_frame" help:"The frame of actions, objects and markers, such as map, reached through TF. Empty for the frame of the odometry."`
}

// DefaultSettings returns the settings that suit a planner in town.
func DefaultSettings() Settings { return Settings{HorizonS: 3} }

// Node publishes gswam/actions for each gswam/tracks. Its methods must be called in turn with its handlers.
type Node struct {
	settings Settings
	log      *slog.Logger
	frames   tf.Tree
	problem  error
}

// New starts the node on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (*Node, error) {
	n := &Node{settings: s, log: log, frames: tf.Tree{}}
	actions, err := b.Advertise("gswam/actions", new(msgs.ActorActions))
	if err == nil && s.OutputFrame != "" {
		err = n.frames.Listen(b, func() {})
	}
	if err != nil {
		return nil, err
	}
	return n, bus.On(b, "gswam/tracks", func(tracks *msgs.Tracks) { bus.Send(actions, n.Forecast(n.inOutputFrame(tracks)), log) })
}

// Configure applies changed settings.
func (n *Node) Configure(s Settings) { n.settings = s }

// Problem returns why the last tracks could not be put in the output frame, if they could not.
func (n *Node) Problem() error { return n.problem }

// inOutputFrame uses the latest transform and waits for none: a correction such as map to odom changes slowly, and comes late.
// Without one, the tracks stay in their own frame and are flagged invalid.
func (n *Node) inOutputFrame(tracks *msgs.Tracks) *msgs.Tracks {
	from, to := tracks.Header.FrameID, tf.Name(n.settings.OutputFrame)
	if to == "" || to == from {
		return tracks
	}
	moved := *tracks
	outputFromWorld, found := n.frames.Latest(to, from)
	if !found {
		if n.problem == nil {
			n.problem = fmt.Errorf("TF has no transform from %q to %q; publish it, or leave output_frame empty", to, from)
			n.log.Warn("actions are flagged invalid", "cause", n.problem)
		}
		moved.Valid = false
		return &moved
	}
	n.problem, moved.Header.FrameID, moved.Ego, moved.Actors = nil, to, carried(tracks.Ego, outputFromWorld), nil
	for _, actor := range tracks.Actors {
		moved.Actors = append(moved.Actors, carried(actor, outputFromWorld))
	}
	return &moved
}

func carried(actor msgs.Actor, by geom.Pose) msgs.Actor {
	actor.Pose, actor.Covariance = convert.PoseMsg(by.Mul(convert.Pose(actor.Pose))), convert.TurnedCovariance(actor.Covariance, by.R)
	return actor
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
