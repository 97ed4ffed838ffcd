// Package resample changes the size of images: by the mean of an area to shrink, so that fine texture does not alias, and linearly to enlarge.
package resample

import (
	"math"

	"gswam/core/img"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// Filter says which samples of a line make each sample of another, and with what weights.
type Filter struct {
	count, taps int
	// Tap t of sample i is at t*simd.Lanes(count) + i.
	sources []int32
	weights []float32
}

// NewFilter returns the filter that makes count samples of a line. Its length may be fractional, where its last sample is partly outside the image.
func NewFilter(length float64, count int) *Filter {
	step, last := length/float64(count), int(math.Ceil(length))-1
	width := max(step, 1) // a box of one sample's width interpolates linearly
	f := &Filter{count: count}
	for i := range count {
		from := (float64(i)+0.5)*step - width/2
		for t, at := 0, int(math.Floor(from+1e-9)); float64(at) < from+width-1e-9; t, at = t+1, at+1 {
			if t == f.taps {
				f.taps++
				f.sources, f.weights = append(f.sources, make([]int32, simd.Lanes(count))...), append(f.weights, make([]float32, simd.Lanes(count))...)
			}
			f.sources[t*simd.Lanes(count)+i] = int32(min(max(at, 0), last))
			f.weights[t*simd.Lanes(count)+i] = float32((min(float64(at+1), from+width) - max(float64(at), from)) / width)
		}
	}
	return f
}

// Relocate makes the filter read a line whose sample i is stored at where(i).
func (f *Filter) Relocate(where func(i int32) int32) *Filter {
	for i, source := range f.sources {
		f.sources[i] = where(source)
	}
	return f
}

// Across sets out to the filtered line. out has room for whole vectors.
func (f *Filter) Across(out, line []float32) {
	gather(out, line, f.sources, f.weights, simd.Lanes(f.count), f.taps)
}

// Down returns row y of the filtered rows, which are stride apart; that is a whole number of vectors. It may use scratch.
func (f *Filter) Down(scratch, rows []float32, stride, y int) []float32 {
	if f.weights[y] == 1 {
		return rows[int(f.sources[y])*stride:][:stride]
	}
	clear(scratch[:stride])
	for at := y; at < len(f.weights) && f.weights[at] > 0; at += simd.Lanes(f.count) {
		addRow(scratch, rows[int(f.sources[at])*stride:], stride, f.weights[at])
	}
	return scratch
}

// RGB returns an image at another size.
func RGB(source *img.RGB, width, height int) *img.RGB {
	out, samples := img.NewRGB(width, height), 3*source.Width
	across, down := NewFilter(float64(source.Width), width).Relocate(func(x int32) int32 { return 3 * x }), NewFilter(float64(source.Height), height)
	type buffers struct {
		sums   []float32
		padded []uint8
		row    *Row
	}
	scratch := make([]buffers, parallel.Workers())
	for i := range scratch {
		scratch[i] = buffers{make([]float32, simd.Lanes(samples)), make([]uint8, simd.Lanes(samples)), NewRow(width)}
	}
	const band = 32
	parallel.For((height+band-1)/band, func(worker, job int) {
		s := scratch[worker]
		for y := job * band; y < min(height, (job+1)*band); y++ {
			clear(s.sums)
			for at := y; at < len(down.weights) && down.weights[at] > 0; at += simd.Lanes(height) {
				bytes := source.Pix[int(down.sources[at])*samples:]
				if len(bytes) < len(s.padded) { // a vector must not read past the image
					copy(s.padded, bytes)
					bytes = s.padded
				}
				addBytes(s.sums, bytes, samples, down.weights[at])
			}
			for c, channel := range s.row.Channels {
				across.Across(channel, s.sums[c:])
			}
			s.row.Pack(out.Row(y), &Identity)
		}
	})
	return out
}

//simd:kernel
func gatherKernel(out, line []float32, sources []int32, weights []float32, count, taps int) {
	for x := range simd.Lanes(count) {
		sum := weights[x] * line[sources[x]]
		for t := 1; t < taps; t++ {
			sum += weights[t*count+x] * line[sources[t*count+x]]
		}
		out[x] = sum
	}
}

//simd:kernel
func addRowKernel(sums, row []float32, count int, weight float32) {
	for x := range simd.Lanes(count) {
		sums[x] += weight * row[x]
	}
}

//simd:kernel
func addBytesKernel(sums []float32, row []uint8, count int, weight float32) {
	for x := range simd.Lanes(count) {
		sums[x] += weight * float32(int32(row[x]))
	}
}
