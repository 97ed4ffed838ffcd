package splat

import "gswam/core/simd"

const (
	// HarmonicTerms is the number of real spherical harmonics of degrees one to three.
	HarmonicTerms = 15
	// FirstDegreeTerms is how many of them are of degree one.
	FirstDegreeTerms = 3
	// FirstHarmonic is the factor of those.
	FirstHarmonic = 0.4886025119029199
	// ConstantHarmonic is that of degree zero. A splat's Colour is 0.5 plus this times its coefficient.
	ConstantHarmonic = 0.28209479177387814
)

// Harmonics holds a block's coefficients, in the order and with the signs of the original 3DGS.
type Harmonics [HarmonicTerms]Colours

// ShadeKernel sets colours to those of count blocks as seen from eye after elapsedS.
//
//simd:kernel
func ShadeKernel(colours []Colours, blocks []Block, harmonics []Harmonics, count int, eye *[3]float32, elapsedS float32) {
	const first = FirstHarmonic
	const second0, second1, second2 = 1.0925484305920792, 0.31539156525252005, 0.5462742152960396
	const third0, third1, third2, third3 = 0.5900435899266435, 2.890611442640554, 0.4570457994644658, 0.3731763325901154
	for n := range count {
		block, h := &blocks[n], &harmonics[n]
		for i := range simd.Lanes(BlockSize) {
			x, y, z := block.Position(i, elapsedS)
			x, y, z = x-eye[0], y-eye[1], z-eye[2]
			unit := 1 / simd.Sqrt(x*x+y*y+z*z)
			x, y, z = x*unit, y*unit, z*unit
			xx, yy, zz := x*x, y*y, z*z
			r, g, b := block.R[i], block.G[i], block.B[i]
			r, g, b = h[0].add(i, r, g, b, -first*y)
			r, g, b = h[1].add(i, r, g, b, first*z)
			r, g, b = h[2].add(i, r, g, b, -first*x)
			r, g, b = h[3].add(i, r, g, b, second0*x*y)
			r, g, b = h[4].add(i, r, g, b, -second0*y*z)
			r, g, b = h[5].add(i, r, g, b, second1*(3*zz-1))
			r, g, b = h[6].add(i, r, g, b, -second0*x*z)
			r, g, b = h[7].add(i, r, g, b, second2*(xx-yy))
			r, g, b = h[8].add(i, r, g, b, -third0*y*(3*xx-yy))
			r, g, b = h[9].add(i, r, g, b, third1*x*y*z)
			r, g, b = h[10].add(i, r, g, b, -third2*y*(5*zz-1))
			r, g, b = h[11].add(i, r, g, b, third3*z*(5*zz-3))
			r, g, b = h[12].add(i, r, g, b, -third2*x*(5*zz-1))
			r, g, b = h[13].add(i, r, g, b, third1/2*z*(xx-yy))
			r, g, b = h[14].add(i, r, g, b, -third0*x*(xx-3*yy))
			colours[n].R[i], colours[n].G[i], colours[n].B[i] = max(r, 0), max(g, 0), max(b, 0)
		}
	}
}

func (c *Colours) add(i int, r, g, b, weight float32) (sumR, sumG, sumB float32) {
	return r + weight*c.R[i], g + weight*c.G[i], b + weight*c.B[i]
}
