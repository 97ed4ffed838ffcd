package perception

import (
	"math"

	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/depth"
	"gswam/core/perception/detection"
	"gswam/core/perception/flow"
	"gswam/core/perception/ground"
	"gswam/core/perception/odometry"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
	"gswam/internal/lsq"
)

// DepthSensor returns the stages for a camera with registered depth images.
func DepthSensor(camera geom.Camera) Stages {
	rig := tuning.SensorRig(camera)
	stages := rangingStages(&sensorSource{ranging: newRanging(rig)})
	stages.Odometry = odometry.NewSensor(rig)
	return stages
}

func rangingStages(source Source) Stages {
	rig := source.Rig()
	return Stages{Source: source, Flow: flow.NewPyramidal(rig.Width, rig.Height), Odometry: odometry.NewStereo(rig), Movers: new(detection.SceneFlow)}
}

// ranging is what the sources that measure depth in every frame have in common.
type ranging struct {
	rig      geom.Rig
	bias     stereo.Bias
	fuser    *depth.Fuser
	follower *ground.Follower
}

func newRanging(rig geom.Rig) ranging {
	return ranging{rig: rig, fuser: depth.NewFuser(rig), follower: ground.NewFollower(rig)}
}

func (r *ranging) Rig() geom.Rig { return r.rig }

// findGround fits the ground to a fresh disparity, unless a fault has made that unusable.
func (r *ranging) findGround(current, previous *view.View, in Input, problem fault.Fault) {
	mount := ground.Mount{Up: in.mount().R.Inverse().Apply(geom.Vec3{Z: 1}), HeightM: in.mount().T.Z, Measured: in.WorldFromCamera != nil}
	// Later poses may be unsound, and reach the follower only as motion that the images bear out.
	if mount.Measured && previous == nil {
		mount.Up = in.WorldFromCamera.R.Inverse().Apply(geom.Vec3{Z: 1})
	}
	r.follower.Begin(previous == nil, mount)
	if problem == "" {
		r.follower.Look(current)
		ground.Raise(r.follower.Ground, r.rig, current.Disparity)
	}
	current.Ground, current.GroundSeen = r.follower.Ground, r.follower.Seen
}

func (r *ranging) Correct(pair view.Pair, bias stereo.Bias, _ *img.Grid[int32]) Redo {
	const noticeablePx = 0.03
	change := bias.Sub(r.bias)
	r.bias = bias
	change.AddTo(pair.Current.Disparity.Px, r.rig.Camera)
	change.AddTo(pair.Previous.Disparity.Px, r.rig.Camera)
	if change.Largest(r.rig.Camera) < noticeablePx {
		return RedoNothing
	}
	return RedoOdometry
}

func (r *ranging) MiscalibrationPx() float64 { return math.Abs(r.bias[0]) }

func (r *ranging) ReachM() float64 { return tuning.MoverRangeM(r.rig) }

func (r *ranging) Update(pair view.Pair, tracked bool) geom.Ground {
	motion := geom.Identity() // a hand does not keep to its last turn
	if tracked {
		motion = pair.PreviousFromCurrent()
	}
	r.follower.Move(motion, pair.ElapsedS)
	return r.follower.Ground
}

func (r *ranging) Finish(pair view.Pair, tracked bool, instanceIDs *img.Grid[int32], _ []flow.Body) stereo.Disparity {
	if tracked {
		r.fuser.Fuse(pair.Current.Disparity, pair.Flow, instanceIDs, pair.PreviousFromCurrent())
	} else {
		r.fuser.Reset(pair.Current.Disparity)
	}
	return stereo.Disparity{Px: r.fuser.Px, Measured: pair.Current.Disparity.Measured}
}

type sensorSource struct {
	ranging
	reachM float64 // the farthest that it has measured
}

func (s *sensorSource) ReachM() float64 { return min(s.reachM, s.ranging.ReachM()) }

func (s *sensorSource) Measure(current, previous *view.View, in Input) fault.Fault {
	current.Image.Set(in.Left)
	current.Disparity.SetDepth(in.DepthM, s.rig.FocalBaseline())
	problem := s.check(in.DepthM)
	s.findGround(current, previous, in, problem)
	return problem
}

// check tells a sensor that gives next to nothing, or gives it in another unit.
func (s *sensorSource) check(depthM *img.Plane) fault.Fault {
	const stride, minShare, nearestM, farthestM = 8, 0.02, 0.05, 200
	var readings []float64
	for y := 0; y < depthM.Height; y += stride {
		for x := 0; x < depthM.Width; x += stride {
			if z := float64(depthM.At(x, y)); z > 0 && !math.IsInf(z, 1) {
				readings = append(readings, z)
			}
		}
	}
	if float64(len(readings)*stride*stride) <= minShare*float64(depthM.Width*depthM.Height) {
		return fault.NoDepth
	}
	if median := lsq.Quantile(readings, 0.5); median < nearestM || median > farthestM {
		return fault.ImplausibleScale
	}
	s.reachM = max(s.reachM, lsq.Quantile(readings, 0.99))
	return ""
}
