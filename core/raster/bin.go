package raster

import "gswam/core/splat"

const (
	blockShift = 2 // a pixel block is 4x4: one vector of the widest kind
	blockSide  = 1 << blockShift
	binShift   = 3 // a bin is 8x8 blocks: one bit each in a word
	binSide    = 1 << binShift
	// BinSize is the side of a bin in pixels.
	BinSize = blockSide * binSide
)

// entry is one footprint in one bin's list.
type entry struct {
	blocks                       uint64 // those of the bin that it may reach, by rows
	u, v, xx, xy, yy, logOpacity float32
	r, g, b, depthM              float32
	owner                        uint32
	splat                        uint32 // its number within the share
}

// binLists holds, for each bin, the entries from one share of the splats, in their order.
type binLists struct {
	entries [][]entry
	scratch [batchBlocks]footprints
	colours [batchBlocks]splat.Colours

	// The backward pass's: a gradient for each entry, and their sums for each block.
	footprintGrads [][]footprintGrad
	sums           []footprintGradBlock
}

func (l *binLists) fill(batches []batch, columns, rows int, wanted []bool) {
	if len(l.entries) != columns*rows {
		l.entries = make([][]entry, columns*rows)
	}
	for bin := range l.entries {
		l.entries[bin] = l.entries[bin][:0]
	}
	for i, b := range batches {
		project(l.scratch[:], b.blocks, len(b.blocks), b.projection)
		if b.harmonics != nil {
			splat.Shade(l.colours[:], b.blocks, b.harmonics, len(b.blocks), &b.projection.eye, b.projection.elapsedS)
		}
		for n := range b.blocks {
			colours := &b.blocks[n].Colours
			if b.harmonics != nil {
				colours = &l.colours[n]
			}
			l.add(&l.scratch[n], colours, b.projection.owner, uint32((i*batchBlocks+n)*splat.BlockSize), int32(columns), wanted)
		}
	}
}

func (l *binLists) add(f *footprints, colours *splat.Colours, owner, first uint32, columns int32, wanted []bool) {
	for i, left := range &f.left {
		if left < 0 {
			continue
		}
		right, top, bottom := f.right[i], f.top[i], f.bottom[i]
		for row := top >> binShift; row <= bottom>>binShift; row++ {
			rowBits := rowsFrom[max(top-row*binSide, 0)&7] &^ rowsFrom[min(bottom-row*binSide+1, binSide)&15]
			for column := left >> binShift; column <= right>>binShift; column++ {
				if wanted != nil && !wanted[row*columns+column] {
					continue
				}
				list := &l.entries[row*columns+column]
				if len(*list) == cap(*list) {
					*list = append(*list, entry{})[:len(*list)]
				}
				*list = (*list)[:len(*list)+1]
				// Field by field: a literal would be built on the stack and copied.
				e := &(*list)[len(*list)-1]
				e.blocks = rowBits & columnsFrom[max(left-column*binSide, 0)&7] &^ columnsFrom[min(right-column*binSide+1, binSide)&15]
				e.u, e.v, e.xx, e.xy, e.yy, e.logOpacity = f.u[i], f.v[i], f.xx[i], f.xy[i], f.yy[i], f.logOpacity[i]
				e.r, e.g, e.b, e.depthM, e.owner, e.splat = colours.R[i], colours.G[i], colours.B[i], f.depthM[i], owner, first+uint32(i)
			}
		}
	}
}

// rowsFrom[n] and columnsFrom[n] are the blocks of a bin from row or column n on.
var rowsFrom, columnsFrom = func() (rows, columns [16]uint64) {
	for n := range binSide {
		rows[n] = ^uint64(0) << (n * binSide)
		columns[n] = uint64(uint8(0xff)<<n) * 0x0101010101010101
	}
	return rows, columns
}()
