// Package world is the node that keeps the map and draws what the camera will see.
package world

import (
	"errors"
	"log/slog"
	"slices"
	"sync"

	"gswam/core/policy"
	"gswam/models/weights"
	"gswam/msgs"
	"gswam/nodes/bus"
)

// Hooks let a replay watch and steer the node. Each may be nil, and is called on the node's goroutine.
type Hooks struct {
	// Forecast receives each frame's prediction.
	Forecast func(*Forecast)
	// Withhold says whether the frame with a stamp is to stay out of the map.
	Withhold func(stamp msgs.Time) bool
	// FrameNumber numbers a frame in the map file; without it frames count from zero.
	FrameNumber func(stamp msgs.Time) int
}

// Node turns gswam/observation and gswam/actions into the map and what is published of it.
// Its methods, but for Close, must be called in turn with its handlers.
type Node struct {
	bus      bus.Bus
	settings Settings
	hooks    Hooks
	log      *slog.Logger
	futures  futureTopics
	mapping
	clock  frameClock
	load   loadShedder
	frames int
	latest *Forecast

	planner     planner
	desk        desk
	pointsTopic bus.Publisher
	nextPointsS float64
	service     bus.Node // nil in a replay

	// The two inputs arrive in either order, and live, either may be dropped.
	observations  []*msgs.Observation
	actions       []*msgs.ActorActions
	newestActions *msgs.ActorActions
}

// New starts the node on b. Close it once b has stopped.
func New(b bus.Bus, s Settings, hooks Hooks, log *slog.Logger) (*Node, error) {
	n := &Node{bus: b, hooks: hooks, log: log, futures: futureTopics{}}
	mapErr := n.start(s, log)
	n.planner.network = sync.OnceValues(func() (*policy.Network, error) { return weights.Policy(s.PolicyWeights) })
	var pointsErr error
	gridErr := n.planner.topics.advertise(b)
	n.pointsTopic, pointsErr = b.Advertise("gswam/map/points", new(msgs.PointCloud2))
	if err := errors.Join(mapErr, gridErr, pointsErr, n.Configure(s), n.openStartMap(s.StartMap)); err != nil {
		return nil, err
	}
	return n, errors.Join(
		bus.On(b, "gswam/observation", func(o *msgs.Observation) { n.observations = latest(n.observations, o); n.join() }),
		bus.On(b, "gswam/actions", func(a *msgs.ActorActions) {
			n.actions, n.newestActions = latest(n.actions, a), a
			n.offer(nil)
			n.join()
		}),
	)
}

// Configure applies changed settings.
func (n *Node) Configure(s Settings) error {
	s.Horizons = slices.Compact(slices.Sorted(slices.Values(s.Horizons)))
	if err := n.futures.advertise(n.bus, s.Horizons); err != nil {
		return err
	}
	n.settings = s
	n.offer(nil)
	return nil
}

// Serve offers the what-if services and gswam/save_map on the bus that the node was started on.
func (n *Node) Serve(b bus.Node) error {
	n.service = b
	return errors.Join(
		n.desk.open(b),
		bus.Answer(b, "gswam/save_map", func(*msgs.TriggerRequest) *msgs.TriggerResponse {
			path, err := n.saveMap()
			if err != nil {
				return &msgs.TriggerResponse{Message: err.Error()}
			}
			return &msgs.TriggerResponse{Success: true, Message: path}
		}),
	)
}

// latest appends message to a short list, from which the oldest give way.
func latest[T any](waiting []T, message T) []T {
	const mostWaiting = 8
	return append(waiting[max(len(waiting)+1-mostWaiting, 0):], message)
}

// join handles the newest observation whose actions have come, and forgets all before it.
func (n *Node) join() {
	for i, o := range slices.Backward(n.observations) {
		j := slices.IndexFunc(n.actions, func(a *msgs.ActorActions) bool { return a.Header.Stamp == o.Tracks.Header.Stamp })
		if j >= 0 {
			actions := n.actions[j]
			n.observations, n.actions = slices.Delete(n.observations, 0, i+1), slices.Delete(n.actions, 0, j+1)
			n.step(o, actions)
			return
		}
	}
}
