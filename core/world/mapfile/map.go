package mapfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/world/scene"
	"gswam/internal/parallel"
)

// Map is an open map file. It reads only the splats that a rendering needs, and is for one goroutine at a time.
type Map struct {
	index
	codecs   []*codec                    // one for each worker
	loaded   map[*storedLayer]*splat.Set // those of the last snapshot, which the next is likely to descend from
	renderer scene.Renderer
}

// Open checks and indexes the file at path.
func Open(path string) (*Map, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the map: %w", err)
	}
	m := &Map{index: index{file: file}}
	if err := m.read(); err != nil {
		return nil, errors.Join(m.readError(err), file.Close())
	}
	return m, nil
}

func (m *Map) readError(err error) error { return fmt.Errorf("cannot read %s: %w", m.file.Name(), err) }

// Close releases the file.
func (m *Map) Close() error { return m.file.Close() }

// CutShort reports whether the file's writer never finished it. Its whole frames can be drawn all the same.
func (m *Map) CutShort() bool { return m.cutShort }

// Frames lists the map's frames in time order.
func (m *Map) Frames() []Frame {
	frames := make([]Frame, len(m.frames))
	for i := range m.frames {
		frames[i] = m.frames[i].frame()
	}
	return frames
}

// Draw returns what the camera saw at a frame. A withheld one is drawn from the frames on both sides of it.
func (m *Map) Draw(frameNumber int) (*scene.Rendering, error) {
	moment, err := m.At(frameNumber)
	if err != nil {
		return nil, err
	}
	rendering, err := m.Render(moment, moment.Request(0))
	if err != nil || !moment.Withheld {
		return rendering, err
	}
	return rendering, m.blendNextFrame(rendering, moment)
}

// blendNextFrame blends the rendering of a withheld frame with one from the next frame in the map.
func (m *Map) blendNextFrame(rendering *scene.Rendering, withheld *Moment) error {
	gap := slices.IndexFunc(m.frames[withheld.mapped+1:], func(f storedFrame) bool { return !f.Withheld })
	if gap < 0 || m.frames[withheld.mapped+1+gap].Reset {
		return nil
	}
	next, err := m.moment(withheld.mapped + 1 + gap)
	if err != nil {
		return err
	}
	request := next.Prediction.Request(withheld.StampS - next.StampS)
	request.Camera, request.WorldFromCamera = withheld.Camera, withheld.WorldFromCamera
	later, err := m.Render(next, request)
	if err == nil {
		rendering.Mix(later, withheld.lateS/(withheld.lateS-request.AheadS))
	}
	return err
}

// Render draws a moment as requested.
func (m *Map) Render(moment *Moment, request scene.Request) (*scene.Rendering, error) {
	snapshot, err := m.Snapshot(moment, &request)
	if err != nil {
		return nil, err
	}
	return m.renderer.Render(snapshot, request), nil
}

// Moment is the map as it stood at one frame, and what was then expected.
type Moment struct {
	Frame
	Prediction scene.Prediction
	mapped     int     // the index of the last frame that entered the map
	lateS      float64 // how long after that frame this one is
	bodies     []scene.Body
}

// Request returns the render request for the prediction a number of frames ahead.
func (m *Moment) Request(framesAhead float64) scene.Request {
	request := m.Prediction.Request(m.lateS + framesAhead*m.Prediction.FramePeriodS)
	if m.Withheld { // its measured pose is better than the predicted one
		request.WorldFromCamera = m.WorldFromCamera.Mul(m.Prediction.CameraTrajectory.At(m.lateS).Inverse()).Mul(request.WorldFromCamera)
	}
	return request
}

// At returns the moment of a frame.
func (m *Map) At(frameNumber int) (*Moment, error) {
	i := slices.IndexFunc(m.frames, func(f storedFrame) bool { return f.Number == int64(frameNumber) })
	if i < 0 && len(m.frames) > 0 {
		return nil, fmt.Errorf("the map has no frame %d; its frames run from %d to %d", frameNumber, m.frames[0].Number, m.frames[len(m.frames)-1].Number)
	} else if i < 0 {
		return nil, errors.New("the map has no frames")
	}
	return m.moment(i)
}

func (m *Map) moment(i int) (*Moment, error) {
	moment := &Moment{Frame: m.frames[i].frame(), mapped: i}
	for moment.mapped > 0 && m.frames[moment.mapped].Withheld {
		moment.mapped--
	}
	stored := &m.frames[moment.mapped]
	moment.lateS = moment.StampS - stored.StampS
	if err := m.readPrediction(moment, stored); err != nil {
		return nil, m.readError(err)
	}
	return moment, nil
}

func (m *Map) readPrediction(moment *Moment, stored *storedFrame) error {
	payload, err := m.load(stored.payload)
	if err != nil {
		return err
	}
	in, o := bytes.NewReader(payload), &moment.Prediction
	o.Camera, o.FramePeriodS = moment.Camera, stored.FramePeriodS
	moment.bodies = []scene.Body{{ID: scene.StaticID, WorldFromBody: geom.Identity()}}
	if o.CameraTrajectory, err = readList[geom.Waypoint](in, stored.Waypoints); err != nil {
		return err
	}
	for range stored.Actors {
		var actor actorDescription
		if binary.Read(in, binary.LittleEndian, &actor) != nil || actor.Waypoints == 0 || len(moment.bodies) > raster.MaxOwner {
			return errDamaged
		}
		trajectory, err := readList[geom.Waypoint](in, actor.Waypoints)
		if err != nil {
			return err
		}
		o.Actors = append(o.Actors, scene.ActorTrajectory{ID: actor.ID, SizeM: actor.SizeM, Trajectory: trajectory})
		moment.bodies = append(moment.bodies, scene.Body{ID: actor.ID, WorldFromBody: actor.WorldFromBody})
	}
	return nil
}

// Snapshot returns the layers of a moment that a request may show, or all of them if it is nil.
func (m *Map) Snapshot(moment *Moment, request *scene.Request) (*scene.Snapshot, error) {
	frame := &m.frames[moment.mapped]
	snapshot := &scene.Snapshot{StampS: frame.StampS, Bodies: slices.Clone(moment.bodies), Exposures: []scene.Exposure{{StampS: frame.StampS, BrighteningPerS: frame.BrighteningPerS}}}
	var wanted []*storedLayer
	var layers []*scene.Layer
	for _, stored := range m.layers {
		if moment.mapped < stored.first || moment.mapped >= stored.end {
			continue
		}
		i := slices.IndexFunc(snapshot.Bodies, func(b scene.Body) bool { return b.ID == stored.BodyID })
		layer := &scene.Layer{
			ID: stored.ID, BodyID: stored.BodyID, BodyFromSet: stored.BodyFromSet, BornS: stored.BornS, SeenUntilS: stored.SeenUntilS, Bounds: stored.Bounds,
		}
		if i < 0 || request != nil && !request.MayShow(snapshot.Bodies[i], layer) {
			continue
		}
		snapshot.Bodies[i].Layers, wanted, layers = append(snapshot.Bodies[i].Layers, layer), append(wanted, stored), append(layers, layer)
	}
	for len(m.codecs) < min(len(wanted), parallel.Workers()) {
		m.codecs = append(m.codecs, new(codec))
	}
	failures := make([]error, len(wanted))
	parallel.For(len(wanted), func(worker, i int) { layers[i].Splats, failures[i] = m.splats(wanted[i], m.codecs[worker]) })
	if err := cmp.Or(failures...); err != nil {
		return nil, m.readError(err)
	}
	m.loaded = map[*storedLayer]*splat.Set{}
	for i, stored := range wanted {
		m.loaded[stored] = layers[i].Splats
	}
	return snapshot, nil
}

// splats returns those of a layer, going back through its ancestors as far as it must.
func (m *Map) splats(l *storedLayer, c *codec) (set *splat.Set, err error) {
	var lineage []*storedLayer
	for ; l != nil && m.loaded[l] == nil; l = l.parent {
		lineage = append(lineage, l)
	}
	set = m.loaded[l]
	for _, l := range slices.Backward(lineage) {
		payload, err := m.load(l.payload)
		if err != nil {
			return nil, err
		}
		if l.parent == nil {
			if set, err = c.decode(payload, int(l.Splats)); err != nil {
				return nil, errDamaged
			}
			continue
		}
		lanes, err := readList[uint16](bytes.NewReader(payload), uint32(len(set.Blocks)))
		if err != nil {
			return nil, err
		}
		set = set.Select(lanes)
	}
	return set, nil
}
