package world

import (
	"cmp"
	"fmt"
	"math"

	"gswam/core/world/occupancy"
	"gswam/internal/parallel"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// Limits of a batch.
const (
	mostCandidates = 10_000
	mostPoses      = 1_000_000
	mostReacting   = 64
	// longestBatchM is the sum of the candidates' lengths, which the work follows.
	longestBatchM = 1_000_000
)

// WhatIfBatch checks each candidate of a request. It takes the request's frame and stamp on trust.
func (p *Plan) WhatIfBatch(r *msgs.WhatIfBatchRequest, s Planning) (*msgs.WhatIfBatchResponse, error) {
	q, err := p.query(r.Header, r.Footprint, r.Actors, s)
	if err != nil {
		return nil, err
	}
	start, err := q.inWorld(convert.Pose(r.Start))
	if err != nil {
		return nil, fmt.Errorf("start: %w", err)
	}
	count, err := countCandidates(r, q.Body.RadiusM())
	if err != nil {
		return nil, err
	}
	q.TimesS = []float64{q.offsetS}
	for _, dt := range r.Dt {
		q.TimesS = append(q.TimesS, q.offsetS+dt)
	}
	const perJob = 32
	jobs, size := (count+perJob-1)/perJob, perJob
	if r.React {
		jobs, size = count, 1
	}
	shared, origin := p.Sweeper(q.Query), occupancy.PlaceOf(start)
	clearances, failures := make([]occupancy.Clearance, count), make([]error, count)
	parallel.For(jobs, func(_, job int) {
		sweeper, candidate := shared.Fork(), make([]occupancy.Place, len(q.TimesS))
		for i := job * size; i < min((job+1)*size, count); i++ {
			place(candidate, origin, r.Poses[3*len(r.Dt)*i:])
			if r.React {
				var reacting occupancy.Query
				reacting, failures[i] = q.reactingTo(candidate)
				sweeper = p.Sweeper(reacting)
			}
			clearances[i] = sweeper.Sweep(candidate)
		}
	})
	return batchResponse(p.header.Stamp, clearances, q.offsetS), cmp.Or(failures...)
}

// countCandidates checks a request's poses, for a body that reaches radiusM from its origin.
func countCandidates(r *msgs.WhatIfBatchRequest, radiusM float64) (int, error) {
	if err := checkTimes(r.Dt, "step"); err != nil {
		return 0, fmt.Errorf("dt: %w", err)
	}
	count, most := len(r.Poses)/(3*len(r.Dt)), min(mostCandidates, mostPoses/len(r.Dt))
	if r.React {
		most = mostReacting
	}
	if len(r.Poses) != 3*len(r.Dt)*count {
		return 0, fmt.Errorf("poses has %d numbers, and needs x, y and yaw for each of the %d dt of each candidate", len(r.Poses), len(r.Dt))
	}
	if count == 0 || count > most {
		return 0, fmt.Errorf("there are %d candidates; give from 1 to %d", count, most)
	}
	totalM := 0.0
	for i := range count {
		var travelM float64
		var before occupancy.Place
		for poses := r.Poses[3*len(r.Dt)*i:][:3*len(r.Dt)]; len(poses) > 0; poses = poses[3:] {
			next := occupancy.Place{X: float64(poses[0]), Y: float64(poses[1]), YawRad: float64(poses[2])}
			travelM, before = travelM+before.MoveM(next, radiusM), next
		}
		if err := checkTravel(travelM); err != nil {
			return 0, fmt.Errorf("candidate %d: %w", i, err)
		}
		totalM += travelM
	}
	if totalM > longestBatchM {
		return 0, fmt.Errorf("the candidates are %.0f m long in all, over the limit of %d", totalM, longestBatchM)
	}
	return count, nil
}

// place fills candidate with origin, and then with poses that are given in its frame.
func place(candidate []occupancy.Place, origin occupancy.Place, poses []float32) {
	sin, cos := math.Sincos(origin.YawRad)
	candidate[0] = origin
	for i := range candidate[1:] {
		x, y, yawRad := float64(poses[3*i]), float64(poses[3*i+1]), float64(poses[3*i+2])
		candidate[i+1] = occupancy.Place{X: origin.X + cos*x - sin*y, Y: origin.Y + sin*x + cos*y, YawRad: origin.YawRad + yawRad}
	}
}

func batchResponse(stamp msgs.Time, clearances []occupancy.Clearance, offsetS float64) *msgs.WhatIfBatchResponse {
	r := &msgs.WhatIfBatchResponse{Success: true, FrameStamp: stamp}
	for _, c := range clearances {
		r.State, r.NearestActor = append(r.State, clearanceStates[c.State()]), append(r.NearestActor, c.NearestActor)
		r.ToActors, r.ToStatic, r.ToUnknown = append(r.ToActors, float32(c.ToActorsM)), append(r.ToStatic, float32(c.ToStaticM)), append(r.ToUnknown, float32(c.ToUnknownM))
		r.ContactDt, r.UnknownDt = append(r.ContactDt, float32(c.ContactS-offsetS)), append(r.UnknownDt, float32(c.UnknownS-offsetS))
		r.CollisionProbability = append(r.CollisionProbability, float32(c.Probability))
	}
	return r
}
