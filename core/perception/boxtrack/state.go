package boxtrack

import (
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
)

// The terms of a state. A thing that stands has only the first standingTerms.
const (
	baseX = iota // the middle of its base, in the world
	baseY
	baseZ
	yaw
	length
	width
	height
	velocityX
	velocityY
	velocityZ
	accelerationX
	accelerationY
	yawRate
	movingTerms

	standingTerms = velocityX
)

// terms is a value, or a derivative, for each term of a state.
type terms [movingTerms]float64

// state is a box and its motion about one time.
type state struct {
	terms
	timeS float64
	hull  *hull
}

func (s *state) sizeM() geom.Vec3 { return geom.V(s.terms[length], s.terms[width], s.terms[height]) }

func (s *state) velocity() geom.Vec3 {
	return geom.V(s.terms[velocityX], s.terms[velocityY], s.terms[velocityZ])
}

func (s *state) acceleration() geom.Vec3 {
	return geom.V(s.terms[accelerationX], s.terms[accelerationY], 0)
}

func (s *state) base(timeS float64) geom.Vec3 {
	t := timeS - s.timeS
	return geom.V(s.terms[baseX], s.terms[baseY], s.terms[baseZ]).Add(s.velocity().Scale(t)).Add(s.acceleration().Scale(t * t / 2))
}

func (s *state) yawRad(timeS float64) float64 { return s.terms[yaw] + s.terms[yawRate]*(timeS-s.timeS) }

func (s *state) box(timeS float64) actor.Box {
	return actor.Box{Centre: s.base(timeS).Add(geom.Vec3{Z: s.terms[height] / 2}), YawRad: geom.WrapAngle(s.yawRad(timeS)), SizeM: s.sizeM()}
}

// moved returns the same motion about another time.
func (s state) moved(timeS float64) state {
	base, velocity := s.base(timeS), s.velocity().Add(s.acceleration().Scale(timeS-s.timeS))
	s.terms[yaw] = s.yawRad(timeS)
	s.terms[baseX], s.terms[baseY], s.terms[baseZ], s.terms[velocityX], s.terms[velocityY] = base.X, base.Y, base.Z, velocity.X, velocity.Y
	s.timeS = timeS
	return s
}

// travelRow returns the derivative of gradient · base at a time.
func (s *state) travelRow(timeS float64, gradient geom.Vec3) (row terms) {
	t := timeS - s.timeS
	row[baseX], row[baseY], row[baseZ] = gradient.X, gradient.Y, gradient.Z
	row[velocityX], row[velocityY], row[velocityZ] = t*gradient.X, t*gradient.Y, t*gradient.Z
	row[accelerationX], row[accelerationY] = t*t/2*gradient.X, t*t/2*gradient.Y
	return row
}

// The edges of an outline.
const (
	left = iota
	right
	top
	bottom
)

// outward is the direction in which each edge's coordinate grows as an outline does.
var outward = [4]float64{-1, 1, -1, 1}

func edgesOf(r inference.Rect) [4]float64 { return [4]float64{r.Left, r.Right, r.Top, r.Bottom} }

// projection is a state as one shot sees it.
type projection struct {
	state  *state
	shot   *Shot
	origin geom.Vec3    // the base in the camera's frame
	axes   [3]geom.Vec3 // the box's, at their full lengths
	// edges bound the hull's points, each of those that lie within the region in the other direction.
	edges    [4]float64
	extremes [4]geom.Vec3
	inFront  bool
}

// nearestM is the least depth at which a point is projected.
const nearestM = 0.1

func (s *state) project(shot *Shot, region inference.Rect) (p projection) {
	sin, cos := math.Sincos(s.yawRad(shot.TimeS))
	turn, size := &shot.cameraFromWorld, s.sizeM()
	p = projection{state: s, shot: shot, origin: turn.Apply(s.base(shot.TimeS).Sub(shot.WorldFromCamera.T)), axes: [3]geom.Vec3{
		turn.Apply(geom.V(cos*size.X, sin*size.X, 0)), turn.Apply(geom.V(-sin*size.Y, cos*size.Y, 0)), turn.Apply(geom.Vec3{Z: size.Z}),
	}}
	if p.origin.Z < -size.X {
		return p
	}
	var reach [4]float64
	for i := range reach {
		reach[i] = math.Inf(-1)
	}
	// A point outside the region counts the less the farther out it is, so that an edge does not jump as points cross the border.
	const fade = 0.5
	for _, point := range s.hull.points {
		q := p.inCamera(point)
		if q.Z < nearestM {
			continue
		}
		p.inFront = true
		u, v := shot.Camera.Project(q)
		beside, beyond := fade*max(region.Left-u, u-region.Right, 0), fade*max(region.Top-v, v-region.Bottom, 0)
		for i, value := range [4]float64{-u - beyond, u - beyond, -v - beside, v - beside} {
			if value > reach[i] {
				reach[i], p.extremes[i] = value, point
			}
		}
	}
	for i := range reach {
		p.edges[i] = outward[i] * reach[i]
	}
	return p
}

func (p *projection) inCamera(point geom.Vec3) geom.Vec3 {
	return p.origin.Add(p.axes[0].Scale(point.X)).Add(p.axes[1].Scale(point.Y)).Add(p.axes[2].Scale(point.Z))
}

func (p *projection) bounds() inference.Rect {
	return inference.Rect{Left: p.edges[left], Right: p.edges[right], Top: p.edges[top], Bottom: p.edges[bottom]}
}

func (p *projection) solid() solid { return p.state.hull.solid(p.origin, p.axes) }

// edgeRow returns the derivative of an edge's coordinate.
func (p *projection) edgeRow(edge int) terms {
	point, size := p.extremes[edge], p.state.sizeM()
	q := p.inCamera(point)
	gradient := geom.V(1, 0, -q.X/q.Z).Scale(p.shot.Camera.Fx / q.Z)
	if edge >= top {
		gradient = geom.V(0, 1, -q.Y/q.Z).Scale(p.shot.Camera.Fy / q.Z)
	}
	row := p.state.travelRow(p.shot.TimeS, p.shot.WorldFromCamera.R.Apply(gradient))
	along, across := gradient.Dot(p.axes[0])/size.X, gradient.Dot(p.axes[1])/size.Y
	row[length], row[width], row[height] = along*point.X, across*point.Y, row[baseZ]*point.Z
	row[yaw] = across*point.X*size.X - along*point.Y*size.Y
	row[yawRate] = row[yaw] * (p.shot.TimeS - p.state.timeS)
	return row
}
