package perception_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/actor"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/internal/boxes"
	"gswam/core/perception"
	"gswam/core/simd/simdtest"
)

const periodS = 0.1

var carSize = geom.V(4.2, 1.8, 1.5)

// output is all that perception finds in a frame.
type output struct {
	*perception.Tracks
	dense
}

// dense lies a level deeper, so that the names that it shares with Tracks are those of Tracks.
type dense struct{ *perception.Dense }

func step(p *perception.Pipeline, in perception.Input) output {
	return output{p.Track(in), dense{p.Dense()[0]}}
}

func stereoStages(rig geom.Rig) perception.Stages {
	return perception.Stereo(rig, stereo.NewSemiGlobal(rig.Width, rig.Height, tuning.MaxDisparityPx(rig, 1.5)))
}

// drive is a staged scene: where the camera is along the road, and what else is there, at each time.
type drive struct {
	egoM    func(s float64) float64
	traffic func(s float64) []boxes.Box
	// spoil, if not nil, changes a frame's input.
	spoil func(frame int, in *perception.Input)
}

func at(speed float64) func(float64) float64 { return func(s float64) float64 { return speed * s } }

func (d drive) run(t *testing.T, frames int, check func(frame int, s float64, out output)) {
	t.Helper()
	if testing.Short() && frames > 6 {
		t.Skip("a long drive")
	}
	pipeline := perception.New(stereoStages(boxes.Rig))
	for frame := range frames {
		s, world := float64(frame)*periodS, boxes.Road()
		if d.traffic != nil {
			world = boxes.Road(d.traffic(s)...)
		}
		left, right := boxes.Pair(world, boxes.Rig, boxes.CameraAt(d.egoM(s)))
		in := perception.Input{Left: left.Colour, Right: right.Colour, ElapsedS: periodS}
		if d.spoil != nil {
			d.spoil(frame, &in)
		}
		check(frame, s, step(pipeline, in))
	}
}

func (d drive) wantSpeed(t *testing.T, s float64, out output, toleranceMPerS float64) {
	t.Helper()
	want := (d.egoM(s) - d.egoM(s-periodS)) / periodS
	if miss := out.CameraTwist.Linear.Sub(geom.Vec3{Z: want}).Norm(); !out.Valid || miss > toleranceMPerS {
		t.Errorf("at %.1f s the camera moves at %.2f (valid: %v), want %.2f forwards", s, out.CameraTwist.Linear, out.Valid, want)
	}
}

// wantOne returns the only actor, or at speed the only moving one, which must move along the road at about speed.
func wantOne(t *testing.T, s float64, out output, speed, toleranceMPerS float64) actor.Actor {
	t.Helper()
	all := out.Actors
	if math.Abs(speed) > 1 {
		all = moving(out)
	}
	if len(all) != 1 {
		t.Fatalf("at %.1f s there are %d such actors, want one: %.1f", s, len(all), boxesOf(all))
	}
	if all[0].Velocity.Sub(geom.Vec3{X: speed}).Norm() > toleranceMPerS {
		t.Errorf("at %.1f s the actor moves at %.2f, want %.1f along the road", s, all[0].Velocity, speed)
	}
	return all[0]
}

func moving(out output) []actor.Actor {
	return slices.DeleteFunc(slices.Clone(out.Actors), func(a actor.Actor) bool { return !a.Moving })
}

func boxesOf(list []actor.Actor) (all []actor.Box) {
	for _, a := range list {
		all = append(all, a.Box)
	}
	return all
}

func TestFindsACarAheadOnEveryInstructionSet(t *testing.T) {
	d := drive{egoM: at(10), traffic: func(s float64) []boxes.Box {
		return []boxes.Box{boxes.Standing(1, 11+8*s, 1, carSize), boxes.Standing(0, 14, -4, carSize)}
	}}
	simdtest.EachLevel(t, func(t *testing.T) {
		d.run(t, 4, func(frame int, s float64, out output) {
			if frame == 0 && math.Abs(out.WorldFromCamera.T.Z-boxes.CameraHeightM) > 0.05 {
				t.Errorf("the camera starts at a height of %.2f m", out.WorldFromCamera.T.Z)
			}
			if frame < 3 {
				return
			}
			d.wantSpeed(t, s, out, 0.2)
			car := wantOne(t, s, out, 8, 0.5)
			if miss := car.Centre.Sub(d.traffic(s)[0].Centre).Norm(); miss > 0.6 || car.Class != actor.Car || math.Abs(car.YawRad) > 0.1 {
				t.Errorf("the car is %+v, %.1f m from its place", car.Box, miss)
			}
		})
	})
}

func TestHighwaySpeedFromTheFirstFrame(t *testing.T) {
	d := drive{egoM: at(33), traffic: func(s float64) []boxes.Box { return []boxes.Box{boxes.Standing(1, 16+31*s, 3.5, carSize)} }}
	d.run(t, 8, func(frame int, s float64, out output) {
		if frame >= 3 {
			d.wantSpeed(t, s, out, 0.7)
			wantOne(t, s, out, 31, 1.2)
		}
	})
}

func TestACarOvertakesAtArmsLength(t *testing.T) {
	d := drive{egoM: at(20), traffic: func(s float64) []boxes.Box { return []boxes.Box{boxes.Standing(1, 24*s, 2.4, carSize)} }}
	var id uint32
	d.run(t, 24, func(frame int, s float64, out output) {
		if frame > 1 {
			d.wantSpeed(t, s, out, 0.5)
		}
		if frame >= 5 {
			car := wantOne(t, s, out, 24, 1.2)
			if id != 0 && car.ID != id {
				t.Errorf("at %.1f s the car's id changes", s)
			}
			id = car.ID
		}
	})
}

func TestATramThatFillsHalfTheViewIsNotTheWorld(t *testing.T) {
	d := drive{egoM: at(5), traffic: func(s float64) []boxes.Box {
		return []boxes.Box{boxes.Standing(1, 30-4*s, 3.4, geom.V(30, 2.4, 3.4))}
	}}
	d.run(t, 24, func(frame int, s float64, out output) {
		if frame > 1 {
			d.wantSpeed(t, s, out, 0.2)
		}
		if frame >= 8 {
			wantOne(t, s, out, -4, 0.8)
		}
	})
}

func TestAQueueComesToAStop(t *testing.T) {
	const speed, stopS = 6, 2.0
	braking := func(s float64) float64 { s = min(s, stopS); return speed*s - speed/stopS*s*s/2 }
	d := drive{egoM: braking, traffic: func(s float64) []boxes.Box { return []boxes.Box{boxes.Standing(1, 9+braking(s), 0, carSize)} }}
	var stopped actor.Actor
	var camera geom.Pose
	d.run(t, 40, func(frame int, s float64, out output) {
		if frame < 4 {
			return
		}
		car := wantOne(t, s, out, speed*max(1-s/stopS, 0), 0.7)
		if frame == 26 {
			stopped, camera = car, out.WorldFromCamera
		}
		drift := camera.Inverse().Mul(out.WorldFromCamera)
		if frame > 26 && (car.Moving || car.ID != stopped.ID || car.YawRad != stopped.YawRad || car.Centre.Sub(stopped.Centre).Norm() > 0.1 || drift.T.Norm() > 0.005) {
			t.Errorf("at %.1f s the stopped car is %+v, and the camera has drifted %.3f m", s, car.Box, drift.T.Norm())
		}
	})
}

func TestAWalkerKeepsTheirIDBehindAPillar(t *testing.T) {
	d := drive{egoM: at(0), traffic: func(s float64) []boxes.Box {
		return []boxes.Box{boxes.Standing(1, 9, 2.5-1.5*s, geom.V(0.5, 0.5, 1.8)), boxes.Standing(0, 6, 0, geom.V(0.8, 0.8, 4))}
	}}
	var ids []uint32
	hidden := 0
	d.run(t, 30, func(frame int, s float64, out output) {
		if frame < 4 {
			return
		}
		if len(moving(out)) != 1 {
			t.Fatalf("at %.1f s there are %d movers", s, len(moving(out)))
		}
		walker := moving(out)[0]
		if ids = append(ids, walker.ID); !walker.Visible {
			hidden++
		}
		if miss := walker.Centre.Sub(d.traffic(s)[0].Centre).Norm(); miss > 0.6 || walker.Class != actor.Pedestrian {
			t.Errorf("at %.1f s the walker is of class %d, %.1f m from their place", s, walker.Class, miss)
		}
	})
	if ids = slices.Compact(ids); len(ids) != 1 || hidden < 3 {
		t.Errorf("the walker had the ids %v, and was hidden for %d frames", ids, hidden)
	}
}

func TestOdometryIsFlaggedInTheDarkAndRecovers(t *testing.T) {
	dark := func(frame int) bool { return frame >= 4 && frame < 7 }
	d := drive{egoM: at(12), spoil: func(frame int, in *perception.Input) {
		if dark(frame) {
			in.Left = img.NewRGB(in.Left.Width, in.Left.Height)
			in.Right = in.Left
		}
	}}
	d.run(t, 11, func(frame int, s float64, out output) {
		if dark(frame) && out.Valid || len(out.Actors) > 0 {
			t.Errorf("frame %d is valid: %v, with %d actors", frame, out.Valid, len(out.Actors))
		}
		if frame > 7 {
			d.wantSpeed(t, s, out, 0.3)
		}
	})
}

func TestAMiscalibratedRigIsMeasuredAndCorrected(t *testing.T) {
	const shiftPx = 0.6
	skewed := boxes.Rig.Camera
	skewed.Cx += shiftPx // which takes as much from every disparity
	d := drive{egoM: at(12)}
	d.spoil = func(frame int, in *perception.Input) {
		pose := boxes.CameraAt(d.egoM(float64(frame) * periodS)).Mul(geom.Translation(geom.Vec3{X: boxes.Rig.BaselineM}))
		in.Right = boxes.Look(boxes.Road(), skewed, pose).Colour
	}
	d.run(t, 10, func(frame int, s float64, out output) {
		if frame < 9 {
			return
		}
		d.wantSpeed(t, s, out, 0.15)
		if got := out.Bias.At(geom.V(0.3, 0, 1)); math.Abs(got-shiftPx) > 0.12 {
			t.Errorf("the bias is %.2f px, want %.2f", got, shiftPx)
		}
	})
}

func TestACarThatIsMostlyHiddenKeepsItsPixels(t *testing.T) {
	// A wall comes to hide all of a crossing car but its roof, which is too thin to measure.
	wall := boxes.Standing(0, 9, -3, geom.V(0.3, 6, 1.42))
	d := drive{egoM: at(0), traffic: func(s float64) []boxes.Box {
		return []boxes.Box{wall, boxes.Standing(1, 14, 6-6*s, geom.V(1.8, 3, 1.5))}
	}}
	var shown, owned int
	d.run(t, 18, func(_ int, s float64, out output) {
		if len(out.Actors) == 0 || out.Actors[0].Visible {
			return
		}
		owners := out.InstanceIDs.Packed()
		for i, id := range boxes.Look(boxes.Road(d.traffic(s)...), boxes.Rig.Camera, boxes.CameraAt(0)).ID {
			if id == 1 {
				shown, owned = shown+1, owned+int(min(owners[i], 1))
			}
		}
	})
	if shown == 0 || owned < shown/5 { // in most frames stereo misses so thin a strip
		t.Errorf("%d of the %d pixels that show of the unmeasured car are its own", owned, shown)
	}
}

// So far off, a car's growth in the image says little of its speed, and its outline little of its turn.
func TestADistantCarOnAHighwayKeepsItsSpeedAndItsLane(t *testing.T) {
	const settled, frames = 6, 20
	d := drive{egoM: at(30), traffic: func(s float64) []boxes.Box { return []boxes.Box{boxes.Standing(1, 30+28*s, 0, carSize)} }}
	var missMPerS, turnRadPerS float64
	d.run(t, frames, func(frame int, s float64, out output) {
		if frame >= settled {
			car := wantOne(t, s, out, 28, 2)
			missMPerS += math.Abs(car.Velocity.X-28) / (frames - settled)
			turnRadPerS += math.Abs(car.YawRate) / (frames - settled)
		}
	})
	if missMPerS > 0.8 || turnRadPerS > 0.01 {
		t.Errorf("its speed is %.2f m/s off, and it seems to turn at %.3f rad/s", missMPerS, turnRadPerS)
	}
}
