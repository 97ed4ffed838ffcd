package scene

import (
	"math"
	"slices"
)

// updateSurface adds one camera's view. Splats that still match it stay on its surface, the others end,
// and the rest of the image gets new ones. Other cameras' surfaces stay as they are.
func (m *Map) updateSurface(index int, o *Observation, change *Change) {
	c := m.cameras[index]
	if c.view == nil || c.view.camera != o.Camera {
		c.view = newView(o.Camera)
	}
	c.view.set(o)
	// Only the static scene's splats may stay: each view shows an actor, and the ego body, afresh.
	for i := 1; i < len(change.Bodies); i++ {
		change.endSurface(&change.Bodies[i], index)
	}
	m.keepMatches(&change.Bodies[0], m.associator.associate(c.view, index, o, change.Bodies[0]), index, change)
	exposure := &change.Exposures[index]
	exposure.Brightening += m.associator.exposureRate * (o.takenS() - exposure.StampS)
	exposure.StampS, exposure.BrighteningPerS = o.takenS(), m.associator.exposureRate

	bodies := change.bodiesAt(o)
	var born []*Layer
	for i, set := range c.seeder.seed(c.view, m.associator.converged, len(bodies), m.limits) {
		if body := &change.Bodies[i]; set.Len > 0 {
			if body.ID == EgoBodyID {
				fixToCamera(set, float32(o.Camera.Fx))
			}
			layer := m.newLayer(Layer{
				BodyID: body.ID, Camera: index, Splats: set, BodyFromSet: bodies[i].WorldFromBody.Inverse().Mul(o.WorldFromCamera),
				BornS: o.takenS(), SeenUntilS: math.Inf(1),
			})
			body.Layers, born = append(body.Layers, layer), append(born, layer)
		}
	}
	change.Born = append(change.Born, born...)
	if o.SkipRefinement {
		c.refiner.recent = nil
	} else if m.limits.RefineSteps > 0 {
		// Fit to the denoised view: no later frame will share the raw image's colour noise.
		c.refiner.Optimiser, c.refiner.CameraIndex = m.optimiser, index
		then := &Snapshot{StampS: o.takenS(), Bodies: change.bodiesAt(o)}
		c.refiner.Refine(then, born, o.Camera, o.WorldFromCamera, c.view.pyramid[0].RGB(), m.limits.RefineSteps)
	}
}

// endSurface ends what a body has of one camera's surface.
func (c *Change) endSurface(body *Body, camera int) {
	body.Layers = c.endIf(body.Layers, func(l *Layer) bool { return l.OnSurface() && l.Camera == camera })
}

// Deferred is the surface of a view that nobody was watching, which is made only if it is drawn after all.
type Deferred struct {
	camera int
	view   *Observation
	bodies []Body // as they were when the view was new
	made   *Snapshot
}

// Surfacer makes deferred surfaces. It is for one goroutine at a time.
type Surfacer struct{ scratch *Map }

// NewSurfacer returns one that makes them as a map with these limits would.
func NewSurfacer(limits Limits) *Surfacer {
	m := NewMap(Limits{FineShare: limits.FineShare})
	m.lastID = 1 << 63 // clear of the map's own
	return &Surfacer{m}
}

// Add returns a copy of s that has a deferred surface too.
func (f *Surfacer) Add(s *Snapshot, d *Deferred) *Snapshot {
	if d.made == nil {
		d.made = &Snapshot{Exposures: make([]Exposure, d.camera+1)}
		for _, body := range d.bodies {
			d.made.Bodies = append(d.made.Bodies, Body{ID: body.ID, WorldFromBody: body.WorldFromBody})
		}
		f.scratch.growRig(d.camera + 1)
		f.scratch.updateSurface(d.camera, d.view, &Change{Snapshot: d.made})
	}
	whole := *s
	whole.Bodies = slices.Clone(s.Bodies)
	for _, made := range d.made.Bodies {
		if i := slices.IndexFunc(whole.Bodies, func(b Body) bool { return b.ID == made.ID }); i >= 0 {
			whole.Bodies[i].Layers = slices.Concat(whole.Bodies[i].Layers, made.Layers)
		} else if made.ID == EgoBodyID && made.Layers != nil {
			whole.Bodies = append(whole.Bodies, made)
		}
	}
	return &whole
}

// Camera returns the index of the camera whose surface it is.
func (d *Deferred) Camera() int { return d.camera }
