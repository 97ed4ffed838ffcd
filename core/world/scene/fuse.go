package scene

import (
	"cmp"
	"image"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/world/fit"
	"gswam/core/world/fusion"
)

// sighting is when, and from where, a camera's view of a body was last fused.
type sighting struct {
	stampS         float64
	bodyFromCamera geom.Pose
}

// urgency says how much a view would add to the last one fused. From one on, it is a keyframe.
// perM is the mean inverse depth of what it shows.
func (s sighting) urgency(o *Observation, bodyFromCamera geom.Pose, perM, refreshS float64) float64 {
	const parallaxRad, turnShare = 0.14, 0.35
	move, fieldRad := s.bodyFromCamera.Inverse().Mul(bodyFromCamera), 2*math.Atan(float64(o.Camera.Width)/2/o.Camera.Fx)
	return max(move.T.Norm()*perM/parallaxRad+move.R.Vector().Norm()/(turnShare*fieldRad), (o.StampS-s.stampS)/refreshS)
}

// urgency is that of the camera's view of a body, which is greatest if it has fused none.
func (c *camera) urgency(o *Observation, body Body, perM, refreshS float64) float64 {
	last, seen := c.sightings[body.ID]
	if !seen {
		return math.Inf(1)
	}
	return last.urgency(o, body.WorldFromBody.Inverse().Mul(o.WorldFromCamera), perM, refreshS)
}

// extent is where a body shows in a view.
type extent struct {
	window          image.Rectangle
	samples         int
	inverseDepthSum float64
}

func (e *extent) perM() float64 { return e.inverseDepthSum / float64(max(e.samples, 1)) }

// extentStride is the spacing of the pixels that extentsOf looks at.
const extentStride = 4

// extentsOf returns the static scene's, and then each actor's.
func extentsOf(o *Observation) []extent {
	extents := make([]extent, 1+len(o.Actors))
	for y := extentStride / 2; y < o.Camera.Height; y += extentStride {
		for x := extentStride / 2; x < o.Camera.Width; x += extentStride {
			if at := y*o.Camera.Width + x; o.InstanceID[at] != actor.EgoBody {
				e := &extents[o.InstanceID[at]]
				e.samples, e.inverseDepthSum = e.samples+1, e.inverseDepthSum+float64(max(o.InverseDepth[at], 0))
				if o.InstanceID[at] != 0 {
					e.window = e.window.Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
	}
	return extents
}

// fuse merges those of a frame's views that are keyframes into the fused splats, and notes their cameras in change.
// So that its cost has a bound at any speed, the cameras of a rig take turns, the most urgent first, and each job has a least period.
func (m *Map) fuse(views []*Observation, change *Change) {
	const refreshS, leastPeriodS, hurriedPeriodS, optimisingPeriodS = 1, 0.15, 0.35, 0.28
	urgencies, extents := make([]float64, len(views)), make([][]extent, len(views))
	var due []int
	for i, o := range views {
		if o.Colour != nil {
			extents[i] = extentsOf(o)
			urgencies[i] = m.cameras[i].urgency(o, change.Bodies[0], extents[i][0].perM(), refreshS)
		}
		if last, seen := m.cameras[i].sightings[StaticID]; urgencies[i] >= 1 && (!seen || o.StampS-last.stampS > leastPeriodS) {
			due = append(due, i)
		}
	}
	slices.SortStableFunc(due, func(a, b int) int { return cmp.Compare(urgencies[b], urgencies[a]) })
	turns, watched := (len(views)+1)/2, slices.ContainsFunc(views, func(o *Observation) bool { return !o.Unwatched })
	if !watched {
		turns = 0
		if change.Reset || change.StampS >= m.nextHurriedS {
			turns = 1
		}
	}
	for _, i := range due[:min(len(due), turns)] {
		optimises := watched && !views[i].SkipRefinement && change.StampS >= m.nextOptimisingS
		if optimises {
			m.nextOptimisingS = change.StampS + optimisingPeriodS
		}
		m.fuseStatic(i, views[i], change, optimises)
		change.Keyframes, m.nextHurriedS = append(change.Keyframes, i), change.StampS+hurriedPeriodS
	}
	for i, o := range views {
		if o.Colour != nil && (watched || slices.Contains(change.Keyframes, i)) {
			m.fuseActors(i, o, extents[i], change)
		}
	}
}

// FusionView returns the whole of o, for fusing the static scene.
func (o *Observation) FusionView() *fusion.View {
	return &fusion.View{
		Camera: o.Camera, Colour: o.Colour, InverseDepth: o.InverseDepth, Measured: o.Measured, Owners: o.InstanceID, Occluder: actor.EgoBody,
		Window: image.Rect(0, 0, o.Camera.Width, o.Camera.Height), Up: o.WorldFromCamera.R.Inverse().Apply(geom.Vec3{Z: 1}),
	}
}

// staticKeyframe is a keyframe of the static scene, which is kept for a while.
type staticKeyframe struct {
	fusion.Keyframe
	cameraFromStatic geom.Pose
}

// keptKeyframes is how many a rig keeps, and fewestKeptKeyframes how many each of its cameras does.
const keptKeyframes, fewestKeptKeyframes = 12, 4

// earlier returns the keyframe so many before the camera's newest, or else its oldest.
func (c *camera) earlier(age int) *staticKeyframe { return c.keyframes[max(0, len(c.keyframes)-1-age)] }

func (m *Map) fuseStatic(index int, o *Observation, change *Change, optimises bool) {
	c, body, k := m.cameras[index], &change.Bodies[0], new(staticKeyframe)
	if len(c.keyframes) >= max(keptKeyframes/len(m.cameras), fewestKeptKeyframes) {
		k, c.keyframes = c.keyframes[0], slices.Delete(c.keyframes, 0, 1)
	}
	k.Set(o.FusionView())
	k.cameraFromStatic = o.WorldFromCamera.Inverse().Mul(body.WorldFromBody)
	c.keyframes = append(c.keyframes, k)

	born := m.merge(index, &k.Keyframe, k.cameraFromStatic, body, change)
	for _, age := range [...]int{2, 5, 10} {
		for i := 0; age < len(c.keyframes) && i < len(born); i++ {
			if earlier := c.earlier(age); born[i] != nil {
				born[i] = earlier.Check(fusion.Patch{Splats: born[i], CameraFromSet: earlier.cameraFromStatic.Mul(k.cameraFromStatic.Inverse())})
			}
		}
	}
	m.addFused(index, o, born, k.cameraFromStatic, body, change)
	for step := 0; optimises && step < m.limits.SceneSteps; step++ {
		ages := [...]int{2, 10, 1, 6, 3, 11, 2, 8}
		m.optimise(c.earlier(ages[c.steps%len(ages)]), body)
		c.steps++
	}
}

func (m *Map) fuseActors(index int, o *Observation, extents []extent, change *Change) {
	const refreshS, fewestSamples = 0.3, 4
	for i, body := range change.bodiesAt(o)[1:len(extents)] {
		e := extents[1+i]
		if e.samples < fewestSamples || m.cameras[index].urgency(o, body, e.perM(), refreshS) < 1 {
			continue
		}
		v, cameraFromBody := o.FusionView(), o.WorldFromCamera.Inverse().Mul(body.WorldFromBody)
		v.Owner, v.Window, v.Up = uint8(1+i), e.window.Inset(-2*extentStride).Intersect(v.Window), geom.Vec3{}
		for _, n := range body.fusedInView(o.Camera, cameraFromBody) { // so that stray splats are seen, and end
			v.Window = v.Window.Union(body.Layers[n].Bounds.window(o.Camera, cameraFromBody.Mul(body.Layers[n].BodyFromSet)))
		}
		m.actorKeyframe.Set(v)
		born := m.merge(index, &m.actorKeyframe, cameraFromBody, &change.Bodies[1+i], change)
		m.addFused(index, o, born, cameraFromBody, &change.Bodies[1+i], change)
	}
}

// fusedInView returns the indices of a body's fused layers that a camera may see.
func (b *Body) fusedInView(camera geom.Camera, cameraFromBody geom.Pose) (indices []int) {
	for i, layer := range b.Layers {
		if !layer.OnSurface() && layer.Bounds.InView(camera, cameraFromBody.Mul(layer.BodyFromSet)) {
			indices = append(indices, i)
		}
	}
	return indices
}

// EarlierPassS is the age from which what was seen counts as from an earlier pass.
const EarlierPassS = 15

// merge fuses a keyframe into a body's layers, and returns the new splats that it needs besides.
func (m *Map) merge(index int, k *fusion.Keyframe, cameraFromBody geom.Pose, body *Body, change *Change) []*splat.Set {
	shown := body.fusedInView(k.Camera, cameraFromBody)
	patches := make([]fusion.Patch, len(shown))
	for n, i := range shown {
		layer := body.Layers[i]
		patches[n] = fusion.Patch{Splats: layer.Splats, CameraFromSet: cameraFromBody.Mul(layer.BodyFromSet), Settled: layer.BornS < change.StampS-EarlierPassS}
	}
	exposure := &change.Exposures[index]
	result := m.fuser.Fuse(k, patches, cmp.Or(exposure.Gain, 1), body.ID == StaticID)
	exposure.Gain = result.Gain
	for n, i := range shown {
		if kept := result.Kept[n]; kept == nil {
			change.end(body.Layers[i])
			body.Layers[i] = nil
		} else if kept != patches[n].Splats {
			body.Layers[i], m.unshared[kept] = body.Layers[i].WithSplats(kept), true
		}
	}
	body.Layers = slices.DeleteFunc(body.Layers, func(l *Layer) bool { return l == nil })
	return result.Born
}

func (m *Map) addFused(index int, o *Observation, sets []*splat.Set, cameraFromBody geom.Pose, body *Body, change *Change) {
	m.cameras[index].sightings[body.ID] = sighting{o.StampS, cameraFromBody.Inverse()}
	for _, set := range sets {
		if set != nil {
			m.unshared[set] = true
			body.Layers = append(body.Layers, m.newLayer(Layer{
				BodyID: body.ID, Camera: index, Splats: set, BodyFromSet: cameraFromBody.Inverse(), BornS: o.takenS(), SeenUntilS: o.takenS(),
				Brightening: change.Exposures[index].Brightening,
			}))
		}
	}
}

var sceneRates = fit.Rates{Mean: 0.05, InverseDepth: 3e-4, Depth: 0.03, Rotation: 0.03, Scale: 0.1, Opacity: 0.1, Colour: 0.02}

// optimise moves the static scene's splats by one step towards a keyframe.
func (m *Map) optimise(k *staticKeyframe, body *Body) {
	shown := body.fusedInView(k.Camera, k.cameraFromStatic)
	groups := make([]raster.Group, len(shown))
	for n, i := range shown {
		groups[n] = raster.Group{Splats: body.Layers[i].Splats, CameraFromSet: k.cameraFromStatic.Mul(body.Layers[i].BodyFromSet)}
	}
	for n, gradient := range m.trainer.Gradients(k.RasterView(), groups, &k.Photo) {
		set := groups[n].Splats
		if !m.unshared[set] {
			set = &splat.Set{Blocks: slices.Clone(set.Blocks), Len: set.Len}
			m.unshared[set] = true
		}
		fit.Nudge(set, gradient.Blocks, sceneRates)
		body.Layers[shown[n]] = body.Layers[shown[n]].WithSplats(set)
	}
}
