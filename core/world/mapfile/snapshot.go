package mapfile

import (
	"bytes"
	"cmp"
	"slices"

	"gswam/core/splat"
	"gswam/core/world/scene"
	"gswam/internal/parallel"
)

// Snapshot returns the layers of a moment that a request may show, or all of them if it is nil.
//
// It has the fused splats that had been written by then. Only a withheld frame, or the moment itself from elsewhere, has them as they were in the end.
func (m *Map) Snapshot(moment *Moment, request *scene.Request) (*scene.Snapshot, error) {
	return m.snapshot(moment, request, func(*storedLayer) bool { return true })
}

func (m *Map) snapshot(moment *Moment, request *scene.Request, chosen func(*storedLayer) bool) (*scene.Snapshot, error) {
	frame, hindsight := &m.frames[moment.mapped], m.version > 1 && (request == nil || request.OffPath || moment.Withheld) && !moment.predicts(request)
	snapshot := &scene.Snapshot{StampS: frame.StampS, Bodies: slices.Clone(moment.bodies), Exposures: frame.exposures, Submap: frame.Submap}
	var wanted []*storedLayer
	var layers []*scene.Layer
	for _, stored := range m.layers {
		present := stored.isIn(moment.mapped)
		if hindsight && !stored.onSurface() {
			present = stored.finished()
		}
		if !present || !chosen(stored) {
			continue
		}
		i, layer := slices.IndexFunc(snapshot.Bodies, func(b scene.Body) bool { return b.ID == stored.BodyID }), stored.layer()
		if i < 0 || !m.placeIn(layer, stored, moment) || request != nil && !request.MayShow(snapshot.Bodies[i], layer) {
			continue
		}
		snapshot.Bodies[i].Layers, wanted, layers = append(snapshot.Bodies[i].Layers, layer), append(wanted, stored), append(layers, layer)
	}
	failures := make([]error, len(wanted))
	parallel.For(len(wanted), func(_, i int) { layers[i].Splats, failures[i] = m.splats(wanted[i]) })
	if err := cmp.Or(failures...); err != nil {
		return nil, m.readError(err)
	}
	m.loaded = map[*storedLayer]*splat.Set{}
	for i, stored := range wanted {
		m.loaded[stored] = layers[i].Splats
	}
	return snapshot, nil
}

func (l *storedLayer) isIn(frame int) bool { return l.first <= frame && frame < l.end }

// placeIn puts a layer in the frame of a moment's submap, and returns false if the two were never joined.
func (m *Map) placeIn(layer *scene.Layer, stored *storedLayer, moment *Moment) bool {
	submap := m.frames[moment.mapped].Submap
	if stored.Submap == submap {
		layer.BodyFromSet = stored.BodyFromSet
		return true
	}
	root, rootFromMoment := m.root(submap)
	layerRoot, rootFromSet := m.placed(stored.Submap, stored.BodyFromSet)
	if stored.BodyID == scene.StaticID {
		layer.BodyFromSet = rootFromMoment.Inverse().Mul(rootFromSet)
	}
	return layerRoot == root
}

// splats returns those of a layer, going back through its ancestors as far as it must.
func (m *Map) splats(l *storedLayer) (set *splat.Set, err error) {
	var lineage []*storedLayer
	for ; l != nil && m.loaded[l] == nil; l = l.parent {
		lineage = append(lineage, l)
	}
	set = m.loaded[l]
	for _, l := range slices.Backward(lineage) {
		if l.parent == nil {
			if set, err = m.decode(l); err != nil {
				return nil, err
			}
			continue
		}
		payload, err := m.inflate(l.payload)
		if err != nil {
			return nil, err
		}
		lanes, err := readList[uint16](bytes.NewReader(payload), uint32(len(set.Blocks)))
		if err != nil {
			return nil, err
		}
		set = set.Select(lanes)
	}
	return set, nil
}
