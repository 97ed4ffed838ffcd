package pixels

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"testing"

	"gswam/msgs"
)

func words(values ...float32) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
	}
	return data
}

func depthPNG(values ...uint16) []byte {
	var file bytes.Buffer
	pix, _ := binary.Append(nil, binary.BigEndian, values)
	_ = png.Encode(&file, &image.Gray16{Pix: pix, Stride: 4, Rect: image.Rect(0, 0, 2, 2)})
	return file.Bytes()
}

// rvl is 2x2 pixels: one zero, two readings of +9 and -2, one zero and no more readings. The nibbles are 1 2 a2 3 1 0.
const rvl = "\x02\x00\x00\x00\x02\x00\x00\x00\x00\x31\xa2\x12"

func TestDepthKeepsTooCloseTooFarAndNoReadingApart(t *testing.T) {
	inf := float32(math.Inf(1))
	for want, m := range map[string]msgs.Message{
		"[-Inf +Inf NaN 2] 1":       &msgs.Image{Width: 2, Height: 2, Step: 8, Encoding: "32FC1", Data: words(-inf, inf, 0, 2)},
		"[NaN NaN 1 2] 1":           &msgs.Image{Width: 2, Height: 2, Step: 8, Encoding: "32FC1", Data: words(inf-inf, -1, 1, 2)},
		"[NaN +Inf 1 258] 0.001":    &msgs.Image{Width: 2, Height: 2, Step: 4, Encoding: "16UC1", Data: []byte("\x00\x00\xff\xff\x01\x00\x02\x01")},
		"[NaN 1000 2000 300] 0.001": &msgs.CompressedImage{Format: "16UC1; compressedDepth png", Data: slices.Concat(words(0, 0, 0), depthPNG(0, 1000, 2000, 300))},
		"[NaN 1 2 3] 0.001":         &msgs.CompressedImage{Format: "png", Data: depthPNG(0, 1, 2, 3)},
		"[NaN 1 2 5] 1":             &msgs.CompressedImage{Format: "32FC1; compressedDepth", Data: slices.Concat(words(0, 10100, -1009), depthPNG(0, 9091, 4041, 1011))},
		"[NaN 9 7 NaN] 0.001":       &msgs.CompressedImage{Format: "16UC1; compressedDepth rvl", Data: append(words(0, 0, 0), rvl...)},
	} {
		if d, err := DecodeDepth(m); err != nil || fmt.Sprint(d.Values, d.StatedUnitM) != want {
			t.Errorf("got %+v, %v; want %s", d, err, want)
		}
	}
}

func TestFloatsInMillimetresAreNoticed(t *testing.T) {
	for value, want := range map[float32]float64{0.4: 1, 80: 1, 400: 0.001, 8000: 0.001} {
		skyAndGround := slices.Concat(slices.Repeat([]float32{1000}, 70), slices.Repeat([]float32{value}, 30))
		if got, known := (&Depth{Values: skyAndGround, StatedUnitM: 1}).UnitM(); got != want || !known {
			t.Errorf("depths of %v have the unit %v, want %v", value, got, want)
		}
	}
}

func FuzzCompressedDepth(f *testing.F) {
	f.Add("32FC1; compressedDepth rvl", append(words(0, 1, 2), rvl...))
	f.Add("16UC1; compressedDepth png", append(words(0, 1, 2), depthPNG(1, 2, 3, 4)...))
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		if d, err := DecodeDepth(&msgs.CompressedImage{Format: format, Data: data}); err == nil && len(d.Values) != d.Width*d.Height {
			t.Errorf("%d values for %dx%d", len(d.Values), d.Width, d.Height)
		}
	})
}
