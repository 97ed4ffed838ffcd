package drive

import (
	"context"
	"iter"
	"log/slog"
	"math"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/world/occupancy"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/suite"
	"gswam/offline/street"
)

const (
	// warmUpS is how long the car keeps its speed while gswam starts.
	warmUpS = 0.4
	// A needless stop lasts stopS, below stoppedMPerS, where the true state would have the planner drive on.
	stoppedMPerS, stopS = 0.3, 0.5
)

// Options are what all drives share.
type Options struct {
	Settings suite.Settings
	// WidthPx is that of each camera's image, which has KITTI's field of view, less some sky.
	WidthPx int
	Log     *slog.Logger
	// AnimationPath, if not empty, is the GIF file for the first drive on gswam's outputs.
	AnimationPath string
}

// Outcome is how one drive went. It ends at a collision.
type Outcome struct {
	Kind string `json:"kind"`
	Seed uint64 `json:"seed"`
	Mode Mode   `json:"mode"`
	// ImpactMPerS is the car's own speed if it collided.
	Collided      bool    `json:"collided"`
	ImpactMPerS   float64 `json:"impact_m_per_s,omitempty"`
	LeastGapM     float64 `json:"least_gap_m"`
	NeedlessStops int     `json:"needless_stops"`
	ProgressM     float64 `json:"progress_m"`
}

// All drives each scenario in each mode.
func All(ctx context.Context, scenarios []Scenario, modes []Mode, o Options) iter.Seq2[Outcome, error] {
	return func(yield func(Outcome, error) bool) {
		for _, s := range scenarios {
			shots := map[shot][2]*img.RGB{}
			for _, mode := range modes {
				if !yield(run(ctx, s, mode, o, shots)) {
					return
				}
				if mode != Truth {
					o.AnimationPath = ""
				}
			}
		}
	}
}

// run drives one scenario. Each command takes effect a frame after the images that it answers.
func run(ctx context.Context, s Scenario, mode Mode, o Options, shots map[shot][2]*img.RGB) (Outcome, error) {
	options := street.DefaultOptions()
	options.Seed, options.Staged, options.Width, options.Height = s.Seed, s.Staged, o.WidthPx, o.WidthPx*options.Height/options.Width
	if err := options.Validate(); err != nil {
		return Outcome{}, err
	}
	d := &drive{
		Scenario: s, mode: mode, town: street.New(options), rig: rigOf(options), shots: shots,
		car: state{occupancy.Place{X: s.StartX, Y: laneY}, s.StartMPerS}, outcome: Outcome{Kind: s.Kind, Seed: s.Seed, Mode: mode, LeastGapM: math.Inf(1)},
	}
	d.planner.cruiseMPerS, d.informed.cruiseMPerS = s.CruiseMPerS, s.CruiseMPerS
	if mode != Truth {
		var err error
		o.Settings.Policy.Learned = mode == Learned
		if d.nodes, err = startNodes(o.Settings, d.rig, o.Log); err != nil {
			return Outcome{}, err
		}
		defer d.nodes.close()
		if o.AnimationPath != "" {
			d.film = new(film)
		}
	}
	for n := 0; n <= durationS/stepS && !d.outcome.Collided; n++ {
		if err := context.Cause(ctx); err != nil {
			return Outcome{}, err
		}
		if err := d.step(n); err != nil {
			return Outcome{}, err
		}
	}
	if d.film != nil {
		return d.outcome, d.film.save(o.AnimationPath)
	}
	return d.outcome, nil
}

// rigOf returns the street's rig without the top of its image, which costs as much to draw as the road.
func rigOf(options street.Options) geom.Rig {
	rig := street.New(options).Rig()
	cut := rig.Height * 23 / 100
	rig.Height, rig.Cy = rig.Height-cut, rig.Cy-float64(cut)
	return rig
}

// shot is all that a pair of a scenario's images depends on. Its drives share them for as long as they agree.
type shot struct {
	frame int
	from  occupancy.Place
}

type drive struct {
	Scenario
	mode  Mode
	town  *street.Street
	rig   geom.Rig
	shots map[shot][2]*img.RGB
	nodes *nodes // nil with the true state
	film  *film  // nil unless one is wanted
	// informed is given the true state. It drives, or else judges the stops.
	planner, informed planner

	car     state
	pending command
	images  [2]*img.RGB
	idleS   float64
	outcome Outcome
}

func (d *drive) step(n int) error {
	timeS := float64(n) * stepS
	known, askTruth := truth(d.town, d.car, timeS)
	if d.judge(known, askTruth); d.outcome.Collided {
		return nil
	}
	best := d.informed.plan(known, askTruth)
	next, blind := best, false
	if d.nodes != nil {
		if blind = timeS > d.FreezeS && timeS <= d.FreezeS+d.FrozenS; !blind {
			d.images = d.shoot(n)
		}
		actions, err := d.nodes.see(d.images, timeS)
		if err != nil {
			return err
		}
		next = d.planner.plan(actions, d.nodes.whatIf(d.mode))
		if d.film != nil && n%filmStride == 1 {
			d.film.add(d.images[0], d.nodes.forecast.Plan, &d.planner)
		}
	}
	if timeS < warmUpS {
		next = command{}
	}
	d.noteIdling(!blind && timeS >= warmUpS && d.car.speedMPerS < stoppedMPerS && best.accelerationMPerS2 > 0 && next.accelerationMPerS2 <= 0)
	d.car, d.pending = d.car.after(d.pending, stepS), next
	return nil
}

func (d *drive) shoot(n int) [2]*img.RGB {
	key := shot{n, d.car.Place}
	if _, taken := d.shots[key]; !taken {
		frame := d.town.Shoot(d.rig, d.car.Pose().Mul(baseFromCamera), float64(n)*stepS, n)
		d.shots[key] = [2]*img.RGB{frame.Left, frame.Right}
	}
	return d.shots[key]
}

// judge measures the car's true gap to everything, over the half frame on each side of now.
func (d *drive) judge(known *msgs.ActorActions, ask whatIf) {
	before, after := d.car.after(command{}, -stepS/2), d.car.after(d.pending, stepS/2)
	move := occupancy.PlaceOf(before.Pose().Inverse().Mul(after.Pose()))
	answer := ask(&msgs.WhatIfBatchRequest{
		Header: msgs.Header{Stamp: msgs.TimeFromNanos(known.Header.Stamp.Nanos() - stepS/2*1e9)}, Start: convert.PoseMsg(before.Pose()),
		Dt: []float64{stepS}, Poses: []float32{float32(move.X), float32(move.Y), float32(move.YawRad)},
	})
	o := &d.outcome
	o.LeastGapM, o.ProgressM = min(o.LeastGapM, float64(answer.ToActors[0])), d.car.X-d.StartX
	if o.Collided = o.LeastGapM == 0; o.Collided {
		o.ImpactMPerS = d.car.speedMPerS
	}
}

func (d *drive) noteIdling(idle bool) {
	if !idle {
		d.idleS = 0
		return
	}
	if d.idleS < stopS && d.idleS+stepS >= stopS {
		d.outcome.NeedlessStops++
	}
	d.idleS += stepS
}
