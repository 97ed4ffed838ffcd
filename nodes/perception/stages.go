package perception

import (
	"cmp"

	"gswam/core/geom"
	"gswam/core/perception"
	"gswam/core/perception/ground"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/models"
	"gswam/nodes/camera"
)

// openModels loads the networks that the settings' cameras may need.
func (n *Node) openModels() (err error) {
	roles := []models.Role{models.Detector, models.Depth, models.Flow, models.Pose}
	if !n.settings.Camera.Mono {
		roles = append(roles, models.Stereo)
	}
	n.models, err = models.Open(n.settings.Models, n.log, roles...)
	return err
}

// Models returns the node's networks.
func (n *Node) Models() *models.Set { return n.models }

// stagesOf returns those for frame's kind of camera.
func (n *Node) stagesOf(frame, reference camera.Frame) perception.Stages {
	var stages perception.Stages
	switch rig := frame.Rig; {
	case frame.DepthM != nil:
		stages = perception.DepthSensor(rig.Camera)
	case frame.Right != nil:
		matcher := stereo.NewSemiGlobal(rig.Width, rig.Height, tuning.MaxDisparityPx(rig, n.settings.NearestM))
		matcher.Searcher = n.backend.Searcher()
		stages = perception.Stereo(rig, n.models.Matcher(matcher))
	default:
		stages = perception.Mono(rig.Camera, n.monoOptions(frame, reference))
	}
	stages.Name = frame.Name
	stages = n.models.Fill(stages)
	if stages.Mono == nil { // Single cameras share the detector by tiles. The others take turns.
		stages.ObjectSchedule.Every *= (len(n.rigs) + 2) / 3
	}
	return stages
}

// monoOptions describes a single camera, and warns once of what it lacks.
func (n *Node) monoOptions(frame, reference camera.Frame) perception.MonoOptions {
	// A vehicle's frame is on the ground, or near it. One that is not far below the camera is some other frame.
	const leastMountM = 0.25
	referenceM := n.settings.CameraHeightM
	if mountM := reference.EgoFromCamera.T.Z; referenceM == 0 && mountM > leastMountM {
		referenceM = mountM
	}
	options := perception.MonoOptions{Ground: ground.Assumed(), HeightKnown: referenceM > 0, InRig: len(n.rigs) > 1}
	options.Ground.Up = frame.EgoFromCamera.R.Inverse().Apply(geom.Vec3{Z: 1})
	options.Ground.CameraHeightM = max(cmp.Or(referenceM, options.Ground.CameraHeightM)+frame.EgoFromCamera.T.Z-reference.EgoFromCamera.T.Z, leastMountM/5)
	options.DepthModel, options.DepthSchedule = n.models.DepthModel()
	options.DepthSchedule.Every *= len(n.rigs)
	if n.saidSingle {
		return options
	}
	n.saidSingle = true
	if n.models.For(models.Depth) == nil && len(n.rigs) == 1 {
		n.log.Warn("one camera and no depth model: depth comes from motion parallax alone")
	}
	if depth := n.models.For(models.Depth); !options.HeightKnown && (depth == nil || depth.Decoder != "depth") {
		n.log.Warn("unless odometry gives the scale, distances rest on a guessed camera height; set --camera-height", "guess_m", options.Ground.CameraHeightM)
	}
	if n.models.For(models.Detector) == nil {
		n.log.Warn("one camera finds no actors without a detector; run 'gswam models pull'")
	}
	return options
}
