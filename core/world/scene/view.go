package scene

import (
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// levels is the height of the pyramid, and so the number of splat sizes: one for a pixel, for 2x2 and for 4x4.
const levels = 3

// chromaBlur removes the sensor's colour noise, which no later frame will share.
var chromaBlur = img.Gaussian(1.1)

// pyramidLevel is an observation at one resolution.
type pyramidLevel struct {
	img.Colour
	inverseDepth, residualU, residualV, flowSigma *img.Plane
	// sharpening is added to a splat's colour, to undo the blur of alpha blending and, on a slope, its shift.
	sharpening *img.Plane
}

func (s *pyramidLevel) planes() [7]*img.Plane {
	return [7]*img.Plane{s.R, s.G, s.B, s.inverseDepth, s.residualU, s.residualV, s.flowSigma}
}

// view is an observation laid out for kernels.
type view struct {
	camera       geom.Camera
	pyramid      [levels]pyramidLevel
	instanceID   []uint8 // each pixel's index among the bodies
	raw, blurred img.Colour
	// opacity is that of new splats, at the coarsest level.
	opacity *img.Plane
	// luma is the brightness of the splat that each cell would get, with each level a full image's height below the last.
	luma *img.Plane
	// egoOwner is the ego body's index among the bodies, or 0 if it has no pixels.
	egoOwner uint8
}

func newView(camera geom.Camera) *view {
	width, height := camera.Width, camera.Height
	v := &view{camera: camera, raw: img.NewColour(width, height), blurred: img.NewColour(width, height)}
	for size := range v.pyramid {
		s := &v.pyramid[size]
		w, h := img.LevelSize(width, height, size)
		img.NewPlanes(w, h, &s.R, &s.G, &s.B, &s.inverseDepth, &s.residualU, &s.residualV, &s.flowSigma, &s.sharpening)
	}
	v.opacity = img.NewPlane(img.LevelSize(width, height, levels-1))
	v.luma = img.NewPlane(width, levels*height)
	return v
}

func (v *view) set(o *Observation) {
	full := &v.pyramid[0]
	v.instanceID = append(v.instanceID[:0], o.InstanceID...)
	v.raw.Set(o.Colour)
	for channel, plane := range v.blurred.Planes() {
		chromaBlur.Apply(plane, v.raw.Planes()[channel])
	}
	geometry := [...][]float32{o.InverseDepth, o.ResidualU, o.ResidualV, o.FlowSigma}
	parallel.For(len(geometry), func(_, i int) { full.planes()[3+i].SetPacked(geometry[i]) })
	parallel.Rows(o.Camera.Height, func(y int) { prepareRow(v, full.R.Index(0, y)) })
	v.markEgoBody(o)
	parallel.For(len(full.planes()), func(_, i int) {
		full.planes()[i].Extend()
		for size := 1; size < levels; size++ {
			img.Halve(v.pyramid[size].planes()[i], v.pyramid[size-1].planes()[i])
		}
	})
	for size := range v.pyramid {
		s, gain := &v.pyramid[size], float32(coarseSharpening)
		if size == 0 {
			gain = fineSharpening
		}
		parallel.Rows(s.R.Height, func(y int) {
			sharpenRow(s, v.luma.Pix[v.luma.Index(0, size*o.Camera.Height+y):], s.R.Index(0, y), gain)
		})
	}
	for y := range v.opacity.Height {
		opacityRow(v.opacity, v.pyramid[levels-1].inverseDepth, v.opacity.Index(0, y))
	}
}

// Low opacity resamples a surface best: among opaque splats the nearest one dominates, which shifts the texture.
// Only splats at depth edges, which may come to occlude others, need high opacity.
const (
	faintOpacity = 0.45
	solidOpacity = 0.7
)

//simd:kernel
func opacityRowKernel(opacity, inverseDepth *img.Plane, at int) {
	const reach, spacing, solidGapPerM = 4, 2, 0.02
	for x := range simd.Lanes(opacity.Width) {
		i := at + x
		own := inverseDepth.Pix[i]
		// Against the mean of both sides, so that a slanted wall is not taken for an edge.
		gap := float32(0)
		for step := range reach {
			aside := (step + 1) * spacing
			gap = max(gap, 2*own-inverseDepth.Pix[i-aside]-inverseDepth.Pix[i+aside])
		}
		opacity.Pix[i] = simd.Lerp(faintOpacity, solidOpacity, min(gap*(1/solidGapPerM), 1))
	}
}

// How much of a cell's difference from its neighbours is added to it.
const (
	fineSharpening   = 0.12
	coarseSharpening = 0.2
)

//simd:kernel
func sharpenRowKernel(s *pyramidLevel, luma []float32, at int, gain float32) {
	// Nearer neighbours blend first, which moves a slope's texture away from them by this share of a cell.
	const shift, levelPerM = 0.14, 1.5e-4
	green, depth, stride := s.G.Pix, s.inverseDepth.Pix, s.G.Stride
	for x := range simd.Lanes(s.G.Width) {
		i := at + x
		nearerX, nearerY := depth[i+1]-depth[i-1], depth[i+stride]-depth[i-stride]
		uphill := (nearerX*(green[i+1]-green[i-1]) + nearerY*(green[i+stride]-green[i-stride])) / simd.Sqrt(nearerX*nearerX+nearerY*nearerY+levelPerM*levelPerM)
		s.sharpening.Pix[i] = gain*(4*green[i]-green[i-1]-green[i+1]-green[i-stride]-green[i+stride]) - shift/2*uphill
		luma[x] = img.Luma(s.R.Pix[i], green[i], s.B.Pix[i]) + s.sharpening.Pix[i]
	}
}

//simd:kernel
func prepareRowKernel(v *view, at int) {
	out := &v.pyramid[0]
	for x := range simd.Lanes(out.R.Width) {
		i := at + x
		r, g, b := v.blurred.R.Pix[i], v.blurred.G.Pix[i], v.blurred.B.Pix[i]
		detail := img.Luma(v.raw.R.Pix[i], v.raw.G.Pix[i], v.raw.B.Pix[i]) - img.Luma(r, g, b)
		out.R.Pix[i], out.G.Pix[i], out.B.Pix[i] = simd.Clamp(r+detail, 0, 1), simd.Clamp(g+detail, 0, 1), simd.Clamp(b+detail, 0, 1)
	}
}
