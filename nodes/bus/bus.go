// Package bus carries messages between nodes, in one process or over ROS 2.
package bus

import "gswam/msgs"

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
