package occupancy

import (
	"math"

	"gswam/internal/parallel"
)

// The layers of a distance field.
const (
	toStatic = iota
	toUnknown
)

// distanceField holds, for each cell, the distance in metres from its centre to that of the nearest occupied and unknown cells.
type distanceField struct {
	Window
	layers [2][]float32
}

func newDistanceField(m *Map) *distanceField {
	f := &distanceField{Window: m.Window}
	parallel.For(len(f.layers), func(_, layer int) { f.layers[layer] = m.distanceTransform([...]State{Occupied, Unknown}[layer]) })
	return f
}

// DistancesM returns the distance from each cell's centre to that of the nearest occupied cell, without what moves.
// Where there is none, it is at least the grid's side. The caller must not change them.
func (s *Situation) DistancesM() []float32 { return s.distances().layers[toStatic] }

// distanceTransform is exact: it finds the nearest cell in each column, then takes the lower envelope of their parabolas
// along each row (Felzenszwalb and Huttenlocher). The grid's border counts as unknown.
func (m *Map) distanceTransform(to State) []float32 {
	side, distances := m.Side, make([]float32, len(m.cells))
	none := float32(side)
	for j := range side {
		row, below := distances[j*side:][:side], distances[max(j-1, 0)*side:][:side]
		for i, c := range m.cells[j*side:][:side] {
			switch {
			case c.state() == to:
			case j == 0 && to == Unknown || j == side-1 && to == Unknown:
			case j == 0:
				row[i] = none
			default:
				row[i] = below[i] + 1
			}
		}
		if to == Unknown {
			row[0], row[side-1] = 0, 0
		}
	}
	e := envelope{vertical: make([]float32, side), apexes: make([]int32, side), starts: make([]float32, side+1)}
	for j := side - 1; j >= 0; j-- {
		row := distances[j*side:][:side]
		for i, cells := range row {
			if j < side-1 && e.vertical[i]+1 < cells {
				cells = e.vertical[i] + 1
			}
			e.vertical[i] = cells
		}
		e.fill(row, none, float32(m.CellM))
	}
	return distances
}

// envelope is the scratch memory for one row.
type envelope struct {
	vertical []float32 // each column's distance, in cells
	apexes   []int32
	starts   []float32
}

func (e *envelope) fill(row []float32, none, cellM float32) {
	vertical, last := e.vertical, -1
	for i, cells := range vertical {
		// The inside of a run of zeros is nearest only to itself.
		if cells >= none || cells == 0 && i > 0 && i+1 < len(vertical) && vertical[i-1] == 0 && vertical[i+1] == 0 {
			continue
		}
		start := float32(0)
		for ; last >= 0; last-- {
			p := e.apexes[last]
			start = ((cells*cells-vertical[p]*vertical[p])/float32(int32(i)-p) + float32(int32(i)+p)) / 2
			if start > e.starts[last] {
				break
			}
		}
		last++
		e.apexes[last], e.starts[last] = int32(i), start
	}
	k := 0
	for i := range row {
		if vertical[i] == 0 || last < 0 {
			row[i] = min(vertical[i], none) * cellM
			continue
		}
		for k < last && e.starts[k+1] < float32(i) {
			k++
		}
		along, across := float32(int32(i)-e.apexes[k]), vertical[e.apexes[k]]
		row[i] = cellM * float32(math.Sqrt(float64(along*along+across*across)))
	}
}

// at interpolates a layer at a point that is given in cells from the first cell's centre.
func (f *distanceField) at(layer int, x, y float64) float64 {
	edge := float64(f.Side) - 1.001
	if inside := x >= 0 && y >= 0 && x <= edge && y <= edge; !inside {
		nearX, nearY := max(0, min(x, edge)), max(0, min(y, edge))
		if layer == toUnknown || math.IsNaN(x+y) {
			return 0
		}
		return math.Hypot(f.at(layer, nearX, nearY), math.Hypot(x-nearX, y-nearY)*f.CellM)
	}
	i, j := int(x), int(y)
	values := f.layers[layer][j*f.Side+i:][:f.Side+2]
	right, up := float32(x-float64(i)), float32(y-float64(j))
	lower := values[0] + right*(values[1]-values[0])
	upper := values[f.Side] + right*(values[f.Side+1]-values[f.Side])
	return float64(lower + up*(upper-lower))
}
