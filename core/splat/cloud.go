package splat

import (
	"iter"

	"gswam/core/geom"
)

// Shaded is a splat with its harmonics of degree one, by term and then by channel.
type Shaded struct {
	Splat
	Harmonics [FirstDegreeTerms][3]float32
}

// Cloud is splats on their way to a file. They may be read more than once.
type Cloud struct {
	Splats iter.Seq[Shaded]
	Count  int
	// Degree is that of the harmonics to write.
	Degree int
}

// ShadedAt returns splat i.
func (s *Set) ShadedAt(i int) Shaded {
	one := Shaded{Splat: s.At(i)}
	for term := 0; s.Harmonics != nil && term < FirstDegreeTerms; term++ {
		h, lane := &s.Harmonics[i/BlockSize][term], i%BlockSize
		one.Harmonics[term] = [3]float32{h.R[lane], h.G[lane], h.B[lane]}
	}
	return one
}

// AppendShaded adds a splat to a set that has harmonics, or is empty.
func (s *Set) AppendShaded(one Shaded) {
	lane := s.Len % BlockSize
	if s.Append(one.Splat); lane == 0 {
		s.Harmonics = append(s.Harmonics, Harmonics{})
	}
	for term, value := range one.Harmonics {
		h := &s.Harmonics[len(s.Harmonics)-1][term]
		h.R[lane], h.G[lane], h.B[lane] = value[0], value[1], value[2]
	}
}

// Centre returns the splat's mean.
func (s *Splat) Centre() geom.Vec3 {
	return geom.V(float64(s.Mean[0]), float64(s.Mean[1]), float64(s.Mean[2]))
}

// Orientation returns the splat's rotation, of length one.
func (s *Splat) Orientation() geom.Quat {
	return geom.Quat{W: float64(s.Rotation[0]), X: float64(s.Rotation[1]), Y: float64(s.Rotation[2]), Z: float64(s.Rotation[3])}.Unit()
}

// Placed returns the splat in another frame, where it is after elapsedS, and at rest.
func (s Shaded) Placed(otherFromSet geom.Pose, elapsedS float32) Shaded {
	for axis, speed := range s.Velocity {
		s.Mean[axis] += elapsedS * speed
	}
	p, q := otherFromSet.Apply(s.Centre()), otherFromSet.R.Mul(s.Orientation())
	s.Mean, s.Velocity, s.Growth = [3]float32{float32(p.X), float32(p.Y), float32(p.Z)}, [3]float32{}, 0
	s.Rotation = [4]float32{float32(q.W), float32(q.X), float32(q.Y), float32(q.Z)}
	for channel := range 3 {
		// The terms multiply -y, z and -x of the direction, so they turn as a vector does.
		h := &s.Harmonics
		v := otherFromSet.R.Apply(geom.V(float64(-h[2][channel]), float64(-h[0][channel]), float64(h[1][channel])))
		h[0][channel], h[1][channel], h[2][channel] = float32(-v.Y), float32(v.Z), float32(-v.X)
	}
	return s
}
