// Package ros is the bus over ROS 2. It calls rcl, the C client library, so the user's own middleware does the rest.
//
// It needs cgo and the build tag ros, which the ament package sets. Without the tag, Open says so.
package ros

import (
	"log/slog"

	"gswam/nodes/bus"
	"gswam/nodes/parameters"
)

// Process is this program's place in the ROS graph. Its nodes pass their own topics to each other as pointers.
type Process interface {
	// Node adds a node with the given default name.
	Node(name string) (Node, error)
	// Close stops the nodes and leaves the graph.
	Close() error
}

// Node is a node of the ROS graph.
type Node interface {
	bus.Node
	// Name returns the node's name with its namespace, after remapping.
	Name() string
	// Log returns a logger that writes to the console and /rosout, and throttles repeated warnings.
	Log() *slog.Logger
	// Overrides returns the parameter values that the command line and its files hold, for any node.
	Overrides() []parameters.Override
	// UseSimTime has Now follow /clock, or the wall clock.
	UseSimTime(on bool) error
	// SetImageReliability has later subscriptions to images be "reliable" or "best_effort"; otherwise they follow the camera.
	SetImageReliability(reliability string)
	// Do runs call in turn with the node's handlers and waits for it.
	Do(call func()) error
}
