package fastjpeg

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"math/rand/v2"
	"testing"

	"gswam/core/img"
	"gswam/core/img/metrics"
	"gswam/core/simd/simdtest"
	"gswam/offline/street"
)

func decode(t *testing.T, file []byte) *img.RGB {
	t.Helper()
	decoded, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	size := decoded.Bounds().Size()
	rgba, picture := image.NewRGBA(decoded.Bounds()), img.NewRGB(size.X, size.Y)
	draw.Draw(rgba, rgba.Rect, decoded, image.Point{}, draw.Src)
	for i := range picture.Pix {
		picture.Pix[i] = rgba.Pix[i/3*4+i%3]
	}
	return picture
}

func rgbaOf(picture *img.RGB) *image.RGBA {
	rgba := image.NewRGBA(image.Rect(0, 0, picture.Width, picture.Height))
	for i := 0; i < len(picture.Pix); i += 3 {
		rgba.SetRGBA(i/3%picture.Width, i/3/picture.Width, color.RGBA{picture.Pix[i], picture.Pix[i+1], picture.Pix[i+2], 255})
	}
	return rgba
}

func streetPicture(width, height int) *img.RGB {
	return street.New(street.Options{Seed: 1, Width: width, Height: height, Actors: 6}).Frame(0).Left
}

func TestSmallerThanTheStandardLibraryAndAsTrue(t *testing.T) {
	picture := streetPicture(310, 94)
	simdtest.EachLevel(t, func(t *testing.T) {
		for _, quality := range []int{20, 50, 85, 100} {
			var theirs bytes.Buffer
			if err := jpeg.Encode(&theirs, rgbaOf(picture), &jpeg.Options{Quality: quality}); err != nil {
				t.Fatal(err)
			}
			ours := new(Encoder).Encode(picture, 1, quality)
			got, want := metrics.PSNR(picture, decode(t, ours)), metrics.PSNR(picture, decode(t, theirs.Bytes()))
			if got < want-0.3 || len(ours) >= theirs.Len() {
				t.Errorf("quality %d: %.2f dB in %d bytes, and image/jpeg has %.2f dB in %d", quality, got, len(ours), want, theirs.Len())
			}
		}
	})
}

// Black and white noise has the largest coefficients and every symbol. Being grey, it loses nothing to the halved colour.
func TestNoiseOfAnySizeComesBackShrunk(t *testing.T) {
	simdtest.EachLevel(t, func(t *testing.T) {
		var encoder Encoder
		random := rand.New(rand.NewPCG(1, 2))
		for _, c := range []struct{ width, height, shrink int }{{1, 1, 1}, {300, 200, 1}, {17, 33, 1}, {16, 16, 1}, {67, 35, 2}, {50, 7, 3}, {40, 20, 20}} {
			picture := img.NewRGB(c.width, c.height)
			sums := make([]int, c.width/c.shrink*(c.height/c.shrink))
			for i := range c.width * c.height {
				level := 255 * random.IntN(2)
				copy(picture.Pix[3*i:], bytes.Repeat([]byte{byte(level)}, 3))
				if x, y := i%c.width/c.shrink, i/c.width/c.shrink; x < c.width/c.shrink && y < c.height/c.shrink {
					sums[y*(c.width/c.shrink)+x] += level
				}
			}
			got := decode(t, encoder.Encode(picture, c.shrink, 100))
			if got.Width != c.width/c.shrink || got.Height != c.height/c.shrink {
				t.Fatalf("%v gives %dx%d", c, got.Width, got.Height)
			}
			for i, level := range got.Pix {
				if want := sums[i/3] / (c.shrink * c.shrink); int(level) < want-2 || int(level) > want+2 {
					t.Fatalf("%v: pixel %d is %d, want %d", c, i/3, level, want)
				}
			}
		}
	})
}

// Counts that double would need a code as long as there are symbols.
func TestCodesStayWithinSixteenBits(t *testing.T) {
	counts, codes := make([]int, 256), make([]uint64, 256)
	for symbol := range 30 {
		counts[symbol] = 1 << symbol
	}
	table := fitCodes(counts, codes)
	symbols, filled := 0, 0
	for i, count := range table[:longestCode] {
		symbols, filled = symbols+int(count), filled+int(count)<<(longestCode-1-i)
	}
	if symbols != 30 || filled >= 1<<longestCode || table[0] != 1 || table[longestCode] != 29 {
		t.Errorf("the table is %v", table)
	}
}

func BenchmarkEncode(b *testing.B) {
	picture := streetPicture(1242, 375)
	b.Run("fastjpeg", func(b *testing.B) {
		var encoder Encoder
		for b.Loop() {
			b.ReportMetric(float64(len(encoder.Encode(picture, 1, 85))), "bytes")
		}
	})
	b.Run("image/jpeg", func(b *testing.B) {
		rgba := rgbaOf(picture)
		for b.Loop() {
			var file bytes.Buffer
			_ = jpeg.Encode(&file, rgba, &jpeg.Options{Quality: 85})
			b.ReportMetric(float64(file.Len()), "bytes")
		}
	})
}
