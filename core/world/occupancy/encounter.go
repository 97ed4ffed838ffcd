package occupancy

import (
	"math"

	"gswam/core/geom"
)

// likelySigmas is how far out a chance of overlap is still counted: about one in a thousand.
const likelySigmas = 3.1

// other is an actor, sampled at a sweeper's stops.
type other struct {
	Track
	half    geom.Vec3
	radiusM float64
	poses   []planarPose
	spreads []Covariance
	// reachM is how far from its path it may be, with its uncertainty, and fastestM how far it moves in any leg.
	reachM, fastestM float64
}

func newOther(a Actor, stops []stop) other {
	o := other{Track: a.Track, half: geom.V(a.SizeM.X/2, a.SizeM.Y/2, 0)}
	o.radiusM = o.half.Norm()
	for i, s := range stops {
		w := a.Path.At(s.timeS)
		o.poses, o.spreads = append(o.poses, poseOf(w.Place)), append(o.spreads, w.Covariance)
		o.reachM = max(o.reachM, likelySigmas*math.Sqrt(max(w.XX+w.YY, 0)))
		if i > 0 {
			o.fastestM = max(o.fastestM, o.poses[i-1].MoveM(w.Place, o.radiusM))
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
		legM := fastestM + e.actor.fastestM
		beforeM := e.lookAt(first)
		for i := first; i < last; {
			// It passes over the legs in which the two cannot come near enough to matter.
			legs := int(max(1, min((beforeM-max(w.result.ToActorsM, e.actor.reachM))/(legM+1e-9), float64(last-i))))
			afterM := e.lookAt(i + legs)
			if legs == 1 {
				e.bisect(i, 0, 1, beforeM, afterM, legM)
			}
			i, beforeM = i+legs, afterM
		}
		missed *= 1 - e.chance*e.actor.Existence
	}
	return missed
}

func (e *encounter) lookAt(stop int) float64 {
	return e.look(&e.poses[stop], &e.actor.poses[stop], stop, e.stops[stop].timeS)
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
	// The offset of the centres along each axis, and how far it may be with the boxes still overlapping.
	along, across, itsAlong, itsAcross := own.cos*x+own.sin*y, own.cos*y-own.sin*x, its.cos*x+its.sin*y, its.cos*y-its.sin*x
	alongM, acrossM := ownHalf.X+cos*itsHalf.X+sin*itsHalf.Y, ownHalf.Y+sin*itsHalf.X+cos*itsHalf.Y
	itsAlongM, itsAcrossM := itsHalf.X+cos*ownHalf.X+sin*ownHalf.Y, itsHalf.Y+sin*ownHalf.X+cos*ownHalf.Y
	alongM2, acrossM2 := beyondM2(along, alongM), beyondM2(across, acrossM)
	boundM := math.Sqrt(max(alongM2+acrossM2, beyondM2(itsAlong, itsAlongM)+beyondM2(itsAcross, itsAcrossM)))

	spread := e.actor.spreads[stop]
	variance := spread.along(own.cos, own.sin)
	if rest := spread.XX + spread.YY - variance; alongM2 <= likelySigmas*likelySigmas*variance && acrossM2 <= likelySigmas*likelySigmas*rest {
		// The box that is drawn in either body's axes holds the true region of overlap, so the smaller chance is the better bound.
		if chance := chanceWithin(along, alongM, math.Sqrt(variance)) * chanceWithin(across, acrossM, math.Sqrt(math.Abs(rest))); chance > e.chance {
			variance = spread.along(its.cos, its.sin)
			rest = math.Abs(spread.XX + spread.YY - variance)
			e.chance = max(e.chance, min(chance, chanceWithin(itsAlong, itsAlongM, math.Sqrt(variance))*chanceWithin(itsAcross, itsAcrossM, math.Sqrt(rest))))
		}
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

// beyondM2 returns the square of how far an offset lies outside of halfM.
func beyondM2(offsetM, halfM float64) float64 {
	gapM := math.Abs(offsetM) - halfM
	gapM = (gapM + math.Abs(gapM)) / 2
	return gapM * gapM
}
