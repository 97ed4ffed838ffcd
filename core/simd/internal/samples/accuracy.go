package samples

import "gswam/core/simd"

//simd:kernel
func exp2Kernel(x []float32, n int) {
	for i := range simd.Lanes(n) {
		x[i] = simd.Exp2(x[i])
	}
}

//simd:kernel
func log2Kernel(x []float32, n int) {
	for i := range simd.Lanes(n) {
		x[i] = simd.Log2(x[i])
	}
}
