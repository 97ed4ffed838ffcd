package nn

import (
	"math/rand/v2"
	"slices"
)

// Tape computes tensors and, if it learns, remembers how to carry gradients back through them.
// The zero value only infers. Its tensors are valid until Reset.
type Tape struct {
	// Learning makes every result keep a gradient.
	Learning bool
	// Random drives Dropout; nil turns that off.
	Random *rand.Rand

	counting []int
	steps    []func()
	chunks   [][]float32
	chunk    int // the one being handed out
	used     int // of that one
}

// Reset forgets all that was computed, and keeps the memory.
func (t *Tape) Reset() {
	clear(t.steps)
	t.steps, t.chunk, t.used = t.steps[:0], 0, 0
}

// Backward carries the gradients that a loss has set back to the parameters, and adds them to theirs.
func (t *Tape) Backward() {
	for _, step := range slices.Backward(t.steps) {
		step()
	}
}

// Input returns a matrix of zeros for the caller to fill. It takes no gradient.
func (t *Tape) Input(rows, cols int) *Tensor {
	x, floats := shaped(rows, cols)
	x.data = t.zeros(floats)
	return x
}

func (t *Tape) result(rows, cols int) *Tensor {
	y := t.Input(rows, cols)
	if t.Learning {
		y.grad = t.zeros(len(y.data))
	}
	return y
}

// back records a step that adds to the gradient of x, if x takes one.
func (t *Tape) back(x *Tensor, step func()) {
	if t.Learning && x.grad != nil {
		t.steps = append(t.steps, step)
	}
}

// zeros leaves room after the floats for the padding rows of any reshaped view, which are written but never used.
func (t *Tape) zeros(floats int) []float32 {
	const chunkFloats, spare = 1 << 18, (rowGroup - 1) * 4 * Group
	need := floats + spare
	for t.chunk < len(t.chunks) && t.used+need > len(t.chunks[t.chunk]) {
		t.chunk, t.used = t.chunk+1, 0
	}
	if t.chunk == len(t.chunks) {
		// Doubling bounds the memory of a tape whose tensors keep growing.
		t.chunks = append(t.chunks, make([]float32, max(2*need, chunkFloats)))
	}
	memory := t.chunks[t.chunk][t.used:][:need:need]
	t.used += need
	clear(memory)
	return memory[:floats]
}
