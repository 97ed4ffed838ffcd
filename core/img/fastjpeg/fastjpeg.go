// Package fastjpeg writes baseline JPEG files (ITU-T T.81) with 4:2:0 colour.
//
// Beside image/jpeg it reads packed RGB, transforms a row of blocks at a time in vector kernels,
// and fits the Huffman codes to each image.
package fastjpeg

import (
	"encoding/binary"

	"gswam/core/img"
)

// MaxSidePx is the greatest width and height that the format holds.
const MaxSidePx = 1<<16 - 1

// The two kinds of plane, which index the quantisation and Huffman tables.
const (
	luma = iota
	chroma
)

// zigzag gives the place in a block, by rows, of each coefficient in coding order.
var zigzag = [64]int{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
}

// baseSteps are the standard's quantisation tables K.1 and K.2, by rows. They are those of quality 50.
var baseSteps = [2][64]int{
	{
		16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55, 14, 13, 16, 24, 40, 57, 69, 56, 14, 17, 22, 29, 51, 87, 80, 62,
		18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92, 49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
	},
	{
		17, 18, 24, 47, 99, 99, 99, 99, 18, 21, 26, 66, 99, 99, 99, 99, 24, 26, 56, 99, 99, 99, 99, 99, 47, 66, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99,
	},
}

// quantisationSteps returns a table in coding order, scaled as other encoders scale it for a quality from 1 to 100.
func quantisationSteps(kind, quality int) (steps [64]byte) {
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	for k, place := range zigzag {
		steps[k] = byte(min(max((baseSteps[kind][place]*percent+50)/100, 1), 255))
	}
	return steps
}

// Encoder reuses its memory from one image to the next. The zero value is ready.
type Encoder struct {
	strip   strip
	symbols symbols
	file    []byte
}

// Encode returns the file of a picture, which is valid until the next call. Each of its pixels is the mean of shrink by shrink of
// the picture's, so its sides are the picture's divided by shrink, and must be from 1 to MaxSidePx. Quality is from 1 to 100.
func (e *Encoder) Encode(picture *img.RGB, shrink, quality int) []byte {
	width, height := picture.Width/shrink, picture.Height/shrink
	steps := [2][64]byte{quantisationSteps(luma, quality), quantisationSteps(chroma, quality)}
	e.strip.reset(picture, shrink, &steps)
	e.symbols.reset()
	for top := 0; top < height; top += unitPx {
		e.strip.transform(top)
		e.symbols.addStrip(&e.strip)
	}

	e.file = append(e.file[:0], 0xff, startOfImage)
	e.segment(application0, []byte("JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"))
	for kind := range steps {
		e.segment(quantisationTable, append([]byte{byte(kind)}, steps[kind][:]...))
	}
	// Each of the three planes has an id, its sampling factors and its table.
	e.segment(startOfFrame, []byte{8, byte(height >> 8), byte(height), byte(width >> 8), byte(width), 3, 1, 0x22, luma, 2, 0x11, chroma, 3, 0x11, chroma})
	var codes codeBook
	for table := range tables {
		class, kind := byte(table/2), byte(table%2)
		e.segment(huffmanTable, append([]byte{class<<4 | kind}, fitCodes(e.symbols.counts[256*table:][:256], codes[256*table:][:256])...))
	}
	e.segment(startOfScan, []byte{3, 1, luma * 0x11, 2, chroma * 0x11, 3, chroma * 0x11, 0, 63, 0})
	e.file = append(e.symbols.appendCoded(e.file, &codes), 0xff, endOfImage)
	return e.file
}

// Markers, each of which follows a byte 0xff.
const (
	startOfFrame      = 0xc0
	huffmanTable      = 0xc4
	startOfImage      = 0xd8
	endOfImage        = 0xd9
	startOfScan       = 0xda
	quantisationTable = 0xdb
	application0      = 0xe0
)

func (e *Encoder) segment(marker byte, content []byte) {
	e.file = binary.BigEndian.AppendUint16(append(e.file, 0xff, marker), uint16(2+len(content)))
	e.file = append(e.file, content...)
}
