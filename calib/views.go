package calib

import (
	"math"
	"slices"

	"gswam/core/geom"
)

const degree = math.Pi / 180

// A fisheye whose field is wider than splitRad becomes three pinholes. A pair keeps its one stereo view up to splitPairRad.
const (
	splitRad, splitPairRad = 150 * degree, 180 * degree
	mostHalfFieldRad       = 120 * degree
	centreHalfWidthRad     = 45 * degree
	overlapRad             = 5 * degree
	halfHeightRad          = 55 * degree
)

// View is an upright pinhole into which one camera's or one pair's images are resampled.
type View struct {
	// Suffix is empty for the main view, and "_left" or "_right" for the sides of a fisheye.
	Suffix  string
	Pinhole geom.Camera
	// Cameras are turned to face along the view, the left one first. Sources has the index of each among those given to Views.
	Cameras []Camera
	Sources []int
}

// Rig returns the view with the baseline of its cameras.
func (v View) Rig() geom.Rig {
	return geom.Rig{Camera: v.Pinhole, BaselineM: v.Cameras[len(v.Cameras)-1].OffsetM - v.Cameras[0].OffsetM}
}

// Views returns the views of a camera or of a rectified pair, the main one first.
// up is the vertical in the first camera's raw optical frame, or zero if it is unknown.
func Views(up geom.Vec3, cameras ...Camera) ([]View, error) {
	main := upright(cameras[0].RectifiedFromRaw.Apply(up), cameras)
	views, widest := []View{main}, splitPairRad
	if len(cameras) == 1 {
		widest = splitRad
	}
	if first := main.Cameras[0]; first.fisheye() {
		if len(cameras) == 1 {
			first = first.levelled(up)
		}
		left, right := first.reach(geom.Vec3{X: -1}, mostHalfFieldRad), first.reach(geom.Vec3{X: 1}, mostHalfFieldRad)
		if left+right > widest {
			main.Cameras[0] = first
			views = splitField(main, left, right)
		}
	}
	for i := range views {
		var err error
		if views[i].Pinhole, err = CommonView(views[i].Cameras...); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// upright rolls the cameras by quarter turns until up, given along their rectified axes, is up in the image.
// A pair's baseline must lie along the rows, so one whose cameras are above each other stays on its side.
func upright(up geom.Vec3, cameras []Camera) View {
	const leastTilt = 0.3 // a camera that looks straight up or down has no upright
	first, last := cameras[0], cameras[len(cameras)-1]
	known, quarters := math.Hypot(up.X, up.Y) > leastTilt, 0
	if len(cameras) == 2 {
		if down := last.OffsetDownM - first.OffsetDownM; math.Abs(down) > math.Abs(last.OffsetM-first.OffsetM) {
			quarters = quartersTo(geom.Vec3{Y: down}, geom.Vec3{X: 1})
		}
		if roll(quarters).Apply(up).Y > leastTilt {
			quarters += 2
		}
	} else if known {
		quarters = quartersTo(up, geom.Vec3{Y: -1})
	}
	var view View
	for i, c := range cameras {
		if quarters%4 != 0 {
			offset := roll(quarters).Apply(geom.V(c.OffsetM, c.OffsetDownM, 0))
			c.RectifiedFromRaw, c.Rectified = roll(quarters).Mul(c.RectifiedFromRaw), rolledView(c.Rectified, quarters)
			c.OffsetM, c.OffsetDownM = offset.X, offset.Y
		}
		view.Cameras, view.Sources = append(view.Cameras, c), append(view.Sources, i)
	}
	if view.Rig().BaselineM < 0 {
		slices.Reverse(view.Cameras)
		slices.Reverse(view.Sources)
	}
	return view
}

// roll returns the rotation about the optical axis that turns an image clockwise by quarter turns.
func roll(quarters int) geom.Mat3 {
	cos, sin := [4]float64{1, 0, -1, 0}[quarters%4], [4]float64{0, 1, 0, -1}[quarters%4]
	return geom.Mat3{geom.V(cos, -sin, 0), geom.V(sin, cos, 0), geom.V(0, 0, 1)}
}

// quartersTo returns the roll that brings a direction nearest to another.
func quartersTo(from, to geom.Vec3) (best int) {
	for quarters := range 4 {
		if roll(quarters).Apply(from).Dot(to) > roll(best).Apply(from).Dot(to) {
			best = quarters
		}
	}
	return best
}

// rolledView returns the pinhole that shows the same after a roll.
func rolledView(c geom.Camera, quarters int) geom.Camera {
	for range quarters % 4 {
		c = geom.Camera{Width: c.Height, Height: c.Width, Fx: c.Fy, Fy: c.Fx, Cx: float64(c.Height-1) - c.Cy, Cy: c.Cx}
	}
	return c
}

// levelled turns the rectified axes to face the horizon, so that views to either side are upright too.
func (c Camera) levelled(up geom.Vec3) Camera {
	const leastSine = 0.4
	down := up.Scale(-1)
	if across := down.Cross(c.RectifiedFromRaw[2]); across.Norm() > leastSine {
		c.RectifiedFromRaw = geom.Mat3{across.Unit(), down, across.Unit().Cross(down)}
	}
	return c
}

// splitField returns a central view, and one for each side up to the given angles. The sides of a pair are single cameras.
func splitField(main View, leftRad, rightRad float64) []View {
	const inner = centreHalfWidthRad - overlapRad
	side := func(suffix string, which int, fromRad, toRad float64) View {
		return View{Suffix: suffix, Cameras: []Camera{main.Cameras[which].facing(fromRad, toRad)}, Sources: main.Sources[which : which+1]}
	}
	views := []View{{Sources: main.Sources}}
	for _, c := range main.Cameras {
		views[0].Cameras = append(views[0].Cameras, c.facing(-centreHalfWidthRad, centreHalfWidthRad))
	}
	if leftRad > centreHalfWidthRad+overlapRad {
		views = append(views, side("_left", 0, -leftRad, -inner))
	}
	if rightRad > centreHalfWidthRad+overlapRad {
		views = append(views, side("_right", len(main.Cameras)-1, inner, rightRad))
	}
	return views
}

// facing returns the camera whose rectified view spans two angles to the right of the present one's axis.
func (c Camera) facing(fromRad, toRad float64) Camera {
	c.RectifiedFromRaw = geom.Rotation(geom.Vec3{Y: -(fromRad + toRad) / 2}).Mat3().Mul(c.RectifiedFromRaw)
	focal := c.centralPinhole().Fx
	pixels := func(rad float64) float64 { return math.Floor(focal * math.Tan(rad)) }
	half := pixels((toRad - fromRad) / 2)
	// extent gives up height, down to a half, for the sake of the corners, so that the horizon stays whole.
	extent := func(sign float64) float64 {
		most := pixels(c.reach(geom.Vec3{Y: sign}, halfHeightRad))
		rows := most
		for rows > most/2 && !(c.sees(geom.V(-half, sign*rows, focal)) && c.sees(geom.V(half, sign*rows, focal))) {
			rows--
		}
		return rows
	}
	above, below := extent(-1), extent(1)
	c.Rectified = geom.Camera{Width: int(2*half) + 1, Height: int(above+below) + 1, Fx: focal, Fy: focal, Cx: half, Cy: above}
	return c
}
