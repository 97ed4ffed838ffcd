// Package refused holds valid Go that the vector forms would get wrong or cannot express.
// A "want" comment gives part of the message expected for its line.
package refused

import (
	"math"
	"math/bits"

	"gswam/core/simd"
)

type pair struct{ a, b float32 }

type data struct {
	f     []float32
	s     []int32
	b     []uint8
	n     []int
	pairs []pair
	on    bool
}

var global float32

//simd:kernel
func misnamed() {} // want ends in Kernel

//simd:kernel
func resultKernel() int { return 0 } // want no results

//simd:kernel
func doubleKernel(x float64) {} // want type float64

//simd:kernel
func mapKernel(m map[int]int) {} // want type map[int]int

//simd:kernel
func structParameterKernel(p pair) {} // want cannot copy

//simd:kernel
func structCopyKernel(d *data) { p := d.pairs[0]; _ = p } // want cannot copy

//simd:kernel
func localArrayKernel() { var a [4]int; _ = a } // want cannot copy

//simd:kernel
func boolParameterKernel(on bool) {} // want only come from a comparison

//simd:kernel
func boolFieldKernel(d *data) { _ = d.on } // want only come from a comparison

//simd:kernel
func globalKernel() { global = 1 } // want cannot use global

//simd:kernel
func returnKernel() { return } // want cannot use this statement

//simd:kernel
func divideKernel(d *data) { d.n[0] /= d.n[1] } // want lack this operation

//simd:kernel
func libraryKernel(x float32) { _ = math.NaN() } // want cannot call math.NaN

//simd:kernel
func recursiveKernel() { recursiveKernel() } // want recursive

//simd:kernel
func orderedSetKernel(a, b uint64) { _ = min(a, b) } // want has no order

//simd:kernel
func floatOfSetKernel(a uint64) { _ = float32(a) } // want has no order

//simd:kernel
func longShiftKernel(s int32) { _ = s >> 32 } // want leaves none

//simd:kernel
func laneShiftKernel(n int, s int32) { _ = n << s } // want same in every lane

//simd:kernel
func wideCountKernel(b uint8) { _ = bits.OnesCount8(b) * 100 } // want to uint8 at once

//simd:kernel
func floatOfWordKernel(u uint32) { _ = float32(u) } // want to and from int32 only

//simd:kernel
func gatheredFieldKernel(d *data, s int32) { _ = d.pairs[s].b } // want only a list of numbers

//simd:kernel
func gatheredSliceKernel(d *data, s int32) { _ = d.f[s:] } // want only a list of numbers

//simd:kernel
func guardedGatherKernel(d *data, s int32) { _ = s >= 0 && d.f[s] > 0 } // want cannot guard

//simd:kernel
func gatherInIfKernel(d *data, s int32) {
	if s >= 0 {
		_ = d.f[s] // want cannot guard
	}
}

//simd:kernel
func storeInIfKernel(d *data) {
	for i := range simd.Lanes(16) {
		if d.f[i] > 0 {
			d.f[i] = 0 // want cannot store
		}
	}
}

//simd:kernel
func scatterKernel(d *data) {
	for i := range simd.Lanes(16) {
		d.f[d.s[i]] = 0 // want includes the lane counter
	}
}

//simd:kernel
func strideKernel(d *data) {
	for i := range simd.Lanes(16) {
		_ = d.f[2*i] // want can only be offset
	}
}

//simd:kernel
func firstLaneKernel() {
	for i := range simd.Lanes(16) {
		if i == 0 { // want same in every lane
		}
	}
}

//simd:kernel
func runningSumKernel(d *data, sum float32) {
	for i := range simd.Lanes(16) {
		sum += d.f[i]
		d.f[i] = 2 * sum // want a share in each lane
	}
}

//simd:kernel
func countRoundsKernel(n int) {
	for range simd.Lanes(16) { // want cannot assign an int
		n++
	}
}

//simd:kernel
func countInMemoryKernel(d *data) {
	for range simd.Lanes(16) {
		d.n[0]++ // want cannot store an int
	}
}

//simd:kernel
func sometimesPerLaneKernel(n int) {
	for i := range simd.Lanes(16) {
		if n > 0 {
			i = 0 // want on every path
		}
		_ = i
	}
}

//simd:kernel
func nestedLanesKernel() {
	for range simd.Lanes(16) {
		for range simd.Lanes(16) { // want cannot nest
		}
	}
}

//simd:kernel
func outerCounterKernel(n int) {
	for n = range 4 { // want declare the counter
	}
}

//simd:kernel
func anyElseKernel(x float32) {
	if simd.Any(x > 0) { // want cannot have an else
	} else {
	}
}

//simd:kernel
func floatsAmongBytesKernel(d *data) {
	for i := range simd.Bytes(64) {
		d.f[i] = d.f[i+64] // want not both
	}
}

//simd:kernel
func byteCounterKernel(d *data) {
	for i := range simd.Bytes(64) {
		d.b[i] = uint8(i) // want same in every lane
	}
}

//simd:kernel
func bothWidthsKernel() {
	for range simd.Bytes(64) {
	}
	for range simd.Lanes(16) { // want not both
	}
}
