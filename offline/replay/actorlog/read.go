package actorlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

const maxLineBytes = 16 << 20

// Read yields the records of r as their lines arrive, and stops at the first fault.
// Of an actor it needs only the id, position and yaw.
func Read(r io.Reader) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxLineBytes)
		var last *Record
		number := 1
		for ; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			record, err := parse(lines.Bytes())
			if err == nil && last != nil && record.Epoch == last.Epoch && record.StampS <= last.StampS {
				err = fmt.Errorf("its stamp, %g, is not after the last, %g; sort the lines, or raise \"epoch\" where a new drive begins", record.StampS, last.StampS)
			}
			if err != nil {
				yield(nil, fmt.Errorf("line %d: %w", number, err))
				return
			}
			if last = record; !yield(record, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(nil, fmt.Errorf("line %d is over the limit of %d MiB; give one frame a line", number, maxLineBytes>>20))
		case err != nil:
			yield(nil, err)
		case last == nil:
			yield(nil, errors.New("it is empty; give one frame a line, in the form of actors.jsonl"))
		}
	}
}

func parse(line []byte) (*Record, error) {
	// The line is decoded twice, to tell a missing or short field from one of zeros.
	var record Record
	line = wholeNumbers(line)
	var given struct {
		Stamp  *float64
		Camera []float64
		Actors []struct {
			ID, Yaw  *float64
			Position []float64
		}
	}
	if err := json.Unmarshal(line, &record); err != nil {
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is && wrong.Field != "" {
			return nil, fmt.Errorf("%q holds a %s where it needs a %s; see the form of actors.jsonl", wrong.Field, wrong.Value, wrong.Type)
		}
		return nil, fmt.Errorf("%w; give one JSON object a line, in the form of actors.jsonl", err)
	}
	if err := json.Unmarshal(line, &given); err != nil {
		return nil, err
	}
	if given.Stamp == nil || math.Abs(record.StampS) >= math.MaxInt32 {
		return nil, errors.New(`it needs a "stamp", in seconds`)
	}
	if len(given.Camera) != len(record.Camera) || !IsPose(record.Camera) {
		return nil, errors.New(`it needs a "camera": a rotation and a position, as the 12 numbers of a 3x4 matrix by rows`)
	}
	seen := map[uint32]bool{}
	for i, actor := range given.Actors {
		id := record.Actors[i].ID
		if actor.ID == nil || actor.Yaw == nil || len(actor.Position) != len(Vec{}) {
			return nil, fmt.Errorf(`actor %d needs an "id", a "yaw" and a "position" of three numbers`, i+1)
		}
		if seen[id] {
			return nil, fmt.Errorf("two actors have the id %d; give each its own", id)
		}
		seen[id] = true
		for _, p := range slices.AppendSeq([]float64{record.Actors[i].Existence}, maps.Values(record.Actors[i].ClassProbabilities)) {
			if !convert.IsProbability(p) {
				return nil, fmt.Errorf(`actor %d has the probability %g; give "existence" and "class_probabilities" from 0 to 1, or leave them out`, i+1, p)
			}
		}
	}
	return &record, nil
}

// IsPose reports whether the 3x4 matrix is a rotation and a position, to the few digits that a file may keep.
func IsPose(rows [12]float64) bool {
	for i, rigid := range geom.PoseFromRows(rows).Rows() {
		if !(math.Abs(rigid-rows[i]) < 0.02) {
			return false
		}
	}
	return true
}

// Tracks returns what the record knows of the present. The ego is the camera, along its body axes.
func (r *Record) Tracks() *msgs.Tracks {
	tracks := &msgs.Tracks{
		Header: msgs.Header{Stamp: msgs.TimeFromNanos(int64(math.Round(r.StampS * 1e9)))}, Valid: !r.Lost, RangeM: r.RangeM, Faults: r.Faults, Epoch: r.Epoch,
		Ego:           msgs.Actor{Visible: true, Pose: convert.PoseMsg(r.WorldFromCamera().Mul(geom.BodyFromOptical().Inverse()))},
		EgoFromCamera: convert.TransformMsg(geom.BodyFromOptical()),
	}
	for _, a := range r.Actors {
		pose := geom.Pose{R: geom.Euler(0, 0, a.YawRad), T: a.Position.Vec3()}
		actor := msgs.Actor{
			ID: a.ID, Moving: a.Moving, Visible: !a.Hidden, Pose: convert.PoseMsg(pose), Size: convert.VectorMsg(a.Size.Vec3()),
			Twist:     convert.TwistMsg(geom.Twist{Linear: pose.R.Inverse().Apply(a.Velocity.Vec3())}),
			Existence: a.Existence,
		}
		actor.Classification, _ = ClassOf(a.Class)
		for _, name := range slices.Sorted(maps.Keys(a.ClassProbabilities)) {
			class, _ := ClassOf(name)
			actor.ClassProbabilities[class] += a.ClassProbabilities[name]
		}
		tracks.Actors = append(tracks.Actors, actor)
	}
	return tracks
}
