package img

import (
	"math"

	"gswam/core/parallel"
	"gswam/core/simd"
)

// Filter is a separable convolution: the weights along one axis, centred on the middle one.
type Filter []float32

// Gaussian returns the filter that blurs by sigmaPx, which is at most Margin / 2.5.
func Gaussian(sigmaPx float64) Filter {
	radius := int(math.Ceil(2.5 * sigmaPx))
	f, sum := make(Filter, 2*radius+1), float32(0)
	for i := range f {
		f[i] = float32(math.Exp(-0.5 * math.Pow(float64(i-radius)/sigmaPx, 2)))
		sum += f[i]
	}
	for i := range f {
		f[i] /= sum
	}
	return f
}

// Apply sets dst to src filtered. The edges of src must be extended; those of
// dst will be. The two must not be the same plane.
func (f Filter) Apply(dst, src *Plane) {
	radius := len(f) / 2
	parallel.Rows(src.Height, func(y int) {
		const chunk = 512
		var columns [chunk + 2*Margin]float32
		for x := 0; x < src.Width; x += chunk {
			count := min(chunk, src.Width-x)
			convolve(columns[:], src.Pix[src.Index(x-Margin, y-radius):], f, len(f), src.Stride, count+2*Margin)
			convolve(dst.Pix[dst.Index(x, y):], columns[Margin-radius:], f, len(f), 1, count)
		}
	})
	dst.Extend()
}

//simd:kernel
func convolveKernel(dst, src, weights []float32, taps, step, count int) {
	for x := range simd.Lanes(count) {
		sum, at := float32(0), 0
		for tap := range taps {
			sum += weights[tap] * src[at+x]
			at += step
		}
		dst[x] = sum
	}
}

// Halve sets each cell of half to the mean of a 2x2 square of full, whose edges
// must be extended, and extends the edges.
func Halve(half, full *Plane) {
	for y := range half.Height {
		halveRow(half.Pix[half.Index(0, y):], full.Pix[full.Index(0, 2*y):], full.Stride, half.Width)
	}
	half.Extend()
}

//simd:kernel
func halveRowKernel(half, full []float32, stride, count int) {
	below := full[stride:]
	for x := range simd.Lanes(count) {
		left := 2 * int32(x)
		half[x] = 0.25 * (full[left] + full[left+1] + below[left] + below[left+1])
	}
}

// Enlarge sets full to coarse enlarged by factor with bilinear interpolation, times
// gain. The edges of coarse must be extended; those of full will be.
func Enlarge(full, coarse *Plane, factor int, gain float32) {
	step := 1 / float32(factor)
	parallel.Rows(full.Height, func(y int) {
		const chunk = 512
		var line [chunk + 2*Margin]float32
		v := (float32(y)+0.5)*step - 0.5
		above := simd.Floor(v)
		weights := [2]float32{gain * (1 - (v - above)), gain * (v - above)}
		for x := 0; x < full.Width; x += chunk {
			count := min(chunk, full.Width-x)
			convolve(line[:], coarse.Pix[coarse.Index(x/factor-1, int(above)):], weights[:], 2, coarse.Stride, count/factor+3)
			stretch(full.Pix[full.Index(x, y):], line[:], count, step)
		}
	})
	full.Extend()
}

// stretchKernel interpolates along line, whose first cell lies before the image.
//
//simd:kernel
func stretchKernel(dst, line []float32, count int, step float32) {
	for x := range simd.Lanes(count) {
		u := (float32(x)+0.5)*step + 0.5
		left := simd.Floor(u)
		dst[x] = simd.Lerp(line[int32(left)], line[int32(left)+1], u-left)
	}
}

// Mix sets dst to gainA times a plus gainB times b, margins included. It may be either of them.
func Mix(dst, a, b *Plane, gainA, gainB float32) {
	weightedSum(dst.Pix, a.Pix, b.Pix, len(dst.Pix), gainA, gainB)
}

//simd:kernel
func weightedSumKernel(dst, a, b []float32, count int, gainA, gainB float32) {
	for i := range simd.Lanes(count) {
		dst[i] = gainA*a[i] + gainB*b[i]
	}
}
