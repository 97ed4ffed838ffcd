package calib

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gswam/core/geom"
)

// leastCosine bounds, at about 30 degrees, how far a stereo pair's cameras face apart, and how far one is ahead of the other.
const leastCosine = 0.85

// RectifyPair turns two cameras to face the same way with their rows aligned and the second to the right, given their
// relative pose. Where the second is not to the right in the raw images, the rectified ones are rolled until it is.
func RectifyPair(left, right Camera, leftFromRight geom.Pose) (Camera, Camera, error) {
	t, ahead := leftFromRight.T, geom.Vec3{Z: 1}
	across, rightAhead := t.Unit(), leftFromRight.R.Apply(ahead)
	if !(math.Hypot(across.X, across.Y) >= leastCosine) {
		return left, right, fmt.Errorf("the second camera is at (%.3f, %.3f, %.3f) m from the first, which is not beside it", t.X, t.Y, t.Z)
	}
	if !(rightAhead.Z >= leastCosine) {
		return left, right, errors.New("the two cameras face over 30 degrees apart, so they are not a stereo pair")
	}
	down := ahead.Add(rightAhead).Cross(across).Unit()
	left.RectifiedFromRaw = geom.Mat3{across, down, across.Cross(down)}
	right.RectifiedFromRaw = left.RectifiedFromRaw.Mul(leftFromRight.R.Mat3())

	// The raw focal length keeps the detail at the image's centre; CommonView trims what either camera misses.
	view, other := left.centralPinhole(), right.centralPinhole()
	view.Fx = (view.Fx + view.Fy + other.Fx + other.Fy) / 4
	view.Fy = view.Fx
	left.Rectified = rolledView(view, quartersTo(across, geom.Vec3{X: 1}))
	right.Rectified = left.Rectified
	left.OffsetM, left.OffsetDownM, right.OffsetM, right.OffsetDownM = 0, 0, t.Norm(), 0
	return left, right, nil
}

// CommonView returns the first camera's rectified view, trimmed until every camera fills it.
func CommonView(cameras ...Camera) (geom.Camera, error) {
	view := cameras[0].Rectified
	leastWidth, leastHeight := max(1, view.Width/4), max(1, view.Height/4)
	// missed returns the share of an edge that some camera does not see.
	missed := func(u0, v0, u1, v1 int) float64 {
		const samples = 64
		count := 0
		for i := range samples + 1 {
			u, v := u0+(u1-u0)*i/samples, v0+(v1-v0)*i/samples
			if slices.ContainsFunc(cameras, func(c Camera) bool { return !c.sees(view.Ray(float64(u), float64(v))) }) {
				count++
			}
		}
		return float64(count) / samples
	}
	for view.Width >= leastWidth && view.Height >= leastHeight {
		w, h := view.Width-1, view.Height-1
		shares := []float64{missed(0, 0, 0, h), missed(w, 0, w, h), missed(0, 0, w, 0), missed(0, h, w, h)}
		worst := slices.Max(shares)
		if worst == 0 {
			return view, nil
		}
		trimmed := []geom.Camera{crop(view, 1, 0, w, h+1), crop(view, 0, 0, w, h+1), crop(view, 0, 1, w+1, h), crop(view, 0, 0, w+1, h)}
		view = trimmed[slices.Index(shares, worst)]
	}
	return view, errors.New("most of its rectified view lies outside the image, so K, D, R and P do not belong together")
}
