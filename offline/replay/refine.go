package replay

import (
	"cmp"
	"context"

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
	refiner.FitWith(backend.Optimiser())
	bar := newBar(job, "refining", job.Input.Frames)
	defer bar.Clear() //nolint:errcheck // The bar is decoration.
	err = EachFrame(ctx, job, func(number int, frame camera.Frame) error {
		_ = bar.Add(1)
		if err := job.Out.checkRoom(refiner.RemainingBytes() + closingBytes + int64(len(frame.Left.Pix)) - staging.earlierBytes); err != nil {
			return err
		}
		if err := refiner.Add(number, frame.Left, steps); err != nil || refiner.Refined() == 0 {
			return err
		}
		return staging.CommitIf(true)
	})
	// Whatever ends it keeps what was done: the other frames are copied as they were.
	return job.Out.explainWriteError(cmp.Or(err, refiner.Close()))
}

// EachFrame calls use with each frame of the job's input, as perception would get it.
func EachFrame(ctx context.Context, job Job, use func(number int, frame camera.Frame) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	network := bus.NewNetwork(bus.Lockstep)
	defer network.Close()
	var frames inFlight
	intake, err := camera.Subscribe(network.Node(), job.cameraSettings(), job.Log, func(rig []camera.Frame) {
		frame := rig[0]
		if e, known := frames.advanceTo(frame.Header.Stamp); known && ctx.Err() == nil {
			if err := use(e.number, frame); err != nil {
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
