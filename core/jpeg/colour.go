package jpeg

import (
	"image"

	"gswam/core/img"
	"gswam/core/resample"
	"gswam/core/simd"
)

// fromYCbCr is JFIF's full-range conversion, for samples less 128.
var fromYCbCr = resample.Mix{1, 0, 1.402, 128, 1, -0.344136, -0.714136, 128, 1, 1.772, 0, 128}

// channel is the samples of luma or of one chroma, less 128, with the filters that take them to the image's size.
type channel struct {
	samples      []float32
	stride       int
	across, down *resample.Filter
}

func assemble(channels []channel, width, height int) *img.RGB {
	longest := 0
	for _, c := range channels {
		longest = max(longest, c.stride)
	}
	out, row, scratch := img.NewRGB(width, height), resample.NewRow(width), make([]float32, longest)
	for y := range height {
		for i, c := range channels {
			c.across.Across(row.Channels[i], c.down.Down(scratch, c.samples, c.stride, y))
		}
		row.Pack(out.Row(y), &fromYCbCr)
	}
	return out
}

// FromYCbCr converts what image/jpeg has decoded. Like Decode and libjpeg it interpolates the chroma, where Go repeats it.
func FromYCbCr(m *image.YCbCr) *img.RGB {
	width, height := m.Rect.Dx(), m.Rect.Dy()
	// One chroma sample spans this many pixels.
	span := image.Pt(4/m.COffset(4, 0), 4*m.CStride/m.COffset(0, 4))
	convert := func(bytes []byte, stride int, span image.Point) channel {
		columns, rows := (width-1)/span.X+1, (height-1)/span.Y+1
		c := channel{
			make([]float32, simd.Lanes(columns)*rows), simd.Lanes(columns),
			resample.NewFilter(float64(width)/float64(span.X), width), resample.NewFilter(float64(height)/float64(span.Y), height),
		}
		for y := range rows {
			for x, value := range bytes[y*stride:][:columns] {
				c.samples[y*c.stride+x] = float32(value) - 128
			}
		}
		return c
	}
	return assemble([]channel{convert(m.Y, m.YStride, image.Pt(1, 1)), convert(m.Cb, m.CStride, span), convert(m.Cr, m.CStride, span)}, width, height)
}
