package mono

import (
	"image"
	"math"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/stereo"
	"gswam/core/perception/view"
	"gswam/internal/lsq"
	"gswam/internal/parallel"
)

// Overlap ranges the part of one camera's view that a neighbour sees too, by taking the two as a stereo pair.
// That needs no travel, and its baseline is metric.
type Overlap struct {
	rectified geom.Camera
	ahead     geom.Vec3       // the middle of the shared view, in the own camera's frame
	region    image.Rectangle // of the own image

	matcher   *stereo.SemiGlobal
	aligner   *stereo.Aligner
	images    [2]*img.RGB
	frames    [2]*img.Frame
	disparity stereo.Disparity

	// These are of the last match.
	rectifiedFromOwn, rectifiedFromOther geom.Mat3
	other                                geom.Camera
	baselineM                            float64
}

// rectifying returns the rotation to axes whose x runs along a baseline, and whose z is nearest to ahead.
// With the neighbour on the left, the pair is then upside down, which stereo does not mind.
func rectifying(baseline, ahead geom.Vec3) geom.Mat3 {
	across := baseline.Unit()
	down := ahead.Cross(across).Unit()
	return geom.Mat3{across, down, across.Cross(down)}
}

func sees(c geom.Camera, ray geom.Vec3) bool {
	u, v := c.Project(ray)
	return ray.Z > 0 && u >= 0 && v >= 0 && u <= float64(c.Width-1) && v <= float64(c.Height-1)
}

// NewOverlap returns nil unless the cameras share enough of a view, from far enough apart and well across their baseline.
func NewOverlap(own, other geom.Camera, ownFromOther geom.Pose) *Overlap {
	const side, leastBaselineM, mostAlong, leastSideRad, mostPixels, closestM = 24, 0.15, 0.7, 0.2, 45_000, 2.5
	baseline := ownFromOther.T
	var shared []geom.Vec3
	o := &Overlap{}
	for n := range side * side {
		x, y := n%side*(own.Width-1)/(side-1), n/side*(own.Height-1)/(side-1)
		ray := own.Ray(float64(x), float64(y)).Unit()
		if sees(other, ownFromOther.R.Inverse().Apply(ray)) && math.Abs(ray.Dot(baseline.Unit())) < mostAlong {
			shared, o.ahead, o.region = append(shared, ray), o.ahead.Add(ray), o.region.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	if baseline.Norm() < leastBaselineM || len(shared) == 0 {
		return nil
	}
	turn, low, high := rectifying(baseline, o.ahead), geom.V(1, 1, 0), geom.V(-1, -1, 0)
	for _, ray := range shared {
		p := turn.Apply(ray)
		x, y := min(max(p.X/p.Z, -1), 1), min(max(p.Y/p.Z, -1), 1)
		low, high = geom.V(min(low.X, x), min(low.Y, y), 0), geom.V(max(high.X, x), max(high.Y, y), 0)
	}
	size := high.Sub(low)
	if min(size.X, size.Y) < leastSideRad {
		return nil
	}
	focal := min(own.Fx, other.Fx, math.Sqrt(mostPixels/(size.X*size.Y)))
	width, height := max(int(focal*size.X), 64), max(int(focal*size.Y), 64)
	o.rectified = geom.Camera{Width: width, Height: height, Fx: focal, Fy: focal, Cx: -focal * low.X, Cy: -focal * low.Y}
	o.matcher = stereo.NewSemiGlobal(width, height, min(max(int(focal*baseline.Norm()/closestM), 32), width/2))
	o.aligner, o.disparity = stereo.NewAligner(o.rectified), stereo.NewDisparity(width, height)
	for i := range o.frames {
		o.images[i], o.frames[i] = img.NewRGB(width, height), img.NewFrame(width, height)
	}
	return o
}

// Match matches two cameras' current views, at the poses of their own times. It reports whether they fit as a pair.
func (o *Overlap) Match(own, other *view.Pair) bool {
	const leastAligned = 0.15
	ownFromOther := own.Current.WorldFromCamera.Inverse().Mul(other.Current.WorldFromCamera)
	o.rectifiedFromOwn, o.other, o.baselineM = rectifying(ownFromOther.T, o.ahead), other.Rig.Camera, ownFromOther.T.Norm()
	o.rectifiedFromOther = o.rectifiedFromOwn.Mul(ownFromOther.R.Mat3())
	parallel.For(2, func(_, i int) {
		o.warp(o.images[i], [2]*view.Pair{own, other}[i], [2]geom.Mat3{o.rectifiedFromOwn, o.rectifiedFromOther}[i].T())
	})
	o.frames[0].Set(o.images[0])
	match := func() {
		o.frames[1].Set(o.aligner.Correct(o.images[1]))
		o.matcher.Match(o.disparity, o.frames[0], o.frames[1])
	}
	match()
	// Cameras that were each placed on the vehicle alone seldom have their rows in line.
	agreement, farOff := o.aligner.Check(o.frames[0], o.frames[1], o.disparity)
	if farOff || agreement.Aligned < leastAligned {
		var changed bool
		if agreement, changed = o.aligner.Search(o.frames[0], o.frames[1]); changed {
			match()
		}
	}
	return agreement.Aligned >= leastAligned
}

// warp draws a view along the rectified axes, in grey. What it does not show repeats its edge.
func (o *Overlap) warp(out *img.RGB, pair *view.Pair, cameraFromRectified geom.Mat3) {
	grey, camera := pair.Current.Image.Grey[0], &pair.Rig.Camera
	step := cameraFromRectified.Apply(geom.Vec3{X: 1 / o.rectified.Fx})
	for y := range out.Height {
		ray, row := cameraFromRectified.Apply(o.rectified.Ray(0, float64(y))), out.Row(y)
		for x := 0; x < len(row); x, ray = x+3, ray.Add(step) {
			u, v := camera.Project(geom.V(ray.X, ray.Y, max(ray.Z, 0.01)))
			column, line := min(max(int(256*u), 0), 256*(camera.Width-1)), min(max(int(256*v), 0), 256*(camera.Height-1))
			near, across, down := grey.Pix[grey.Index(column>>8, line>>8):], float32(column&255)/256, float32(line&255)/256
			upper, lower := near[0]+across*(near[1]-near[0]), near[grey.Stride]+across*(near[grey.Stride+1]-near[grey.Stride])
			level := uint8(upper + down*(lower-upper) + 0.5)
			row[x], row[x+1], row[x+2] = level, level, level
		}
	}
}

// each visits every step-th pixel of the own image that the last match ranged, with its disparity in the own rig and the standard deviation of that.
func (o *Overlap) each(own *view.Pair, step int, visit func(x, y int, disparityPx, sigmaPx float64)) {
	const matchSigmaPx, mountSigmaRad = 0.4, 0.003
	otherFromRectified, sigmaPx := o.rectifiedFromOther.T(), math.Hypot(matchSigmaPx, mountSigmaRad*o.rectified.Fx)
	for y := o.region.Min.Y; y < o.region.Max.Y; y += step {
		for x := o.region.Min.X; x < o.region.Max.X; x += step {
			ray := o.rectifiedFromOwn.Apply(own.Rig.Ray(float64(x), float64(y)))
			if !sees(o.rectified, ray) {
				continue
			}
			u, v := o.rectified.Project(ray)
			column, row := int(u+0.5), int(v+0.5)
			px := float64(o.disparity.Px.At(column, row))
			if o.disparity.Measured.At(column, row) > 0 && sees(o.other, otherFromRectified.Apply(o.rectified.Ray(u-px, v))) {
				ownPerPx := own.Rig.FocalBaseline() * ray.Z / (o.rectified.Fx * o.baselineM)
				visit(x, y, px*ownPerPx, sigmaPx*ownPerPx)
			}
		}
	}
}

// FuseOverlap adds an overlap's last match to the present disparity.
func (d *Depth) FuseOverlap(pair *view.Pair, o *Overlap) {
	const cell = 2
	now := pair.Current.Disparity.Px
	o.each(pair, cell, func(x, y int, disparityPx, sigmaPx float64) {
		weight := float32(1 / (sigmaPx * sigmaPx))
		for n := range cell * cell {
			at := now.Index(x+n%cell, y+n/cell)
			now.Pix[at] += (float32(disparityPx) - now.Pix[at]) * weight / (weight + d.information.Pix[at])
			d.information.Pix[at] = max(d.information.Pix[at], weight) // successive matches share their errors
		}
	})
	now.Extend()
}

// Scale returns by what a pair's travel must be multiplied for its flow to agree with the last match.
// It reports false if that is too little known.
func (o *Overlap) Scale(pair *view.Pair) (scale float64, ok bool) {
	const step, leastSamples, independentSamples, mostShare = 5, 60, 30, 0.15
	const flowVariance, shareSigma, mountSigmaRad, turnSigmaPx = 0.1, 0.04, 0.004, 0.05
	type sample struct{ parallaxPx, overlapPx, variance float64 }
	var samples []sample
	var ratios []float64
	rig, motion := &pair.Rig, pair.PreviousFromCurrent()
	turn, travel := motion.R.Mat3(), motion.T.Scale(1/rig.FocalBaseline())
	o.each(pair, step, func(x, y int, overlapPx, sigmaPx float64) {
		const leastDetail = 2
		// As in triangulateKernel.
		turned, was := turn.Apply(rig.Ray(float64(x), float64(y))), rig.Ray(float64(x)+float64(pair.Flow.U.At(x, y)), float64(y)+float64(pair.Flow.V.At(x, y)))
		perPx, flow := travel.Sub(was.Scale(travel.Z)).Scale(rig.Fx), was.Scale(turned.Z).Sub(turned).Scale(rig.Fx)
		if slope := perPx.Dot(perPx); slope > 0 && overlapPx > 3*sigmaPx && math.Abs(float64(pair.Current.Image.Detail[0].At(x, y))-img.MeanDetail) > leastDetail {
			px := perPx.Dot(flow) / slope
			samples, ratios = append(samples, sample{px, overlapPx, flowVariance/slope + shareSigma*shareSigma*px*px}), append(ratios, px/overlapPx)
		}
	})
	if len(samples) < leastSamples {
		return 1, false
	}
	// An error in the angle between the cameras, or in the turn, adds about the same to every disparity, and so shows apart from the scale.
	line := []float64{lsq.Quantile(ratios, 0.5), 0}
	var system *lsq.System
	for range 4 {
		system = lsq.New(2)
		for _, s := range samples {
			residual := s.parallaxPx - line[0]*s.overlapPx - line[1]
			system.Add([]float64{s.overlapPx, 1}, s.parallaxPx, lsq.Cauchy(residual*residual/s.variance)/s.variance*independentSamples/float64(len(samples)))
		}
		system.AddPrior(1, 0, math.Hypot(mountSigmaRad/o.baselineM, turnSigmaPx/rig.Fx/motion.T.Norm())*rig.FocalBaseline())
		if line, ok = system.Solve(); !ok {
			return 1, false
		}
	}
	covariance, _ := system.Covariance()
	return line[0], math.Sqrt(covariance.At(0, 0)) < mostShare*line[0]
}
