package pixels

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"strings"

	"gswam/core/jpeg"
	"gswam/msgs"
)

// Size returns the width and height of the JPEG or PNG file in data, without decoding it.
func Size(data []byte) (width, height int, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return 0, 0, corrupt(err)
	}
	return config.Width, config.Height, CheckSize(config.Width, config.Height)
}

func corrupt(cause error) error {
	return fmt.Errorf("the image is not a whole JPEG or PNG (%w)", cause)
}

// Decompress returns the raw image in a JPEG or PNG message. It is safe for concurrent use.
func Decompress(m *msgs.CompressedImage) (*msgs.Image, error) {
	return DecompressFor(m, image.Pt(MaxSide, MaxSide))
}

// DecompressFor is Decompress for a user that needs only so many pixels. A JPEG then comes at that size, which is much quicker.
func DecompressFor(m *msgs.CompressedImage, needed image.Point) (*msgs.Image, error) {
	width, height, err := Size(m.Data)
	if err != nil {
		return nil, err
	}
	out := &msgs.Image{Header: m.Header, Width: uint32(width), Height: uint32(height)}
	if strings.HasPrefix(m.Format, "bayer_") {
		needed = image.Pt(width, height)
	}
	if file, unsupported := jpeg.Open(m.Data); unsupported == nil && file.Width == width && file.Height == height {
		err = decodeJPEG(file, image.Pt(min(width, max(2, needed.X)), min(height, max(2, needed.Y))), out)
	} else if !decodePlainPNG(m.Data, out) {
		var decoded image.Image
		if decoded, _, err = image.Decode(bytes.NewReader(m.Data)); err == nil {
			unpack(decoded, out)
		}
	}
	if err != nil {
		return nil, corrupt(err)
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
		set("rgb8", jpeg.FromYCbCr(m).Pix, 3*m.Rect.Dx())
	case *image.NRGBA: // a camera's alpha means nothing, so it must not darken the colours
		set("rgba8", m.Pix, m.Stride)
	default:
		flat := image.NewRGBA(m.Bounds())
		draw.Draw(flat, flat.Rect, m, image.Point{}, draw.Src)
		set("rgba8", flat.Pix, flat.Stride)
	}
}

func decodeJPEG(file *jpeg.File, size image.Point, out *msgs.Image) error {
	picture, err := file.Decode(size.X, size.Y)
	if err != nil {
		return err
	}
	out.Width, out.Height, out.Encoding, out.Step, out.Data = uint32(size.X), uint32(size.Y), "rgb8", uint32(3*size.X), picture.Pix
	if file.Grey() {
		out.Encoding, out.Step, out.Data = "mono8", uint32(size.X), picture.Pix[:size.X*size.Y]
		for i := range out.Data {
			out.Data[i] = picture.Pix[3*i]
		}
	}
	return nil
}
