package world

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"gswam/core/fault"
	"gswam/internal/parallel"
	"gswam/msgs"
	"gswam/nodes/bus"
)

const (
	// maxFrameAge is how long after its arrival a frame may answer what-if requests. By then its default predictions have run out.
	maxFrameAge = 3 * time.Second
	// stalestS is how far a request's stamp may be from that of the map.
	stalestS = 2
	// mostWaiting requests wait for their turn. Any more are refused at once.
	mostWaiting = 256
)

var errNoFrame = errors.New("no frame has reached the map yet")

// offered is what the node's goroutine has last handed to the desk. It never changes.
type offered struct {
	*Forecast
	// newestActions may be of a later frame, which has no observation.
	newestActions *msgs.ActorActions
	settings      Planning
	// The frame's arrival is kept by both clocks. Its stamp will not do, since a bag or a camera may keep another clock.
	// Simulated time may run faster than the wall's, and stops when its bag or simulator does.
	arrivedWall time.Time
	arrivedNode msgs.Time
}

// desk answers what-if requests on their own goroutines, so that they and the map never wait for each other.
type desk struct {
	clock   bus.Node
	offered atomic.Pointer[offered]
	turns   chan struct{}
	waiting atomic.Int32
}

func (d *desk) open(b bus.Node) error {
	d.clock, d.turns = b, make(chan struct{}, parallel.Workers())
	return errors.Join(
		bus.AnswerAside(b, "gswam/what_if", func(r *msgs.WhatIfRequest) *msgs.WhatIfResponse {
			response, err := answer(d, r.Header, func(o *offered) (*msgs.WhatIfResponse, error) { return o.whatIf(r, o.settings) })
			if err != nil {
				return &msgs.WhatIfResponse{Message: err.Error()}
			}
			return response
		}),
		bus.AnswerAside(b, "gswam/what_if_batch", func(r *msgs.WhatIfBatchRequest) *msgs.WhatIfBatchResponse {
			response, err := answer(d, r.Header, func(o *offered) (*msgs.WhatIfBatchResponse, error) { return o.Plan.WhatIfBatch(r, o.settings) })
			if err != nil {
				return &msgs.WhatIfBatchResponse{Message: err.Error()}
			}
			return response
		}),
	)
}

// offer hands the desk a new frame or, with nil, the node's newest actions and settings.
func (n *Node) offer(f *Forecast) {
	var next offered
	if last := n.desk.offered.Load(); last != nil {
		next = *last
	}
	if f != nil && n.service != nil {
		next.Forecast, next.arrivedWall, next.arrivedNode = f, time.Now(), n.service.Now()
	}
	next.newestActions, next.settings = n.newestActions, n.settings.Planning
	n.desk.offered.Store(&next)
}

// answer waits for a turn, and works on the frame that is then the latest.
func answer[R any](d *desk, header msgs.Header, work func(*offered) (*R, error)) (*R, error) {
	defer d.waiting.Add(-1)
	if d.waiting.Add(1) > mostWaiting {
		return nil, fmt.Errorf("over %d requests are waiting; put the candidates in one gswam/what_if_batch", mostWaiting)
	}
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	o := d.offered.Load()
	if err := o.checkFresh(d.clock.Now()); err != nil {
		return nil, err
	}
	switch own := o.Actions.Header; {
	case header.FrameID != own.FrameID:
		return nil, fmt.Errorf("the frame is %q and must be %q: copy the header of gswam/actions", header.FrameID, own.FrameID)
	case math.Abs(header.Stamp.Sub(own.Stamp).Seconds()) > stalestS:
		return nil, fmt.Errorf("the stamp is %.1f s from the map's, over the limit of %d: copy the header of a recent gswam/actions",
			header.Stamp.Sub(own.Stamp).Seconds(), stalestS)
	}
	return work(o)
}

// checkFresh returns why the map does not show the present, if it does not.
func (o *offered) checkFresh(now msgs.Time) error {
	if o.Forecast == nil {
		return errNoFrame
	}
	if age := max(time.Since(o.arrivedWall), now.Sub(o.arrivedNode)); age > maxFrameAge {
		return fmt.Errorf("the last frame arrived %.1f s ago, over the limit of %v; check the cameras and /diagnostics", age.Seconds(), maxFrameAge)
	}
	for _, actions := range []*msgs.ActorActions{o.newestActions, o.Actions} {
		switch {
		case actions.Valid:
		case len(actions.Faults) == 0:
			return errors.New("the latest prediction is flagged invalid; see /diagnostics")
		default:
			return errors.New("the latest prediction is flagged invalid: " + fault.Explain(actions.Faults))
		}
	}
	return nil
}
