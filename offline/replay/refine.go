package replay

import (
	"cmp"
	"context"
	"errors"

	"gswam/core/img"
	"gswam/core/world/mapfile"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
)

// Refine fits the map at mapPath to the job's input, which must be the recording that
// made it, by a number of steps a frame, and writes the result as the job's map.
func Refine(ctx context.Context, job Job, mapPath string, steps int) error {
	backend, err := job.Settings.World.Backend.Open(job.Log)
	if err != nil {
		return err
	}
	saved, err := mapfile.Open(mapPath)
	if err != nil {
		return err
	}
	defer saved.Close()
	if len(saved.Frames()) == 0 {
		return errors.New("the map has no frames; replay the recording again")
	}
	if saved.CutShort() {
		job.Log.Warn("the map was not finished; refining its whole frames", "frames", len(saved.Frames()))
	}
	staging, err := job.Out.Stage(job.Input.Path, mapPath)
	if err != nil {
		return err
	}
	defer staging.Discard()
	refiner, err := saved.Refine(staging.Folder().Path(MapFile))
	if err != nil {
		return job.Out.explainWriteError(err)
	}
	refiner.FitWith(backend.Optimiser(), backend.Differentiator())
	// The scene's steps come after the frames that they are for, and take nearly all the time.
	cameras := len(saved.Frames()[0].Cameras)
	bar := newBar(job, "refining", job.Input.Frames*(1+cameras*steps))
	defer bar.Clear() //nolint:errcheck // The bar is decoration.
	refiner.Steps, refiner.Stepped = steps, func() { _ = bar.Add(1) }
	err = eachRig(ctx, job, func(number int, rig []camera.Frame) error {
		_ = bar.Add(1)
		images := make([]*img.RGB, len(rig))
		for i, frame := range rig {
			images[i] = frame.Left
		}
		if err := job.Out.checkRoom(refiner.RemainingBytes() + 2*closingBytes - staging.earlierBytes); err != nil {
			return err
		}
		if err := refiner.Add(ctx, number, images...); err != nil || refiner.Refined() == 0 {
			return err
		}
		return staging.CommitIf(true)
	})
	// Whatever ends it keeps what was done: the rest is copied as it was.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err != nil {
		stop()
	}
	return job.Out.explainWriteError(cmp.Or(err, refiner.Close(ctx), whyEnded(ctx)))
}

// EachFrame calls use with each frame of the reference camera in the job's input, as perception would get it.
func EachFrame(ctx context.Context, job Job, use func(number int, frame camera.Frame) error) error {
	return eachRig(ctx, job, func(number int, rig []camera.Frame) error {
		if rig[0].Left == nil {
			return nil
		}
		return use(number, rig[0])
	})
}

func eachRig(ctx context.Context, job Job, use func(number int, rig []camera.Frame) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	network := bus.NewNetwork(bus.Lockstep)
	defer network.Close()
	var frames inFlight
	intake, err := camera.Subscribe(network.Node(), job.cameraSettings(), job.Log, func(rig []camera.Frame) {
		if e, known := frames.advanceTo(rig[0].Header.Stamp); known && ctx.Err() == nil {
			if err := use(e.number, rig); err != nil {
				fail(err)
			}
		}
	})
	if err != nil {
		return err
	}
	err = feed(network, job.Input, &frames, func() bool { return ctx.Err() != nil || intake.Err() != nil })
	network.Drain()
	return job.outcome(intake, cmp.Or(err, whyEnded(ctx)))
}
