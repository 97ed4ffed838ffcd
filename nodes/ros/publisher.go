//go:build ros

package ros

// #include "shim.h"
import "C"

import (
	"path"
	"sync"

	"gswam/msgs"
	"gswam/nodes/bus"
)

type publisher struct {
	local   bus.Publisher
	rcl     *C.rcl_publisher_t
	latched bool

	mu     sync.Mutex
	buffer []byte
}

func (n *node) Advertise(topic string, prototype msgs.Message) (bus.Publisher, error) {
	support, err := messageSupport(prototype)
	if err != nil {
		return nil, err
	}
	qos, options := bus.QoSOf(topic), C.rcl_publisher_get_default_options()
	options.qos = profile(qos)
	p := &publisher{rcl: handle[C.rcl_publisher_t](), latched: qos.Latched}
	err = n.process.acquire("publish "+topic,
		func() status { return C.rcl_publisher_init(p.rcl, n.rcl, support, cString(topic), &options) },
		func() status { return C.rcl_publisher_fini(p.rcl, n.rcl) })
	if err != nil {
		return nil, err
	}
	if !path.IsAbs(topic) { // An absolute topic, such as /tf, has other publishers too.
		n.process.mu.Lock()
		n.process.own[C.GoString(C.rcl_publisher_get_topic_name(p.rcl))] = topic
		n.process.mu.Unlock()
	}
	p.local, err = n.Local.Advertise(topic, prototype)
	return p, err
}

func (p *publisher) Publish(message msgs.Message) error {
	if err := p.local.Publish(message); err != nil || !p.latched && !p.heard() {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffer = msgs.Append(p.buffer[:0], message)
	return try("publish", func() status { return C.publish_bytes(p.rcl, (*C.uint8_t)(&p.buffer[0]), C.size_t(len(p.buffer))) })
}

func (p *publisher) Wanted() bool { return p.local.Wanted() || p.heard() }

func (p *publisher) heard() bool {
	var count C.size_t
	return C.rcl_publisher_get_subscription_count(p.rcl, &count) != C.RCL_RET_OK || count > 0
}
