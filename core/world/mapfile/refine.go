package mapfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gswam/core/img"
	"gswam/core/img/metrics"
	"gswam/core/raster"
	"gswam/core/world/fit"
	"gswam/core/world/scene"
)

// minPSNRDB lies between a map's PSNR against its own frame, above 25 dB, and against another drive's, below 15.
const minPSNRDB = 18

// mostWindowPixels bounds the images that the scene is optimised against at once, and so the memory: 280 frames of KITTI's size.
const mostWindowPixels = 1 << 27

// Refiner writes a copy of a map that has been fitted to the images that it came from: the static scene to all of them, and each surface to its own.
type Refiner struct {
	// Steps is how many each image gives to its surface, and to the static scene.
	Steps int
	// Stepped, if not nil, is called after each of those.
	Stepped func()

	source         *Map
	writer         *Writer
	optimiser      fit.Optimiser
	differentiator raster.Differentiator
	surfaces       map[int]*scene.Refiner // by camera

	// How far the copy has come.
	frames, refined int
	copied          int64
	layers          int

	static       []scene.Stored
	window       []*fit.Shot
	windowSubmap uint32
	windowPixels int
}

// Refine starts a refined copy of m at path. It has the same version.
func (m *Map) Refine(path string) (*Refiner, error) {
	writer, err := create(path, m.version)
	r := &Refiner{source: m, writer: writer, optimiser: new(fit.Fitter), surfaces: map[int]*scene.Refiner{}, copied: int64(len(pack(nil, fileHeader{})))}
	if m.version > 1 {
		r.static = m.Fused(scene.StaticID, nil)
	}
	return r, err
}

// FitWith has the splats fitted on another backend.
func (r *Refiner) FitWith(optimiser fit.Optimiser, differentiator raster.Differentiator) {
	r.optimiser, r.differentiator = optimiser, differentiator
}

// Add takes a frame's images, one for each camera, and nil for one that has none. Frames must come in order;
// those that the map does not have, or withheld, are passed over.
func (r *Refiner) Add(ctx context.Context, frameNumber int, images ...*img.RGB) error {
	m := r.source
	ahead := slices.IndexFunc(m.frames[r.frames:], func(f storedFrame) bool { return f.Number == int64(frameNumber) })
	if ahead < 0 || m.frames[r.frames+ahead].Withheld {
		return nil
	}
	moment, err := m.moment(r.frames + ahead)
	if err != nil {
		return err
	}
	if len(images) != len(moment.Cameras) {
		return fmt.Errorf("the map was made from %d cameras, and the recording has %d; give the recording and settings that made it", len(moment.Cameras), len(images))
	}
	if root, _ := m.root(m.frames[moment.mapped].Submap); root != r.windowSubmap || r.windowPixels > mostWindowPixels {
		if err := r.fitWindow(ctx); err != nil {
			return err
		}
		r.windowSubmap = root
	}
	if m.frames[moment.mapped].Reset {
		clear(r.surfaces)
	}
	var fitted []*scene.Layer
	for camera, colour := range images {
		born, err := r.addImage(moment, camera, colour)
		if err != nil {
			return err
		}
		fitted = append(fitted, born...)
	}
	r.refined++
	return r.copyUntil(moment.mapped+1, fitted, moment.Cameras)
}

// addImage adds an image to the window, and returns the surface that was made from it, fitted.
func (r *Refiner) addImage(moment *Moment, camera int, colour *img.RGB) (born []*scene.Layer, err error) {
	m, request := r.source, moment.RequestFor(camera, 0)
	if frame := &m.frames[moment.mapped]; colour == nil || frame.exposures[camera].StampS != frame.StampS+request.AheadS {
		return nil, nil // the map has nothing of it
	}
	if c := request.Camera; c.Width != colour.Width || c.Height != colour.Height {
		return nil, fmt.Errorf("the map was made from %dx%d images, and these are %dx%d; give the recording and settings that made it", c.Width, c.Height, colour.Width, colour.Height)
	}
	snapshot, err := m.snapshot(moment, &request, (*storedLayer).onSurface)
	if err != nil {
		return nil, err
	}
	for _, body := range snapshot.Bodies {
		for _, layer := range body.Layers {
			if layer.BornS != snapshot.StampS+request.AheadS {
				continue
			}
			born = append(born, layer)
			if body.ID == scene.StaticID {
				request.WorldFromCamera = layer.BodyFromSet
			}
		}
	}
	drawn := m.renderer.Render(snapshot, request)
	if metrics.PSNR(drawn.Colour, colour) < minPSNRDB {
		return nil, fmt.Errorf("frame %d of the map does not look like that of the recording; give the recording that made it", moment.Number)
	}
	if r.static != nil {
		_, pose := m.placed(snapshot.Submap, request.WorldFromCamera)
		kept := &img.RGB{Width: colour.Width, Height: colour.Height, Pix: slices.Clone(colour.Pix)}
		r.window = append(r.window, &fit.Shot{Camera: request.Camera, SceneFromCamera: pose, Colour: kept, Hidden: nearActors(drawn)})
		r.windowPixels += colour.Width * colour.Height
	}
	// As the bodies stood when this camera fired.
	snapshot.StampS += request.AheadS
	for i, body := range snapshot.Bodies {
		if move, moved := request.Moves[body.ID]; moved {
			snapshot.Bodies[i].WorldFromBody = move.Mul(body.WorldFromBody)
		}
	}
	if r.surfaces[camera] == nil {
		r.surfaces[camera] = &scene.Refiner{Optimiser: r.optimiser, CameraIndex: camera}
	}
	r.surfaces[camera].Refine(snapshot, born, request.Camera, request.WorldFromCamera, colour, r.Steps)
	return born, nil
}

// nearActors marks the squares of pixels in which an actor shows, and their neighbours.
func nearActors(drawn *scene.Rendering) []bool {
	const side = 4
	width, height := drawn.Colour.Width, drawn.Colour.Height
	near := make([]bool, width*height)
	for y := 0; y < height; y += side {
		for x := 0; x < width; x += side {
			for row := max(0, y-side); drawn.Actor[y*width+x] != scene.StaticID && row <= min(y+side, height-1); row++ {
				for column := max(0, x-side); column <= min(x+side, width-1); column++ {
					near[row*width+column] = true
				}
			}
		}
	}
	return near
}

// fitWindow optimises the static layers that the window's images may show, and writes them.
func (r *Refiner) fitWindow(ctx context.Context) error {
	const reachM = 150
	whole := fit.Scene{Trainer: fit.Trainer{Backend: r.differentiator}, Shots: r.window, Stepped: r.Stepped}
	r.window, r.windowPixels = nil, 0
	var shown []*scene.Stored
	for i := range r.static {
		layer := &r.static[i]
		patch, seen := &fit.Patch{SceneFromSet: layer.BodyFromSet}, false
		for _, shot := range whole.Shots {
			cameraFromSet := shot.SceneFromCamera.Inverse().Mul(layer.BodyFromSet)
			if layer.Submap == r.windowSubmap && layer.Count > 0 && cameraFromSet.T.Norm() < reachM && layer.Bounds.InView(shot.Camera, cameraFromSet) {
				shot.Patches, seen = append(shot.Patches, patch), true
			}
		}
		if seen {
			var err error
			if patch.Splats, err = layer.Load(); err != nil {
				return err
			}
			whole.Patches, shown = append(whole.Patches, patch), append(shown, layer)
		}
	}
	whole.Fit(ctx, r.Steps)
	for i, layer := range shown {
		if splats := whole.Patches[i].Splats; splats.Len > 0 {
			layer.Layer = *layer.WithSplats(splats)
			if layer.Load, layer.Splats = r.writer.Archive(&layer.Layer), nil; layer.Load == nil {
				return cmp.Or(r.writer.flush(false), errors.New("cannot read the refined map back"))
			}
		} else {
			layer.Count = 0
		}
	}
	return nil
}

// Refined counts the frames that have been fitted.
func (r *Refiner) Refined() int { return r.refined }

// RemainingBytes returns about how much Close would still have to write.
func (r *Refiner) RemainingBytes() (bytes int64) {
	const refinedBytesPerSplat = 20
	for _, layer := range r.static {
		bytes += refinedBytesPerSplat * int64(layer.Count)
	}
	if frames := r.source.frames; len(frames) > 0 {
		bytes += max(0, frames[len(frames)-1].payload.end()-r.copied)
	}
	return bytes
}

// Close optimises the scene against the last images, unless ctx has ended, copies what was not refined, and ends the file.
// If nothing was refined, it leaves an earlier file as it was.
func (r *Refiner) Close(ctx context.Context) error {
	if r.refined == 0 {
		return errors.Join(errors.New("the map has none of the recording's frames; give the recording that made it"), r.writer.file.Abandon())
	}
	// The copy is made whole first, so that a kill during the long fit loses no frame.
	err := r.copyUntil(len(r.source.frames), nil, nil)
	if err == nil {
		err = r.copyTo(r.source.end, nil, nil)
	}
	if err != nil {
		return errors.Join(err, r.writer.file.Abandon())
	}
	return cmp.Or(r.writer.flush(true), r.fitWindow(ctx), r.writer.Close())
}

// copyUntil copies the records of the frames before end.
func (r *Refiner) copyUntil(end int, fitted []*scene.Layer, cameras []scene.RigCamera) error {
	r.frames = end
	return cmp.Or(r.copyTo(r.source.frames[end-1].payload.end(), fitted, cameras), r.writer.flush(true))
}

// copyTo copies the source up to an offset, with the splats of fitted in place of the stored ones.
// It leaves out the static layers that have been written already, refined.
func (r *Refiner) copyTo(offset int64, fitted []*scene.Layer, cameras []scene.RigCamera) error {
	m := r.source
	for ; r.layers < len(m.layers) && m.layers[r.layers].payload.end() <= offset; r.layers++ {
		stored := m.layers[r.layers]
		i := slices.IndexFunc(fitted, func(l *scene.Layer) bool { return l.ID == stored.ID })
		if i < 0 && !r.writer.archived[stored.ID] {
			continue
		}
		if err := r.copyBytes(stored.payload.record); err != nil {
			return err
		}
		if r.copied = stored.payload.end(); i >= 0 {
			r.writer.addSplats(fitted[i], cameras)
		}
	}
	return r.copyBytes(offset)
}

func (r *Refiner) copyBytes(offset int64) error {
	count, err := io.Copy(r.writer.out, io.NewSectionReader(r.source.file, r.copied, max(0, offset-r.copied)))
	r.copied, r.writer.written = r.copied+count, r.writer.written+count
	return r.writer.writeError(err)
}
