package scene

import (
	"iter"
	"slices"

	"gswam/core/geom"
	"gswam/core/splat"
)

// Flatten returns the splats that a request draws, in world coordinates at its time, and their number.
// The ego body is no part of the world, and is left out.
//
// They are made more opaque: a Renderer divides colour by alpha and other renderers do not.
func (s *Snapshot) Flatten(request Request) (splats iter.Seq[splat.Splat], count int) {
	request.Without = append(slices.Clip(request.Without), EgoBodyID)
	surface, fused := s.Groups(request)
	groups := slices.Concat(surface, fused)
	for _, group := range groups {
		count += group.Splats.Len
	}
	return func(yield func(splat.Splat) bool) {
		for _, group := range groups {
			worldFromSet := request.WorldFromCamera.Mul(group.CameraFromSet)
			for one := range group.Splats.All() {
				if !yield(placed(one, worldFromSet, group.ElapsedS)) {
					return
				}
			}
		}
	}, count
}

func placed(s splat.Splat, worldFromSet geom.Pose, elapsedS float32) splat.Splat {
	const maxOpacity = 0.99
	at := func(i int) float64 { return float64(s.Mean[i] + elapsedS*s.Velocity[i]) }
	p := worldFromSet.Apply(geom.V(at(0), at(1), at(2)))
	q := worldFromSet.R.Mul(geom.Quat{W: float64(s.Rotation[0]), X: float64(s.Rotation[1]), Y: float64(s.Rotation[2]), Z: float64(s.Rotation[3])})
	transmittance := 1 - s.Opacity
	return splat.Splat{
		Mean: [3]float32{float32(p.X), float32(p.Y), float32(p.Z)}, Rotation: [4]float32{float32(q.W), float32(q.X), float32(q.Y), float32(q.Z)},
		Scale: s.Scale, Colour: s.Colour, Opacity: min(1-transmittance*transmittance*transmittance*transmittance, maxOpacity),
	}
}
