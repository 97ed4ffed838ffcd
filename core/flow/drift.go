package flow

import (
	"gswam/core/img"
	"gswam/core/parallel"
	"gswam/core/simd"
)

// Drift finds the part of measured flow that a model of the scene does not
// explain: reflections, moving shadows, limbs, and errors of depth.
type Drift struct {
	// Velocity is in pixels a second, forwards in time. It is zero wherever the measured flow does not match the images clearly better.
	Velocity Field
	// Doubt is how far off, in pixels a second, the model and Velocity together may be from here on.
	Doubt *img.Plane

	in                                DriftInput
	from                              *img.Plane
	to                                *img.Texture
	perS                              float32
	modelError, measuredError         *img.Plane
	meanModelError, meanMeasuredError *img.Plane
	rawDoubt                          *img.Plane
}

// DriftInput is two frames and what is known of them. Both flows go from now to before.
type DriftInput struct {
	Now, Before        *img.Frame
	ElapsedS           float64
	Measured, Modelled Field
	Matched            *img.Plane       // 1 where depth was measured, 0 where it was guessed
	Owners             *img.Grid[int32] // not zero on actors
}

var driftWindow = img.Gaussian(2)

// NewDrift returns a Drift for images of one size, in which nothing drifts.
func NewDrift(width, height int) *Drift {
	d := &Drift{Velocity: NewField(width, height)}
	img.NewPlanes(width, height, &d.modelError, &d.measuredError, &d.meanModelError, &d.meanMeasuredError, &d.rawDoubt, &d.Doubt)
	return d
}

// Find sets Velocity and Doubt.
func (d *Drift) Find(in DriftInput) {
	d.in, d.from, d.to, d.perS = in, in.Now.Detail[0], &in.Before.Texture[0], float32(1/in.ElapsedS)
	parallel.Rows(d.from.Height, func(y int) { compareFlows(d, d.from.Index(0, y), float32(y)) })
	d.modelError.Extend()
	d.measuredError.Extend()
	driftWindow.Apply(d.meanModelError, d.modelError)
	driftWindow.Apply(d.meanMeasuredError, d.measuredError)
	parallel.Rows(d.from.Height, func(y int) { fadeDrift(d, d.from.Index(0, y)) })
	d.rawDoubt.Extend()
	driftWindow.Apply(d.Doubt, d.rawDoubt)
	parallel.Rows(d.from.Height, func(y int) { forgiveDoubt(d, d.from.Index(0, y)) })
}

// mismatch returns how unlike the pixel at i, which is at (x, y), is to where f takes it.
func (d *Drift) mismatch(f *Field, i int, x, y float32) float32 {
	return min(simd.Abs(d.to.Sample(x+f.U.Pix[i], y+f.V.Pix[i])-d.from.Pix[i]), 4*outlier)
}

//simd:kernel
func compareFlowsKernel(d *Drift, at int, y float32) {
	for x := range simd.Lanes(d.from.Width) {
		i, u := at+x, float32(x)
		seen := d.to.Contains(u+d.in.Modelled.U.Pix[i], y+d.in.Modelled.V.Pix[i])
		d.modelError.Pix[i] = simd.Pick(seen, d.mismatch(&d.in.Modelled, i, u, y), 0)
		d.measuredError.Pix[i] = simd.Pick(seen, d.mismatch(&d.in.Measured, i, u, y), 0)
	}
}

// What makes a pixel's next step doubtful, in pixels for each unit of it.
const (
	doubtPerDriftPx  = 0.39
	doubtPerGrey     = 0.02 // of error left after the measured flow
	doubtPerFlowPx   = 0.006
	doubtIfUnmatched = 0.28
	doubtIfActor     = 0.37
	// harmlessDoubtPx is less than a splat's own blur hides.
	harmlessDoubtPx = 0.26
)

//simd:kernel
func fadeDriftKernel(d *Drift, at int) {
	const noise, leastImprovement, fullImprovement = 1, 0.05, 0.35
	for x := range simd.Lanes(d.from.Width) {
		i := at + x
		improvement := 1 - (d.meanMeasuredError.Pix[i]+noise)/(d.meanModelError.Pix[i]+noise)
		gain := simd.Clamp((improvement-leastImprovement)*(1/(fullImprovement-leastImprovement)), 0, 1)
		u, v := d.in.Modelled.U.Pix[i], d.in.Modelled.V.Pix[i]
		du, dv := gain*(u-d.in.Measured.U.Pix[i]), gain*(v-d.in.Measured.V.Pix[i])
		d.Velocity.U.Pix[i], d.Velocity.V.Pix[i] = du*d.perS, dv*d.perS
		d.rawDoubt.Pix[i] = doubtPerDriftPx*min(simd.Sqrt(du*du+dv*dv), 8) + doubtPerGrey*d.meanMeasuredError.Pix[i] + doubtPerFlowPx*simd.Sqrt(u*u+v*v) +
			doubtIfUnmatched*(1-d.in.Matched.Pix[i]) + simd.Pick[float32](d.in.Owners.Pix[i] != 0, doubtIfActor, 0)
	}
}

//simd:kernel
func forgiveDoubtKernel(d *Drift, at int) {
	for x := range simd.Lanes(d.from.Width) {
		d.Doubt.Pix[at+x] = max(d.Doubt.Pix[at+x]-harmlessDoubtPx, 0) * d.perS
	}
}
