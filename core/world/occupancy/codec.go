package occupancy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

// The types below are how a map file keeps a frame's grid and traffic: little-endian, field by field.
// The header is followed by a State for each cell, then by the ego and each actor, with their waypoints.
type storedHeader struct {
	StampS, GroundZ, CellM float64
	Left, Bottom           int64
	Side, Actors           uint32
}

type storedActor struct {
	Track
	Waypoints uint32
}

var errDamaged = errors.New("the grid in the map is damaged")

// Encode returns what what-if queries need of a frame. Standing actors are stored with the boxes that queries use.
func Encode(m *Map, traffic Traffic) []byte {
	actors := []Actor{traffic.Ego}
	for _, a := range traffic.Actors {
		if a, exists := m.trimmed(a); exists {
			actors = append(actors, a)
		}
	}
	header := storedHeader{m.StampS, m.GroundZ, m.CellM, int64(m.Left), int64(m.Bottom), uint32(m.Side), uint32(len(actors) - 1)}
	data, _ := binary.Append(make([]byte, 0, 2*len(m.cells)), binary.LittleEndian, header) // Only a type of no fixed size fails.
	for _, c := range m.cells {
		data = append(data, byte(c.state()))
	}
	for _, a := range actors {
		data, _ = binary.Append(data, binary.LittleEndian, storedActor{a.Track, uint32(len(a.Path))})
		for _, w := range a.Path {
			for _, value := range [...]float64{w.TimeS, w.X - m.Corner().X, w.Y - m.Corner().Y, w.YawRad, w.XX, w.XY, w.YY} {
				data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
			}
		}
	}
	return data
}

// Decode is the inverse of Encode. The cells have their states, and no ages or marks.
func Decode(data []byte) (*Map, Traffic, error) {
	in := bytes.NewReader(data)
	var h storedHeader
	if binary.Read(in, binary.LittleEndian, &h) != nil || h.Side < 2 || uint64(h.Side)*uint64(h.Side) > uint64(in.Len()) || !(h.CellM >= 0.02) {
		return nil, Traffic{}, errDamaged
	}
	m := &Map{Window: Window{h.CellM, int(h.Left), int(h.Bottom), int(h.Side)}, StampS: h.StampS, GroundZ: h.GroundZ, cells: make([]cell, h.Side*h.Side)}
	for at := range m.cells {
		state, _ := in.ReadByte()
		m.cells[at].seenS = float32(math.Inf(-1))
		switch State(state) {
		case Free:
			m.cells[at].logOdds = freeLogOdds
		case Occupied:
			m.cells[at].logOdds = solidLogOdds
		}
	}
	var actors []Actor
	for range 1 + int(h.Actors) {
		var a storedActor
		if binary.Read(in, binary.LittleEndian, &a) != nil || a.Waypoints == 0 || int(a.Waypoints) > in.Len()/28 {
			return nil, Traffic{}, errDamaged
		}
		values, path := make([][7]float32, a.Waypoints), make(Path, a.Waypoints)
		_ = binary.Read(in, binary.LittleEndian, values) // Its length has been checked.
		for i, v := range values {
			place := Place{float64(v[1]) + m.Corner().X, float64(v[2]) + m.Corner().Y, float64(v[3])}
			path[i] = Waypoint{float64(v[0]), place, Covariance{float64(v[4]), float64(v[5]), float64(v[6])}}
		}
		actors = append(actors, Actor{a.Track, path})
	}
	return m, Traffic{h.StampS, actors[0], actors[1:]}, nil
}
