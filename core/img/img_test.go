package img_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gswam/core/img"
	"gswam/core/simd/simdtest"
)

// awkwardSizes straddle the vector width, and the chunks that rows are cut into.
var awkwardSizes = [][2]int{{2, 1}, {15, 3}, {16, 16}, {17, 33}, {513, 5}, {1031, 2}}

func eachSize(t *testing.T, test func(t *testing.T, picture *img.RGB, grey *img.Plane)) {
	t.Helper()
	simdtest.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		for _, size := range awkwardSizes {
			picture, grey := img.NewRGB(size[0], size[1]), img.NewPlane(size[0], size[1])
			for i := range picture.Pix {
				picture.Pix[i] = uint8(random.Uint32())
			}
			img.Grey(grey, picture)
			test(t, picture, grey)
		}
	})
}

func wantPlane(t *testing.T, got *img.Plane, want func(x, y int) float64) {
	t.Helper()
	for y := range got.Height {
		for x, value := range got.Row(y) {
			if !(math.Abs(float64(value)-want(x, y)) <= 1e-3) {
				t.Fatalf("in %dx%d, (%d, %d) is %v, want %v", got.Width, got.Height, x, y, value, want(x, y))
			}
		}
	}
}

// at repeats the edges, as the margins should.
func at(p *img.Plane, x, y int) float64 {
	return float64(p.At(min(max(x, 0), p.Width-1), min(max(y, 0), p.Height-1)))
}

func bilinear(p *img.Plane, u, v float64) float64 {
	x, y := int(math.Floor(u)), int(math.Floor(v))
	s, r := u-float64(x), v-float64(y)
	return (1-r)*((1-s)*at(p, x, y)+s*at(p, x+1, y)) + r*((1-s)*at(p, x, y+1)+s*at(p, x+1, y+1))
}

func TestColourAndGreyKeepEveryPixel(t *testing.T) {
	eachSize(t, func(t *testing.T, picture *img.RGB, grey *img.Plane) {
		colour := img.NewColour(picture.Width, picture.Height)
		if colour.Set(picture); !slices.Equal(colour.RGB().Pix, picture.Pix) {
			t.Errorf("a %dx%d image changed on its way through planes", picture.Width, picture.Height)
		}
		wantPlane(t, grey, func(x, y int) float64 {
			p := picture.Row(y)[3*x:]
			return 0.299*float64(p[0]) + 0.587*float64(p[1]) + 0.114*float64(p[2])
		})
	})
}

func TestFilterIsAConvolution(t *testing.T) {
	eachSize(t, func(t *testing.T, _ *img.RGB, grey *img.Plane) {
		filter, blurred := img.Gaussian(1.2), img.NewPlane(grey.Width, grey.Height)
		filter.Apply(blurred, grey)
		wantPlane(t, blurred, func(x, y int) (sum float64) {
			for j, down := range filter {
				for i, across := range filter {
					sum += float64(down*across) * at(grey, x+i-len(filter)/2, y+j-len(filter)/2)
				}
			}
			return sum
		})
	})
}

func TestHalveAndEnlargeKeepPixelCentres(t *testing.T) {
	eachSize(t, func(t *testing.T, _ *img.RGB, grey *img.Plane) {
		half, again := img.NewPlane(img.LevelSize(grey.Width, grey.Height, 1)), img.NewPlane(grey.Width, grey.Height)
		img.Halve(half, grey)
		wantPlane(t, half, func(x, y int) float64 { return bilinear(grey, 2*float64(x)+0.5, 2*float64(y)+0.5) })
		img.Double(again, half, 3)
		wantPlane(t, again, func(x, y int) float64 { return 3 * bilinear(half, float64(x)/2-0.25, float64(y)/2-0.25) })
	})
}

func TestTextureInterpolatesAndNeverReadsOutside(t *testing.T) {
	eachSize(t, func(t *testing.T, _ *img.RGB, grey *img.Plane) {
		var texture img.Texture
		texture.Set(grey)
		for _, p := range [][2]float64{{0.3, 0.6}, {-5, 2.5}, {14.9, -1}, {1e9, 1e9}} {
			if got, want := texture.Sample(float32(p[0]), float32(p[1])), bilinear(grey, p[0], p[1]); math.Abs(float64(got)-want) > 0.501 {
				t.Errorf("the sample at %v is %v, want %v", p, got, want)
			}
		}
		if got := texture.Sample(float32(math.NaN()), 0); math.Abs(float64(got)-at(grey, 0, 0)) > 0.501 {
			t.Errorf("the sample at NaN is %v, want the first pixel", got)
		}
	})
}
