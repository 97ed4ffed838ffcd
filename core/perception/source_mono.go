package perception

import (
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/flow"
	"gswam/core/perception/ground"
	"gswam/core/perception/inference"
	"gswam/core/perception/mono"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
)

// MonoOptions describe a single camera.
type MonoOptions struct {
	Ground geom.Ground
	// HeightKnown says that Ground's height was measured. Otherwise a metric depth model, if there is one, overrules it.
	HeightKnown bool
	// InRig says that other cameras share the time. A second round of flow then gains too little to be worth it.
	InRig bool
	// DepthModel, if not nil, gives depth where parallax cannot.
	DepthModel    inference.DepthModel
	DepthSchedule inference.Schedule
}

// Mono returns the stages for one camera. They find actors only once Stages.Objects is set.
func Mono(camera geom.Camera, o MonoOptions) Stages {
	rig := tuning.MonoRig(camera, o.Ground.CameraHeightM)
	s := &monoSource{rig: rig, depth: mono.NewDepth(rig), odometry: mono.NewOdometry(rig, o.Ground), heightKnown: o.HeightKnown, inRig: o.InRig, heightFactor: 1}
	if o.DepthModel != nil {
		s.model = inference.NewAsyncRunner(o.DepthModel.PredictDepth, o.DepthSchedule, rig.Width, rig.Height)
	}
	return Stages{Source: s, Flow: flow.NewPyramidal(rig.Width, rig.Height), Odometry: s.odometry, Movers: mono.Movers{}, Mono: s}
}

// monoSource triangulates depth from motion parallax.
type monoSource struct {
	rig                geom.Rig
	depth              *mono.Depth
	odometry           *mono.Odometry // it estimates the ground too
	model              *inference.AsyncRunner[inference.DepthMap]
	heightKnown, inRig bool
	heightFactor       float64 // that the stated height has been given
}

func (s *monoSource) scaleHeight(factor float64) {
	s.odometry.Ground.CameraHeightM *= factor / s.heightFactor
	s.heightFactor = factor
}

func (s *monoSource) Rig() geom.Rig { return s.rig }

func (s *monoSource) Measure(current, previous *view.View, in Input) fault.Fault {
	if s.model != nil {
		s.model.Begin(in.Left)
	}
	current.Image.Set(in.Left)
	current.Ground = s.odometry.Ground
	if previous == nil {
		s.depth.Initialise(current.Disparity, current.Ground)
	} else {
		s.depth.Predict(current.Disparity, previous.Disparity)
	}
	return ""
}

func (s *monoSource) Correct(pair view.Pair, _ stereo.Bias, instanceIDs *img.Grid[int32]) Redo {
	if s.inRig {
		return RedoNothing
	}
	s.depth.TriangulateCoarse(&pair, instanceIDs)
	return RedoFlowAndOdometry
}

func (s *monoSource) MiscalibrationPx() float64 { return 0 }

func (s *monoSource) ReachM() float64 {
	return tuning.MonoRangeM(s.rig.Camera, s.odometry.Ground.CameraHeightM)
}

func (s *monoSource) Update(pair view.Pair, tracked bool) geom.Ground {
	pair.Current.Ground = s.odometry.Ground
	if tracked {
		s.depth.Triangulate(&pair)
	}
	if s.model == nil {
		return s.odometry.Ground
	}
	s.model.End(pair.Current.WorldFromCamera, pair.Flow)
	if result := &s.model.Latest; s.model.Fresh && result.Value.InverseDepth != nil {
		s.odometry.ScaledByDepth = result.Value.Metric && !s.heightKnown
		s.depth.FusePrediction(&pair, result, s.odometry.ScaledByDepth)
		if s.odometry.ScaledByDepth {
			search := ground.Search{Up: s.odometry.Ground.Up, MostTiltRad: ground.MountTiltRad}
			s.odometry.Ground, _ = search.Find(s.rig, &pair.Current, s.odometry.Ground)
		}
	}
	return s.odometry.Ground
}

func (s *monoSource) Finish(pair view.Pair, _ bool, _ *img.Grid[int32], _ []flow.Body) stereo.Disparity {
	return stereo.Disparity{Px: pair.Current.Disparity.Px, Measured: s.depth.Measured(pair.Current.Disparity.Px)}
}
