package fusion

import (
	"image"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/simd"
	"gswam/core/world/fit"
	"gswam/internal/parallel"
)

// View is a camera's image with its geometry. The lists run over the image by rows.
type View struct {
	Camera       geom.Camera
	Colour       *img.RGB
	InverseDepth []float32 // 1/m
	// Measured is 1 where the depth was measured, and 0 where it was filled in. If it is nil, all was measured.
	Measured []uint8
	// Owners labels each pixel. Owner is the label of the body to fuse, and Occluder that of what hides everything, whatever its depth.
	Owners          []uint8
	Owner, Occluder uint8
	// Window is the part of the image that may show the body.
	Window image.Rectangle
	// Up is the vertical in the camera's frame, or zero if the body has no sky.
	Up geom.Vec3
}

// Keyframe is a view's window in cells of 2x2 pixels, or of one pixel if the image is small.
type Keyframe struct {
	Camera geom.Camera
	// Photo's weight is 1 where the cell shows the body. Its colour has the fused splats' exposure.
	fit.Photo
	inverseDepth *img.Plane
	// measured is the share of each cell whose depth was measured.
	measured *img.Plane
	// nearest is the greatest inverse depth around each cell, and beside the greatest weight.
	nearest, beside *img.Plane
}

// CellSide returns the side, in pixels, of the cells of a camera's keyframes.
func CellSide(camera geom.Camera) int {
	const mostUnhalvedPixels = 1 << 17
	if camera.Width*camera.Height > mostUnhalvedPixels {
		return 2
	}
	return 1
}

// Set makes k the keyframe of a view, reusing its memory.
func (k *Keyframe) Set(v *View) {
	side := CellSide(v.Camera)
	c, scale, centre := v.Camera, float64(side), float64(side-1)/2
	k.Camera = geom.Camera{
		Width: (v.Window.Dx() + side - 1) / side, Height: (v.Window.Dy() + side - 1) / side, Fx: c.Fx / scale, Fy: c.Fy / scale,
		Cx: (c.Cx - float64(v.Window.Min.X) - centre) / scale, Cy: (c.Cy - float64(v.Window.Min.Y) - centre) / scale,
	}
	img.Reshape(k.Camera.Width, k.Camera.Height, &k.Colour.R, &k.Colour.G, &k.Colour.B, &k.Weight, &k.inverseDepth, &k.measured, &k.nearest, &k.beside)
	parallel.Rows(k.Camera.Height, func(y int) { k.sampleRow(v, side, y) })
	for _, plane := range k.Colour.Planes() {
		plane.Extend()
	}
	if v.Up != (geom.Vec3{}) {
		k.markSky(v.Up)
	}
	k.inverseDepth.Extend()
	k.Weight.Extend()
	for y := range k.Camera.Height {
		dilateRow(k.nearest, k.inverseDepth, k.nearest.Index(0, y))
		dilateRow(k.beside, k.Weight, k.beside.Index(0, y))
	}
}

// sampleRow sets a row of cells from the squares of pixels that they stand for.
func (k *Keyframe) sampleRow(v *View, side, y int) {
	width, top := v.Camera.Width, v.Window.Min.Y+y*side
	below := (min(top+side, v.Camera.Height) - 1 - top) * width
	red, green, blue := k.Colour.R.Row(y), k.Colour.G.Row(y), k.Colour.B.Row(y)
	inverseDepth, weight, measured := k.inverseDepth.Row(y), k.Weight.Row(y), k.measured.Row(y)
	for x := range red {
		left := v.Window.Min.X + x*side
		first, beside := top*width+left, min(left+side, width)-1-left
		last := first + below + beside
		p, q, r, s := v.Colour.Pix[3*first:][:3], v.Colour.Pix[3*(first+beside):][:3], v.Colour.Pix[3*(first+below):][:3], v.Colour.Pix[3*last:][:3]
		mean := func(c int) float32 { return float32(int(p[c])+int(q[c])+int(r[c])+int(s[c])) * (0.25 / 255) }
		red[x], green[x], blue[x] = mean(0), mean(1), mean(2)

		perM, opposite := v.InverseDepth[first], v.InverseDepth[last]
		if simd.Abs(perM-opposite) < depthShare*perM {
			perM = 0.5 * (perM + opposite)
		}
		inverseDepth[x], weight[x], measured[x] = simd.Clamp(perM, skyPerM, 1/nearM), 0, 1
		if v.Measured != nil {
			measured[x] = 0.5 * float32(v.Measured[first]+v.Measured[last])
		}
		if v.Owners[first] == v.Owner && v.Owners[last] == v.Owner {
			weight[x] = 1
		} else if v.Owners[first] == v.Occluder || v.Owners[last] == v.Occluder {
			inverseDepth[x] = 1 / nearM
		}
	}
}

//simd:kernel
func dilateRowKernel(dst, src *img.Plane, at int) {
	for x := range simd.Lanes(dst.Width) {
		most := float32(0)
		for row := range 3 {
			i := at + x + (row-1)*dst.Stride
			most = max(most, src.Pix[i-1], src.Pix[i], src.Pix[i+1])
		}
		dst.Pix[at+x] = most
	}
}
