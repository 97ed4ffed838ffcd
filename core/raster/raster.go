// Package raster draws anisotropic 3D Gaussians on the CPU, under gsplat's rules.
//
// Splats are projected sixteen at a time and listed in the 32x32 pixel bins that
// they touch. Each bin then sorts its list by depth and blends it, front to back,
// into those of its 4x4 pixel blocks that each splat reaches.
package raster

import (
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

const (
	// MinAlpha is the least contribution that is blended.
	MinAlpha = 1.0 / 255
	// MinTransmittance is where a pixel stops, without the splat that would take it there.
	MinTransmittance = 1e-4
	// GuardBand is how far beyond each edge, as a share of the image, a splat's
	// direction still shapes its footprint.
	GuardBand = 0.15
	// MaxOwner is the greatest Group.Owner.
	MaxOwner = 1<<12 - 1
)

// View is a camera with the parameters of the image model.
type View struct {
	geom.Camera
	LowPassPx2 float32 // added to the diagonal of every footprint's covariance
	AlphaCap   float32
	NearM      float32 // nearer splats are not drawn
}

// NewView returns camera with the parameters of gsplat 1.5.3.
func NewView(camera geom.Camera) View {
	return View{Camera: camera, LowPassPx2: 0.3, AlphaCap: 0.999, NearM: 0.01}
}

// Group is a set of splats with its pose in the camera's frame.
type Group struct {
	Splats        *splat.Set
	CameraFromSet geom.Pose
	ElapsedS      float32 // for how long the splats have followed their own velocities
	Owner         uint32  // labels the pixels that the group dominates
}

// Image is what a draw produces. Colour and depth are weighted by alpha, as in gsplat.
type Image struct {
	img.Colour
	DepthM, Alpha *img.Plane
	Owner         *img.Grid[uint32] // of the splat with the greatest weight; 0 where there is none
}

// NewImage returns an image for camera to draw on.
func NewImage(camera geom.Camera) *Image {
	m := new(Image)
	m.Reshape(camera)
	return m
}

// Reshape makes m an image for camera to draw on, reusing its memory.
func (m *Image) Reshape(camera geom.Camera) {
	img.Reshape(camera.Width, camera.Height, &m.R, &m.G, &m.B, &m.DepthM, &m.Alpha)
	img.Reshape(camera.Width, camera.Height, &m.Owner)
}

// Renderer keeps working memory from one draw to the next. The zero value is
// ready to use, by one goroutine at a time.
type Renderer struct {
	batches  []batch
	shares   []binLists
	blenders []*blender
	view     View
}

// batch is a few consecutive blocks of one group: as many as project within the first-level cache.
type batch struct {
	blocks       []splat.Block
	harmonics    []splat.Harmonics // empty if the set has none
	projection   *Projection
	group, first int // where its first block is
}

const batchBlocks = 16

// Draw overwrites target, which has the size of view, with groups. Splats at equal
// depth blend in the order given. The result does not depend on the number of cores.
func (r *Renderer) Draw(target *Image, view View, groups []Group) {
	r.draw(Job{Target: target, View: view, Groups: groups})
}

func (r *Renderer) draw(job Job) {
	r.divide(job.View, job.Groups)
	columns, rows := BinCounts(r.view.Camera)
	parallel.For(len(r.shares), func(_, share int) { r.shares[share].fill(r.batchesOf(share), columns, rows, job.Bins) })
	r.eachBin(func(b *blender, bin, left, top int) {
		if job.Bins == nil || job.Bins[bin] {
			b.draw(job.Target, job.View, r.shares, bin, left, top)
		}
	})
}

// BinCounts returns how many bins cover a camera's image.
func BinCounts(c geom.Camera) (columns, rows int) {
	return (c.Width + BinSize - 1) / BinSize, (c.Height + BinSize - 1) / BinSize
}

func (r *Renderer) eachBin(body func(b *blender, bin, left, top int)) {
	columns, rows := BinCounts(r.view.Camera)
	parallel.For(columns*rows, func(worker, bin int) { body(r.blenders[worker], bin, bin%columns*BinSize, bin/columns*BinSize) })
}

func (r *Renderer) batchesOf(share int) []batch {
	return r.batches[len(r.batches)*share/len(r.shares) : len(r.batches)*(share+1)/len(r.shares)]
}

func (r *Renderer) divide(view View, groups []Group) {
	clear(r.batches) // lets go of the last draw's splats
	r.view, r.batches = view, r.batches[:0]
	for i, group := range groups {
		set, p := group.Splats, NewProjection(view, group)
		for first := 0; first < len(set.Blocks); first += batchBlocks {
			end := min(first+batchBlocks, len(set.Blocks))
			b := batch{blocks: set.Blocks[first:end], projection: p, group: i, first: first}
			if set.Harmonics != nil {
				b.harmonics = set.Harmonics[first:end]
			}
			r.batches = append(r.batches, b)
		}
	}
	for len(r.blenders) < parallel.Workers() {
		r.blenders = append(r.blenders, new(blender))
		// Two shares a worker even out groups that are mostly out of view.
		r.shares = append(r.shares, binLists{}, binLists{})
	}
}
