package bus

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gswam/msgs"
)

// Mode says what a Network does when its nodes cannot keep up.
type Mode int

const (
	// Live drops the oldest waiting message of a full queue, and never blocks a publisher.
	Live Mode = iota
	// Lockstep drops nothing and blocks the source instead. Nodes run side by side, yet
	// each sees its messages in the same order on every run.
	//
	// A source is a node that subscribes to nothing. Any other node must publish
	// only from within its handlers.
	Lockstep
)

// inputsInFlight bounds a lockstep network's memory: a few frames of images and calibrations.
const inputsInFlight = 16

// ErrClosed is returned by a Network that has been closed.
var ErrClosed = errors.New("the bus is closed")

// Network joins nodes in one process. Messages pass as pointers, and each node has a goroutine.
type Network struct {
	mode    Mode
	running sync.WaitGroup
	stop    chan struct{}

	mu       sync.Mutex
	changed  *sync.Cond
	nodes    []*Local
	services map[string]service
	inputs   uint64 // how many jobs came from outside any handler
	closed   bool
}

// NewNetwork returns a network without nodes.
func NewNetwork(mode Mode) *Network {
	n := &Network{mode: mode, stop: make(chan struct{}), services: map[string]service{}}
	n.changed = sync.NewCond(&n.mu)
	return n
}

// Node adds a node, which handles messages from now on.
func (n *Network) Node() *Local {
	node := &Local{network: n}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nodes = append(n.nodes, node)
	n.running.Go(node.run)
	return node
}

// Drain waits until every message published so far, and all that it causes, has been handled.
func (n *Network) Drain() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for !n.closed && slices.ContainsFunc(n.nodes, func(node *Local) bool { return node.earliest() != nil }) {
		n.changed.Wait()
	}
}

// Close discards waiting messages and returns once no handler runs. It may be called again, but not by a handler.
func (n *Network) Close() {
	n.mu.Lock()
	if !n.closed {
		n.closed = true
		close(n.stop)
		n.changed.Broadcast()
	}
	n.mu.Unlock()
	n.running.Wait()
}

// Call sends request to the service name and waits for the answer. A handler must not call it.
func (n *Network) Call(name string, request msgs.Message) (msgs.Message, error) {
	n.mu.Lock()
	served, found := n.services[name]
	n.mu.Unlock()
	if !found || !sameType(served.prototype, request) {
		return nil, fmt.Errorf("no node serves %T at %s", request, name)
	}
	return served.answer(request)
}

// admit returns the order of a new job from outside any handler, once there is room for it.
func (n *Network) admit() order {
	for n.mode == Lockstep && !n.closed && slices.ContainsFunc(n.nodes, n.lagging) {
		n.changed.Wait()
	}
	n.inputs++
	return order{n.inputs}
}

func (n *Network) lagging(node *Local) bool {
	earliest := node.earliest()
	return earliest != nil && earliest[0]+inputsInFlight <= n.inputs+1
}

// mayRun reports whether no job earlier than node's first can still reach it.
// The earliest job of the whole network always may, so lockstep cannot deadlock.
func (n *Network) mayRun(node *Local) bool {
	if len(node.jobs) == 0 || n.mode == Live {
		return len(node.jobs) > 0
	}
	upstream := []*Local{node}
	for i := 0; i < len(upstream); i++ {
		for _, other := range n.nodes {
			if slices.Contains(upstream, other) || !other.feeds(upstream[i]) {
				continue
			}
			if earliest := other.earliest(); earliest != nil && slices.Compare(earliest, node.jobs[0].order) < 0 {
				return false
			}
			upstream = append(upstream, other)
		}
	}
	return true
}
