package scene

import (
	"cmp"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/world/fit"
	"gswam/core/world/fusion"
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
	// Reset says that the pose is unrelated to earlier ones, so that a new submap starts.
	Reset bool
	// SkipRefinement says that there is no time for refinement.
	SkipRefinement bool
	// Unwatched says that nobody has asked for this camera's images, so its surface is deferred.
	// While no camera is watched, keyframes are rationed too.
	Unwatched bool
}

// Limits bound the map's cost.
type Limits struct {
	MemoryBytes int // of all layers together
	// FineShare is the share of an image, where it has most detail, that gets a splat for each pixel.
	FineShare float64
	// RefineSteps is how many steps of optimisation each frame's new splats get.
	RefineSteps int
	// SceneSteps is how many the fused static scene gets at a time.
	SceneSteps int
}

// Map is the scene as it is now. It is for one goroutine; its snapshots are for any.
type Map struct {
	limits  Limits
	current *Snapshot
	lastID  uint64
	// submap is the one in use, and lastSubmap the greatest.
	submap, lastSubmap uint32
	cameras            []*camera

	associator associator
	optimiser  fit.Optimiser

	fuser         fusion.Fuser
	trainer       fit.Trainer
	actorKeyframe fusion.Keyframe
	// The earliest times for an unwatched keyframe, and for optimising the scene.
	nextHurriedS, nextOptimisingS float64
	// unshared are the fused sets made in this update, which no snapshot has yet.
	unshared map[*splat.Set]bool

	shelf      []Stored
	archive    Archive
	relocation *Relocation
}

// camera is what the map keeps for one camera of the rig.
type camera struct {
	view    *view
	seeder  seeder
	refiner Refiner
	heardS  float64 // the stamp of its newest image

	sightings map[uint32]sighting // by body
	keyframes []*staticKeyframe   // the oldest first
	steps     int
}

// forget drops what was seen from poses that no longer hold.
func (c *camera) forget() {
	c.refiner.recent, c.keyframes, c.sightings = nil, nil, map[uint32]sighting{}
}

func (m *Map) growRig(cameras int) {
	for len(m.cameras) < cameras {
		m.cameras = append(m.cameras, &camera{sightings: map[uint32]sighting{}})
	}
}

// takenS returns when the camera fired.
func (o *Observation) takenS() float64 { return o.StampS + o.OffsetS }

// NewMap returns an empty map.
func NewMap(limits Limits) *Map {
	// A lone step has no momentum to average out noise, so only clear gradients may take a whole one.
	return &Map{limits: limits, trainer: fit.Trainer{Negligible: 0.1}, current: &Snapshot{Bodies: []Body{{ID: StaticID, WorldFromBody: geom.Identity()}}}}
}

// FitWith sets the backends that optimise the surface and the fused scene.
func (m *Map) FitWith(optimiser fit.Optimiser, differentiator raster.Differentiator) {
	m.optimiser, m.trainer.Backend = optimiser, differentiator
}

// Snapshot returns the map as it is now.
func (m *Map) Snapshot() *Snapshot { return m.current }

// Update adds a frame: one observation for each camera of the rig, the reference camera's first.
func (m *Map) Update(views ...*Observation) *Change {
	change := m.begin(views)
	if change.Link != nil {
		change.Failure = m.page(change.Snapshot, views[0].WorldFromCamera.T)
	}
	for i, o := range views {
		m.renewSurface(i, o, change)
	}
	m.unshared = map[*splat.Set]bool{}
	m.fuse(views, change)
	if change.Keyframes != nil || change.Bytes() > m.limits.MemoryBytes {
		change.Failure = cmp.Or(m.page(change.Snapshot, views[0].WorldFromCamera.T), change.Failure)
	}
	if last := len(change.Bodies) - 1; len(change.Bodies[last].Layers) == 0 {
		change.Bodies = change.Bodies[:last]
	}
	m.current, m.unshared = change.Snapshot, nil
	return change
}

// renewSurface updates a camera's surface, defers it, or ends it if the camera has gone quiet.
func (m *Map) renewSurface(index int, o *Observation, change *Change) {
	const staleS = 0.5
	c := m.cameras[index]
	if o.Colour != nil {
		c.heardS = o.StampS
	} else if o.StampS-c.heardS < staleS && !change.Reset {
		return
	}
	change.Deferred = slices.DeleteFunc(change.Deferred, func(d *Deferred) bool { return d.camera == index })
	if o.Colour != nil && !o.Unwatched {
		m.updateSurface(index, o, change)
		return
	}
	for i := range change.Bodies {
		change.endSurface(&change.Bodies[i], index)
	}
	c.view, c.refiner.recent, change.Exposures[index].BrighteningPerS = nil, nil, 0
	if o.Colour != nil {
		deferred := &Deferred{camera: index, view: o, bodies: slices.Clone(change.Bodies)}
		change.Deferred = append(change.Deferred, deferred)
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
	l.ID, l.Submap, l.Bounds = m.lastID, m.submap, BoundsOf(l.Splats)
	return &l
}

// Advanced returns the snapshot moved on to an observation's stamp, without adding its splats.
// It has a body for each of the observation's actors, in their order, and keeps the ego body.
func (s *Snapshot) Advanced(o *Observation) *Snapshot {
	advanced := &Snapshot{StampS: o.StampS, Bodies: []Body{s.Bodies[0]}, Exposures: s.Exposures, Submap: s.Submap, Deferred: s.Deferred}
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

// begin returns the change that moves the bodies on to a frame. Its last body is the ego body.
func (m *Map) begin(views []*Observation) *Change {
	o := views[0]
	m.growRig(len(views))
	change := &Change{Snapshot: m.current.Advanced(o), Reset: o.Reset}
	change.Exposures, change.Deferred = make([]Exposure, len(m.cameras)), slices.Clone(change.Deferred)
	copy(change.Exposures, m.current.Exposures)
	if len(change.Bodies) == 1+len(o.Actors) {
		change.Bodies = append(change.Bodies, Body{ID: EgoBodyID, WorldFromBody: o.WorldFromCamera})
	}
	for i := range change.Bodies {
		change.Bodies[i].Layers = slices.Clone(change.Bodies[i].Layers)
	}
	for _, body := range m.current.Bodies {
		if !slices.ContainsFunc(change.Bodies, func(b Body) bool { return b.ID == body.ID }) {
			change.endIf(body.Layers, (*Layer).OnSurface)
			for _, c := range m.cameras {
				delete(c.sightings, body.ID)
			}
		}
	}
	if o.Reset && m.current.Exposures != nil {
		m.startSubmap(change)
	} else if m.relocation != nil {
		m.relocate(m.relocation, change)
	}
	m.submap, m.relocation = change.Submap, nil
	return change
}

// startSubmap puts the static scene aside, since the new poses are unrelated to it.
func (m *Map) startSubmap(change *Change) {
	for i := range change.Bodies {
		body := &change.Bodies[i]
		for _, layer := range change.endIf(body.Layers, (*Layer).OnSurface) {
			if body.ID == StaticID {
				m.shelve(layer)
			}
		}
		body.Layers = nil
	}
	for _, c := range m.cameras {
		c.forget()
	}
	change.Submap, change.Bodies[0].WorldFromBody, change.Deferred = m.newSubmap(), geom.Identity(), nil
}

// Move returns how the world's points move when an actor at pose takes an action given in its own frame.
func Move(pose, action geom.Pose) geom.Pose { return pose.Mul(action).Mul(pose.Inverse()) }
