package pixels

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"strings"

	"gswam/msgs"
)

// Size returns the width and height of the JPEG or PNG file in data, without decoding it.
func Size(data []byte) (width, height int, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return 0, 0, corrupt(err)
	}
	return config.Width, config.Height, checkSize(config.Width, config.Height)
}

func corrupt(cause error) error {
	return fmt.Errorf("the image is not a whole JPEG or PNG (%w)", cause)
}

// Decompress returns the raw image in a JPEG or PNG message. It is safe for concurrent use.
func Decompress(m *msgs.CompressedImage) (*msgs.Image, error) {
	return DecompressFor(m, image.Pt(MaxSide, MaxSide))
}

// DecompressFor is Decompress for a user that needs only so many pixels. A JPEG then comes at a half or a quarter of its size, if that is enough.
func DecompressFor(m *msgs.CompressedImage, _ image.Point) (*msgs.Image, error) {
	width, height, err := Size(m.Data)
	if err != nil {
		return nil, err
	}
	out := &msgs.Image{Header: m.Header, Width: uint32(width), Height: uint32(height)}
	if !decodePlainPNG(m.Data, out) {
		decoded, _, err := image.Decode(bytes.NewReader(m.Data))
		if err != nil {
			return nil, corrupt(err)
		}
		unpack(decoded, out)
	}
	// image_transport's format is "ENCODING; CODEC compressed ORDER". It stores a mosaic as grey,
	// and hands ORDER to a codec that expects blue first.
	original, codec, _ := strings.Cut(m.Format, ";")
	if bits, grey := strings.CutPrefix(out.Encoding, "mono"); grey && strings.HasPrefix(original, "bayer_") {
		out.Encoding = strings.TrimRight(original, "168") + bits
	} else if !grey && strings.Contains(codec, "compressed rgb") {
		out.Encoding = strings.Replace(out.Encoding, "rgb", "bgr", 1)
	}
	return out, nil
}

func unpack(decoded image.Image, out *msgs.Image) {
	set := func(encoding string, data []byte, step int) {
		out.Encoding, out.Data, out.Step = encoding, data, uint32(step)
	}
	switch m := decoded.(type) {
	case *image.Gray:
		set("mono8", m.Pix, m.Stride)
	case *image.Gray16:
		set("mono16", m.Pix, m.Stride)
		out.IsBigendian = 1
	case *image.YCbCr:
		set("rgb8", fromYCbCr(m), 3*m.Rect.Dx())
	case *image.NRGBA: // a camera's alpha means nothing, so it must not darken the colours
		set("rgba8", m.Pix, m.Stride)
	default:
		flat := image.NewRGBA(m.Bounds())
		draw.Draw(flat, flat.Rect, m, image.Point{}, draw.Src)
		set("rgba8", flat.Pix, flat.Stride)
	}
}

// fromYCbCr converts JPEG's full-range samples. Like libjpeg it interpolates halved chroma, where Go's own conversion repeats it.
func fromYCbCr(m *image.YCbCr) []byte {
	width, height := m.Rect.Dx(), m.Rect.Dy()
	out, cb, cr := make([]byte, 3*width*height), make([]byte, width), make([]byte, width)
	for y := range height {
		cb, cr := chromaRow(m, m.Cb, y, cb), chromaRow(m, m.Cr, y, cr)
		row := out[3*y*width:]
		for x, luma := range m.Y[y*m.YStride:][:width] {
			l, u, v := int32(luma)<<16+1<<15, int32(cb[x])-128, int32(cr[x])-128
			pixel := row[3*x : 3*x+3]
			pixel[0], pixel[1], pixel[2] = saturate(l+91881*v), saturate(l-22554*u-46802*v), saturate(l+116130*u)
		}
	}
	return out
}

// chromaRow returns row y of a chroma plane at full resolution, using scratch where it must.
func chromaRow(m *image.YCbCr, samples []byte, y int, scratch []byte) []byte {
	near := samples[m.COffset(0, y):]
	switch m.SubsampleRatio {
	case image.YCbCrSubsampleRatio444:
		return near
	case image.YCbCrSubsampleRatio420, image.YCbCrSubsampleRatio422:
		far, last := near, (len(scratch)-1)/2
		if m.SubsampleRatio == image.YCbCrSubsampleRatio420 {
			far = samples[m.COffset(0, min(max(y-1+2*(y&1), 0), m.Rect.Dy()-1)):]
		}
		for x := range scratch {
			own, next := x/2, min(max(x/2-1+2*(x&1), 0), last)
			scratch[x] = uint8((9*int(near[own]) + 3*(int(near[next])+int(far[own])) + int(far[next]) + 8) / 16)
		}
	default:
		for x := range scratch {
			scratch[x] = samples[m.COffset(x, y)]
		}
	}
	return scratch
}
