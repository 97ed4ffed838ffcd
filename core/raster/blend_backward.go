package raster

import (
	"math"
	"math/bits"

	"gswam/core/simd"
)

// quarter is how many lanes are left of each sum when the vector unit has added all it can.
const quarter = blockPixels / 4

// backBlender is the extra memory of a worker that goes backward.
//
// It walks each bin front to back, as the draw did. A pixelBlock then holds the
// upstream derivatives in place of colour and depth.
type backBlender struct {
	upstream       [binSide * binSide]upstreamBlock
	lanes          [entriesPerCall*gradTerms*blockPixels + blockPixels]float32
	footprintGrads []footprintGrad
}

type upstreamBlock struct {
	alpha [blockPixels]float32
	// behind is the part of the loss, linearised, that is owed to splats not yet reached.
	behind [blockPixels]float32
}

func (b *blender) backward(drawn, upstream *Image, view View, shares []binLists, bin, left, top int) {
	if b.back == nil {
		b.back = new(backBlender)
	}
	back, keys := b.back, b.gather(shares, bin)
	back.footprintGrads = resized(back.footprintGrads, len(keys))
	clear(back.footprintGrads)
	open := b.loadUpstream(drawn, upstream, left, top)
	for len(keys) > 0 && open != 0 {
		count := min(entriesPerCall, len(keys))
		blendBackward(back.lanes[:], &b.pixels, &back.upstream, b.entries, keys, count, &open, float32(left), float32(top), view.AlphaCap)
		foldLanes(back.lanes[:], count*gradTerms)
		for n, key := range keys[:count] {
			sums, lanes := &back.footprintGrads[uint32(key)], back.lanes[n*gradTerms*blockPixels:]
			for term := range sums {
				part := (*[quarter]float32)(lanes[term*blockPixels:])
				sums[term] = part[0] + part[1] + (part[2] + part[3])
			}
		}
		keys = keys[count:]
	}
	footprintGrads := back.footprintGrads
	for i := range shares {
		footprintGrads = footprintGrads[copy(shares[i].footprintGrads[bin], footprintGrads):]
	}
}

// loadUpstream prepares the bin, and returns the blocks in which the loss depends on anything.
func (b *blender) loadUpstream(drawn, upstream *Image, left, top int) (open uint64) {
	b.pixels, b.back.upstream = emptyBin, [binSide * binSide]upstreamBlock{}
	for y := range min(BinSize, drawn.R.Height-top) {
		at := drawn.R.Index(left, top+y)
		for x := range min(BinSize, drawn.R.Width-left) {
			n, i := y/blockSide*binSide+x/blockSide, y%blockSide*blockSide+x%blockSide
			p, u, j := &b.pixels[n], &b.back.upstream[n], at+x
			r, g, blue, depth, alpha := upstream.R.Pix[j], upstream.G.Pix[j], upstream.B.Pix[j], upstream.DepthM.Pix[j], upstream.Alpha.Pix[j]
			if r == 0 && g == 0 && blue == 0 && depth == 0 && alpha == 0 {
				continue
			}
			p.r[i], p.g[i], p.b[i], p.depthM[i], u.alpha[i] = r, g, blue, depth, alpha
			u.behind[i] = r*drawn.R.Pix[j] + g*drawn.G.Pix[j] + blue*drawn.B.Pix[j] + depth*drawn.DepthM.Pix[j] + alpha*drawn.Alpha.Pix[j]
			open |= 1 << n
		}
	}
	return open
}

// blendBackwardKernel stores each entry's gradient, spread over the lanes of a pixel block.
//
//simd:kernel
func blendBackwardKernel(lanes []float32, pixels *binPixels, upstream *[binSide * binSide]upstreamBlock, entries []entry, keys []uint64, count int, open *uint64, left, top, alphaCap float32) {
	wasOpen := *open
	for n := range count {
		e, out := &entries[keys[n]&math.MaxUint32], lanes[n*(gradTerms*blockPixels):]
		for i := range simd.Lanes(blockPixels) {
			var sum, sumX, sumY, sumXX, sumXY, sumYY, red, green, blue, depth float32
			for blocks := e.blocks & wasOpen; blocks != 0; blocks &= blocks - 1 {
				p, u := &pixels[bits.TrailingZeros64(blocks)], &upstream[bits.TrailingZeros64(blocks)]
				dx, dy := p.x[i]-(e.u-left), p.y[i]-(e.v-top)
				alpha := footprintAlpha(dx, dy, e.xx, e.xy, e.yy, e.logOpacity, alphaCap)
				weight := p.cover(i, alpha)
				own := weight * (u.alpha[i] + e.r*p.r[i] + e.g*p.g[i] + e.b*p.b[i] + e.depthM*p.depthM[i])
				behind := u.behind[i] - own
				u.behind[i] = behind
				g := simd.Pick(weight > 0 && alpha < alphaCap, math.Ln2*(own-behind*alpha/(1-alpha)), 0)
				gx, gy := g*dx, g*dy
				sum, sumX, sumY, sumXX, sumXY, sumYY = sum+g, sumX+gx, sumY+gy, sumXX+gx*dx, sumXY+gx*dy, sumYY+gy*dy
				red, green, blue, depth = red+weight*p.r[i], green+weight*p.g[i], blue+weight*p.b[i], depth+weight*p.depthM[i]
			}
			out[gradG*blockPixels+i], out[gradGX*blockPixels+i], out[gradGY*blockPixels+i] = sum, sumX, sumY
			out[gradGXX*blockPixels+i], out[gradGXY*blockPixels+i], out[gradGYY*blockPixels+i] = sumXX, sumXY, sumYY
			out[gradRed*blockPixels+i], out[gradGreen*blockPixels+i], out[gradBlue*blockPixels+i], out[gradDepth*blockPixels+i] = red, green, blue, depth
		}
	}
	*open = wasOpen & openBlocks(pixels)
}

// foldLanesKernel adds the quarters of each of count sums into its first. It leaves the rest meaningless.
//
//simd:kernel
func foldLanesKernel(lanes []float32, count int) {
	for i := range simd.Lanes(count * blockPixels) {
		lanes[i] = lanes[i] + lanes[i+quarter] + (lanes[i+2*quarter] + lanes[i+3*quarter])
	}
}
