package report

import (
	"bytes"
	"cmp"
	"encoding/json"

	"slices"

	"github.com/klauspost/compress/zlib"

	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
)

const maxSceneBytes = 6 << 20

// scene is what the view from above shows of a frame. Sealing it leaves only file, which is what the page's scripts read.
type scene struct {
	// Bodies are the ego and then the actors, so that an instance id is an index, unless it is actor.EgoBody.
	Bodies []body `json:"bodies"`
	Grid   *grid  `json:"grid,omitempty"`

	at instant
	// peakM is the greater of the frame's plotted errors.
	peakM float64
	file  []byte
}

// body is an actor or the ego, to the centimetre.
type body struct {
	ID       uint32     `json:"id"`
	Class    string     `json:"class"`
	Moving   bool       `json:"moving,omitempty"`
	Hidden   bool       `json:"hidden,omitempty"`
	Position [3]float64 `json:"position"`
	YawRad   float64    `json:"yaw"`
	Size     [3]float64 `json:"size"`
	SpeedMPS float64    `json:"speed"`
	// Predicted holds dt, x, y and the covariance's xx, xy and yy.
	Predicted [][6]float64 `json:"predicted,omitempty"`
	// Seen holds, for the futures whose outcome is known, dt, x, y, the error and that of constant velocity.
	Seen [][5]float64 `json:"seen,omitempty"`
}

// grid is an occupancy grid, whose cell in column i and row j has its corner at (i, j) CellM, turned by YawRad, from Origin.
type grid struct {
	Origin [2]float64 `json:"origin"`
	YawRad float64    `json:"yaw"`
	CellM  float32    `json:"cell"`
	Width  uint32     `json:"width"`
	Height uint32     `json:"height"`
	Runs   []int      `json:"runs"`
}

func newScene(frame *replay.Frame, now instant) *scene {
	s := &scene{at: now}
	for _, actor := range frame.Record.Bodies() {
		s.Bodies = append(s.Bodies, newBody(actor))
	}
	if frame.Grid != nil {
		s.Grid = newGrid(frame.Grid)
	}
	return s
}

func newBody(actor actorlog.Actor) body {
	b := body{
		ID: actor.ID, Class: actor.Class, Moving: actor.Moving, Hidden: actor.Hidden,
		YawRad: rounded(actor.YawRad, 1000), SpeedMPS: rounded(actor.Velocity.Vec3().Norm(), 10),
	}
	for i := range b.Position {
		b.Position[i], b.Size[i] = hundredths(actor.Position[i]), hundredths(actor.Size[i])
	}
	if actor.Moving && !actor.Hidden {
		for _, f := range actor.Futures {
			c := f.Covariance
			b.Predicted = append(b.Predicted, [6]float64{
				hundredths(f.DtS), hundredths(f.Position[0]), hundredths(f.Position[1]), rounded(c[0], 1000), rounded(c[1], 1000), rounded(c[2], 1000),
			})
		}
	}
	return b
}

func newGrid(m *msgs.OccupancyGrid) *grid {
	origin := convert.Pose(m.Info.Origin)
	_, _, yaw := origin.R.Euler()
	return &grid{[2]float64{origin.T.X, origin.T.Y}, yaw, m.Info.Resolution, m.Info.Width, m.Info.Height, runs(m.Data)}
}

// runs returns each run of equal values as the value, then its length.
func runs[T int8 | uint8](values []T) (coded []int) {
	for start, end := 0, 0; start < len(values); start = end {
		for end < len(values) && values[end] == values[start] {
			end++
		}
		coded = append(coded, int(values[start]), end-start)
	}
	return coded
}

func (s *scene) body(id uint32) *body {
	return &s.Bodies[slices.IndexFunc(s.Bodies, func(b body) bool { return b.ID == id })]
}

func (s *scene) resolve(o Outcome) {
	b := s.body(o.ID)
	b.Seen = append(b.Seen, [5]float64{hundredths(o.DtS), hundredths(o.Seen[0]), hundredths(o.Seen[1]), hundredths(o.ErrorM), hundredths(o.ConstantVelocityM)})
}

func (s *scene) seal(p *packer) { s.file, s.Bodies, s.Grid = p.pack(s), nil, nil }

// sceneSample keeps one scene in each stride of frames: that with the largest error, so that a peak in the plot has its scene.
type sceneSample struct {
	stride, bytes int
	kept          []*scene
}

func (s *sceneSample) offer(next *scene) {
	s.keep(next)
	if s.bytes > maxSceneBytes {
		all := s.kept
		*s = sceneSample{stride: 2 * s.stride}
		for _, earlier := range all {
			s.keep(earlier)
		}
	}
}

func (s *sceneSample) keep(next *scene) {
	if last := len(s.kept) - 1; last >= 0 && s.kept[last].at.index/s.stride == next.at.index/s.stride {
		if next.peakM <= s.kept[last].peakM {
			return
		}
		s.bytes, s.kept = s.bytes-len(s.kept[last].file), s.kept[:last]
	}
	s.bytes, s.kept = s.bytes+len(next.file), append(s.kept, next)
}

// packer makes zlib files of JSON, and remembers the first failure.
type packer struct {
	writer *zlib.Writer
	file   bytes.Buffer
	err    error
}

func (p *packer) pack(value any) []byte {
	if p.writer == nil {
		p.writer = zlib.NewWriter(nil)
	}
	p.file.Reset()
	p.writer.Reset(&p.file)
	p.err = cmp.Or(p.err, json.NewEncoder(p.writer).Encode(value), p.writer.Close())
	return bytes.Clone(p.file.Bytes())
}
