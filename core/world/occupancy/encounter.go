package occupancy

import (
	"math"

	"gswam/core/geom"
)

// other is an actor, sampled at a sweeper's stops.
type other struct {
	Track
	half    geom.Vec3
	radiusM float64
	poses   []planarPose
	spreads []Covariance
	// reachesM is how far from its centre it may be at each stop, with its uncertainty, and movesM how far it moves in each leg.
	reachesM, movesM []float64
}

func newOther(a Actor, stops []stop) other {
	o := other{Track: a.Track, half: geom.V(a.SizeM.X/2, a.SizeM.Y/2, 0)}
	o.radiusM = o.half.Norm()
	for i, s := range stops {
		w := a.Path.At(s.timeS)
		o.poses, o.spreads = append(o.poses, poseOf(w.Place)), append(o.spreads, w.Covariance)
		o.reachesM = append(o.reachesM, (sigmas-1)*math.Sqrt(max(w.XX+w.YY, 0)))
		if i > 0 {
			o.movesM = append(o.movesM, o.poses[i-1].MoveM(w.Place, o.radiusM))
		}
	}
	return o
}

// encounter is the candidate's passing of one actor.
type encounter struct {
	*Sweeper
	actor *other
	// chance is the greatest, at any one time, that the two overlap.
	chance float64
}

// sweepActors notes the nearest actor and the first contact, and returns the probability of missing them all.
func (w *Sweeper) sweepActors(first, last int) (missed float64) {
	fastestM := 0.0
	for i := first; i < last; i++ {
		fastestM = max(fastestM, w.poses[i].MoveM(w.poses[i+1].Place, w.Body.radiusM))
	}
	missed = 1
	for n := range w.others {
		e := encounter{Sweeper: w, actor: &w.others[n]}
		beforeM := e.lookAt(first, fastestM)
		for i := first; i < last; i++ {
			legM := fastestM + e.actor.movesM[i]
			afterM := e.lookAt(i+1, legM)
			e.bisect(i, 0, 1, beforeM, afterM, legM)
			beforeM = afterM
		}
		missed *= 1 - e.chance*e.actor.Existence
	}
	return missed
}

// lookAt is look at a stop, unless the actor is so far that it does not matter within slackM of there.
func (e *encounter) lookAt(stop int, slackM float64) float64 {
	own, its := &e.poses[stop], &e.actor.poses[stop]
	x, y := its.X-own.X, its.Y-own.Y
	if gapM := math.Sqrt(x*x+y*y) - e.Body.radiusM - e.actor.radiusM; gapM > e.actor.reachesM[stop] && gapM > e.result.ToActorsM+slackM/2 {
		return gapM
	}
	return e.look(own, its, stop, e.stops[stop].timeS)
}

// bisect looks within a part of a leg until the gap there cannot be far under the least so far, nor hide an earlier contact.
func (e *encounter) bisect(leg int, from, to, fromM, toM, legM float64) {
	const toleranceM = 0.03
	moveM := legM * (to - from)
	if (fromM+toM-moveM)/2 > e.result.ToActorsM/2 || moveM < 2*toleranceM || e.timeInLeg(leg, from) >= e.result.ContactS && e.result.ToActorsM == 0 {
		return
	}
	middle := (from + to) / 2
	own, its := poseOf(e.poses[leg].Lerp(e.poses[leg+1].Place, middle)), poseOf(e.actor.poses[leg].Lerp(e.actor.poses[leg+1].Place, middle))
	middleM := e.look(&own, &its, leg+1, e.timeInLeg(leg, middle))
	e.bisect(leg, from, middle, fromM, middleM, legM)
	e.bisect(leg, middle, to, middleM, toM, legM)
}

// look notes the gap and the chance of overlap at one time, and returns a lower bound of the gap.
// Both come from the separating axes of the two boxes; the exact gap is worked out only if it may be the least.
func (e *encounter) look(own, its *planarPose, stop int, timeS float64) float64 {
	ownHalf, itsHalf := e.Body.half, e.actor.half
	x, y := own.apply(e.Body.centre.X, e.Body.centre.Y)
	x, y = its.X-x, its.Y-y
	cos, sin := math.Abs(own.cos*its.cos+own.sin*its.sin), math.Abs(own.cos*its.sin-own.sin*its.cos)
	axes := [4]struct{ x, y, halfM float64 }{
		{own.cos, own.sin, ownHalf.X + cos*itsHalf.X + sin*itsHalf.Y}, {-own.sin, own.cos, ownHalf.Y + sin*itsHalf.X + cos*itsHalf.Y},
		{its.cos, its.sin, itsHalf.X + cos*ownHalf.X + sin*ownHalf.Y}, {-its.sin, its.cos, itsHalf.Y + sin*ownHalf.X + cos*ownHalf.Y},
	}
	var gapsM [4]float64
	for i := range axes {
		if gapM := math.Abs(axes[i].x*x+axes[i].y*y) - axes[i].halfM; gapM > 0 {
			gapsM[i] = gapM
		}
	}
	boundM := math.Sqrt(max(gapsM[0]*gapsM[0]+gapsM[1]*gapsM[1], gapsM[2]*gapsM[2]+gapsM[3]*gapsM[3]))
	if boundM <= e.actor.reachesM[stop] {
		var chances [4]float64
		for i, a := range axes {
			chances[i] = chanceWithin(a.x*x+a.y*y, a.halfM, math.Sqrt(e.actor.spreads[stop].along(a.x, a.y)))
		}
		e.chance = max(e.chance, min(chances[0]*chances[1], chances[2]*chances[3]))
	}
	const resolutionM = 0.005
	r := &e.result
	if boundM > 0 && boundM > r.ToActorsM-resolutionM || r.ToActorsM == 0 && timeS >= r.ContactS {
		return boundM
	}
	gapM := e.Body.outline.gapToBox(own, its, itsHalf)
	if gapM < r.ToActorsM || gapM == 0 {
		r.ToActorsM, r.NearestActor = gapM, e.actor.ID
	}
	if gapM == 0 {
		r.ContactS = min(r.ContactS, timeS)
	}
	return gapM
}
