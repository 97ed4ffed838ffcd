package fusion

import (
	"gswam/core/simd"
	"gswam/core/splat"
)

// surfelParams is what surfelsKernel needs of one level of a keyframe.
type surfelParams struct {
	level
	origin, stride, side int32
	fx, fy, cx, cy       float32
	// Slopes come from the coarsest level, which has the least noise.
	coarse                                                    []float32
	coarseOrigin, coarseStride, lastInnerColumn, lastInnerRow int32
}

func (s *seeder) surfelParams(k *Keyframe, n int) *surfelParams {
	l, c, coarse := s.pyramid[n], k.Camera, s.pyramid[tileShift].inverseDepth
	return &surfelParams{
		l, int32(l.R.Index(0, 0)), int32(l.R.Stride), 1 << n, float32(c.Fx), float32(c.Fy), float32(c.Cx), float32(c.Cy),
		coarse.Pix, int32(coarse.Index(0, 0)), int32(coarse.Stride), int32(coarse.Width - 2), int32(coarse.Height - 2),
	}
}

// slope returns how inverse depth changes from one tile to the next. It is zero unless the two sides agree,
// as on a plane: at an edge or in foliage a slanted splat would be a needle.
func slope(inverseDepth []float32, at, step int32) float32 {
	const leastAgreement, fullAgreement = 0.45, 0.75
	own := inverseDepth[at]
	before, after := own-inverseDepth[at-step], inverseDepth[at+step]-own
	gentler := max(0, min(before, after)) + min(0, max(before, after))
	agreement := 2 * gentler / (before + after + simd.CopySign(1e-9, before+after))
	return gentler * simd.Clamp((agreement-leastAgreement)*(1/(fullAgreement-leastAgreement)), 0, 1)
}

// shifted returns a plane's value a little way from a cell.
func shifted(pix []float32, at, stride int32, x, y float32) float32 {
	return simd.Clamp(pix[at]+0.5*(x*(pix[at+1]-pix[at-1])+y*(pix[at+stride]-pix[at-stride])), 0, 1)
}

// surfelsKernel makes, for each square of cells, a flat splat that covers it and lies along its surface.
//
//simd:kernel
func surfelsKernel(b *splat.Block, cells *[splat.BlockSize]int32, p *surfelParams) {
	// A splat's deviation is sigma times its square's side. Those of the sky overlap more, since nothing lies behind them.
	const sigma, skySigma, opacity, mostSlant = 0.62, 0.9, 0.9, 8
	// Nearer neighbours blend first, so a splat on a slope shows mostly on its far side, and takes its colour from there.
	const shift, levelSlant = 0.3, 0.3
	for i := range simd.Lanes(splat.BlockSize) {
		column, row := cells[i]&0xffff, cells[i]>>16
		at, side := p.origin+row*p.stride+column, float32(p.side)
		perM := p.inverseDepth.Pix[at]
		z, sky := 1/perM, perM <= skyPerM
		x, y := ((float32(column)+0.5)*side-0.5-p.cx)/p.fx, ((float32(row)+0.5)*side-0.5-p.cy)/p.fy
		b.X[i], b.Y[i], b.Z[i], b.Opacity[i], b.Growth[i] = x*z, y*z, z, opacity, 1

		tile := p.coarseOrigin + max(1, min((row*p.side)>>tileShift, p.lastInnerRow))*p.coarseStride + max(1, min((column*p.side)>>tileShift, p.lastInnerColumn))
		perSlope := simd.Pick(sky, 0, z*(1.0/tileSide))
		slantX, slantY := slope(p.coarse, tile, 1)*p.fx*perSlope, slope(p.coarse, tile, p.coarseStride)*p.fy*perSlope
		slant := simd.Sqrt(slantX*slantX + slantY*slantY)
		farX, farY := -shift*slantX/(slant+levelSlant), -shift*slantY/(slant+levelSlant)
		b.R[i], b.G[i], b.B[i] = shifted(p.R.Pix, at, p.stride, farX, farY), shifted(p.G.Pix, at, p.stride, farX, farY), shifted(p.B.Pix, at, p.stride, farX, farY)

		limit := mostSlant / max(slant, mostSlant)
		slantX, slantY = limit*slantX, limit*slantY
		setEllipse(b, i, simd.Pick[float32](sky, skySigma, sigma)*side*z/p.fx, 1-x*slantX, -y*slantX, -slantX, -x*slantY, 1-y*slantY, -slantY)
	}
}

// setEllipse gives splat i the rotation and scale of the ellipse whose conjugate radii are size times the vectors a and b.
func setEllipse(out *splat.Block, i int, size, ax, ay, az, bx, by, bz float32) {
	const thickness, tiny = 0.2, 1e-12
	nx, ny, nz := ay*bz-az*by, az*bx-ax*bz, ax*by-ay*bx
	unit := simd.CopySign(1/simd.Sqrt(nx*nx+ny*ny+nz*nz+tiny), nz)
	nx, ny, nz = unit*nx, unit*ny, unit*nz

	// The least rotation that takes z to the normal takes x and y into the plane. There, the covariance is 2x2.
	alongA, alongB := az+(nx*ax+ny*ay)/(1+nz), bz+(nx*bx+ny*by)/(1+nz)
	a1, a2, b1, b2 := ax-nx*alongA, ay-ny*alongA, bx-nx*alongB, by-ny*alongB
	mean, spread, shear := 0.5*(a1*a1+b1*b1+a2*a2+b2*b2), 0.5*(a1*a1+b1*b1-a2*a2-b2*b2), a1*a2+b1*b2
	radius := simd.Sqrt(spread*spread + shear*shear + tiny)
	minor := size * simd.Sqrt(max(mean-radius, 0.01))
	out.ScaleX[i], out.ScaleY[i], out.ScaleZ[i] = size*simd.Sqrt(mean+radius), minor, thickness*minor

	cos, sin := simd.Sqrt(max(0, 0.5+0.5*spread/radius)), simd.CopySign(simd.Sqrt(max(0, 0.5-0.5*spread/radius)), shear)
	out.QuatW[i], out.QuatZ[i] = (1+nz)*(1+cos), (1+nz)*sin
	out.QuatX[i], out.QuatY[i] = nx*sin-ny*(1+cos), nx*(1+cos)+ny*sin
}
