package scene

import (
	"cmp"
	"slices"

	"gswam/core/geom"
	"gswam/core/splat"
	"gswam/core/world/place"
)

// Stored is a fused layer of the static scene that is not in use. Its splats are either in memory or on disk.
type Stored struct {
	// Layer's Splats are nil if they are on disk.
	Layer
	// Count is the number of its splats, and Degree that of their harmonics on disk.
	Count, Degree int
}

// Archive keeps a layer's splats on disk, and returns the function that reads them again. It returns nil if it cannot.
type Archive func(*Layer) (load func() (*splat.Set, error))

// ArchiveWith sets where layers go when they leave memory. Without an archive they are lost.
func (m *Map) ArchiveWith(archive Archive) { m.archive = archive }

// Saved is the static scene of an earlier run.
type Saved struct {
	Layers []Stored
	Places []*place.Place
	// LastID and LastSubmap are the greatest in use.
	LastID     uint64
	LastSubmap uint32
}

// Adopt adds a saved scene, in which Relocate may then place the vehicle. Call it before the first update.
func (m *Map) Adopt(saved *Saved) {
	m.shelf, m.lastID, m.lastSubmap = slices.Clone(saved.Layers), saved.LastID, saved.LastSubmap
	for i := range m.shelf { // its clock has nothing to do with this run's
		m.shelf[i].BornS, m.shelf[i].SeenUntilS = -EarlierPassS, -EarlierPassS
	}
	m.current.Submap = m.newSubmap()
}

func (m *Map) newSubmap() uint32 {
	m.lastSubmap++
	return m.lastSubmap
}

// Shelved returns the layers of the present submap that are not in memory, but can be read back.
func (m *Map) Shelved() []Stored {
	return slices.DeleteFunc(slices.Clone(m.shelf), func(s Stored) bool { return s.Submap != m.submap || s.Load == nil })
}

// shelve puts a layer aside, with its splats.
func (m *Map) shelve(l *Layer) { m.shelf = append(m.shelf, Stored{Layer: *l, Count: l.Splats.Len}) }

// Relocation says where the vehicle is in a submap.
type Relocation struct {
	Submap       uint32
	MapFromWorld geom.Pose
}

// Link says that one submap has become part of another.
type Link struct {
	From, To   uint32
	ToFromFrom geom.Pose
}

// Relocate has the next update move the static scene. If the submap is another one, the present one becomes part of it.
func (m *Map) Relocate(r Relocation) { m.relocation = &r }

func (m *Map) relocate(r *Relocation, change *Change) {
	static := &change.Bodies[0]
	correction := r.MapFromWorld.Mul(static.WorldFromBody)
	static.WorldFromBody = r.MapFromWorld.Inverse()
	if r.Submap == change.Submap {
		return
	}
	change.Link, change.Submap = &Link{From: change.Submap, To: r.Submap, ToFromFrom: correction}, r.Submap
	move := func(l *Layer) {
		if l.Submap == change.Link.From {
			l.Submap, l.BodyFromSet = r.Submap, correction.Mul(l.BodyFromSet)
		}
	}
	static.Layers = change.endIf(static.Layers, (*Layer).OnSurface)
	for i, layer := range static.Layers {
		static.Layers[i] = new(*layer)
		move(static.Layers[i])
	}
	for i := range m.shelf {
		move(&m.shelf[i].Layer)
	}
	for _, c := range m.cameras {
		c.forget()
	}
}

// recallM is the distance within which stored layers return.
const recallM = 80

// page keeps in memory the static scene's layers that were seen from nearest to a camera, as many as the budget has room for.
// The others go to the archive.
func (m *Map) page(s *Snapshot, worldCamera geom.Vec3) error {
	static := &s.Bodies[0]
	camera := static.WorldFromBody.Inverse().Apply(worldCamera)
	type candidate struct {
		Stored
		distanceM float64
		inUse     *Layer
	}
	var candidates []candidate
	free := m.limits.MemoryBytes - s.Bytes()
	static.Layers = slices.DeleteFunc(static.Layers, func(l *Layer) bool {
		if !l.OnSurface() {
			candidates, free = append(candidates, candidate{Stored{Layer: *l, Count: l.Splats.Len}, l.BodyFromSet.T.Sub(camera).Norm(), l}), free+l.bytes()
		}
		return !l.OnSurface()
	})
	m.shelf = slices.DeleteFunc(m.shelf, func(stored Stored) bool {
		distanceM := stored.BodyFromSet.T.Sub(camera).Norm()
		if stored.Submap != s.Submap {
			distanceM += 1e9
		}
		if stored.Splats != nil || distanceM < recallM {
			candidates = append(candidates, candidate{stored, distanceM, nil})
			return true
		}
		return false
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distanceM, b.distanceM) })

	var failure error
	for _, c := range candidates {
		bytes := layerOverheadBytes + (c.Count/splat.BlockSize+1)*splat.BlockBytes
		if c.Splats != nil {
			bytes = c.bytes()
		}
		switch free -= bytes; {
		case free < 0:
			m.evict(c.Stored)
		case c.inUse != nil:
			static.Layers = append(static.Layers, c.inUse)
		case c.Submap != s.Submap:
			m.shelf = append(m.shelf, c.Stored)
		default:
			failure = cmp.Or(static.recall(c.Stored), failure)
		}
	}
	return failure
}

func (m *Map) evict(stored Stored) {
	if stored.Load == nil && m.archive != nil {
		stored.Load = m.archive(new(stored.Layer))
	}
	if stored.Load != nil {
		stored.Splats = nil
		m.shelf = append(m.shelf, stored)
	}
}

func (b *Body) recall(stored Stored) (err error) {
	layer := stored.Layer
	if layer.Splats == nil {
		if layer.Splats, err = stored.Load(); err != nil {
			return err
		}
	}
	b.Layers = append(b.Layers, &layer)
	return nil
}
