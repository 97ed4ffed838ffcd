package integrity

import (
	"image"
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/view"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// cellPx is the side of the squares that the ego's body is made of.
const cellPx = 8

// EgoBody learns which pixels are fixed to the camera: the vehicle's own body, and dirt on the lens.
//
// They stay the same while the world around them flows. So does a vehicle at our speed, which is why
// a surface whose depth is confirmed counts only within arm's reach of the camera.
type EgoBody struct {
	columns, rows int
	cells         []bodyCell
	members       []int
}

type bodyCell struct {
	// evidence grows to 1, at which the cell is fixed, and on to maxEvidence.
	evidence float32
	// changing and lasting are the shares of the recent frames in motion in which its texture changed, and in which it did not.
	changing, lasting float32
	blank             bool // and unchanged in this frame
	member            bool
}

const maxEvidence = 2

// NewEgoBody returns one without any pixel.
func NewEgoBody(camera geom.Camera) *EgoBody {
	columns, rows := (camera.Width+cellPx-1)/cellPx, (camera.Height+cellPx-1)/cellPx
	return &EgoBody{columns: columns, rows: rows, cells: make([]bodyCell, columns*rows)}
}

// Update takes a pair whose motion is known, and the actors' pixels. ranged says that its depth was measured in this frame.
func (b *EgoBody) Update(pair view.Pair, instanceIDs *img.Grid[int32], ranged bool) {
	motion := pair.PreviousFromCurrent()
	firstRow := 0
	if !ranged {
		firstRow = b.firstBonnetRow(&pair)
	}
	parallel.For(b.rows-firstRow, func(_, job int) {
		row := firstRow + job
		for column := range b.columns {
			x, y := min(column*cellPx+cellPx/2, pair.Rig.Width-1), min(row*cellPx+cellPx/2, pair.Rig.Height-1)
			id := instanceIDs.At(x, y)
			b.cells[row*b.columns+column].observe(&pair, motion, x, y, ranged, id != 0 && id != actor.EgoBody)
		}
	})
	if ranged {
		b.grow()
	} else {
		b.fitBonnet(firstRow)
	}
}

func (c *bodyCell) observe(pair *view.Pair, motion geom.Pose, x, y int, ranged, onActor bool) {
	const (
		minContrast, sameCorrelation, changedCorrelation = 1.5, 0.85, 0.4
		minFlowPx, reachM                                = 4, 2.5
		nearFrames, otherS, minFrames                    = 3, 0.8, 8
	)
	still := pair.Correlate(x, y, cellPx, 0, 0)
	c.blank = still.Contrast() < minContrast
	// The road in a cell is replaced by a travel of about this share of the camera's height.
	const replacedHeights, mostGain = 0.15, 0.3
	gain := float32(mostGain * min(motion.T.Norm()/(replacedHeights*pair.Current.Ground.CameraHeightM), 1))
	c.changing += gain * (simd.Pick[float32](!c.blank && still.Value() < changedCorrelation, 1, 0) - c.changing)
	c.lasting += gain * (simd.Pick[float32](!c.blank && still.Value() > sameCorrelation, 1, 0) - c.lasting)
	if !c.blank && still.Value() < changedCorrelation {
		c.evidence = max(c.evidence-0.5, 0)
	}
	if c.blank || still.Value() < sameCorrelation {
		return
	}
	point := pair.Rig.Point(float64(x), float64(y), max(float64(pair.Current.Disparity.Px.At(x, y)), 0.1))
	was := motion.Apply(point)
	u, v := pair.Rig.Project(geom.V(was.X, was.Y, max(was.Z, point.Z/5)))
	du, dv := u-float64(x), v-float64(y)
	flowing := pair.Correlate(x, y, cellPx, float32(du), float32(dv))
	if flowPx := math.Hypot(du, dv); flowPx < minFlowPx && (ranged || flowPx < minFlowPx/2) || flowing.Value() > still.Value()-0.3 {
		return
	}
	confirmed := ranged && pair.Current.Disparity.Measured.At(x, y) > 0 && !pair.Current.Contradicted(&pair.Rig.Camera, x, y, cellPx)
	switch {
	case confirmed && point.Z < reachM:
		c.evidence = min(c.evidence+1.01/nearFrames, maxEvidence)
	case confirmed || onActor:
		c.evidence = max(c.evidence-0.25, 0)
	case !ranged: // the outline will discard what stands alone
		c.evidence = min(c.evidence+1.01/nearFrames, maxEvidence)
	default:
		c.evidence = min(c.evidence+float32(min(pair.ElapsedS/otherS, 1.0/minFrames)), maxEvidence)
	}
}

// grow finds the members: clusters of fixed cells, and the gaps that they enclose.
func (b *EgoBody) grow() {
	const minNeighbours, enclosingNeighbours, rounds = 2, 5, 3
	fixed := func(c *bodyCell) bool { return c.evidence >= 1 }
	member := func(c *bodyCell) bool { return c.member }
	b.members = b.members[:0]
	for i := range b.cells {
		c := &b.cells[i]
		c.member = fixed(c) && b.count(i, fixed) >= minNeighbours
		if c.member {
			b.members = append(b.members, i)
		}
	}
	for round := 0; round < rounds && len(b.members) > 0; round++ {
		for i := range b.cells {
			c, needed := &b.cells[i], enclosingNeighbours
			if c.blank {
				needed--
			}
			if !c.member && b.count(i, member) >= needed {
				c.member, b.members = true, append(b.members, i)
			}
		}
	}
}

// count returns how many of a cell's eight neighbours pass a test.
func (b *EgoBody) count(i int, test func(*bodyCell) bool) (n int) {
	row, column := i/b.columns, i%b.columns
	for y := max(row-1, 0); y <= min(row+1, b.rows-1); y++ {
		for x := max(column-1, 0); x <= min(column+1, b.columns-1); x++ {
			if j := y*b.columns + x; j != i && test(&b.cells[j]) {
				n++
			}
		}
	}
	return n
}

// Covers reports whether the body hides a pixel.
func (b *EgoBody) Covers(u, v float64) bool {
	return b.cells[min(max(int(v)/cellPx, 0), b.rows-1)*b.columns+min(max(int(u)/cellPx, 0), b.columns-1)].member
}

// Paint sets the body's pixels of grid to value, and returns their bounds.
func (b *EgoBody) Paint(grid *img.Grid[int32], value int32) (bounds image.Rectangle) {
	for _, i := range b.members {
		square := image.Rect(0, 0, cellPx, cellPx).Add(image.Pt(i%b.columns, i/b.columns).Mul(cellPx)).Intersect(image.Rect(0, 0, grid.Width, grid.Height))
		bounds = bounds.Union(square)
		for y := square.Min.Y; y < square.Max.Y; y++ {
			for x := square.Min.X; x < square.Max.X; x++ {
				grid.Row(y)[x] = value
			}
		}
	}
	return bounds
}
