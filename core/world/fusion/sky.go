package fusion

import (
	"image"

	"gswam/core/geom"
)

// SkyM is the depth at which the sky is kept: far enough to show no parallax.
const SkyM = 2000

const skyPerM = 1.0 / SkyM

// markSky moves the sky to infinity. Stereo has nothing to match there, and gives it the depth of whatever it borders.
// It floods what looks like sky, from the image's upper border.
func (k *Keyframe) markSky(up geom.Vec3) {
	c := k.Camera
	var stack []image.Point
	visit := func(x, y int) {
		if x >= 0 && y >= 0 && x < c.Width && y < c.Height && k.measured.At(x, y) <= 1 && k.looksLikeSky(x, y, up) {
			at := k.measured.Index(x, y)
			k.inverseDepth.Pix[at], k.measured.Pix[at] = skyPerM, 2 // which marks it as visited
			stack = append(stack, image.Pt(x, y))
		}
	}
	// The camera may be on its side or upside down.
	for x := range c.Width {
		if up.Y < -0.5 {
			visit(x, 0)
		} else if up.Y > 0.5 {
			visit(x, c.Height-1)
		}
	}
	for y := range c.Height {
		if up.X < -0.5 {
			visit(0, y)
		} else if up.X > 0.5 {
			visit(c.Width-1, y)
		}
	}
	for len(stack) > 0 {
		p := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		visit(p.X-1, p.Y)
		visit(p.X+1, p.Y)
		visit(p.X, p.Y-1)
		visit(p.X, p.Y+1)
	}
}

// looksLikeSky reports whether a cell is above the horizon, white or blue, and plain.
// What is measured to be low or near, as a room's walls and ceiling are, is not.
func (k *Keyframe) looksLikeSky(x, y int, up geom.Vec3) bool {
	const leastRise, leastHeightM, leastDepthM = 0.03, 1, 5
	const leastBlue, mostWarmth = 0.55, 0.03
	at := k.Weight.Index(x, y)
	red, blue, perM := k.Colour.R.Pix[at], k.Colour.B.Pix[at], k.inverseDepth.Pix[at]
	if k.Weight.Pix[at] == 0 || blue < leastBlue || red > blue+mostWarmth || perM > 1.0/leastDepthM && k.measured.Pix[at] > 0 {
		return false
	}
	// The brighter or the bluer it is, the less doubt there is, and the more contrast it may have.
	mostContrast := float32(0.02)
	if blue > 0.92 || blue > red+0.2 {
		mostContrast = 0.6
	} else if blue > 0.8 {
		mostContrast = 0.15
	}
	rise := float32(k.Camera.Ray(float64(x), float64(y)).Dot(up))
	return rise > max(leastRise, leastHeightM*perM) && contrast(k.Colour.G, at) < mostContrast
}
