package report

import (
	"encoding/binary"
	"math"
	"slices"

	"gswam/core/fault"
	"gswam/offline/replay/actorlog"
)

// timeline holds the numbers that every frame has.
type timeline struct {
	frames int
	// series are NaN, or too short, where a frame has no value.
	series map[string][]float32
	// conditions are the distinct ones, which the series "condition" indexes.
	conditions []condition
	// origin is taken from the route's x and y, which in a map's frame are too large for a float32.
	origin [2]float64

	last       instant
	lastStampS float64
	lastEpoch  uint32
}

// instant is a frame's place in the drive.
type instant struct {
	index, number int
	// driveS is the time since the first frame. It stands still where the stamps go back.
	driveS float64
	// epoch counts from zero.
	epoch     int
	newEpoch  bool
	condition condition
}

// condition is what is wrong with a frame, if anything. The first frames of an epoch are starting, and not invalid.
type condition struct {
	Starting bool     `json:"starting"`
	Invalid  bool     `json:"invalid"`
	Faults   []string `json:"faults"`
}

func (t *timeline) add(record *actorlog.Record, values map[string]float64) instant {
	now, ego := instant{index: t.frames, number: record.Frame}, record.Ego().Position
	if t.frames == 0 {
		t.origin = [2]float64{ego[0], ego[1]}
	} else {
		now.driveS, now.epoch = t.last.driveS+max(0, record.StampS-t.lastStampS), t.last.epoch
		if now.newEpoch = record.Epoch != t.lastEpoch; now.newEpoch {
			now.epoch++
		}
	}
	starting := record.Lost && (t.frames == 0 || now.newEpoch || slices.Contains(record.Faults, string(fault.Starting)))
	now.condition = condition{
		Starting: starting, Invalid: record.Lost && !starting,
		Faults: slices.DeleteFunc(append([]string{}, record.Faults...), func(name string) bool { return name == string(fault.Starting) }),
	}
	t.set(now.index, values)
	t.set(now.index, map[string]float64{
		"frame": float64(record.Frame), "time": now.driveS, "epoch": float64(now.epoch), "condition": float64(t.indexOf(now.condition)),
		"x": ego[0] - t.origin[0], "y": ego[1] - t.origin[1], RangeKey: record.RangeM,
	})
	t.frames, t.last, t.lastStampS, t.lastEpoch = t.frames+1, now, record.StampS, record.Epoch
	return now
}

func (t *timeline) indexOf(c condition) int {
	at := slices.IndexFunc(t.conditions, func(known condition) bool {
		return known.Starting == c.Starting && known.Invalid == c.Invalid && slices.Equal(known.Faults, c.Faults)
	})
	if at < 0 {
		at, t.conditions = len(t.conditions), append(t.conditions, c)
	}
	return at
}

func (t *timeline) set(index int, values map[string]float64) {
	for key, value := range values {
		t.series[key] = setAt(t.series[key], index, value)
	}
}

func setAt(series []float32, index int, value float64) []float32 {
	for len(series) <= index {
		series = append(series, float32(math.NaN()))
	}
	series[index] = float32(value)
	return series
}

// floatBytes returns a series as the page's scripts read it.
func floatBytes(series []float32) []byte {
	bytes := make([]byte, 0, 4*len(series))
	for _, value := range series {
		bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(value))
	}
	return bytes
}
