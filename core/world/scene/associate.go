package scene

import (
	"math"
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

	// A splat is hidden when what the camera sees is nearer by this share and this much inverse depth.
	hiddenShare = 0.08
	hiddenPerM  = 0.004
	// minLumaDifference: a splat behind the static scene that differs from it by less is a depth error, not an occluded surface.
	minLumaDifference = 0.04
	// bankedSpeedMPerS is the most that a banked splat may have been moving: anything faster is not there any more.
	bankedSpeedMPerS = 1.5
	// Splats with a larger flow sigma are not banked. Actors get a looser limit, since their flow is always less certain.
	bankedFlowSigmaPxPerS, bankedActorFlowSigmaPxPerS = 4, 12

	// A tile has converged when its splats cover it, at about their initial size, with an RMS error below this.
	convergedCoverage = 0.93
	convergedGrowth   = 1.05
	convergedError    = 0.018

	// minRemnantSplats is the fewest splats worth a layer.
	minRemnantSplats = 16
	// maxSurfaceLayers is how many of a body's earlier layers may stay on the surface.
	maxSurfaceLayers = 6
)

// The values of blockMatch.place that are not a tile's index.
const (
	placeEnded  = -1
	placeBanked = -2
)

// blockMatch is how the splats of one block compare with a new view.
type blockMatch struct {
	place              [splat.BlockSize]int32
	area, squaredError splat.Lanes // pixels covered, and that times the squared error
	// The luma of each splat and of its pixel, where they can measure a change of exposure; else zero.
	splatLuma, pixelLuma splat.Lanes
}

// association is one layer's comparison with a view, and the masks of its splats that stay on the surface or are banked.
type association struct {
	layer            *Layer
	matchParams      matchParams
	matches          []blockMatch
	surface, banked  []uint16 // by block
	mayStayOnSurface bool
}

// matchParams is what matchKernel needs of a view and a layer.
type matchParams struct {
	cameraFromSet                [12]float32
	elapsedS, maxFlowSigmaPxPerS float32
	fx, fy, cx, cy               float32
	right, bottom                float32
	stride, height, tileColumns  int32
	pixels                       []uint32
	luma                         []float32
}

// associator compares the map with each new view, keeping its memory between them.
type associator struct {
	matches            []blockMatch
	area, squaredError []float32 // by tile
	converged          []bool
	exposureRate       float64 // as Exposure.BrighteningPerS
}

func tileCounts(camera geom.Camera) (columns, rows int) {
	return (camera.Width + tileSize - 1) / tileSize, (camera.Height + tileSize - 1) / tileSize
}

// associate compares each layer that may be in view with the observation, and finds the converged tiles.
func (r *associator) associate(v *view, camera int, o *Observation, bodies []Body) map[*Layer]*association {
	list := r.cull(v, camera, o, bodies)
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

	associations := make(map[*Layer]*association, len(list))
	for _, each := range list {
		associations[each.layer] = each
	}
	return associations
}

// cull returns an empty association for each layer that is on the camera's surface, or is banked and may be in view.
func (r *associator) cull(v *view, camera int, o *Observation, bodies []Body) (list []*association) {
	c, blocks := v.camera, 0
	columns, _ := tileCounts(c)
	for _, body := range bodies {
		// Only static layers may stay on the surface: an actor is initialised again from each view.
		mayConverge, maxFlowSigmaPxPerS := []*Layer(nil), float32(bankedActorFlowSigmaPxPerS)
		if body.ID == StaticID {
			mayConverge, maxFlowSigmaPxPerS = largestSurfaces(body.Layers, camera), bankedFlowSigmaPxPerS
		}
		for _, layer := range body.Layers {
			cameraFromSet := o.WorldFromCamera.Inverse().Mul(body.WorldFromBody).Mul(layer.BodyFromSet)
			if layer.OnSurface() && layer.Camera != camera || !layer.OnSurface() && !layer.Bounds.InView(c, cameraFromSet) {
				continue
			}
			each := &association{layer: layer, mayStayOnSurface: slices.Contains(mayConverge, layer), matchParams: matchParams{
				cameraFromSet.Rows32(), layer.ElapsedS(o.takenS()), maxFlowSigmaPxPerS,
				float32(c.Fx), float32(c.Fy), float32(c.Cx), float32(c.Cy), float32(c.Width - 1), float32(c.Height - 1),
				int32(v.packed.Stride), int32(c.Height), int32(columns), v.packed.Pix[v.packed.Index(0, 0):], v.luma.Pix[v.luma.Index(0, 0):],
			}}
			list, blocks = append(list, each), blocks+len(layer.Splats.Blocks)
		}
	}
	if cap(r.matches) < blocks {
		r.matches = make([]blockMatch, blocks+blocks/4)
	}
	free := r.matches[:blocks]
	for _, each := range list {
		count := len(each.layer.Splats.Blocks)
		each.matches, free = free[:count], free[count:]
		each.surface, each.banked = make([]uint16, count), make([]uint16, count)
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
			pixel := l.pixels[row*l.stride+column]
			place := row>>tileShift*l.tileColumns + column>>tileShift
			seenInverseZ := math.Float32frombits(pixel)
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

			gap, tolerance := seenInverseZ-inverseZ, hiddenPerM+hiddenShare*seenInverseZ
			if gap < -tolerance || b.Z[i]*inverseZ*b.CovarianceGrowth(i, l.elapsedS) > convergedGrowth {
				place = placeEnded
			}
			if !inView || gap > tolerance {
				speedSquared := b.VelocityX[i]*b.VelocityX[i] + b.VelocityY[i]*b.VelocityY[i] + b.VelocityZ[i]*b.VelocityZ[i]
				worthKeeping := speedSquared < bankedSpeedMPerS*bankedSpeedMPerS && b.Growth[i]*b.ScaleX[i]*l.fx < l.maxFlowSigmaPxPerS*b.Z[i] && (!inView || pixel&actorBit != 0 || simd.Abs(residual) > minLumaDifference)
				place = simd.Pick[int32](worthKeeping, placeBanked, placeEnded)
			}
			usable := inView && simd.Abs(gap) < tolerance && measuresExposure(splatLuma, pixelLuma)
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
		for n := 0; each.mayStayOnSurface && n < len(each.matches); n++ {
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

// setMasks marks each splat in a range of blocks as on the surface, banked, or neither.
func (d *association) setMasks(first, end int, converged []bool) {
	for n := first; n < end; n++ {
		var surface, banked uint16
		for i, place := range &d.matches[n].place {
			if place == placeBanked {
				banked |= 1 << i
			} else if place >= 0 && d.mayStayOnSurface && converged[place] {
				surface |= 1 << i
			}
		}
		d.surface[n], d.banked[n] = surface, banked
	}
}

// applyMasks replaces each associated layer of body by its masked remnants.
func (m *Map) applyMasks(body *Body, associations map[*Layer]*association, change *Change) {
	layers := make([]*Layer, 0, len(body.Layers)+2)
	for _, layer := range body.Layers {
		d := associations[layer]
		if d == nil || layer.OnSurface() && splat.CountLanes(d.surface) == layer.Splats.Len || !layer.OnSurface() && splat.CountLanes(d.banked) == layer.Splats.Len {
			layers = append(layers, layer)
			continue
		}
		change.end(layer)
		keep := func(lanes []uint16, least int, seenUntilS float64) {
			if splat.CountLanes(lanes) >= least {
				remnant := m.newLayer(Layer{
					BodyID: body.ID, Camera: layer.Camera, Splats: layer.Splats.Select(lanes), BodyFromSet: layer.BodyFromSet, BornS: layer.BornS, SeenUntilS: seenUntilS,
				})
				layers, change.Remnants = append(layers, remnant), append(change.Remnants, Remnant{remnant, layer.ID, lanes})
			}
		}
		keep(d.surface, 1, layer.SeenUntilS)
		keep(d.banked, minRemnantSplats, min(layer.SeenUntilS, change.StampS))
	}
	body.Layers = layers
}
