package bus

import (
	"fmt"
	"slices"

	"gswam/msgs"
	"gswam/msgs/pixels/video"
)

// Queue holds the messages that wait for one handler.
type Queue struct {
	node      *Local
	prototype msgs.Message // nil if only Put feeds the queue
	handle    func(msgs.Message)
	depth     int
	waiting   int
	traffic   Traffic
}

// Queue returns a subscription to topic that is fed by Put, and not by the network's publishers.
func (l *Local) Queue(topic, resolved string, handle func(msgs.Message)) *Queue {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	queue := &Queue{node: l, handle: handle, depth: QoSOf(topic).Depth, traffic: Traffic{Topic: topic, Resolved: resolved}}
	l.queues = append(l.queues, queue)
	return queue
}

// Put hands over a message from outside the network, and counts those lost since the last.
func (q *Queue) Put(message msgs.Message, lost uint64) {
	n := q.node.network
	n.mu.Lock()
	defer n.mu.Unlock()
	q.traffic.Lost += lost
	q.push(n.admit(), message)
}

func (q *Queue) push(at order, message msgs.Message) {
	q.traffic.Received++
	depth := q.depth
	if video.Packet(message) != nil {
		depth = videoDepth
	}
	if q.node.network.mode == Live && q.waiting >= depth {
		q.node.remove(slices.IndexFunc(q.node.jobs, func(j job) bool { return j.queue == q }))
		q.traffic.Dropped++
	}
	q.waiting++
	q.node.enqueue(job{at, q, func() { q.handle(message) }})
}

type publisher struct {
	node      *Local
	topic     string
	prototype msgs.Message
	latched   msgs.Message
}

func (p *publisher) Publish(message msgs.Message) error {
	if !sameType(message, p.prototype) {
		return fmt.Errorf("%s carries %T, not %T", p.topic, p.prototype, message)
	}
	n := p.node.network
	n.mu.Lock()
	defer n.mu.Unlock()
	var at order
	if n.mode == Lockstep && p.node.current != nil {
		p.node.published++
		at = append(slices.Clip(p.node.current), p.node.published)
	} else {
		at = n.admit()
	}
	if n.closed {
		return ErrClosed
	}
	if QoSOf(p.topic).Latched {
		p.latched = message
	}
	for _, node := range n.nodes {
		for i, queue := range node.queues {
			if p.reaches(queue) {
				// Each delivery has an order of its own, so that what they cause never ties.
				queue.push(append(slices.Clip(at), uint64(slices.Index(n.nodes, node)), uint64(i)), message)
			}
		}
	}
	return nil
}

func (p *publisher) Wanted() bool {
	n := p.node.network
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.nodes, func(node *Local) bool { return slices.ContainsFunc(node.queues, p.reaches) })
}

func (p *publisher) reaches(queue *Queue) bool {
	return queue.traffic.Topic == p.topic && sameType(queue.prototype, p.prototype)
}
