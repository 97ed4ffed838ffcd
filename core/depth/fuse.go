// Package depth improves each frame's disparity with what earlier frames and motion parallax say.
package depth

import (
	"gswam/core/flow"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/parallel"
	"gswam/core/simd"
	"gswam/core/stereo"
)

// Variances of disparity, in square pixels.
const (
	measuredVariance = 0.15
	filledVariance   = 3
	// ageingVariance is added at each frame, since successive errors are alike and flow is not exact.
	ageingVariance = 0.08
	// flowVariance is that of optical flow along the direction of parallax.
	flowVariance = 0.3
	// gate is the squared distance, in variances, at which two estimates are of different surfaces.
	gate = 9
)

// Fuser keeps a disparity and its variance for each pixel, carried from frame to frame by optical flow.
type Fuser struct {
	lens
	Px, variance             *img.Plane
	beforePx, beforeVariance *img.Plane

	// What the kernels need of one step.
	now            stereo.Disparity
	flow           flow.Field
	owners         *img.Grid[int32]
	right, bottom  float32
	origin, stride int32
}

// NewFuser returns a fuser that knows nothing yet.
func NewFuser(rig geom.Rig) *Fuser {
	f := &Fuser{lens: newLens(rig), right: float32(rig.Width - 1), bottom: float32(rig.Height - 1)}
	img.NewPlanes(rig.Width, rig.Height, &f.Px, &f.variance, &f.beforePx, &f.beforeVariance)
	f.origin, f.stride = int32(f.Px.Index(0, 0)), int32(f.Px.Stride)
	return f
}

// Reset starts afresh from one frame's disparity.
func (f *Fuser) Reset(now stereo.Disparity) {
	copy(f.Px.Pix, now.Px.Pix)
	f.variance.Fill(filledVariance)
}

// Fuse sets Px from the present disparity and the last result. Pixels with an owner move on their own, and are left as measured.
func (f *Fuser) Fuse(now stereo.Disparity, toBefore flow.Field, owners *img.Grid[int32], beforeFromNow geom.Pose) {
	f.Px, f.beforePx, f.variance, f.beforeVariance = f.beforePx, f.Px, f.beforeVariance, f.variance
	f.now, f.flow, f.owners = now, toBefore, owners
	f.move(beforeFromNow)
	parallel.Rows(f.rig.Height, func(y int) { fuseRow(f, f.Px.Index(0, y), float32(y)) })
	f.Px.Extend()
}

// combine returns the estimate that follows from two. The second counts the less the more they disagree.
func combine(a, varianceA, b, varianceB float32) (mean, variance float32) {
	doubt := (b - a) * (b - a) / (gate * (varianceA + varianceB))
	gain := varianceA / (varianceA + varianceB) / (1 + doubt*doubt)
	return a + gain*(b-a), varianceA * (1 - gain)
}

//simd:kernel
func fuseRowKernel(f *Fuser, at int, v float32) {
	const unknown = 1.0e6
	for x := range simd.Lanes(f.Px.Width) {
		i, u := at+x, float32(x)
		measured := f.now.Px.Pix[i]
		stereoVariance := simd.Lerp(filledVariance, measuredVariance, f.now.Measured.Pix[i])
		stillU, stillV, growth := f.reproject(u, v, measured)
		wasU, wasV := u+f.flow.U.Pix[i], v+f.flow.V.Pix[i]
		seen := wasU >= 0 && wasV >= 0 && wasU <= f.right && wasV <= f.bottom && f.owners.Pix[i] == 0

		was := f.origin + simd.Pick(seen, int32(wasV+0.5)*f.stride+int32(wasU+0.5), 0)
		slope := 1 / (growth * growth)
		carried := measured + slope*(f.beforePx.Pix[was]-measured*growth)
		mean, variance := combine(measured, stereoVariance, carried, simd.Pick(seen, slope*slope*f.beforeVariance.Pix[was]+ageingVariance, unknown))

		nearerU, nearerV, _ := f.reproject(u, v, measured+1)
		perPxU, perPxV := nearerU-stillU, nearerV-stillV
		perSquared := 1 / (perPxU*perPxU + perPxV*perPxV + 1/unknown)
		parallax := measured + ((wasU-stillU)*perPxU+(wasV-stillV)*perPxV)*perSquared
		f.Px.Pix[i], f.variance.Pix[i] = combine(mean, variance, parallax, simd.Pick(seen, flowVariance*perSquared, unknown))
	}
}
