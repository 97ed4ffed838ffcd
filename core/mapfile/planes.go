package mapfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/huff0"
)

// How a plane is stored. Its differences are noise with few long repeats, so
// Huffman codes alone do as well as zstd at several times the speed.
const (
	planeZero    = iota // then its first byte: all the others are zero
	planePlain          // then its bytes
	planeHuffman        // then a 32-bit length, and four-stream Huffman codes as in RFC 8878
)

var zeros [chunkSplats]uint8

type planeCoder struct{ scratch huff0.Scratch }

func (c *planeCoder) append(bulk, plane []byte) []byte {
	if bytes.Equal(plane[1:], zeros[:len(plane)-1]) {
		return append(bulk, planeZero, plane[0])
	}
	c.scratch.Reuse = huff0.ReusePolicyNone
	codes, _, err := huff0.Compress4X(plane, &c.scratch)
	if err != nil { // it would not shrink
		return append(append(bulk, planePlain), plane...)
	}
	return append(binary.LittleEndian.AppendUint32(append(bulk, planeHuffman), uint32(len(codes))), codes...)
}

var errPlane = errors.New("a layer's splats are cut short")

// read fills plane from the start of bulk, and returns the rest.
func (c *planeCoder) read(plane, bulk []byte) (rest []byte, err error) {
	switch {
	case len(bulk) >= 2 && bulk[0] == planeZero:
		clear(plane)
		plane[0] = bulk[1]
		return bulk[2:], nil
	case len(bulk) > len(plane) && bulk[0] == planePlain:
		return bulk[1+copy(plane, bulk[1:]):], nil
	case len(bulk) < 5 || bulk[0] != planeHuffman || int64(binary.LittleEndian.Uint32(bulk[1:])) > int64(len(bulk)-5):
		return nil, errPlane
	}
	end := 5 + int(binary.LittleEndian.Uint32(bulk[1:]))
	table, codes, err := huff0.ReadTable(bulk[5:end], &c.scratch)
	if err != nil {
		return nil, err
	}
	_, err = table.Decoder().Decompress4X(plane[:0:len(plane)], codes)
	return bulk[end:], err
}
