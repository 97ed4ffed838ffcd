package mapfile

import (
	"cmp"
	"errors"
	"slices"

	"gswam/core/splat"
	"gswam/core/world/scene"
)

// A fused layer changes with every keyframe that shows it. It is written when it is born, so that a prediction can be drawn again. It is
// written anew once it has not changed for settledS, when it leaves the map, or, so that a killed writer loses little, when its changes have waited for mostUnsavedS.
const settledS, mostUnsavedS = 4, 30

// followed is a fused layer of the last snapshot.
type followed struct {
	*scene.Layer
	unsaved          bool
	changedS, sinceS float64 // its last change, and its first that is unsaved
}

// followFused writes the fused layers that are due.
func (w *Writer) followFused(change *scene.Change) {
	before := map[uint64]followed{}
	for _, f := range w.fused {
		before[f.ID] = f
	}
	var now []followed
	for _, body := range change.Bodies {
		for _, layer := range body.Layers {
			if layer.OnSurface() {
				continue
			}
			f, known := before[layer.ID]
			delete(before, layer.ID)
			if (f.Layer == nil || f.Splats != layer.Splats) && (layer.Load == nil || w.standsAlone) {
				if !f.unsaved {
					f.sinceS = change.StampS
				}
				f.unsaved, f.changedS = true, change.StampS
			}
			f.Layer = layer
			if !known || change.StampS > min(f.changedS+settledS, f.sinceS+mostUnsavedS) {
				w.save(&f)
			}
			now = append(now, f)
		}
	}
	for _, f := range w.fused {
		if _, gone := before[f.ID]; gone && !slices.Contains(change.Ended, f.ID) {
			w.save(&f)
		}
	}
	w.fused = now
}

func (w *Writer) save(f *followed) {
	if f.unsaved {
		w.addSplats(f.Layer, nil)
	}
	f.unsaved = false
}

// Archive implements scene.Archive. The splats can be read until the writer is closed.
func (w *Writer) Archive(l *scene.Layer) (load func() (*splat.Set, error)) {
	w.fused = slices.DeleteFunc(w.fused, func(f followed) bool { return f.ID == l.ID })
	stored := w.addSplats(l, nil)
	w.archived[l.ID] = true
	if w.out.Flush() != nil {
		return nil
	}
	return w.reader.loader(stored)
}

func (w *Writer) addAll(layers []scene.Stored) (err error) {
	for _, stored := range layers {
		if stored.Splats, err = stored.Load(); err != nil {
			return err
		}
		w.addSplats(&stored.Layer, nil)
	}
	return nil
}

// Include copies the finished static scene and the places of another map.
func (w *Writer) Include(m *Map) error {
	for _, stored := range m.finished(scene.StaticID) {
		payload, err := m.load(stored.payload)
		if err != nil {
			return m.readError(err)
		}
		description, extension := stored.layerDescription, stored.layerExtension
		extension.Submap, description.BodyFromSet = m.placed(stored.Submap, stored.BodyFromSet)
		w.record(layerRecord, pack(nil, description, extension), payload)
	}
	places, err := m.readPlaces()
	w.addPlaces(places)
	return cmp.Or(err, w.flush(false))
}

// Saved returns the finished static scene, to start in. Its splats are read as they are needed, so the map must stay open.
func (m *Map) Saved() (*scene.Saved, error) {
	places, err := m.readPlaces()
	if err == nil && places == nil {
		err = errors.New(m.file.Name() + " has no places to recognise; make it again with this gswam, from a recording with valid frames")
	}
	saved := &scene.Saved{Places: places, LastSubmap: m.lastSubmap}
	for _, stored := range m.layers {
		saved.LastID = max(saved.LastID, stored.ID)
	}
	for _, stored := range m.finished(scene.StaticID) {
		layer := stored.layer()
		layer.Submap, layer.BodyFromSet = m.placed(stored.Submap, stored.BodyFromSet)
		layer.Load = m.loader(stored)
		saved.Layers = append(saved.Layers, stored.with(layer))
	}
	return saved, err
}

// Fused lists a body's fused layers as they were in the end. Their splats are on disk.
// They are those of the submap that a moment is in, and in its frame. With nil they are those of every submap that has a frame.
func (m *Map) Fused(bodyID uint32, moment *Moment) (layers []scene.Stored) {
	roots := map[uint32]bool{}
	for _, frame := range m.frames {
		root, _ := m.root(frame.Submap)
		roots[root] = true
	}
	for _, stored := range m.finished(bodyID) {
		layer, root := stored.layer(), uint32(0)
		root, layer.BodyFromSet = m.placed(stored.Submap, stored.BodyFromSet)
		if bodyID != scene.StaticID {
			layer.BodyFromSet = stored.BodyFromSet
		}
		if moment != nil && !m.placeIn(layer, stored, moment) || !roots[root] {
			continue
		}
		layer.Submap, layer.Load = root, m.loader(stored)
		layers = append(layers, stored.with(layer))
	}
	return layers
}
