package nn

import "math"

// Heads is the number of attention heads. Column c belongs to head c % Heads, which keeps every head in every vector.
const Heads = 4

// HeadSum returns the constant map that gives each of a Group's columns the sum of its head's columns, times scale.
func HeadSum(scale float64) Linear {
	sum := NewTensor(Group, Group)
	for i := range Group {
		for j := i % Heads; j < Group; j += Heads {
			sum.Row(i)[j] = float32(scale)
		}
	}
	return Linear{Weight: sum}
}

// Attention is multi-head scaled dot-product attention along the edges of a graph.
type Attention struct{ query, key, value, out, headSum Linear }

// Attention adds the parameters of an attention layer.
func (p *Params) Attention(name string, width int) Attention {
	return Attention{
		query: p.Linear(name+".query", width, width, 1), key: p.Matrix(name+".key", width, width, 1),
		value: p.Matrix(name+".value", width, width, 1), out: p.Linear(name+".out", width, width, residualGain),
		headSum: HeadSum(math.Sqrt(Heads / float64(width))),
	}
}

// Apply returns what each row of targets reads from its sources.
func (a *Attention) Apply(t *Tape, targets, sources *Tensor, g *Graph) *Tensor {
	scores := a.headSum.Apply(t, t.Match(a.query.Apply(t, targets), a.key.Apply(t, sources), g))
	return a.out.Apply(t, t.Pool(t.Softmax(scores, g), a.value.Apply(t, sources), g))
}

// residualGain starts a residual branch small, so that a deep stack starts near the identity.
const residualGain = 0.3

// SwiGLU is a gated feed-forward layer.
type SwiGLU struct{ gate, up, down Linear }

// SwiGLU adds the parameters of a gated feed-forward layer.
func (p *Params) SwiGLU(name string, width, hidden int) SwiGLU {
	return SwiGLU{p.Linear(name+".gate", width, hidden, 1), p.Linear(name+".up", width, hidden, 1), p.Linear(name+".down", hidden, width, residualGain)}
}

// Apply returns the layer's output for each row of x.
func (s *SwiGLU) Apply(t *Tape, x *Tensor) *Tensor {
	return s.down.Apply(t, t.Mul(t.SiLU(s.gate.Apply(t, x)), s.up.Apply(t, x)))
}

// MLP is two linear maps with a SiLU between them.
type MLP struct{ in, out Linear }

// MLP adds the parameters of a two-layer perceptron. With a gain of zero it starts by returning zeros.
func (p *Params) MLP(name string, inputs, hidden, outputs int, gain float64) MLP {
	return MLP{p.Linear(name+".in", inputs, hidden, 1), p.Linear(name+".out", hidden, outputs, gain)}
}

// Apply returns the perceptron's output for each row of x.
func (m *MLP) Apply(t *Tape, x *Tensor) *Tensor { return m.out.Apply(t, t.SiLU(m.in.Apply(t, x))) }
