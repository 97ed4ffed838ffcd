package pixels

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"

	"gswam/msgs"
)

// decodePlainPNG fills out, whose size is set, from an 8-bit grey or RGB PNG without interlacing: what cameras write.
// It is faster than image/png, and reports false for any other or any damaged file, which that then takes.
func decodePlainPNG(data []byte, out *msgs.Image) bool {
	const formatAt, zlibHeaderBytes = 24, 2 // the bit depth, colour type, compression, filter and interlace of IHDR
	if !bytes.HasPrefix(data, []byte("\x89PNG")) || len(data) < formatAt+5 {
		return false
	}
	name := map[string]string{"\x08\x00\x00\x00\x00": "mono8", "\x08\x02\x00\x00\x00": "rgb8"}[string(data[formatAt:formatAt+5])]
	if name == "" {
		return false
	}
	stream := imageData(data)
	if len(stream) < zlibHeaderBytes {
		return false
	}
	// The chunks' CRCs have vouched for the stream, so zlib's own checksum is left out.
	inflater := flate.NewReader(bytes.NewReader(stream[zlibHeaderBytes:]))
	channels := encodings[name].channels
	step := channels * int(out.Width)
	pix, above, filter := make([]byte, step*int(out.Height)), make([]byte, step), make([]byte, 1)
	for y := range int(out.Height) {
		row := pix[y*step:][:step]
		if _, err := io.ReadFull(inflater, filter); err != nil {
			return false
		}
		if _, err := io.ReadFull(inflater, row); err != nil || !unfilter(filter[0], row, above, channels) {
			return false
		}
		above = row
	}
	out.Encoding, out.Step, out.Data = name, uint32(step), pix
	return true
}

// imageData joins the IDAT chunks of a PNG file; it returns nil unless every chunk is whole.
func imageData(file []byte) []byte {
	const signatureBytes, frameBytes = 8, 12 // a chunk is framed by its length, its type and a CRC
	stream := make([]byte, 0, len(file))
	for rest := file[signatureBytes:]; len(rest) >= frameBytes; {
		size := int(binary.BigEndian.Uint32(rest))
		if size > len(rest)-frameBytes || crc32.ChecksumIEEE(rest[4:8+size]) != binary.BigEndian.Uint32(rest[8+size:]) {
			return nil
		}
		switch string(rest[4:8]) {
		case "IDAT":
			stream = append(stream, rest[8:8+size]...)
		case "IEND":
			return stream
		}
		rest = rest[frameBytes+size:]
	}
	return nil
}

// unfilter adds to each byte what the row's filter predicts from its neighbours, and reports whether the filter exists.
func unfilter(filter byte, row, above []byte, channels int) bool {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	above = above[:len(row)]
	for c := range channels {
		var left, corner byte
		switch filter {
		case none:
		case sub:
			for i := c; i < len(row); i += channels {
				left += row[i]
				row[i] = left
			}
		case up:
			for i := c; i < len(row); i += channels {
				row[i] += above[i]
			}
		case average:
			for i := c; i < len(row); i += channels {
				left = row[i] + byte((int(left)+int(above[i]))/2)
				row[i] = left
			}
		case paeth:
			for i := c; i < len(row); i += channels {
				left = row[i] + nearest(int(left), int(above[i]), int(corner))
				row[i], corner = left, above[i]
			}
		default:
			return false
		}
	}
	return true
}

// nearest returns the first of its arguments that is nearest to left + top - corner.
func nearest(left, top, corner int) byte {
	rank := func(value, order int) int {
		gap := left + top - corner - value
		return max(gap, -gap)<<10 | order<<8 | value
	}
	return byte(min(rank(left, 0), rank(top, 1), rank(corner, 2)))
}
