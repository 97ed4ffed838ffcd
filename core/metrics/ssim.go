package metrics

import (
	"math"

	"gonum.org/v1/gonum/blas/gonum"

	"gswam/core/img"
)

// The window and constants of Wang, Bovik, Sheikh and Simoncelli (2004).
const (
	windowPx      = 11
	windowSigmaPx = 1.5
	c1            = (0.01 * peak) * (0.01 * peak)
	c2            = (0.03 * peak) * (0.03 * peak)
)

const (
	// midGrey is taken off each sample, so that variances lose little to float32 cancellation.
	midGrey = 128
	// stripPx is as many columns as keep a window's rows in the first-level cache.
	stripPx = 64
	// moments counts the local means that SSIM needs: of a, b, a² + b² and ab.
	moments = 4
	// perPixel moments lie side by side, so that one long row filters them all.
	perPixel = 3 * moments
)

var window = gaussianWindow()

func gaussianWindow() (weights [windowPx]float32) {
	height := func(i int) float64 {
		x := float64(i-windowPx/2) / windowSigmaPx
		return math.Exp(-x * x / 2)
	}
	var total float64
	for i := range weights {
		total += height(i)
	}
	for i := range weights {
		weights[i] = float32(height(i) / total)
	}
	return weights
}

// Mean is a running average. Means over several images add up.
type Mean struct {
	Sum   float64
	Count int64
}

// Add returns the mean of the samples of m and other together.
func (m Mean) Add(other Mean) Mean { return Mean{m.Sum + other.Sum, m.Count + other.Count} }

// Value returns the average, or NaN when there are no samples.
func (m Mean) Value() float64 { return m.Sum / float64(m.Count) }

// SSIM returns the mean structural similarity of a and b over the three channels and every place
// where the whole 11x11 Gaussian window fits, or NaN when it fits nowhere.
func SSIM(a, b *img.RGB) float64 {
	whole, _ := MaskedSSIM(a, b, nil)
	return whole.Value()
}

// MaskedSSIM returns SSIM, and its part from the windows centred where mask, one entry a pixel or nil, is true.
func MaskedSSIM(a, b *img.RGB, mask []bool) (whole, masked Mean) {
	const radius = windowPx / 2
	columns := a.Width - windowPx + 1
	for left := 0; left < columns; left += stripPx {
		stripMeans(a, b, left, min(stripPx, columns-left), func(top int, means []float32) {
			for at := (top+radius)*a.Width + left + radius; len(means) > 0; at, means = at+1, means[perPixel:] {
				pixel := Mean{float64(similarity(means) + similarity(means[moments:]) + similarity(means[2*moments:])), 3}
				whole = whole.Add(pixel)
				if mask != nil && mask[at] {
					masked = masked.Add(pixel)
				}
			}
		})
	}
	return whole, masked
}

// stripMeans calls use with each row of the moments of the windows whose left edge is in [left, left+columns).
func stripMeans(a, b *img.RGB, left, columns int, use func(top int, means []float32)) {
	var (
		products [perPixel * (stripPx + windowPx - 1)]float32
		across   [windowPx][perPixel * stripPx]float32 // the last rows, filtered along x
		means    [perPixel * stripPx]float32
	)
	from, to, length := 3*left, 3*(left+columns+windowPx-1), perPixel*columns
	for y := range a.Height {
		multiply(products[:], a.Row(y)[from:to], b.Row(y)[from:to])
		filter(across[y%windowPx][:length], func(tap int) []float32 { return products[perPixel*tap:] })
		if top := y - windowPx + 1; top >= 0 {
			filter(means[:length], func(tap int) []float32 { return across[(top+tap)%windowPx][:] })
			use(top, means[:length])
		}
	}
}

func multiply(products []float32, a, b []uint8) {
	for i, value := range a {
		p, q := float32(int(value)-midGrey), float32(int(b[i])-midGrey)
		out := (*[moments]float32)(products[moments*i:])
		out[0], out[1], out[2], out[3] = p, q, p*p+q*q, p*q
	}
}

// filter sets out to the window's weighted sum of the rows that source gives.
func filter(out []float32, source func(tap int) []float32) {
	clear(out)
	for tap, weight := range window {
		gonum.Implementation{}.Saxpy(len(out), weight, source(tap), 1, out, 1)
	}
}

func similarity(means []float32) float32 {
	p, q := means[0], means[1]
	spread, shared := means[2]-p*p-q*q, means[3]-p*q
	p, q = p+midGrey, q+midGrey
	return (2*p*q + c1) * (2*shared + c2) / ((p*p + q*q + c1) * (spread + c2))
}
