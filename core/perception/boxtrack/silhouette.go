package boxtrack

import (
	"image"
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
)

// Silhouette is the hull of an actor in one image.
type Silhouette struct {
	// Bounds is empty if it is out of view.
	Bounds image.Rectangle
	RangeM float64

	// These are a solid's faces, for a pixel (x, y, 1) in place of a ray.
	solid solid
}

// SilhouetteOf returns that of an actor whose size is multiplied by growth.
func SilhouetteOf(a *actor.Actor, growth float64, camera geom.Camera, worldFromCamera geom.Pose) Silhouette {
	size := a.SizeM.Scale(growth)
	s := state{terms: terms{a.Centre.X, a.Centre.Y, a.Centre.Z - size.Z/2, a.YawRad, size.X, size.Y, size.Z}, hull: hullOf(a.Class, a.SizeM.Z)}
	shot := NewShot(Shot{Camera: camera, WorldFromCamera: worldFromCamera})
	p := s.project(shot, inference.Rect{Left: math.Inf(-1), Top: math.Inf(-1), Right: math.Inf(1), Bottom: math.Inf(1)})
	if !p.inFront {
		return Silhouette{}
	}
	out := Silhouette{RangeM: p.origin.Norm(), solid: p.solid()}
	for _, faces := range [][]geom.Vec3{out.solid.near, out.solid.far} {
		for i, f := range faces {
			faces[i] = geom.V(f.X/camera.Fx, f.Y/camera.Fy, f.Dot(camera.Ray(0, 0)))
		}
	}
	seen := shot.whole()
	if p.origin.Z > size.X { // else some of it may be behind the camera
		seen = seen.Intersect(p.bounds())
	}
	if seen.Area() > 0 && len(out.solid.near) > 0 {
		out.Bounds = image.Rect(int(seen.Left), int(seen.Top), int(seen.Right)+1, int(seen.Bottom)+1)
	}
	return out
}

// Rows visits each row's run of pixels, from left up to right.
func (s *Silhouette) Rows(visit func(y, left, right int)) {
	for y := s.Bounds.Min.Y; y < s.Bounds.Max.Y; y++ {
		low, high := float64(s.Bounds.Min.X), float64(s.Bounds.Max.X-1)
		keep := func(f geom.Vec3) { // the part where f is positive
			switch rest := f.Y*float64(y) + f.Z; {
			case f.X > 0:
				low = max(low, -rest/f.X)
			case f.X < 0:
				high = min(high, -rest/f.X)
			case rest < 0:
				high = math.Inf(-1)
			}
		}
		for _, near := range s.solid.near {
			keep(near)
			for _, far := range s.solid.far {
				keep(near.Sub(far))
			}
		}
		if low <= high {
			visit(y, int(math.Ceil(low)), int(high)+1)
		}
	}
}

// InverseDepth returns that of the hull at one of its pixels.
func (s *Silhouette) InverseDepth(x, y int) float64 {
	return min(s.solid.entry(geom.V(float64(x), float64(y), 1)), 1/nearestM)
}
