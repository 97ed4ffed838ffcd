package world

import (
	"errors"
	"path/filepath"

	"gswam/core/splat"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/internal/diskspace"
)

// keepFreeBytes is room for the frames on their way to the map, and for the logs of other programs.
const keepFreeBytes = 16 << 20

// recorder writes the map file on a goroutine of its own.
type recorder struct {
	path string
	jobs chan func(*mapfile.Writer)
	done chan error
}

// startRecorder starts a map that has all of an earlier one, unless that is nil.
func startRecorder(path string, earlier *startMap) (*recorder, error) {
	const backlog = 2
	writer, err := mapfile.Create(path)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		if err := writer.Include(earlier.file); err != nil {
			return nil, errors.Join(err, writer.Close())
		}
	}
	r := &recorder{path, make(chan func(*mapfile.Writer), backlog), make(chan error)}
	go func() {
		for job := range r.jobs {
			job(writer)
		}
		r.done <- writer.Close()
	}()
	return r, nil
}

// archive implements scene.Archive. It waits for the frames before it, so that a replay does not depend on timing.
func (r *recorder) archive(layer *scene.Layer) func() (*splat.Set, error) {
	load := make(chan func() (*splat.Set, error))
	r.jobs <- func(w *mapfile.Writer) { load <- w.Archive(layer) }
	return <-load
}

func (r *recorder) close() error {
	close(r.jobs)
	return <-r.done
}

// entryOf returns a frame for a map file.
func entryOf(f *Forecast, change *scene.Change) mapfile.Entry {
	return mapfile.Entry{StampS: f.Snapshot.StampS, Prediction: f.Prediction.WithEgoBody(), Change: change, Planning: f.Plan.Bytes()}
}

func (n *Node) record(f *Forecast, change *scene.Change) {
	if n.recorder == nil {
		return
	}
	if n.service != nil { // a replay watches the disk for all its files
		if full := diskspace.Check(filepath.Dir(n.recorder.path), keepFreeBytes); full != nil {
			n.log.Error("the map's recording has stopped; free some space and restart the node", "cause", errors.Join(full, n.stopRecording()))
			return
		}
	}
	entry := entryOf(f, change)
	entry.Number, entry.Lost = n.frameNumber, !f.Actions.Valid
	n.recorder.jobs <- func(w *mapfile.Writer) { _ = w.Add(entry) } // Close reports the first failure
}

// RecordMap writes every later frame to a map file at path, until Close. What leaves memory goes there too.
func (n *Node) RecordMap(path string) (err error) {
	if n.recorder, err = startRecorder(path, n.startMap); err == nil {
		n.world.ArchiveWith(n.recorder.archive)
	}
	return err
}

func (n *Node) stopRecording() error {
	r := n.recorder
	if n.recorder = nil; r == nil {
		return nil
	}
	n.world.ArchiveWith(nil)
	return r.close()
}

// Close finishes the map file, if there is one.
func (n *Node) Close() error {
	err := n.stopRecording()
	if n.warnIfNeverLocated(); n.startMap != nil {
		_ = n.startMap.file.Close() // it was only read
	}
	return err
}
