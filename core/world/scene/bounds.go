package scene

import (
	"image"
	"math"

	"gswam/core/geom"
	"gswam/core/simd"
	"gswam/core/splat"
)

// Bounds is a box, in a set's frame, around its splats' means at birth.
type Bounds struct{ Low, High geom.Vec3 }

// BoundsOf returns the bounds of a set that is not empty.
func BoundsOf(set *splat.Set) Bounds {
	var ends [2][3]splat.Lanes
	extremes(&ends, set.Blocks, len(set.Blocks))
	var low, high [3]float64
	for axis := range 3 {
		low[axis], high[axis] = math.Inf(1), math.Inf(-1)
		for lane := range splat.BlockSize {
			low[axis], high[axis] = min(low[axis], float64(ends[0][axis][lane])), max(high[axis], float64(ends[1][axis][lane]))
		}
	}
	return Bounds{geom.V(low[0], low[1], low[2]), geom.V(high[0], high[1], high[2])}
}

//simd:kernel
func extremesKernel(ends *[2][3]splat.Lanes, blocks []splat.Block, count int) {
	const far = float32(math.MaxFloat32)
	for i := range simd.Lanes(splat.BlockSize) {
		lowX, lowY, lowZ, highX, highY, highZ := far, far, far, -far, -far, -far
		for n := range count {
			b := &blocks[n]
			if b.Opacity[i] > 0 {
				lowX, lowY, lowZ = min(lowX, b.X[i]), min(lowY, b.Y[i]), min(lowZ, b.Z[i])
				highX, highY, highZ = max(highX, b.X[i]), max(highY, b.Y[i]), max(highZ, b.Z[i])
			}
		}
		ends[0][0][i], ends[0][1][i], ends[0][2][i] = lowX, lowY, lowZ
		ends[1][0][i], ends[1][1][i], ends[1][2][i] = highX, highY, highZ
	}
}

// InView reports whether camera may see some of the box.
func (b Bounds) InView(camera geom.Camera, cameraFromSet geom.Pose) bool {
	const marginM = 0.5 // for the splats' own size and motion
	first, last := camera.Ray(0, 0), camera.Ray(float64(camera.Width), float64(camera.Height))
	centre, half := cameraFromSet.Apply(b.Low.Lerp(b.High, 0.5)), b.High.Sub(b.Low).Scale(0.5)
	for _, inward := range [...]geom.Vec3{{Z: 1}, {X: 1, Z: -first.X}, {X: -1, Z: last.X}, {Y: 1, Z: -first.Y}, {Y: -1, Z: last.Y}} {
		n := cameraFromSet.R.Inverse().Apply(inward)
		if centre.Dot(inward)+math.Abs(n.X)*half.X+math.Abs(n.Y)*half.Y+math.Abs(n.Z)*half.Z < -marginM {
			return false
		}
	}
	return true
}

// window returns the part of camera's image that the box may cover.
func (b Bounds) window(camera geom.Camera, cameraFromSet geom.Pose) (window image.Rectangle) {
	const marginPx, farPx = 4, 1 << 16
	whole := image.Rect(0, 0, camera.Width, camera.Height)
	for _, x := range [...]float64{b.Low.X, b.High.X} {
		for _, y := range [...]float64{b.Low.Y, b.High.Y} {
			for _, z := range [...]float64{b.Low.Z, b.High.Z} {
				corner := cameraFromSet.Apply(geom.V(x, y, z))
				if corner.Z < nearM {
					return whole
				}
				u, v := camera.Project(corner)
				pixel := image.Pt(int(max(-farPx, min(u, farPx))), int(max(-farPx, min(v, farPx))))
				window = window.Union(image.Rectangle{pixel, pixel}.Inset(-marginPx))
			}
		}
	}
	return window.Intersect(whole)
}
