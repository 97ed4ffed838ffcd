package camera

import (
	"fmt"
	"image"
	"math"
	"slices"

	"gswam/calib"
	"gswam/core/geom"
)

// optics takes a camera's raw images to its working views.
type optics struct {
	lenses []calib.Camera
	up     geom.Vec3
	views  []*view
}

// view is one of a camera's upright pinholes, at the working size.
type view struct {
	calib.View
	rig         geom.Rig
	rawFromView geom.Pose // in the left lens's raw optical frame
	warps       []*calib.Warp
	depth       depthWarp
}

// newOptics shares a budget of pixels between the views of some lenses.
func newOptics(lenses []calib.Camera, up geom.Vec3, maxPixels int) (*optics, error) {
	views, err := calib.Views(up, lenses...)
	if err != nil {
		return nil, fmt.Errorf("the calibration is unusable: %w; calibrate again", err)
	}
	o, pixels := &optics{lenses: lenses, up: up}, 0
	for _, v := range views {
		pixels += v.Pinhole.Width * v.Pinhole.Height
	}
	for _, v := range views {
		if scale := math.Sqrt(float64(maxPixels) / float64(pixels)); scale < 1 {
			v.Pinhole = v.Pinhole.Resized(max(2, int(float64(v.Pinhole.Width)*scale)), max(2, int(float64(v.Pinhole.Height)*scale)))
		}
		// The view's left lens is the other one where a pair is upside down.
		own, first := v.Cameras[left], lenses[left]
		rectified := first.RectifiedFromRaw.T().Mul(lenses[v.Sources[left]].RectifiedFromRaw)
		offset := geom.V(lenses[v.Sources[left]].OffsetM-first.OffsetM, lenses[v.Sources[left]].OffsetDownM-first.OffsetDownM, 0)
		o.views = append(o.views, &view{View: v, rig: v.Rig(), rawFromView: geom.Pose{R: rectified.Mul(own.RectifiedFromRaw.T()).Quat(), T: first.RectifiedFromRaw.T().Apply(offset)}})
	}
	return o, nil
}

// needs returns the least size of one lens's image that serves all views.
func (o *optics) needs(side int) (size image.Point) {
	for _, v := range o.views {
		if at := slices.Index(v.Sources, side); at >= 0 {
			size = image.Pt(max(size.X, v.warps[at].Needs().X), max(size.Y, v.warps[at].Needs().Y))
		}
	}
	return size
}

// updateOptics makes a camera's optics fit the latest calibration. A small change, as from autofocus,
// is absorbed by the warps: the views stay as they were, so perception goes on.
func (in *Intake) updateOptics(c *camera, sizes []image.Point, up geom.Vec3) error {
	const unseenPx, turnedRad = 0.1, 0.3
	lenses, err := in.calibrate(c, sizes)
	old := c.optics
	if err != nil || old != nil && changePx(lenses, old.lenses) < unseenPx && up.Sub(old.up).Norm() < turnedRad {
		return err
	}
	o, err := newOptics(lenses, up, pixelBudget(in.settings.MaxPixels, len(in.cameras), c.index))
	if c.optics = o; err != nil {
		return err
	}
	if old != nil && slices.EqualFunc(o.views, old.views, alike) {
		for i, v := range o.views {
			v.Pinhole, v.rig = old.views[i].Pinhole, old.views[i].rig
		}
	} else if old != nil {
		in.log.Warn("the calibration changed; starting afresh")
		c.restart = true
	}
	for _, v := range o.views {
		for _, lens := range v.Cameras {
			v.warps = append(v.warps, calib.NewWarp(lens, v.Pinhole))
		}
	}
	return nil
}

// alike reports whether one view can stand in for another.
func alike(a, b *view) bool {
	const mostShare, mostBaselineShare, mostRad = 0.05, 0.005, 0.02
	p, q := a.Pinhole, b.Pinhole
	change := max(math.Abs(p.Fx-q.Fx)/p.Fx, math.Abs(p.Fy-q.Fy)/p.Fy,
		max(math.Abs(p.Cx-q.Cx), math.Abs(p.Cy-q.Cy), math.Abs(float64(p.Width-q.Width)), math.Abs(float64(p.Height-q.Height)))/float64(p.Width))
	return change < mostShare && math.Abs(a.rig.BaselineM-b.rig.BaselineM) <= mostBaselineShare*a.rig.BaselineM && a.rawFromView.R.Inverse().Mul(b.rawFromView.R).Vector().Norm() < mostRad
}

// changePx returns about how far the images move between two calibrations. It is infinite if they differ in kind.
func changePx(a, b []calib.Camera) (px float64) {
	const roundingM = 1e-5 // in a chain of transforms
	if len(a) != len(b) {
		return math.Inf(1)
	}
	for i, x := range a {
		y := b[i]
		if x.Raw.Width != y.Raw.Width || x.Raw.Height != y.Raw.Height || math.Hypot(x.OffsetM-y.OffsetM, x.OffsetDownM-y.OffsetDownM) > roundingM {
			return math.Inf(1)
		}
		w, h := float64(x.Rectified.Width), float64(x.Rectified.Height)
		for _, at := range [][2]float64{{0, 0}, {w, 0}, {0, h}, {w, h}, {w / 2, h / 2}} {
			ray := x.Rectified.Ray(at[0], at[1])
			u, v := x.Project(ray)
			otherU, otherV := y.Project(ray)
			px = max(px, math.Hypot(u-otherU, v-otherV))
		}
	}
	return px
}
