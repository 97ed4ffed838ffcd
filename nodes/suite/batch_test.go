package suite_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"gswam/msgs"
)

// batchOf asks about straight lines to each end, in a second.
func batchOf(actions *msgs.ActorActions, ends ...[2]float32) *msgs.WhatIfBatchRequest {
	request := &msgs.WhatIfBatchRequest{Header: actions.Header, Start: actions.Ego.Pose, Dt: []float64{0.5, 1}}
	for _, end := range ends {
		request.Poses = append(request.Poses, end[0]/2, end[1]/2, 0, end[0], end[1], 0)
	}
	return request
}

func (r *rig) askBatch(request *msgs.WhatIfBatchRequest) *msgs.WhatIfBatchResponse {
	return must(r.Call("gswam/what_if_batch", request)).(*msgs.WhatIfBatchResponse)
}

func TestABatchAgreesWithSingleRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, defaults)
		now, ends := r.tell(0, 10), [][2]float32{{3, 0}, {12, -12}, {-15, 0}, {40, 0}}
		batch := r.askBatch(batchOf(now, slices.Repeat(ends, 20)...))
		want := []uint8{msgs.ClearanceFree, msgs.ClearanceCollision, msgs.ClearanceUnknown, msgs.ClearanceCollision}
		if !slices.Equal(batch.State, slices.Repeat(want, 20)) || batch.FrameStamp != now.Header.Stamp {
			t.Fatalf("got %v, and %q", batch.State, batch.Message)
		}
		for i, end := range ends {
			request := straightOn(now, 0)
			request.Ego.Actions = []msgs.Action{move(1, float64(end[0]), float64(end[1]))}
			single, collides := r.ask(request).Least, want[i] == msgs.ClearanceCollision
			if single.State != want[i] || math.Abs(single.ToActors-float64(batch.ToActors[i]))+math.Abs(single.ToStatic-float64(batch.ToStatic[i])) > 0.05 {
				t.Errorf("to %v alone: %+v; in the batch: %v and %v m", end, single, batch.ToActors[i], batch.ToStatic[i])
			}
			if collides != (batch.ContactDt[i] < 1) || collides != (batch.CollisionProbability[i] > 0.5) || (i == 0) != (batch.UnknownDt[i] > 1) {
				t.Errorf("to %v: contact at %v s with a probability of %v, unknown at %v s", end, batch.ContactDt[i], batch.CollisionProbability[i], batch.UnknownDt[i])
			}
		}
		reacting := batchOf(now, ends...)
		if reacting.React = true; !slices.Equal(r.askBatch(reacting).State, want) {
			t.Errorf("with the actors reacting: %+v", r.askBatch(reacting))
		}

		for want, spoil := range map[string]func(*msgs.WhatIfBatchRequest){
			"0 steps":             func(q *msgs.WhatIfBatchRequest) { q.Dt = nil },
			"step 1 has dt 0.5":   func(q *msgs.WhatIfBatchRequest) { q.Dt[1] = 0.5 },
			"poses has 5 numbers": func(q *msgs.WhatIfBatchRequest) { q.Poses = q.Poses[:5] },
			"0 candidates":        func(q *msgs.WhatIfBatchRequest) { q.Poses = nil },
			"from 1 to 10000":     func(q *msgs.WhatIfBatchRequest) { q.Poses = make([]float32, 6*10001) },
			"from 1 to 64":        func(q *msgs.WhatIfBatchRequest) { q.Poses, q.React = make([]float32, 6*65), true },
			"1: a pose is not":    func(q *msgs.WhatIfBatchRequest) { q.Poses[8] = float32(math.NaN()) },
			"m long":              func(q *msgs.WhatIfBatchRequest) { q.Poses[0] = 1e6 },
			"start":               func(q *msgs.WhatIfBatchRequest) { q.Start.Position.X = math.Inf(1) },
		} {
			request := batchOf(now, ends...)
			spoil(request)
			if reply := r.askBatch(request); reply.Success || reply.State != nil || !strings.Contains(reply.Message, want) {
				t.Errorf("got %q, want %q", reply.Message, want)
			}
		}
		sideways := straightOn(now, 3, 0.1)
		if sideways.CameraName = "back"; !strings.Contains(r.ask(sideways).Message, `no camera "back"`) {
			t.Errorf("a camera that the rig lacks gives %q", r.ask(sideways).Message)
		}
	})
}

func TestWhatIfDoesNotWaitForTheMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, defaults)
		now := r.tell(0, 3)
		check(r.worldBus.Do(func() { // In its turn, this would never be answered.
			if reply := r.askBatch(batchOf(now, [2]float32{3, 0})); !reply.Success {
				t.Error(reply.Message)
			}
		}))
	})
}
