package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	// quickBits is the longest code that one look-up decodes.
	quickBits = 10
	// mostBlockBytes is more than the codes of one block can take.
	mostBlockBytes = 64*4 + 16
)

var errCode = errors.New("its data is damaged")

// huffman decodes canonical codes. An entry has the symbol in its high byte, and in its low one the
// length of the code together with the bits of the value that follows. It is zero for no code.
type huffman struct {
	quick [1 << quickBits]uint16
	// For each longer length: the first 16-bit prefix beyond its codes, and what takes a code to its entry's index.
	limit, offset [17]int32
	entries       []uint16
}

// newHuffman reads the count of codes of each length, then their symbols, and returns what follows.
func newHuffman(body []byte) (_ *huffman, rest []byte, _ error) {
	if len(body) < 16 {
		return nil, nil, errHeader
	}
	h, code, symbols := new(huffman), 0, body[16:]
	for length := 1; length <= 16; length, code = length+1, code<<1 {
		count := int(body[length-1])
		if count > len(symbols) || code+count > 1<<length {
			return nil, nil, errHeader
		}
		h.offset[length] = int32(len(h.entries) - code)
		for _, symbol := range symbols[:count] {
			entry := uint16(symbol)<<8 | uint16(length) + uint16(symbol&15)
			if h.entries = append(h.entries, entry); length <= quickBits {
				for i := range 1 << (quickBits - length) {
					h.quick[code<<(quickBits-length)+i] = entry
				}
			}
			code++
		}
		h.limit[length], symbols = int32(code<<(16-length)), symbols[count:]
	}
	return h, symbols, nil
}

// long returns the entry of a code of over quickBits, at the top of word.
func (h *huffman) long(word uint64) uint16 {
	for length, prefix := quickBits+1, int32(word>>48); length <= 16; length++ {
		if prefix < h.limit[length] {
			return h.entries[prefix>>(16-length)+h.offset[length]]
		}
	}
	return 0
}

// unstuff appends a scan's codes to out without the stuffed zeros and the markers, and returns where each restart interval ends.
func unstuff(out, scan []byte) (codes []byte, ends []int) {
	for {
		at := bytes.IndexByte(scan, 0xff)
		if at < 0 || at+1 == len(scan) {
			out = append(out, scan...)
			return out, append(ends, len(out))
		}
		switch out = append(out, scan[:at]...); {
		case scan[at+1] == 0:
			out = append(out, 0xff)
		case scan[at+1] == 0xff: // padding
			at--
		case scan[at+1]&^7 == markerFirstRestart && int(scan[at+1]&7) == len(ends)&7:
			ends = append(ends, len(out))
		default: // the end, or a restart out of turn after lost data
			return out, append(ends, len(out))
		}
		scan = scan[at+2:]
	}
}

// signed returns the value in the last size bits of the first length bits of word (EXTEND, in F.2.2.1).
func signed(word uint64, length, size uint) int32 {
	mask := int32(1)<<(size&15) - 1
	bits := int32(word>>((64-length)&63)) & mask
	return bits - mask&((bits-mask>>1-1)>>31)
}

// readBlock decodes the block at a bit position into one lane of a group, and returns the position after it, or -1.
// codes has room for a whole block beyond any position in the scan.
func (p *plane) readBlock(codes []byte, position int, block *[groupSize + lanes]float32) int {
	table, bit := p.dc, uint(position)
	for k := uint(0); k < 64; k++ {
		word := binary.BigEndian.Uint64(codes[bit>>3:]) << (bit & 7)
		entry := table.quick[word>>(64-quickBits)]
		if entry == 0 {
			if entry = table.long(word); entry == 0 {
				return -1
			}
		}
		length, size, run := uint(entry&0xff), uint(entry>>8&15), uint(entry>>12)
		bit += length
		value := signed(word, length, size)
		if k == 0 {
			p.lastDC += value
			block[0], table = float32(p.lastDC)*p.steps[0], p.ac
			continue
		}
		if size == 0 && run != 15 {
			break
		}
		k += run
		block[p.places[k&63]&(groupSize-1)] = float32(value) * p.steps[k&63]
	}
	return int(bit)
}
