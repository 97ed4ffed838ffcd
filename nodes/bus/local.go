package bus

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"gswam/msgs"
)

// order is a job's place in a total order that does not depend on timing. It is the number of the input that caused
// the job, followed, for each handler on the way, by the message's index among those that the handler published.
type order []uint64

// job is one call that a node has yet to make.
type job struct {
	order order
	queue *Queue // nil unless the job handles a message
	call  func()
}

type service struct {
	prototype msgs.Message
	answer    Responder
}

// Responder answers a request on the caller's goroutine. It fails only when the network has stopped.
type Responder func(request msgs.Message) (msgs.Message, error)

// Local is a Node of a Network. The network's mutex guards its fields.
type Local struct {
	network    *Network
	queues     []*Queue
	publishers []*publisher
	jobs       []job  // sorted by order
	current    order  // of the running job, or nil
	published  uint64 // by the running job
}

// Subscribe implements Bus.
func (l *Local) Subscribe(topic string, prototype msgs.Message, handle func(msgs.Message)) error {
	queue := l.Queue(topic, topic, handle)
	n := l.network
	n.mu.Lock()
	defer n.mu.Unlock()
	queue.prototype = prototype
	for _, node := range n.nodes {
		for _, p := range node.publishers {
			if p.latched != nil && p.reaches(queue) {
				n.inputs++
				queue.push(order{n.inputs}, p.latched)
			}
		}
	}
	return nil
}

// Advertise implements Bus.
func (l *Local) Advertise(topic string, prototype msgs.Message) (Publisher, error) {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	p := &publisher{node: l, topic: topic, prototype: prototype}
	l.publishers = append(l.publishers, p)
	return p, nil
}

// Serve implements Node.
func (l *Local) Serve(name string, prototype msgs.Message, answer func(msgs.Message) msgs.Message) error {
	return l.serve(name, prototype, l.InTurn(answer))
}

// ServeAside implements Node.
func (l *Local) ServeAside(name string, prototype msgs.Message, answer func(msgs.Message) msgs.Message) error {
	return l.serve(name, prototype, Aside(answer))
}

// InTurn returns a responder that waits for its turn among the node's handlers.
func (l *Local) InTurn(answer func(msgs.Message) msgs.Message) Responder {
	return func(request msgs.Message) (msgs.Message, error) {
		var response msgs.Message
		if err := l.Do(func() { response = answer(request) }); err != nil {
			return nil, err
		}
		return response, nil
	}
}

// Aside returns a responder that answers at once.
func Aside(answer func(msgs.Message) msgs.Message) Responder {
	return func(request msgs.Message) (msgs.Message, error) { return answer(request), nil }
}

func (l *Local) serve(name string, prototype msgs.Message, answer Responder) error {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	if _, taken := l.network.services[name]; taken {
		return fmt.Errorf("two nodes serve %s", name)
	}
	l.network.services[name] = service{prototype, answer}
	return nil
}

// Every implements Node.
func (l *Local) Every(period time.Duration, tick func()) {
	if l.network.mode == Lockstep {
		return
	}
	l.network.running.Go(func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ticks:
				_ = l.Do(tick) // It fails only when the network stops.
			case <-l.network.stop:
				return
			}
		}
	})
}

// Now implements Node with the wall clock.
func (l *Local) Now() msgs.Time { return msgs.TimeFromNanos(time.Now().UnixNano()) }

// Traffic implements Node.
func (l *Local) Traffic() []Traffic {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	traffic := make([]Traffic, len(l.queues))
	for i, queue := range l.queues {
		traffic[i] = queue.traffic
	}
	return traffic
}

// Do runs call in turn with the node's handlers and waits for it. A handler must not call it.
func (l *Local) Do(call func()) error {
	n, done := l.network, make(chan struct{})
	n.mu.Lock()
	l.enqueue(job{order: n.admit(), call: func() { call(); close(done) }})
	n.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-n.stop:
		return ErrClosed
	}
}

func (l *Local) run() {
	n := l.network
	n.mu.Lock()
	defer n.mu.Unlock()
	for !n.closed {
		if !n.mayRun(l) {
			n.changed.Wait()
			continue
		}
		next := l.jobs[0]
		l.remove(0)
		l.current, l.published = next.order, 0
		n.mu.Unlock()
		next.call()
		n.mu.Lock()
		l.current = nil
		n.changed.Broadcast()
	}
}

func (l *Local) enqueue(j job) {
	at := len(l.jobs)
	for at > 0 && slices.Compare(l.jobs[at-1].order, j.order) > 0 {
		at--
	}
	l.jobs = slices.Insert(l.jobs, at, j)
	l.network.changed.Broadcast()
}

func (l *Local) remove(at int) {
	if queue := l.jobs[at].queue; queue != nil {
		queue.waiting--
	}
	l.jobs = slices.Delete(l.jobs, at, at+1)
}

// earliest returns the order of the node's first unfinished job, or nil if it is idle.
func (l *Local) earliest() order {
	if l.current == nil && len(l.jobs) > 0 {
		return l.jobs[0].order
	}
	return l.current
}

// feeds reports whether other subscribes to anything that l publishes.
func (l *Local) feeds(other *Local) bool {
	return slices.ContainsFunc(l.publishers, func(p *publisher) bool { return slices.ContainsFunc(other.queues, p.reaches) })
}

func sameType(a, b msgs.Message) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }
