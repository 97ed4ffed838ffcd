package camera

import (
	"gswam/core/geom"
	"gswam/msgs/tf"
)

// Transforms returns the TF tree that the intake keeps, and has changed called after each message to it.
func (in *Intake) Transforms(changed func()) tf.Tree {
	in.transformed = changed
	return in.transforms
}

func (in *Intake) onTransform() {
	delete(in.transforms, UnplacedFrame) // It is gswam's own output, and says nothing of the rig.
	if in.transformed != nil {
		in.transformed()
	}
}

// placement is where the rig's cameras are at one moment.
type placement struct {
	egoFromRaw []*geom.Pose // of each camera's left optical frame, or nil
	onVehicle  bool
}

func (in *Intake) place() (p placement) {
	frames := make([]string, len(in.cameras))
	for i, c := range in.cameras {
		frames[i] = c.streams[left].frame
	}
	base, egoFrame := in.settings.BaseFrame, in.settings.BaseFrame
	if p.egoFromRaw, p.onVehicle = in.transforms.Place(base, frames, 0); !p.onVehicle {
		log := in.log.Warn
		if egoFrame = UnplacedFrame; len(in.transforms) == 0 { // many recordings have no TF at all
			log = in.log.Info
		}
		in.once(log, "no transform places the camera on the vehicle, so the camera is the ego; publish it on /tf_static, or set perception.camera.base_frame", "from", base, "to", frames[0])
	}
	if _, optical := in.transforms.Mount(base, frames[0]); !optical {
		in.once(in.log.Warn, "the images' frame has z up, so it is taken for the camera's body rather than its optical frame", "frame", frames[0])
	}
	in.restart, in.egoFrame = in.restart || egoFrame != in.egoFrame, egoFrame
	return p
}

// up returns the vertical in a camera's raw optical frame, or zero if nothing tells it.
func (p placement) up(c *camera) geom.Vec3 {
	if p.egoFromRaw[c.index] == nil || !p.onVehicle && c.index == 0 {
		return geom.Vec3{}
	}
	return p.egoFromRaw[c.index].R.Inverse().Apply(geom.Vec3{Z: 1})
}

// egoFromView returns the pose of one of a camera's views.
func (p placement) egoFromView(c *camera, v *view) geom.Pose {
	if !p.onVehicle && len(p.egoFromRaw) == 1 { // the ego is at the main view
		if v == c.optics.views[0] {
			return geom.BodyFromOptical()
		}
		return geom.BodyFromOptical().Mul(c.optics.views[0].rawFromView.Inverse().Mul(v.rawFromView))
	}
	return p.egoFromRaw[c.index].Mul(v.rawFromView)
}
