package street

import (
	"math"

	"gswam/core/geom"
)

// Camera is one camera of a rig: a stereo pair if it has a baseline.
type Camera struct {
	Name string
	geom.Rig
	// EgoFromCamera places its left optical frame on the vehicle, whose frame is on the road.
	EgoFromCamera geom.Pose
	// OffsetS is how long after a frame's time it fires.
	OffsetS float64
}

// Mounted returns a level camera of a size and a horizontal field of view, which looks bearingRad to the left of ahead.
func Mounted(name string, width, height int, fieldRad, bearingRad float64, positionM geom.Vec3) Camera {
	focal := float64(width) / 2 / math.Tan(fieldRad/2)
	return Camera{
		Name: name,
		Rig:  geom.Rig{Camera: geom.Camera{Width: width, Height: height, Fx: focal, Fy: focal, Cx: float64(width-1) / 2, Cy: horizonShare*float64(height) - 0.5}},

		EgoFromCamera: geom.Pose{R: geom.Euler(0, 0, bearingRad), T: positionM}.Mul(geom.BodyFromOptical()),
	}
}

// Surround returns six single cameras of a width that look all round, and fire in turn as if a spinning lidar triggered them.
func Surround(width int) (cameras []Camera) {
	const degree, fieldRad = math.Pi / 180, 95 * math.Pi / 180
	for _, c := range []struct {
		name             string
		bearingDeg, x, y float64
	}{
		{"front", 0, 0.6, 0}, {"back", 180, -1.2, 0},
		{"front_left", 55, 0.7, 0.6}, {"front_right", -55, 0.7, -0.6}, {"back_left", 110, -0.3, 0.6}, {"back_right", -110, -0.3, -0.6},
	} {
		camera := Mounted(c.name, width, width*9/16, fieldRad, c.bearingDeg*degree, geom.V(c.x, c.y, cameraHeightM))
		camera.OffsetS = -0.9 * PeriodS * c.bearingDeg / 360
		cameras = append(cameras, camera)
	}
	return cameras
}

// WorldFromEgo returns the pose of the vehicle's frame, which is on the road under the stereo camera, at a time in seconds.
func (s *Street) WorldFromEgo(stamp float64) geom.Pose {
	return s.WorldFromCamera(stamp).Mul(geom.BodyFromOptical().Inverse()).Mul(geom.Translation(geom.Vec3{Z: -cameraHeightM}))
}

// FrameOf draws frame n as one camera of a rig sees it.
func (s *Street) FrameOf(c Camera, n int) Frame {
	stamp := float64(n)*s.PeriodS() + c.OffsetS
	return s.Shoot(c.Rig, s.WorldFromEgo(stamp).Mul(c.EgoFromCamera), stamp, n)
}

// stretchX returns the place from which the street is built for a camera. Little is built behind that.
func stretchX(camera geom.Camera, worldFromCamera geom.Pose) float64 {
	const rearM = 50
	for corner := range 4 {
		if worldFromCamera.R.Apply(camera.Ray(float64(corner%2*camera.Width), float64(corner/2*camera.Height))).X < 0 {
			return worldFromCamera.T.X - rearM
		}
	}
	return worldFromCamera.T.X
}
