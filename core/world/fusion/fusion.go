// Package fusion merges the views of a rigid body into one set of flat splats that has each surface once.
//
// It draws what is known from the new view's pose and compares the two, tile by tile. Holes get new splats. So does a tile
// that has changed or is now seen from closer, in place of its old ones. Elsewhere the view is averaged
// into the splats, by their weights, and those that it sees through lose weight until they end.
package fusion

import (
	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/internal/parallel"
)

const (
	nearM = 0.3
	// Two inverse depths are of one surface if they differ by less than this share, plus this much.
	depthShare = 0.06
	depthPerM  = 0.003
)

func sameSurface(perM, otherPerM float32) bool {
	return simd.Abs(perM-otherPerM) < depthPerM+depthShare*otherPerM
}

// Patch is some of a body's fused splats, in the frame of the camera that made them.
// They neither move nor grow, so their Growth holds their weight: the number of views that agree with them.
type Patch struct {
	Splats        *splat.Set
	CameraFromSet geom.Pose
	// Settled splats are from an earlier pass, and have had all its views. It takes a much closer one to replace them.
	Settled bool
}

// Result is what a keyframe makes of a body's patches.
type Result struct {
	// Kept has what is left of each patch: the same set if nothing changed, and nil if nothing is left.
	Kept []*splat.Set
	// Born are new patches, in the camera's frame.
	Born []*splat.Set
	// Gain is the camera's exposure, relative to that of the fused splats.
	Gain float32
}

// Fuser keeps working memory from one keyframe to the next. The zero value is ready to use, by one goroutine at a time.
type Fuser struct {
	renderer raster.Renderer
	drawn    raster.Image
	tiles    tiles
	seeder   seeder
}

// Fuse merges a keyframe into the patches that it may show, and brings it to their exposure.
// It measures the gain of a static body's keyframe, starting from the one given. An actor's has that one.
func (f *Fuser) Fuse(k *Keyframe, patches []Patch, gain float32, static bool) Result {
	f.draw(k, patches)
	rules := actorViewRules
	if static {
		rules, gain = newViewRules, k.measureGain(&f.drawn, gain)
	}
	k.expose(1 / gain)
	f.tiles.choose(k, &f.drawn, patches, rules.changedContrast)
	result := Result{Kept: make([]*splat.Set, len(patches)), Gain: gain}
	parallel.For(1+len(patches), func(_, job int) {
		if job == 0 {
			result.Born = f.seeder.seed(k, f.tiles.wanted)
		} else {
			result.Kept[job-1] = k.update(patches[job-1], f.tiles.renewed, rules)
		}
	})
	return result
}

// Check returns what is left of a new patch once an earlier keyframe has been averaged into it.
// Splats that hang in space which that keyframe saw to be empty are errors of depth, and end.
func (k *Keyframe) Check(p Patch) *splat.Set { return k.update(p, nil, earlierViewRules) }

// RasterView returns the image model that makes a keyframe look as a viewer's whole image does.
func (k *Keyframe) RasterView() raster.View {
	view := raster.NewView(k.Camera)
	view.NearM, view.LowPassPx2 = nearM, view.LowPassPx2/4
	return view
}

// draw labels each cell with one more than the index of the patch that dominates it.
func (f *Fuser) draw(k *Keyframe, patches []Patch) {
	groups := make([]raster.Group, len(patches))
	for i, p := range patches {
		groups[i] = raster.Group{Splats: p.Splats, CameraFromSet: p.CameraFromSet, Owner: uint32(min(i+1, raster.MaxOwner))}
	}
	f.drawn.Reshape(k.Camera)
	f.renderer.Draw(&f.drawn, k.RasterView(), groups)
}
