package fusion

import (
	"slices"

	"gswam/core/img"
	"gswam/core/simd"
	"gswam/core/splat"
)

// mostWeight keeps a splat able to follow a change.
const mostWeight = 6

// rules say how much a view counts.
type rules struct {
	// A view's worth is the square of its resolution relative to the splat's, from leastWorth to one.
	leastWorth float32
	// depthRate is 1 if it moves splats, and else 0.
	depthRate float32
	// A splat that it sees through loses its worth times carving, plus that times carvingPerContrast and the difference in colour.
	carving, carvingPerContrast float32
	// silhouette is what a splat loses if it is not hidden, and yet the view shows another body there.
	silhouette float32
	// changedContrast is the mean difference in colour at which a tile counts as changed.
	changedContrast float32
}

var (
	newViewRules     = rules{depthRate: 1, carving: 2, changedContrast: 0.3}
	actorViewRules   = rules{leastWorth: 0.5, depthRate: 1, carving: 4, silhouette: mostWeight, changedContrast: 0.04}
	earlierViewRules = rules{leastWorth: 0.15, carvingPerContrast: 60}
)

// updateParams is what updateKernel needs of a keyframe and a patch.
type updateParams struct {
	rules
	cameraFromSet                   [12]float32
	eye                             [3]float32 // the camera, in the set's frame
	fx, fy, cx, cy                  float32
	right, bottom                   float32
	stride, tileStride              int32
	red, green, blue, weight        []float32
	inverseDepth, measured, nearest []float32
	beside, renewed                 []float32
}

// The states that updateKernel gives a splat.
const (
	untouched = iota
	changed
	ended
)

func (k *Keyframe) updateParams(p Patch, renewed *img.Plane, r rules) *updateParams {
	c, origin, eye := k.Camera, k.Weight.Index(0, 0), p.CameraFromSet.Inverse().T
	params := &updateParams{
		rules: r, cameraFromSet: p.CameraFromSet.Rows32(), eye: [3]float32{float32(eye.X), float32(eye.Y), float32(eye.Z)},
		fx: float32(c.Fx), fy: float32(c.Fy), cx: float32(c.Cx), cy: float32(c.Cy), right: float32(c.Width), bottom: float32(c.Height), stride: int32(k.Weight.Stride),
		red: k.Colour.R.Pix[origin:], green: k.Colour.G.Pix[origin:], blue: k.Colour.B.Pix[origin:], weight: k.Weight.Pix[origin:],
		inverseDepth: k.inverseDepth.Pix[origin:], measured: k.measured.Pix[origin:], nearest: k.nearest.Pix[origin:], beside: k.beside.Pix[origin:],
	}
	if renewed == nil {
		params.renewed = make([]float32, c.Width)
	} else {
		params.renewed, params.tileStride = renewed.Pix[renewed.Index(0, 0):], int32(renewed.Stride)
	}
	return params
}

// update returns what the keyframe leaves of a patch. renewed may be nil.
func (k *Keyframe) update(p Patch, renewed *img.Plane, r rules) *splat.Set {
	const batchBlocks = 16
	params := k.updateParams(p, renewed, r)
	var blocks [batchBlocks]splat.Block
	var states [batchBlocks][splat.BlockSize]int32
	var kept *splat.Set // nil until something changes
	for first := 0; first < len(p.Splats.Blocks); first += batchBlocks {
		count := copy(blocks[:], p.Splats.Blocks[first:])
		update(blocks[:], states[:], count, params)
		for n := range count {
			var lanes uint16
			var touched int32
			for i, state := range states[n][:min(splat.BlockSize, p.Splats.Len-(first+n)*splat.BlockSize)] {
				touched |= state
				lanes |= uint16(1-state/ended) << i
			}
			if kept == nil && touched != untouched {
				kept = splat.NewSet(p.Splats.Len)
				kept.Blocks, kept.Len = append(kept.Blocks, p.Splats.Blocks[:first+n]...), (first+n)*splat.BlockSize
			}
			if kept != nil {
				kept.AppendLanes(&blocks[n], lanes)
			}
		}
	}
	switch {
	case kept == nil:
		return p.Splats
	case kept.Len == 0:
		return nil
	case 2*len(kept.Blocks) < cap(kept.Blocks):
		kept.Blocks = slices.Clone(kept.Blocks)
	}
	return kept
}

//simd:kernel
func updateKernel(blocks []splat.Block, states [][splat.BlockSize]int32, count int, p *updateParams) {
	const mostUncertainty, finer, grazing = 16, 0.5, 0.8
	for n := range count {
		b, state := &blocks[n], &states[n]
		for i := range simd.Lanes(splat.BlockSize) {
			x, y, z := simd.Transform(&p.cameraFromSet, b.X[i], b.Y[i], b.Z[i])
			perM := 1 / max(z, nearM)
			u, v := p.cx+p.fx*x*perM+0.5, p.cy+p.fy*y*perM+0.5
			inView := z > nearM && u >= 0 && v >= 0 && u < p.right && v < p.bottom && b.Opacity[i] > 0
			column, row := simd.Pick(inView, int32(u), 0), simd.Pick(inView, int32(v), 0)
			at := row*p.stride + column
			seenPerM, nearestPerM, measured, green := p.inverseDepth[at], p.nearest[at], p.measured[at], p.green[at]
			outside := p.beside[at] == 0 && inView
			own := p.weight[at] > 0 && inView
			renewed := p.renewed[row>>tileShift*p.tileStride+column>>tileShift] > 0

			// A splat that was made from farther away has a less certain depth.
			resolution := (b.X[i]*b.X[i] + b.Y[i]*b.Y[i] + b.Z[i]*b.Z[i]) / (x*x + y*y + z*z + 1e-9)
			tolerance := depthShare*perM + depthPerM*simd.Clamp(resolution, 1, mostUncertainty)
			// A view that grazes a splat has less of it to show than the one that made it, and one from behind has another surface.
			facing := facingRatio(b, i, &p.eye) * simd.Sqrt(resolution)
			replaced := own && renewed && seenPerM-perM < tolerance && resolution > finer && facing > grazing
			seenThrough := inView && measured > 0 && perM-nearestPerM > depthShare*perM+depthPerM
			agrees := own && facing > 0 && simd.Abs(seenPerM-perM) < tolerance

			worth := simd.Clamp(resolution, p.leastWorth, 1)
			lost := simd.Pick(seenThrough, worth*(p.carving+p.carvingPerContrast*simd.Abs(green-b.G[i])), 0)
			lost += simd.Pick(outside && seenPerM-perM < tolerance, p.silhouette, 0)
			gained := simd.Pick(agrees, worth, 0)
			share := gained / (b.Growth[i] + gained + 1e-9)
			b.R[i], b.G[i], b.B[i] = simd.Lerp(b.R[i], p.red[at], share), simd.Lerp(b.G[i], green, share), simd.Lerp(b.B[i], p.blue[at], share)
			along := p.depthRate * share * simd.Clamp(1-seenPerM*z, -depthShare, depthShare)
			b.X[i], b.Y[i], b.Z[i] = b.X[i]+along*(b.X[i]-p.eye[0]), b.Y[i]+along*(b.Y[i]-p.eye[1]), b.Z[i]+along*(b.Z[i]-p.eye[2])
			b.Growth[i] = min(b.Growth[i]+gained, mostWeight) - lost
			state[i] = simd.Pick(replaced || lost > 0 && b.Growth[i] <= 0, ended, simd.Pick[int32](agrees || lost > 0, changed, untouched))
		}
	}
}

// facingRatio returns the distance of eye from the plane of splat i, over that of the camera that made it.
func facingRatio(b *splat.Block, i int, eye *[3]float32) float32 {
	w, x, y, z := b.QuatW[i], b.QuatX[i], b.QuatY[i], b.QuatZ[i]
	nx, ny, nz := 2*(x*z+w*y), 2*(y*z-w*x), w*w-x*x-y*y+z*z
	own := nx*b.X[i] + ny*b.Y[i] + nz*b.Z[i]
	return 1 - (nx*eye[0]+ny*eye[1]+nz*eye[2])/(own+simd.CopySign(1e-9, own))
}
