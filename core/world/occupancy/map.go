// Package occupancy maps the ground around the vehicle as free, occupied or unknown, and checks trajectories against it.
//
// A Grid filters each cell's log-odds of being occupied, and gives an immutable Map after each frame.
// A Situation joins a Map with the actors' predicted paths, and answers what-if queries on any goroutine.
package occupancy

import (
	"math"
	"slices"

	"gswam/core/geom"
)

// State is what is known of a cell. The values are those of ROS's OccupancyGrid.
type State int8

// The states of a cell.
const (
	Unknown  State = -1
	Free     State = 0
	Occupied State = 100
)

// Marks say more of a cell than its state.
type Marks uint8

// The marks.
const (
	// Overhang is an obstacle with open space beneath it, such as a boom or a trailer.
	Overhang Marks = 1 << iota
	// Kerb is a step in the ground that is low enough to drive over.
	Kerb
	// Inferred is free ground that no camera sees: under the vehicle, or in the blind strip around it.
	Inferred
	// lastSeenHere is unknown ground in the blind strip, where an actor's track ended.
	lastSeenHere
)

// Log-odds are kept in a byte, in units of one part in logOddsScale.
const (
	logOddsScale = 32
	freeLogOdds  = -12
	solidLogOdds = 1.0 * logOddsScale
	// The bounds keep a cell quick to change.
	leastLogOdds = -3 * logOddsScale
	mostLogOdds  = 3.5 * logOddsScale
	// heightStepM is the unit of a cell's heights.
	heightStepM = 0.04
)

type cell struct {
	seenS     float32 // when it was last measured
	logOdds   int8    // zero until it is
	marks     Marks
	low, high uint8 // an obstacle's heights; in a free cell, low counts the sights of a kerb
}

func (c cell) state() State {
	switch {
	case c.logOdds >= solidLogOdds:
		return Occupied
	case c.logOdds <= freeLogOdds:
		return Free
	default:
		return Unknown
	}
}

// Window is a square of cells, aligned with the world's x and y. Lists run over it by rows of increasing y.
type Window struct {
	CellM float64
	// Left and Bottom number the first cell; the cell (i, j) starts at (i, j) times CellM.
	Left, Bottom, Side int
}

// Corner returns where the first cell starts.
func (w Window) Corner() geom.Vec3 {
	return geom.V(float64(w.Left), float64(w.Bottom), 0).Scale(w.CellM)
}

// Centre returns the middle of the cell with an index.
func (w Window) Centre(at int) geom.Vec3 {
	return geom.V(float64(w.Left+at%w.Side)+0.5, float64(w.Bottom+at/w.Side)+0.5, 0).Scale(w.CellM)
}

// Index returns that of the cell under p.
func (w Window) Index(p geom.Vec3) (at int, inside bool) {
	i, j := w.cellOf(p)
	return j*w.Side + i, uint(i) < uint(w.Side) && uint(j) < uint(w.Side)
}

// cellOf counts from the first cell.
func (w Window) cellOf(p geom.Vec3) (i, j int) {
	return int(math.Floor(p.X/w.CellM)) - w.Left, int(math.Floor(p.Y/w.CellM)) - w.Bottom
}

// within visits each cell whose centre is in the box from low to high, grown by marginM.
func (w Window) within(low, high geom.Vec3, marginM float64, visit func(at int, centre geom.Vec3)) {
	margin := geom.V(marginM, marginM, 0)
	left, bottom := w.cellOf(low.Sub(margin))
	right, top := w.cellOf(high.Add(margin))
	for j := max(bottom, 0); j <= min(top, w.Side-1); j++ {
		for i := max(left, 0); i <= min(right, w.Side-1); i++ {
			visit(j*w.Side+i, geom.V(float64(w.Left+i)+0.5, float64(w.Bottom+j)+0.5, 0).Scale(w.CellM))
		}
	}
}

// under visits each cell whose centre is within marginM of outline.
func (w Window) under(outline Polygon, marginM float64, visit func(at int)) {
	low, high := outline.bounds()
	w.within(low, high, marginM, func(at int, centre geom.Vec3) {
		if outline.distanceTo(centre) <= marginM {
			visit(at)
		}
	})
}

// Map is the static world after one frame, without what moves. It never changes.
type Map struct {
	Window
	StampS float64
	// GroundZ is the height of the ground under the vehicle.
	GroundZ float64
	// Strays move, and are not among the tracker's actors. See FirstStrayID.
	Strays []Actor
	cells  []cell
	// moverCells hold the measured surfaces of moving actors, which a box may fail to cover.
	moverCells []int32
}

// OpenGround returns a map that is free all over.
func OpenGround(w Window) *Map {
	return &Map{Window: w, cells: slices.Repeat([]cell{{logOdds: leastLogOdds}}, w.Side*w.Side)}
}

// At returns the state of the cell under p.
func (m *Map) At(p geom.Vec3) State {
	if at, inside := m.Index(p); inside {
		return m.cells[at].state()
	}
	return Unknown
}

// Cell is all that is known of one.
type Cell struct {
	State State
	// Probability is that of being occupied: one half where nothing is known.
	Probability float64
	// AgeS is the time since it was last measured, and infinite if nothing is known.
	AgeS  float64
	Marks Marks
	// LowM and HighM are the heights of an obstacle above the ground.
	LowM, HighM float64
}

var probabilities = func() (table [256]float64) {
	for i := range table {
		table[i] = 1 / (1 + math.Exp(-float64(int8(i))/logOddsScale))
	}
	return table
}()

// Cell returns the cell with an index.
func (m *Map) Cell(at int) Cell {
	c := m.cells[at]
	known := Cell{State: c.state(), Probability: probabilities[uint8(c.logOdds)], AgeS: math.Inf(1), Marks: c.marks &^ lastSeenHere}
	if c.logOdds != 0 {
		known.AgeS = max(0, float64(float32(m.StampS)-c.seenS))
	}
	if known.State == Occupied {
		known.LowM, known.HighM = float64(c.low)*heightStepM, float64(c.high)*heightStepM
	}
	return known
}
