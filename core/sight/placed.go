package sight

import (
	"math"

	"gswam/core/actors"
	"gswam/core/geom"
)

// Placed is a sighting with its place in space.
type Placed struct {
	Sighting
	// Points lie on its visible surface, in the camera's frame. There is at least one.
	Points []geom.Vec3
	// DepthM is that of most of them, and DepthSigmaM its uncertainty.
	DepthM, DepthSigmaM float64
	// Flat says that the points show nothing of its shape.
	Flat bool
}

// UsualSizeM returns the length, width and height of a class's common members, and by what share their heights differ.
func UsualSizeM(class actors.Class) (sizeM geom.Vec3, heightShare float64) {
	switch class {
	case actors.Car:
		return geom.V(4.2, 1.8, 1.55), 0.15
	case actors.Truck:
		return geom.V(5.5, 2.1, 2.5), 0.3
	case actors.Bus:
		return geom.V(11, 2.5, 3.1), 0.2
	case actors.Bicycle, actors.Motorcycle: // with or without a rider
		return geom.V(1.8, 0.6, 1.6), 0.25
	case actors.Pedestrian:
		return geom.V(0.6, 0.6, 1.7), 0.12
	}
	return geom.V(2, 2, 2.5), 0.7
}

// edgePx is how near to the image's edge a box is taken to be cut by it.
const edgePx = 4

// CutBelow reports whether the object may go on below camera's image.
func (s *Sighting) CutBelow(camera geom.Camera) bool {
	return s.Bottom > float64(camera.Height-1-edgePx)
}

// DepthBySize returns the depth at which a usual member of its class would look as tall, and by what share that may be wrong.
func (s *Sighting) DepthBySize(camera geom.Camera) (depthM, share float64) {
	sizeM, share := UsualSizeM(s.Class)
	if s.CutBelow(camera) || s.Top < edgePx {
		share = math.Hypot(share, 0.5)
	}
	return camera.Fy * sizeM.Z / s.Height(), share
}
