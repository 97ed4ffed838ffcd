package cuda

import (
	"math"
	"slices"

	"gswam/core/raster"
	"gswam/core/splat"
)

// AgreementDB returns the least PSNR among two images' colours, alpha and relative depth.
// It is 0 if their owners differ in more than one pixel in a thousand.
func AgreementDB(got, want *raster.Image) float64 {
	var squares [5]float64
	wrongOwners, pixels := 0, want.R.Width*want.R.Height
	for y := range want.R.Height {
		for i := want.R.Index(0, y); i < want.R.Index(want.R.Width, y); i++ {
			for n, miss := range [...]float32{
				got.R.Pix[i] - want.R.Pix[i], got.G.Pix[i] - want.G.Pix[i], got.B.Pix[i] - want.B.Pix[i], got.Alpha.Pix[i] - want.Alpha.Pix[i],
				(got.DepthM.Pix[i] - want.DepthM.Pix[i]) / max(want.DepthM.Pix[i], 1),
			} {
				squares[n] += float64(miss) * float64(miss)
			}
			if got.Owner.Pix[i] != want.Owner.Pix[i] {
				wrongOwners++
			}
		}
	}
	if wrongOwners > pixels/1000 {
		return 0
	}
	return -10 * math.Log10(slices.Max(squares[:])/float64(pixels))
}

// GradientError returns the greatest relative error of two gradients for set, in the Euclidean norm, among
// those for means, shapes, opacities, colours, velocities and the pose's two halves.
//
// A shape is a rotation with the logarithms of the scales. A round splat's rotation alone has no gradient to be relative to.
func GradientError(got, want raster.Gradient, set *splat.Set) (worst float64) {
	var misses, sizes [7]float64
	add := func(part int, got, want, gain float64) {
		misses[part] += (got - want) * (got - want) * gain * gain
		sizes[part] += want * want * gain * gain
	}
	gotSet, wantSet := splat.Set{Blocks: got.Blocks}, splat.Set{Blocks: want.Blocks}
	for i := range set.Len {
		g, w, s := gotSet.At(i), wantSet.At(i), set.At(i)
		for axis := range 3 {
			add(0, float64(g.Mean[axis]), float64(w.Mean[axis]), 1)
			add(1, float64(g.Scale[axis]), float64(w.Scale[axis]), float64(s.Scale[axis]))
			add(2, float64(g.Colour[axis]), float64(w.Colour[axis]), 1)
			add(3, float64(g.Velocity[axis]), float64(w.Velocity[axis]), 1)
		}
		for n := range g.Rotation {
			add(1, float64(g.Rotation[n]), float64(w.Rotation[n]), 1)
		}
		add(4, float64(g.Opacity), float64(w.Opacity), 1)
	}
	for axis := range 3 {
		add(5, got.Pose.Linear.Array()[axis], want.Pose.Linear.Array()[axis], 1)
		add(6, got.Pose.Angular.Array()[axis], want.Pose.Angular.Array()[axis], 1)
	}
	for part, miss := range misses {
		if miss != 0 {
			worst = max(worst, math.Sqrt(miss/sizes[part]))
		}
	}
	return worst
}
