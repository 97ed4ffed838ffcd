// Package pixels turns image messages of every common encoding into packed RGB.
package pixels

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"gswam/core/img"
	"gswam/internal/parallel"
	"gswam/msgs"
)

// MaxPixels and MaxSide bound an image; 4K is half of the first.
const (
	MaxPixels = 4096 * 4096
	MaxSide   = 8192
)

// ErrShort marks an image whose step or data is too small for its size.
var ErrShort = errors.New("the image is incomplete")

// plane is the 8-bit samples of an image.
type plane struct {
	data         []byte
	step, height int
}

// encoding says how to read one of ROS's pixel formats.
type encoding struct {
	channels int
	deep     bool // two bytes a sample
	toRGB    func(out []byte, in plane, y int)
}

var encodings = func() map[string]encoding {
	rgb, bgr := picked(3, 0, 1, 2), picked(3, 2, 1, 0)
	rgba, bgra, grey := picked(4, 0, 1, 2), picked(4, 2, 1, 0), picked(1, 0, 0, 0)
	all := map[string]encoding{
		"8uc1": grey, "8uc3": bgr, "8uc4": bgra, // OpenCV's names, in its order
		"yuv422": yuv(1, 0), "uyvy": yuv(1, 0), "yuv422_yuy2": yuv(0, 1), "yuyv": yuv(0, 1),
	}
	for name, e := range map[string]encoding{
		"rgb": rgb, "bgr": bgr, "rgba": rgba, "bgra": bgra, "mono": grey,
		"bayer_rggb": bayer(0, 0), "bayer_grbg": bayer(1, 0), "bayer_gbrg": bayer(0, 1), "bayer_bggr": bayer(1, 1),
	} {
		all[name+"8"], all[name+"16"] = e, encoding{e.channels, true, e.toRGB}
	}
	return all
}()

func checkSize(width, height int) error {
	if min(width, height) < 2 || max(width, height) > MaxSide || width*height > MaxPixels {
		return fmt.Errorf("the image is %dx%d; each side must be 2 to %d pixels, and the whole at most %d", width, height, MaxSide, MaxPixels)
	}
	return nil
}

func checkLength(m *msgs.Image, rowBytes int) error {
	if step := int(m.Step); step < rowBytes || len(m.Data) < step*(int(m.Height)-1)+rowBytes {
		return fmt.Errorf("%w: %dx%d %s needs %d rows of %d bytes, but its step is %d and its data %d bytes",
			ErrShort, m.Width, m.Height, strings.ToLower(m.Encoding), m.Height, rowBytes, step, len(m.Data))
	}
	return nil
}

// Decoder decodes the images of one rig, in order.
//
// Sensors of 10 to 14 bits often leave the top of a 16-bit sample empty, and nothing in the
// message says so. A Decoder keeps the top eight of the bits that it has ever seen in use.
type Decoder struct{ usedBits uint16 }

// Check returns why m cannot be decoded, or nil.
func Check(m *msgs.Image) error {
	e, ok := encodings[strings.ToLower(m.Encoding)]
	if !ok {
		return fmt.Errorf("the image encoding %.40q is not supported; publish rgb8, bgr8, mono8, mono16, Bayer or YUV", m.Encoding)
	}
	if err := checkSize(int(m.Width), int(m.Height)); err != nil {
		return err
	}
	return checkLength(m, e.rowBytes(int(m.Width)))
}

func (e encoding) rowBytes(width int) int {
	if e.deep {
		return 2 * width * e.channels
	}
	return width * e.channels
}

// Decode returns the picture in m, sharing m's memory when that already is packed RGB.
func (d *Decoder) Decode(m *msgs.Image) (*img.RGB, error) {
	if err := Check(m); err != nil {
		return nil, err
	}
	name, width, height := strings.ToLower(m.Encoding), int(m.Width), int(m.Height)
	e := encodings[name]
	in, rowBytes := plane{m.Data, int(m.Step), height}, e.rowBytes(width)
	if name == "rgb8" && in.step == rowBytes {
		return &img.RGB{Width: width, Height: height, Pix: in.data[:rowBytes*height]}, nil
	}
	if e.deep {
		in = d.narrow(in, rowBytes/2, m.IsBigendian != 0)
	}
	out := img.NewRGB(width, height)
	parallel.Rows(height, func(y int) { e.toRGB(out.Row(y), in, y) })
	return out, nil
}

func (d *Decoder) narrow(in plane, samples int, bigEndian bool) plane {
	sample := func(x, y int) uint16 {
		value := binary.LittleEndian.Uint16(in.data[y*in.step+2*x:])
		if bigEndian {
			return bits.ReverseBytes16(value)
		}
		return value
	}
	for y := 0; y < in.height && bits.Len16(d.usedBits) < 16; y++ {
		for x := range samples {
			d.usedBits |= sample(x, y)
		}
	}
	out, shift := plane{make([]byte, samples*in.height), samples, in.height}, max(0, bits.Len16(d.usedBits)-8)
	parallel.Rows(in.height, func(y int) {
		for x := range samples {
			out.data[y*samples+x] = uint8(sample(x, y) >> shift)
		}
	})
	return out
}

// picked is the encoding whose pixels hold red, green and blue at the given indexes.
func picked(channels, r, g, b int) encoding {
	return encoding{channels: channels, toRGB: func(out []byte, in plane, y int) {
		for row := in.data[y*in.step:]; len(out) >= 3; out, row = out[3:], row[channels:] {
			out[0], out[1], out[2] = row[r], row[g], row[b]
		}
	}}
}

// yuv is 4:2:2 in BT.601's video range, with luma and chroma at the given indexes of each two bytes.
func yuv(luma, chroma int) encoding {
	return encoding{channels: 2, toRGB: func(out []byte, in plane, y int) {
		row, width := in.data[y*in.step:], len(out)/3
		for x := range width {
			pair := row[4*min(x/2, width/2-1)+chroma:] // an odd last pixel has no pair of its own
			l, u, v := 76309*max(0, int32(row[2*x+luma])-16)+1<<15, int32(pair[0])-128, int32(pair[2])-128
			out[3*x], out[3*x+1], out[3*x+2] = saturate(l+104597*v), saturate(l-25675*u-53279*v), saturate(l+132201*u)
		}
	}}
}

// saturate returns the byte nearest below a value with 16 fractional bits.
func saturate(value int32) uint8 { return uint8(min(max(value>>16, 0), 255)) }

// bayer is the mosaic with red at (redX, redY) of each 2x2 cell, interpolated bilinearly.
func bayer(redX, redY int) encoding {
	// mirrored keeps a neighbour of an edge pixel inside the image and on the same colour.
	mirrored := func(i, size int) (before, after int) { return max(i-1, 1-i), min(i+1, 2*size-3-i) }
	return encoding{channels: 1, toRGB: func(out []byte, in plane, y int) {
		above, below := mirrored(y, in.height)
		up, row, down, width := in.data[above*in.step:], in.data[y*in.step:], in.data[below*in.step:], len(out)/3
		// Besides green, this row holds the colour own, at the columns of parity ownX.
		own, other, ownX := 0, 2, redX
		if y&1 != redY {
			own, other, ownX = 2, 0, 1-redX
		}
		for x := range width {
			l, r := mirrored(x, width)
			beside, over, pixel := int(row[l])+int(row[r]), int(up[x])+int(down[x]), out[3*x:3*x+3]
			if x&1 == ownX {
				corners := int(up[l]) + int(up[r]) + int(down[l]) + int(down[r])
				pixel[own], pixel[1], pixel[other] = row[x], uint8((beside+over+2)/4), uint8((corners+2)/4)
			} else {
				pixel[own], pixel[1], pixel[other] = uint8((beside+1)/2), row[x], uint8((over+1)/2)
			}
		}
	}}
}
