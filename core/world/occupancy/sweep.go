package occupancy

import (
	"math"
	"slices"
)

// Clearance is how near the vehicle comes to things along a path. Zero is contact.
type Clearance struct {
	// ToActorsM is infinite if there are none.
	ToActorsM    float64
	NearestActor uint32
	// ToStaticM and ToUnknownM are to the nearest such cell, and are good to half of its side.
	ToStaticM, ToUnknownM float64
	// ContactS is when it first touches an actor or an obstacle, and UnknownS when it first leaves free space. Never is infinite.
	ContactS, UnknownS float64
	// Probability is that of a collision, given the actors' existence and covariance, and the grid's resolution.
	Probability float64
}

// State says whether the vehicle collides, else whether it stays within space seen to be free.
func (c Clearance) State() State {
	switch {
	case c.ToActorsM == 0 || c.ToStaticM == 0:
		return Occupied
	case c.ToUnknownM == 0:
		return Unknown
	default:
		return Free
	}
}

// Query is what the candidates of one what-if share.
type Query struct {
	Body *Body
	// TimesS are those of each candidate's places, increasing, and counted from the map's stamp.
	TimesS []float64
	// Actors are the situation's, or others in their place.
	Actors []Actor
	// RangeM is how far to look for static and unknown cells.
	RangeM float64
}

// longestLegS keeps the actors' paths nearly straight within a leg.
const longestLegS = 0.101

// Sweeper checks candidates against a situation. It is for one goroutine; Fork gives one for another.
type Sweeper struct {
	Query
	field  *distanceField
	stops  []stop
	others []other

	poses []planarPose // of the candidate's origin, at each stop
	// boundsM holds a lower bound of each disc's distance at the last look.
	boundsM []float64
	result  Clearance
}

// stop is the end of a leg: a share of the way from one of a candidate's places to the next.
type stop struct {
	timeS float64
	place int
	share float64
}

// planarPose is a Place with its rotation worked out.
type planarPose struct {
	Place
	cos, sin float64
}

func poseOf(p Place) planarPose {
	sin, cos := math.Sincos(p.YawRad)
	return planarPose{p, cos, sin}
}

func (p *planarPose) apply(x, y float64) (worldX, worldY float64) {
	return p.X + p.cos*x - p.sin*y, p.Y + p.sin*x + p.cos*y
}

// Sweeper samples the actors once, for any number of candidates.
func (s *Situation) Sweeper(q Query) *Sweeper {
	w := &Sweeper{Query: q, field: s.distances(), stops: []stop{{timeS: q.TimesS[0]}}}
	for i := 1; i < len(q.TimesS); i++ {
		durationS := q.TimesS[i] - q.TimesS[i-1]
		legs := math.Ceil(durationS / longestLegS)
		for n := 1.0; n < legs; n++ {
			w.stops = append(w.stops, stop{q.TimesS[i-1] + durationS*n/legs, i - 1, n / legs})
		}
		w.stops = append(w.stops, stop{timeS: q.TimesS[i], place: i})
	}
	for _, a := range q.Actors {
		if a, exists := s.trimmed(a); exists {
			w.others = append(w.others, newOther(a, w.stops))
		}
	}
	return w
}

// Fork returns a sweeper of the same query.
func (w *Sweeper) Fork() *Sweeper {
	return &Sweeper{Query: w.Query, field: w.field, stops: w.stops, others: w.others}
}

// Sweep returns the clearance of the whole of a candidate, which has a place for each time and moves evenly between them.
func (w *Sweeper) Sweep(candidate []Place) Clearance {
	return w.SweepPart(candidate, 0, len(candidate)-1)
}

// SweepPart is Sweep from one of the candidate's places to a later one.
func (w *Sweeper) SweepPart(candidate []Place, from, to int) Clearance {
	index := func(place int) int {
		i, _ := slices.BinarySearchFunc(w.stops, place, func(s stop, place int) int { return s.place - place })
		return i
	}
	first, last := index(from), index(to)
	w.poses = resized(w.poses, len(w.stops))
	for i := first; i <= last; i++ {
		place := candidate[w.stops[i].place]
		if s := w.stops[i]; s.share > 0 {
			place = place.Lerp(candidate[s.place+1], s.share)
		}
		w.poses[i] = poseOf(place)
	}
	never := math.Inf(1)
	w.result = Clearance{ToActorsM: never, ContactS: never}
	w.result.ToStaticM, w.result.ContactS = w.sweepField(toStatic, first, last)
	w.result.ToUnknownM, w.result.UnknownS = w.sweepField(toUnknown, first, last)
	// An obstacle's edge is known to about a cell.
	missed := 1.0
	if w.result.ToStaticM < w.RangeM {
		missed -= 2 * below(-w.result.ToStaticM/w.field.CellM)
	}
	w.result.Probability = 1 - missed*w.sweepActors(first, last)
	return w.result
}

// sweepField returns the least distance to a layer's cells, and when that first is zero.
func (w *Sweeper) sweepField(layer, first, last int) (leastM, contactS float64) {
	w.boundsM = resized(w.boundsM, len(w.Body.discs))
	if leastM = w.distanceM(layer, &w.poses[first], w.RangeM, math.Inf(1)); leastM <= 0 {
		return 0, w.stops[first].timeS
	}
	for i := first; i < last; i++ {
		from, to := &w.poses[i], &w.poses[i+1]
		x, y := to.X-from.X, to.Y-from.Y
		// A swinging corner leaves a notch between two looks, so sideways motion needs shorter steps.
		alongM := math.Abs(from.cos*x + from.sin*y)
		swingM := math.Abs(from.cos*y-from.sin*x) + math.Abs(turnRad(from.Place, to.Place))*w.Body.radiusM
		steps := math.Ceil(max(alongM/w.Body.strideM, swingM/w.field.CellM))
		for n := 1.0; n <= steps; n++ {
			pose := *to
			if n < steps {
				pose = poseOf(from.Lerp(to.Place, n/steps))
			}
			if leastM = w.distanceM(layer, &pose, leastM, (alongM+swingM)/steps); leastM <= 0 {
				return 0, w.timeInLeg(i, w.lastClear(layer, i, (n-1)/steps, n/steps))
			}
		}
	}
	return leastM, math.Inf(1)
}

func (w *Sweeper) timeInLeg(leg int, share float64) float64 {
	return w.stops[leg].timeS + share*(w.stops[leg+1].timeS-w.stops[leg].timeS)
}

// lastClear bisects between a share of a leg that is clear and one that is not.
func (w *Sweeper) lastClear(layer, leg int, apart, touching float64) float64 {
	for range 3 {
		middle := (apart + touching) / 2
		if pose := poseOf(w.poses[leg].Lerp(w.poses[leg+1].Place, middle)); w.distanceM(layer, &pose, w.RangeM, math.Inf(1)) > 0 {
			apart = middle
		} else {
			touching = middle
		}
	}
	return apart
}

// distanceM returns the distance from the body to a layer's cells, or limitM if that is less.
// It has moved by at most movedM since the last call, so a disc that was far enough then is not looked up.
func (w *Sweeper) distanceM(layer int, pose *planarPose, limitM, movedM float64) float64 {
	f, perM := w.field, 1/w.field.CellM
	inCells := planarPose{Place{X: pose.X*perM - float64(f.Left) - 0.5, Y: pose.Y*perM - float64(f.Bottom) - 0.5}, pose.cos * perM, pose.sin * perM}
	for i, d := range w.Body.discs {
		gapM := w.boundsM[i] - movedM
		if gapM < limitM {
			x, y := inCells.apply(d.x, d.y)
			if gapM = f.at(layer, x, y) - d.radiusM - f.CellM/2; gapM < limitM {
				limitM = gapM
			}
		}
		w.boundsM[i] = gapM
	}
	return limitM
}
