package scene

import (
	"gswam/core/img"
	"gswam/core/parallel"
	"gswam/core/simd"
)

// filler spreads colour into uncovered pixels: down a pyramid and up again, each level filling the gaps of the next.
type filler struct{ levels []fillLevel }

// fillLevel holds red, green and blue, each times the cover, and then the cover.
type fillLevel struct {
	planes   [4]*img.Plane
	enlarged [3]*img.Plane // the filled colour of the level above
}

func newFiller(width, height int) *filler {
	f := new(filler)
	for n := 0; n == 0 || max(width, height)>>(n-1) > 1; n++ {
		var l fillLevel
		w, h := img.LevelSize(width, height, n)
		img.NewPlanes(w, h, &l.enlarged[0], &l.enlarged[1], &l.enlarged[2])
		if n > 0 {
			img.NewPlanes(w, h, &l.planes[0], &l.planes[1], &l.planes[2], &l.planes[3])
		}
		f.levels = append(f.levels, l)
	}
	return f
}

// fill turns colour, which is multiplied by cover, into a whole image.
func (f *filler) fill(colour img.Colour, cover *img.Plane) {
	f.levels[0].planes = [4]*img.Plane{colour.R, colour.G, colour.B, cover}
	parallel.For(4, func(_, channel int) {
		f.levels[0].planes[channel].Extend()
		for n := 1; n < len(f.levels); n++ {
			img.Halve(f.levels[n].planes[channel], f.levels[n-1].planes[channel])
		}
	})
	parallel.For(3, func(_, channel int) {
		for n := len(f.levels) - 1; n >= 0; n-- {
			// A coarse cell is trusted well before it is wholly covered, which keeps the fill local.
			l, trust := &f.levels[n], float32(4)
			if n == 0 {
				trust = 1
			}
			if n+1 < len(f.levels) {
				img.Enlarge(l.enlarged[channel], f.levels[n+1].planes[channel], 2, 1)
			}
			patch(l.planes[channel].Pix, l.planes[3].Pix, l.enlarged[channel].Pix, len(l.planes[3].Pix), trust)
		}
	})
}

//simd:kernel
func patchKernel(colour, cover, fallback []float32, count int, trust float32) {
	const tiny = 1e-9
	for i := range simd.Lanes(count) {
		colour[i] = simd.Lerp(fallback[i], colour[i]/max(cover[i], tiny), min(trust*cover[i], 1))
	}
}
