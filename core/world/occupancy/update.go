package occupancy

import "math"

// vote is what one frame shows of a cell.
type vote struct {
	obstacleM2 float32
	finding    finding
	mover      bool
	low, high  uint8
}

func (v *vote) addObstacle(areaM2, lowM, highM float64) {
	low, high := uint8(max(0, min(lowM/heightStepM, 255))), uint8(max(0, min(math.Ceil(highM/heightStepM), 255)))
	if v.obstacleM2 > 0 {
		low, high = min(low, v.low), max(high, v.high)
	}
	v.obstacleM2, v.low, v.high = v.obstacleM2+float32(areaM2), low, high
}

// The inverse sensor model: what one frame's sight adds to a cell's log-odds.
const (
	// solidShare of a cell's side, times the least obstacle height, is the surface that adds one. At most mostHit is added.
	solidShare, leastHit, mostHit = 0.25, 0.1, 2
	bareChange, throughChange     = -0.8, -1.5
	hiddenChange                  = 1
	// A hit of over clearHit starts from doubtLogOdds, however often the cell was seen bare: things do arrive.
	clearHit, doubtLogOdds = 0.3, -10
)

func (s Settings) solidM2() float32 { return float32(solidShare * s.CellM * s.MinHeightM) }

func (c *cell) add(change float64) {
	c.logOdds = int8(max(leastLogOdds, min(int(c.logOdds)+int(change*logOddsScale), mostLogOdds)))
}

// update joins each cell with its vote.
func (g *Grid) update(m *Map, sensors []sensor) {
	s := g.settings
	nowS, oldestS := float32(m.StampS), float32(m.StampS-s.FreeS)
	perSolidM2 := 1 / s.solidM2()
	for at := range g.votes {
		c, v := &m.cells[at], &g.votes[at]
		if c.logOdds == 0 && v.finding <= hidden && v.obstacleM2 == 0 {
			continue
		}
		switch hit := v.obstacleM2 * perSolidM2; {
		case hit > leastHit:
			c.hit(*v, min(float64(hit), mostHit), s)
			c.seenS = nowS
		case c.logOdds > 0:
			if hitBeside(g.votes, at, m.Side, s.solidM2()/2) || !gone(m, at, v.finding, sensors, s) {
				break
			}
			c.add(throughChange)
			if c.seenS = nowS; c.logOdds <= 0 && v.finding >= inferred {
				*c = cell{seenS: nowS, logOdds: c.logOdds}
			} else if c.logOdds <= 0 {
				*c = cell{}
			}
		case v.finding >= bare:
			c.add(bareChange)
			c.noteKerb(v.finding == kerb)
			c.seenS = nowS
		case v.finding == inferred:
			c.infer(nowS, oldestS)
		case v.finding == hidden:
			if c.add(hiddenChange); c.logOdds >= 0 {
				*c = cell{}
			}
		case c.seenS < oldestS:
			*c = cell{}
		}
	}
}

// gone reports whether a frame that has no obstacle in a cell speaks against the one that was there.
// Ground that shows beneath a boom says nothing of the boom: a camera must see through the place where it hung.
func gone(m *Map, at int, found finding, sensors []sensor, s Settings) bool {
	c := m.cells[at]
	lowM, highM := float64(c.low)*heightStepM, float64(c.high)*heightStepM
	if doubtful := c.state() != Occupied && c.marks != lastSeenHere; found >= bare && lowM < 2*s.MinHeightM || found >= inferred && doubtful {
		return true
	}
	for i := range sensors {
		// A surface a little nearer is the same one, ranged better.
		if sensors[i].seesThrough(m.Centre(at), lowM, highM, 3*s.CellM) {
			return true
		}
	}
	return false
}

func (c *cell) hit(v vote, change float64, s Settings) {
	if c.logOdds > 0 {
		v.low, v.high = min(v.low, c.low), max(v.high, c.high)
	}
	if c.logOdds = max(c.logOdds, -logOddsScale); change > clearHit {
		c.logOdds = max(c.logOdds, doubtLogOdds)
	}
	if c.add(change); c.logOdds <= 0 {
		return
	}
	c.low, c.high, c.marks = v.low, v.high, 0
	if float64(c.low)*heightStepM > 2*s.MinHeightM {
		c.marks = Overhang
	}
}

// noteKerb marks a free cell once a kerb has been seen in it in three frames close together.
func (c *cell) noteKerb(seen bool) {
	const sight, marked, most = 3, 7, 15
	if seen {
		c.low = min(c.low+sight, most)
	} else if c.low > 0 {
		c.low--
	}
	if c.marks = 0; c.low >= marked {
		c.marks = Kerb
	}
}

// infer makes a cell just free, unless it was lately measured to be so.
func (c *cell) infer(nowS, oldestS float32) {
	if c.state() != Free || c.seenS < oldestS || c.marks&Inferred != 0 {
		*c = cell{seenS: nowS, logOdds: freeLogOdds, marks: Inferred | c.marks&Kerb}
	}
}

// hitBeside reports whether a neighbour of a cell has an obstacle. A post's range wavers from one cell to the next.
func hitBeside(votes []vote, at, side int, leastM2 float32) bool {
	for _, step := range [...]int{-side, -1, 1, side} {
		if uint(at+step) < uint(len(votes)) && votes[at+step].obstacleM2 > leastM2 {
			return true
		}
	}
	return false
}
