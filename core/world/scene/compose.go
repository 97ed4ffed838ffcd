package scene

import (
	"cmp"
	"image"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/core/world/fusion"
)

// underlay says where, and how, the fused splats show under a surface.
type underlay struct {
	groups  []raster.Group
	bins    []bool // by rows
	columns int
	composeParams
}

// composeParams is what composeKernel needs of a request.
type composeParams struct {
	surfaceGain, fusedGain float32
	// A fused splat is drawn in front of the same body's surface if its depth is under this share of the surface's.
	staticNearer, actorNearer float32
	// closerLabel marks the static splats that were seen from closer than the surface was, as on an earlier pass.
	closerLabel uint32
	// advanceM is how far the camera has gone along its axis since it saw the surface.
	advanceM float32
	// confidence is the weight of fused splats against the fill, in the surface's gaps.
	confidence float32
}

// underlay chooses the bins in which fused splats may show, and labels the groups that were seen from closer.
func (s *Snapshot) underlay(request Request, fused []raster.Group, surface *raster.Image) *underlay {
	exposure, atS := s.ExposureOf(request.CameraIndex), s.StampS+request.AheadS
	columns, rows := raster.BinCounts(request.Camera)
	u := &underlay{groups: fused, bins: make([]bool, columns*rows), columns: columns}
	u.surfaceGain, u.closerLabel = exposure.gain(atS), uint32(len(s.Bodies))
	u.fusedGain = u.surfaceGain * float32(math.Pow(float64(cmp.Or(exposure.Gain, 1)), fusion.ExposureShare))
	const actorNearer = 0.95
	if request.OffPath {
		u.staticNearer, u.actorNearer, u.confidence = 0.6, actorNearer, 1
		u.want(image.Rect(0, 0, request.Camera.Width, request.Camera.Height))
		return u
	}
	// Near the path fused splats are less exact than the surface around them, and blending with the fill softens them.
	u.confidence = 0.17
	u.wantGaps(surface)
	const instantS = 1e-3
	instant := math.Abs(atS-exposure.StampS) < instantS // the surface shows this very moment
	origin, seen := s.surfaceOrigin(request)
	if u.advanceM = float32(-origin.Z); !seen {
		u.confidence = 1
	}
	u.groups = nil
	for _, group := range fused {
		const closer, magnified, coarser, mostBrightening = 0.7, 1.15, 1.5, 0.25
		layers := s.Bodies[group.Owner].Layers
		layer := layers[slices.IndexFunc(layers, func(l *Layer) bool { return l.Splats == group.Splats })]
		centre := layer.Bounds.Low.Lerp(layer.Bounds.High, 0.5)
		point := group.CameraFromSet.Apply(centre)
		fromSurfaceM := point.Sub(origin).Norm()
		if group.Owner == 0 && seen && centre.Norm() < closer*fromSurfaceM && fromSurfaceM > magnified*point.Norm() {
			group.Owner = u.closerLabel
		}
		// What is hidden keeps its old exposure. If that has changed, or it was seen only from far away, it is a worse guess than the fill.
		stale := math.Abs(s.ExposureOf(layer.Camera).Brightening-layer.Brightening) > mostBrightening || centre.Norm() > coarser*max(fromSurfaceM, point.Norm())
		displaced := slices.Contains(request.Displaced, layer.BodyID)
		if displaced {
			u.actorNearer = actorNearer
		}
		// Fused splats blur limbs and wheels, so an actor that this camera sees has them only in the surface's gaps.
		inView := layer.BodyID != StaticID && slices.ContainsFunc(layers, func(l *Layer) bool { return l.OnSurface() && l.Camera == request.CameraIndex })
		if displaced || group.Owner != 0 && !instant && !inView {
			u.want(layer.Bounds.window(request.Camera, group.CameraFromSet))
		} else if group.Owner == 0 && seen && stale {
			continue
		}
		u.groups = append(u.groups, group)
	}
	return u
}

// surfaceOrigin returns where the static surface was seen from, in the frame of a request's camera.
func (s *Snapshot) surfaceOrigin(request Request) (origin geom.Vec3, seen bool) {
	for _, layer := range s.Bodies[0].Layers {
		if layer.OnSurface() && layer.Camera == request.CameraIndex {
			return request.cameraFromSet(s.Bodies[0], layer).T, true
		}
	}
	return origin, false
}

func (u *underlay) want(window image.Rectangle) {
	for row := window.Min.Y / raster.BinSize; !window.Empty() && row*raster.BinSize < window.Max.Y; row++ {
		for column := window.Min.X / raster.BinSize; column*raster.BinSize < window.Max.X; column++ {
			u.bins[row*u.columns+column] = true
		}
	}
}

// wantGaps adds the bins in which the surface has more than a crack.
func (u *underlay) wantGaps(surface *raster.Image) {
	const stride, fewest = 2, 3
	gaps := make([]int, len(u.bins))
	for y := 0; y < surface.Alpha.Height; y += stride {
		alpha, row := surface.Alpha.Row(y), gaps[y/raster.BinSize*u.columns:]
		for x := 0; x < len(alpha); x += stride {
			if alpha[x] < 2*bareAlpha {
				row[x/raster.BinSize]++
			}
		}
	}
	for bin, count := range gaps {
		u.bins[bin] = count >= fewest
	}
}

func (u *underlay) composeRow(p *canvas, y int) {
	bins := u.bins[y/raster.BinSize*u.columns:][:u.columns]
	for first, end := 0, 0; first < len(bins); first = end {
		for end < len(bins) && bins[end] == bins[first] {
			end++
		}
		left := first * raster.BinSize
		at, count := p.surface.R.Index(left, y), min(end*raster.BinSize, p.surface.R.Width)-left
		if bins[first] {
			compose(p.surface, p.fused, at, at, count, &u.composeParams)
		} else {
			compose(p.surface, p.blank, at, 0, count, &u.composeParams)
		}
	}
}

// composeKernel composites the surface over the fused splats. It overwrites surface with colour
// premultiplied by coverage, coverage in place of alpha, and depth divided by alpha.
//
//simd:kernel
func composeKernel(surface, fused *raster.Image, at, fusedAt, count int, p *composeParams) {
	const tiny, solid = 1e-6, 0.5
	// An actor comes out from behind another body where its depth is under this share of the surface's.
	const emerged = 0.9
	// What was seen from closer replaces the surface as that is magnified from the first of these to the second.
	const sharp, blurred = 1.1, 1.4
	for x := range simd.Lanes(count) {
		i, j := at+x, fusedAt+x
		frontAlpha, backAlpha := max(surface.Alpha.Pix[i], tiny), max(fused.Alpha.Pix[j], tiny)
		frontM, backM := surface.DepthM.Pix[i]/frontAlpha, fused.DepthM.Pix[j]/backAlpha
		frontOwner, closer := surface.Owner.Pix[i], fused.Owner.Pix[j] == p.closerLabel
		backOwner := simd.Pick(closer, 0, fused.Owner.Pix[j])

		nearer := simd.Pick(backOwner == 0, p.staticNearer, simd.Pick(backOwner == frontOwner, p.actorNearer, emerged))
		replaced := simd.Pick(closer && frontOwner == 0, simd.Clamp((1+p.advanceM/max(backM, nearM)-sharp)*(1/(blurred-sharp)), 0, 1), 0)
		replaced = simd.Pick(backAlpha > solid, simd.Pick(backM < nearer*frontM, 1, replaced), 0)
		front := (1 - replaced) * cover(frontAlpha)
		back := (1 - front) * cover(backAlpha) * simd.Pick[float32](closer || replaced > 0 && frontAlpha > coveredAlpha, 1, p.confidence)

		perFront, perBack := 1/frontAlpha, 1/backAlpha
		surface.R.Pix[i] = front*exposed(perFront*surface.R.Pix[i], p.surfaceGain) + back*exposed(perBack*fused.R.Pix[j], p.fusedGain)
		surface.G.Pix[i] = front*exposed(perFront*surface.G.Pix[i], p.surfaceGain) + back*exposed(perBack*fused.G.Pix[j], p.fusedGain)
		surface.B.Pix[i] = front*exposed(perFront*surface.B.Pix[i], p.surfaceGain) + back*exposed(perBack*fused.B.Pix[j], p.fusedGain)
		surface.Alpha.Pix[i] = front + back
		surface.DepthM.Pix[i] = simd.Pick(front+back > 0, simd.Pick(front >= back, frontM, backM), 0)
		surface.Owner.Pix[i] = simd.Pick(front >= back, frontOwner, backOwner)
	}
}
