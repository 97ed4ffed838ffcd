package scene

import (
	"math"

	"gswam/core/simd"
)

// Exposure is that of a camera's newest view.
type Exposure struct {
	StampS float64
	// BrighteningPerS is how fast it was changing, as the natural logarithm of its gain.
	BrighteningPerS float64
	// Brightening is the sum of its changes so far.
	Brightening float64
	// Gain is the camera's, relative to the fused splats. It is zero until measured.
	Gain float32
}

// ExposureOf returns that of a camera, which is steady if the map has no view of it.
func (s *Snapshot) ExposureOf(camera int) Exposure {
	if camera >= len(s.Exposures) {
		return Exposure{}
	}
	return s.Exposures[camera]
}

// measuresExposure reports whether a splat and its pixel can measure a change of exposure:
// they are similar, and neither is too dark or clipped.
func measuresExposure(splatLuma, pixelLuma float32) bool {
	const darkest, brightest, maxChange = 0.1, 0.75, 0.35
	mean := 0.5 * (splatLuma + pixelLuma)
	return mean > darkest && mean < brightest && simd.Abs(pixelLuma-splatLuma) < maxChange*mean
}

// exposureRate returns the change of log exposure per second, from the static surface to the view at stampS.
func exposureRate(associations []*association, stampS float64) (perS float64) {
	const stride, minSum = 3, 10
	var splatLuma, pixelLuma, lumaTimesAgeS float64
	for _, each := range associations {
		for n := 0; n < len(each.matches); n += stride {
			var blockSplatLuma, blockPixelLuma float32
			for i := range each.matches[n].splatLuma {
				blockSplatLuma, blockPixelLuma = blockSplatLuma+each.matches[n].splatLuma[i], blockPixelLuma+each.matches[n].pixelLuma[i]
			}
			splatLuma, pixelLuma, lumaTimesAgeS = splatLuma+float64(blockSplatLuma), pixelLuma+float64(blockPixelLuma), lumaTimesAgeS+float64(blockSplatLuma)*(stampS-each.layer.BornS)
		}
	}
	if splatLuma < minSum || lumaTimesAgeS <= 0 {
		return 0
	}
	return math.Log(pixelLuma/splatLuma) * splatLuma / lumaTimesAgeS
}

// gain returns the predicted exposure gain at a time: the measured rate, decaying exponentially.
func (e Exposure) gain(atS float64) float32 {
	const kept, memoryS = 0.8, 0.8
	return float32(math.Exp(e.BrighteningPerS * kept * memoryS * (1 - math.Exp((e.StampS-atS)/memoryS))))
}

// exposed returns level times a gain. Clipped levels stay clipped, since their true brightness is unknown.
func exposed(level, gain float32) float32 {
	const clippingFrom = 0.9
	return level * simd.Lerp(gain, 1, simd.Clamp((level-clippingFrom)*(1/(1-clippingFrom)), 0, 1))
}
