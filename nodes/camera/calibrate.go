package camera

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"gswam/calib"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// The range of believable baselines; beyond it the unit is wrong.
const leastBaselineM, mostBaselineM = 0.001, 10.0

// calibrate returns the lenses that took images of the given sizes, rectified as a pair if there are two.
func (in *Intake) calibrate(c *camera, sizes []image.Point) ([]calib.Camera, error) {
	remedy := "publish a calibration for the size in use, or name its file with --calib or perception.camera.calibration_file"
	if path := in.settings.CalibrationFile; path != "" && c.streams[len(sizes)-1].info == nil {
		cameras, _, err := calib.LoadRig(path, len(sizes), calib.Hint{Width: sizes[left].X, Height: sizes[left].Y})
		if err != nil {
			return nil, err
		}
		if cameras[left].Assumed != "" {
			in.log.Warn(cameras[left].Assumed, "file", path)
		}
		for side, camera := range cameras {
			c.streams[side].info = convert.CalibrationMsg(msgs.Header{}, camera.Camera)
		}
	}
	if in.settings.CalibrationFile != "" {
		remedy = "calibrate at the size in use"
	}
	lenses := make([]calib.Camera, len(sizes))
	for side, size := range sizes {
		s := c.streams[side]
		info := s.info
		if info == nil {
			return nil, fmt.Errorf("nothing has come on %s; %s", s.infoTopic, remedy)
		} else if s.rectified {
			info = convert.AlreadyRectified(info)
		}
		c.half = image.Point{}
		if lens, err := convert.Calibration(info); err == nil && calib.HoldsTwoViews(size, lens) && (len(sizes) == 2 || in.settings.Mono) {
			size = image.Pt(lens.Raw.Width, lens.Raw.Height)
			c.half = size
		}
		var err error
		if lenses[side], err = fitted(info, size); err != nil {
			return nil, fmt.Errorf("the %s camera_info %w; %s", s.name, err, remedy)
		}
	}
	if len(lenses) == 1 {
		return lenses, nil
	}
	return lenses, in.rectifyPair(c, &lenses[left], &lenses[right])
}

// fitted returns the camera that took an image of the given size, after m's region of interest and binning.
func fitted(m *msgs.CameraInfo, size image.Point) (calib.Camera, error) {
	camera, err := convert.Calibration(m)
	if err != nil {
		return camera, fmt.Errorf("(%dx%d, for an image of %dx%d) is unusable: %w", m.Width, m.Height, size.X, size.Y, err)
	}
	whole := image.Pt(int(m.Width), int(m.Height))
	// Some converters fill in only the matrices, or exchange the width and the height, as the principal point shows.
	if view := camera.Rectified; whole == (image.Point{}) || whole == image.Pt(size.Y, size.X) && (view.Cx > view.Cy) == (size.X > size.Y) {
		whole = size
		camera.Raw.Width, camera.Raw.Height, camera.Rectified.Width, camera.Rectified.Height = size.X, size.Y, size.X, size.Y
	}
	corner, region := image.Point{}, whole
	if m.ROI.Width > 0 && m.ROI.Height > 0 {
		corner, region = image.Pt(int(m.ROI.XOffset), int(m.ROI.YOffset)), image.Pt(int(m.ROI.Width), int(m.ROI.Height))
	}
	binX, binY := int(cmp.Or(m.BinningX, 1)), int(cmp.Or(m.BinningY, 1))
	switch binned := image.Pt(region.X/binX, region.Y/binY); size {
	case binned:
		// The centre of a whole sensor is near the middle of its image, and not of a binned one.
		if binX > 1 && region == whole && math.Abs(camera.Raw.Cx/float64(size.X)-0.5) < 0.1 {
			return camera, fmt.Errorf("has a binning of %d, yet its K is for the binned image, where it must be for the whole sensor", binX)
		}
		return camera.Cropped(corner.X, corner.Y, size.X*binX, size.Y*binY).Resized(size.X, size.Y), nil
	case whole: // the driver has applied both already
		return camera, nil
	default:
		return camera, fmt.Errorf("is for %dx%d, but the image is %dx%d", binned.X, binned.Y, size.X, size.Y)
	}
}

// statedBaseline returns how far the projections put the right camera from the left: along the rows, or down the columns.
func statedBaseline(l, r *calib.Camera) float64 {
	across, down := r.OffsetM-l.OffsetM, r.OffsetDownM-l.OffsetDownM
	if math.Abs(down) > math.Abs(across) {
		return down
	}
	return across
}

func believable(baselineM float64) bool {
	return baselineM >= leastBaselineM && baselineM <= mostBaselineM
}

// rectifyPair aligns two lenses by TF unless they were calibrated as a pair, and takes the distance
// between them from the settings, else their projections, else TF.
func (in *Intake) rectifyPair(c *camera, l, r *calib.Camera) error {
	const parallelRad = 2e-4 // a tenth of a pixel at a usual focal length
	stated, leftFrame, rightFrame := statedBaseline(l, r), c.streams[left].frame, c.streams[right].frame
	byTF := in.transforms.Between(in.settings.BaseFrame, leftFrame, rightFrame)
	if byTF != nil && byTF.T.Norm() < leastBaselineM {
		byTF = nil
	}
	turned := l.RectifiedFromRaw != geom.Diagonal(1) || r.RectifiedFromRaw != geom.Diagonal(1) // as only a stereo calibration does
	sameRows := l.Rectified.Fy == r.Rectified.Fy && l.Rectified.Cy == r.Rectified.Cy
	switch {
	case believable(stated) && (byTF == nil || turned || c.streams[left].rectified || byTF.R.Vector().Norm() < parallelRad):
	case byTF != nil:
		first, second, pose := l, r, *byTF
		if -pose.T.X > math.Abs(pose.T.Y) {
			in.once(in.log.Warn, "TF puts the right camera to the left of the left one, so they change places")
			first, second, pose = r, l, pose.Inverse()
		}
		a, b, err := calib.RectifyPair(*first, *second, pose)
		if err != nil {
			return fmt.Errorf("by TF from %q to %q, %w; correct TF, or use one camera with --mono or perception.camera.mono", leftFrame, rightFrame, err)
		}
		if sameRows && (turned || a.RectifiedFromRaw.Quat().Vector().Norm()+b.RectifiedFromRaw.Quat().Vector().Norm() < parallelRad) {
			a, b = *first, *second
			a.OffsetM, a.OffsetDownM, b.OffsetM, b.OffsetDownM = 0, 0, pose.T.Norm(), 0
		}
		*first, *second = a, b
	case in.settings.BaselineM > 0 || believable(-stated) && c.order != 0:
		c.orderInDoubt = true
		l.OffsetM, l.OffsetDownM, r.OffsetM, r.OffsetDownM = 0, 0, float64(cmp.Or(c.order, 1))*cmp.Or(in.settings.BaselineM, -stated), 0
	case believable(-stated):
		return fmt.Errorf("the right camera_info's P[3] gives a baseline of %.4g m: either the cameras are crossed, so exchange the left and right topics "+
			"(--left and --right), or its sign is wrong, so set perception.camera.baseline_m to %.4g; TF from %q to %q would tell which", stated, -stated, leftFrame, rightFrame)
	default:
		return fmt.Errorf("the right camera_info's P[3] gives a baseline of %.4g m, where it must be -fx times the baseline in metres; "+
			"correct it, publish TF from %q to %q, or set perception.camera.baseline_m", stated, leftFrame, rightFrame)
	}
	return in.scaleBaseline(l, r)
}

// scaleBaseline puts the left lens at the origin, and the right one at the settings' distance if they give one.
func (in *Intake) scaleBaseline(l, r *calib.Camera) error {
	apart := statedBaseline(l, r)
	baselineM := cmp.Or(in.settings.BaselineM, math.Abs(apart))
	if !believable(baselineM) {
		return fmt.Errorf("TF puts the cameras %.4g m apart; give it in metres, or set perception.camera.baseline_m", baselineM)
	}
	across := apart == r.OffsetM-l.OffsetM
	l.OffsetM, l.OffsetDownM, r.OffsetM, r.OffsetDownM = 0, 0, 0, math.Copysign(baselineM, apart)
	if across {
		r.OffsetM, r.OffsetDownM = r.OffsetDownM, 0
	}
	return nil
}
