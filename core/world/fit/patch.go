package fit

import (
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

// step moves the blocks that a view showed. The others keep their momentum for one that does.
func (p *Patch) step(gradient []splat.Block, eye geom.Vec3, share float32) {
	const mostBlocks = 32 // stay in the cache from one kernel to the next
	const harmonicRate, harmonicDecay = 0.004, 0.002
	u := p.adam.begin(p.Splats, sceneRates.times(share))
	shading := shadingParams{[3]float32{float32(eye.X), float32(eye.Y), float32(eye.Z)}, share * harmonicRate, 1 - share*harmonicDecay, u.secondGain}
	for first := 0; first < len(gradient); first++ {
		end := first
		for end < len(gradient) && end-first < mostBlocks && gradient[end].Opacity != (splat.Lanes{}) {
			end++
		}
		if end > first {
			blocks := p.Splats.Blocks[first:]
			adam(blocks, gradient[first:], p.adam.first[first:], p.adam.second[first:], end-first, &u)
			shading.apply(p, gradient, first, end)
			first = end - 1
		}
	}
}

// shadingParams is what shadingKernel needs of a step.
type shadingParams struct {
	eye                    [3]float32
	rate, kept, secondGain float32
}

func (s *shadingParams) apply(p *Patch, gradient []splat.Block, first, end int) {
	shading(p.Splats.Blocks[first:], gradient[first:], p.Splats.Harmonics[first:], p.harmonicSquares[first:], p.pull[first:], end-first, s)
}

// direction returns RMSProp's step for a colour's gradient.
func (s *shadingParams) direction(gradient float32, squares *splat.Lanes, i int) float32 {
	square := simd.Lerp(gradient*gradient, squares[i], secondDecay)
	squares[i] = square
	return -s.rate * gradient / (simd.Sqrt(square*s.secondGain) + negligible)
}

func (s *shadingParams) move(h *splat.Colours, i int, r, g, b, basis float32) {
	h.R[i], h.G[i], h.B[i] = s.kept*h.R[i]+basis*r, s.kept*h.G[i]+basis*g, s.kept*h.B[i]+basis*b
}

// shadingKernel steps the harmonics of degree one, keeps colours in range, and adds to each splat's pull.
//
// The harmonics change colour only as the direction departs from that of the splat's own camera. A drive sees most
// splats within a narrow cone, where they could otherwise trade any amount with the constant term.
//
//simd:kernel
func shadingKernel(blocks, gradients []splat.Block, harmonics []splat.Harmonics, squares []splat.Colours, pulls []splat.Lanes, count int, s *shadingParams) {
	const departureGain = 8
	for n := range count {
		b, g, h, v, pull := &blocks[n], &gradients[n], &harmonics[n], &squares[n], &pulls[n]
		for i := range simd.Lanes(splat.BlockSize) {
			x, y, z := b.X[i]-s.eye[0], b.Y[i]-s.eye[1], b.Z[i]-s.eye[2]
			unit, ownUnit := 1/simd.Sqrt(x*x+y*y+z*z+1e-9), 1/simd.Sqrt(b.X[i]*b.X[i]+b.Y[i]*b.Y[i]+b.Z[i]*b.Z[i]+1e-9)
			ownX, ownY, ownZ := b.X[i]*ownUnit, b.Y[i]*ownUnit, b.Z[i]*ownUnit
			x, y, z = departureGain*(x*unit-ownX), departureGain*(y*unit-ownY), departureGain*(z*unit-ownZ)
			red, green, blue := s.direction(g.R[i], &v.R, i), s.direction(g.G[i], &v.G, i), s.direction(g.B[i], &v.B, i)
			s.move(&h[0], i, red, green, blue, -y)
			s.move(&h[1], i, red, green, blue, z)
			s.move(&h[2], i, red, green, blue, -x)
			own := splat.FirstHarmonic * (x*ownX + y*ownY + z*ownZ)
			b.R[i], b.G[i], b.B[i] = simd.Clamp(b.R[i]-own*red, 0, mostColour), simd.Clamp(b.G[i]-own*green, 0, mostColour), simd.Clamp(b.B[i]-own*blue, 0, mostColour)
			pull[i] += max(b.ScaleX[i], b.ScaleY[i]) * (simd.Abs(g.X[i]) + simd.Abs(g.Y[i]))
		}
	}
}

// mostColour leaves room above white, which a splat that is not opaque needs to draw white.
const mostColour = 1.3

// splitAndPrune drops the splats that have faded, and splits a share of the others: those that were pulled at the hardest.
func (s *Scene) splitAndPrune(share float64) {
	var pulls []float32
	for _, p := range s.Patches {
		for n := range p.pull {
			pulls = append(pulls, p.pull[n][0])
		}
	}
	slices.Sort(pulls)
	threshold := float32(math.Inf(1))
	if rank := int(share * float64(len(pulls))); rank > 0 {
		threshold = pulls[len(pulls)-rank]
	}
	parallel.For(len(s.Patches), func(_, i int) { s.Patches[i].splitAndPrune(threshold) })
}

func (p *Patch) splitAndPrune(threshold float32) {
	const faded = 2 * minOpacity
	kept := splat.NewSet(p.Splats.Len)
	for i := range p.Splats.Len {
		switch one := p.Splats.ShadedAt(i); {
		case one.Opacity < faded:
		case p.pull[i/splat.BlockSize][i%splat.BlockSize] > threshold:
			kept.AppendShaded(half(one, 1))
			kept.AppendShaded(half(one, -1))
		default:
			kept.AppendShaded(one)
		}
	}
	p.Splats = kept
	p.restart()
}

// half returns one of two splats that together cover nearly the same as s, on either side along its longest axis.
func half(s splat.Shaded, side float64) splat.Shaded {
	const offset, shrinking = 0.65, 0.65
	var axis [3]float64
	longest := slices.Index(s.Scale[:], slices.Max(s.Scale[:]))
	axis[longest] = side * offset * float64(s.Scale[longest])
	for i, metres := range s.Orientation().Apply(geom.V(axis[0], axis[1], axis[2])).Array() {
		s.Mean[i] += float32(metres)
	}
	s.Scale[longest] *= shrinking
	return s
}
