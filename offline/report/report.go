// Package report writes one self-contained HTML page about a drive, and an index of many such pages.
//
// Every frame gives the page a few numbers. Its scene and its pictures are kept while they fit their budgets,
// and at the worst moments, so that an hour's drive gives a page little larger than a minute's.
package report

import (
	"cmp"
	"math"
	"slices"

	"gswam/offline/replay"
)

const (
	// rankedS is the horizon whose errors are plotted and ranked.
	rankedS = 1
	// lastOutcomeS is how long a scene waits to learn where its bodies went.
	lastOutcomeS = 3
)

// The keys of the series that a Builder makes itself. An error at 1 s is at the frame that made the prediction.
const (
	RangeKey                 = "range"
	EgoErrorKey              = "ego_error"
	EgoConstantVelocityKey   = "ego_constant_velocity"
	ActorErrorKey            = "actor_error"
	ActorConstantVelocityKey = "actor_constant_velocity"
)

// Frame is one frame of the drive, with its scores. Builder.Add keeps its real images for a second, and nothing else.
type Frame struct {
	*replay.Frame
	// Values are what the plots show, by Line.Key.
	Values map[string]float64
	// PSNR ranks the worst pictures; NaN leaves the frame out of them.
	PSNR float64
	// Outcomes are of the earlier predictions whose time has come with this frame.
	Outcomes []Outcome
}

// Outcome is what became of one predicted position.
type Outcome struct {
	// FramesAgo says which frame made the prediction.
	FramesAgo int
	ID        uint32
	DtS       float64
	// Seen is where the body was after DtS, as x and y.
	Seen                      [2]float64
	ErrorM, ConstantVelocityM float64
}

// Builder collects a drive's frames.
type Builder struct {
	timeline  timeline
	tracks    tracks
	album     album
	scenes    sceneSample
	packer    packer
	hasGrid   bool
	reference string // that camera's name
	// recent are the latest frames, oldest first, whose outcomes have not all come.
	recent []*recentFrame

	worstPSNR, worstPaths, longestInvalid ranking
	invalid                               *candidate // the stretch that is still growing, or nil
}

type recentFrame struct {
	shot
	// real has the frame's real images until its errors at rankedS are known, unless the shot has pictures.
	real *replay.Frame
}

// shot is what the page shows of one frame. It may lack pictures.
type shot struct {
	scene    *scene
	pictures *pictures
}

// NewBuilder returns a Builder without frames.
func NewBuilder(plan Plan) *Builder {
	return &Builder{
		timeline: timeline{series: map[string][]float32{}}, tracks: tracks{}, album: newAlbum(plan), scenes: sceneSample{stride: 1},
		worstPSNR: ranking{worse: -1, apartS: momentS}, worstPaths: ranking{worse: +1, apartS: momentS}, longestInvalid: ranking{worse: +1},
	}
}

// Add appends the drive's next frame.
func (b *Builder) Add(frame *Frame) {
	b.resolve(frame.Outcomes)
	now := b.timeline.add(&frame.Record, frame.Values)
	b.tracks.add(now, &frame.Record)
	b.hasGrid, b.reference = b.hasGrid || frame.Grid != nil, cmp.Or(frame.CameraName, b.reference)
	for len(b.recent) > 0 && (now.newEpoch || now.driveS-b.recent[0].scene.at.driveS > lastOutcomeS) {
		b.sealOldest()
	}

	taken := &recentFrame{shot: shot{scene: newScene(frame.Frame, now)}}
	b.recent = append(b.recent, taken)
	due, bad := b.album.due(now.index), b.worstPSNR.admits(frame.PSNR)
	switch {
	case due:
		taken.pictures = b.album.take(frame.Frame, &b.packer)
		b.album.keep(taken.shot)
	case bad: // by the reference camera's predictions, so the others' can go
		light := *frame.Frame
		light.Others = withoutPredictions(frame.Others)
		taken.pictures = b.album.take(&light, &b.packer)
	default:
		taken.real = realImages(frame.Frame)
	}
	if bad {
		b.worstPSNR.add(newCandidate(taken.shot, frame.PSNR))
	}
	b.followInvalid(taken, now)
	for _, r := range b.recent {
		if now.driveS-r.scene.at.driveS > rankedS {
			r.real = nil
		}
	}
}

// pictured returns the frame's shot, with at least its real images.
func (b *Builder) pictured(r *recentFrame) shot {
	if r.pictures == nil && r.real != nil {
		r.pictures = b.album.take(r.real, &b.packer)
	}
	return r.shot
}

// resolve gives outcomes to the frames that made the predictions. The frame that brought them is not yet among the recent ones.
func (b *Builder) resolve(outcomes []Outcome) {
	ranked := make([][]Outcome, len(b.recent))
	for _, o := range outcomes {
		if at := len(b.recent) - o.FramesAgo; at >= 0 {
			b.recent[at].scene.resolve(o)
			if o.DtS == rankedS {
				ranked[at] = append(ranked[at], o)
			}
		}
	}
	for at, group := range ranked {
		if len(group) > 0 {
			b.rankErrors(b.recent[at], group)
		}
	}
}

// rankErrors notes one frame's errors at rankedS.
func (b *Builder) rankErrors(r *recentFrame, outcomes []Outcome) {
	values, worst, actors := map[string]float64{}, outcomes[0], 0.0
	for _, o := range outcomes {
		b.tracks.noteError(r.scene.at, o)
		if o.ErrorM > worst.ErrorM {
			worst = o
		}
		if o.ID == egoID {
			values[EgoErrorKey], values[EgoConstantVelocityKey] = o.ErrorM, o.ConstantVelocityM
			continue
		}
		actors++
		values[ActorErrorKey] += (o.ErrorM - values[ActorErrorKey]) / actors
		values[ActorConstantVelocityKey] += (o.ConstantVelocityM - values[ActorConstantVelocityKey]) / actors
	}
	b.timeline.set(r.scene.at.index, values)
	r.scene.peakM = max(values[EgoErrorKey], values[ActorErrorKey])
	if b.worstPaths.admits(worst.ErrorM) {
		c := newCandidate(b.pictured(r), worst.ErrorM)
		c.Actor, c.Class = &worst.ID, r.scene.body(worst.ID).Class
		b.worstPaths.add(c)
	}
}

// followInvalid starts, extends or ends a stretch of invalid frames. A stretch lasts until the next valid frame.
func (b *Builder) followInvalid(r *recentFrame, now instant) {
	if b.invalid != nil {
		b.invalid.Value = now.driveS - b.invalid.driveS
	}
	if !now.condition.Invalid {
		b.endInvalid()
		return
	}
	if b.invalid == nil {
		b.invalid = newCandidate(b.pictured(r), 0)
	}
	for _, name := range now.condition.Faults {
		if !slices.Contains(b.invalid.Faults, name) {
			b.invalid.Faults = append(b.invalid.Faults, name)
		}
	}
}

func (b *Builder) endInvalid() {
	if b.invalid != nil {
		b.longestInvalid.add(b.invalid)
		b.invalid = nil
	}
}

func (b *Builder) sealOldest() {
	oldest := b.recent[0].scene
	b.recent = slices.Delete(b.recent, 0, 1)
	oldest.seal(&b.packer)
	b.scenes.offer(oldest)
}

// finish ends the drive.
func (b *Builder) finish() {
	b.endInvalid()
	for len(b.recent) > 0 {
		b.sealOldest()
	}
}

func rounded(x, parts float64) float64 { return math.Round(x*parts) / parts }

func hundredths(x float64) float64 { return rounded(x, 100) }
