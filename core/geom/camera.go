package geom

// Camera is an undistorted pinhole with x right, y down and z forward.
// As in ROS and OpenCV, the centre of the top-left pixel is (0, 0).
type Camera struct {
	Width, Height  int
	Fx, Fy, Cx, Cy float64 // pixels
}

// Project returns the pixel at which the point p, in front of the camera, appears.
func (c Camera) Project(p Vec3) (u, v float64) { return c.Fx*p.X/p.Z + c.Cx, c.Fy*p.Y/p.Z + c.Cy }

// Ray returns the point at depth one that appears at the pixel (u, v).
func (c Camera) Ray(u, v float64) Vec3 { return Vec3{(u - c.Cx) / c.Fx, (v - c.Cy) / c.Fy, 1} }

// Resized returns the camera that takes the same view at another image size.
func (c Camera) Resized(width, height int) Camera {
	sx, sy := float64(width)/float64(c.Width), float64(height)/float64(c.Height)
	return Camera{width, height, c.Fx * sx, c.Fy * sy, (c.Cx+0.5)*sx - 0.5, (c.Cy+0.5)*sy - 0.5}
}

// Rig is a rectified stereo pair: Camera, and its twin BaselineM to the right.
type Rig struct {
	Camera
	BaselineM float64
}

// FocalBaseline returns depth times disparity, in metre-pixels.
func (r Rig) FocalBaseline() float64 { return r.Fx * r.BaselineM }

// Point returns what the left pixel (u, v) shows, given its disparity.
func (r Rig) Point(u, v, disparityPx float64) Vec3 {
	return r.Ray(u, v).Scale(r.FocalBaseline() / disparityPx)
}
