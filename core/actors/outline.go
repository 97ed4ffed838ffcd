package actors

import (
	"math"
	"slices"

	"gswam/core/geom"
)

// search finds the cells that move with an object, keeping its memory between objects.
type search struct {
	round     uint32
	measured  []uint32 // the round in which each cell's advantage was last worked out
	visited   []uint32
	advantage []float32

	grid  *cells
	still []float32
	warp  *warp
}

// How much better, in grey levels, an object's motion must match a cell than standing still does.
const (
	coreAdvantage   = -1.5 // a cell where the object is expected stays unless the images object
	fringeAdvantage = 1
	shadowAdvantage = 2
	shadowReachM    = 4
)

// grow returns the cells of core that can move by w, with the cells around them that clearly do, and the ground that does: their shadow.
func (s *search) grow(g *cells, still []float32, core []int, w *warp) (members, shadow []int) {
	if len(s.visited) != len(g.list) {
		s.measured, s.visited, s.advantage = make([]uint32, len(g.list)), make([]uint32, len(g.list)), make([]float32, len(g.list))
	}
	s.round++
	s.grid, s.still, s.warp = g, still, w
	for _, i := range core {
		if s.visited[i] = s.round; s.around(i) > coreAdvantage {
			members = append(members, i)
		}
	}
	members = s.spread(members, func(c *cell) bool { return c.surface == obstacle }, fringeAdvantage)
	if len(members) == 0 {
		return nil, nil
	}
	centre := g.middle(members)
	all := s.spread(slices.Clone(members), func(c *cell) bool {
		return c.surface == floor && c.point.Sub(centre).Norm() < shadowReachM
	}, shadowAdvantage)
	slices.Sort(members)
	return members, all[len(members):]
}

// spread extends found over touching cells that are eligible and have the least advantage.
func (s *search) spread(found []int, eligible func(*cell) bool, least float32) []int {
	g := s.grid
	for n := 0; n < len(found); n++ {
		for _, i := range g.neighbours(found[n]) {
			c := &g.list[i]
			if s.visited[i] == s.round || c.claimed || !eligible(c) || !g.touching(c, &g.list[found[n]]) && c.surface != floor {
				continue
			}
			if s.visited[i] = s.round; s.around(i) > least {
				found = append(found, i)
			}
		}
	}
	return found
}

// around returns the mean advantage of cell i and its neighbours on the same surface.
func (s *search) around(i int) float32 {
	g := s.grid
	sum, count := s.at(i), float32(1)
	for _, j := range g.neighbours(i) {
		if g.list[j].surface == g.list[i].surface && g.touching(&g.list[i], &g.list[j]) {
			sum, count = sum+s.at(j), count+1
		}
	}
	return sum / count
}

func (s *search) at(i int) float32 {
	if s.measured[i] != s.round {
		s.measured[i], s.advantage[i] = s.round, s.still[i]-s.grid.mismatch(i, s.warp)
		if math.IsNaN(float64(s.advantage[i])) {
			s.advantage[i] = 0
		}
	}
	return s.advantage[i]
}

// middle returns the median point of members.
func (g *cells) middle(members []int) geom.Vec3 {
	var x, y, z []float64
	for _, i := range thinned(members, 51) {
		p := g.list[i].point
		x, y, z = append(x, p.X), append(y, p.Y), append(z, p.Z)
	}
	return geom.V(quantile(x, 0.5), quantile(y, 0.5), quantile(z, 0.5))
}

// standsAlone reports whether members, which are sorted, are shaped like an actor: they reach from near the
// ground to a fair height, and at most a share of their outline runs on into
// something that stays. A reflection in a window or a car's door does neither.
func (g *cells) standsAlone(members []int, mostAttached float64) bool {
	const highestFootM, lowestTopM, leastSpanM = 1.0, 0.9, 0.5
	var outline, attached float64
	footM, topM := float32(math.MaxFloat32), float32(0)
	for _, i := range members {
		c := &g.list[i]
		footM, topM = min(footM, c.heightM), max(topM, c.heightM)
		for _, j := range g.neighbours(i) {
			other := &g.list[j]
			if _, member := slices.BinarySearch(members, j); member || other.surface == floor {
				continue
			}
			if outline++; other.surface != nothing && g.touching(c, other) {
				attached++
			}
		}
	}
	return footM < highestFootM && topM > lowestTopM && topM-footM > leastSpanM && attached <= mostAttached*outline
}
