// Package convert translates between messages and the types of core.
package convert

import (
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
)

// Vector returns the vector that m holds.
func Vector(m msgs.Vector3) geom.Vec3 { return geom.Vec3(m) }

// VectorMsg is the inverse of Vector.
func VectorMsg(v geom.Vec3) msgs.Vector3 { return msgs.Vector3(v) }

// Transform returns the transform that m holds; an unset rotation is none.
func Transform(m msgs.Transform) geom.Pose {
	q := m.Rotation
	if q == (msgs.Quaternion{}) {
		q.W = 1
	}
	return geom.Pose{R: geom.Quat{W: q.W, X: q.X, Y: q.Y, Z: q.Z}, T: Vector(m.Translation)}
}

// TransformMsg is the inverse of Transform.
func TransformMsg(p geom.Pose) msgs.Transform {
	return msgs.Transform{Translation: VectorMsg(p.T), Rotation: msgs.Quaternion{X: p.R.X, Y: p.R.Y, Z: p.R.Z, W: p.R.W}}
}

// Pose returns the pose that m holds; an unset orientation is no rotation.
func Pose(m msgs.Pose) geom.Pose {
	return Transform(msgs.Transform{Translation: msgs.Vector3(m.Position), Rotation: m.Orientation})
}

// PoseMsg is the inverse of Pose.
func PoseMsg(p geom.Pose) msgs.Pose {
	return msgs.Pose{Position: msgs.Point(p.T), Orientation: TransformMsg(p).Rotation}
}

// Twist returns the twist that m holds.
func Twist(m msgs.Twist) geom.Twist {
	return geom.Twist{Linear: Vector(m.Linear), Angular: Vector(m.Angular)}
}

// TwistMsg is the inverse of Twist.
func TwistMsg(t geom.Twist) msgs.Twist {
	return msgs.Twist{Linear: VectorMsg(t.Linear), Angular: VectorMsg(t.Angular)}
}

// Camera returns the pinhole of m's rectified image at full resolution.
func Camera(m *msgs.CameraInfo) geom.Camera {
	return geom.Camera{Width: int(m.Width), Height: int(m.Height), Fx: m.P[0], Fy: m.P[5], Cx: m.P[2], Cy: m.P[6]}
}

// CameraMsg describes c as a rectified camera; for a pair's right camera, set P[3] to minus Fx times the baseline.
func CameraMsg(header msgs.Header, c geom.Camera) msgs.CameraInfo {
	return msgs.CameraInfo{
		Header: header, Width: uint32(c.Width), Height: uint32(c.Height),
		DistortionModel: "plumb_bob", D: make([]float64, 5),
		K: [9]float64{c.Fx, 0, c.Cx, 0, c.Fy, c.Cy, 0, 0, 1},
		R: [9]float64{1, 0, 0, 0, 1, 0, 0, 0, 1},
		P: [12]float64{c.Fx, 0, c.Cx, 0, 0, c.Fy, c.Cy, 0, 0, 0, 1, 0},
	}
}

// ImageMsg returns picture as an rgb8 message that shares its pixels.
func ImageMsg(header msgs.Header, picture *img.RGB) *msgs.Image {
	return &msgs.Image{
		Header: header, Width: uint32(picture.Width), Height: uint32(picture.Height),
		Encoding: "rgb8", Step: uint32(3 * picture.Width), Data: picture.Pix,
	}
}
