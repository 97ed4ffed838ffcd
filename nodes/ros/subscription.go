//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"path"
	"slices"
	"strings"
	"time"
	"unsafe"

	"gswam/msgs"
	"gswam/nodes/bus"
)

// leastDepth keeps the middleware from dropping what the node's own queue would, so that its losses are the network's.
const leastDepth = 4

// maxSenders bounds the memory spent on publishers that have long gone.
const maxSenders = 1000

func (n *node) Subscribe(topic string, prototype msgs.Message, handle func(msgs.Message)) error {
	resolved, err := n.resolve(topic)
	if err != nil {
		return err
	}
	n.process.mu.Lock()
	ownName, own := n.process.own[resolved]
	n.process.mu.Unlock()
	if own {
		return n.Local.Subscribe(ownName, prototype, handle)
	}
	qos := bus.QoSOf(topic)
	queue := n.Queue(resolved, qos, handle)
	qos.Depth = max(qos.Depth, leastDepth)
	if path.Base(topic) == "camera_info" {
		n.alsoLatched(topic, resolved, prototype, queue)
	}
	return n.receive(topic, prototype, qos, n.reliable(topic, prototype), queue.Put)
}

// reliable reports whether to subscribe reliably, which hears nothing from a best-effort publisher.
func (n *node) reliable(topic string, prototype msgs.Message) bool {
	switch prototype.(type) {
	case *msgs.Image, *msgs.CompressedImage:
		return n.reliableCamera
	case *msgs.TFMessage:
		return true
	default:
		return strings.HasPrefix(topic, "gswam/")
	}
}

// alsoLatched adds a latched subscription once a latching publisher appears, as only that hears what was sent before.
// Made sooner, it would have every other driver warn of incompatible QoS.
func (n *node) alsoLatched(topic, resolved string, prototype msgs.Message, queue *bus.Queue) {
	subscribed := false
	n.Every(time.Second/2, func() {
		if subscribed {
			return
		}
		err := try("list the publishers of "+resolved, func() status {
			var list C.rmw_topic_endpoint_info_array_t
			code := C.rcl_get_publishers_info_by_topic(n.rcl, allocator(), cString(resolved), false, &list)
			subscribed = slices.ContainsFunc(unsafe.Slice(list.info_array, list.size), func(info C.rmw_topic_endpoint_info_t) bool {
				return info.qos_profile.durability == C.RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL
			})
			return max(code, C.rmw_topic_endpoint_info_array_fini(&list, allocator()))
		})
		if err == nil && subscribed {
			err = n.receive(topic, prototype, bus.QoS{Depth: 1, Latched: true}, true, queue.Put)
		}
		if err != nil {
			n.log.Warn("a latched calibration may be missed", "cause", err)
		}
	})
}

// receive calls deliver, on another goroutine, with each message on topic and the number lost before it.
func (n *node) receive(topic string, prototype msgs.Message, qos bus.QoS, reliable bool, deliver func(m msgs.Message, lost uint64)) error {
	support, err := messageSupport(prototype)
	if err != nil {
		return err
	}
	subscription, options := handle[C.rcl_subscription_t](), C.rcl_subscription_get_default_options()
	options.qos = profile(qos)
	if !reliable {
		options.qos.reliability = C.RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT
	}
	err = n.process.acquire("subscribe to "+topic,
		func() status { return C.rcl_subscription_init(subscription, n.rcl, support, cString(topic), &options) },
		func() status { return C.rcl_subscription_fini(subscription, n.rcl) })
	if err != nil {
		return err
	}
	buffer, senders := newSerialized(), sequences{}
	return n.watch(func(set *C.rcl_wait_set_t) status { return C.rcl_wait_set_add_subscription(set, subscription, nil) }, func() error {
		var info C.rmw_message_info_t
		var code status
		err := try("receive "+topic, func() status {
			code = C.rcl_take_serialized_message(subscription, buffer.rcl, &info, nil)
			return code
		})
		if code == C.RCL_RET_SUBSCRIPTION_TAKE_FAILED { // A publisher came or went.
			return nil
		}
		if err != nil {
			return err
		}
		message, err := buffer.decode(prototype.TypeName())
		if err == nil {
			deliver(message, senders.skipped(info.publisher_gid, uint64(info.publication_sequence_number)))
		}
		return err
	})
}

// sequences holds the last sequence number heard from each publisher.
type sequences map[C.rmw_gid_t]uint64

// skipped records number and returns how many of sender's messages went missing just before it.
func (s sequences) skipped(sender C.rmw_gid_t, number uint64) uint64 {
	last, known := s[sender]
	if len(s) > maxSenders {
		clear(s)
	}
	s[sender] = number
	if !known || number <= last { // Middleware that does not count gives a constant.
		return 0
	}
	return number - last - 1
}
