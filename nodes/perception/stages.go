package perception

import (
	"cmp"

	"gswam/core/geom"
	"gswam/core/ground"
	"gswam/core/vision"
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

// newPipeline returns the one for frame's kind of camera.
func (n *Node) newPipeline(frame camera.Frame) *vision.Pipeline {
	rig := frame.Rig
	rig.BaselineM = cmp.Or(rig.BaselineM, vision.ImaginedBaselineM)
	var stages vision.Stages
	if frame.Right == nil && frame.DepthM == nil {
		stages = vision.Single(rig, n.mount(frame))
	} else {
		stages = vision.Geometric(rig, n.settings.NearestM).SearchingWith(n.backend.Searcher())
	}
	return vision.New(rig, n.models.Fill(stages))
}

// mount returns how a single camera sits above the ground, and says what such a camera lacks.
func (n *Node) mount(frame camera.Frame) vision.Mount {
	mount := vision.Mount{Plane: ground.Assumed(), Measured: n.settings.CameraHeightM > 0}
	mount.Up = frame.EgoFromCamera.R.Inverse().Apply(geom.Vec3{Z: 1})
	mount.CameraHeightM = cmp.Or(n.settings.CameraHeightM, mount.CameraHeightM)
	if n.saidSingle {
		return mount
	}
	n.saidSingle = true
	if n.models.For(models.Depth) == nil {
		n.log.Warn("one camera and no depth model: depth comes from motion parallax alone")
	}
	if !mount.Measured {
		n.log.Warn("unless odometry or a metric depth model gives the scale, distances rest on a guessed camera height; set --camera-height", "guess_m", mount.CameraHeightM)
	}
	if n.models.For(models.Detector) == nil {
		n.log.Warn("one camera finds no actors without a detector; run 'gswam models pull'")
	}
	return mount
}
