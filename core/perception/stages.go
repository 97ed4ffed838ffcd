package perception

import (
	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/detection"
	"gswam/core/perception/flow"
	"gswam/core/perception/inference"
	"gswam/core/perception/odometry"
	"gswam/core/perception/stereo"
	"gswam/core/perception/view"
)

// Source gives one camera's images their depth: from stereo, from a depth sensor, or from the camera's own motion.
// Only it writes the disparity and the ground of a view. Each frame, the methods from Measure to Finish are called in this order.
type Source interface {
	// Rig returns the rig that its disparities refer to.
	Rig() geom.Rig
	// Measure overwrites the image, the disparity and the ground of current. previous is nil for the first frame.
	// If the depth is unusable, it returns why.
	Measure(current, previous *view.View, in Input) fault.Fault
	// Correct takes odometry's latest estimate of the rig's bias, once the motion in pair is roughly known.
	// It reports what should be measured again. Pixels with an instance id are expected to move on their own.
	Correct(pair view.Pair, bias stereo.Bias, instanceIDs *img.Grid[int32]) Redo
	// Update takes the final pose and flow, which are measured only if tracked is true, and returns the ground.
	Update(pair view.Pair, tracked bool) geom.Ground
	// Finish returns the disparity for the map, and may move the outlines in instanceIDs.
	Finish(pair view.Pair, tracked bool, instanceIDs *img.Grid[int32], bodies []flow.Body) stereo.Disparity

	// MiscalibrationPx returns by how much the source is correcting its calibration.
	MiscalibrationPx() float64
	// ReachM returns the greatest depth at which it could range a car.
	ReachM() float64
}

// Redo names the measurements that a change of depth has outdated.
type Redo int

// What a source may ask for.
const (
	RedoNothing Redo = iota
	RedoOdometry
	RedoFlowAndOdometry
)

// Stages are the parts of one camera's front end. A network may replace any of them.
type Stages struct {
	// Name tells the cameras of a rig apart.
	Name     string
	Source   Source
	Flow     flow.Estimator
	Odometry odometry.Estimator
	// Movers is a detection.Detector too, if the source measures depth.
	Movers detection.Predictor
	// Mono is the source, if depth comes from motion alone: it then has no firm scale, and cannot range what moves.
	Mono *monoSource
	// Objects, if not nil, classifies the actors and adds those that stand still.
	Objects        inference.ObjectDetector
	ObjectSchedule inference.Schedule
}
