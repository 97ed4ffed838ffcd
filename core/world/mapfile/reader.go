package mapfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"

	"gswam/core/geom"
	"gswam/core/splat"
	"gswam/core/world/place"
	"gswam/core/world/scene"
)

// reader decodes the payloads of an index. Any goroutine may use it.
type reader struct {
	index
	codecs sync.Pool
}

type codecs struct {
	free codec
	grid gridCodec
}

func (r *reader) readError(err error) error {
	return fmt.Errorf("cannot read %s: %w", r.file.Name(), err)
}

// decode returns the splats of a layer that has no parent.
func (r *reader) decode(l *storedLayer) (set *splat.Set, err error) {
	payload, err := r.load(l.payload)
	if err != nil {
		return nil, err
	}
	c, pooled := r.codecs.Get().(*codecs)
	if !pooled {
		c = new(codecs)
	}
	defer r.codecs.Put(c)
	if l.Coding == gridCoding {
		set, err = c.grid.decode(payload, int(l.Splats))
	} else {
		set, err = c.free.decode(payload, int(l.Splats), l.Coding == harmonicCoding)
	}
	if err != nil {
		return nil, errDamaged
	}
	return set, nil
}

func (r *reader) loader(l *storedLayer) func() (*splat.Set, error) {
	return func() (*splat.Set, error) {
		set, err := r.decode(l)
		if err != nil {
			return nil, r.readError(err)
		}
		return set, nil
	}
}

// readPlaces returns the places, in the frames of their submaps' roots.
func (r *reader) readPlaces() (places []*place.Place, err error) {
	for _, stored := range r.places {
		payload, err := r.load(stored.payload)
		if err != nil {
			return nil, r.readError(err)
		}
		p, in := new(place.Place), bytes.NewReader(payload)
		p.Submap, p.MapFromCamera = r.placed(stored.Submap, stored.MapFromCamera)
		if binary.Read(in, binary.LittleEndian, &p.Thumbnail) != nil {
			return nil, r.readError(errDamaged)
		}
		if p.Features, err = readList[place.Feature](in, stored.Features); err != nil {
			return nil, r.readError(err)
		}
		places = append(places, p)
	}
	return places, nil
}

// root returns the submap that another has in the end become part of.
func (x *index) root(submap uint32) (root uint32, rootFromSubmap geom.Pose) {
	root, rootFromSubmap = submap, geom.Identity()
	for _, link := range x.links {
		if link.From == root {
			root, rootFromSubmap = link.To, link.ToFromFrom.Mul(rootFromSubmap)
		}
	}
	return root, rootFromSubmap
}

// placed returns a pose in a submap as one in that submap's root.
func (x *index) placed(submap uint32, pose geom.Pose) (root uint32, inRoot geom.Pose) {
	root, rootFromSubmap := x.root(submap)
	return root, rootFromSubmap.Mul(pose)
}

// finished returns the last version of each of a body's fused layers, but for those that ended.
func (x *index) finished(bodyID uint32) (layers []*storedLayer) {
	for _, stored := range x.layers {
		if stored.BodyID == bodyID && stored.finished() {
			layers = append(layers, stored)
		}
	}
	return layers
}

func (l *storedLayer) layer() *scene.Layer {
	return &scene.Layer{
		ID: l.ID, BodyID: l.BodyID, Submap: l.Submap, Camera: int(l.Camera), BodyFromSet: l.BodyFromSet, BornS: l.BornS, SeenUntilS: l.SeenUntilS, Bounds: l.Bounds,
	}
}

func (l *storedLayer) with(layer *scene.Layer) scene.Stored {
	stored := scene.Stored{Layer: *layer, Count: int(l.Splats)}
	if l.Coding == harmonicCoding {
		stored.Degree = 1
	}
	return stored
}
