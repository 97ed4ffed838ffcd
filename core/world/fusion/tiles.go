package fusion

import (
	"image"

	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

const (
	// A tile is 4x4 cells.
	tileShift = 2
	tileSide  = 1 << tileShift
	// covered is the alpha from which a cell is no hole.
	covered = 0.8
)

// tiles says where a keyframe gets new splats. Its planes are 1 there, and 0 elsewhere.
type tiles struct {
	// renewed are the tiles whose old splats end.
	renewed *img.Plane
	// wanted are the cells of those, and the holes in the others.
	wanted *img.Plane
}

func (t *tiles) choose(k *Keyframe, drawn *raster.Image, patches []Patch, changedContrast float32) {
	columns, rows := img.LevelSize(k.Camera.Width, k.Camera.Height, tileShift)
	img.Reshape(columns, rows, &t.renewed)
	img.Reshape(k.Camera.Width, k.Camera.Height, &t.wanted)
	parallel.Rows(rows, func(row int) {
		renewed := t.renewed.Row(row)
		for column := range renewed {
			tile := image.Rect(column*tileSide, row*tileSide, min((column+1)*tileSide, k.Camera.Width), min((row+1)*tileSide, k.Camera.Height))
			renewed[column] = simd.Pick[float32](k.needsRenewing(tile, drawn, patches, changedContrast), 1, 0)
		}
		for y := row * tileSide; y < min((row+1)*tileSide, k.Camera.Height); y++ {
			alpha, weight, wanted := drawn.Alpha.Row(y), k.Weight.Row(y), t.wanted.Row(y)
			for x := range wanted {
				wanted[x] = simd.Pick(alpha[x] < covered, 1, renewed[x>>tileShift]) * weight[x]
			}
		}
	})
}

// needsRenewing reports whether a tile is now seen from closer, or has changed.
func (k *Keyframe) needsRenewing(tile image.Rectangle, drawn *raster.Image, patches []Patch, changedContrast float32) bool {
	const closer, muchCloser, asClose, leastMeasured = 1.2, 1.7, 0.9, 0.3
	var cells, holes, elsewhere, last int
	var difference, measured float32
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		for at, end := k.Weight.Index(tile.Min.X, y), k.Weight.Index(tile.Max.X, y); at < end; at++ {
			alpha := drawn.Alpha.Pix[at]
			if k.Weight.Pix[at] == 0 {
				continue
			} else if alpha < covered {
				holes++
				continue
			}
			cells, last = cells+1, at
			difference, measured = difference+drawn.G.Pix[at]/alpha-k.Colour.G.Pix[at], measured+k.measured.Pix[at]
			if perM := alpha / drawn.DepthM.Pix[at]; simd.Abs(perM-k.inverseDepth.Pix[at]) > 2*(depthPerM+depthShare*perM) {
				elsewhere++
			}
		}
	}
	if cells == 0 || measured < leastMeasured*float32(cells) {
		return cells == 0 && holes > 0
	}
	point := k.Camera.Ray(float64(tile.Min.X+tileSide/2), float64(tile.Min.Y+tileSide/2)).Scale(1 / float64(k.inverseDepth.Pix[last]))
	patch := patches[max(drawn.Owner.Pix[last], 1)-1]
	magnification := point.Sub(patch.CameraFromSet.T).Norm() / point.Norm()
	// Something new shows in depth, and a little in colour. Errors of depth alone are left to be averaged away.
	contrast, moved := simd.Abs(difference)/float32(cells), 2*elsewhere > cells
	changed := magnification > asClose && contrast > changedContrast || moved && contrast > changedContrast/3
	if patch.Settled {
		return changed || magnification > muchCloser
	}
	return changed || magnification > closer || magnification > asClose && holes > 0
}
