package samples

import "gswam/core/simd"

// spillsKernel keeps more vectors, masks and ints alive round a loop than any target has registers for.
//
//simd:kernel
func spillsKernel(d *data, n int) {
	for i := range simd.Lanes(n) {
		a0, a1, a2, a3, a4, a5, a6, a7 := take(d, i, 0)
		b0, b1, b2, b3, b4, b5, b6, b7 := take(d, i, 1)
		c0, c1, c2, c3, c4, c5, c6, c7 := take(d, i, 2)
		k0, k1, k2, k3, k4, k5, k6, k7 := take(d, i, 3)
		e0, e1, e2, e3, e4, e5, e6, e7 := take(d, i, 4)
		f0, f1, f2, f3, f4, f5, f6, f7 := take(d, i, 5)
		g0, g1, g2, g3, g4, g5, g6, g7 := take(d, i, 6)
		h0, h1, h2, h3, h4, h5, h6, h7 := take(d, i, 7)
		j0, j1, j2, j3, j4, j5, j6, j7 := take(d, i, 8)
		for range n >> 5 {
			a0, b0, c3, j3, j7, a7 = b0, a0+c3, j3, c3^a0, a7, j7 && a0 > 0
			a4, j4 = j4, a4+1
		}
		d.ints[4][i] = mix(a0, a1, a2, a3, a4, a5, a6, a7) +
			mix(b0, b1, b2, b3, b4, b5, b6, b7) +
			mix(c0, c1, c2, c3, c4, c5, c6, c7) +
			mix(k0, k1, k2, k3, k4, k5, k6, k7) +
			mix(e0, e1, e2, e3, e4, e5, e6, e7) +
			mix(f0, f1, f2, f3, f4, f5, f6, f7) +
			mix(g0, g1, g2, g3, g4, g5, g6, g7) +
			mix(h0, h1, h2, h3, h4, h5, h6, h7) +
			mix(j0, j1, j2, j3, j4, j5, j6, j7)
	}
}

func take(d *data, i, row int) (a, b, c, e int32, x, y, z int, m bool) {
	a, b = d.ints[row][i], d.ints[row+1][i]
	return a, b, d.ints[row+2][i], d.ints[row+3][i], d.counts[row], d.counts[row+1], d.counts[row+2], a < b
}

func mix(a, b, c, d int32, x, y, z int, m bool) int32 {
	return simd.Pick(m, a-b, c) ^ d*int32((x-y)*z)
}
