package inference

import (
	"math"

	"gswam/core/actor"

	"gswam/core/geom"
)

// Box3D is a Box2D with its place in space.
type Box3D struct {
	Box2D
	// Points lie on its visible surface, in the camera's frame. There is at least one.
	Points []geom.Vec3
	// DepthM is that of most of them, and DepthSigmaM its uncertainty.
	DepthM, DepthSigmaM float64
	// Geometric says that no network found it, but its shape alone. It then has no class.
	Geometric bool
}

// UsualSizeM returns the length, width and height of a class's common members, and by what share their heights differ.
func UsualSizeM(class actor.Class) (sizeM geom.Vec3, heightShare float64) {
	switch class {
	case actor.Car:
		return geom.V(4.2, 1.8, 1.55), 0.15
	case actor.Truck:
		return geom.V(5.5, 2.1, 2.5), 0.3
	case actor.Bus:
		return geom.V(11, 2.5, 3.1), 0.2
	case actor.Bicycle, actor.Motorcycle: // with or without a rider
		return geom.V(1.8, 0.6, 1.6), 0.25
	case actor.Pedestrian:
		return geom.V(0.6, 0.6, 1.7), 0.12
	}
	return geom.V(2, 2, 2.5), 0.7
}

// truncationMarginPx is how near to the image's edge a box is taken to be cut by it.
const truncationMarginPx = 4

// TruncatedBelow reports whether the object may go on below camera's image.
func (s *Box2D) TruncatedBelow(camera geom.Camera) bool {
	return s.Bottom > float64(camera.Height-1-truncationMarginPx)
}

// TruncatedSideways reports whether the object may go on to the left or right of camera's image.
func (s *Box2D) TruncatedSideways(camera geom.Camera) bool {
	return s.Left < truncationMarginPx || s.Right > float64(camera.Width-1-truncationMarginPx)
}

// DepthBySize returns the depth at which a usual member of its class would look as tall, and by what share that may be wrong.
func (s *Box2D) DepthBySize(camera geom.Camera) (depthM, share float64) {
	sizeM, share := UsualSizeM(s.Class)
	if s.TruncatedBelow(camera) || s.Top < truncationMarginPx {
		share = math.Hypot(share, 0.5)
	}
	return camera.Fy * sizeM.Z / s.Height(), share
}
