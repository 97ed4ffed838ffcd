package occupancy

import (
	"math"
	"slices"
	"sync"

	"gswam/core/geom"
)

// Situation is all that a planner asks about after one frame. It never changes, so any goroutine may use it.
type Situation struct {
	*Map
	// Actors' paths count time from the map's stamp.
	Actors []Actor

	states    func() []int8
	distances func() *distanceField
}

// NewSituation joins a map with the actors of the same frame.
func NewSituation(m *Map, actors []Actor) *Situation {
	s := &Situation{Map: m, Actors: actors}
	s.states = sync.OnceValue(s.rasterize)
	s.distances = sync.OnceValue(func() *distanceField { return newDistanceField(m) })
	return s
}

// States returns each cell's State, with the actors where they now are. The caller must not change them.
func (s *Situation) States() []int8 { return s.states() }

func (s *Situation) rasterize() []int8 {
	states := make([]int8, len(s.cells))
	for at, c := range s.cells {
		states[at] = int8(c.state())
	}
	for _, at := range s.moverCells {
		states[at] = int8(Occupied)
	}
	for _, a := range s.Actors {
		s.underActor(&a, func(at int) { states[at] = int8(Occupied) })
	}
	return states
}

// underActor visits the cells of an actor's box. The box of one who stands is partly a guess, and gives way to ground that is seen bare.
// If it is likelier than not to be no road user at all, the grid's own cells are all that is known of it.
func (m *Map) underActor(a *Actor, visit func(at int)) {
	const latelyS = 1.5
	if !a.Moving && a.Existence < 0.5 {
		return
	}
	marginM := max(0, m.CellM-min(a.SizeM.X, a.SizeM.Y)) // so that even a tiny one has a cell
	m.under(a.Outline(), marginM, func(at int) {
		c := m.cells[at]
		if bare := c.state() == Free && c.marks&Inferred == 0 && float32(m.StampS)-c.seenS < latelyS; a.Moving || !bare {
			visit(at)
		}
	})
}

// trimmed returns an actor who stands with its box cut down to the cells of underActor. It reports false if there are none.
func (m *Map) trimmed(a Actor) (Actor, bool) {
	low, high := a.Outline().bounds()
	_, lowInside := m.Index(low)
	if _, highInside := m.Index(high); a.Moving || !lowInside || !highInside {
		return a, true
	}
	var covered Polygon
	ownFromWorld := a.Path[0].Pose().Inverse()
	m.underActor(&a, func(at int) { covered = append(covered, ownFromWorld.Apply(m.Centre(at))) })
	if covered == nil {
		return a, false
	}
	low, high = covered.bounds()
	half := a.SizeM.Scale(0.5)
	low = geom.V(max(low.X-m.CellM, -half.X), max(low.Y-m.CellM, -half.Y), 0)
	high = geom.V(min(high.X+m.CellM, half.X), min(high.Y+m.CellM, half.Y), 0)
	a.SizeM.X, a.SizeM.Y, a.Path = max(high.X-low.X, 0), max(high.Y-low.Y, 0), slices.Clone(a.Path)
	for i := range a.Path {
		centre := a.Path[i].Pose().Apply(low.Lerp(high, 0.5))
		a.Path[i].X, a.Path[i].Y = centre.X, centre.Y
	}
	return a, true
}

// Future returns each cell's probability of being occupied at a time, in percent, with each actor spread by its covariance.
// An unknown cell stays Unknown, unless an actor is likelier than not to cover it.
func (s *Situation) Future(timeS float64) []int8 {
	empty := make([]float32, len(s.cells)) // the probability that no actor covers each cell
	for at := range empty {
		empty[at] = 1
	}
	for _, a := range s.Actors {
		a, exists := s.trimmed(a)
		if !exists {
			continue
		}
		w := a.Path.At(timeS)
		sin, cos := math.Sincos(w.YawRad)
		alongM, acrossM := math.Sqrt(w.along(cos, sin)), math.Sqrt(w.along(-sin, cos))
		halfM := a.SizeM.Add(geom.V(s.CellM, s.CellM, 0)).Scale(0.5)
		reach := Rectangle(-halfM.X-sigmas*alongM, halfM.X+sigmas*alongM, 2*(halfM.Y+sigmas*acrossM))
		low, high := reach.Moved(w.Pose()).bounds()
		s.within(low, high, 0, func(at int, centre geom.Vec3) {
			x, y := centre.X-w.X, centre.Y-w.Y
			empty[at] *= float32(1 - a.Existence*chanceWithin(cos*x+sin*y, halfM.X, alongM)*chanceWithin(cos*y-sin*x, halfM.Y, acrossM))
		})
	}
	percents := make([]int8, len(s.cells))
	for at, c := range s.cells {
		switch covered := 1 - empty[at]; {
		case c.state() == Occupied:
			percents[at] = int8(Occupied)
		case c.state() == Unknown && covered < 0.5:
			percents[at] = int8(Unknown)
		default:
			percents[at] = int8(100*covered + 0.5)
		}
	}
	return percents
}

// FreeRangeM returns how far a ray from a point stays on free cells.
func (s *Situation) FreeRangeM(from, direction geom.Vec3) (rangeM float64) {
	for states, stepM := s.States(), s.CellM/2; ; rangeM += stepM {
		if at, inside := s.Index(from.Add(direction.Scale(rangeM + stepM))); !inside || states[at] != int8(Free) {
			return rangeM
		}
	}
}
