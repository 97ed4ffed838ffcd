package mapfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"

	"gswam/core/geom"
	"gswam/core/world/place"
	"gswam/core/world/scene"
	"gswam/internal/atomicfile"
)

// Entry is one camera frame for the log.
type Entry struct {
	Number     int
	StampS     float64
	Prediction *scene.Prediction
	// Change is nil for a frame that was withheld from the map.
	Change *scene.Change
	// Lost marks a frame without a valid pose, which is not worth an earlier map.
	Lost bool
	// Planning is kept with the frame as it is. It may be empty.
	Planning []byte
}

// Writer logs a map to a file, which opens with all its whole frames however the writer ends.
// An earlier file at its path stays until the first frame that is not lost has been written.
type Writer struct {
	path    string
	file    *atomicfile.File
	out     *bufio.Writer // keeps its first error
	version uint32
	// standsAlone says that the layers which are on disk are not so in this file.
	standsAlone bool
	written     int64
	codecs      codecs
	zstd        *zstd.Encoder
	payload     []byte

	// The file is in the static scene's frame. These are from the last frame that entered the map.
	mapFromWorld geom.Pose
	submap       uint32
	exposures    []scene.Exposure

	fused    []followed
	archived map[uint64]bool
	reader   reader // of what was archived
}

// Create starts the file at path.
func Create(path string) (*Writer, error) { return create(path, Version) }

// create is Create for a copy of an older map, to which only layers are added. Its readers pass over their extensions.
func create(path string, version uint32) (*Writer, error) {
	file, err := atomicfile.Create(path)
	w := &Writer{path: path, file: file, out: bufio.NewWriterSize(file, 1<<20), version: version, mapFromWorld: geom.Identity(), archived: map[uint64]bool{}}
	if err != nil {
		return nil, w.writeError(err)
	}
	if w.reader.file, err = os.Open(file.Name()); err != nil { // now, since the name will change
		return nil, errors.Join(w.writeError(err), file.Abandon())
	}
	w.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // only an option can be wrong
	w.write(pack(nil, fileHeader{[len(magic)]byte([]byte(magic)), version}))
	_, absent := os.Stat(path)
	if err := w.flush(absent != nil); err != nil {
		return nil, errors.Join(err, file.Abandon())
	}
	return w, nil
}

// Save writes a map of one frame, with the layers that have left memory. It appears at path only when whole.
func Save(path string, e Entry, shelved ...scene.Stored) error {
	// One name serves a whole folder, so the next save reuses what a killed one left.
	unfinished := filepath.Join(filepath.Dir(path), ".unfinished-map")
	w, err := Create(unfinished)
	if err != nil {
		return err
	}
	w.path = path
	defer os.Remove(unfinished)
	w.standsAlone = true
	if err := cmp.Or(w.Add(e), w.addAll(shelved), w.Close()); err != nil {
		return err
	}
	return w.writeError(os.Rename(unfinished, path))
}

// flush hands the frames so far to the system, where they outlive the process, and may give them the map's name.
func (w *Writer) flush(publish bool) error {
	err := w.out.Flush()
	if err == nil && publish && !w.file.Published() {
		err = w.file.Sync()
		if err == nil {
			err = w.file.Publish()
		}
	}
	return w.writeError(err)
}

// Add logs one frame.
func (w *Writer) Add(e Entry) error {
	var bodies []scene.Body
	var ended []uint64
	if c := e.Change; c != nil {
		bodies, ended = c.Bodies, c.Ended
		w.mapFromWorld, w.submap, w.exposures = c.MapFromWorld(), c.Submap, c.Exposures
		w.addChange(c, e.Prediction.Cameras())
	}
	if len(e.Planning) > 0 {
		w.record(planningRecord, nil, w.zstd.EncodeAll(e.Planning, nil))
	}
	c, trajectory := e.Prediction.Camera, w.inMap(e.Prediction.CameraTrajectory)
	description := frameDescription{
		Number: int64(e.Number), StampS: e.StampS, FramePeriodS: e.Prediction.FramePeriodS, Withheld: e.Change == nil, Reset: e.Change != nil && e.Change.Reset,
		Width: uint32(c.Width), Height: uint32(c.Height), Fx: c.Fx, Fy: c.Fy, Cx: c.Cx, Cy: c.Cy,
		WorldFromCamera: trajectory[0].Pose, Ended: uint32(len(ended)), Waypoints: uint32(len(trajectory)),
	}
	w.payload = pack(w.payload[:0], trajectory)
	for _, actor := range e.Prediction.Actors {
		if i := slices.IndexFunc(bodies, func(b scene.Body) bool { return b.ID == actor.ID }); i >= 0 {
			description.Actors++
			about := actorDescription{actor.ID, uint32(len(actor.Trajectory)), actor.SizeM, w.mapFromWorld.Mul(bodies[i].WorldFromBody)}
			w.payload = pack(w.payload, about, w.inMap(actor.Trajectory))
		}
	}
	w.record(frameRecord, w.appendCameras(pack(nil, description, ended), e.Prediction.Cameras()), w.zstd.EncodeAll(w.payload, nil))
	return w.flush(!e.Lost)
}

func (w *Writer) inMap(trajectory geom.Trajectory) []geom.Waypoint {
	moved := slices.Clone(trajectory)
	for i := range moved {
		moved[i].Pose = w.mapFromWorld.Mul(moved[i].Pose)
	}
	return moved
}

func (w *Writer) appendCameras(description []byte, cameras []scene.RigCamera) []byte {
	description = pack(description, frameExtension{w.submap, uint32(len(cameras))})
	for i, c := range cameras {
		var e scene.Exposure
		if i < len(w.exposures) {
			e = w.exposures[i]
		}
		description = append(pack(description, cameraDescription{
			uint32(c.Camera.Width), uint32(c.Camera.Height), uint32(len(c.Name)), c.Camera.Fx, c.Camera.Fy, c.Camera.Cx, c.Camera.Cy,
			c.ReferenceFromCamera, c.OffsetS, e.StampS, e.BrighteningPerS, e.Gain,
		}), c.Name...)
	}
	return description
}

func (w *Writer) addChange(change *scene.Change, cameras []scene.RigCamera) {
	if change.Link != nil {
		w.record(linkRecord, pack(nil, *change.Link), nil)
	}
	for _, layer := range change.Born {
		w.addSplats(layer, cameras)
	}
	for _, remnant := range change.Remnants {
		w.addLayer(remnant.Layer, remnant.ParentID, freeCoding, w.zstd.EncodeAll(pack(nil, remnant.Lanes), nil))
	}
	w.followFused(change)
	w.addPlaces(change.Places)
}

func (w *Writer) addPlaces(places []*place.Place) {
	for _, p := range places {
		w.record(placeRecord, pack(nil, placeDescription{p.Submap, uint32(len(p.Features)), p.MapFromCamera}), pack(nil, p.Thumbnail, p.Features))
	}
}

// addSplats writes a layer in the smallest coding that fits it. cameras are the rig that saw a surface.
func (w *Writer) addSplats(l *scene.Layer, cameras []scene.RigCamera) *storedLayer {
	if w.version > 1 && l.OnSurface() && l.Camera < len(cameras) {
		var onGrid bool
		if w.payload, onGrid = w.codecs.grid.encode(w.payload[:0], l.Splats, cameras[l.Camera].Camera); onGrid {
			return w.addLayer(l, 0, gridCoding, w.payload)
		}
	}
	w.payload = w.codecs.free.encode(w.payload[:0], l.Splats)
	if l.Splats.Harmonics != nil {
		return w.addLayer(l, 0, harmonicCoding, w.payload)
	}
	return w.addLayer(l, 0, freeCoding, w.payload)
}

func (w *Writer) addLayer(l *scene.Layer, parentID uint64, c coding, payload []byte) *storedLayer {
	stored := &storedLayer{
		layerDescription: layerDescription{l.ID, parentID, l.BodyID, uint32(l.Splats.Len), l.BodyFromSet, l.BornS, l.SeenUntilS, l.Bounds},
		layerExtension:   layerExtension{l.Submap, uint32(l.Camera), c},
	}
	stored.payload = w.record(layerRecord, pack(nil, stored.layerDescription, stored.layerExtension), payload)
	return stored
}

// record returns where the payload is. It leaves it to the next flush to report a failure.
func (w *Writer) record(kind recordKind, description, payload []byte) extent {
	header := recordHeader{kind, uint32(len(description)), uint32(len(payload)), crc32.Checksum(description, checksums), crc32.Checksum(payload, checksums)}
	start := w.written
	w.write(append(pack(nil, header), description...))
	w.write(payload)
	return extent{start, w.written - int64(len(payload)), header.PayloadBytes, header.PayloadCRC}
}

func (w *Writer) write(data []byte) {
	_, _ = w.out.Write(data)
	w.written += int64(len(data))
}

// Close ends the file. If it never took the place of an earlier one, it is removed.
func (w *Writer) Close() error {
	for i := range w.fused {
		w.save(&w.fused[i])
	}
	_ = w.reader.file.Close() // it was only read
	w.record(endRecord, nil, nil)
	if !w.file.Published() {
		return w.writeError(cmp.Or(w.out.Flush(), w.file.Abandon()))
	}
	return w.writeError(cmp.Or(w.out.Flush(), w.file.Sync(), w.file.Commit()))
}

// writeError names the map, not the temporary file that it began as.
func (w *Writer) writeError(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = &fs.PathError{Op: inPath.Op, Path: w.path, Err: inPath.Err}
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the map: %w", err)
}

// pack appends values, which all have a fixed size.
func pack(buffer []byte, values ...any) []byte {
	for _, value := range values {
		var err error
		if buffer, err = binary.Append(buffer, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return buffer
}
