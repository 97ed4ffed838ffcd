// Package viewer draws and exports saved maps.
package viewer

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/splat/ply"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
)

// View says how a picture departs from what the camera saw at a frame.
type View struct {
	// CameraName chooses a camera of a surround rig. Empty is the reference camera.
	CameraName string
	// FramesAhead draws the prediction for so many frames later. It may be a fraction.
	FramesAhead float64
	// Camera moves the camera in its own body frame: x forward, y left, z up.
	Camera geom.Pose
	// Width, Height and FieldOfViewRad, across, replace the camera's where they are not zero.
	Width, Height  int
	FieldOfViewRad float64
	// Actors moves some, each in its own frame.
	Actors  map[uint32]geom.Pose
	Without []uint32
}

// camera returns the camera that v asks for, given the original.
func (v *View) camera(from ply.Viewpoint) ply.Viewpoint {
	c := from.Camera
	if v.Width > 0 {
		// Square pixels and the width's field of view stay; the height crops or adds.
		scale := float64(v.Width) / float64(c.Width)
		c.Fx, c.Fy, c.Cx = c.Fx*scale, c.Fy*scale, (c.Cx+0.5)*scale-0.5
		c.Cy, c.Width, c.Height = (c.Cy+0.5-float64(c.Height)/2)*scale+float64(v.Height)/2-0.5, v.Width, v.Height
	}
	if v.FieldOfViewRad > 0 {
		focal := float64(c.Width) / 2 / math.Tan(v.FieldOfViewRad/2)
		c.Fx, c.Fy = focal, focal*c.Fy/c.Fx
	}
	body := geom.BodyFromOptical()
	return ply.Viewpoint{Camera: c, WorldFromCamera: from.WorldFromCamera.Mul(body.Inverse()).Mul(v.Camera).Mul(body)}
}

// request returns the render request for v at a moment.
func (v *View) request(moment *mapfile.Moment) (scene.Request, error) {
	camera, err := moment.Prediction.Find(v.CameraName)
	if err != nil {
		return scene.Request{}, fmt.Errorf("frame %d: %w", moment.Number, err)
	}
	request := moment.RequestFor(camera, v.FramesAhead)
	request.OffPath, request.Displaced = v.Camera != geom.Identity(), slices.Collect(maps.Keys(v.Actors))
	viewpoint := v.camera(ply.Viewpoint{Camera: request.Camera, WorldFromCamera: request.WorldFromCamera})
	request.Camera, request.WorldFromCamera, request.Without = viewpoint.Camera, viewpoint.WorldFromCamera, v.Without
	for _, actor := range moment.Prediction.Actors {
		if move, moved := v.Actors[actor.ID]; moved {
			request.Moves[actor.ID] = scene.Move(actor.Trajectory.At(request.AheadS), move).Mul(request.Moves[actor.ID])
		}
	}
	return request, nil
}

// Scene is an open map, or a PLY file of splats.
type Scene struct {
	saved  *mapfile.Map // nil for a PLY file
	splats *splat.Set
	from   ply.Viewpoint
}

// Open opens a map, or a PLY file if path ends so.
func Open(path string) (*Scene, error) {
	if !strings.EqualFold(filepath.Ext(path), ".ply") {
		saved, err := mapfile.Open(path)
		if err == nil && saved.CutShort() {
			slog.Warn("the map was not finished; using its whole frames", "frames", len(saved.Frames()))
		}
		return &Scene{saved: saved}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	splats, from, err := ply.Read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if from == nil { // where structure from motion usually puts its first camera
		from = &ply.Viewpoint{Camera: geom.Camera{Width: 1280, Height: 720, Fx: 1000, Fy: 1000, Cx: 639.5, Cy: 359.5}, WorldFromCamera: geom.Identity()}
	}
	return &Scene{splats: splats, from: *from}, nil
}

// Close releases the file.
func (s *Scene) Close() error {
	if s.saved == nil {
		return nil
	}
	return s.saved.Close()
}

// Frames lists the scene's frames. A PLY file has one, numbered zero.
func (s *Scene) Frames() []mapfile.Frame {
	if s.saved == nil {
		return []mapfile.Frame{{}}
	}
	return s.saved.Frames()
}

// Check returns an error if v names an actor that none of the frames has.
func (s *Scene) Check(frames []int, v *View) error {
	named := slices.AppendSeq(slices.Clone(v.Without), maps.Keys(v.Actors))
	if s.saved == nil && (len(named) > 0 || v.FramesAhead != 0 || v.CameraName != "") {
		return errors.New("a PLY file has no actors, no future and no rig; give the map that it was exported from")
	}
	var present []uint32
	for _, frame := range frames {
		if len(named) == 0 {
			return nil
		}
		moment, err := s.saved.At(frame)
		if err != nil {
			return err
		}
		for _, actor := range moment.Prediction.Actors {
			if actor.ID != scene.EgoBodyID {
				present = append(present, actor.ID)
			}
		}
		named = slices.DeleteFunc(named, func(id uint32) bool { return slices.Contains(present, id) })
	}
	if len(named) > 0 {
		slices.Sort(present)
		return fmt.Errorf("there is no actor %d there; the actors are %v", slices.Min(named), slices.Compact(present))
	}
	return nil
}

// Draw returns a view of a frame.
func (s *Scene) Draw(frame int, v *View) (*img.RGB, error) {
	if s.saved == nil {
		viewpoint := v.camera(s.from)
		target := raster.NewImage(viewpoint.Camera)
		new(raster.Renderer).Draw(target, raster.NewView(viewpoint.Camera), []raster.Group{{Splats: s.splats, CameraFromSet: viewpoint.WorldFromCamera.Inverse()}})
		return target.RGB(), nil
	}
	moment, err := s.saved.At(frame)
	if err != nil {
		return nil, err
	}
	request, err := v.request(moment)
	if err != nil {
		return nil, err
	}
	rendered, err := s.saved.Render(moment, request)
	if err != nil {
		return nil, err
	}
	return rendered.Colour, nil
}
