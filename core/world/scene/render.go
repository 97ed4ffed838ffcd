package scene

import (
	"slices"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/internal/parallel"
)

// nearM is the depth within which splats are neither drawn nor compared with a view.
const nearM = 0.3

// lowPassPx2 is far below gsplat's: splats are made a pixel wide, and more would blur them and shift a slanted road.
const lowPassPx2 = 0.05

// Request says from where, and for what time, to render a snapshot.
type Request struct {
	Camera geom.Camera
	// CameraIndex says whose newest view, exposure and ego body are drawn. The reference camera is 0.
	CameraIndex     int
	WorldFromCamera geom.Pose
	// AheadS is how long after the snapshot's stamp the image is taken.
	AheadS float64
	// Moves says, by actor, how its points move in the world until then (see Move). Others stay.
	Moves map[uint32]geom.Pose
	// Without lists actors to leave out.
	Without []uint32
	// OffPath says that the camera is far from where it was. Fused splats may then hide the surface anywhere.
	OffPath bool
	// Displaced lists actors that are far from where they were seen, so that their fused splats may hide their surfaces.
	Displaced []uint32
}

// Rendering is a rendered request. Its lists run over the image by rows.
type Rendering struct {
	Colour *img.RGB
	// Depth is in metres along the optical axis, and 0 where no splat covers the pixel.
	Depth []float32
	// Actor is the id of the actor that each pixel shows, StaticID or EgoBodyID.
	Actor []uint32
	// FilledShare is the share of pixels that no splat covers, whose colour is spread from around them.
	FilledShare float64
}

// Mix blends a share of another rendering of the same request into p. Where only one has splats, that one shows.
func (p *Rendering) Mix(other *Rendering, share float64) {
	filled := 0
	for i, otherM := range other.Depth {
		weight := float32(share)
		switch {
		case p.Depth[i] == 0 && otherM == 0:
			filled++
		case p.Depth[i] == 0:
			weight, p.Depth[i], p.Actor[i] = 1, otherM, other.Actor[i]
		case otherM == 0:
			continue
		}
		for c := 3 * i; c < 3*i+3; c++ {
			p.Colour.Pix[c] = uint8(simd.Lerp(float32(p.Colour.Pix[c]), float32(other.Colour.Pix[c]), weight) + 0.5)
		}
	}
	p.FilledShare = float64(filled) / float64(len(p.Depth))
}

// Renderer draws snapshots, keeping its memory between calls. The zero value is
// ready to use, by one goroutine at a time.
type Renderer struct {
	// Drawer is the CPU's unless it is set.
	Drawer raster.Drawer

	canvases map[[2]int]*canvas // by size
}

// canvas is the memory for drawing at one size.
type canvas struct {
	surface, fused *raster.Image
	// blank is one row that nothing is drawn on.
	blank  *raster.Image
	filler *filler
}

func (r *Renderer) canvas(c geom.Camera) *canvas {
	const mostSizes = 12
	size := [2]int{c.Width, c.Height}
	if r.canvases[size] == nil {
		if r.canvases == nil || len(r.canvases) == mostSizes {
			r.canvases = map[[2]int]*canvas{}
		}
		r.canvases[size] = &canvas{raster.NewImage(c), raster.NewImage(c), raster.NewImage(geom.Camera{Width: c.Width, Height: 1}), newFiller(c.Width, c.Height)}
	}
	return r.canvases[size]
}

// Render draws a snapshot as requested.
//
// The surface and the fused splats are rasterized apart, and those only where they are
// needed. In one depth order, older and less exact splats would blur the newest.
func (r *Renderer) Render(s *Snapshot, request Request) *Rendering {
	if r.Drawer == nil {
		r.Drawer = new(raster.Renderer)
	}
	p, view := r.canvas(request.Camera), RasterView(request.Camera)
	surface, fused := s.Groups(request)
	r.Drawer.DrawAll(raster.Job{Target: p.surface, View: view, Groups: surface})
	under := s.underlay(request, fused, p.surface)
	r.Drawer.DrawAll(raster.Job{Target: p.fused, View: view, Groups: under.groups, Bins: under.bins})
	parallel.Rows(request.Camera.Height, func(y int) { under.composeRow(p, y) })

	rendering := &Rendering{Depth: p.surface.DepthM.Packed(), Actor: p.surface.Owner.Packed()}
	filled := 0
	for i, depthM := range rendering.Depth {
		rendering.Actor[i] = s.Bodies[rendering.Actor[i]].ID
		if depthM == 0 {
			filled++
		}
	}
	p.filler.fill(p.surface.Colour, p.surface.Alpha)
	rendering.Colour, rendering.FilledShare = p.surface.RGB(), float64(filled)/float64(len(rendering.Depth))
	return rendering
}

// Groups places the layers that a request may show in its camera's frame. A group's owner is its body's index.
func (s *Snapshot) Groups(request Request) (surface, fused []raster.Group) {
	for i, body := range s.Bodies {
		for _, layer := range body.Layers {
			if !request.MayShow(body, layer) {
				continue
			}
			list := &fused
			if layer.OnSurface() {
				list = &surface
			}
			*list = append(*list, raster.Group{
				Splats: layer.Splats, CameraFromSet: request.cameraFromSet(body, layer), ElapsedS: layer.ElapsedS(s.StampS + request.AheadS), Owner: uint32(i),
			})
		}
	}
	return surface, fused
}

// MayShow reports whether some of a body's layer may be in view.
func (request *Request) MayShow(body Body, layer *Layer) bool {
	if slices.Contains(request.Without, body.ID) {
		return false
	}
	if layer.OnSurface() {
		return layer.Camera == request.CameraIndex
	}
	return layer.Bounds.InView(request.Camera, request.cameraFromSet(body, layer))
}

func (request *Request) cameraFromSet(body Body, layer *Layer) geom.Pose {
	if body.ID == EgoBodyID {
		return geom.Identity()
	}
	if move, moved := request.Moves[body.ID]; moved {
		body.WorldFromBody = move.Mul(body.WorldFromBody)
	}
	return request.WorldFromCamera.Inverse().Mul(body.WorldFromBody).Mul(layer.BodyFromSet)
}

// cover maps accumulated alpha to coverage: the weight of a pixel's splats against the fill.
func cover(alpha float32) float32 {
	return simd.Clamp((alpha-bareAlpha)*(1/(coveredAlpha-bareAlpha)), 0, 1)
}

const bareAlpha, coveredAlpha = 0.01, 0.3

// Cover returns the coverage that a Renderer gives a pixel of this alpha, and its derivative.
func Cover(alpha float64) (share, slope float64) {
	if alpha > bareAlpha && alpha < coveredAlpha {
		slope = 1 / (coveredAlpha - bareAlpha)
	}
	return float64(cover(float32(alpha))), slope
}

// RasterView returns the image model that a Renderer draws with.
func RasterView(camera geom.Camera) raster.View {
	view := raster.NewView(camera)
	view.NearM, view.LowPassPx2 = nearM, lowPassPx2
	return view
}
