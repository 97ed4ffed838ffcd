// Package replay feeds a recording through the same nodes that run live, and writes the output folder.
//
// The bus runs in lockstep: reading, perception, the world node and the writing of results overlap,
// yet no frame is dropped and no result depends on timing.
package replay

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/schollz/progressbar/v3"

	"gswam/core/img"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/models"
	"gswam/nodes/suite"
	"gswam/nodes/world"
)

// ErrInterrupted is returned when the context ends a replay.
var ErrInterrupted = errors.New("interrupted")

// Job is one replay.
type Job struct {
	Input    Input
	Out      Folder
	Settings suite.Settings
	Choices
	// DrawGiven also draws each prediction at the camera later measured, and saves both for every frame that came.
	DrawGiven bool
	Log       *slog.Logger
	// Loaded, if not nil, is called with perception's networks before the first frame.
	Loaded func(*models.Set)
	// Progress receives a progress bar.
	Progress io.Writer
	// Watch, if not nil, sees the world node's map and predictions after each frame.
	Watch func(*world.Forecast)
}

// Choices say what goes into the output folder.
type Choices struct {
	// Record holds patterns, as path.Match takes them, for the topics of predictions.mcap; "all" matches every one.
	Record []string
	NoMap  bool
	// SaveFrames saves every prediction, those past the last frame too.
	SaveFrames bool
	// NoFrames saves no PNG file, whatever else is asked.
	NoFrames bool
	// Withhold keeps the frames for which IsWithheld is true out of the map.
	Withhold bool
}

// Run replays the job and calls observe with each frame in turn, on one goroutine.
// Whatever ends it, the files hold whole frames and are properly closed. They replace an earlier run's at the
// first valid frame; after ErrEarlierKept, or without a frame, the caller must add none.
func Run(ctx context.Context, job Job, observe func(*Frame) error) error {
	p, err := newPipeline(ctx, job)
	if err != nil {
		return err
	}
	if job.Loaded != nil {
		job.Loaded(p.perception.Models())
	}
	bar := newBar(job, "replaying", job.Input.Frames)
	defer bar.Clear() //nolint:errcheck // The bar is decoration.
	return p.run(func(frame *Frame) error {
		_ = bar.Add(1)
		return observe(frame)
	})
}

// Redraw draws every frame of the job's saved map, saves it and calls observe with the reference camera's, on one goroutine.
func Redraw(ctx context.Context, job Job, observe func(number int, rendering *Rendering) error) error {
	saved, err := mapfile.Open(job.Out.Path(MapFile))
	if err != nil {
		return err
	}
	defer saved.Close()
	bar := newBar(job, "drawing the map", len(saved.Frames()))
	defer bar.Clear() //nolint:errcheck // The bar is decoration.

	type drawn struct {
		mapfile.Frame
		camera string // empty for the reference one
		*Rendering
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	results := startStage(fail, func(d drawn) error {
		if err := job.Out.checkRoom(job.reserveBytes(1, int64(len(d.Colour.Pix)), 0)); err != nil {
			return err
		}
		if d.Withheld && job.Withhold && IsWithheld(d.Number) { // an invalid frame stays out of the map too
			if err := job.saveFrame(d.camera, Withheld, d.Number, d.Colour); err != nil {
				return err
			}
		}
		if err := job.saveFrame(d.camera, Past, d.Number, d.Colour); err != nil || d.camera != "" {
			return err
		}
		_ = bar.Add(1)
		return observe(d.Number, d.Rendering)
	})
	for _, frame := range saved.Frames() {
		if ctx.Err() != nil {
			break
		}
		if picture, err := saved.Draw(frame.Number); err != nil {
			fail(err)
		} else {
			results.put(drawn{frame, "", renderingOf(picture)})
		}
		for i, camera := range frame.Cameras {
			if i == 0 || !camera.Heard() || job.NoFrames {
				continue
			}
			if picture, err := saved.DrawCamera(frame.Number, i); err != nil {
				fail(err)
			} else {
				results.put(drawn{frame, camera.Name, renderingOf(picture)})
			}
		}
	}
	results.close()
	return whyEnded(ctx)
}

// saveFrame saves a drawing of a camera, whose name is empty for the reference one.
func (job Job) saveFrame(camera, kind string, number int, picture *img.RGB) error {
	if job.NoFrames {
		return nil
	}
	return job.Out.saveFrame(camera, kind, number, picture)
}

func renderingOf(picture *scene.Rendering) *Rendering {
	return &Rendering{picture.Colour, picture.FilledShare}
}

// whyEnded returns the failure or the interruption that ended ctx, or nil.
func whyEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return ErrInterrupted
}

func newBar(job Job, doing string, frames int) *progressbar.ProgressBar {
	return progressbar.NewOptions(frames,
		progressbar.OptionSetWriter(job.Progress),
		progressbar.OptionSetDescription(doing),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("frames"),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}
