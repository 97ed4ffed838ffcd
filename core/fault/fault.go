// Package fault names what can be wrong with a frame, and says what to do about each.
package fault

import (
	"slices"
	"strings"
)

// Fault is the short name that outputs carry.
type Fault string

// These make a frame invalid.
const (
	Starting          Fault = "starting"
	Recovering        Fault = "recovering"
	Calibrating       Fault = "calibrating"
	OdometryLost      Fault = "odometry_lost"
	ImagesFrozen      Fault = "images_frozen"
	CamerasSwapped    Fault = "cameras_swapped"
	StereoOutOfSync   Fault = "stereo_out_of_sync"
	NoDepth           Fault = "no_depth"
	ViewBlocked       Fault = "view_blocked"
	ImplausibleMotion Fault = "implausible_motion"
	ImplausibleScale  Fault = "implausible_scale"
	NoExternalPose    Fault = "no_external_pose"
	NoOutputFrame     Fault = "no_output_frame"
)

// These leave a frame valid, within its range.
const (
	LowVisibility   Fault = "low_visibility"
	Miscalibrated   Fault = "miscalibrated"
	NoGround        Fault = "no_ground"
	ImageDistorted  Fault = "image_distorted"
	NoDetector      Fault = "no_detector"
	OdometryIgnored Fault = "odometry_ignored"
	NoisyStamps     Fault = "noisy_stamps"
	FramesDropped   Fault = "frames_dropped"
	NoImages        Fault = "no_images"
	Misplaced       Fault = "misplaced"
)

var advice = map[Fault]string{
	Starting:          "one frame shows no motion; the next will",
	Recovering:        "the frame before was at fault, so this one shows no motion; the next will",
	Calibrating:       "the angle between the cameras is far from the calibration, and is being measured; calibrate again",
	OdometryLost:      "too little of the image can be followed from frame to frame; check the light, the lens and the frame rate",
	ImagesFrozen:      "a camera repeats its last image; restart its driver",
	CamerasSwapped:    "the left image is taken from the right; swap the two topics or folders",
	StereoOutOfSync:   "the two images of a pair were not taken together; trigger both cameras at once, and check their stamps",
	NoDepth:           "almost no depth can be measured; check that both lenses are clear and the calibration is this rig's, or set perception.camera.mono",
	ViewBlocked:       "something close fills the view, so the world's motion cannot be told from its own; keep more distance, or give odometry on the odom topic",
	ImplausibleMotion: "the measured motion is more than a vehicle can do; check the images' stamps",
	ImplausibleScale:  "the distances are not those of a vehicle's surroundings; give the baseline in metres, and depth in metres (32FC1) or millimetres (16UC1)",
	NoExternalPose:    "the odometry that perception.odometry names does not cover this image; check its publisher and its clock, or set perception.odometry to auto",
	NoOutputFrame:     "TF does not reach policy.output_frame; publish the transform, or leave the setting empty",
	LowVisibility:     "fog, darkness, glare or dirt shortens the range; slow down, and clean the lenses",
	Miscalibrated:     "the cameras have moved since they were calibrated, which is being corrected; calibrate again",
	NoGround:          "no ground is found under the camera, so no actors are; if it is upside down or on its side, place it on base_link in /tf_static",
	ImageDistorted:    "the still world does not move rigidly in the images, so actors cannot be told from it; damp the mount, shorten the exposure or use a global shutter",
	NoDetector:        "one camera sees no actors without a detector, so the range is zero; run 'gswam models pull'",
	OdometryIgnored:   "external odometry has stopped or contradicts the images, so the cameras give the pose; check its publisher, frame and clock",
	NoisyStamps:       "the images' stamps are uneven and are being smoothed; stamp each image at its exposure",
	NoImages:          "a camera of the rig has stopped, so nothing is known of its sector; check its cable and its driver",
	Misplaced:         "a camera of the rig sees the world move unlike the others do, and is left out; check its transform and its stamps",
	FramesDropped:     "many frames are being dropped; lower the camera's rate or perception.camera.max_pixels",
}

// Of returns the fault as that of one camera in a rig, such as "no_images:back". The other cameras go on, so the frame stays valid.
func (f Fault) Of(camera string) Fault { return f + ":" + Fault(camera) }

func (f Fault) kind() Fault {
	kind, _, _ := strings.Cut(string(f), ":")
	return Fault(kind)
}

// Invalidates reports whether a frame with this fault must not be planned on.
func (f Fault) Invalidates() bool {
	return f.kind() == f && !slices.Contains([]Fault{NoImages, Misplaced, LowVisibility, Miscalibrated, NoGround, ImageDistorted, NoDetector, OdometryIgnored, NoisyStamps, FramesDropped}, f)
}

// Advice returns the cause and the remedy, or "" for a name that another program made up.
func (f Fault) Advice() string { return advice[f.kind()] }

// Explain returns each of the named faults with its advice, on one line.
func Explain(names []string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = strings.TrimSuffix(name+": "+Fault(name).Advice(), ": ")
	}
	return strings.Join(parts, ". ")
}
