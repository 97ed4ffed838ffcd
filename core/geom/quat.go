package geom

import "math"

// smallAngleRad is where series replace the closed forms that divide by the angle.
const smallAngleRad = 1e-4

// Quat is a rotation as a unit quaternion.
type Quat struct{ W, X, Y, Z float64 }

// Rotation returns the turn about the axis of v by the length of v.
func Rotation(v Vec3) Quat {
	angle := v.Norm()
	s := 0.5 - angle*angle/48
	if angle > smallAngleRad {
		s = math.Sin(angle/2) / angle
	}
	return Quat{math.Cos(angle / 2), v.X * s, v.Y * s, v.Z * s}
}

// Euler returns Rz(yaw) Ry(pitch) Rx(roll), the convention of REP 103.
func Euler(roll, pitch, yaw float64) Quat {
	return Rotation(Vec3{Z: yaw}).Mul(Rotation(Vec3{Y: pitch})).Mul(Rotation(Vec3{X: roll}))
}

// Euler is the inverse of the function Euler.
func (q Quat) Euler() (roll, pitch, yaw float64) {
	const vertical = 1e-8
	m := q.Mat3()
	level := math.Hypot(m[0].X, m[1].X)
	if pitch = math.Atan2(-m[2].X, level); level < vertical {
		return 0, pitch, math.Atan2(-m[0].Y, m[1].Y) // roll and yaw turn about one axis
	}
	return math.Atan2(m[2].Y, m[2].Z), pitch, math.Atan2(m[1].X, m[0].X)
}

// Vector is the inverse of Rotation; its length is at most pi.
func (q Quat) Vector() Vec3 {
	axis := Vec3{q.X, q.Y, q.Z}
	angle := 2 * math.Atan2(axis.Norm(), math.Abs(q.W))
	return axis.Unit().Scale(math.Copysign(angle, q.W))
}

// Mul returns the rotation that applies r, then q.
func (q Quat) Mul(r Quat) Quat {
	return Quat{
		q.W*r.W - q.X*r.X - q.Y*r.Y - q.Z*r.Z,
		q.W*r.X + q.X*r.W + q.Y*r.Z - q.Z*r.Y,
		q.W*r.Y - q.X*r.Z + q.Y*r.W + q.Z*r.X,
		q.W*r.Z + q.X*r.Y - q.Y*r.X + q.Z*r.W,
	}.Unit()
}

// Unit returns q scaled to length one.
func (q Quat) Unit() Quat {
	s := 1 / math.Sqrt(q.W*q.W+q.X*q.X+q.Y*q.Y+q.Z*q.Z)
	return Quat{q.W * s, q.X * s, q.Y * s, q.Z * s}
}

// Inverse returns the opposite rotation.
func (q Quat) Inverse() Quat { return Quat{q.W, -q.X, -q.Y, -q.Z} }

// Apply returns v rotated by q.
func (q Quat) Apply(v Vec3) Vec3 {
	axis := Vec3{q.X, q.Y, q.Z}
	t := axis.Cross(v).Scale(2)
	return v.Add(t.Scale(q.W)).Add(axis.Cross(t))
}

// Mat3 returns the rotation matrix of q.
func (q Quat) Mat3() Mat3 {
	return Columns(q.Apply(Vec3{X: 1}), q.Apply(Vec3{Y: 1}), q.Apply(Vec3{Z: 1}))
}

// Quat returns the rotation that the orthonormal matrix m performs.
func (m Mat3) Quat() Quat {
	// Each row is the answer times one of its own components; the largest divides safely.
	xx, yy, zz := m[0].X, m[1].Y, m[2].Z
	wx, wy, wz := m[2].Y-m[1].Z, m[0].Z-m[2].X, m[1].X-m[0].Y
	xy, xz, yz := m[0].Y+m[1].X, m[0].Z+m[2].X, m[1].Z+m[2].Y
	switch {
	case xx+yy+zz > 0:
		return Quat{1 + xx + yy + zz, wx, wy, wz}.Unit()
	case xx >= yy && xx >= zz:
		return Quat{wx, 1 + xx - yy - zz, xy, xz}.Unit()
	case yy >= zz:
		return Quat{wy, xy, 1 - xx + yy - zz, yz}.Unit()
	default:
		return Quat{wz, xz, yz, 1 - xx - yy + zz}.Unit()
	}
}
