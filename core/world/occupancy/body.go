package occupancy

import (
	"math"

	"gswam/core/geom"
)

// Body is the vehicle's outline, with a cover of discs by which it is looked up in a distance field.
type Body struct {
	outline Polygon
	discs   []disc
	// The box around the outline, by its centre and half its sides.
	centre, half geom.Vec3
	radiusM      float64 // of the outline, about its origin
	// strideM is how far it may move along its axis between two looks, and miss nothing.
	strideM float64
}

type disc struct{ x, y, radiusM float64 }

// NewBody covers an outline with discs, to within a quarter of a cell or, for a very large one, a part in 160 of its length.
func NewBody(outline Polygon, cellM float64) *Body {
	low, high := outline.bounds()
	b := &Body{outline: outline, centre: low.Lerp(high, 0.5), half: high.Sub(low).Scale(0.5), radiusM: outline.RadiusM()}
	stepM := max(cellM/2, max(b.half.X, b.half.Y)/40)
	var candidates []disc
	for from, to := range outline.edges() {
		steps := math.Ceil(to.Sub(from).Norm() / stepM)
		for n := range int(steps) {
			p := from.Lerp(to, float64(n)/steps)
			candidates = append(candidates, disc{p.X, p.Y, 0})
		}
	}
	columns, rows := int(b.half.X/stepM), int(b.half.Y/stepM)
	for n := range (2*columns + 1) * (2*rows + 1) {
		p := b.centre.Add(geom.V(float64(n/(2*rows+1)-columns), float64(n%(2*rows+1)-rows), 0).Scale(stepM))
		if edgeM, inside := outline.edgeDistance(p); inside {
			candidates = append(candidates, disc{p.X, p.Y, edgeM})
		}
	}
	b.cover(append(candidates, disc{outline[0].X, outline[0].Y, 0}), stepM)
	b.strideM = cellM
	if outline.areaM2() > 0.8*4*b.half.X*b.half.Y { // about a box
		b.strideM = max(cellM, min(b.half.X, b.half.Y))
	}
	return b
}

// RadiusM returns how far the outline reaches from its origin.
func (b *Body) RadiusM() float64 { return b.radiusM }

// cover takes, for each candidate's centre that is still uncovered, the largest candidate that comes within toleranceM of it.
// Of equals it takes the last, which lies farthest on.
func (b *Body) cover(candidates []disc, toleranceM float64) {
	covers := func(d, point disc) bool {
		x, y, reachM := d.x-point.x, d.y-point.y, d.radiusM+toleranceM
		return x*x+y*y <= reachM*reachM
	}
next:
	for _, point := range candidates {
		for _, d := range b.discs {
			if covers(d, point) {
				continue next
			}
		}
		best := point
		for _, d := range candidates {
			if d.radiusM >= best.radiusM-1e-9 && covers(d, point) {
				best = d
			}
		}
		b.discs = append(b.discs, best)
	}
	for i := range b.discs { // Half of the tolerance falls on each side of the outline.
		b.discs[i].radiusM += toleranceM / 2
	}
}
