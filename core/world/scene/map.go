package scene

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/world/fit"
)

// Actor is a moving thing in an observation.
type Actor struct {
	ID    uint32
	Class actor.Class
	Pose  geom.Pose  // in the world
	Twist geom.Twist // in its own frame
}

// Observation is one camera frame with its geometry. The lists run over the image by rows.
type Observation struct {
	StampS               float64
	Camera               geom.Camera
	WorldFromCamera      geom.Pose
	Ground               geom.Ground
	Colour               *img.RGB
	InverseDepth         []float32 // 1/m
	Measured             []uint8   // 1 where the depth was measured, 0 where it was filled in
	InstanceID           []uint8   // 0 for the static scene, actor.EgoBody, else one more than the index in Actors
	ResidualU, ResidualV []float32 // residual flow: what no rigid motion explains, in pixels a second
	FlowSigma            []float32 // its standard deviation, in pixels a second
	Actors               []Actor
	// Name tells the cameras of a surround rig apart. One without a new, usable image has a nil Colour and no lists.
	Name string
	// ReferenceFromCamera is where the camera is mounted, relative to the rig's reference camera.
	ReferenceFromCamera geom.Pose
	// OffsetS is how long after StampS the camera fired. WorldFromCamera is at that time, and Actors are at StampS.
	OffsetS float64
	// RangeM is how far along the camera's axis a car would be seen.
	RangeM float64
	// Epoch changes whenever perception starts afresh.
	Epoch uint32
	// Invalid says that a fault makes the frame unusable, and that its pose is coasted.
	Invalid bool
	// Reset says that the pose is unrelated to earlier ones, so that nothing seen before can stay.
	Reset bool
	// SkipRefinement says that there is no time for refinement.
	SkipRefinement bool
}

// Limits bound the map's cost.
type Limits struct {
	MemoryBytes int // of all layers together
	// FineShare is the share of an image, where it has most detail, that gets a splat for each pixel.
	FineShare float64
	// RefineSteps is how many steps of optimisation each frame's new splats get.
	RefineSteps int
}

// Map is the scene as it is now. It is for one goroutine; its snapshots are for any.
type Map struct {
	limits     Limits
	current    *Snapshot
	lastID     uint64
	optimiser  fit.Optimiser
	cameras    []*camera
	associator associator
}

// camera is the working memory for one camera of the rig.
type camera struct {
	view    *view
	seeder  seeder
	refiner Refiner
}

// takenS returns when the camera fired.
func (o *Observation) takenS() float64 { return o.StampS + o.OffsetS }

// NewMap returns an empty map.
func NewMap(limits Limits) *Map {
	return &Map{limits: limits, current: &Snapshot{Bodies: []Body{{ID: StaticID, WorldFromBody: geom.Identity()}}}}
}

// FitWith sets the backend that refines new splats.
func (m *Map) FitWith(optimiser fit.Optimiser) { m.optimiser = optimiser }

// Snapshot returns the map as it is now.
func (m *Map) Snapshot() *Snapshot { return m.current }

// Update adds a frame: one observation for each camera of the rig, the reference camera's first.
func (m *Map) Update(views ...*Observation) *Change {
	change := m.begin(views)
	for i, o := range views {
		if o.Colour != nil {
			m.updateSurface(i, o, change)
		}
	}
	if last := len(change.Bodies) - 1; len(change.Bodies[last].Layers) == 0 {
		change.Bodies = change.Bodies[:last]
	}
	m.current = change.Snapshot
	m.evict(views[0].WorldFromCamera.T)
	return change
}

// updateSurface adds one camera's view. Splats that still match it stay on its surface. Those that it sees through,
// or sees from closer, end. Those that are occluded or out of view go to the bank.
// The rest of the image gets new splats. Other cameras' surfaces stay as they are.
func (m *Map) updateSurface(index int, o *Observation, change *Change) {
	c := m.cameras[index]
	if c.view == nil || c.view.camera != o.Camera {
		c.view = newView(o.Camera)
	}
	c.view.set(o)
	ego := &change.Bodies[len(change.Bodies)-1]
	ego.Layers = change.endIf(ego.Layers, func(l *Layer) bool { return l.Camera == index }) // each view shows all of it
	bodies := change.bodiesAt(o)
	associations := m.associator.associate(c.view, index, o, bodies[:len(bodies)-1])
	change.Exposures[index] = Exposure{StampS: o.takenS(), BrighteningPerS: m.associator.exposureRate}
	for i := range change.Bodies {
		m.applyMasks(&change.Bodies[i], associations, change)
	}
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
	if change.Reset || o.SkipRefinement {
		c.refiner.recent = nil
	}
	if m.limits.RefineSteps > 0 && !o.SkipRefinement {
		// Fit to the denoised view: no later frame will share the raw image's colour noise.
		c.refiner.Optimiser, c.refiner.CameraIndex = m.optimiser, index
		then := &Snapshot{StampS: o.takenS(), Bodies: change.bodiesAt(o)}
		c.refiner.Refine(then, born, o.Camera, o.WorldFromCamera, c.view.pyramid[0].RGB(), m.limits.RefineSteps)
	}
}

// bodiesAt returns the bodies as they stood when a camera fired. They are in the order of o's actors.
func (s *Snapshot) bodiesAt(o *Observation) []Body {
	bodies := slices.Clone(s.Bodies)
	for i, actor := range o.Actors {
		bodies[1+i].WorldFromBody = Move(actor.Pose, actor.Twist.Scale(o.OffsetS).Exp()).Mul(bodies[1+i].WorldFromBody)
	}
	return bodies
}

// endIf ends the layers for which ends is true, and returns the others.
func (c *Change) endIf(layers []*Layer, ends func(*Layer) bool) (kept []*Layer) {
	for _, layer := range layers {
		if ends(layer) {
			c.end(layer)
		} else {
			kept = append(kept, layer)
		}
	}
	return kept
}

func (c *Change) end(layers ...*Layer) {
	for _, layer := range layers {
		c.Ended = append(c.Ended, layer.ID)
	}
}

func (m *Map) newLayer(l Layer) *Layer {
	m.lastID++
	l.ID, l.Bounds = m.lastID, BoundsOf(l.Splats)
	return &l
}

// Advanced returns the snapshot moved on to an observation's stamp, without adding its splats.
// It has a body for each of the observation's actors, in their order, and keeps the ego body.
func (s *Snapshot) Advanced(o *Observation) *Snapshot {
	advanced := &Snapshot{StampS: o.StampS, Bodies: []Body{s.Bodies[0]}, Exposures: s.Exposures}
	for _, actor := range o.Actors {
		body := Body{ID: actor.ID, WorldFromBody: actor.Pose}
		if i := slices.IndexFunc(s.Bodies, func(b Body) bool { return b.ID == actor.ID }); i > 0 {
			body = s.Bodies[i]
			body.WorldFromBody = Move(actor.Pose, actor.Twist.Scale(o.StampS-s.StampS).Exp()).Mul(body.WorldFromBody)
		}
		advanced.Bodies = append(advanced.Bodies, body)
	}
	if last := s.Bodies[len(s.Bodies)-1]; last.ID == EgoBodyID {
		advanced.Bodies = append(advanced.Bodies, Body{ID: EgoBodyID, WorldFromBody: o.WorldFromCamera, Layers: last.Layers})
	}
	return advanced
}

// begin returns the change that moves the bodies on to a frame, and ends the layers of actors that it no longer has.
// Its last body is the ego body.
func (m *Map) begin(views []*Observation) *Change {
	o := views[0]
	change := &Change{Snapshot: m.current.Advanced(o), Reset: o.Reset}
	if len(change.Bodies) == 1+len(o.Actors) {
		change.Bodies = append(change.Bodies, Body{ID: EgoBodyID, WorldFromBody: o.WorldFromCamera})
	}
	for _, body := range m.current.Bodies {
		if o.Reset || !slices.ContainsFunc(change.Bodies, func(b Body) bool { return b.ID == body.ID }) {
			change.end(body.Layers...)
		}
	}
	for i := 0; o.Reset && i < len(change.Bodies); i++ {
		change.Bodies[i].Layers = nil
	}
	for len(m.cameras) < len(views) {
		m.cameras = append(m.cameras, new(camera))
	}
	change.Exposures = make([]Exposure, len(m.cameras))
	copy(change.Exposures, m.current.Exposures)
	return change
}

// Move returns how the world's points move when an actor at pose takes an action given in its own frame.
func Move(pose, action geom.Pose) geom.Pose { return pose.Mul(action).Mul(pose.Inverse()) }

// evict drops the banked layers farthest from the camera until the map fits its budget.
func (m *Map) evict(camera geom.Vec3) {
	excess := m.current.Bytes() - m.limits.MemoryBytes
	if excess <= 0 {
		return
	}
	distanceM := map[*Layer]float64{}
	var banked []*Layer
	for _, body := range m.current.Bodies {
		for _, layer := range body.Layers {
			if !layer.OnSurface() {
				banked, distanceM[layer] = append(banked, layer), body.WorldFromBody.Apply(layer.BodyFromSet.T).Sub(camera).Norm()
			}
		}
	}
	slices.SortStableFunc(banked, func(a, b *Layer) int { return cmp.Compare(distanceM[b], distanceM[a]) })
	dropped := map[*Layer]bool{}
	for _, layer := range banked {
		if excess > 0 {
			dropped[layer], excess = true, excess-layer.bytes()
		}
	}
	for i := range m.current.Bodies {
		body := &m.current.Bodies[i]
		body.Layers = slices.DeleteFunc(body.Layers, func(l *Layer) bool { return dropped[l] })
	}
}
