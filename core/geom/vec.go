// Package geom holds the small value types of rigid geometry and the pinhole camera.
//
// Lengths are metres and angles radians. A transform is named aFromB: it takes
// points in frame b to frame a, so aFromB.Mul(bFromC) is aFromC.
package geom

import "math"

// Vec3 is a point or a direction.
type Vec3 struct{ X, Y, Z float64 }

// V returns the vector (x, y, z).
func V(x, y, z float64) Vec3 { return Vec3{x, y, z} }

// Add returns a + b.
func (a Vec3) Add(b Vec3) Vec3 { return Vec3{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a - b.
func (a Vec3) Sub(b Vec3) Vec3 { return Vec3{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Scale returns s times a.
func (a Vec3) Scale(s float64) Vec3 { return Vec3{a.X * s, a.Y * s, a.Z * s} }

// Dot returns the inner product of a and b.
func (a Vec3) Dot(b Vec3) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

// Cross returns the right-handed cross product of a and b.
func (a Vec3) Cross(b Vec3) Vec3 {
	return Vec3{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}

// Norm returns the length of a.
func (a Vec3) Norm() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a scaled to length one. The zero vector stays zero.
func (a Vec3) Unit() Vec3 { return a.Scale(1 / max(a.Norm(), math.SmallestNonzeroFloat32)) }

// Lerp returns a at t = 0 and b at t = 1.
func (a Vec3) Lerp(b Vec3, t float64) Vec3 { return a.Add(b.Sub(a).Scale(t)) }

// Array returns the components in order.
func (a Vec3) Array() [3]float64 { return [3]float64{a.X, a.Y, a.Z} }

// Mat3 is a 3x3 matrix, by rows.
type Mat3 [3]Vec3

// Columns returns the matrix whose columns are x, y and z.
func Columns(x, y, z Vec3) Mat3 { return Mat3{x, y, z}.T() }

// T returns the transpose of m.
func (m Mat3) T() Mat3 {
	return Mat3{{m[0].X, m[1].X, m[2].X}, {m[0].Y, m[1].Y, m[2].Y}, {m[0].Z, m[1].Z, m[2].Z}}
}

// Apply returns m times v.
func (m Mat3) Apply(v Vec3) Vec3 { return Vec3{m[0].Dot(v), m[1].Dot(v), m[2].Dot(v)} }

// Mul returns m times n.
func (m Mat3) Mul(n Mat3) Mat3 {
	t := n.T()
	return Mat3{t.Apply(m[0]), t.Apply(m[1]), t.Apply(m[2])}
}

// WrapAngle returns the angle equal to rad that lies in [-pi, pi].
func WrapAngle(rad float64) float64 { return math.Remainder(rad, 2*math.Pi) }

// Add returns m + n.
func (m Mat3) Add(n Mat3) Mat3 { return Mat3{m[0].Add(n[0]), m[1].Add(n[1]), m[2].Add(n[2])} }

// Scale returns s times m.
func (m Mat3) Scale(s float64) Mat3 { return Mat3{m[0].Scale(s), m[1].Scale(s), m[2].Scale(s)} }

// Inverse returns the inverse of m, which must not be singular.
func (m Mat3) Inverse() Mat3 {
	return Columns(m[1].Cross(m[2]), m[2].Cross(m[0]), m[0].Cross(m[1])).Scale(1 / m[0].Dot(m[1].Cross(m[2])))
}

// Diagonal returns s times the identity matrix.
func Diagonal(s float64) Mat3 { return Mat3{{X: s}, {Y: s}, {Z: s}} }

// Outer returns v times its own transpose: the covariance of an error along v.
func Outer(v Vec3) Mat3 { return Mat3{v.Scale(v.X), v.Scale(v.Y), v.Scale(v.Z)} }
