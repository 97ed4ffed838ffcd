// Package eval scores a replay against what the camera went on to see, and writes its report.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"gswam/models"
	"gswam/offline/replay"
	"gswam/offline/report"
)

// Run replays a job and reports on it with the scores that cost next to nothing: PSNR, and the errors of paths.
//
// If the replay fails or ctx ends, the frames until then still get their report and a summary, beside the error.
// A replay that was mostly invalid is an error too, once all its files are written.
func Run(ctx context.Context, job replay.Job) (*report.Summary, error) {
	s := newScorer(report.NewBuilder(report.Plan{Frames: job.Input.Frames, Predictions: len(job.Settings.World.Horizons), Quick: true}))
	job.Loaded = s.noteModels
	err := replay.Run(ctx, job, s.observe)
	if s.frames == 0 || errors.Is(err, replay.ErrEarlierKept) {
		return nil, err
	}
	result := s.result(job, err)
	summary, err := s.publish(job, result, err)
	return summary, cmp.Or(err, result.Integrity.failure())
}

// Job is a replay to score in full.
type Job struct {
	replay.Job
	// LabelsPath names a KITTI tracking label file, or is empty.
	LabelsPath string
	// Fingerprint is stored with the result.
	Fingerprint string
}

// Evaluate is Run with every score, all drawn frames, and metrics.json.
func Evaluate(ctx context.Context, job Job) (*report.Summary, error) {
	if job.Withhold && job.NoMap {
		return nil, errors.New("withheld frames are drawn from the saved map; leave out --no-map or --withhold")
	}
	if job.LabelsPath != "" && job.Settings.Policy.HorizonS < 1 {
		return nil, errors.New("labels are matched with actors' travel over 1 s; leave out --labels, or raise policy.horizon_s to 1")
	}
	s := newScorer(report.NewBuilder(report.Plan{Frames: job.Input.Frames, Predictions: 2 * len(job.Settings.World.Horizons)})) // at the predicted and the given camera
	s.allMetrics = true
	if job.LabelsPath != "" {
		all, err := readLabels(job.LabelsPath)
		if err != nil {
			return nil, err
		}
		s.groundTruth = newGroundTruth(all)
	}
	if !job.NoMap {
		s.references = &referenceFile{folder: string(job.Out)}
		defer s.references.close()
	}

	metricModels, err := models.Open(job.Settings.Perception.Models, job.Log, models.LPIPS)
	if err != nil {
		return nil, err
	}
	defer metricModels.Close()
	s.lpips = metricModels.For(models.LPIPS)

	driven := &drivenScorer{settings: job.Settings.World.Planning}
	job.DrawGiven, job.Loaded, job.Watch = true, s.noteModels, driven.watch
	err = replay.Run(ctx, job.Job, s.observe)
	if s.frames == 0 || errors.Is(err, replay.ErrEarlierKept) {
		return nil, err
	}
	if flushErr := s.scoreWaiting(0); err == nil {
		err = flushErr
	}
	if err == nil && !job.NoMap {
		err = s.scoreMap(ctx, job.Job)
	}
	result := s.result(job.Job, err)
	result.Scores.set(drivenRow, driven.row())
	result.Fingerprint = job.Fingerprint
	summary, err := s.publish(job.Job, result, err)
	// metrics.json comes last, so that its presence shows that the rest of the folder is complete.
	result.Complete = err == nil
	return summary, cmp.Or(err, writeJSON(job.Out.Path(replay.MetricsFile), result), result.Integrity.failure())
}

// publish writes the report. stopped is why the replay ended early, or nil.
func (s *scorer) publish(job replay.Job, result *Result, stopped error) (*report.Summary, error) {
	summary := s.summarize(filepath.Base(job.Input.Name), result)
	if stopped != nil {
		summary.Notice = fmt.Sprintf("This report is incomplete: %v.", stopped)
	}
	err := s.report.Write(job.Out.Path(replay.ReportFile), summary)
	if errors.Is(stopped, replay.ErrInterrupted) && err == nil {
		stopped = fmt.Errorf("%w after %d frames, which %s holds; run again for the rest", stopped, result.Frames, job.Out)
	}
	return &summary, cmp.Or(stopped, err)
}
