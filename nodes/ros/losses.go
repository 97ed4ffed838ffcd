//go:build ros

package ros

// #include "shim.h"
import "C"

import "unsafe"

// maxSenders bounds the memory spent on publishers that have long gone.
const maxSenders = 1000

// lossCounter counts the messages that never reached a subscription. Fast DDS numbers messages, Cyclone DDS reports an event,
// and where both speak, the larger count holds.
type lossCounter struct {
	event   *C.rcl_event_t // nil if the middleware has none
	last    map[C.rmw_gid_t]uint64
	skipped uint64
	total   uint64
}

func newLossCounter(s *scope, subscription *C.rcl_subscription_t) *lossCounter {
	c := &lossCounter{event: handle[C.rcl_event_t](), last: map[C.rmw_gid_t]uint64{}}
	err := s.acquire("hear of lost messages",
		func() status {
			return C.rcl_subscription_event_init(c.event, subscription, C.RCL_SUBSCRIPTION_MESSAGE_LOST)
		},
		func() status { return C.rcl_event_fini(c.event) })
	if err != nil {
		c.event = nil
	}
	return c
}

// before returns how many messages went missing between the last one and this.
func (c *lossCounter) before(info *C.rmw_message_info_t) uint64 {
	number := uint64(info.publication_sequence_number)
	if last, known := c.last[info.publisher_gid]; known && number > last { // Middleware that does not count gives a constant.
		c.skipped += number - last - 1
	}
	if len(c.last) > maxSenders {
		clear(c.last)
	}
	c.last[info.publisher_gid] = number
	var reported C.rmw_message_lost_status_t
	if c.event != nil {
		_ = try("count lost messages", func() status { return C.rcl_take_event(c.event, unsafe.Pointer(&reported)) }) // It fails if none were.
	}
	earlier := c.total
	c.total = max(c.total, c.skipped, uint64(reported.total_count))
	return c.total - earlier
}
