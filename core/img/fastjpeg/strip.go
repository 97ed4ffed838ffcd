package fastjpeg

import (
	"math"

	"gswam/core/img"
	"gswam/core/simd"
)

const (
	// unitPx is the side of a minimum coded unit: four blocks of luma by rows, then one of Cb and one of Cr.
	unitPx     = 16
	unitBlocks = 6
	cbBlock    = 4
	crBlock    = 5
	// roundingAC is less than a half: the bits saved on coefficients near a threshold buy more elsewhere.
	roundingAC = 0.4
)

// kindOfBlock is luma or chroma for each block of a unit.
var kindOfBlock = [unitBlocks]int{cbBlock: chroma, crBlock: chroma}

// strip is one row of units. Each unit has a lane, so its arrays are indexed by block, then place in the block, then unit.
type strip struct {
	pix                   []uint8
	height, units, lanes  int
	shrink, rowBytes      int
	lastColumn            int32
	rows, meanRow         []uint8        // those of the picture for one row of the file, and their mean, with room for whole vectors
	weight                float32        // one over shrink
	gains                 [2][64]float32 // from the DCT's output to quantisation steps, in coding order
	samples               []float32
	coefficients, nonzero []int32 // in coding order; 64 bits for each block, as two words
}

func (s *strip) reset(picture *img.RGB, shrink int, steps *[2][64]byte) {
	s.pix = picture.Pix
	width := picture.Width / shrink
	s.height, s.units = picture.Height/shrink, (width+unitPx-1)/unitPx
	s.lanes = simd.Lanes(s.units)
	s.shrink, s.rowBytes, s.weight = shrink, 3*picture.Width, 1/float32(shrink)
	s.lastColumn = int32(width - 1)
	if count := shrink*s.rowBytes + simd.LaneGroup; len(s.rows) < count {
		s.rows, s.meanRow = make([]uint8, count), make([]uint8, count)
	}
	if count := unitBlocks * 64 * s.lanes; len(s.samples) < count {
		s.samples, s.coefficients, s.nonzero = make([]float32, count), make([]int32, count), make([]int32, count/32)
	}
	for kind := range steps {
		for k, place := range zigzag {
			s.gains[kind][k] = float32(1 / (8 * dctScale(place/8) * dctScale(place%8) * float64(steps[kind][k])))
		}
	}
}

// dctScale is the factor that dctKernel leaves on a frequency.
func dctScale(frequency int) float64 {
	if frequency == 0 {
		return 1
	}
	return math.Sqrt2 * math.Cos(float64(frequency)*math.Pi/16)
}

// transform quantises the units whose first row is top. Past the image's edges, its last row and column repeat.
func (s *strip) transform(top int) {
	clear(s.samples[cbBlock*64*s.lanes:])
	for y := range unitPx {
		copy(s.rows, s.pix[min(top+y, s.height-1)*s.shrink*s.rowBytes:][:s.shrink*s.rowBytes])
		averageRows(s)
		for x := range unitPx {
			lumaAt, cbAt := 64*(y/8*2+x/8)+y%8*8+x%8, 64*cbBlock+y/2*8+x/2
			sample(s, int32(x), lumaAt*s.lanes, cbAt*s.lanes)
		}
	}
	for block := range unitBlocks {
		first := block * 64 * s.lanes
		for row := range 8 {
			dct(s.samples[first+8*row*s.lanes:], s.lanes, s.units)
		}
		for column := range 8 {
			dct(s.samples[first+column*s.lanes:], 8*s.lanes, s.units)
		}
		for half := range 2 {
			quantise(s, &zigzag, &s.gains[kindOfBlock[block]], first, 32*half, (2*block+half)*s.lanes)
		}
	}
}

// averageRowsKernel shrinks vertically. That needs no gather, and leaves fewer for sampleKernel.
//
//simd:kernel
func averageRowsKernel(s *strip) {
	for i := range simd.Lanes(s.rowBytes) {
		var sum int32
		for dy := range s.shrink {
			sum += int32(s.rows[dy*s.rowBytes+i])
		}
		s.meanRow[i] = uint8(int32(s.weight*float32(sum) + 0.5))
	}
}

// sampleKernel converts one pixel of each unit to YCbCr about zero. It sets the luma and adds its quarter of the chroma.
//
//simd:kernel
func sampleKernel(s *strip, x int32, lumaAt, cbAt int) {
	for unit := range simd.Lanes(s.units) {
		first := int32(3*s.shrink) * min(unitPx*int32(unit)+x, s.lastColumn)
		var redSum, greenSum, blueSum uint32
		for dx := range s.shrink {
			word := simd.Word(s.meanRow, first+int32(3*dx))
			redSum += word & 0xff
			greenSum += word >> 8 & 0xff
			blueSum += word >> 16 & 0xff
		}
		r, g, b := s.weight*float32(int32(redSum)), s.weight*float32(int32(greenSum)), s.weight*float32(int32(blueSum))
		y := img.Luma(r, g, b)
		s.samples[lumaAt+unit] = y - 128
		s.samples[cbAt+unit] += (b - y) * (0.25 / 1.772)
		s.samples[cbAt+64*s.lanes+unit] += (r - y) * (0.25 / 1.402)
	}
}

// dctKernel is the 8-point DCT of Arai, Agui and Nakajima, in place on values that lie stride apart.
//
//simd:kernel
func dctKernel(v []float32, stride, count int) {
	const cos2, cos4, cos6 = 0.923879533, 0.707106781, 0.382683432 // of multiples of π/16
	for i := range simd.Lanes(count) {
		s0, d0 := butterfly(v[i], v[7*stride+i])
		s1, d1 := butterfly(v[stride+i], v[6*stride+i])
		s2, d2 := butterfly(v[2*stride+i], v[5*stride+i])
		s3, d3 := butterfly(v[3*stride+i], v[4*stride+i])

		outer, outerDifference := butterfly(s0, s3)
		inner, innerDifference := butterfly(s1, s2)
		v[i], v[4*stride+i] = butterfly(outer, inner)
		v[2*stride+i], v[6*stride+i] = butterfly(outerDifference, cos4*(outerDifference+innerDifference))

		high, low := d3+d2, d1+d0
		plus, minus := butterfly(d0, cos4*(d2+d1))
		v[stride+i], v[7*stride+i] = butterfly(plus, cos6*high+cos2*low)
		v[5*stride+i], v[3*stride+i] = butterfly(minus, cos2*high-cos6*low)
	}
}

func butterfly(a, b float32) (sum, difference float32) { return a + b, a - b }

// quantiseKernel rounds 32 coefficients of the block that starts at first, and notes which of them are not zero.
//
//simd:kernel
func quantiseKernel(s *strip, places *[64]int, gains *[64]float32, first, from, nonzeroAt int) {
	for unit := range simd.Lanes(s.units) {
		var nonzero uint32
		for i := range 32 {
			k := from + i
			steps := s.samples[first+places[k]*s.lanes+unit] * gains[k]
			rounded := int32(steps + simd.CopySign(roundingAC, steps))
			if k == 0 {
				rounded = int32(steps + simd.CopySign(0.5, steps))
			}
			s.coefficients[first+k*s.lanes+unit] = rounded
			nonzero = nonzero>>1 | simd.Pick(rounded != 0, uint32(1<<31), 0)
		}
		s.nonzero[nonzeroAt+unit] = int32(nonzero)
	}
}
