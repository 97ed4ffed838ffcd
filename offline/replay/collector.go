package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/policy"
	"gswam/nodes/world"
	"gswam/offline/replay/actorlog"
)

// step is a frame that has passed all nodes.
type step struct {
	frameInfo
	forecast *world.Forecast
	inWorld  time.Duration
}

// pending is a prediction that waits for its frame.
type pending struct {
	Prediction
	camera, number int
	forecast       *world.Forecast // nil unless the given camera is to be drawn
}

// collector writes each frame's results, and joins the frame with the earlier predictions of it.
type collector struct {
	job      Job
	horizons []int
	actors   *json.Encoder
	observe  func(*Frame) error
	pending  []pending // oldest first
	epoch    uint32
	frames   int              // of the epoch
	last     map[int]*img.RGB // each camera's latest image
}

func newCollector(job Job, actors io.Writer, observe func(*Frame) error) *collector {
	horizons := slices.Compact(slices.Sorted(slices.Values(job.Settings.World.Horizons)))
	return &collector{job: job, horizons: horizons, actors: json.NewEncoder(actors), observe: observe, last: map[int]*img.RGB{}}
}

func (c *collector) collect(s step) error {
	if c.job.Watch != nil {
		c.job.Watch(s.forecast)
	}
	seen, actions, grid := s.forecast.Observation, s.forecast.Actions, s.forecast.Plan.Grid()
	if mapFromOutput, found := s.forecast.MapFromOutput(); found {
		actions, grid = policy.Carried(actions, mapFromOutput), new(*grid)
		grid.Info.Origin = convert.PoseMsg(mapFromOutput.Mul(convert.Pose(grid.Info.Origin)))
	}
	frame := &Frame{
		Record:          actorlog.FromActions(s.number, seen.Tracks.Epoch, actions),
		RecordedWidthPx: s.widthPx,
		InverseDepth:    seen.InverseDepth, InstanceID: seen.Owner, Grid: grid,
		ToActions: s.toTracks + s.toActions, ToFutures: max(s.toTracks+s.toActions, s.toObservation) + s.inWorld,
	}
	// The encoder writes a line at once, so even a killed run leaves whole lines.
	if err := c.actors.Encode(frame.Record); err != nil {
		return fmt.Errorf("writing frame %d to %s: %w", s.number, ActorsFile, err)
	}
	if frame.Record.Epoch != c.epoch {
		c.epoch, c.frames = frame.Record.Epoch, 0
		for i := range c.pending {
			c.pending[i].Earlier = 0
		}
	}
	views := convert.Views(seen)
	// The record's poses are in the policy's output frame, which need not be the map's.
	outputFromEgo := convert.Pose(actions.Ego.Pose)
	for i := range views {
		v := &views[i]
		view := OtherView{Name: v.Name, Camera: convert.Camera(&v.Camera), WorldFromCamera: outputFromEgo.Mul(convert.Transform(v.EgoFromCamera))}
		if err := c.fill(&view, i, v, s); err != nil {
			return err
		}
		if i > 0 {
			frame.Others = append(frame.Others, view)
			continue
		}
		frame.Camera, frame.Real, frame.Predictions = view.Camera, cmp.Or(c.last[0], img.NewRGB(1, 1)), view.Predictions
		frame.CameraName, frame.Stale = view.Name, view.Real == nil
		if frame.Stale {
			pixels := frame.Real.Width * frame.Real.Height
			frame.InverseDepth, frame.InstanceID = make([]float32, pixels), make([]uint8, pixels)
		}
	}
	c.pending = slices.DeleteFunc(c.pending, func(p pending) bool { return p.number <= s.number })
	c.frames++
	return c.observe(frame)
}

// fill gives one camera's view its image and the earlier predictions of that, and keeps the predictions that start from it.
func (c *collector) fill(view *OtherView, camera int, seen *msgs.View, s step) error {
	folder := seen.Name
	if camera == 0 {
		folder = ""
	}
	if len(seen.Colour) > 0 {
		view.Real = &img.RGB{Width: view.Camera.Width, Height: view.Camera.Height, Pix: seen.Colour}
		c.last[camera] = view.Real
	}
	for _, p := range slices.Backward(c.pending) {
		if p.camera != camera || p.number != s.number || view.Real == nil {
			continue
		}
		if c.job.DrawGiven {
			p.Given = renderingOf(p.forecast.GivenFor(camera, p.Horizon, convert.Transform(seen.WorldFromCamera)))
			for kind, rendering := range map[string]*Rendering{Predicted: p.Predicted, Given: p.Given} {
				if err := c.job.saveFrame(folder, AtHorizon(kind, p.Horizon), s.number, rendering.Colour); err != nil {
					return err
				}
			}
		}
		view.Predictions = append(view.Predictions, p.Prediction)
	}
	if c.last[camera] == nil {
		return nil
	}
	for _, horizon := range c.horizons {
		p := pending{camera: camera, number: s.number + horizon, Prediction: Prediction{
			Horizon: horizon, Earlier: c.frames, FromInvalid: !s.forecast.Actions.Valid, Last: c.last[camera], Predicted: renderingOf(s.forecast.PredictedFor(camera, horizon)),
		}}
		if c.job.DrawGiven {
			p.forecast = s.forecast
		}
		c.pending = append(c.pending, p)
		if c.job.SaveFrames {
			if err := c.job.saveFrame(folder, AtHorizon(Predicted, horizon), p.number, p.Predicted.Colour); err != nil {
				return err
			}
		}
	}
	return nil
}
