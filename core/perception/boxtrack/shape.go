package boxtrack

import (
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
)

// A hull is the convex shape of a kind of road user, in a box that runs from -0.5 to 0.5 along and across, and from 0 to 1 upwards.
//
// A car's outline is far tighter than its box's, above all from a high camera. A box in its place puts the car a tenth too far away.
type hull struct {
	points []geom.Vec3 // dense enough that those within an image still outline what it shows
	faces  []face
}

// face bounds a hull: normal·p ≤ offset.
type face struct {
	normal geom.Vec3
	offset float64
}

// profile describes a hull. It has no front, since an outline does not show which end that is.
type profile struct {
	footX, footY float64 // where it touches the ground
	sillZ, beltZ float64 // between these it has its full length and width
	roofX, roofY float64
	// Its corners are cut from (0.5, noseY) to (shoulderX, 0.5).
	noseY, shoulderX float64
}

var (
	carHull    = profile{0.3, 0.47, 0.2, 0.58, 0.22, 0.33, 0.33, 0.42}.hull()
	lorryHull  = profile{0.33, 0.48, 0.15, 0.9, 0.45, 0.46, 0.44, 0.48}.hull()
	personHull = profile{0.25, 0.25, 0.1, 0.8, 0.12, 0.12, 0.2, 0.2}.hull()
	cycleHull  = profile{0.3, 0.05, 0.2, 0.45, 0.1, 0.3, 0.05, 0.1}.hull()
)

func (p profile) hull() *hull {
	h := &hull{faces: []face{{geom.Vec3{Z: 1}, 1}, {geom.Vec3{Z: -1}, -p.sillZ / 2}}}
	ring := func(z float64, quarter ...[2]float64) {
		for _, q := range quarter {
			h.points = append(h.points, geom.V(q[0], q[1], z), geom.V(q[0], -q[1], z))
			if q[0] != 0 {
				h.points = append(h.points, geom.V(-q[0], q[1], z), geom.V(-q[0], -q[1], z))
			}
		}
	}
	ring(0, [2]float64{p.footX, p.footY})
	ring(p.sillZ, [2]float64{0.5, p.noseY}, [2]float64{p.shoulderX, 0.5}, [2]float64{0, 0.5})
	ring(p.beltZ, [2]float64{0.5, p.noseY}, [2]float64{p.shoulderX, 0.5})
	ring(1, [2]float64{p.roofX, p.roofY}, [2]float64{0, p.roofY})

	slopeX, slopeY, cut := (0.5-p.roofX)/(1-p.beltZ), (0.5-p.roofY)/(1-p.beltZ), (0.5-p.noseY)/(0.5-p.shoulderX)
	for _, s := range []float64{-1, 1} {
		h.faces = append(h.faces,
			face{geom.Vec3{X: s}, 0.5}, face{geom.Vec3{Y: s}, 0.5},
			face{geom.V(s, 0, slopeX), p.roofX + slopeX}, face{geom.V(0, s, slopeY), p.roofY + slopeY},
			face{geom.V(s*cut, 1, 0), 0.5*cut + p.noseY}, face{geom.V(s*cut, -1, 0), 0.5*cut + p.noseY})
	}
	return h
}

// A solid is a hull as one camera sees it.
type solid struct {
	// Each face bounds the inverse depth of a ray (x, y, 1) by its product with one of these: from above if the camera is outside it.
	near, far []geom.Vec3
}

// solid places the hull, whose own axes are given in the camera's frame at their full lengths.
func (h *hull) solid(origin geom.Vec3, axes [3]geom.Vec3) (s solid) {
	for _, f := range h.faces {
		var normal geom.Vec3
		for i, share := range f.normal.Array() {
			normal = normal.Add(axes[i].Scale(share / axes[i].Dot(axes[i])))
		}
		if offset := f.offset + normal.Dot(origin); offset < 0 {
			s.near = append(s.near, normal.Scale(1/offset))
		} else {
			s.far = append(s.far, normal.Scale(1/(offset+1e-9)))
		}
	}
	return s
}

// entry returns the inverse depth at which a ray has passed every face that looks at the camera.
func (s *solid) entry(ray geom.Vec3) float64 {
	enters := math.Inf(1)
	for _, f := range s.near {
		if d := f.Dot(ray); d < enters {
			enters = d
		}
	}
	return enters
}

// inverseDepth returns that at which a ray of depth one enters the solid, or zero if it misses.
func (s *solid) inverseDepth(ray geom.Vec3) float64 {
	enters := s.entry(ray)
	if enters <= 0 || len(s.near) == 0 || slices.ContainsFunc(s.far, func(f geom.Vec3) bool { return f.Dot(ray) > enters }) {
		return 0
	}
	return enters
}

// sizePrior is the mean length, width and height of a class, and their standard deviations.
type sizePrior struct{ meanM, sigmaM geom.Vec3 }

// Networks call pickups and vans trucks, and give a two-wheeler with or without its rider.
var sizePriors = map[actor.Class]sizePrior{
	actor.Unknown:    {geom.V(10, 2.5, 3.2), geom.V(8, 0.5, 0.7)},
	actor.Car:        {geom.V(4.35, 1.8, 1.58), geom.V(0.4, 0.11, 0.17)},
	actor.Truck:      {geom.V(5.6, 2.1, 2.3), geom.V(1.3, 0.25, 0.55)},
	actor.Bus:        {geom.V(11, 2.55, 3.2), geom.V(2.5, 0.2, 0.35)},
	actor.Motorcycle: {geom.V(2, 0.8, 1.55), geom.V(0.25, 0.15, 0.28)},
	actor.Bicycle:    {geom.V(1.75, 0.6, 1.6), geom.V(0.15, 0.12, 0.3)},
	actor.Pedestrian: {geom.V(0.58, 0.58, 1.7), geom.V(0.13, 0.13, 0.11)},
}

// mixedPrior returns the mean and the spread of the classes' sizes, by their probabilities.
func mixedPrior(probabilities actor.ClassProbabilities) sizePrior {
	var mean, square [3]float64
	for class, share := range probabilities {
		prior := sizePriors[actor.Class(class)]
		for i, m := range prior.meanM.Array() {
			sigma := prior.sigmaM.Array()[i]
			mean[i], square[i] = mean[i]+share*m, square[i]+share*(m*m+sigma*sigma)
		}
	}
	spread := func(i int) float64 { return math.Sqrt(square[i] - mean[i]*mean[i]) }
	return sizePrior{geom.V(mean[0], mean[1], mean[2]), geom.V(spread(0), spread(1), spread(2))}
}

func hullOf(class actor.Class, heightM float64) *hull {
	const vanHeightM = 2.1
	switch {
	case class == actor.Pedestrian:
		return personHull
	case class == actor.Bicycle || class == actor.Motorcycle:
		return cycleHull
	case heightM > vanHeightM:
		return lorryHull
	}
	return carHull
}
