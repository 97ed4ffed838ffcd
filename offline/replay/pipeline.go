package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"gswam/bags"
	"gswam/bags/mcap"
	"gswam/msgs"
	"gswam/msgs/pixels"
	"gswam/nodes/bus"
	"gswam/nodes/camera"
	"gswam/nodes/outputs"
	"gswam/nodes/perception"
	"gswam/nodes/policy"
	"gswam/nodes/world"
)

var errUnknownStamp = errors.New("the images' stamps turn to zero within the recording; choose a part with stamps by --frames")

// pipeline is the nodes of one replay, between its input and its files.
type pipeline struct {
	job  Job
	ctx  context.Context
	fail context.CancelCauseFunc

	network    *bus.Network
	inFlight   inFlight
	recorder   *recorder
	perception *perception.Node
	world      *world.Node
	worldBus   *instrumentedBus
	steps      *stage[step]
}

// newPipeline starts all that touches no file, so that a wrong setting or flag costs no earlier result.
func newPipeline(ctx context.Context, job Job) (p *pipeline, err error) {
	p = &pipeline{job: job, network: bus.NewNetwork(bus.Lockstep)}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	if err := p.startNodes(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pipeline) close() {
	p.network.Close()
	if p.perception != nil {
		p.perception.Models().Close()
	}
	p.fail(nil)
}

func (p *pipeline) instrument(network *bus.Network) *instrumentedBus {
	return &instrumentedBus{Bus: network.Node(), advertised: p.recorder.consider, published: p.inFlight.published}
}

func (p *pipeline) startNodes() (err error) {
	settings, log := p.job.Settings, p.job.Log
	if p.recorder, err = newRecorder(p.network.Node(), p.job.Record, p.fail); err != nil {
		return err
	}
	settings.Perception.Camera, settings.Perception.Models.Wait = p.job.cameraSettings(), true
	perceptionBus := p.instrument(p.network)
	if p.perception, err = perception.New(perceptionBus, settings.Perception, log); err != nil {
		return err
	}
	perceptionBus.fault = p.perception.Err
	_, policyErr := policy.New(p.instrument(p.network), settings.Policy, log)
	_, outputsErr := outputs.New(p.instrument(p.network), settings.Outputs, log)
	return cmp.Or(policyErr, outputsErr, p.startWorld(), p.recorder.check())
}

func (p *pipeline) startWorld() (err error) {
	number := func(stamp msgs.Time) int {
		frame, _ := p.inFlight.advanceTo(stamp) // pass reports an unknown one
		return frame.number
	}
	p.worldBus = p.instrument(p.network)
	p.world, err = world.New(p.worldBus, p.job.Settings.World, world.Hooks{
		Forecast:    p.pass,
		FrameNumber: number,
		Withhold:    func(stamp msgs.Time) bool { return p.job.Withhold && IsWithheld(number(stamp)) },
	}, p.job.Log)
	return err
}

// pass hands a frame on from the world node's goroutine.
func (p *pipeline) pass(forecast *world.Forecast) {
	frame, known := p.inFlight.advanceTo(forecast.Actions.Header.Stamp)
	if !known {
		p.fail(errUnknownStamp)
		return
	}
	for _, horizon := range p.job.Settings.World.Horizons {
		for i, camera := range forecast.Cameras() {
			if camera.Heard() {
				forecast.PredictedFor(i, horizon) // drawn already if it is recorded; else now, so that it is timed alike
			}
		}
	}
	p.steps.put(step{frame, forecast, p.worldBus.elapsed()})
}

func (p *pipeline) run(observe func(*Frame) error) error {
	defer p.close()
	staging, err := p.job.Out.Stage(p.job.Input.Path, p.job.Settings.World.StartMap)
	if err != nil {
		return err
	}
	defer staging.Discard()
	out := &output{job: p.job, staging: staging, stop: p.fail}
	return out.finish(p.job.Out.explainWriteError(p.play(out, observe)))
}

// play feeds the whole input through the nodes into out's files, and closes those.
func (p *pipeline) play(out *output, observe func(*Frame) error) (err error) {
	// Each file is closed whatever fails, and the first failure is the one to report.
	closeFile := func(finish func() error) { err = cmp.Or(err, finish()) }
	folder := out.staging.Folder()
	actors, err := os.Create(folder.Path(ActorsFile))
	if err != nil {
		return err
	}
	defer closeFile(actors.Close)
	if p.recorder.bag, err = mcap.Create(folder.Path(BagFile)); err != nil {
		return err
	}
	defer closeFile(p.recorder.bag.Close)
	if !p.job.NoMap {
		if err := p.world.RecordMap(folder.Path(MapFile)); err != nil {
			return err
		}
	}
	defer closeFile(p.world.Close)

	out.collector = newCollector(p.job, actors, observe)
	p.steps = startStage(p.fail, out.write)
	inputErr := feed(p.network, p.job.Input, &p.inFlight, func() bool { return p.ctx.Err() != nil || p.perception.Err() != nil })
	p.network.Drain()
	p.steps.close()
	return p.job.outcome(p.perception, cmp.Or(inputErr, whyEnded(p.ctx)))
}

// imageReader is the camera intake, or a node that has one.
type imageReader interface {
	Err() error
	Problem() error
	Counters() camera.Counters
}

// outcome returns why a replay failed, if it did, and else warns of the frames that it skipped. ended is why the feeding ended early, or nil.
func (job Job) outcome(reader imageReader, ended error) error {
	counts := reader.Counters()
	total := counts.Damaged + counts.Frames
	switch {
	case reader.Err() != nil:
		return fmt.Errorf("%s: %w", job.Input.Name, reader.Err())
	case ended != nil:
		return ended
	case counts.MostlyDamaged():
		cause := cmp.Or(reader.Problem(), errors.New("the warning gives the first cause"))
		return fmt.Errorf("%s: %d of %d frames cannot be decoded; %w; check the recording", job.Input.Name, counts.Damaged, total, cause)
	case counts.Damaged > 0:
		job.Log.Warn(fmt.Sprintf("skipped %d of %d frames for a damaged image", counts.Damaged, total))
	}
	return nil
}

// feed publishes the input until it ends or something fails.
func feed(network *bus.Network, input Input, frames *inFlight, failed func() bool) error {
	source, publishers := network.Node(), map[string]bus.Publisher{}
	for message, err := range input.Messages {
		if err != nil || failed() {
			return err
		}
		if message.Frame != bags.NoFrame {
			frame := frameInfo{stamp: message.Stamp(), number: message.Frame}
			switch image := message.Value.(type) {
			case *msgs.Image:
				frame.widthPx = int(image.Width)
			case *msgs.CompressedImage:
				frame.widthPx, _, _ = pixels.Size(image.Data) // the intake reports a damaged one
			}
			frames.add(frame)
		}
		if publishers[message.Topic] == nil {
			if publishers[message.Topic], err = source.Advertise(message.Topic, message.Value); err != nil {
				return err
			}
		}
		if err := publishers[message.Topic].Publish(message.Value); err != nil {
			return err
		}
	}
	return nil
}
