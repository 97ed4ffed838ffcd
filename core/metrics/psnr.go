// Package metrics measures how far a drawn image is from a real one.
//
// The two images of a call must have one size. Each call runs on one core, so score several images at once.
package metrics

import (
	"math"

	"gswam/core/img"
)

const (
	peak = 255.0
	// leastMeanSquare keeps the PSNR of equal images finite, at 108 dB.
	leastMeanSquare = 1e-6
)

// SquaredError is a sum of squared differences between 8-bit samples. Sums over several images add up.
type SquaredError struct{ Sum, Samples int64 }

// Add returns the error of the samples of e and other together.
func (e SquaredError) Add(other SquaredError) SquaredError {
	return SquaredError{e.Sum + other.Sum, e.Samples + other.Samples}
}

// PSNR returns the peak signal-to-noise ratio in decibels, or NaN when there are no samples.
func (e SquaredError) PSNR() float64 {
	return 10 * math.Log10(peak*peak/max(float64(e.Sum)/float64(e.Samples), leastMeanSquare))
}

// Error returns the squared error over every pixel and channel.
func Error(a, b *img.RGB) SquaredError {
	var sum int64
	other := b.Pix[:len(a.Pix)]
	for i, value := range a.Pix {
		difference := int64(value) - int64(other[i])
		sum += difference * difference
	}
	return SquaredError{sum, int64(len(a.Pix))}
}

// MaskedError returns the squared error over the pixels at which mask, one entry a pixel, is true.
func MaskedError(a, b *img.RGB, mask []bool) (total SquaredError) {
	for pixel, inside := range mask {
		if !inside {
			continue
		}
		for i := 3 * pixel; i < 3*pixel+3; i++ {
			difference := int64(a.Pix[i]) - int64(b.Pix[i])
			total.Sum += difference * difference
		}
		total.Samples += 3
	}
	return total
}

// PSNR returns the peak signal-to-noise ratio between a and b in decibels.
func PSNR(a, b *img.RGB) float64 { return Error(a, b).PSNR() }
