package occupancy

import (
	"slices"

	"gswam/core/geom"
)

// Frame is what the rig shows at one time.
type Frame struct {
	StampS float64
	// Views holds every camera, always in the same order.
	Views []View
	// Footprint is the vehicle's outline in the world, and Velocity its velocity there.
	Footprint Polygon
	Velocity  geom.Vec3
	// Actors are those that the views' instance ids count. Only their present boxes are read.
	Actors []Actor
}

// Grid filters frames into maps. It scrolls with the vehicle, and forgets what it scrolls away from.
type Grid struct {
	settings Settings
	latest   *Map
	votes    []vote
	fan      fan
	ray      ray
	imagedS  []float64 // when each camera last had an image
	movers   []Actor   // of the last frame
	strays   strayTracker
}

// New returns a grid in which all is unknown.
func New(s Settings) *Grid {
	return &Grid{
		settings: s, strays: strayTracker{solidM2: s.solidM2()},
		latest: &Map{Window: Window{CellM: s.CellM, Side: s.Cells}, cells: make([]cell, s.Cells*s.Cells)},
	}
}

// Map returns the latest.
func (g *Grid) Map() *Map { return g.latest }

// silentS is how long a camera may be without an image before its sector is unknown.
const silentS = 0.45

// Add enters a frame.
func (g *Grid) Add(f Frame) {
	sights, reachM := sightsOf(f.Actors), g.reachM(&f)
	m := g.latest.scrolled(g.window(&f, reachM), f.StampS)
	g.votes = resized(g.votes, len(m.cells))
	clear(g.votes)
	g.ray.hits = g.ray.hits[:0]
	g.imagedS = append(g.imagedS, make([]float64, max(0, len(f.Views)-len(g.imagedS)))...)
	var sensors []sensor
	for i, view := range f.Views {
		if view.InverseDepth != nil {
			g.imagedS[i] = f.StampS
		} else if view.RangeM > 0 && f.StampS-g.imagedS[i] < silentS {
			continue
		}
		if placed := view.Ground.Up.Norm() > 0.5 && view.Camera.Fx > 0; !placed {
			continue
		}
		s := newSensor(view, sights)
		g.cast(s, m.Window, reachM)
		sensors, m.GroundZ = append(sensors, s), s.foot.Z
	}
	g.followMovers(m, f.Actors)
	m.Strays = slices.DeleteFunc(g.strays.step(m, g.votes, g.ray.hits, sensors), func(stray Actor) bool {
		return slices.ContainsFunc(g.movers, func(a Actor) bool { return a.Outline().distanceTo(stray.Path[0].Pose().T) < blobGapM })
	})
	g.update(m, sensors)
	g.clearFootprint(m, &f)
	g.latest = m
}

// Coast moves on to a frame that shows nothing. With keepFree, free cells last their time; without, only obstacles stay.
func (g *Grid) Coast(stampS float64, keepFree bool) {
	m := g.latest.scrolled(g.latest.Window, stampS)
	oldestS := float32(stampS - g.settings.FreeS)
	for at, c := range m.cells {
		if c.logOdds < 0 && (!keepFree || c.seenS < oldestS) {
			m.cells[at] = cell{}
		}
	}
	g.latest = m
}

// reachM returns how far depth is used: as far as the vehicle may go in a planner's horizon, if the rig sees so far.
func (g *Grid) reachM(f *Frame) float64 {
	const leastShare, aheadS = 0.375, 4
	sideM := float64(g.settings.Cells) * g.settings.CellM
	rigM := 0.0
	for _, view := range f.Views {
		rigM = max(rigM, view.RangeM)
	}
	return min(g.settings.RangeM, 1.5*sideM, max(leastShare*sideM, min(aheadS*f.Velocity.Norm(), rigM)))
}

// window returns the cells that hold the reach ahead of the vehicle, and an eighth of their usual side behind it.
func (g *Grid) window(f *Frame, reachM float64) Window {
	s := g.settings
	side := max(g.latest.Side, s.Cells)
	for reachM/s.CellM > float64(side-s.Cells/8) {
		side += s.Cells / 4
	}
	low, high := f.Footprint.bounds()
	centre := low.Lerp(high, 0.5).Add(f.Velocity.Unit().Scale(max(0, reachM-float64(side)*s.CellM/2)))
	i, j := Window{CellM: s.CellM}.cellOf(centre)
	return Window{CellM: s.CellM, Left: i - side/2, Bottom: j - side/2, Side: side}
}

// scrolled returns a copy of the map in another window.
func (m *Map) scrolled(w Window, stampS float64) *Map {
	next := &Map{Window: w, StampS: stampS, GroundZ: m.GroundZ, cells: make([]cell, w.Side*w.Side)}
	from, to := max(w.Left, m.Left), min(w.Left+w.Side, m.Left+m.Side)
	for j := max(w.Bottom, m.Bottom); from < to && j < min(w.Bottom+w.Side, m.Bottom+m.Side); j++ {
		copy(next.cells[(j-w.Bottom)*w.Side+from-w.Left:], m.cells[(j-m.Bottom)*m.Side+from-m.Left:][:to-from])
	}
	return next
}

func (g *Grid) cast(s sensor, w Window, reachM float64) {
	g.fan.scan(s, g.settings, reachM)
	g.ray.fan = &g.fan
	for column := range g.fan.directions {
		if len(g.fan.slopes) > 0 {
			g.ray.read(column)
			g.ray.vote(column, w, g.votes)
		}
	}
}

// followMovers keeps what moves out of the static map, and forgets the obstacles where an actor has set off.
// One who vanishes into the blind strip may walk on, as a stray, or stay, so the strip is unknown there until a camera sees through the place.
func (g *Grid) followMovers(m *Map, actors []Actor) {
	for _, a := range g.movers {
		if slices.ContainsFunc(actors, func(other Actor) bool { return other.ID == a.ID }) {
			continue
		}
		if at, inside := m.Index(a.Path[0].Pose().T); inside && g.votes[at].finding == inferred {
			g.strays.adopt(a, g.latest.StampS)
		}
		m.under(a.Outline(), m.CellM, func(at int) {
			if g.votes[at].finding == inferred && m.cells[at].logOdds < 0 {
				top := min(a.SizeM.Z, g.settings.MaxHeightM) / heightStepM
				m.cells[at] = cell{seenS: float32(m.StampS), logOdds: 1, marks: lastSeenHere, low: uint8(0.7 * top), high: uint8(top)}
			}
		})
	}
	g.movers = slices.DeleteFunc(slices.Clone(actors), func(a Actor) bool { return !a.Moving })
	for _, a := range g.movers {
		// Its mask and its box both miss some of its edge.
		outline := a.Outline()
		m.under(outline, 2*m.CellM, func(at int) {
			c, v := &m.cells[at], &g.votes[at]
			if c.state() == Occupied && outline.distanceTo(m.Centre(at)) > m.CellM {
				return
			}
			if c.logOdds > 0 {
				*c = cell{}
			}
			if v.mover || v.obstacleM2 > g.settings.solidM2() {
				m.moverCells = append(m.moverCells, int32(at))
			}
			v.obstacleM2 = 0
		})
	}
}

// footprintMarginCells lets the vehicle pull away without its outline touching the unknown cells beside it.
const footprintMarginCells = 2

// clearFootprint frees the ground that the vehicle stands on, but for what this frame shows there.
func (g *Grid) clearFootprint(m *Map, f *Frame) {
	if !slices.ContainsFunc(f.Views, func(v View) bool { return v.RangeM > 0 }) {
		return
	}
	nowS, oldestS := float32(m.StampS), float32(m.StampS-g.settings.FreeS)
	m.under(f.Footprint, footprintMarginCells*m.CellM, func(at int) {
		c := &m.cells[at]
		if g.votes[at].obstacleM2 == 0 && (c.logOdds <= 0 || f.Footprint.distanceTo(m.Centre(at)) == 0) {
			c.infer(nowS, oldestS)
		}
	})
}
