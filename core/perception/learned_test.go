package perception_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"gswam/core/actor"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception"
	"gswam/core/perception/inference"
	"gswam/offline/street"
)

// film is a drive along the generated street. It plays a flawless network on its own images.
type film struct {
	rig    geom.Rig
	frames []street.Frame
	metric bool
}

func shoot(stopped bool, count int) func() film {
	return sync.OnceValue(func() (f film) {
		s := street.New(street.Options{Seed: 1, Width: 744, Height: 226, Actors: 5, Stopped: stopped})
		for n := range count {
			f.rig, f.frames = s.Rig(), append(f.frames, s.Frame(n))
		}
		return f
	})
}

var driving, waiting = shoot(false, 10), shoot(true, 6)

var classNamed = map[string]actor.Class{"car": actor.Car, "bicycle": actor.Bicycle, "pedestrian": actor.Pedestrian}

func (f film) frameOf(image *img.RGB) *street.Frame {
	return &f.frames[slices.IndexFunc(f.frames, func(frame street.Frame) bool { return frame.Left == image })]
}

func (f film) DetectObjects(image *img.RGB) []inference.Box2D {
	return outlinesIn(f.frameOf(image), inference.Rect{Right: float64(image.Width), Bottom: float64(image.Height)})
}

// outlinesIn returns the true boxes of what shows within a region of a frame's left image.
func outlinesIn(frame *street.Frame, region inference.Rect) (found []inference.Box2D) {
	image := frame.Left
	for _, actor := range frame.Actors {
		box := inference.Rect{Left: math.Inf(1), Top: math.Inf(1)}
		for i, id := range frame.ActorID {
			if u, v := float64(i%image.Width), float64(i/image.Width); id == actor.ID && region.Contains(u, v) {
				box = box.Union(inference.Rect{Left: u, Top: v, Right: u, Bottom: v})
			}
		}
		if box.Area() > 50 {
			found = append(found, inference.Box2D{Rect: box, Class: classNamed[actor.Class], Score: 1})
		}
	}
	return found
}

func (film) InputSize() (width, height int) { return 416, 416 }

func (f film) DetectTiles(images []*img.RGB, tiles []inference.Tile) (found [][]inference.Box2D) {
	for _, tile := range tiles {
		found = append(found, nil)
		if slices.ContainsFunc(f.frames, func(frame street.Frame) bool { return frame.Left == images[tile.Camera] }) { // else a test has spoilt it
			found[len(found)-1] = outlinesIn(f.frameOf(images[tile.Camera]), tile.Region)
		}
	}
	return found
}

func (f film) PredictDepth(image *img.RGB) inference.DepthMap {
	depth := inference.DepthMap{InverseDepth: f.depthOf(image), Metric: f.metric}
	for i, z := range depth.InverseDepth.Pix {
		if depth.InverseDepth.Pix[i] = 1 / z; !f.metric {
			depth.InverseDepth.Pix[i] = 40/z + 3
		}
	}
	return depth
}

func (f film) depthOf(image *img.RGB) *img.Plane {
	plane := img.NewPlane(image.Width, image.Height)
	plane.SetPacked(f.frameOf(image).DepthM)
	return plane
}

func (f film) heightM() float64 { return f.frames[0].WorldFromCamera.T.Z }

// single returns the stages for one camera. With depthEvery above zero, the film plays its depth model too.
func (f film) single(heightM float64, known bool, depthEvery int) perception.Stages {
	options := perception.MonoOptions{Ground: geom.Ground{Up: geom.Vec3{Y: -1}, CameraHeightM: heightM}, HeightKnown: known}
	if depthEvery > 0 {
		options.DepthModel, options.DepthSchedule = f, inference.Schedule{Every: depthEvery}
	}
	return perception.Mono(f.rig.Camera, options)
}

// play returns the output for the last frame.
func (f film) play(stages perception.Stages, change func(*perception.Input)) (out output) {
	pipeline := perception.New(stages)
	for _, frame := range f.frames {
		in := perception.Input{Left: frame.Left, Right: frame.Right, ElapsedS: street.PeriodS}
		if change != nil {
			change(&in)
		}
		out = step(pipeline, in)
	}
	return out
}

func (f film) last() street.Frame { return f.frames[len(f.frames)-1] }

// expectGeometry checks the last speed, and the median error of the static scene's depth within 30 m, both as shares.
func (f film) expectGeometry(t *testing.T, out output, speedShare, depthShare float64) {
	t.Helper()
	last := f.last()
	speed := last.WorldFromCamera.T.Sub(f.frames[len(f.frames)-2].WorldFromCamera.T).Norm() / street.PeriodS
	if got := out.CameraTwist.Linear.Norm(); !out.Valid || !(math.Abs(got-speed) < speedShare*speed+0.05) {
		t.Errorf("the speed is %.2f m/s, want %.2f; valid is %v", got, speed, out.Valid)
	}
	var misses []float64
	for i, inverse := range out.InverseDepth.Packed() {
		if last.DepthM[i] < 30 && last.ActorID[i] == 0 {
			misses = append(misses, math.Abs(float64(inverse*last.DepthM[i])-1))
		}
	}
	if slices.Sort(misses); !(misses[0] >= 0 && misses[len(misses)/2] < depthShare) {
		t.Errorf("depth is wrong by a share of %.3f", misses[len(misses)/2])
	}
}

// expectActors checks that each actor in plain view within 25 m is reported once, with its class and its velocity.
func (f film) expectActors(t *testing.T, out output, placeM, speedMPerS float64) {
	t.Helper()
	last := f.last()
	trueFromOurs, checked := last.WorldFromCamera.Mul(out.WorldFromCamera.Inverse()), 0
	for _, truth := range last.Actors {
		pixels := len(slices.DeleteFunc(slices.Clone(last.ActorID), func(id uint32) bool { return id != truth.ID }))
		if pixels < 400 || truth.Pose.T.Sub(last.WorldFromCamera.T).Norm() > 25 {
			continue
		}
		checked++
		near := slices.DeleteFunc(slices.Clone(out.Actors), func(a actor.Actor) bool { return trueFromOurs.Apply(a.Centre).Sub(truth.Pose.T).Norm() > placeM })
		if len(near) != 1 || near[0].Class != classNamed[truth.Class] || near[0].Moving != truth.Moving ||
			trueFromOurs.R.Apply(near[0].Velocity).Sub(truth.Velocity).Norm() > speedMPerS {
			t.Errorf("%+v is reported as %+v", truth, near)
		}
	}
	if checked < 2 {
		t.Errorf("only %d actors are in view", checked)
	}
}

func TestADetectorOnlyAddsToGeometry(t *testing.T) {
	if testing.Short() {
		t.Skip("minutes under emulation, for kernels that shorter tests reach")
	}
	f := driving()
	stages := stereoStages(f.rig)
	stages.Objects, stages.ObjectSchedule = f, inference.Schedule{Every: 3}
	plain, named := f.play(stereoStages(f.rig), nil), f.play(stages, nil)
	f.expectActors(t, named, 1.5, 1)
	if named.WorldFromCamera != plain.WorldFromCamera || !slices.Equal(named.InstanceIDs.Pix, plain.InstanceIDs.Pix) {
		t.Error("the pose or the actors' outlines have changed")
	}
	for i, mover := range moving(plain) {
		if named.Actors[i].Centre != mover.Centre || named.Actors[i].Velocity != mover.Velocity {
			t.Errorf("%+v has become %+v", mover, named.Actors[i])
		}
	}
}

func TestOneCameraTakesItsScaleFromItsHeight(t *testing.T) {
	f := driving()
	stages := f.single(f.heightM(), true, 0)
	stages.Objects, stages.ObjectSchedule = f, inference.Schedule{Every: 2}
	out := f.play(stages, nil)
	f.expectGeometry(t, out, 0.04, 0.06)
	f.expectActors(t, out, 2, 1.5)
}

func TestOneCameraTakesItsScaleFromOdometry(t *testing.T) {
	f := driving()
	f.expectGeometry(t, f.play(f.single(1.1*f.heightM(), false, 0), func(in *perception.Input) { in.WorldFromCamera = &f.frameOf(in.Left).WorldFromCamera }), 0.001, 0.06)
}

func TestMetricDepthOverrulesAGuessedHeight(t *testing.T) {
	f := driving()
	f.metric = true
	stages := f.single(0.6*f.heightM(), false, 3)
	f.expectGeometry(t, f.play(stages, nil), 0.05, 0.05)
}

func TestRelativeDepthServesAtAStandstill(t *testing.T) {
	if testing.Short() {
		t.Skip("minutes under emulation, for kernels that shorter tests reach")
	}
	f := waiting()
	stages := f.single(f.heightM(), true, 2)
	f.expectGeometry(t, f.play(stages, nil), 0, 0.05)
}

func TestADepthSensorReplacesStereo(t *testing.T) {
	f := driving()
	stages := perception.DepthSensor(f.rig.Camera)
	stages.Objects, stages.ObjectSchedule = f, inference.Schedule{Every: 1}
	out := f.play(stages, func(in *perception.Input) {
		in.Right, in.DepthM = nil, f.depthOf(in.Left)
		for i := 0; i < len(in.DepthM.Pix); i += 7 {
			in.DepthM.Pix[i] = float32(math.NaN())
		}
	})
	f.expectGeometry(t, out, 0.02, 0.02)
	f.expectActors(t, out, 1.5, 1)
}
