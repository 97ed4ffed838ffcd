package resample

import (
	"encoding/binary"

	"gswam/core/simd"
)

// Row is one row of an image as three channels, on its way to packed RGB.
type Row struct {
	Channels [3][]float32
	words    []uint32
}

// NewRow returns a row with room for whole vectors.
func NewRow(width int) *Row {
	r := &Row{words: make([]uint32, simd.Lanes(width))}
	for c := range r.Channels {
		r.Channels[c] = make([]float32, simd.Lanes(width))
	}
	return r
}

// Mix gives red, green and blue as weights of the three channels, then a constant.
type Mix [12]float32

// Identity takes the channels for red, green and blue.
var Identity = Mix{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}

// Pack rounds the mixed channels into the packed pixels of out.
func (r *Row) Pack(out []uint8, mix *Mix) {
	last := len(out)/3 - 1
	mixWords(r.words, r.Channels[0], r.Channels[1], r.Channels[2], mix[:], last+1)
	for x, word := range r.words[:last] {
		binary.LittleEndian.PutUint32(out[3*x:], word) // the next pixel overwrites the fourth byte
	}
	word := r.words[last]
	*(*[3]uint8)(out[3*last:]) = [3]uint8{uint8(word), uint8(word >> 8), uint8(word >> 16)}
}

func mixedByte(mix []float32, a, b, c float32) uint32 {
	return uint32(int32(simd.Clamp(mix[0]*a+mix[1]*b+mix[2]*c+mix[3], 0, 255) + 0.5))
}

//simd:kernel
func mixWordsKernel(words []uint32, first, second, third, mix []float32, count int) {
	for x := range simd.Lanes(count) {
		a, b, c := first[x], second[x], third[x]
		words[x] = mixedByte(mix, a, b, c) | mixedByte(mix[4:], a, b, c)<<8 | mixedByte(mix[8:], a, b, c)<<16
	}
}
