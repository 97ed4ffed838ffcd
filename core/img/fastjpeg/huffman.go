package fastjpeg

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// There is a Huffman table for DC in each kind of plane, then one for AC in each.
	tables      = 4
	firstAC     = 2
	longestCode = 16
	// An AC symbol holds a run of zeros in its high four bits, and the next value's size in bits in its low four.
	endOfBlock   = 0x00
	sixteenZeros = 0xf0
)

// symbols is an image's coefficients as Huffman symbols, kept until their counts have decided the codes.
type symbols struct {
	// An entry of list is a table and a symbol in the high half, and the value's bits in the low one.
	list   []uint32
	counts [tables * 256]int
	lastDC [3]int32 // of Y, Cb and Cr
}

// codeBook holds, for each table and symbol, its code above a byte with its length. Both include room for the value's bits.
type codeBook [tables * 256]uint64

func (y *symbols) reset() { *y = symbols{list: y.list[:0]} }

func entry(table, run int, value int32) uint32 {
	sign := value >> 31
	size := bits.Len32(uint32(value ^ sign - sign))
	return uint32(table<<8|run<<4|size)<<16 | uint32(value+sign)&(1<<size-1)
}

func (y *symbols) addStrip(s *strip) {
	list := y.list
	for unit := range s.units {
		for block, kind := range kindOfBlock {
			coefficients, plane := s.coefficients[block*64*s.lanes+unit:], max(0, block-cbBlock+1)
			list = append(list, entry(kind, 0, coefficients[0]-y.lastDC[plane]))
			y.lastDC[plane] = coefficients[0]

			table, last := firstAC+kind, 0
			nonzero := uint64(uint32(s.nonzero[2*block*s.lanes+unit])) | uint64(s.nonzero[(2*block+1)*s.lanes+unit])<<32
			for nonzero &^= 1; nonzero != 0; nonzero &= nonzero - 1 {
				k := bits.TrailingZeros64(nonzero)
				for ; k-last > 16; last += 16 {
					list = append(list, uint32(table<<8|sixteenZeros)<<16)
				}
				list = append(list, entry(table, k-last-1, coefficients[k*s.lanes]))
				last = k
			}
			if last < 63 {
				list = append(list, uint32(table<<8|endOfBlock)<<16)
			}
		}
	}
	for _, e := range list[len(y.list):] {
		y.counts[e>>16]++
	}
	y.list = list
}

// appendCoded appends the scan's data to file.
func (y *symbols) appendCoded(file []byte, codes *codeBook) []byte {
	var pending, count uint64 // bits not yet written, and how many
	for _, e := range y.list {
		code := codes[e>>16]
		pending, count = pending<<(code&63)|code>>8|uint64(e&0xffff), count+code&63
		if count < 32 {
			continue
		}
		count -= 32
		word := uint32(pending >> (count & 63))
		if hasMarkerByte := (^word-0x01010101)&word&0x80808080 != 0; hasMarkerByte {
			file = appendStuffed(file, word, 4)
		} else {
			file = binary.BigEndian.AppendUint32(file, word)
		}
	}
	padded := uint32(pending<<(32-count) | (1<<(32-count) - 1))
	return appendStuffed(file, padded, int(count+7)/8)
}

// appendStuffed appends the highest bytes of word, with a zero after each that would start a marker.
func appendStuffed(file []byte, word uint32, bytes int) []byte {
	for range bytes {
		if file = append(file, byte(word>>24)); word>>24 == 0xff {
			file = append(file, 0)
		}
		word <<= 8
	}
	return file
}

// fitCodes sets the codes of the symbols that occur, and returns the table as a file holds it:
// how many codes there are of each length, then the symbols by rising code.
func fitCodes(counts []int, codes []uint64) []byte {
	var used []byte
	for symbol, count := range counts {
		if count > 0 {
			used = append(used, byte(symbol))
		}
	}
	slices.SortStableFunc(used, func(a, b byte) int { return cmp.Compare(counts[b], counts[a]) })
	// A code of all ones is forbidden, so a symbol that never occurs takes it.
	weights := []int{0}
	for _, symbol := range slices.Backward(used) {
		weights = append(weights, counts[symbol])
	}
	lengths := codeLengths(weights)
	for floor := 2; slices.Max(lengths) > longestCode; floor *= 2 {
		for i := range weights {
			weights[i] = max(weights[i], floor)
		}
		lengths = codeLengths(weights)
	}

	table, next := make([]byte, longestCode), uint64(0) // the next code, in the highest of 16 bits
	for i, symbol := range used {
		length, size := lengths[i], int(symbol&15)
		table[length-1]++
		codes[symbol] = next>>(longestCode-length)<<size<<8 | uint64(length+size)
		next += 1 << (longestCode - length)
	}
	return append(table, used...)
}

// codeLengths returns the lengths of a Huffman code for rising weights, shortest first.
func codeLengths(weights []int) []int {
	// Joined nodes arise by rising weight too, so the lightest node is first in one of two queues.
	leaves := len(weights)
	nodes, parents := slices.Clone(weights), make([]int, 2*leaves-1)
	for leaf, joined := 0, leaves; len(nodes) < len(parents); {
		sum := 0
		for range 2 {
			lightest := &joined
			if leaf < leaves && (joined == len(nodes) || nodes[leaf] <= nodes[joined]) {
				lightest = &leaf
			}
			sum, parents[*lightest] = sum+nodes[*lightest], len(nodes)
			*lightest++
		}
		nodes = append(nodes, sum)
	}
	depths := make([]int, len(nodes))
	for node := len(nodes) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	slices.Sort(depths[:leaves])
	return depths[:leaves]
}
