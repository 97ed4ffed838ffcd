package drive

import (
	"errors"
	"log/slog"
	"time"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
	"gswam/nodes/perception"
	"gswam/nodes/policy"
	"gswam/nodes/suite"
	"gswam/nodes/world"
	"gswam/offline/street"
)

// Mode says what the planner is given.
type Mode string

// The modes.
const (
	// Truth is every box and its velocity, seen or hidden, carried on at that velocity.
	Truth Mode = "truth"
	// Learned, Constant and Still are gswam's outputs: with the policy, with constant velocity, and with every actor held where it is.
	Learned  Mode = "learned"
	Constant Mode = "constant"
	Still    Mode = "none"
)

// truth returns the state of the street as gswam's messages would give it, and what-if on that.
func truth(town *street.Street, car state, stampS float64) (*msgs.ActorActions, whatIf) {
	const reachM = 100
	var traffic occupancy.Traffic
	for _, box := range town.Boxes(car.X, stampS) {
		if box.Pose.T.Sub(car.Pose().T).Norm() < reachM {
			now, later := occupancy.PlaceOf(box.Pose), occupancy.PlaceOf(geom.Translation(box.Velocity).Mul(box.Pose))
			traffic.Actors = append(traffic.Actors, occupancy.Actor{
				Track: occupancy.Track{ID: box.ID, Moving: true, SizeM: box.Size, Existence: 1}, Path: occupancy.Path{{Place: now}, {TimeS: 1, Place: later}},
			})
		}
	}
	const cellM, side = 2, 64
	plan := world.NewPlan(occupancy.OpenGround(occupancy.Window{CellM: cellM, Left: int(car.X/cellM) - side/2, Bottom: -side / 2, Side: side}), traffic)
	actions := &msgs.ActorActions{Valid: true, Ego: msgs.Actor{Pose: convert.PoseMsg(car.Pose()), Twist: msgs.Twist{Linear: msgs.Vector3{X: car.speedMPerS}}}}
	return actions, func(r *msgs.WhatIfBatchRequest) *msgs.WhatIfBatchResponse {
		return orRefusal(plan.WhatIfBatch(r, world.DefaultPlanning()))
	}
}

func orRefusal(response *msgs.WhatIfBatchResponse, err error) *msgs.WhatIfBatchResponse {
	if err != nil {
		return &msgs.WhatIfBatchResponse{Message: err.Error()}
	}
	return response
}

// nodes is gswam's three nodes in lockstep, behind the car's cameras.
type nodes struct {
	network    *bus.Network
	perception *perception.Node
	settings   world.Planning
	rig        geom.Rig
	// The topics of each camera.
	images, infos [2]bus.Publisher

	actions  *msgs.ActorActions
	forecast *world.Forecast
}

func startNodes(s suite.Settings, rig geom.Rig, log *slog.Logger) (*nodes, error) {
	n := &nodes{network: bus.NewNetwork(bus.Lockstep), settings: s.World.Planning, rig: rig}
	s.Perception.Models.Wait = true
	var errs [9]error
	n.perception, errs[0] = perception.New(n.network.Node(), s.Perception, log)
	_, errs[1] = policy.New(n.network.Node(), s.Policy, log)
	_, errs[2] = world.New(n.network.Node(), s.World, world.Hooks{
		Forecast: func(f *world.Forecast) { n.forecast = f },
		Withhold: func(msgs.Time) bool { return true }, // The planner needs the grid, and no splats.
	}, log)
	errs[3] = bus.On(n.network.Node(), "gswam/actions", func(a *msgs.ActorActions) { n.actions = a })
	source := n.network.Node()
	for i, side := range sides {
		n.images[i], errs[4+i] = source.Advertise(side+"/image", new(msgs.Image))
		n.infos[i], errs[6+i] = source.Advertise(side+"/camera_info", new(msgs.CameraInfo))
	}
	var mount bus.Publisher
	if mount, errs[8] = source.Advertise("/tf_static", new(msgs.TFMessage)); errs[8] == nil {
		errs[8] = mount.Publish(&msgs.TFMessage{Transforms: []msgs.TransformStamped{{
			Header: msgs.Header{FrameID: s.Perception.Camera.BaseFrame}, ChildFrameID: sides[0], Transform: convert.TransformMsg(baseFromCamera),
		}}})
	}
	if err := errors.Join(errs[:]...); err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

var sides = [2]string{"left", "right"}

func (n *nodes) close() {
	n.network.Close()
	if n.perception != nil {
		n.perception.Models().Close()
	}
}

// see gives the nodes a pair of images, and returns their latest actions, which are nil until there are any.
func (n *nodes) see(pair [2]*img.RGB, stampS float64) (*msgs.ActorActions, error) {
	for i, side := range sides {
		header := msgs.Header{Stamp: msgs.Time{Sec: 1000}.Add(time.Duration(stampS * 1e9).Round(time.Microsecond)), FrameID: side}
		info := convert.CameraMsg(header, n.rig.Camera)
		info.P[3] = -float64(i) * n.rig.FocalBaseline()
		if err := errors.Join(n.infos[i].Publish(&info), n.images[i].Publish(convert.ImageMsg(header, pair[i]))); err != nil {
			return nil, err
		}
	}
	n.network.Drain()
	return n.actions, n.perception.Err()
}

// whatIf is what gswam/what_if_batch answers with, without the service's check of the wall clock.
func (n *nodes) whatIf(mode Mode) whatIf {
	return func(r *msgs.WhatIfBatchRequest) *msgs.WhatIfBatchResponse {
		for _, a := range n.forecast.Plan.Actors {
			if mode == Still && a.Moving {
				r.Actors = append(r.Actors, msgs.Actor{ID: a.ID, Pose: convert.PoseMsg(a.Path[0].Pose()), Actions: []msgs.Action{{Dt: 1}}})
			}
		}
		return orRefusal(n.forecast.Plan.WhatIfBatch(r, n.settings))
	}
}
