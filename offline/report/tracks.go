package report

import (
	"encoding/binary"
	"fmt"

	"gswam/offline/replay/actorlog"
)

const egoID = 0

// tracks holds each body that has moved, by epoch and id.
type tracks map[trackKey]*track

type trackKey struct {
	epoch int
	id    uint32
}

func (k trackKey) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d/%d", k.epoch, k.id), nil }

// track is a body from the frame in which it first moved.
type track struct {
	Class string `json:"class"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	// Errors has two little-endian uint16 for each frame from First on: the error at rankedS and that of constant velocity, in centimetres.
	Errors []byte `json:"errors"`
}

// unscored stands for an error in a frame that has none.
const unscored = 0xffff

func (t tracks) add(now instant, record *actorlog.Record) {
	for _, body := range record.Bodies() {
		key := trackKey{now.epoch, body.ID}
		if t[key] == nil && body.Moving {
			t[key] = &track{First: now.index, Errors: []byte{}}
		}
		if known := t[key]; known != nil {
			known.Class, known.Last = body.Class, now.index
		}
	}
}

func (t tracks) noteError(made instant, o Outcome) {
	known := t[trackKey{made.epoch, o.ID}]
	for len(known.Errors) < 4*(made.index-known.First) {
		known.Errors = binary.LittleEndian.AppendUint16(known.Errors, unscored)
	}
	for _, errorM := range []float64{o.ErrorM, o.ConstantVelocityM} {
		known.Errors = binary.LittleEndian.AppendUint16(known.Errors, uint16(min(100*errorM+0.5, unscored-1)))
	}
}
