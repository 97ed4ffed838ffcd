// Package bus carries messages between nodes, in one process or over ROS 2.
package bus

import (
	"errors"
	"log/slog"
	"time"

	"gswam/msgs"
)

// Bus is one node's connection. Topic names are relative, as in ROS.
//
// A node's handlers run one at a time, so a node needs no locks. A published
// message is shared, not copied: nobody may change it afterwards.
type Bus interface {
	// Subscribe calls handle with each message on topic that has the type of prototype.
	Subscribe(topic string, prototype msgs.Message, handle func(msgs.Message)) error
	// Advertise announces that this node publishes the type of prototype on topic.
	Advertise(topic string, prototype msgs.Message) (Publisher, error)
}

// Publisher sends on one topic.
type Publisher interface {
	// Publish sends message to every subscriber.
	Publish(message msgs.Message) error
	// Wanted reports whether anyone subscribes, so that unwanted work can be skipped.
	Wanted() bool
}

// Node is a Bus that also answers requests and keeps time.
// But for those of ServeAside, its callbacks never run at the same time as the node's handlers.
type Node interface {
	Bus
	// Serve answers each request to the service name, whose requests have the type of prototype.
	Serve(name string, prototype msgs.Message, answer func(request msgs.Message) msgs.Message) error
	// ServeAside is Serve for an answer that is safe on any goroutine. Requests wait neither for the handlers nor for each other.
	ServeAside(name string, prototype msgs.Message, answer func(request msgs.Message) msgs.Message) error
	// Every calls tick once a period of wall time. In lockstep it never does, as no result may depend on that time.
	Every(period time.Duration, tick func())
	// Now returns the time on the clock that stamps messages, which may be a simulated one.
	Now() msgs.Time
	// Traffic returns the counters of each subscription. Any goroutine may call it.
	Traffic() []Traffic
}

// Traffic counts the messages of one subscription.
type Traffic struct {
	// Topic is the name that the node subscribed by, and Resolved what its namespace and remapping made of that.
	Topic, Resolved string
	// Received counts those that reached the node, and Dropped those that a newer one replaced before they were handled.
	Received, Dropped uint64
	// Lost were sent but never reached the node.
	Lost uint64
}

// ErrNotInstalled is returned for a message type whose ROS package is absent.
var ErrNotInstalled = errors.New("its package is not installed")

// Pointer is the message type that points to M.
type Pointer[M any] interface {
	*M
	msgs.Message
}

// Send publishes message from a handler, which has nobody to return an error to.
func Send(p Publisher, message msgs.Message, log *slog.Logger) {
	if err := p.Publish(message); err != nil && !errors.Is(err, ErrClosed) {
		log.Error("cannot publish", "type", message.TypeName(), "cause", err)
	}
}

// On subscribes handle to the messages of its own type on topic.
func On[M any, P Pointer[M]](b Bus, topic string, handle func(P)) error {
	return b.Subscribe(topic, P(new(M)), func(message msgs.Message) { handle(message.(P)) })
}

// Answer serves the requests of answer's own type at the service name.
func Answer[M any, P Pointer[M], R msgs.Message](n Node, name string, answer func(P) R) error {
	return n.Serve(name, P(new(M)), func(request msgs.Message) msgs.Message { return answer(request.(P)) })
}

// AnswerAside is Answer by ServeAside.
func AnswerAside[M any, P Pointer[M], R msgs.Message](n Node, name string, answer func(P) R) error {
	return n.ServeAside(name, P(new(M)), func(request msgs.Message) msgs.Message { return answer(request.(P)) })
}
