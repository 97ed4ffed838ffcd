package mapfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/world/scene"
)

// Map is an open map file. It reads only the splats that a rendering needs, and is for one goroutine at a time.
type Map struct {
	reader
	loaded   map[*storedLayer]*splat.Set // those of the last snapshot, which the next is likely to descend from
	renderer scene.Renderer
}

// Open checks and indexes the file at path.
func Open(path string) (*Map, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the map: %w", err)
	}
	m := &Map{reader: reader{index: index{file: file}}}
	if err := m.read(); err != nil {
		return nil, errors.Join(m.readError(err), file.Close())
	}
	return m, nil
}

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

// Version returns that of the file's format.
func (m *Map) Version() int { return int(m.version) }

// Draw is DrawCamera for the reference camera.
func (m *Map) Draw(frameNumber int) (*scene.Rendering, error) { return m.DrawCamera(frameNumber, 0) }

// DrawCamera returns what one of a frame's Cameras saw, which must have been heard. A withheld frame is drawn from those on both sides of it.
func (m *Map) DrawCamera(frameNumber, camera int) (*scene.Rendering, error) {
	moment, err := m.At(frameNumber)
	if err != nil {
		return nil, err
	}
	request := moment.RequestFor(camera, 0)
	rendering, err := m.Render(moment, request)
	if err != nil || !moment.Withheld {
		return rendering, err
	}
	return rendering, m.blendNextFrame(rendering, moment, request)
}

// Planning returns what was recorded for planners with a frame. It is nil if nothing was.
func (m *Map) Planning(frameNumber int) ([]byte, error) {
	i, err := m.find(frameNumber)
	if err != nil || m.frames[i].planning.size == 0 {
		return nil, err
	}
	data, err := m.inflate(m.frames[i].planning)
	if err != nil {
		return nil, m.readError(err)
	}
	return data, nil
}

// blendNextFrame blends the rendering of a withheld frame with one from the next frame in the map.
func (m *Map) blendNextFrame(rendering *scene.Rendering, withheld *Moment, drawn scene.Request) error {
	gap := slices.IndexFunc(m.frames[withheld.mapped+1:], func(f storedFrame) bool { return !f.Withheld })
	if gap < 0 || m.frames[withheld.mapped+1+gap].Reset || m.frames[withheld.mapped+1+gap].Submap != m.frames[withheld.mapped].Submap {
		return nil
	}
	next, err := m.moment(withheld.mapped + 1 + gap)
	if err != nil {
		return err
	}
	earlyS := next.StampS - withheld.StampS
	request := next.Prediction.Request(drawn.AheadS - withheld.lateS - earlyS)
	request.Camera, request.CameraIndex, request.WorldFromCamera = drawn.Camera, drawn.CameraIndex, drawn.WorldFromCamera
	later, err := m.Render(next, request)
	if err == nil {
		rendering.Mix(later, withheld.lateS/(withheld.lateS+earlyS))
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

// Request is RequestFor the reference camera.
func (m *Moment) Request(framesAhead float64) scene.Request { return m.RequestFor(0, framesAhead) }

// RequestFor returns a camera's render request for the prediction a number of frames ahead.
func (m *Moment) RequestFor(camera int, framesAhead float64) scene.Request {
	request := m.Prediction.RequestFor(camera, m.lateS+m.Cameras[camera].OffsetS+framesAhead*m.Prediction.FramePeriodS)
	if m.Withheld { // its measured pose is better than the predicted one
		request.WorldFromCamera = m.WorldFromCamera.Mul(m.Prediction.CameraTrajectory.At(m.lateS).Inverse()).Mul(request.WorldFromCamera)
	}
	return request
}

// Actor returns where an actor's box is, and where in that the frame of its splats is.
func (m *Moment) Actor(id uint32) (worldFromBox, boxFromBody geom.Pose, found bool) {
	i := slices.IndexFunc(m.Prediction.Actors, func(a scene.ActorTrajectory) bool { return a.ID == id && id != scene.EgoBodyID })
	if i < 0 {
		return worldFromBox, boxFromBody, false
	}
	worldFromBox = m.Prediction.Actors[i].Trajectory[0].Pose
	return worldFromBox, worldFromBox.Inverse().Mul(m.bodies[1+i].WorldFromBody), true
}

// predicts reports whether a request is for a time after the moment.
func (m *Moment) predicts(request *scene.Request) bool {
	const instantS = 1e-6
	return request != nil && request.CameraIndex < len(m.Cameras) && request.AheadS > m.lateS+m.Cameras[request.CameraIndex].OffsetS+instantS
}

// At returns the moment of a frame.
func (m *Map) At(frameNumber int) (*Moment, error) {
	i, err := m.find(frameNumber)
	if err != nil {
		return nil, err
	}
	return m.moment(i)
}

func (m *Map) find(frameNumber int) (int, error) {
	i := slices.IndexFunc(m.frames, func(f storedFrame) bool { return f.Number == int64(frameNumber) })
	if i < 0 && len(m.frames) > 0 {
		return 0, fmt.Errorf("the map has no frame %d; its frames run from %d to %d", frameNumber, m.frames[0].Number, m.frames[len(m.frames)-1].Number)
	} else if i < 0 {
		return 0, errors.New("the map has no frames")
	}
	return i, nil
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
	payload, err := m.inflate(stored.payload)
	if err != nil {
		return err
	}
	in, o := bytes.NewReader(payload), &moment.Prediction
	o.Camera, o.Name, o.Others, o.FramePeriodS = moment.Camera, moment.Cameras[0].Name, moment.Cameras[1:], stored.FramePeriodS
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
