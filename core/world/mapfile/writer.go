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

	"gswam/core/geom"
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
}

// Writer logs a map to a file, which opens with all its whole frames however the writer ends.
// An earlier file at its path stays until the first frame that is not lost has been written.
type Writer struct {
	path    string
	file    *atomicfile.File
	out     *bufio.Writer // keeps its first error
	codec   codec
	payload []byte
}

// Create starts the file at path.
func Create(path string) (*Writer, error) {
	file, err := atomicfile.Create(path)
	w := &Writer{path: path, file: file, out: bufio.NewWriterSize(file, 1<<20)}
	if err != nil {
		return nil, w.writeError(err)
	}
	_, _ = w.out.Write(pack(nil, fileHeader{[len(magic)]byte([]byte(magic)), Version}))
	_, absent := os.Stat(path)
	if err := w.flush(absent != nil); err != nil {
		return nil, errors.Join(err, file.Abandon())
	}
	return w, nil
}

// Save writes a map of one frame, which appears at path only when whole.
func Save(path string, e Entry) error {
	// One name serves a whole folder, so the next save reuses what a killed one left.
	unfinished := filepath.Join(filepath.Dir(path), ".unfinished-map")
	w, err := Create(unfinished)
	if err != nil {
		return err
	}
	w.path = path
	defer os.Remove(unfinished)
	if err := cmp.Or(w.Add(e), w.Close()); err != nil {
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
	if e.Change != nil {
		bodies, ended = e.Change.Bodies, e.Change.Ended
		w.addLayers(e.Change)
	}
	c, trajectory := e.Prediction.Camera, e.Prediction.CameraTrajectory
	description := frameDescription{
		Number: int64(e.Number), StampS: e.StampS, FramePeriodS: e.Prediction.FramePeriodS, Withheld: e.Change == nil,
		Width: uint32(c.Width), Height: uint32(c.Height), Fx: c.Fx, Fy: c.Fy, Cx: c.Cx, Cy: c.Cy,
		WorldFromCamera: trajectory[0].Pose, Ended: uint32(len(ended)), Waypoints: uint32(len(trajectory)),
	}
	if e.Change != nil {
		description.BrighteningPerS, description.Reset = e.Change.ExposureOf(0).BrighteningPerS, e.Change.Reset
	}
	w.payload = pack(w.payload[:0], []geom.Waypoint(trajectory))
	for _, actor := range e.Prediction.Actors {
		if i := slices.IndexFunc(bodies, func(b scene.Body) bool { return b.ID == actor.ID }); i >= 0 {
			description.Actors++
			w.payload = pack(w.payload, actorDescription{actor.ID, uint32(len(actor.Trajectory)), actor.SizeM, bodies[i].WorldFromBody}, []geom.Waypoint(actor.Trajectory))
		}
	}
	w.record(frameRecord, pack(nil, description, ended), w.payload)
	return w.flush(!e.Lost)
}

func (w *Writer) addLayers(change *scene.Change) {
	for _, layer := range change.Born {
		w.addBorn(layer)
	}
	for _, remnant := range change.Remnants {
		w.addLayer(remnant.Layer, remnant.ParentID, pack(nil, remnant.Lanes))
	}
}

func (w *Writer) addBorn(l *scene.Layer) {
	w.payload = w.codec.encode(w.payload[:0], l.Splats)
	w.addLayer(l, 0, w.payload)
}

func (w *Writer) addLayer(l *scene.Layer, parentID uint64, payload []byte) {
	description := layerDescription{l.ID, parentID, l.BodyID, uint32(l.Splats.Len), l.BodyFromSet, l.BornS, l.SeenUntilS, l.Bounds}
	w.record(layerRecord, pack(nil, description), payload)
}

// record leaves it to the next flush to report a failure.
func (w *Writer) record(kind recordKind, description, payload []byte) {
	header := recordHeader{kind, uint32(len(description)), uint32(len(payload)), crc32.Checksum(description, checksums), crc32.Checksum(payload, checksums)}
	_, _ = w.out.Write(append(pack(nil, header), description...))
	_, _ = w.out.Write(payload)
}

// Close ends the file. If it never took the place of an earlier one, it is removed.
func (w *Writer) Close() error {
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
