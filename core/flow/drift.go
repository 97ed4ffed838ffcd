package flow

import (
	"gswam/core/img"
	"gswam/core/parallel"
	"gswam/core/simd"
)

// Drift finds the part of measured flow that a model of the scene does not
// explain: reflections, moving shadows, limbs, and errors of depth.
type Drift struct {
	measured, modelled, out           Field
	from                              *img.Plane
	to                                *img.Texture
	modelError, measuredError         *img.Plane
	meanModelError, meanMeasuredError *img.Plane
	gain                              float32
}

var driftWindow = img.Gaussian(3)

// NewDrift returns a Drift for images of one size.
func NewDrift(width, height int) *Drift {
	d := new(Drift)
	img.NewPlanes(width, height, &d.modelError, &d.measuredError, &d.meanModelError, &d.meanMeasuredError)
	return d
}

// Find sets out to gain times measured less modelled, faded to zero wherever
// measured does not match the two images clearly better.
func (d *Drift) Find(out, measured, modelled Field, from, to *img.Frame, gain float32) {
	d.out, d.measured, d.modelled, d.from, d.to, d.gain = out, measured, modelled, from.Detail[0], &to.Texture[0], gain
	parallel.Rows(d.from.Height, func(y int) { compareFlows(d, d.from.Index(0, y), float32(y)) })
	d.modelError.Extend()
	d.measuredError.Extend()
	driftWindow.Apply(d.meanModelError, d.modelError)
	driftWindow.Apply(d.meanMeasuredError, d.measuredError)
	parallel.Rows(d.from.Height, func(y int) { fadeDrift(d, d.from.Index(0, y)) })
}

// mismatch returns how unlike the pixel at i, which is at (x, y), is to where f takes it.
func (d *Drift) mismatch(f *Field, i int, x, y float32) float32 {
	return min(simd.Abs(d.to.Sample(x+f.U.Pix[i], y+f.V.Pix[i])-d.from.Pix[i]), 4*outlier)
}

//simd:kernel
func compareFlowsKernel(d *Drift, at int, y float32) {
	for x := range simd.Lanes(d.from.Width) {
		i, u := at+x, float32(x)
		seen := d.to.Contains(u+d.modelled.U.Pix[i], y+d.modelled.V.Pix[i])
		d.modelError.Pix[i] = simd.Pick(seen, d.mismatch(&d.modelled, i, u, y), 0)
		d.measuredError.Pix[i] = simd.Pick(seen, d.mismatch(&d.measured, i, u, y), 0)
	}
}

//simd:kernel
func fadeDriftKernel(d *Drift, at int) {
	const noise, leastImprovement, fullImprovement = 1, 0.05, 0.35
	for x := range simd.Lanes(d.from.Width) {
		i := at + x
		improvement := 1 - (d.meanMeasuredError.Pix[i]+noise)/(d.meanModelError.Pix[i]+noise)
		gain := d.gain * simd.Clamp((improvement-leastImprovement)*(1/(fullImprovement-leastImprovement)), 0, 1)
		d.out.U.Pix[i], d.out.V.Pix[i] = gain*(d.measured.U.Pix[i]-d.modelled.U.Pix[i]), gain*(d.measured.V.Pix[i]-d.modelled.V.Pix[i])
	}
}
