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

// SSIM returns the mean structural similarity of a and b over the three channels and every place
// where the whole 11x11 Gaussian window fits, or NaN when it fits nowhere.
func SSIM(a, b *img.RGB) (similarity float64) {
	columns, rows := max(0, a.Width-windowPx+1), max(0, a.Height-windowPx+1)
	for x := 0; x < columns; x += stripPx {
		similarity += stripSSIM(a, b, x, min(stripPx, columns-x))
	}
	return similarity / float64(3*columns*rows)
}

// stripSSIM sums the similarity of the windows whose left edge is in [left, left+columns).
func stripSSIM(a, b *img.RGB, left, columns int) (sum float64) {
	const pixel = 3 * moments // the moments are interleaved, so one long row filters them all
	var (
		products [pixel * (stripPx + windowPx - 1)]float32
		across   [windowPx][pixel * stripPx]float32 // the last rows, filtered along x
		means    [pixel * stripPx]float32
	)
	from, to, length := 3*left, 3*(left+columns+windowPx-1), pixel*columns
	for y := range a.Height {
		multiply(products[:], a.Row(y)[from:to], b.Row(y)[from:to])
		filter(across[y%windowPx][:length], func(tap int) []float32 { return products[pixel*tap:] })
		if top := y - windowPx + 1; top >= 0 {
			filter(means[:length], func(tap int) []float32 { return across[(top+tap)%windowPx][:] })
			sum += float64(similarities(means[:length]))
		}
	}
	return sum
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

func similarities(means []float32) (sum float32) {
	for ; len(means) >= moments; means = means[moments:] {
		p, q := means[0], means[1]
		spread, shared := means[2]-p*p-q*q, means[3]-p*q
		p, q = p+midGrey, q+midGrey
		sum += (2*p*q + c1) * (2*shared + c2) / ((p*p + q*q + c1) * (spread + c2))
	}
	return sum
}
