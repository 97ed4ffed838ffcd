package scene

import (
	"math"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/parallel"
	"gswam/core/simd"
)

// sizes is how many sizes of splat are seeded: one for a pixel, for 2x2 and for 4x4.
const sizes = 3

// chromaBlur removes the sensor's colour noise, which no later frame will share.
var chromaBlur = img.Gaussian(1.5)

// sheet is an observation at one size.
type sheet struct {
	img.Colour
	inverseDepth, driftU, driftV *img.Plane
}

func (s *sheet) planes() [6]*img.Plane {
	return [6]*img.Plane{s.R, s.G, s.B, s.inverseDepth, s.driftU, s.driftV}
}

// view is an observation laid out for kernels.
type view struct {
	camera       geom.Camera
	sheets       [sizes]sheet
	owner        []uint8
	raw, blurred img.Colour
	// packed holds each pixel's brightness in its low byte and its inverse depth in the rest, for one gather.
	packed *img.Grid[uint32]
}

func newView(camera geom.Camera) *view {
	width, height := camera.Width, camera.Height
	v := &view{camera: camera, raw: img.NewColour(width, height), blurred: img.NewColour(width, height), packed: img.NewGrid[uint32](width, height)}
	for size := range v.sheets {
		s := &v.sheets[size]
		w, h := img.LevelSize(width, height, size)
		img.NewPlanes(w, h, &s.R, &s.G, &s.B, &s.inverseDepth, &s.driftU, &s.driftV)
	}
	return v
}

func (v *view) set(o *Observation) {
	full := &v.sheets[0]
	v.owner = o.Owner
	v.raw.Set(o.Colour)
	for channel, plane := range v.blurred.Planes() {
		chromaBlur.Apply(plane, v.raw.Planes()[channel])
	}
	parallel.For(3, func(_, i int) { full.planes()[3+i].SetPacked([3][]float32{o.InverseDepth, o.DriftU, o.DriftV}[i]) })
	parallel.Rows(o.Camera.Height, func(y int) { prepareRow(v, full.R.Index(0, y)) })
	parallel.For(len(full.planes()), func(_, i int) {
		full.planes()[i].Extend()
		for size := 1; size < sizes; size++ {
			img.Halve(v.sheets[size].planes()[i], v.sheets[size-1].planes()[i])
		}
	})
}

//simd:kernel
func prepareRowKernel(v *view, at int) {
	out := &v.sheets[0]
	for x := range simd.Lanes(out.R.Width) {
		i := at + x
		r, g, b := v.blurred.R.Pix[i], v.blurred.G.Pix[i], v.blurred.B.Pix[i]
		luma := img.Luma(v.raw.R.Pix[i], v.raw.G.Pix[i], v.raw.B.Pix[i])
		detail := luma - img.Luma(r, g, b)
		out.R.Pix[i], out.G.Pix[i], out.B.Pix[i] = simd.Clamp(r+detail, 0, 1), simd.Clamp(g+detail, 0, 1), simd.Clamp(b+detail, 0, 1)
		v.packed.Pix[i] = math.Float32bits(out.inverseDepth.Pix[i])&^0xff | uint32(int32(255*luma+0.5))
	}
}
