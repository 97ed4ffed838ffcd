package eval

import (
	"math"
	"path"
	"runtime/metrics"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	imagemetrics "gswam/core/img/metrics"
	"gswam/models"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
	"gswam/offline/report"
)

// scorer takes a replay's frames in order, sums their scores and feeds the report.
type scorer struct {
	report      *report.Builder
	allMetrics  bool            // measure more than PSNR
	groundTruth *groundTruth    // nil without labels
	references  *referenceFile  // nil unless the saved map is to be scored
	lpips       *models.Network // nil without that model
	networks    string          // the models that perception uses

	waiting    []*replay.Frame // held until the later poses are known that tell which labels move
	pathScorer pathScorer
	images     map[string]imageScore
	paths      map[string]pathScore
	horizons   []int
	cameraName string       // of the reference camera in a surround rig
	others     []string     // the names of its other cameras
	unmapped   map[int]bool // the frames that stayed out of the map, being invalid or without an image, by number
	integrity  integrityTally

	frames, widthPx, heightPx int
	last                      *actorlog.Record
	durationS, distanceM      float64
	started                   time.Time
	elapsed                   time.Duration
	toActionsMS, toFuturesMS  []float64
	peakMemoryMB              float64
}

func newScorer(builder *report.Builder) *scorer {
	return &scorer{report: builder, images: map[string]imageScore{}, paths: map[string]pathScore{}, unmapped: map[int]bool{}, started: time.Now()}
}

func (s *scorer) noteModels(set *models.Set) { s.networks = set.String() }

func (s *scorer) observe(frame *replay.Frame) error {
	// A pointer into the frame would keep its images alive.
	record := new(frame.Record)
	if s.last != nil && s.last.Epoch == record.Epoch {
		s.durationS += record.StampS - s.last.StampS
		s.distanceM += record.Ego().Position.Vec3().Sub(s.last.Ego().Position.Vec3()).Norm()
	}
	// An epoch's first frame lacks a velocity, but its pose is the origin and cannot be lost.
	startsEpoch := s.last == nil || s.last.Epoch != record.Epoch
	if record.Lost && !startsEpoch {
		s.unmapped[record.Frame] = true
	}
	s.integrity.add(record, startsEpoch)
	s.frames++
	s.last, s.elapsed = record, time.Since(s.started)
	s.widthPx, s.heightPx = frame.Real.Width, frame.Real.Height
	s.waiting = append(s.waiting, frame)
	if s.groundTruth == nil {
		return s.scoreWaiting(0)
	}
	if !s.unmapped[record.Frame] {
		s.groundTruth.add(record)
	}
	return s.scoreWaiting(motionFrames)
}

// scoreWaiting scores all but the last keep frames.
func (s *scorer) scoreWaiting(keep int) error {
	for len(s.waiting) > keep {
		frame := s.waiting[0]
		s.waiting = slices.Delete(s.waiting, 0, 1)
		if err := s.score(frame); err != nil {
			return err
		}
	}
	return nil
}

func (s *scorer) score(frame *replay.Frame) error {
	record := new(frame.Record)
	shown := report.Frame{Frame: frame, Values: s.measureSpeed(frame), PSNR: math.NaN()}
	if frame.Stale { // It has no image to set against the map's.
		s.unmapped[record.Frame] = true
	}
	actual := s.reference(frame)
	if s.references != nil {
		if err := s.references.write(actual); err != nil {
			return err
		}
	}
	predictions := frame.Predictions
	if record.Lost { // Neither its image nor its pose can be trusted as the truth.
		predictions = nil
	}
	for name, score := range actual.scorePredictions(predictions) {
		s.images[name] = s.images[name].add(score)
		shown.Values[name] = score.psnr.Value()
	}
	s.scoreOthers(frame)
	if s.lpips != nil && s.lpips.Err() != nil {
		return s.lpips.Err()
	}
	var paths map[string]pathScore
	paths, shown.Outcomes = s.pathScorer.score(record)
	for name, score := range paths {
		s.paths[name] = s.paths[name].add(score)
	}
	for _, p := range frame.Predictions {
		if at, known := slices.BinarySearch(s.horizons, p.Horizon); !known {
			s.horizons = slices.Insert(s.horizons, at, p.Horizon)
		}
		if psnr, scored := shown.Values[replay.AtHorizon(replay.Predicted, p.Horizon)]; scored && p.Horizon == s.horizons[0] {
			shown.PSNR = psnr
		}
	}
	s.report.Add(&shown)
	return nil
}

func (s *scorer) reference(frame *replay.Frame) *reference {
	actual := &reference{Number: frame.Record.Frame, Real: frame.Real}
	if !s.allMetrics {
		return actual
	}
	actual.lpips = s.lpips
	actual.Edges = imagemetrics.EdgeStrength(frame.Real)
	if s.groundTruth == nil {
		actual.Moving = trackedMovers(frame)
	} else {
		zoom := float64(frame.Real.Width) / float64(frame.RecordedWidthPx)
		actual.Moving = s.groundTruth.movingMask(actual.Number, frame.Real.Width, frame.Real.Height, zoom)
	}
	return actual
}

// measureSpeed returns the frame's values for the plots of latency and memory.
func (s *scorer) measureSpeed(frame *replay.Frame) map[string]float64 {
	toActionsMS, toFuturesMS, memoryMB := 1e3*frame.ToActions.Seconds(), 1e3*frame.ToFutures.Seconds(), heldMemoryMB()
	s.toActionsMS, s.toFuturesMS = append(s.toActionsMS, toActionsMS), append(s.toFuturesMS, toFuturesMS)
	s.peakMemoryMB = max(s.peakMemoryMB, memoryMB)
	return map[string]float64{toActionsLine: toActionsMS, toFuturesLine: toFuturesMS, memoryLine: memoryMB}
}

// heldMemoryMB returns what the Go runtime holds of the system's memory.
func heldMemoryMB() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) / 1e6
}

// result returns the scores so far. stopped is why the replay ended early, or nil.
func (s *scorer) result(job replay.Job, stopped error) *Result {
	result := &Result{Input: job.Input.Name, Complete: stopped == nil, Frames: s.frames, Models: s.networks, MovingFrom: "tracks", Scores: Scores{}}
	result.Integrity, result.Worst = s.integrity.result(), s.report.Worst()
	byKind := map[string][]Row{}
	for _, name := range sortedKeys(s.images) {
		result.Scores.set(name, s.images[name].row())
		if kind := path.Dir(name); kind != "." {
			byKind[kind] = append(byKind[kind], result.Scores[name])
		}
	}
	for kind, rows := range byKind {
		result.Scores.set(kind, meanRow(rows))
	}
	s.addRigMeans(result.Scores)
	for name, score := range s.paths {
		result.Scores.set(name, score.row())
	}
	if s.groundTruth != nil {
		result.MovingFrom = "labels"
		result.Scores.set(labelsRow, s.groundTruth.row())
		result.Scores.set(roadUsersRow, s.groundTruth.roadUserRow())
	}
	result.Scores.set(speedRow, Row{
		rateKey:          float64(s.frames) / s.elapsed.Seconds(),
		toActionsKey:     quantile(s.toActionsMS, 0.5),
		toActionsTailKey: quantile(s.toActionsMS, 0.99),
		toFuturesKey:     quantile(s.toFuturesMS, 0.5),
		memoryKey:        s.peakMemoryMB,
	})
	return result
}

func quantile(values []float64, share float64) float64 {
	return stat.Quantile(share, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}
