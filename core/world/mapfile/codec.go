package mapfile

import (
	"bytes"
	"encoding/binary"

	"gswam/core/simd"
	"gswam/core/splat"
)

// chunkBlocks is how many blocks are laid out together: few enough to stay in the cache.
const (
	chunkBlocks = 1024
	chunkSplats = chunkBlocks * splat.BlockSize
)

// escape stands in a plane for a difference that does not fit a byte.
const escape = 255

// codec turns splats into bytes and back. For each chunk and field it makes a plane, of each splat's
// zigzag difference from the one before. The 16-bit values of those that escaped follow the plane.
type codec struct {
	steps [chunkBlocks]stepBlock
	line  [1 + chunkSplats]int32
	plane [chunkSplats]uint8
	coder planeCoder
}

func (c *codec) encode(payload []byte, set *splat.Set) []byte {
	for first := 0; first < len(set.Blocks); first += chunkBlocks {
		count := min(chunkBlocks, len(set.Blocks)-first)
		quantise(c.steps[:], set.Blocks[first:], count)
		payload = c.encodeFields(payload, count, splat.Fields)
		if set.Harmonics != nil {
			c.quantiseHarmonics(set.Harmonics[first:][:count])
			payload = c.encodeFields(payload, count, harmonicFields)
		}
	}
	return payload
}

// encodeFields appends the first fields of so many of the step blocks.
func (c *codec) encodeFields(payload []byte, blocks, fields int) []byte {
	plane := c.plane[:blocks*splat.BlockSize]
	for field := range fields {
		for n := range blocks {
			*(*[splat.BlockSize]int32)(c.line[1+n*splat.BlockSize:]) = c.steps[n][field]
		}
		difference(plane, c.line[:], len(plane))
		payload = c.coder.append(payload, plane)
		for i := 0; ; i++ {
			skipped := bytes.IndexByte(plane[i:], escape)
			if skipped < 0 {
				break
			}
			i += skipped
			payload = binary.LittleEndian.AppendUint16(payload, uint16(c.line[1+i]))
		}
	}
	return payload
}

//simd:kernel
func differenceKernel(plane []uint8, line []int32, count int) {
	for i := range simd.Lanes(count) {
		step := line[i+1] - line[i]
		plane[i] = uint8(min(step<<1^step>>31, escape))
	}
}

func (c *codec) decode(payload []byte, splats int, harmonics bool) (set *splat.Set, err error) {
	set = splat.NewSet(splats)
	set.Blocks, set.Len = set.Blocks[:cap(set.Blocks)], splats
	if harmonics {
		set.Harmonics = make([]splat.Harmonics, len(set.Blocks))
	}
	for first := 0; first < len(set.Blocks); first += chunkBlocks {
		count := min(chunkBlocks, len(set.Blocks)-first)
		if payload, err = c.decodeFields(payload, count, splat.Fields); err != nil {
			return nil, err
		}
		restore(set.Blocks[first:], c.steps[:], count)
		if harmonics {
			if payload, err = c.decodeFields(payload, count, harmonicFields); err != nil {
				return nil, err
			}
			c.restoreHarmonics(set.Harmonics[first:][:count])
		}
	}
	return set, nil
}

func (c *codec) decodeFields(payload []byte, blocks, fields int) (rest []byte, err error) {
	plane := c.plane[:blocks*splat.BlockSize]
	for field := range fields {
		if payload, err = c.coder.read(plane, payload); err != nil {
			return nil, err
		}
		if len(payload) < 2*bytes.Count(plane, []byte{escape}) {
			return nil, errPlane
		}
		var value int16
		for i, zigzag := range plane {
			value += int16(zigzag>>1) ^ -int16(zigzag&1)
			if zigzag == escape {
				value, payload = int16(binary.LittleEndian.Uint16(payload)), payload[2:]
			}
			c.steps[i/splat.BlockSize][field][i%splat.BlockSize] = int32(value)
		}
	}
	return payload, nil
}

// The harmonics of degree one are stored term by term: green, then red and blue less green.
const harmonicFields, perHarmonic = 3 * splat.FirstDegreeTerms, 64

func (c *codec) quantiseHarmonics(harmonics []splat.Harmonics) {
	for n := range harmonics {
		for term, h := range harmonics[n][:splat.FirstDegreeTerms] {
			out := c.steps[n][3*term:]
			for i := range splat.BlockSize {
				green := rounded(perHarmonic * h.G[i])
				out[0][i], out[1][i], out[2][i] = green, rounded(perHarmonic*h.R[i])-green, rounded(perHarmonic*h.B[i])-green
			}
		}
	}
}

func (c *codec) restoreHarmonics(harmonics []splat.Harmonics) {
	for n := range harmonics {
		for term := range splat.FirstDegreeTerms {
			h, in := &harmonics[n][term], c.steps[n][3*term:]
			for i, green := range in[0] {
				h.R[i], h.G[i], h.B[i] = float32(green+in[1][i])/perHarmonic, float32(green)/perHarmonic, float32(green+in[2][i])/perHarmonic
			}
		}
	}
}
