package perception_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"gswam/core/actor"
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception"
	"gswam/core/perception/inference"
	"gswam/internal/lsq"
	"gswam/offline/street"
)

// rigFilm is a drive with a surround rig. Its film holds the frames of every camera, and plays the detector.
type rigFilm struct {
	film
	cameras []street.Camera
}

const frontCamera, backCamera, frontRightCamera = 0, 1, 3

func shootRig(stopped bool, count int) func(*testing.T) rigFilm {
	film := sync.OnceValue(func() (f rigFilm) {
		s := street.New(street.Options{Seed: 1, Width: 1, Height: 1, Stopped: stopped, Staged: []street.RoadUser{
			{Kind: street.Car, StartM: geom.V(20, 1.7, 0), VelocityMPerS: geom.V(-7, 0, 0)}, // comes the other way, and ends up behind
			{Kind: street.Car, StartM: geom.V(-14, -1.7, 0), VelocityMPerS: geom.V(8, 0, 0)},
		}})
		f.cameras = street.Surround(384)
		f.cameras[frontCamera].BaselineM = 0.5
		for n := range count {
			for _, c := range f.cameras {
				f.frames = append(f.frames, s.FrameOf(c, n))
			}
		}
		return f
	})
	return func(t *testing.T) rigFilm {
		if testing.Short() {
			t.Skip("minutes under emulation, for kernels that shorter tests reach")
		}
		return film()
	}
}

var drivingRig, waitingRig = shootRig(false, 22), shootRig(true, 9)

func (f rigFilm) frame(n, camera int) *street.Frame { return &f.frames[n*len(f.cameras)+camera] }

// stages returns those of single cameras whose stated heights are the true ones times a factor.
func (f rigFilm) stages(heightFactor float64) (stages []perception.Stages) {
	for _, c := range f.cameras {
		ground := geom.Ground{Up: geom.Vec3{Y: -1}, CameraHeightM: heightFactor * c.EgoFromCamera.T.Z}
		s := perception.Mono(c.Camera, perception.MonoOptions{Ground: ground, HeightKnown: true, InRig: true})
		s.Name, s.Objects, s.ObjectSchedule = c.Name, f, inference.Schedule{Every: 1}
		stages = append(stages, s)
	}
	return stages
}

type rigOutput struct {
	*perception.Tracks
	views []*perception.Dense
}

// play returns each frame's output, of which only the last one's images still hold.
func (f rigFilm) play(stages []perception.Stages, spoil func(n int, inputs []perception.Input)) (outputs []rigOutput) {
	pipeline := perception.New(stages...)
	for n := range len(f.frames) / len(f.cameras) {
		var inputs []perception.Input
		for i, c := range f.cameras {
			inputs = append(inputs, perception.Input{
				Left: f.frame(n, i).Left, Right: f.frame(n, i).Right, EgoFromCamera: c.EgoFromCamera, OffsetS: c.OffsetS, ElapsedS: street.PeriodS,
			})
		}
		if spoil != nil {
			spoil(n, inputs)
		}
		outputs = append(outputs, rigOutput{pipeline.Track(inputs...), pipeline.Dense()})
	}
	return outputs
}

// expectTravel checks the reference camera's motion over the last frames, to a share of its length.
func (f rigFilm) expectTravel(t *testing.T, outputs []rigOutput, frames int, share float64) {
	t.Helper()
	last := len(outputs) - 1
	want := f.frame(last-frames, frontCamera).WorldFromCamera.Inverse().Mul(f.frame(last, frontCamera).WorldFromCamera)
	got := outputs[last-frames].WorldFromCamera.Inverse().Mul(outputs[last].WorldFromCamera)
	if !(got.T.Sub(want.T).Norm() < share*want.T.Norm()) || want.R.Inverse().Mul(got.R).Vector().Norm() > 0.01 {
		t.Errorf("the motion is %.3f, want %.3f", got, want)
	}
	if at := slices.IndexFunc(outputs[1:], func(o rigOutput) bool { return !o.Valid }); at >= 0 {
		t.Errorf("frame %d is invalid: %v", at+1, outputs[at+1].Faults)
	}
}

// expectOneActorEach checks that from a frame on each road user is exactly one actor, always the same, which ends at its speed.
func (f rigFilm) expectOneActorEach(t *testing.T, outputs []rigOutput, first int) {
	t.Helper()
	ids := map[uint32]uint32{}
	for n := first; n < len(outputs); n++ {
		frame := f.frame(n, frontCamera)
		trueFromOurs := frame.WorldFromCamera.Mul(outputs[n].WorldFromCamera.Inverse())
		for _, truth := range frame.Actors {
			near := slices.DeleteFunc(slices.Clone(outputs[n].Actors), func(a actor.Actor) bool { return trueFromOurs.Apply(a.Centre).Sub(truth.Pose.T).Norm() > 1.8 })
			if len(near) != 1 || ids[truth.ID] != 0 && ids[truth.ID] != near[0].ID {
				t.Fatalf("in frame %d road user %d, which was actor %d, is at %.1f and the actors are %+v", n, truth.ID, ids[truth.ID], trueFromOurs.Inverse().Apply(truth.Pose.T), outputs[n].Actors)
			}
			ids[truth.ID] = near[0].ID
			if velocity := trueFromOurs.R.Apply(near[0].Velocity); n == len(outputs)-1 && velocity.Sub(truth.Velocity).Norm() > 1.2 {
				t.Errorf("road user %d has the velocity %.1f, want %.1f", truth.ID, velocity, truth.Velocity)
			}
		}
	}
	if len(ids) != 2 {
		t.Errorf("only %d road users were checked", len(ids))
	}
}

func TestARigOfSingleCamerasFollowsActorsAllRound(t *testing.T) {
	f := drivingRig(t)
	outputs := f.play(f.stages(1), nil)
	f.expectTravel(t, outputs, 18, 0.03)
	f.expectOneActorEach(t, outputs, 4)
}

func TestAnActorKeepsItsIDFromAStereoPairToASingleCamera(t *testing.T) {
	f := drivingRig(t)
	stages := f.stages(1)
	stages[frontCamera] = stereoStages(f.cameras[frontCamera].Rig)
	outputs := f.play(stages, nil)
	f.expectTravel(t, outputs, 18, 0.02)
	f.expectOneActorEach(t, outputs, 4)
}

func TestOverlapsCorrectAWrongHeight(t *testing.T) {
	f := drivingRig(t)
	f.expectTravel(t, f.play(f.stages(0.8), nil), 5, 0.05)
}

func TestOverlapsGiveDepthAtAStandstill(t *testing.T) {
	f := waitingRig(t)
	outputs := f.play(f.stages(1), nil)
	last := len(outputs) - 1
	view, truth := outputs[last].views[frontRightCamera], f.frame(last, frontRightCamera)
	var misses []float64
	for i, measured := range view.Measured.Packed() {
		if x, y := i%view.Camera.Width, i/view.Camera.Width; measured > 0 && float64(y) < view.Camera.Cy { // above the road, where nothing can be guessed
			misses = append(misses, math.Abs(float64(view.InverseDepth.At(x, y)*truth.DepthM[i])-1))
		}
	}
	if share := float64(len(misses)) / float64(len(truth.DepthM)); share < 0.05 || lsq.Quantile(misses, 0.8) > 0.1 {
		t.Errorf("%.2f of the image is measured, a fifth of it over %.2f off", share, lsq.Quantile(append(misses, 0), 0.8))
	}
}

func TestNothingIsMeasuredByOneCameraThatStands(t *testing.T) {
	f := waiting()
	if out := f.play(f.single(f.heightM(), true, 0), nil); slices.Max(out.Measured.Packed()) > 0 {
		t.Error("a guess counts as measured")
	}
}

func TestTheRigGoesOnWithoutAFailedCamera(t *testing.T) {
	f := drivingRig(t)
	black := img.NewRGB(f.cameras[0].Width, f.cameras[0].Height)
	for _, c := range []struct {
		camera int
		want   fault.Fault
		spoil  func(n int, in *perception.Input)
	}{
		{frontCamera, fault.NoImages, func(_ int, in *perception.Input) { in.Left = nil }},
		{backCamera, fault.ImagesFrozen, func(_ int, in *perception.Input) { in.Left = f.frame(7, backCamera).Left }},
		{backCamera, fault.LowVisibility, func(n int, in *perception.Input) {
			in.Left = &img.RGB{Width: black.Width, Height: black.Height, Pix: slices.Clone(black.Pix)}
			in.Left.Pix[n] = 1
		}},
		{backCamera, fault.Misplaced, func(_ int, in *perception.Input) { in.EgoFromCamera = f.cameras[frontRightCamera].EgoFromCamera }},
	} {
		t.Run(string(c.want), func(t *testing.T) {
			outputs := f.play(f.stages(1), func(n int, inputs []perception.Input) {
				if n >= 8 {
					c.spoil(n, &inputs[c.camera])
				}
			})
			f.expectTravel(t, outputs, 14, 0.04)
			last := outputs[len(outputs)-1]
			if want := c.want.Of(f.cameras[c.camera].Name); !slices.Contains(last.Faults, want) || want.Invalidates() || want.Advice() == "" {
				t.Errorf("the faults are %v, want %s", last.Faults, want)
			}
			for i, view := range last.views {
				if (view.RangeM == 0) != (i == c.camera) {
					t.Errorf("%s has the range %.0f m", view.Name, view.RangeM)
				}
			}
		})
	}
}

func TestASlowerCameraIsNoFault(t *testing.T) {
	f := drivingRig(t)
	outputs := f.play(f.stages(1), func(n int, inputs []perception.Input) {
		if n%2 == 1 {
			inputs[backCamera].Left = nil
		}
	})
	f.expectTravel(t, outputs, 18, 0.03)
	f.expectOneActorEach(t, outputs, 6)
	if last := outputs[len(outputs)-1]; last.views[backCamera].RangeM == 0 || last.views[backCamera].Colour != nil {
		t.Errorf("between its images it has the range %.0f m, and the faults are %v", last.views[backCamera].RangeM, last.Faults)
	}
}
