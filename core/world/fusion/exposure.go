package fusion

import (
	"math"

	"gswam/core/raster"
	"gswam/core/simd"
)

// measureGain returns the ratio of the keyframe's brightness to that drawn, where both show one surface well.
// With few such cells it returns the earlier gain.
func (k *Keyframe) measureGain(drawn *raster.Image, earlier float32) float32 {
	const stride, darkest, brightest, mostRatio, fewestCells, mostGain = 2, 0.04, 0.8, 2, 64, 4
	var seenSum, drawnSum float64
	cells := 0
	for y := 0; y < k.Camera.Height; y += stride {
		for at, end := k.Weight.Index(0, y), k.Weight.Index(k.Camera.Width, y); at < end; at += stride {
			alpha := drawn.Alpha.Pix[at]
			if alpha < covered || k.Weight.Pix[at] == 0 || !sameSurface(alpha/drawn.DepthM.Pix[at], k.inverseDepth.Pix[at]) {
				continue
			}
			seen, known := k.Colour.G.Pix[at], drawn.G.Pix[at]/alpha
			low, high := min(seen, earlier*known), max(seen, earlier*known)
			if mean := (low + high) / 2; mean > darkest && mean < brightest && high < mostRatio*low {
				cells, seenSum, drawnSum = cells+1, seenSum+float64(seen), drawnSum+float64(known)
			}
		}
	}
	if cells < fewestCells {
		return earlier
	}
	return simd.Clamp(float32(seenSum/drawnSum), 1.0/mostGain, mostGain)
}

// ExposureShare is the power of its gain by which a keyframe is corrected.
//
// It is under one, so over some keyframes the scene's exposure follows the camera's. One that was fixed
// for a whole drive would have to hold both sunlight and deep shade in the eight bits that viewers show.
const ExposureShare = 0.5

// expose brings the keyframe towards the fused splats' exposure.
func (k *Keyframe) expose(gain float32) {
	for _, plane := range k.Colour.Planes() {
		expose(plane.Pix, len(plane.Pix), float32(math.Pow(float64(gain), ExposureShare)))
	}
}

//simd:kernel
func exposeKernel(levels []float32, count int, gain float32) {
	for i := range simd.Lanes(count) {
		levels[i] = min(gain*levels[i], 1)
	}
}
