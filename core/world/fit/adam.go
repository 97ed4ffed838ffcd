// Package fit optimises splats against images, through the rasterizer.
package fit

import (
	"math"

	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

// Rates are the learning rates: the largest steps that one update takes.
type Rates struct {
	Mean float32 // along x and y, in the splat's own widths
	// A splat also slides along the ray from its set's origin, and keeps its apparent size: by
	// so much inverse depth (1/m), as disparity would change, but by at most a share of its depth.
	InverseDepth, Depth float32
	Rotation            float32 // as a share of its quaternion's length
	Scale               float32 // as a share of itself
	Opacity             float32
	Colour              float32
}

// AtStep returns the rates for one of a number of steps. They fall from first to last.
func (r Rates) AtStep(step, steps int) Rates {
	const lastShare = 0.15
	return r.times(simd.Lerp(1, lastShare, float32(step)/float32(steps)))
}

func (r Rates) times(gain float32) Rates {
	return Rates{r.Mean * gain, r.InverseDepth * gain, r.Depth * gain, r.Rotation * gain, r.Scale * gain, r.Opacity * gain, r.Colour * gain}
}

const (
	firstDecay, secondDecay = 0.7, 0.95
	// negligible is Adam's epsilon: smaller gradients take less than a full step.
	negligible = 3e-4
	// minOpacity keeps a splat within reach of gradients, so that it can come back.
	minOpacity, maxOpacity = 0.02, 0.98
)

// Adam is the optimiser's state for one set. Velocity and growth are measured, not fitted, and stay as they are.
type Adam struct {
	first, second []splat.Block
	steps         int
}

// Update is what every backend's kernel needs of one step.
type Update struct {
	Rates
	firstGain, secondGain float32 // Adam's bias corrections
}

// NewUpdate returns a set's nth update, counted from one.
func NewUpdate(rates Rates, n int) Update {
	return Update{rates, float32(1 / (1 - math.Pow(firstDecay, float64(n)))), float32(1 / (1 - math.Pow(secondDecay, float64(n))))}
}

// begin starts a step.
func (a *Adam) begin(set *splat.Set, rates Rates) Update {
	a.steps++
	if a.steps == 1 {
		a.first, a.second = make([]splat.Block, len(set.Blocks)), make([]splat.Block, len(set.Blocks))
	}
	return NewUpdate(rates, a.steps)
}

// Step moves set against gradient, which has its shape.
func (a *Adam) Step(set *splat.Set, gradient []splat.Block, rates Rates) {
	u := a.begin(set, rates)
	const blocksPerJob = 512
	parallel.For((len(gradient)+blocksPerJob-1)/blocksPerJob, func(_, job int) {
		at := job * blocksPerJob
		adam(set.Blocks[at:], gradient[at:], a.first[at:], a.second[at:], min(blocksPerJob, len(gradient)-at), &u)
	})
}

// Nudge moves set against gradient by what would be Adam's first step, which needs no state.
func Nudge(set *splat.Set, gradient []splat.Block, rates Rates) {
	var first, second [8]splat.Block
	u := NewUpdate(rates, 1)
	for at := 0; at < len(gradient); at += len(first) {
		clear(first[:])
		clear(second[:])
		adam(set.Blocks[at:], gradient[at:], first[:], second[:], min(len(first), len(gradient)-at), &u)
	}
}

// stepDirection updates the moments of one value, and returns Adam's step, about one in size.
func (u *Update) stepDirection(gradient float32, first, second *splat.Lanes, i int) float32 {
	mean, square := simd.Lerp(gradient, first[i], firstDecay), simd.Lerp(gradient*gradient, second[i], secondDecay)
	first[i], second[i] = mean, square
	return -mean * u.firstGain / (simd.Sqrt(square*u.secondGain) + negligible)
}

//simd:kernel
func adamKernel(blocks, gradients, firsts, seconds []splat.Block, count int, u *Update) {
	for n := range count {
		b, g, m, v := &blocks[n], &gradients[n], &firsts[n], &seconds[n]
		for i := range simd.Lanes(splat.BlockSize) {
			outwards := b.X[i]*g.X[i] + b.Y[i]*g.Y[i] + b.Z[i]*g.Z[i] + b.ScaleX[i]*g.ScaleX[i] + b.ScaleY[i]*g.ScaleY[i] + b.ScaleZ[i]*g.ScaleZ[i]
			along := 1 + min(u.InverseDepth*simd.Abs(b.Z[i]), u.Depth)*u.stepDirection(u.Depth*outwards, &m.Z, &v.Z, i)
			width := b.ScaleX[i]
			b.X[i] += u.Mean * width * u.stepDirection(width*g.X[i], &m.X, &v.X, i)
			b.Y[i] += u.Mean * width * u.stepDirection(width*g.Y[i], &m.Y, &v.Y, i)
			b.X[i], b.Y[i], b.Z[i] = along*b.X[i], along*b.Y[i], along*b.Z[i]

			length := simd.Sqrt(b.QuatW[i]*b.QuatW[i] + b.QuatX[i]*b.QuatX[i] + b.QuatY[i]*b.QuatY[i] + b.QuatZ[i]*b.QuatZ[i])
			b.QuatW[i] += u.Rotation * length * u.stepDirection(length*g.QuatW[i], &m.QuatW, &v.QuatW, i)
			b.QuatX[i] += u.Rotation * length * u.stepDirection(length*g.QuatX[i], &m.QuatX, &v.QuatX, i)
			b.QuatY[i] += u.Rotation * length * u.stepDirection(length*g.QuatY[i], &m.QuatY, &v.QuatY, i)
			b.QuatZ[i] += u.Rotation * length * u.stepDirection(length*g.QuatZ[i], &m.QuatZ, &v.QuatZ, i)

			b.ScaleX[i] *= along + u.Scale*u.stepDirection(b.ScaleX[i]*g.ScaleX[i], &m.ScaleX, &v.ScaleX, i)
			b.ScaleY[i] *= along + u.Scale*u.stepDirection(b.ScaleY[i]*g.ScaleY[i], &m.ScaleY, &v.ScaleY, i)
			b.ScaleZ[i] *= along + u.Scale*u.stepDirection(b.ScaleZ[i]*g.ScaleZ[i], &m.ScaleZ, &v.ScaleZ, i)

			opacity := b.Opacity[i] + u.Opacity*u.stepDirection(g.Opacity[i], &m.Opacity, &v.Opacity, i)
			b.Opacity[i] = simd.Pick(b.Opacity[i] > 0, simd.Clamp(opacity, minOpacity, maxOpacity), 0)
			b.R[i] += u.Colour * u.stepDirection(g.R[i], &m.R, &v.R, i)
			b.G[i] += u.Colour * u.stepDirection(g.G[i], &m.G, &v.G, i)
			b.B[i] += u.Colour * u.stepDirection(g.B[i], &m.B, &v.B, i)
		}
	}
}
