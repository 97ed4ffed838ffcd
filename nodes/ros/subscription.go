//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"errors"
	"time"
	"unsafe"

	"gswam/msgs"
	"gswam/nodes/bus"
)

const (
	// leastDepth is deep enough that only the node's own queue drops messages, so that any others are counted as lost in transport.
	leastDepth = 4
	// followPeriod is how often a camera's QoS is looked up.
	followPeriod = 200 * time.Millisecond
	// patience is how long a camera's topic may have no publisher before others like it are named.
	patience = 3 * time.Second
)

// delivery is the part of a subscription's QoS that must not exceed its publisher's, or the two do not match.
type delivery struct{ reliable, latched bool }

func (n *node) Subscribe(topic string, prototype msgs.Message, handle func(msgs.Message)) error {
	if _, err := messageSupport(prototype); err != nil {
		return err
	}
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
	in := n.newSubscriber(topic, prototype, n.Queue(topic, resolved, handle).Put)
	switch prototype.(type) {
	case *msgs.CameraInfo:
		in.follow(resolved, true)
	case *msgs.Image, *msgs.CompressedImage, *msgs.FFMPEGPacket, *msgs.CompressedVideo:
		if n.imageReliability == "reliable" {
			return in.open(delivery{reliable: true})
		} else if n.imageReliability != "best_effort" {
			in.follow(resolved, false)
		}
	case *msgs.Odometry:
	default: // TF and our own topics are always sent reliably.
		return in.open(delivery{reliable: true, latched: bus.QoSOf(topic).Latched})
	}
	return in.open(delivery{})
}

// subscriber is a subscription that can be opened anew with other QoS.
type subscriber struct {
	node      *node
	scope     *scope
	topic     string
	prototype msgs.Message
	// deliver is called, on a goroutine of its own, with each message and the number lost before it.
	deliver func(m msgs.Message, lost uint64)
	current delivery
	buffer  serialized
}

func (n *node) newSubscriber(topic string, prototype msgs.Message, deliver func(msgs.Message, uint64)) *subscriber {
	return &subscriber{node: n, scope: n.process.inner(), topic: topic, prototype: prototype, deliver: deliver, buffer: newSerialized()}
}

// follow keeps the subscription at the strongest QoS that all its publishers offer. Best effort matches every camera,
// but loses a whole image if one fragment is lost, and misses a calibration that was latched earlier.
func (in *subscriber) follow(resolved string, mayLatch bool) {
	started, hinted := time.Now(), false
	in.node.Every(followPeriod, func() {
		var publishers C.rmw_topic_endpoint_info_array_t
		offered, published := in.current, false
		err := try("list the publishers of "+resolved, func() status {
			code := C.rcl_get_publishers_info_by_topic(in.node.rcl, allocator(), cString(resolved), false, &publishers)
			if published = publishers.size > 0; published {
				offered = delivery{true, mayLatch}
			}
			for _, p := range unsafe.Slice(publishers.info_array, publishers.size) {
				offered.reliable = offered.reliable && p.qos_profile.reliability == C.RMW_QOS_POLICY_RELIABILITY_RELIABLE
				offered.latched = offered.latched && p.qos_profile.durability == C.RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL
			}
			return max(code, C.rmw_topic_endpoint_info_array_fini(&publishers, allocator()))
		})
		if _, isImage := in.prototype.(*msgs.Image); err == nil && isImage && !published && !hinted && time.Since(started) > patience {
			hinted = in.hint(resolved)
		}
		if err == nil && offered != in.current {
			err = errors.Join(in.scope.release(), in.open(offered))
		}
		if err != nil {
			in.node.log.Warn("cannot follow a camera's QoS", "cause", err)
		}
	})
}

func (in *subscriber) open(d delivery) error {
	support, err := messageSupport(in.prototype)
	if err != nil {
		return err
	}
	subscription, options := handle[C.rcl_subscription_t](), C.rcl_subscription_get_default_options()
	options.qos = profile(bus.QoS{Depth: max(bus.QoSOf(in.topic).Depth, leastDepth), Latched: d.latched})
	if !d.reliable {
		options.qos.reliability = C.RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT
	}
	err = in.scope.acquire("subscribe to "+in.topic,
		func() status {
			return C.rcl_subscription_init(subscription, in.node.rcl, support, cString(in.topic), &options)
		},
		func() status { return C.rcl_subscription_fini(subscription, in.node.rcl) })
	if err != nil {
		return err
	}
	in.current = d
	losses := newLossCounter(in.scope, subscription)
	return in.node.watch(in.scope, func(set *C.rcl_wait_set_t) status { return C.rcl_wait_set_add_subscription(set, subscription, nil) }, func() error {
		var info C.rmw_message_info_t
		taken, err := attempt("receive "+in.topic, C.RCL_RET_SUBSCRIPTION_TAKE_FAILED, func() status {
			return C.rcl_take_serialized_message(subscription, in.buffer.rcl, &info, nil)
		})
		if !taken {
			return err
		}
		message, err := in.buffer.decode(in.prototype.TypeName())
		if err == nil {
			in.deliver(message, losses.before(&info))
		}
		return err
	})
}
