// Package policy is the node that turns tracks into actions.
//
// The tracks may be perception's, or those of any tracker that publishes gswam/tracks.
package policy

import (
	"fmt"
	"log/slog"
	"slices"

	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
	"gswam/nodes/bus"
)

// Settings holds the policy node's choices.
type Settings struct {
	HorizonS    float64 `mapstructure:"horizon_s" min:"0.1" max:"10" live:"true" help:"How far ahead actions reach, in seconds. They come every 0.1 s."`
	OutputFrame string  `mapstructure:"output_frame" help:"The frame of actions, objects and markers, such as map, reached through TF. Empty for the frame of the odometry."`
	Learned     bool    `mapstructure:"learned" help:"Correct constant velocity by the policy network. Its shipped weights are for non-commercial use."`
	Weights     string  `mapstructure:"weights" help:"A file from 'gswam train policy' to use in place of the shipped weights."`
}

// DefaultSettings returns the settings that suit a planner in town.
func DefaultSettings() Settings { return Settings{HorizonS: 3, Learned: true} }

// Node publishes gswam/actions for each gswam/tracks. Its methods must be called in turn with its handlers.
type Node struct {
	*Forecaster
	log     *slog.Logger
	frames  tf.Tree
	problem error
}

// New starts the node on b.
func New(b bus.Bus, s Settings, log *slog.Logger) (*Node, error) {
	forecaster, err := NewForecaster(s, log)
	if err != nil {
		return nil, err
	}
	n := &Node{Forecaster: forecaster, log: log, frames: tf.Tree{}}
	actions, err := b.Advertise("gswam/actions", new(msgs.ActorActions))
	if err == nil && s.OutputFrame != "" {
		err = n.frames.Listen(b, func() {})
	}
	if err != nil {
		return nil, err
	}
	return n, bus.On(b, "gswam/tracks", func(tracks *msgs.Tracks) { bus.Send(actions, n.inOutputFrame(n.Forecast(tracks)), log) })
}

// Configure applies changed settings.
func (n *Node) Configure(s Settings) { n.settings = s }

// Problem returns why the last tracks could not be put in the output frame, if they could not.
func (n *Node) Problem() error { return n.problem }

// inOutputFrame uses the latest transform and waits for none: a correction such as map to odom changes slowly, and comes late.
// Without one, the actions stay in their own frame and are flagged invalid. It follows the forecast, which would take a correction for motion.
func (n *Node) inOutputFrame(actions *msgs.ActorActions) *msgs.ActorActions {
	from, to := actions.Header.FrameID, tf.Name(n.settings.OutputFrame)
	if to == "" || to == from {
		return actions
	}
	outputFromWorld, found := n.frames.Latest(to, from)
	if !found {
		if n.problem == nil {
			n.problem = fmt.Errorf("TF has no transform from %q to %q; publish it, or leave output_frame empty", to, from)
			n.log.Warn("actions are flagged invalid", "cause", n.problem)
		}
		return invalidated(actions, fault.NoOutputFrame)
	}
	moved := Carried(actions, outputFromWorld)
	n.problem, moved.Header.FrameID = nil, to
	return moved
}

// Carried returns a copy of actions whose poses are in another frame. It leaves the frame's name as it is.
func Carried(actions *msgs.ActorActions, otherFromOwn geom.Pose) *msgs.ActorActions {
	moved := *actions
	moved.Ego, moved.Actors = carried(actions.Ego, otherFromOwn), nil
	for _, actor := range actions.Actors {
		moved.Actors = append(moved.Actors, carried(actor, otherFromOwn))
	}
	return &moved
}

func carried(actor msgs.Actor, by geom.Pose) msgs.Actor {
	actor.Pose, actor.Covariance = convert.PoseMsg(by.Mul(convert.Pose(actor.Pose))), convert.TurnedCovariance(actor.Covariance, by.R)
	turn := by.R.Mat3()
	actor.Actions = slices.Clone(actor.Actions)
	for i := range actor.Actions {
		for _, corner := range []int{0, 21} { // position and rotation, which are not correlated
			c := actor.Actions[i].Covariance[corner:]
			block := geom.Mat3{geom.V(c[0], c[1], c[2]), geom.V(c[6], c[7], c[8]), geom.V(c[12], c[13], c[14])}
			for row, v := range turn.Mul(block).Mul(turn.T()) {
				c[6*row], c[6*row+1], c[6*row+2] = v.X, v.Y, v.Z
			}
		}
	}
	return actor
}
