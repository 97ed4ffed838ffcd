// Package pixels turns image messages of every common encoding into packed RGB.
package pixels

import (
	"errors"
	"fmt"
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
	// chromaRows is how many rows of chroma follow each two of luma, where they are stored apart.
	chromaRows int
}

var encodings = func() map[string]encoding {
	rgb, bgr := picked(3, 0, 1, 2), picked(3, 2, 1, 0)
	rgba, bgra, grey := picked(4, 0, 1, 2), picked(4, 2, 1, 0), picked(1, 0, 0, 0)
	all := map[string]encoding{
		"8uc1": grey, "8uc3": bgr, "8uc4": bgra, // OpenCV's names, in its order
		"yuv422": yuv(1, 0), "uyvy": yuv(1, 0), "yuv422_yuy2": yuv(0, 1), "yuyv": yuv(0, 1),
		"nv12": semiplanar(0, 1, 1), "nv21": semiplanar(1, 1, 1), "nv16": semiplanar(0, 1, 0), "nv61": semiplanar(1, 1, 0),
		"nv24": semiplanar(0, 0, 0), "nv42": semiplanar(1, 0, 0),
		"i420": planar(0), "yuv420": planar(0), "yuv420p": planar(0), "yv12": planar(1),
	}
	for name, e := range map[string]encoding{
		"rgb": rgb, "bgr": bgr, "rgba": rgba, "bgra": bgra, "mono": grey,
		"bayer_rggb": bayer(0, 0), "bayer_grbg": bayer(1, 0), "bayer_gbrg": bayer(0, 1), "bayer_bggr": bayer(1, 1),
	} {
		all[name+"8"], all[name+"16"] = e, encoding{channels: e.channels, deep: true, toRGB: e.toRGB}
	}
	all["16uc1"], all["16uc3"] = all["mono16"], all["bgr16"]
	return all
}()

// CheckSize returns an error for an image outside those bounds.
func CheckSize(width, height int) error {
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

// Check returns why m cannot be decoded, or nil.
func Check(m *msgs.Image) error {
	e, ok := encodings[strings.ToLower(m.Encoding)]
	if !ok {
		return fmt.Errorf("the image encoding %.40q is not supported; publish rgb8, bgr8, mono8, mono16, Bayer or YUV", m.Encoding)
	}
	if err := CheckSize(int(m.Width), int(m.Height)); err != nil {
		return err
	}
	if e.chromaRows == 0 {
		return checkLength(m, e.rowBytes(int(m.Width)))
	}
	if m.Width%2 == 1 || m.Height%2 == 1 {
		return fmt.Errorf("the %s image is %dx%d; its sides must be even", m.Encoding, m.Width, m.Height)
	}
	whole := *m
	whole.Height, whole.Step = m.Height+m.Height/2*uint32(e.chromaRows), uint32(e.step(m))
	return checkLength(&whole, max(int(m.Width), e.step(m)))
}

// step returns the bytes in a row of luma. Some drivers count the chroma into it, so that height times step is the whole size.
func (e encoding) step(m *msgs.Image) int {
	if step := int(m.Step); e.chromaRows > 0 && step*int(m.Height) == len(m.Data) {
		return step * 2 / (2 + e.chromaRows)
	}
	return int(m.Step)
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
	in, rowBytes := plane{m.Data, e.step(m), height}, e.rowBytes(width)
	if name == "rgb8" && in.step == rowBytes {
		return &img.RGB{Width: width, Height: height, Pix: in.data[:rowBytes*height]}, nil
	}
	if e.deep {
		in = d.narrow(in, rowBytes/2, m.IsBigendian != 0, name == "mono16" || name == "16uc1")
	}
	out := img.NewRGB(width, height)
	parallel.Rows(height, func(y int) { e.toRGB(out.Row(y), in, y) })
	return out, nil
}

// picked is the encoding whose pixels hold red, green and blue at the given indexes.
func picked(channels, r, g, b int) encoding {
	return encoding{channels: channels, toRGB: func(out []byte, in plane, y int) {
		for row := in.data[y*in.step:]; len(out) >= 3; out, row = out[3:], row[channels:] {
			out[0], out[1], out[2] = row[r], row[g], row[b]
		}
	}}
}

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
