package camera

import (
	"fmt"
	"image"
	"math"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/internal/parallel"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/pixels"
	"gswam/msgs/tf"
)

// depthSensor is a depth image's lens, and its place in the raw optical frame of the camera that it serves.
type depthSensor struct {
	lens          calib.Camera
	rawFromSensor geom.Pose
}

// depthWarp takes depth images into one view.
type depthWarp struct {
	sensor         depthSensor
	viewFromSensor geom.Pose
	// taps has, for each pixel of the view, the depth image's pixel in the same direction.
	taps []depthTap
}

type depthTap struct {
	at    int32   // or -1 outside the image
	scale float32 // of a depth along the sensor's axis to one along the view's
}

// addDepth gives each of a shot's frames its depth.
func (in *Intake) addDepth(s *shot) error {
	c := s.camera
	depth, err := pixels.DecodeDepth(s.depth.image)
	if err != nil {
		return fmt.Errorf("depth at %s: %w", s.depth.when(), err)
	}
	sensor, err := in.depthSensor(c, image.Pt(depth.Width, depth.Height))
	if err != nil {
		return err
	}
	unitM := in.depthUnit(c, depth)
	for i, v := range c.optics.views {
		if v.depth.taps == nil || v.depth.sensor.rawFromSensor != sensor.rawFromSensor || changePx([]calib.Camera{v.depth.sensor.lens}, []calib.Camera{sensor.lens}) > 0.25 {
			v.depth = newDepthWarp(sensor, v)
		}
		s.frames[i].DepthM = v.depth.apply(depth, float32(unitM), v.Pinhole)
	}
	return nil
}

// depthUnit returns the unit that is given, or else that of the first image that has readings.
func (in *Intake) depthUnit(c *camera, depth *pixels.Depth) float64 {
	if c.depthUnitM > 0 {
		return c.depthUnitM
	}
	unitM, known := depth.UnitM()
	if known {
		c.depthUnitM = unitM
	}
	if unitM != depth.StatedUnitM {
		in.log.Warn("the depths are beyond belief in their encoding's unit, so another is assumed; if that is wrong, set perception.camera.depth_unit_m", "unit_m", unitM)
	}
	return unitM
}

// depthSensor says how a camera's depth images were taken: through the camera's own lens if they are registered to it, else as their camera_info and TF say.
func (in *Intake) depthSensor(c *camera, size image.Point) (depthSensor, error) {
	const remedy = "publish its camera_info, or depth that is registered to the left camera, such as aligned_depth_to_color"
	colour, stream := c.optics.lenses[left], c.streams[left].depth
	own, wanted := tf.Name(stream.latest.header.FrameID), tf.Name(c.streams[left].latest.header.FrameID)
	elsewhere := own != wanted && own != "" && wanted != ""
	sensor := depthSensor{lens: colour.Resized(size.X, size.Y), rawFromSensor: geom.Identity()}
	if stream.info == nil {
		if elsewhere {
			return sensor, fmt.Errorf("the depth image is in the frame %q and the left one in %q; %s", own, wanted, remedy)
		} else if squash := float64(size.X*colour.Raw.Height) / float64(size.Y*colour.Raw.Width); math.Abs(squash-1) > 0.02 {
			return sensor, fmt.Errorf("the depth image is %dx%d and the left one %dx%d, of other proportions; %s", size.X, size.Y, colour.Raw.Width, colour.Raw.Height, remedy)
		}
		return sensor, nil
	}
	lens, err := depthLens(stream.info, size)
	if err != nil && !elsewhere {
		return sensor, nil // registered depth often repeats a camera_info that it does not need
	} else if err != nil {
		return sensor, fmt.Errorf("the depth's camera_info %w; %s", err, remedy)
	}
	if !elsewhere && sameView(lens, sensor.lens) {
		return sensor, nil
	}
	sensor.lens = lens
	if pose := in.transforms.Between(in.settings.BaseFrame, wanted, own); pose != nil {
		sensor.rawFromSensor = *pose
	} else {
		in.once(in.log.Warn, "no transform joins the depth sensor to its camera, so they are taken to be in one place; publish it on /tf_static", "from", wanted, "to", own)
	}
	return sensor, nil
}

// depthLens returns the lens of a depth image, which may be smaller than its camera_info says.
func depthLens(info *msgs.CameraInfo, size image.Point) (calib.Camera, error) {
	lens, err := fitted(info, size)
	if whole, unusable := convert.Calibration(info); err != nil && unusable == nil && int(info.Width)*size.Y == int(info.Height)*size.X {
		return whole.Resized(size.X, size.Y), nil
	}
	return lens, err
}

// sameView reports whether a depth image's calibration is a copy of its camera's, raw or rectified.
func sameView(depth, colour calib.Camera) bool {
	near := func(a, b geom.Camera) bool {
		return max(math.Abs(a.Fx-b.Fx), math.Abs(a.Fy-b.Fy), math.Abs(a.Cx-b.Cx), math.Abs(a.Cy-b.Cy)) < 1
	}
	return near(depth.Raw, colour.Raw) || near(depth.Rectified, colour.Raw)
}

func newDepthWarp(sensor depthSensor, v *view) depthWarp {
	w := depthWarp{sensor: sensor, viewFromSensor: v.rawFromView.Inverse().Mul(sensor.rawFromSensor), taps: make([]depthTap, v.Pinhole.Width*v.Pinhole.Height)}
	lens, sensorFromView := sensor.lens, w.viewFromSensor.R.Inverse().Mat3()
	lens.RectifiedFromRaw = geom.Diagonal(1)
	for i := range w.taps {
		ray := sensorFromView.Apply(v.Pinhole.Ray(float64(i%v.Pinhole.Width), float64(i/v.Pinhole.Width)))
		x, y := lens.Project(ray)
		// The nearest pixel is taken, since a mean of two surfaces lies on neither.
		column, row := min(max(math.Round(x), 0), float64(lens.Raw.Width-1)), min(max(math.Round(y), 0), float64(lens.Raw.Height-1))
		if w.taps[i].at = -1; ray.Z > 0 && math.Abs(column-x) < 2 && math.Abs(row-y) < 2 {
			w.taps[i] = depthTap{int32(row)*int32(lens.Raw.Width) + int32(column), float32(1 / ray.Z)}
		}
	}
	return w
}

// apply returns the depth in the view. As in REP 117, -Inf is too close, +Inf too far, and NaN no reading.
func (w *depthWarp) apply(depth *pixels.Depth, unitM float32, view geom.Camera) *img.Plane {
	depthM, none := img.NewPlane(view.Width, view.Height), float32(math.NaN())
	parallel.Rows(view.Height, func(y int) {
		row := depthM.Row(y)
		for x, tap := range w.taps[y*view.Width:][:view.Width] {
			if row[x] = none; tap.at >= 0 {
				row[x] = depth.Values[tap.at] * unitM * tap.scale
			}
		}
	})
	if w.viewFromSensor.T.Norm() < leastBaselineM {
		return depthM
	}
	return shift(depthM, view, w.viewFromSensor.T)
}

// shift moves a depth image that was taken from a point beside the view's centre to that centre. The nearer of two surfaces wins.
func shift(depthM *img.Plane, view geom.Camera, from geom.Vec3) *img.Plane {
	out := img.NewPlane(view.Width, view.Height)
	for i := range out.Pix {
		out.Pix[i] = float32(math.NaN())
	}
	for y := range view.Height {
		for x, z := range depthM.Row(y) {
			u, v := x, y
			if finite := z > 0 && z <= math.MaxFloat32; finite {
				point := view.Ray(float64(x), float64(y)).Scale(float64(z)).Add(from)
				pu, pv := view.Project(point)
				u, v, z = int(math.Round(pu)), int(math.Round(pv)), float32(point.Z)
				if z <= 0 || u < 0 || v < 0 || u >= view.Width || v >= view.Height {
					continue
				}
			}
			if held := &out.Row(v)[u]; *held != *held || z < *held {
				*held = z
			}
		}
	}
	return out
}
