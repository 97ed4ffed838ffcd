package fastpng

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"

	"gswam/core/img"
)

// grainy is a gradient with a camera's noise.
func grainy(width, height int) *img.RGB {
	picture, random := img.NewRGB(width, height), rand.New(rand.NewPCG(1, 2))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i/3%width + i/3/width + 90*(i%3) + random.IntN(12))
	}
	return picture
}

func TestStandardDecoderReadsTheSamePixels(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {2, 5}, {301, 97}} {
		picture := grainy(size[0], size[1])
		var file bytes.Buffer
		if err := encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		decoded, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range picture.Pix {
			if got := decoded.(*image.RGBA).Pix[i/3*4+i%3]; got != want {
				t.Fatalf("size %v, sample %d: got %d, want %d", size, i, got, want)
			}
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	picture := grainy(1242, 375)
	for b.Loop() {
		if err := encode(io.Discard, picture); err != nil {
			b.Fatal(err)
		}
	}
}
