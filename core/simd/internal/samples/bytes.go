package samples

import (
	"math/bits"

	"gswam/core/simd"
)

//simd:kernel
func bytesKernel(d *data, n int, added uint8) {
	b := &d.bytes
	for i := range simd.Bytes(n) {
		x, y := b[0][i], b[1][i]
		b[4][i], b[5][i], b[6][i], b[7][i] = x+y+added, x-y-uint8(n+1), simd.AddSat(x, y), simd.SubSat(x, y)
		b[8][i], b[9][i], b[10][i], d.strayed[i] = min(x, y), max(x, b[2][3]), uint8(bits.OnesCount8(x^y)), -x
		b[11][i] = mark(x < y, 1) | mark(x <= y, 2) | mark(x&3 == y&3, 4) | mark(x > 127 && y&1 != 0, 8)
		if simd.Any(x == 7) { // in about one lane of a vector
			y = simd.Pick(x == 7, 0, y)
		}
		b[12][i] = y
	}
}

func mark(set bool, bit uint8) uint8 { return simd.Pick(set, bit, 0) }
