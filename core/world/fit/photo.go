package fit

import (
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

// Photo is an image that a scene should look like when any splat viewer draws it: on black, and up to one gain.
type Photo struct {
	Colour img.Colour
	// Weight is 1 where the image shows the scene, and 0 where something else hides it.
	Weight *img.Plane
}

// photoLoss is the squared error of colour, plus the structural dissimilarity of brightness, plus missing alpha.
type photoLoss struct {
	// For the drawn brightness x and the real y: x, y, x² + y² and xy; then their local means.
	moments, means [4]*img.Plane
	sums           [][2]splat.Lanes // by row
}

// ssimWindow is that of Wang et al.
var ssimWindow = img.Gaussian(1.5)

// gain returns the least-squares gain from drawn to the photo.
func (l *photoLoss) gain(drawn *raster.Image, photo *Photo) float32 {
	if len(l.sums) != drawn.R.Height {
		l.sums = make([][2]splat.Lanes, drawn.R.Height)
	}
	parallel.Rows(drawn.R.Height, func(y int) {
		clear(photo.Weight.Pix[photo.Weight.Index(drawn.R.Width, y):][:img.Margin])
		productsRow(&l.sums[y], drawn, photo, drawn.R.Index(0, y), simd.Lanes(drawn.R.Width)/simd.LaneGroup)
	})
	var shared, own float64
	for y := range l.sums {
		for i := range splat.BlockSize {
			shared, own = shared+float64(l.sums[y][0][i]), own+float64(l.sums[y][1][i])
		}
	}
	const mostGain = 8
	return simd.Clamp(float32((shared+1)/(own+1)), 1.0/mostGain, mostGain)
}

//simd:kernel
func productsRowKernel(sums *[2]splat.Lanes, drawn *raster.Image, photo *Photo, at, vectors int) {
	for lane := range simd.Lanes(splat.BlockSize) {
		var shared, own float32
		for n := range vectors {
			i := at + n*splat.BlockSize + lane
			green, weight := min(drawn.G.Pix[i], 1), photo.Weight.Pix[i]
			shared, own = shared+weight*green*photo.Colour.G.Pix[i], own+weight*green*green
		}
		sums[0][lane], sums[1][lane] = shared, own
	}
}

// lossTerms has the photo's gain, the whole loss's weight, and those of the terms beside the squared error.
type lossTerms struct{ gain, scale, structure, alpha float32 }

// differentiate sets upstream to the loss's derivative for each pixel of drawn.
func (l *photoLoss) differentiate(upstream, drawn *raster.Image, photo *Photo, scale, structureWeight float32) {
	const alphaWeight = 0.1
	terms, width, height := lossTerms{l.gain(drawn, photo), scale, structureWeight, alphaWeight}, drawn.R.Width, drawn.R.Height
	for i := range l.moments {
		img.Reshape(width, height, &l.moments[i], &l.means[i])
	}
	if structureWeight > 0 {
		l.differentiateStructure(drawn, photo, terms.gain)
	}
	parallel.Rows(height, func(y int) {
		photoLossRow(upstream, drawn, photo, l.means[0].Pix, l.means[1].Pix, l.means[2].Pix, drawn.R.Index(0, y), &terms)
	})
}

// differentiateStructure leaves three planes in means, such that SSIM's derivative for x is the first, plus x times the second, plus y times the third.
func (l *photoLoss) differentiateStructure(drawn *raster.Image, photo *Photo, gain float32) {
	m, mean := &l.moments, &l.means
	blur := func(count int) {
		for i := range count {
			m[i].Extend()
			ssimWindow.Apply(mean[i], m[i])
		}
	}
	parallel.Rows(drawn.R.Height, func(y int) {
		momentsRow(m[0].Pix, m[1].Pix, m[2].Pix, m[3].Pix, drawn, photo, drawn.R.Index(0, y), gain)
	})
	blur(4)
	parallel.Rows(drawn.R.Height, func(y int) {
		at := drawn.R.Index(0, y)
		ssimSlopesRow(m[0].Pix[at:], m[1].Pix[at:], m[2].Pix[at:], mean[0].Pix[at:], mean[1].Pix[at:], mean[2].Pix[at:], mean[3].Pix[at:], drawn.R.Width)
	})
	blur(3)
}

//simd:kernel
func momentsRowKernel(xs, ys, squares, products []float32, drawn *raster.Image, photo *Photo, at int, gain float32) {
	for column := range simd.Lanes(drawn.R.Width) {
		i := at + column
		y := img.Luma(photo.Colour.R.Pix[i], photo.Colour.G.Pix[i], photo.Colour.B.Pix[i])
		x := simd.Lerp(y, min(gain*img.Luma(drawn.R.Pix[i], drawn.G.Pix[i], drawn.B.Pix[i]), 1), photo.Weight.Pix[i])
		xs[i], ys[i], squares[i], products[i] = x, y, x*x+y*y, x*y
	}
}

//simd:kernel
func ssimSlopesRowKernel(constant, perX, perY, meanX, meanY, meanSquares, meanProduct []float32, count int) {
	const c1, c2 = 0.01 * 0.01, 0.03 * 0.03
	for i := range simd.Lanes(count) {
		x, y := meanX[i], meanY[i]
		luminance, structure := 2*x*y+c1, 2*(meanProduct[i]-x*y)+c2
		perLuminance, perStructure := 1/(x*x+y*y+c1), 1/(max(meanSquares[i]-x*x-y*y, 0)+c2)
		both := perLuminance * perStructure
		ssim := luminance * structure * both
		constant[i] = 2*y*(structure-luminance)*both + 2*x*ssim*(perStructure-perLuminance)
		perX[i], perY[i] = -2*ssim*perStructure, 2*luminance*both
	}
}

// residual is zero where both are clipped.
func residual(drawn, seen, gain float32) float32 {
	return simd.Pick(seen > 0.99, min(gain*drawn, 1), gain*drawn) - seen
}

//simd:kernel
func photoLossRowKernel(upstream, drawn *raster.Image, photo *Photo, constant, perX, perY []float32, at int, t *lossTerms) {
	for column := range simd.Lanes(drawn.R.Width) {
		i := at + column
		r, g, b := drawn.R.Pix[i], drawn.G.Pix[i], drawn.B.Pix[i]
		realR, realG, realB := photo.Colour.R.Pix[i], photo.Colour.G.Pix[i], photo.Colour.B.Pix[i]
		structure := t.structure * (constant[i] + min(t.gain*img.Luma(r, g, b), 1)*perX[i] + img.Luma(realR, realG, realB)*perY[i])
		weight := t.scale * photo.Weight.Pix[i]
		upstream.R.Pix[i] = weight * (residual(r, realR, t.gain) - structure)
		upstream.G.Pix[i] = weight * (residual(g, realG, t.gain) - structure)
		upstream.B.Pix[i] = weight * (residual(b, realB, t.gain) - structure)
		upstream.Alpha.Pix[i], upstream.DepthM.Pix[i] = weight*t.alpha*(drawn.Alpha.Pix[i]-1), 0
	}
}
