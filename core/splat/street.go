package splat

import (
	"math"
	"math/rand/v2"

	"gswam/core/geom"
)

// RandomStreet returns count splats in the frame of camera, for benchmarks: flat
// discs of mixed size and opacity on a road, two walls and clutter between them.
// Four in five are in view. They come in no spatial order, which is the slow case.
func RandomStreet(camera geom.Camera, count int, seed uint64) *Set {
	const cameraHeightM, halfWidthM, farM, shareInView = 1.65, 8, 80, 0.8
	random, set := rand.New(rand.NewPCG(seed, 0)), NewSet(count)
	for range count {
		ray := camera.Ray(random.Float64()*float64(camera.Width), random.Float64()*float64(camera.Height))
		depthM, facing := min(farM, halfWidthM/math.Abs(ray.X)), geom.Vec3{Y: math.Pi / 2}
		if ray.Y*depthM > cameraHeightM {
			depthM, facing = cameraHeightM/ray.Y, geom.Vec3{X: math.Pi / 2}
		}
		if random.IntN(4) == 0 {
			depthM, facing = depthM*(0.5+random.Float64()/2), geom.V(random.NormFloat64(), random.NormFloat64(), 0)
		}
		mean := ray.Scale(depthM * (1 + 0.01*random.NormFloat64()))
		if random.Float64() > shareInView {
			mean.Z = -mean.Z
		}
		size := func() float32 { return float32(depthM / camera.Fx * 1.6 * math.Exp(0.5*random.NormFloat64())) }
		q := geom.Rotation(facing).Mul(geom.Rotation(geom.Vec3{Z: random.Float64() * math.Pi}))
		set.Append(Splat{
			Mean:     [3]float32{float32(mean.X), float32(mean.Y), float32(mean.Z)},
			Rotation: [4]float32{float32(q.W), float32(q.X), float32(q.Y), float32(q.Z)},
			Scale:    [3]float32{size(), size(), size() / 5},
			Opacity:  0.1 + 0.85*random.Float32(),
			Colour:   [3]float32{random.Float32(), random.Float32(), random.Float32()},
		})
	}
	return set
}
