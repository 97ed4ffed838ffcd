package raster

import (
	"math"
	"math/bits"

	"gswam/core/simd"
)

const blockPixels = blockSide * blockSide

// pixelBlock is the state of 4x4 pixels while they are blended.
type pixelBlock struct {
	x, y            [blockPixels]float32 // within the bin
	r, g, b, depthM [blockPixels]float32
	transmittance   [blockPixels]float32 // negated once the pixel has stopped
	strongest       [blockPixels]uint32  // the greatest weight so far, its lowest bits replaced by its owner
}

type binPixels [binSide * binSide]pixelBlock

var emptyBin = func() (bin binPixels) {
	for n := range bin {
		for i := range blockPixels {
			bin[n].x[i] = float32(n%binSide*blockSide + i%blockSide)
			bin[n].y[i] = float32(n/binSide*blockSide + i/blockSide)
			bin[n].transmittance[i] = 1
		}
	}
	return bin
}()

// blender is one worker's memory for drawing bins.
type blender struct {
	pixels  binPixels
	entries []entry
	sorter  depthSorter
	back    *backBlender
}

// entriesPerCall is how many entries a kernel blends before it looks for blocks that have stopped.
const entriesPerCall = 256

// gather collects a bin's entries, and returns their keys in depth order.
func (b *blender) gather(shares []binLists, bin int) []uint64 {
	b.entries = b.entries[:0]
	for i := range shares {
		b.entries = append(b.entries, shares[i].entries[bin]...)
	}
	return b.sorter.sort(b.entries)
}

// draw blends the bin whose first pixel is (left, top).
func (b *blender) draw(target *Image, view View, shares []binLists, bin, left, top int) {
	b.pixels = emptyBin
	open := ^uint64(0)
	for keys := b.gather(shares, bin); len(keys) > 0 && open != 0; {
		count := min(entriesPerCall, len(keys))
		blend(&b.pixels, b.entries, keys, count, &open, float32(left), float32(top), view.AlphaCap)
		keys = keys[count:]
	}
	b.write(target, left, top)
}

func footprintAlpha(dx, dy, xx, xy, yy, logOpacity, alphaCap float32) float32 {
	logAlpha := logOpacity + dx*(xx*dx+xy*dy) + yy*dy*dy
	return simd.Pick(logAlpha >= logMinAlpha, min(simd.Exp2(logAlpha), alphaCap), 0)
}

// cover puts alpha over pixel i, and returns the weight that it gets.
func (p *pixelBlock) cover(i int, alpha float32) float32 {
	before := p.transmittance[i]
	weight := alpha * before
	after := before - weight
	if after <= MinTransmittance {
		weight, after = 0, simd.CopySign(before, -1)
	}
	p.transmittance[i] = after
	return weight
}

// blendKernel blends count entries in the order of keys, then updates open: the
// blocks in which some pixel has not stopped.
//
//simd:kernel
func blendKernel(pixels *binPixels, entries []entry, keys []uint64, count int, open *uint64, left, top, alphaCap float32) {
	wasOpen := *open
	for n := range count {
		e := &entries[keys[n]&math.MaxUint32]
		u, v, xx, xy, yy, logOpacity := e.u-left, e.v-top, e.xx, e.xy, e.yy, e.logOpacity
		for blocks := e.blocks & wasOpen; blocks != 0; blocks &= blocks - 1 {
			p := &pixels[bits.TrailingZeros64(blocks)]
			for i := range simd.Lanes(blockPixels) {
				weight := p.cover(i, footprintAlpha(p.x[i]-u, p.y[i]-v, xx, xy, yy, logOpacity, alphaCap))
				p.r[i] += weight * e.r
				p.g[i] += weight * e.g
				p.b[i] += weight * e.b
				p.depthM[i] += weight * e.depthM
				p.strongest[i] = max(p.strongest[i], math.Float32bits(weight)&^MaxOwner|e.owner)
			}
		}
	}
	*open = openBlocks(pixels)
}

func openBlocks(pixels *binPixels) uint64 {
	stillOpen := uint64(0)
	for n := range binSide * binSide {
		clearest := float32(0)
		for i := range simd.Lanes(blockPixels) {
			clearest = max(clearest, pixels[n].transmittance[i])
		}
		if simd.Any(clearest > 0) {
			stillOpen |= uint64(1) << n
		}
	}
	return stillOpen
}

// finishKernel turns transmittance into alpha, and the strongest weight into its owner.
//
//simd:kernel
func finishKernel(pixels *binPixels) {
	for n := range binSide * binSide {
		p := &pixels[n]
		for i := range simd.Lanes(blockPixels) {
			p.transmittance[i] = 1 - simd.Abs(p.transmittance[i])
			p.strongest[i] = simd.Pick(p.strongest[i]&^MaxOwner == 0, 0, p.strongest[i]&MaxOwner)
		}
	}
}

// write copies the bin to target. Blocks that overhang the image land in its margins.
func (b *blender) write(target *Image, left, top int) {
	type floats = [blockSide]float32
	finish(&b.pixels)
	red, green, blue, depth, alpha := target.R.Pix, target.G.Pix, target.B.Pix, target.DepthM.Pix, target.Alpha.Pix
	columns := min(binSide, (target.R.Width-left+blockSide-1)/blockSide)
	for y := range min(BinSize, target.R.Height-top) {
		i := y % blockSide * blockSide
		for column := range columns {
			p, at := &b.pixels[y/blockSide*binSide+column], target.R.Index(left+column*blockSide, top+y)
			*(*floats)(red[at:]), *(*floats)(green[at:]), *(*floats)(blue[at:]) = floats(p.r[i:]), floats(p.g[i:]), floats(p.b[i:])
			*(*floats)(depth[at:]), *(*floats)(alpha[at:]) = floats(p.depthM[i:]), floats(p.transmittance[i:])
			*(*[blockSide]uint32)(target.Owner.Pix[at:]) = [blockSide]uint32(p.strongest[i:])
		}
	}
}
