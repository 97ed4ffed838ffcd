package nn

import "gswam/core/simd"

// Linear is an affine map of each row.
type Linear struct {
	Weight *Tensor // inputs by outputs
	Bias   *Tensor // one row, or nil
}

// Apply returns x times the weight, plus the bias.
func (l Linear) Apply(t *Tape, x *Tensor) *Tensor {
	w := l.Weight
	must(x.Cols == w.Rows)
	y := t.result(x.Rows, w.Cols)
	if l.Bias != nil {
		addStrided(y.data, l.Bias.data, y.Rows, y.stride, y.stride, 0)
		t.back(l.Bias, func() { addStrided(l.Bias.grad, y.grad, y.Rows, y.stride, 0, y.stride) })
	}
	addProduct(y.data, x.data, w.data, x.Rows, x.Cols, y.stride, x.stride, 1)
	t.back(w, func() { addProduct(w.grad, x.data, y.grad, x.Cols, x.Rows, y.stride, 1, x.stride) })
	t.back(x, func() {
		transposed := t.Input(w.Cols, w.Rows)
		for i := range w.Rows {
			for j, value := range w.Row(i) {
				transposed.data[j*transposed.stride+i] = value
			}
		}
		addProduct(x.grad, y.grad, transposed.data, y.Rows, y.Cols, x.stride, y.stride, 1)
	})
	return y
}

// addProduct adds a times b to c. Entry (i, k) of a is at i*rowStep + k*innerStep, so a may be a transpose.
func addProduct(c, a, b []float32, rows, inner, width, rowStep, innerStep int) {
	const innerAtOnce = 128 // keeps a panel of b in the first cache
	for k := 0; k < inner && rows > 0; k += innerAtOnce {
		product(c, a[k*innerStep:], b[k*width:], rows, min(innerAtOnce, inner-k), width, rowStep, innerStep)
	}
}

// productKernel keeps four rows by two vectors in registers: enough to hide the latency of a multiply-add, and few enough for AVX2.
//
//simd:kernel
func productKernel(c, a, b []float32, rows, inner, width, rowStep, innerStep int) {
	const half = Group / 2
	for column := 0; column < width; column += Group {
		for row := 0; row < rows; row += rowGroup {
			for i := range simd.Lanes(half) {
				var left0, left1, left2, left3, right0, right1, right2, right3 float32
				inA, inB := row*rowStep, column
				for range inner {
					left, right := b[inB+i], b[inB+i+half]
					x := a[inA]
					left0, right0 = left0+x*left, right0+x*right
					x = a[inA+rowStep]
					left1, right1 = left1+x*left, right1+x*right
					x = a[inA+rowStep+rowStep]
					left2, right2 = left2+x*left, right2+x*right
					x = a[inA+rowStep+rowStep+rowStep]
					left3, right3 = left3+x*left, right3+x*right
					inA += innerStep
					inB += width
				}
				at := row*width + column
				addPair(c, at+i, left0, right0)
				addPair(c, at+width+i, left1, right1)
				addPair(c, at+2*width+i, left2, right2)
				addPair(c, at+3*width+i, left3, right3)
			}
		}
	}
}

func addPair(c []float32, at int, left, right float32) {
	c[at] += left
	c[at+Group/2] += right
}

// addStridedKernel adds rows of from to rows of to. A step of zero repeats one row.
//
//simd:kernel
func addStridedKernel(to, from []float32, rows, width, toStep, fromStep int) {
	for row := range rows {
		target, source := row*toStep, row*fromStep
		for i := range simd.Lanes(width) {
			to[target+i] += from[source+i]
		}
	}
}
