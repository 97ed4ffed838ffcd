// Package place recognises where a camera has been before, from corners with binary descriptors.
package place

import (
	"math"
	"math/rand/v2"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/simd"
)

// Feature is a corner of the static scene.
type Feature struct {
	Point [3]float32 // in the camera's frame
	// Descriptor is BRIEF (Calonder et al.): each bit says which of two nearby points is brighter.
	Descriptor [4]uint64
}

func (f *Feature) point() geom.Vec3 {
	return geom.V(float64(f.Point[0]), float64(f.Point[1]), float64(f.Point[2]))
}

const thumbnailColumns, thumbnailRows = 16, 6

// Appearance is what a view looks like.
type Appearance struct {
	// Thumbnail is the whole image in a few cells, less its mean, and of length one.
	Thumbnail [thumbnailColumns * thumbnailRows]float32
	Features  []Feature
}

// Likeness returns the correlation of two thumbnails.
func (a *Appearance) Likeness(b *Appearance) (correlation float32) {
	for i, level := range a.Thumbnail {
		correlation += level * b.Thumbnail[i]
	}
	return correlation
}

// Place is a view's appearance, and where in a submap it was taken.
type Place struct {
	Appearance
	Submap        uint32
	MapFromCamera geom.Pose
}

// View is a camera's image with its geometry. The lists run over the image by rows.
type View struct {
	Camera       geom.Camera
	Colour       *img.RGB
	InverseDepth []float32
	// InstanceID is zero on the static scene.
	InstanceID []uint8
}

// Describer keeps working memory from one view to the next. The zero value is ready to use, by one goroutine at a time.
type Describer struct {
	full, half, smooth, response *img.Plane
}

// The descriptor's points lie within reachRad of the corner, so cameras of different resolutions agree.
const reachRad = 0.035

// pattern holds, for each bit, the x and y of two points, from -1 to 1. Saved maps depend on it.
var pattern = func() (points [256][4]float64) {
	source := rand.NewPCG(1, 2)
	uniform := func() float64 { return float64(source.Uint64()>>11) / (1 << 53) }
	for bit := range points {
		for i := range points[bit] {
			points[bit][i] = uniform() - uniform()
		}
	}
	return points
}()

var smoothing = img.Gaussian(1.2)

// Describe returns the appearance of a view.
func (d *Describer) Describe(v View) Appearance {
	const halvedFromFocalPx = 450
	c, side := v.Camera, 1
	img.Reshape(c.Width, c.Height, &d.full)
	img.Grey(d.full, v.Colour)
	grey := d.full
	if c.Fx > halvedFromFocalPx {
		width, height := img.LevelSize(c.Width, c.Height, 1)
		img.Reshape(width, height, &d.half)
		img.Halve(d.half, d.full)
		grey, side = d.half, 2
	}
	img.Reshape(grey.Width, grey.Height, &d.smooth, &d.response)
	smoothing.Apply(d.smooth, grey)
	for y := range grey.Height {
		cornerRow(d.response, d.smooth, d.smooth.Index(0, y))
	}
	return Appearance{Thumbnail: thumbnailOf(d.smooth), Features: d.features(v, side)}
}

// features returns the best corner of each cell of a grid.
func (d *Describer) features(v View, side int) (features []Feature) {
	const cells, leastResponse, leastReachPx, farthestM = 500, 6, 7, 500
	grey := d.smooth
	reachPx := max(leastReachPx, min(reachRad*v.Camera.Fx/float64(side), img.Margin))
	var offsets [len(pattern)][2]int
	for bit, p := range pattern {
		for i := range 2 {
			offsets[bit][i] = int(math.Round(reachPx*p[2*i])) + int(math.Round(reachPx*p[2*i+1]))*grey.Stride
		}
	}
	cell, border := max(4, int(math.Sqrt(float64(grey.Width*grey.Height)/cells))), int(reachPx/2)
	for top := border; top < grey.Height-border; top += cell {
		for left := border; left < grey.Width-border; left += cell {
			x, y, response := d.strongest(left, top, min(left+cell, grey.Width-border), min(top+cell, grey.Height-border))
			pixel := y*side*v.Camera.Width + x*side
			if response < leastResponse || v.InstanceID[pixel] != 0 {
				continue
			}
			centre := float64(side-1) / 2
			p := v.Camera.Ray(float64(x*side)+centre, float64(y*side)+centre).Scale(1 / float64(simd.Clamp(v.InverseDepth[pixel], 1.0/farthestM, farthestM)))
			f, at := Feature{Point: [3]float32{float32(p.X), float32(p.Y), float32(p.Z)}}, grey.Index(x, y)
			for bit, pair := range offsets {
				f.Descriptor[bit/64] |= uint64(math.Float32bits(grey.Pix[at+pair[0]]-grey.Pix[at+pair[1]])>>31) << (bit % 64)
			}
			features = append(features, f)
		}
	}
	return features
}

// strongest returns the greatest local maximum of the response in a rectangle.
func (d *Describer) strongest(left, top, right, bottom int) (bestX, bestY int, best float32) {
	r := d.response
	for y := top; y < bottom; y++ {
		for i, response := range r.Row(y)[left:right] {
			if at := r.Index(left+i, y); response > best && response >= max(r.Pix[at-1], r.Pix[at+1], r.Pix[at-r.Stride], r.Pix[at+r.Stride]) {
				bestX, bestY, best = left+i, y, response
			}
		}
	}
	return bestX, bestY, best
}

// cornerRowKernel sets the lesser eigenvalue of the gradients' structure tensor (Shi and Tomasi).
//
//simd:kernel
func cornerRowKernel(response, grey *img.Plane, at int) {
	stride := grey.Stride
	for x := range simd.Lanes(grey.Width) {
		var xx, xy, yy float32
		for row := range 3 {
			for column := range 3 {
				i := at + x + 2*(row-1)*stride + 2*(column-1)
				dx, dy := 0.5*(grey.Pix[i+1]-grey.Pix[i-1]), 0.5*(grey.Pix[i+stride]-grey.Pix[i-stride])
				xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
			}
		}
		response.Pix[at+x] = 0.5*(xx+yy) - simd.Sqrt(0.25*(xx-yy)*(xx-yy)+xy*xy)
	}
}

func thumbnailOf(grey *img.Plane) (cells [thumbnailColumns * thumbnailRows]float32) {
	const samples = 8 // along each side of a cell
	var mean, squares float32
	for y := range thumbnailRows * samples {
		row := grey.Row(y * grey.Height / (thumbnailRows * samples))
		for x := range thumbnailColumns * samples {
			level := row[x*grey.Width/(thumbnailColumns*samples)]
			cells[y/samples*thumbnailColumns+x/samples] += level
			mean += level / float32(len(cells))
		}
	}
	for _, level := range cells {
		squares += (level - mean) * (level - mean)
	}
	for i := range cells {
		cells[i] = (cells[i] - mean) / simd.Sqrt(squares+1)
	}
	return cells
}
