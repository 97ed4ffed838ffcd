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

// GradientError returns the greatest relative error, in the Euclidean norm, among the fields of the splats and the pose's two halves.
func GradientError(got, want raster.Gradient) (worst float64) {
	if len(got.Blocks) != len(want.Blocks) {
		return math.Inf(1)
	}
	compare := func(miss, size float64) {
		if miss != 0 {
			worst = max(worst, miss/size)
		}
	}
	for field := range splat.Fields {
		var miss, size float64
		for n := range want.Blocks {
			for i, w := range want.Blocks[n].Table()[field] {
				off := float64(got.Blocks[n].Table()[field][i] - w)
				miss, size = miss+off*off, size+float64(w)*float64(w)
			}
		}
		compare(math.Sqrt(miss), math.Sqrt(size))
	}
	compare(got.Pose.Linear.Sub(want.Pose.Linear).Norm(), want.Pose.Linear.Norm())
	compare(got.Pose.Angular.Sub(want.Pose.Angular).Norm(), want.Pose.Angular.Norm())
	return worst
}
