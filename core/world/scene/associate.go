package scene

import (
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

const (
	// tileSize is the side, in pixels, of the squares that are kept or seeded anew as a whole.
	tileSize  = 1 << tileShift
	tileShift = 4

	// A splat is not on the surface that the camera sees when they differ by this share and this much inverse depth.
	hiddenShare = 0.08
	hiddenPerM  = 0.004

	// A tile has converged when its splats cover it, at about their initial size, with an RMS error below this.
	convergedCoverage = 0.93
	convergedGrowth   = 1.05
	convergedError    = 0.018

	// maxSurfaceLayers is how many earlier layers may stay on the surface.
	maxSurfaceLayers = 6
)

// placeEnded is the value of blockMatch.place for a splat that cannot stay. The others have their tile's index.
const placeEnded = -1

// blockMatch is how the splats of one block compare with a new view.
type blockMatch struct {
	place              [splat.BlockSize]int32
	area, squaredError splat.Lanes // pixels covered, and that times the squared error
	// The luma of each splat and of its pixel, where they can measure a change of exposure; else zero.
	splatLuma, pixelLuma splat.Lanes
}

// association is one layer's comparison with a view, and the mask of its splats that stay on the surface.
type association struct {
	layer       *Layer
	matchParams matchParams
	matches     []blockMatch
	staying     []uint16 // by block
}

// matchParams is what matchKernel needs of a view and a layer.
type matchParams struct {
	cameraFromSet               [12]float32
	elapsedS                    float32
	fx, fy, cx, cy              float32
	right, bottom               float32
	stride, height, tileColumns int32
	inverseDepth, luma          []float32
}

// associator compares the static surface with each new view, keeping its memory between them.
type associator struct {
	matches            []blockMatch
	area, squaredError []float32 // by tile
	converged          []bool
	exposureRate       float64 // as Exposure.BrighteningPerS
}

func tileCounts(camera geom.Camera) (columns, rows int) {
	return (camera.Width + tileSize - 1) / tileSize, (camera.Height + tileSize - 1) / tileSize
}

// associate compares a camera's surface with its new view, and finds the converged tiles.
func (r *associator) associate(v *view, camera int, o *Observation, static Body) []*association {
	list := r.prepare(v, camera, o, static)
	type job struct {
		*association
		first, end int
	}
	const blocksPerJob = 512
	var jobs []job
	for _, each := range list {
		for first := 0; first < len(each.matches); first += blocksPerJob {
			jobs = append(jobs, job{each, first, min(first+blocksPerJob, len(each.matches))})
		}
	}
	parallel.For(len(jobs), func(_, i int) {
		j := jobs[i]
		match(j.matches[j.first:], j.layer.Splats.Blocks[j.first:], j.end-j.first, &j.matchParams)
	})
	r.findConvergedTiles(v, list)
	r.exposureRate = exposureRate(list, o.takenS())
	parallel.For(len(jobs), func(_, i int) { jobs[i].setMasks(jobs[i].first, jobs[i].end, r.converged) })
	return list
}

// prepare returns an empty association for each layer that may stay on the surface.
func (r *associator) prepare(v *view, camera int, o *Observation, static Body) (list []*association) {
	c, inverseDepth, blocks := v.camera, v.pyramid[0].inverseDepth, 0
	columns, _ := tileCounts(c)
	for _, layer := range largestSurfaces(static.Layers, camera) {
		cameraFromSet := o.WorldFromCamera.Inverse().Mul(static.WorldFromBody).Mul(layer.BodyFromSet)
		each := &association{layer: layer, matchParams: matchParams{
			cameraFromSet.Rows32(), layer.ElapsedS(o.takenS()),
			float32(c.Fx), float32(c.Fy), float32(c.Cx), float32(c.Cy), float32(c.Width - 1), float32(c.Height - 1),
			int32(inverseDepth.Stride), int32(c.Height), int32(columns), inverseDepth.Pix[inverseDepth.Index(0, 0):], v.luma.Pix[v.luma.Index(0, 0):],
		}}
		list, blocks = append(list, each), blocks+len(layer.Splats.Blocks)
	}
	if cap(r.matches) < blocks {
		r.matches = make([]blockMatch, blocks+blocks/4)
	}
	free := r.matches[:blocks]
	for _, each := range list {
		count := len(each.layer.Splats.Blocks)
		each.matches, free = free[:count], free[count:]
		each.staying = make([]uint16, count)
	}
	return list
}

func largestSurfaces(layers []*Layer, camera int) []*Layer {
	surfaces := slices.DeleteFunc(slices.Clone(layers), func(l *Layer) bool { return !l.OnSurface() || l.Camera != camera })
	slices.SortStableFunc(surfaces, func(a, b *Layer) int { return b.Splats.Len - a.Splats.Len })
	return surfaces[:min(len(surfaces), maxSurfaceLayers)]
}

//simd:kernel
func matchKernel(matches []blockMatch, blocks []splat.Block, count int, l *matchParams) {
	for n := range count {
		b, out := &blocks[n], &matches[n]
		for i := range simd.Lanes(splat.BlockSize) {
			x, y, z := b.Position(i, l.elapsedS)
			x, y, z = simd.Transform(&l.cameraFromSet, x, y, z)
			inverseZ := 1 / max(z, nearM)
			u, v := l.cx+l.fx*x*inverseZ+0.5, l.cy+l.fy*y*inverseZ+0.5
			inView := z > nearM && u >= 0 && v >= 0 && u < l.right+1 && v < l.bottom+1
			column, row := simd.Pick(inView, int32(u), 0), simd.Pick(inView, int32(v), 0)
			seenInverseZ := l.inverseDepth[row*l.stride+column]
			place := row>>tileShift*l.tileColumns + column>>tileShift
			// Compare each splat with the pyramid level of its own size.
			side := b.ScaleX[i] * l.fx * inverseZ * (1 / seedSigma)
			if side > 1.5 {
				column, row = column>>1, row>>1+l.height
			}
			if side > 3 {
				column, row = column>>1, (row-l.height)>>1+2*l.height
			}
			splatLuma, pixelLuma := img.Luma(b.R[i], b.G[i], b.B[i]), l.luma[row*l.stride+column]
			residual := pixelLuma - splatLuma

			seen := inView && simd.Abs(seenInverseZ-inverseZ) < hiddenPerM+hiddenShare*seenInverseZ
			if !seen || b.Z[i]*inverseZ*b.CovarianceGrowth(i, l.elapsedS) > convergedGrowth {
				place = placeEnded
			}
			usable := seen && measuresExposure(splatLuma, pixelLuma)
			out.splatLuma[i], out.pixelLuma[i] = simd.Pick(usable, splatLuma, 0), simd.Pick(usable, pixelLuma, 0)
			out.place[i], out.area[i], out.squaredError[i] = simd.Pick(b.Opacity[i] > 0, place, placeEnded), side*side, side*side*residual*residual
		}
	}
}

// findConvergedTiles finds the tiles that the surface already explains.
func (r *associator) findConvergedTiles(v *view, list []*association) {
	columns, rows := tileCounts(v.camera)
	r.area, r.squaredError, r.converged = make([]float32, columns*rows), make([]float32, columns*rows), make([]bool, columns*rows)
	for _, each := range list {
		for n := 0; n < len(each.matches); n++ {
			s := &each.matches[n]
			for i, tile := range &s.place {
				if tile >= 0 {
					r.area[tile] += s.area[i]
					r.squaredError[tile] += s.squaredError[i]
				}
			}
		}
	}
	for tile := range r.converged {
		left, top := tile%columns*tileSize, tile/columns*tileSize
		width, height := min(tileSize, v.camera.Width-left), min(tileSize, v.camera.Height-top)
		r.converged[tile] = r.area[tile] > convergedCoverage*float32(width*height) && r.squaredError[tile] < convergedError*convergedError*r.area[tile] &&
			v.static(left, top, width, height)
	}
}

// static reports whether no actor shows in a rectangle.
func (v *view) static(left, top, width, height int) bool {
	var owners uint8
	for y := top; y < top+height; y++ {
		for _, owner := range v.instanceID[y*v.camera.Width+left:][:width] {
			owners |= owner
		}
	}
	return owners == 0
}

// setMasks marks the splats, in a range of blocks, that lie in converged tiles.
func (d *association) setMasks(first, end int, converged []bool) {
	for n := first; n < end; n++ {
		for i, place := range &d.matches[n].place {
			if place != placeEnded && converged[place] {
				d.staying[n] |= 1 << i
			}
		}
	}
}

// keepMatches replaces a camera's static surface by the splats that stay.
func (m *Map) keepMatches(static *Body, associations []*association, camera int, change *Change) {
	var whole, remnants []*Layer
	for _, d := range associations {
		if count := splat.CountLanes(d.staying); count == d.layer.Splats.Len {
			whole = append(whole, d.layer)
		} else if count > 0 {
			remnant := *d.layer
			remnant.Splats = remnant.Splats.Select(d.staying)
			layer := m.newLayer(remnant)
			remnants, change.Remnants = append(remnants, layer), append(change.Remnants, Remnant{layer, d.layer.ID, d.staying})
		}
	}
	ends := func(l *Layer) bool { return l.OnSurface() && l.Camera == camera && !slices.Contains(whole, l) }
	static.Layers = append(change.endIf(static.Layers, ends), remnants...)
}
