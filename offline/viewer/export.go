package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"gswam/core/geom"
	"gswam/core/splat"
	"gswam/core/splat/pcd"
	"gswam/core/splat/ply"
	"gswam/core/splat/spz"
	"gswam/core/world/fusion"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/internal/atomicfile"
)

// CheckExportPath returns an error unless path is named as a file that can be exported.
func CheckExportPath(path string) error {
	if !slices.Contains([]string{".ply", ".spz", ".pcd"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%s is not named as a file of splats or points; give --out a name that ends in .ply, .spz or .pcd", path)
	}
	return nil
}

// save writes a cloud in the format that path names, and returns the number of splats written. failure is that of reading them.
func save(path string, cloud splat.Cloud, from ply.Viewpoint, failure *error) (count int, err error) {
	write := func(w io.Writer) error { return ply.Write(w, cloud, from) }
	switch strings.ToLower(filepath.Ext(path)) {
	case ".spz":
		cloud.Degree = min(cloud.Degree, 1)
		write = func(w io.Writer) error { return spz.Write(w, cloud) }
	case ".pcd":
		cloud = solid(cloud)
		write = func(w io.Writer) error { return pcd.Write(w, cloud) }
	}
	return cloud.Count, atomicfile.Write(path, func(w io.Writer) error {
		err := write(w)
		return cmp.Or(*failure, err)
	})
}

// solid leaves out the splats that stand for no point of a surface: faint ones, and the sky's, which are metres wide.
func solid(cloud splat.Cloud) splat.Cloud {
	const leastOpacity, mostWidthM = 0.3, fusion.SkyM / 2000
	kept := splat.Cloud{Splats: func(yield func(splat.Shaded) bool) {
		for s := range cloud.Splats {
			if s.Opacity >= leastOpacity && min(s.Scale[0], s.Scale[1]) < mostWidthM && !yield(s) {
				return
			}
		}
	}}
	for range kept.Splats {
		kept.Count++
	}
	return kept
}

func (s *Scene) moment(frame int) (*mapfile.Moment, error) {
	if s.saved == nil {
		return nil, errors.New("that is a PLY file already; give a map.gswam")
	}
	return s.saved.At(frame)
}

// Export writes the splats that are drawn for a view of a frame, and returns their number.
func (s *Scene) Export(frame int, v *View, path string) (count int, err error) {
	moment, err := s.moment(frame)
	if err != nil {
		return 0, err
	}
	request, err := v.request(moment)
	if err != nil {
		return 0, err
	}
	snapshot, err := s.saved.Snapshot(moment, &request)
	if err != nil {
		return 0, err
	}
	cloud := splat.Cloud{Degree: 3} // the original's own viewer takes no other
	cloud.Splats, cloud.Count = snapshot.Flatten(request)
	return save(path, cloud, ply.Viewpoint{Camera: request.Camera, WorldFromCamera: request.WorldFromCamera}, new(error))
}

// ExportWhole writes the fused static scene, and returns the number of splats. A PLY file notes the view of the frame.
// If alone is set, it writes only the submap that the frame is in.
func (s *Scene) ExportWhole(frame int, alone bool, v *View, path string) (count int, err error) {
	moment, request, err := s.fusedMoment(frame, v)
	if err != nil {
		return 0, err
	}
	layers := s.saved.Fused(scene.StaticID, nil)
	if alone {
		layers = s.saved.Fused(scene.StaticID, moment)
	} else if slices.ContainsFunc(layers, func(l scene.Stored) bool { return l.Submap != layers[0].Submap }) {
		slog.Warn("tracking was lost, so the scene is in several submaps that may not line up; --frame chooses one")
	}
	return saveLayers(path, layers, geom.Identity(), ply.Viewpoint{Camera: request.Camera, WorldFromCamera: request.WorldFromCamera})
}

// ExportActor writes an actor's fused splats in the frame of its box, and returns their number.
// The box is that of the last frame, up to the one given, that has the actor.
func (s *Scene) ExportActor(id uint32, frame int, v *View, path string) (count int, err error) {
	for _, f := range slices.Backward(s.Frames()) {
		moment, request, err := s.fusedMoment(min(f.Number, frame), v)
		if err != nil {
			return 0, err
		}
		if worldFromBox, boxFromBody, found := moment.Actor(id); found {
			from := ply.Viewpoint{Camera: request.Camera, WorldFromCamera: worldFromBox.Inverse().Mul(request.WorldFromCamera)}
			return saveLayers(path, s.saved.Fused(id, moment), boxFromBody, from)
		}
	}
	return 0, fmt.Errorf("there is no actor %d up to frame %d; give an id from actors.jsonl", id, frame)
}

func (s *Scene) fusedMoment(frame int, v *View) (moment *mapfile.Moment, request scene.Request, err error) {
	if moment, err = s.moment(frame); err != nil {
		return nil, request, err
	}
	if s.saved.Version() == 1 {
		return nil, request, errors.New("a map of version 1 has no fused splats; export a frame of it, or replay its recording again")
	}
	request, err = v.request(moment)
	return moment, request, err
}

// saveLayers reads the layers one at a time, so that memory does not grow with the drive.
func saveLayers(path string, layers []scene.Stored, fileFromBody geom.Pose, from ply.Viewpoint) (count int, failure error) {
	if len(layers) == 0 {
		return 0, errors.New("the map has no fused splats of that; an actor gets them only while it moves in view")
	}
	cloud := splat.Cloud{Splats: func(yield func(splat.Shaded) bool) {
		for _, layer := range layers {
			set, err := layer.Load()
			if failure = cmp.Or(failure, err); err != nil {
				return
			}
			for i := range set.Len {
				if !yield(set.ShadedAt(i).Placed(fileFromBody.Mul(layer.BodyFromSet), 0)) {
					return
				}
			}
		}
	}}
	for _, layer := range layers {
		cloud.Count, cloud.Degree = cloud.Count+layer.Count, max(cloud.Degree, layer.Degree)
	}
	return save(path, cloud, from, &failure)
}
