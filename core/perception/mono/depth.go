// Package mono finds depth, metric motion and moving objects with a single camera.
//
// Depth is kept as disparity at a virtual baseline (tuning.MonoRig).
package mono

import (
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/stereo"
	"gswam/core/perception/view"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// Depth triangulates each pixel from its motion parallax, and filters that over the frames.
type Depth struct {
	rig geom.Rig
	// information is one over the variance of each pixel's disparity.
	information, nextInformation *img.Plane
	edge, texture                *img.Plane
	pyramid                      [3]*img.Plane
	blurred                      *img.Plane
	step                         parallaxStep
}

const (
	// priorInformation is that of a depth which nothing has measured.
	priorInformation = 0.002
	// measuredShare is the standard deviation, as a share of a depth, up to which that counts as measured.
	measuredShare = 0.2
	nearestM      = 1.5
)

var (
	textureWindow, neighbourhood = img.Gaussian(3), img.Gaussian(2)
	predictBlur, coarseBlur      = img.Gaussian(3), img.Gaussian(2) // at the top of the pyramid
)

// NewDepth returns a Depth for rig's camera.
func NewDepth(rig geom.Rig) *Depth {
	d := &Depth{rig: rig}
	img.NewPlanes(rig.Width, rig.Height, &d.information, &d.nextInformation, &d.edge, &d.texture)
	for i := range d.pyramid {
		d.pyramid[i] = img.NewPlane(img.LevelSize(rig.Width, rig.Height, i+1))
	}
	d.blurred = img.NewPlane(img.LevelSize(rig.Width, rig.Height, len(d.pyramid)))
	return d
}

// Initialise sets out to what the first frame is taken to show: the ground, up to a backdrop.
func (d *Depth) Initialise(out stereo.Disparity, road geom.Ground) {
	const backdropHeights = 20 // its distance, in heights of the camera
	const laneInformation = 0.1
	d.information.Fill(priorInformation)
	for y := range d.rig.Height {
		for x := range out.Px.Row(y) {
			ray := d.rig.Ray(float64(x), float64(y))
			down := -road.Up.Dot(ray)
			px := float32(d.rig.FocalBaseline() / road.CameraHeightM * max(down, 1.0/backdropHeights))
			if out.Px.Row(y)[x] = px; onLane(ray, down) { // likelier than the rest, but still no measurement
				d.information.Row(y)[x] = min(laneInformation, 0.8/(measuredShare*measuredShare*px*px))
			}
		}
	}
	out.Px.Extend()
	out.Measured.Fill(1)
}

// Predict sets out to the previous disparity, blurred: the road, and walls along it, stay at the same depth in each pixel.
func (d *Depth) Predict(out, previous stereo.Disparity) {
	d.blur(out.Px, previous.Px, predictBlur)
	out.Measured.Fill(1)
}

// TriangulateCoarse sets the present disparity roughly from a first flow, so that a second can follow near things too.
// Pixels with an instance id move on their own, and keep their last depth.
func (d *Depth) TriangulateCoarse(pair *view.Pair, instanceIDs *img.Grid[int32]) {
	now := pair.Current.Disparity.Px
	d.measure(pair)
	for i, instanceID := range instanceIDs.Pix {
		if instanceID != 0 {
			now.Pix[i] = pair.Previous.Disparity.Px.Pix[i]
		}
	}
	d.blur(now, now, coarseBlur)
}

// blur makes a disparity fit to guide flow, which keeps the fine detail of its guess: noise would grow from frame to frame.
func (d *Depth) blur(out, in *img.Plane, filter img.Filter) {
	for _, smaller := range d.pyramid {
		img.Halve(smaller, in)
		in = smaller
	}
	filter.Apply(d.blurred, in)
	in = d.blurred
	for _, larger := range slices.Backward(d.pyramid[:len(d.pyramid)-1]) {
		img.Double(larger, in, 1)
		in = larger
	}
	img.Double(out, in, 1)
}

// Triangulate sets the present disparity from the pair's flow and poses, and from what was known before.
func (d *Depth) Triangulate(pair *view.Pair) {
	now := pair.Current.Disparity.Px
	d.measure(pair)
	d.information, d.nextInformation = d.nextInformation, d.information
	// Each pixel takes the mean of its neighbours, weighted by their information.
	d.information.Extend()
	multiply(d.edge.Pix, now.Pix, d.information.Pix, len(now.Pix))
	neighbourhood.Apply(now, d.edge)
	neighbourhood.Apply(d.texture, d.information)
	divide(now.Pix, d.texture.Pix, len(now.Pix))
}

// Measured returns 1 where the present disparity is known to a fifth of itself, and 0 where it is more of a guess. It lasts until the next frame.
func (d *Depth) Measured(disparityPx *img.Plane) *img.Plane {
	markMeasured(d.edge.Pix, disparityPx.Pix, d.information.Pix, len(d.edge.Pix))
	return d.edge
}

//simd:kernel
func markMeasuredKernel(measured, disparityPx, information []float32, count int) {
	for i := range simd.Lanes(count) {
		measured[i] = simd.Pick[float32](information[i]*disparityPx[i]*disparityPx[i] > 1/(measuredShare*measuredShare), 1, 0)
	}
}

//simd:kernel
func multiplyKernel(product, a, b []float32, count int) {
	for i := range simd.Lanes(count) {
		product[i] = a[i] * b[i]
	}
}

//simd:kernel
func divideKernel(values, by []float32, count int) {
	for i := range simd.Lanes(count) {
		values[i] /= by[i]
	}
}

// parallaxStep is what triangulateKernel needs.
type parallaxStep struct {
	disparity, before, information, previousInformation, texture, flowU, flowV []float32
	motion                                                                     [12]float32 // to the camera before; its travel is per pixel of disparity
	road                                                                       [3]float32  // the ground's disparity is its product with a ray
	fx, fy, cx, cy, right, bottom, mostPx, memory                              float32
	stride, origin                                                             int32
}

// measure sets the present disparity and nextInformation, pixel by pixel.
func (d *Depth) measure(pair *view.Pair) {
	rig, now := d.rig, pair.Current.Disparity.Px
	edgeStrength(d.edge.Pix, pair.Current.Image.Detail[0].Pix, len(d.edge.Pix))
	textureWindow.Apply(d.texture, d.edge)
	motion := pair.PreviousFromCurrent()
	const leastMemory, forgettingM, forgettingS = 0.25, 0.75, 5
	memory := max(1-motion.T.Norm()/forgettingM-pair.ElapsedS/forgettingS, leastMemory) // the share of information that outlives the frame
	motion.T = motion.T.Scale(1 / rig.FocalBaseline())
	road := pair.Current.Ground.Up.Scale(-rig.FocalBaseline() / pair.Current.Ground.CameraHeightM)
	d.step = parallaxStep{
		now.Pix, pair.Previous.Disparity.Px.Pix, d.nextInformation.Pix, d.information.Pix, d.texture.Pix, pair.Flow.U.Pix, pair.Flow.V.Pix,
		motion.Rows32(), [3]float32{float32(road.X), float32(road.Y), float32(road.Z)},
		float32(rig.Fx), float32(rig.Fy), float32(rig.Cx), float32(rig.Cy), float32(rig.Width - 1), float32(rig.Height - 1),
		float32(rig.FocalBaseline() / nearestM), float32(memory), int32(now.Stride), int32(now.Index(0, 0)),
	}
	parallel.Rows(rig.Height, func(y int) { triangulate(&d.step, now.Index(0, y), rig.Width, float32(y)) })
	now.Extend()
}

//simd:kernel
func edgeStrengthKernel(edge, detail []float32, count int) {
	for i := range simd.Lanes(count) {
		edge[i] = min(simd.Abs(detail[i]-img.MeanDetail), 8)
	}
}

//simd:kernel
func triangulateKernel(s *parallaxStep, at, count int, v float32) {
	const (
		flowVariance = 0.1  // of well-textured pixels
		noiseLevel   = 1.0  // the texture that the sensor's noise alone gives
		lowestShare  = 0.85 // of the ground's disparity: nothing lies far under it
	)
	for x := range simd.Lanes(count) {
		i, u := at+x, float32(x)
		rayX, rayY := (u-s.cx)/s.fx, (v-s.cy)/s.fy
		rx, ry, rz := simd.Rotate(&s.motion, rayX, rayY, 1)
		wasU, wasV := u+s.flowU[i], v+s.flowV[i]
		wasX, wasY := (wasU-s.cx)/s.fx, (wasV-s.cy)/s.fy

		// The pixel's flow is its disparity times a, in pixels, plus what the camera's turn causes; b is the flow without that.
		ax, ay := s.fx*(s.motion[3]-wasX*s.motion[11]), s.fy*(s.motion[7]-wasY*s.motion[11])
		bx, by := s.fx*(wasX*rz-rx), s.fy*(wasY*rz-ry)
		slope := ax*ax + ay*ay + 1e-9
		measured, across := (ax*bx+ay*by)/slope, ax*by-ay*bx
		texture := max(s.texture[i]-noiseLevel, 0.05)
		weight := slope / (flowVariance*(1+4/(texture*texture)) + 4*across*across/slope)

		cell := s.origin + int32(simd.Clamp(wasV, 0, s.bottom)+0.5)*s.stride + int32(simd.Clamp(wasU, 0, s.right)+0.5)
		cell = min(max(cell, s.origin), s.origin+int32(s.bottom)*s.stride+int32(s.right))
		known := s.before[cell]
		known = known * rz / max(1-s.motion[11]*known, 0.3)
		// Old information fades with the travel, and at once where the new measurement contradicts it.
		information := s.previousInformation[cell] * s.memory
		residual := measured - known
		information = information/(1+0.1*residual*residual*min(weight, information)) + priorInformation*0.1

		lowest := max(lowestShare*(s.road[0]*rayX+s.road[1]*rayY+s.road[2]), 0)
		s.disparity[i] = min(max(known+residual*weight/(weight+information), lowest), s.mostPx)
		s.information[i] = min(information+weight, 100)
	}
}
