package occupancy

import (
	"iter"
	"math"

	"gswam/core/geom"
)

// Polygon is an outline on the ground, by its corners in order. It need not be convex. Every Z is zero.
type Polygon []geom.Vec3

// Rectangle returns the outline that reaches from backM to frontM along x and is widthM wide.
func Rectangle(backM, frontM, widthM float64) Polygon {
	return Polygon{{X: backM, Y: -widthM / 2}, {X: frontM, Y: -widthM / 2}, {X: frontM, Y: widthM / 2}, {X: backM, Y: widthM / 2}}
}

// Moved returns the outline of p, seen from above, once pose has carried it.
func (p Polygon) Moved(pose geom.Pose) Polygon {
	moved := make(Polygon, len(p))
	for i, corner := range p {
		moved[i] = pose.Apply(corner)
		moved[i].Z = 0
	}
	return moved
}

// RadiusM returns how far the farthest corner is from the origin.
func (p Polygon) RadiusM() (radiusM float64) {
	for _, corner := range p {
		radiusM = max(radiusM, corner.Norm())
	}
	return radiusM
}

func (p Polygon) edges() iter.Seq2[geom.Vec3, geom.Vec3] {
	return func(yield func(from, to geom.Vec3) bool) {
		for from, i := p[len(p)-1], 0; i < len(p) && yield(from, p[i]); i++ {
			from = p[i]
		}
	}
}

func (p Polygon) bounds() (low, high geom.Vec3) {
	low, high = p[0], p[0]
	for _, corner := range p {
		low.X, low.Y, high.X, high.Y = min(low.X, corner.X), min(low.Y, corner.Y), max(high.X, corner.X), max(high.Y, corner.Y)
	}
	return low, high
}

func (p Polygon) areaM2() (twice float64) {
	for from, to := range p.edges() {
		twice += from.Cross(to).Z
	}
	return math.Abs(twice) / 2
}

// edgeDistance returns the distance from a point to the nearest edge.
func (p Polygon) edgeDistance(point geom.Vec3) (distanceM float64, inside bool) {
	squared, from := math.Inf(1), p[len(p)-1]
	for _, to := range p {
		edge, offset := to.Sub(from), point.Sub(from)
		if along, length2 := offset.Dot(edge), edge.Dot(edge); along > 0 && along < length2 {
			across := edge.X*offset.Y - edge.Y*offset.X
			squared = min(squared, across*across/length2)
		} else if corner2 := offset.Dot(offset); corner2 < squared {
			squared = corner2
		}
		if (from.Y > point.Y) != (to.Y > point.Y) && offset.X < edge.X*offset.Y/edge.Y {
			inside = !inside
		}
		from = to
	}
	return math.Sqrt(squared), inside
}

// distanceTo is zero for a point inside.
func (p Polygon) distanceTo(point geom.Vec3) float64 {
	if distanceM, inside := p.edgeDistance(point); !inside {
		return distanceM
	}
	return 0
}

// gapToBox returns the distance from the polygon at one pose to a box at another, which is zero if they overlap.
func (p Polygon) gapToBox(own, box *planarPose, half geom.Vec3) float64 {
	var room [8]geom.Vec3
	corners, squared := Polygon(room[:0]), math.Inf(1) // in the box's frame
	for _, corner := range p {
		x, y := own.apply(corner.X, corner.Y)
		x, y = x-box.X, y-box.Y
		x, y = box.cos*x+box.sin*y, box.cos*y-box.sin*x
		corners = append(corners, geom.V(x, y, 0))
		x, y = max(math.Abs(x)-half.X, 0), max(math.Abs(y)-half.Y, 0)
		squared = min(squared, x*x+y*y)
	}
	from := corners[len(corners)-1]
	for _, to := range corners {
		middle, reach := from.Lerp(to, 0.5), to.Sub(from).Scale(0.5)
		if math.Abs(middle.X) <= half.X+math.Abs(reach.X) && math.Abs(middle.Y) <= half.Y+math.Abs(reach.Y) &&
			math.Abs(middle.Cross(reach).Z) <= half.X*math.Abs(reach.Y)+half.Y*math.Abs(reach.X) {
			return 0 // No axis separates this edge from the box.
		}
		from = to
	}
	gapM := math.Sqrt(squared)
	for _, corner := range [...]geom.Vec3{half, {X: -half.X, Y: half.Y}, {X: half.X, Y: -half.Y}, half.Scale(-1)} {
		gapM = min(gapM, corners.distanceTo(corner))
	}
	return gapM
}
