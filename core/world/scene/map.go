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
	view       *view
	associator associator
	seeder     seeder
	refiner    Refiner
}

// NewMap returns an empty map.
func NewMap(limits Limits) *Map {
	return &Map{limits: limits, current: &Snapshot{Bodies: []Body{{ID: StaticID, WorldFromBody: geom.Identity()}}}}
}

// FitWith sets the backend that refines new splats.
func (m *Map) FitWith(optimiser fit.Optimiser) { m.refiner.Optimiser = optimiser }

// Snapshot returns the map as it is now.
func (m *Map) Snapshot() *Snapshot { return m.current }

// Update adds an observation. Splats that still match it stay on the surface. Those that it sees through,
// or sees from closer, end. Those that are occluded or out of view go to the bank.
// The rest of the image gets new splats.
func (m *Map) Update(o *Observation) *Change {
	if m.view == nil || m.view.camera != o.Camera {
		m.view = newView(o.Camera)
	}
	m.view.set(o)
	change := m.begin(o)
	associations := m.associator.associate(m.view, o, change.Bodies)
	change.BrighteningPerS = m.associator.exposureRate
	for i := range change.Bodies {
		m.applyMasks(&change.Bodies[i], associations, change)
	}
	for i, set := range m.seeder.seed(m.view, m.associator.converged, len(change.Bodies), m.limits) {
		if body := &change.Bodies[i]; set.Len > 0 {
			if body.ID == EgoBodyID {
				fixToCamera(set, float32(o.Camera.Fx))
			}
			layer := m.newLayer(Layer{
				BodyID: body.ID, Splats: set, BodyFromSet: body.WorldFromBody.Inverse().Mul(o.WorldFromCamera), BornS: o.StampS, SeenUntilS: math.Inf(1),
			})
			body.Layers, change.Born = append(body.Layers, layer), append(change.Born, layer)
		}
	}
	if o.Reset || o.SkipRefinement {
		m.refiner.recent = nil
	}
	if m.limits.RefineSteps > 0 && !o.SkipRefinement {
		// Fit to the denoised view: no later frame will share the raw image's colour noise.
		m.refiner.Refine(change.Snapshot, change.Born, o.Camera, o.WorldFromCamera, m.view.pyramid[0].RGB(), m.limits.RefineSteps)
	}
	m.current = change.Snapshot
	m.evict(o.WorldFromCamera.T)
	return change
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
	advanced := &Snapshot{StampS: o.StampS, Bodies: []Body{s.Bodies[0]}, BrighteningPerS: s.BrighteningPerS}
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

// begin returns the change that moves the bodies on to o, and ends the layers of actors that o no longer has.
// The ego body starts empty, since each view shows all of it.
func (m *Map) begin(o *Observation) *Change {
	change := &Change{Snapshot: m.current.Advanced(o), Reset: o.Reset}
	change.Bodies = change.Bodies[:1+len(o.Actors)]
	for _, body := range m.current.Bodies {
		if o.Reset || !slices.ContainsFunc(change.Bodies, func(b Body) bool { return b.ID == body.ID }) {
			change.end(body.Layers...)
		}
	}
	for i := 0; o.Reset && i < len(change.Bodies); i++ {
		change.Bodies[i].Layers = nil
	}
	if m.view.egoOwner != 0 {
		change.Bodies = append(change.Bodies, Body{ID: EgoBodyID, WorldFromBody: o.WorldFromCamera})
	}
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
