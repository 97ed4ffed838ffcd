package inference

import (
	"math"

	"gswam/core/geom"
)

// Tile is a region of one camera's image, as it is shown to a detector.
type Tile struct {
	Camera int
	Region Rect
	// Scale is how many of the network's pixels one of the image's becomes.
	Scale float64
	// Rows is its height in the network's input, whose whole width it takes.
	Rows int

	strips   int
	fine     bool // it resolves a person at fineRangeM
	near     bool // it reaches down to the image's lower edge
	far      bool // it looks along the road
	bearings []int
}

const (
	// stripsPerInput divides the network's input by rows. A tile takes its whole width, and some of these strips.
	stripsPerInput = 6
	// sectors divides the horizon.
	sectors = 72
	// fineFocalPx is the focal length at which a small network finds a person 25 m away, who is then 23 pixels tall.
	fineFocalPx = 340
)

// Mount is where a camera sits on the vehicle.
type Mount struct {
	Camera geom.Camera
	Ground geom.Ground
	// BearingRad is that of its axis, leftwards from the vehicle's.
	BearingRad float64
}

// tilesOf covers what a camera sees of the road. Road users are large only where they are near, and small only by the horizon.
// So one coarse tile takes the whole width down to the vehicle, and finer ones take a band along the horizon. The sky gets none.
func tilesOf(index int, m Mount, inputWidth, inputHeight int) (tiles []Tile) {
	const overlap, mostFine = 0.14, 3
	c := m.Camera
	width, height, stripPx := float64(c.Width), float64(c.Height), float64(inputHeight/stripsPerInput)
	horizon := c.Cy - c.Fy*m.Ground.Up.Z/m.Ground.Up.Y
	add := func(left, right, rise, fall float64, near bool) {
		t := Tile{Camera: index, Scale: float64(inputWidth) / (right - left), near: near}
		t.fine = !near || c.Fx*t.Scale >= fineFocalPx
		bottom := min(max(horizon+c.Fy*fall, height/4), height)
		t.strips = min(max(int(math.Round((bottom-max(horizon-c.Fy*rise, 0))*t.Scale/stripPx)), 1), stripsPerInput)
		rows := min(float64(t.strips)*stripPx/t.Scale, height)
		top := max(bottom-rows, 0)
		t.Rows = int(math.Round(rows * t.Scale))
		t.Region = Rect{left, top, right - 1, top + rows - 1}
		sector := func(u float64) int {
			return int(math.Round((m.BearingRad - math.Atan(c.Ray(u, 0).X)) / (2 * math.Pi) * sectors))
		}
		for s := sector(right); s < sector(left); s++ {
			t.bearings = append(t.bearings, (s+2*sectors)%sectors)
		}
		tiles = append(tiles, t)
	}
	// The rise, as a slope, holds a bus at 12 m, and at 25 m in a fine tile. That one's fall reaches the ground at 9 m.
	const busHeightM = 3.6
	above := max(busHeightM-m.Ground.CameraHeightM, 1)
	add(0, width, above/7, math.Inf(1), true)
	// Traffic is seen farthest along the road, and comes fastest from there.
	for _, bearingRad := range []float64{0, math.Pi} {
		const widthShare = 0.45
		off := geom.WrapAngle(m.BearingRad - bearingRad)
		if left := c.Cx + c.Fx*math.Tan(off) - widthShare*width/2; math.Abs(off) < 1 && left > 0 && left+widthShare*width < width {
			add(left, left+widthShare*width, above/40, max(m.Ground.CameraHeightM, 1.5)/17, false)
			tiles[len(tiles)-1].far = true
		}
	}
	if tiles[0].fine {
		return tiles
	}
	count := min(math.Ceil(fineFocalPx/(c.Fx*tiles[0].Scale)), mostFine)
	tileWidth := width / (count - (count-1)*overlap)
	for i := range int(count) {
		left := float64(i) * tileWidth * (1 - overlap)
		add(left, min(left+tileWidth, width), above/14, max(m.Ground.CameraHeightM, 1.5)/7.5, false)
	}
	return tiles
}

// planner chooses the tiles that are most overdue. Neighbouring cameras overlap, so it keeps its account by bearing.
type planner struct {
	// These hold for how long each sector has gone without a near and without a fine tile.
	nearS, fineS [sectors]float64
	ownS         map[[2]int]float64 // the same for each tile, by its camera and its left edge
}

func (t *Tile) key() [2]int {
	if t.near {
		return [2]int{t.Camera, -1}
	}
	return [2]int{t.Camera, int(t.Region.Left)}
}

func (p *planner) age(tiles []Tile, elapsedS float64) {
	for i := range sectors {
		p.nearS[i], p.fineS[i] = p.nearS[i]+elapsedS, p.fineS[i]+elapsedS
	}
	if p.ownS == nil {
		p.ownS = map[[2]int]float64{}
	}
	for i := range tiles {
		p.ownS[tiles[i].key()] += elapsedS
	}
}

// urgency returns what a tile is worth for each of its strips.
func (p *planner) urgency(t *Tile) float64 {
	// Cameras that overlap still see past different things. What is near changes fastest, and what is ahead matters most.
	const ownShare, nearWeight, aheadWeight = 0.3, 1.5, 2
	var sum float64
	for _, s := range t.bearings {
		overdueS := ownShare * p.ownS[t.key()]
		if t.near {
			overdueS += nearWeight * p.nearS[s]
		}
		if t.fine {
			overdueS += p.fineS[s]
		}
		if t.far {
			overdueS += p.ownS[t.key()]
		}
		sum += overdueS * (1 + aheadWeight*math.Pow(max(math.Cos(2*math.Pi*(float64(s)+0.5)/sectors), 0), 4))
	}
	return sum / float64(t.strips)
}

// fill returns the tiles for one input of the network, from those that this frame has not had yet. It is empty if none is left.
func (p *planner) fill(tiles []Tile) (chosen []Tile) {
	for room := stripsPerInput; ; {
		var best *Tile
		most := 0.0
		for i := range tiles {
			t := &tiles[i]
			if urgency := p.urgency(t); t.strips <= room && p.ownS[t.key()] > 0 && urgency >= most {
				best, most = t, urgency
			}
		}
		if best == nil {
			return chosen
		}
		chosen, room, p.ownS[best.key()] = append(chosen, *best), room-best.strips, 0
		for _, s := range best.bearings {
			if best.near {
				p.nearS[s] = 0
			}
			if best.fine {
				p.fineS[s] = 0
			}
		}
	}
}
