package world

import (
	"errors"
	"path/filepath"

	"gswam/core/world/mapfile"
	"gswam/internal/diskspace"
	"gswam/msgs"
)

// keepFreeBytes is room for the frames on their way to the map, and for the logs of other programs.
const keepFreeBytes = 16 << 20

// recorder writes the map file on a goroutine of its own.
type recorder struct {
	path    string
	entries chan mapfile.Entry
	done    chan error
}

func startRecorder(path string) (*recorder, error) {
	const backlog = 2
	writer, err := mapfile.Create(path)
	if err != nil {
		return nil, err
	}
	r := &recorder{path, make(chan mapfile.Entry, backlog), make(chan error)}
	go func() {
		for entry := range r.entries {
			_ = writer.Add(entry) // Close reports the first failure
		}
		r.done <- writer.Close()
	}()
	return r, nil
}

func (r *recorder) close() error {
	close(r.entries)
	return <-r.done
}

func (n *Node) record(stamp msgs.Time, entry mapfile.Entry) {
	entry.Number = n.frames
	n.frames++
	if n.hooks.FrameNumber != nil {
		entry.Number = n.hooks.FrameNumber(stamp)
	}
	if n.recorder == nil {
		return
	}
	if n.service != nil { // a replay watches the disk for all its files
		if full := diskspace.Check(filepath.Dir(n.recorder.path), keepFreeBytes); full != nil {
			n.log.Error("the map's recording has stopped; free some space and restart the node", "cause", errors.Join(full, n.Close()))
			return
		}
	}
	entry.Prediction = entry.Prediction.WithEgoBody()
	n.recorder.entries <- entry
}

// RecordMap writes every later frame to a map file at path, until Close.
func (n *Node) RecordMap(path string) (err error) {
	n.recorder, err = startRecorder(path)
	return err
}

// Close finishes the map file, if there is one.
func (n *Node) Close() error {
	r := n.recorder
	if n.recorder = nil; r == nil {
		return nil
	}
	return r.close()
}
