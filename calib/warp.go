package calib

import (
	"image"
	"math"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/resample"
	"gswam/internal/parallel"
)

// fractionBits is the precision of a sampling position and of a resampling weight.
const (
	fractionBits = 8
	whole        = 1 << fractionBits
)

// Warp resamples a camera's raw images into a rectified view.
type Warp struct {
	shrunk geom.Camera // the raw image, averaged down to about the view's resolution
	view   geom.Camera
	taps   []tap // nil when the shrunk image is the view
}

// tap is the position in the source of one pixel of the view.
type tap struct {
	offset      uint32 // of the pixel above and to the left, in bytes
	right, down uint16 // the position's fractional part, in units of 1/whole
}

// NewWarp prepares the resampling from camera to view, which lies along the rectified axes.
func NewWarp(camera Camera, view geom.Camera) *Warp {
	scaleX, scaleY := view.Fx/camera.Rectified.Fx, view.Fy/camera.Rectified.Fy
	shrink := func(size int, scale float64) int { return min(size, max(2, int(math.Round(float64(size)*scale)))) }
	camera = camera.Resized(shrink(camera.Raw.Width, scaleX), shrink(camera.Raw.Height, scaleY))
	raw := camera.Raw
	w := &Warp{shrunk: raw, view: view, taps: make([]tap, view.Width*view.Height)}
	split := func(position float64, size int) (int, uint16) {
		fixed := 0
		if position > 0 { // false for NaN too
			fixed = int(math.Round(min(position, float64(size-1)) * whole))
		}
		index := min(fixed/whole, size-2)
		return index, uint16(fixed - index*whole)
	}
	moves := view.Width != raw.Width || view.Height != raw.Height
	for i := range w.taps {
		column, row := i%view.Width, i/view.Width
		u, v := camera.Project(view.Ray(float64(column), float64(row)))
		x, right := split(u, raw.Width)
		y, down := split(v, raw.Height)
		w.taps[i] = tap{uint32(3 * (y*raw.Width + x)), right, down}
		moves = moves || x*whole+int(right) != column*whole || y*whole+int(down) != row*whole
	}
	if !moves {
		w.taps = nil
	}
	return w
}

// Needs returns the least size of the raw image that gives the view its full detail.
func (w *Warp) Needs() image.Point { return image.Pt(w.shrunk.Width, w.shrunk.Height) }

// Apply returns the view of raw, which is the camera's image at any size from Needs up.
// It returns raw itself when that already is the view.
func (w *Warp) Apply(raw *img.RGB) *img.RGB {
	if raw.Width != w.shrunk.Width || raw.Height != w.shrunk.Height {
		raw = resample.RGB(raw, w.shrunk.Width, w.shrunk.Height)
	}
	if w.taps == nil {
		return raw
	}
	out, stride := img.NewRGB(w.view.Width, w.view.Height), 3*raw.Width
	parallel.Rows(out.Height, func(y int) {
		row := out.Row(y)
		for x, t := range w.taps[y*out.Width:][:out.Width] {
			above, below := raw.Pix[t.offset:][:6], raw.Pix[int(t.offset)+stride:][:6]
			right, down := uint32(t.right), uint32(t.down)
			for c := range 3 {
				top := uint32(above[c])*(whole-right) + uint32(above[c+3])*right
				bottom := uint32(below[c])*(whole-right) + uint32(below[c+3])*right
				row[3*x+c] = uint8((top*(whole-down) + bottom*down + whole*whole/2) >> (2 * fractionBits))
			}
		}
	})
	return out
}
