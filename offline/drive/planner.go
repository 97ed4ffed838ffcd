package drive

import (
	"math"

	"gswam/core/geom"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// The planner's candidates: each steers for a line beside the lane's middle, and holds an acceleration.
// launch/example_planner.py is the same planner as a ROS node.
var (
	offsetsM            = []float64{0, -0.6, 0.6, 1.2, 3.2}
	accelerationsMPerS2 = []float64{2, 1, 0, -0.7, -1.5, -2.5, -4, -hardestBrakeMPerS2}
)

const (
	stepS, steps = 0.1, 30
	// The car must be able to stop before unknown space, with firm brakes after a delay.
	hardestBrakeMPerS2, firmBrakeMPerS2, delayS = 7.0, 5.0, 0.3
	tightestPerM                                = 0.2
	// The outline that is checked is longer and wider than the car by these margins.
	frontMarginM, sideMarginM = 1.0, 0.1
	// The car leaves its lane only at passingMPerS, and where the whole way is seen and a collision is unlikely.
	laneEdgeM, passingMPerS, passingProbability = 1.5, 5.0, 0.2
	// It passes things at up to closeMPerS, and perGap more for each metre between.
	closeMPerS, perGap = 4, 3
)

// whatIf answers a batch of candidates.
type whatIf func(*msgs.WhatIfBatchRequest) *msgs.WhatIfBatchResponse

// planner follows the line on which it first found itself.
type planner struct {
	cruiseMPerS   float64
	laneFromWorld *geom.Pose
	offsetM       float64 // of the last choice
	last          command
	// The last request's poses, its answer, and the index of the candidate chosen, or -1.
	poses  []float32
	answer *msgs.WhatIfBatchResponse
	chosen int
}

type candidate struct {
	first            command
	offsetM, travelM float64
	// safeS is how long it must stay on free ground.
	safeS float64
}

// plan returns the command for one frame. Without a valid prediction, it brakes.
func (p *planner) plan(actions *msgs.ActorActions, ask whatIf) command {
	p.chosen, p.answer, p.last.accelerationMPerS2 = -1, nil, -hardestBrakeMPerS2
	if actions == nil || !actions.Valid {
		return p.last
	}
	pose := occupancy.PlaceOf(convert.Pose(actions.Ego.Pose)).Pose()
	if p.laneFromWorld == nil {
		p.laneFromWorld = new(pose.Inverse())
	}
	now := state{occupancy.PlaceOf(p.laneFromWorld.Mul(pose)), max(0, actions.Ego.Twist.Linear.X)}
	request := &msgs.WhatIfBatchRequest{Header: actions.Header, Start: actions.Ego.Pose}
	for _, corner := range occupancy.Rectangle(-vehicle.RearM, vehicle.FrontM+frontMarginM, vehicle.WidthM+2*sideMarginM) {
		request.Footprint.Points = append(request.Footprint.Points, msgs.Point32{X: float32(corner.X), Y: float32(corner.Y)})
	}
	for step := range steps {
		request.Dt = append(request.Dt, float64(step+1)*stepS)
	}
	var candidates []candidate
	for _, offsetM := range offsetsM {
		for _, acceleration := range accelerationsMPerS2 {
			candidates = append(candidates, p.rollOut(now, offsetM, acceleration, &request.Poses))
		}
	}
	if p.poses, p.answer = request.Poses, ask(request); !p.answer.Success {
		return p.last
	}
	least := math.Inf(1)
	for i, c := range candidates {
		if cost := p.cost(c, i); cost < least {
			least, p.chosen = cost, i
		}
	}
	p.last, p.offsetM = candidates[p.chosen].first, candidates[p.chosen].offsetM
	return p.last
}

// rollOut drives a candidate by pure pursuit, and appends its poses as seen from now.
func (p *planner) rollOut(now state, offsetM, acceleration float64, poses *[]float32) candidate {
	c, s := candidate{offsetM: offsetM}, now
	sin, cos := math.Sincos(now.YawRad)
	topSpeed := p.cruiseMPerS
	if offsetM > laneEdgeM {
		topSpeed = min(topSpeed, passingMPerS)
	}
	for step := range steps {
		aheadM := max(5, 1.2*s.speedMPerS)
		bearingRad := math.Atan2(offsetM-s.Y, aheadM) - s.YawRad
		next := command{min(acceleration, max(-firmBrakeMPerS2/2, (topSpeed-s.speedMPerS)/delayS)), max(-tightestPerM, min(2*math.Sin(bearingRad)/aheadM, tightestPerM))}
		if s = s.after(next, stepS); step == 0 {
			c.first, c.safeS = next, 2*delayS+s.speedMPerS/(2*firmBrakeMPerS2)
		}
		x, y := s.X-now.X, s.Y-now.Y
		*poses = append(*poses, float32(cos*x+sin*y), float32(cos*y-sin*x), float32(s.YawRad-now.YawRad))
	}
	c.travelM = s.X - now.X
	return c
}

// cost is in metres of progress. If every candidate is unsafe, the least costly is the one that brakes hardest.
func (p *planner) cost(c candidate, i int) float64 {
	const unsafe, perProbability, perOffset, perChange, perExcess = 1000, 40, 1.5, 0.7, 2
	a := p.answer
	contactS, unknownS := float64(a.ContactDt[i]), float64(a.UnknownDt[i])
	leavesLane := c.offsetM > laneEdgeM && p.offsetM <= laneEdgeM
	if !math.IsInf(contactS, 1) || unknownS < c.safeS || leavesLane && (a.State[i] != msgs.ClearanceFree || a.CollisionProbability[i] > passingProbability) {
		return unsafe*(2+c.first.accelerationMPerS2/hardestBrakeMPerS2) - min(contactS, steps*stepS) + math.Abs(c.offsetM-p.offsetM)/10
	}
	// The closer it passes something, the slower it should go: a child may step out.
	gapM := float64(min(a.ToActors[i], a.ToStatic[i]))
	excessM := max(0, c.travelM-steps*stepS*(closeMPerS+perGap*gapM))
	return perProbability*float64(a.CollisionProbability[i]) + perExcess*excessM +
		perOffset*math.Abs(c.offsetM) + perChange*math.Abs(c.offsetM-p.offsetM) - c.travelM
}
