package nn

import (
	"math"

	"gswam/core/simd"
)

// Add returns the sum of matrices of one shape.
func (t *Tape) Add(terms ...*Tensor) *Tensor {
	y := t.result(terms[0].Rows, terms[0].Cols)
	for _, x := range terms {
		must(x.Rows == y.Rows && x.Cols == y.Cols)
		addStrided(y.data, x.data, 1, y.size(), 0, 0)
		t.back(x, func() { addStrided(x.grad, y.grad, 1, y.size(), 0, 0) })
	}
	return y
}

// Stack returns the rows of a, then those of b.
func (t *Tape) Stack(a, b *Tensor) *Tensor {
	must(a.Cols == b.Cols)
	y := t.result(a.Rows+b.Rows, a.Cols)
	copy(y.data, a.data[:a.size()])
	copy(y.data[a.size():], b.data[:b.size()])
	t.back(a, func() { addStrided(a.grad, y.grad, 1, a.size(), 0, 0) })
	t.back(b, func() { addStrided(b.grad, y.grad[a.size():], 1, b.size(), 0, 0) })
	return y
}

// Mul returns the product of a and b, entry by entry.
func (t *Tape) Mul(a, b *Tensor) *Tensor {
	must(a.Rows == b.Rows && a.Cols == b.Cols)
	y := t.result(a.Rows, a.Cols)
	addMul(y.data, a.data, b.data, y.size())
	t.back(a, func() { addMul(a.grad, y.grad, b.data, y.size()) })
	t.back(b, func() { addMul(b.grad, y.grad, a.data, y.size()) })
	return y
}

//simd:kernel
func addMulKernel(to, a, b []float32, count int) {
	for i := range simd.Lanes(count) {
		to[i] += a[i] * b[i]
	}
}

// Dropout zeroes a share of the entries and scales up the rest, if the tape has a source of randomness.
func (t *Tape) Dropout(x *Tensor, share float32) *Tensor {
	if t.Random == nil {
		return x
	}
	kept := t.Input(x.Rows, x.Cols)
	dropoutMask(kept.data, kept.size(), t.Random.Uint32(), share)
	return t.Mul(x, kept)
}

//simd:kernel
func dropoutMaskKernel(kept []float32, count int, seed uint32, share float32) {
	for i := range simd.Lanes(count) {
		hash := (uint32(int32(i)) + seed) * 0x9e3779b1
		hash = (hash ^ hash>>15) * 0x85ebca6b
		kept[i] = simd.Pick(float32(int32(hash>>8)) < share*(1<<24), 0, 1/(1-share))
	}
}

// SiLU returns x times its logistic function.
func (t *Tape) SiLU(x *Tensor) *Tensor {
	y := t.result(x.Rows, x.Cols)
	silu(y.data, x.data, y.size())
	t.back(x, func() { siluBack(x.grad, y.grad, x.data, y.size()) })
	return y
}

// exp stays far above the denormal numbers, which are slow, even once squared.
func exp(x float32) float32 { return simd.Exp2(simd.Clamp(x*math.Log2E, -40, 40)) }

//simd:kernel
func siluKernel(y, x []float32, count int) {
	for i := range simd.Lanes(count) {
		y[i] = x[i] / (1 + exp(-x[i]))
	}
}

//simd:kernel
func siluBackKernel(xGrad, yGrad, x []float32, count int) {
	for i := range simd.Lanes(count) {
		s := 1 / (1 + exp(-x[i]))
		xGrad[i] += yGrad[i] * s * (1 + x[i]*(1-s))
	}
}

// RMSNorm scales each row to a root mean square of one. It has no gain: the linear map that follows holds that.
func (t *Tape) RMSNorm(x *Tensor) *Tensor {
	const floor = 1e-4
	y, scales, dots := t.result(x.Rows, x.Cols), t.zeros(x.Rows), t.zeros(x.Rows*simd.LaneGroup)
	meanDot := func(row int) (sum float32) {
		for _, lane := range dots[row*simd.LaneGroup:][:simd.LaneGroup] {
			sum += lane
		}
		return sum / float32(x.Cols)
	}
	rowDots(dots, x.data, x.data, x.Rows, x.stride)
	for row := range scales {
		scales[row] = 1 / simd.Sqrt(meanDot(row)+floor)
	}
	addScaledRows(y.data, x.data, scales, x.Rows, x.stride)
	t.back(x, func() {
		addScaledRows(x.grad, y.grad, scales, x.Rows, x.stride)
		rowDots(dots, y.grad, y.data, x.Rows, x.stride)
		for row := range scales {
			scales[row] *= -meanDot(row)
		}
		addScaledRows(x.grad, y.data, scales, x.Rows, x.stride)
	})
	return y
}

// rowDotsKernel leaves each row's inner product spread over the lanes of one vector.
//
//simd:kernel
func rowDotsKernel(dots, a, b []float32, rows, width int) {
	for row := range rows {
		for i := range simd.Lanes(simd.LaneGroup) {
			var sum float32
			for at := row * width; at < (row+1)*width; at += simd.LaneGroup {
				sum += a[at+i] * b[at+i]
			}
			dots[row*simd.LaneGroup+i] = sum
		}
	}
}

//simd:kernel
func addScaledRowsKernel(to, from, scales []float32, rows, width int) {
	for row := range rows {
		at, scale := row*width, scales[row]
		for i := range simd.Lanes(width) {
			to[at+i] += scale * from[at+i]
		}
	}
}
