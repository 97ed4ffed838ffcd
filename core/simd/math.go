package simd

import "math"

const (
	signBit      = 1 << 31
	mantissaBits = 23
	exponentBias = 127
)

// Abs returns the magnitude of x.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signBit) }

// CopySign returns the magnitude of x with the sign of y.
func CopySign(x, y float32) float32 {
	return math.Float32frombits(math.Float32bits(Abs(x)) | math.Float32bits(y)&signBit)
}

// Clamp returns x limited to [low, high], and low for NaN, so that an index made from it is always in range.
func Clamp(x, low, high float32) float32 { return min(Pick(x > low, x, low), high) }

// Lerp returns a at t = 0 and b at t = 1.
func Lerp(a, b, t float32) float32 { return a + (b-a)*t }

// Pick returns a where condition holds and b elsewhere.
func Pick[T float32 | int32 | uint32 | uint8](condition bool, a, b T) T {
	if condition {
		b = a
	}
	return b
}

// Exp2 returns two to the power x, within 4e-6 relative, for x in [-126, 127].
func Exp2(x float32) float32 {
	whole := Floor(x)
	f := x - whole
	mantissa := 1.0000026 + f*(0.69300383+f*(0.24144275+f*(0.052011464+f*0.013534167)))
	return math.Float32frombits(math.Float32bits(mantissa) + uint32(int32(whole))<<mantissaBits)
}

// Log2 returns the binary logarithm of a positive x, within 1e-5.
func Log2(x float32) float32 {
	bits := math.Float32bits(x)
	mantissa := math.Float32frombits(bits&(1<<mantissaBits-1) | exponentBias<<mantissaBits)
	// The series of atanh, about the middle of the mantissa's range.
	s := (mantissa - math.Sqrt2) / (mantissa + math.Sqrt2)
	series := s * (2 / math.Ln2) * (1 + s*s*(1.0/3+s*s*(1.0/5)))
	return float32(int32(bits>>mantissaBits)-exponentBias) + 0.5 + series
}

// Transform applies a 3x4 matrix, stored by rows, to a point.
func Transform(m *[12]float32, x, y, z float32) (tx, ty, tz float32) {
	tx, ty, tz = Rotate(m, x, y, z)
	return tx + m[3], ty + m[7], tz + m[11]
}

// Rotate applies the left 3x3 of a 3x4 matrix, stored by rows, to a direction.
func Rotate(m *[12]float32, x, y, z float32) (rx, ry, rz float32) {
	return m[0]*x + m[1]*y + m[2]*z, m[4]*x + m[5]*y + m[6]*z, m[8]*x + m[9]*y + m[10]*z
}
