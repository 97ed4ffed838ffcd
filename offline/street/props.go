package street

import "gswam/core/geom"

func anyVan(d sampler) model {
	van := newCar(d)
	van.carShape = carShapes[len(carShapes)-1]
	return van
}

func anyBarrier(sampler) model { return barrier{} }
func anyTrailer(sampler) model { return trailer{} }

// barrier is a striped boom along x, with a post at each end.
type barrier struct{}

func (barrier) class() string   { return "barrier" }
func (barrier) size() geom.Vec3 { return geom.V(9, 0.3, 1.1) }

func (b barrier) build(w *scene, at place) {
	half := b.size().Scale(0.5)
	w.add(at.pose(), box(geom.V(-half.X, -0.04, 0.95), geom.V(half.X, 0.04, 1.07), b))
	for _, x := range [...]float64{-half.X, half.X - 0.3} {
		w.add(at.pose(), box(geom.V(x, -half.Y, 0), geom.V(x+0.3, half.Y, 2*half.Z), ironwork))
	}
}

func (barrier) paint(s *spot) colour { return whitePaint.mix(tailLight, s.x().stripes(1, 0.5)) }

// trailer is a box without any texture, on wheels at the back and legs at the front.
type trailer struct{}

func (trailer) class() string   { return "trailer" }
func (trailer) size() geom.Vec3 { return geom.V(12, 2.5, 4) }

func (t trailer) build(w *scene, at place) {
	const floorM, wheelM = 1.1, 0.5
	half := t.size().Scale(0.5)
	w.add(at.pose(), box(geom.V(-half.X, -half.Y, floorM), geom.V(half.X, half.Y, 2*half.Z), t))
	for _, y := range [...]float64{0.2 - half.Y, half.Y - 0.2} {
		w.add(at.pose(),
			wheel(geom.V(1-half.X, y, wheelM), wheelM, 0.35, at.travelledM, tyre{wheelM}),
			rod(geom.V(half.X-1.5, y, 0), geom.V(half.X-1.5, y, floorM), 0.07, ironwork))
	}
}

func (trailer) paint(*spot) colour { return whitePaint }
