// Package jpeg decodes the JPEGs that cameras write, straight to the size that is needed.
//
// It reads baseline, 8-bit, grey or YCbCr files with one scan (ITU-T T.81), and what USB cameras make of
// that: no Huffman tables, and stray bytes before a restart marker.
package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	stdjpeg "image/jpeg"
	"sync"
)

// ErrUnsupported is returned for a file that another decoder may read, such as a progressive one.
var ErrUnsupported = errors.New("it is not a baseline JPEG")

var (
	errHeader = errors.New("its header is damaged")
	errShort  = errors.New("it is cut short")
)

// The markers, each of which follows a byte of 0xff.
const (
	markerBaseline, markerExtended = 0xc0, 0xc1
	markerHuffman                  = 0xc4
	markerFirstRestart             = 0xd0
	markerStart                    = 0xd8
	markerScan                     = 0xda
	markerQuantisation             = 0xdb
	markerInterval                 = 0xdd
	markerAdobe                    = 0xee
)

// component is luma, or one chroma.
type component struct {
	id           byte
	across, down int // its blocks in a minimum coded unit
	quantisation byte
	dc, ac       *huffman
}

// File is a JPEG whose header has been read.
type File struct {
	Width, Height int

	components   []component
	quantisation [4][64]float32 // in zigzag order
	tables       [2][4]*huffman // DC, then AC
	interval     int            // minimum coded units between restarts
	scan         []byte
}

// Grey reports whether the image has one channel, and not three.
func (f *File) Grey() bool { return len(f.components) == 1 }

// standardTables are those of Annex K, which Motion JPEG leaves out. Go's encoder writes them.
var standardTables = sync.OnceValue(func() [2][4]*huffman {
	var sample bytes.Buffer
	_ = stdjpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes any write
	var f File
	_ = f.readHeader(sample.Bytes()) // the tests decode with these tables
	return f.tables
})

// Open reads a file's header.
func Open(data []byte) (*File, error) {
	f := &File{tables: standardTables()}
	return f, f.readHeader(data)
}

func (f *File) readHeader(data []byte) error {
	if !bytes.HasPrefix(data, []byte{0xff, markerStart}) {
		return ErrUnsupported
	}
	for data = data[2:]; ; {
		for len(data) > 1 && (data[0] != 0xff || data[1] == 0xff || data[1] == 0) { // padding
			data = data[1:]
		}
		if len(data) < 4 {
			return errShort
		}
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			return errShort
		}
		if err := f.readSegment(marker, data[4:end]); err != nil || marker == markerScan {
			f.scan = data[end:]
			return err
		}
		data = data[end:]
	}
}

func (f *File) readSegment(marker byte, body []byte) error {
	switch {
	case marker == markerBaseline || marker == markerExtended:
		return f.readFrame(body)
	case marker == markerHuffman:
		return f.readHuffman(body)
	case marker&0xf0 == markerBaseline:
		return ErrUnsupported
	case marker == markerQuantisation:
		return f.readQuantisation(body)
	case marker == markerInterval && len(body) == 2:
		f.interval = int(binary.BigEndian.Uint16(body))
	case marker == markerAdobe && len(body) >= 12 && body[11] != 1: // not YCbCr
		return ErrUnsupported
	case marker == markerScan:
		return f.readScanHeader(body)
	}
	return nil
}

func (f *File) readFrame(body []byte) error {
	if len(body) < 6 || len(body) != 6+3*int(body[5]) || f.components != nil {
		return errHeader
	}
	if count := body[5]; body[0] != 8 || count != 1 && count != 3 || body[6] == 'R' {
		return ErrUnsupported
	}
	f.Height, f.Width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	for rest := body[6:]; len(rest) > 0; rest = rest[3:] {
		c := component{id: rest[0], across: int(rest[1] >> 4), down: int(rest[1] & 15), quantisation: rest[2]}
		if min(c.across, c.down, f.Width, f.Height) < 1 || max(c.across, c.down) > 4 || c.quantisation > 3 {
			return errHeader
		}
		f.components = append(f.components, c)
	}
	if f.Grey() { // a lone component is not interleaved
		f.components[0].across, f.components[0].down = 1, 1
	}
	return nil
}

func (f *File) readQuantisation(body []byte) error {
	for len(body) > 0 {
		size, index := 1+int(body[0]>>4), body[0]&15
		if size > 2 || index > 3 || len(body) < 1+64*size {
			return errHeader
		}
		for k := range 64 {
			f.quantisation[index][k] = float32(body[1+k])
			if size == 2 {
				f.quantisation[index][k] = float32(binary.BigEndian.Uint16(body[1+2*k:]))
			}
		}
		body = body[1+64*size:]
	}
	return nil
}

func (f *File) readHuffman(body []byte) error {
	for len(body) > 0 {
		class, index := body[0]>>4, body[0]&15
		if class > 1 || index > 3 {
			return errHeader
		}
		var err error
		if f.tables[class][index], body, err = newHuffman(body[1:]); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readScanHeader(body []byte) error {
	if len(body) == 0 || f.components == nil || len(body) != 4+2*int(body[0]) {
		return errHeader
	} else if int(body[0]) != len(f.components) {
		return ErrUnsupported
	}
	for i := range f.components {
		c, tables := &f.components[i], body[2+2*i]
		if c.id != body[1+2*i] {
			return ErrUnsupported
		}
		if c.dc, c.ac = f.tables[0][tables>>4&3], f.tables[1][tables&3]; c.dc == nil || c.ac == nil || f.quantisation[c.quantisation][0] == 0 {
			return errHeader
		}
	}
	return nil
}
