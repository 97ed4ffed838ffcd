package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/internal/parallel"
)

// template is a track's texture in one image, placed on its hull.
type template struct {
	shot   *Shot
	levels []int     // of the pyramid, from coarse to fine
	texels [][]texel // for each
	// base was the track's. sight leads from the camera to the middle of the texels, which span about sidePx.
	base, sight geom.Vec3
	sidePx      float64
}

// texel is a point on a track's surface, with the image's detail about it.
type texel struct {
	inWorld              geom.Vec3
	grey, slopeU, slopeV float64
}

func detailAt(image *img.Frame, level int, u, v float64) float64 {
	perPx := 1 / float64(int(1)<<level)
	return float64(image.Texture[level].Sample(float32((u+0.5)*perPx-0.5), float32((v+0.5)*perPx-0.5))) - img.MeanDetail
}

// takeTemplates gives each track in view a template, unless it has one of that camera.
func (t *Tracker) takeTemplates(pictures []Picture) {
	const leastSidePx, longestS = 7, 1
	views, taken := make([][]trackView, len(pictures)), make([][]*template, len(pictures))
	parallel.For(len(pictures), func(_, i int) {
		p := &pictures[i]
		views[i] = t.views(p.Shot, p.whole())
		taken[i] = make([]*template, len(views[i]))
		for j := range views[i] {
			v := &views[i][j]
			if v.track.templates[p.Index] == nil && min(v.visible.Height(), 2*v.visible.Width()) >= leastSidePx && p.TimeS-v.track.detectedS < longestS {
				taken[i][j] = newTemplate(p, v, views[i][:j])
			}
		}
	})
	for i := range pictures {
		for j, template := range taken[i] {
			if template != nil {
				k := views[i][j].track
				k.templates[pictures[i].Index] = template
				k.triangulate(template, pictures)
			}
		}
	}
}

// newTemplate samples what the nearer tracks leave of a view. It returns nil if that is too little.
func newTemplate(p *Picture, v *trackView, nearer []trackView) *template {
	const side, leastSamples, mostTexels, coarsestPx = 12, 28, 64, 9
	type sample struct {
		u, v    float64
		inWorld geom.Vec3
	}
	// The rim may be background. A person is solid only from the shoulders to the hips.
	const rim = 0.16
	core := v.bounds()
	core.Left, core.Top = v.bounds().At(rim, rim)
	core.Right, core.Bottom = v.bounds().At(1-rim, 1-rim)
	if !v.track.takes(actor.Car) {
		core.Left, core.Top = v.bounds().At(0.2, 0.05)
		core.Right, core.Bottom = v.bounds().At(0.8, 0.6)
	}
	if core = core.Intersect(v.visible); core.Area() == 0 {
		return nil
	}
	nearer = slices.DeleteFunc(slices.Clone(nearer), func(o trackView) bool { return !o.track.confirmed || o.visible.Intersect(core).Area() == 0 })
	samples, solid := make([]sample, 0, side*side), v.solid()
	t := &template{shot: p.Shot, base: v.state.base(p.TimeS), sidePx: math.Sqrt(core.Area())}
	for n := range side * side {
		u, w := core.At((float64(n%side)+0.5)/side, (float64(n/side)+0.5)/side)
		ray := p.Camera.Ray(u, w)
		inverseDepth := solid.inverseDepth(ray)
		if inverseDepth > 0 && !p.hides(u, w) && !slices.ContainsFunc(nearer, func(o trackView) bool { return o.visible.Contains(u, w) }) {
			sight := p.WorldFromCamera.R.Apply(ray.Scale(1 / inverseDepth))
			samples, t.sight = append(samples, sample{u, w, p.WorldFromCamera.T.Add(sight)}), t.sight.Add(sight)
		}
	}
	if len(samples) < leastSamples {
		return nil
	}
	t.sight = t.sight.Scale(1 / float64(len(samples)))
	coarsest := min(max(int(math.Log2(t.sidePx/coarsestPx)), 1), img.Levels-2)
	for level := coarsest; level >= max(coarsest-2, 0); level-- {
		pitch, texels := float64(int(1)<<level), make([]texel, len(samples))
		for i, s := range samples {
			grey := func(du, dv float64) float64 { return detailAt(p.Image, level, s.u+du*pitch, s.v+dv*pitch) }
			texels[i] = texel{s.inWorld, grey(0, 0), (grey(1, 0) - grey(-1, 0)) / (2 * pitch), (grey(0, 1) - grey(0, -1)) / (2 * pitch)}
		}
		steepness := func(t *texel) float64 { return 2*math.Abs(t.slopeU) + math.Abs(t.slopeV) } // road users move sideways
		slices.SortFunc(texels, func(a, b texel) int { return cmp.Compare(steepness(&b), steepness(&a)) })
		t.levels, t.texels = append(t.levels, level), append(t.texels, texels[:min(mostTexels, 2*len(texels)/3)])
	}
	return t
}
