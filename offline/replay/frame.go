package replay

import (
	"fmt"
	"time"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/offline/replay/actorlog"
)

// Frame is one camera frame, with what had been predicted for it.
type Frame struct {
	Record actorlog.Record
	// Camera and Real are the rectified left camera and its image, at the working size.
	Camera geom.Camera
	Real   *img.RGB
	// CameraName is that camera's, in a surround rig. Stale says that it has no new image, and that Real is its last one.
	CameraName string
	Stale      bool
	// RecordedWidthPx is the left image's width in the recording.
	RecordedWidthPx int
	// InverseDepth is in 1/m, by rows.
	InverseDepth []float32
	// InstanceID is zero for the static scene, actor.EgoBody, or else one more than the index in Record.Actors.
	InstanceID []uint8
	// Predictions are by rising horizon.
	Predictions []Prediction
	// Others are the cameras of a surround rig besides the reference one, always in the same order.
	Others []OtherView
	// Grid is the occupancy grid after this frame, in the frame of Record's poses, or nil if none was kept.
	Grid *msgs.OccupancyGrid
	// ToActions and ToFutures are the nodes' working time from the image to each output, without waiting.
	ToActions, ToFutures time.Duration
}

// OtherView is one camera of a surround rig in one frame.
type OtherView struct {
	Name   string
	Camera geom.Camera
	// WorldFromCamera is in the frame of Record's poses.
	WorldFromCamera geom.Pose
	// Real is nil, and Predictions empty, if the camera has no new image.
	Real        *img.RGB
	Predictions []Prediction
}

// Prediction is a frame as it was drawn Horizon frames earlier.
type Prediction struct {
	Horizon int
	// Earlier is how many frames of this epoch came before the one that the prediction starts from. It is 0 if that one is of an earlier epoch.
	Earlier int
	// FromInvalid says that the frame from which the prediction starts was invalid.
	FromInvalid bool
	// Last is the real image from which the prediction starts.
	Last *img.RGB
	// Predicted is at the predicted camera; Given is at the measured one, and nil unless Job.DrawGiven is set.
	Predicted, Given *Rendering
}

// Rendering is a rasterized image.
type Rendering struct {
	Colour *img.RGB
	// FilledShare is the part of the pixels that no splat covered.
	FilledShare float64
}

// The kinds of drawn frames, which name their folders and their scores.
const (
	Predicted = "predicted"
	Given     = "given"
	Past      = "past"
	Withheld  = "withheld"
)

// AtHorizon names the frames of a kind that were drawn horizon frames ahead.
func AtHorizon(kind string, horizon int) string { return fmt.Sprintf("%s/h%d", kind, horizon) }

// IsWithheld reports whether Job.Withhold keeps the frame out of the map.
func IsWithheld(number int) bool { return number%4 == 3 }
