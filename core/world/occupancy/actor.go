package occupancy

import (
	"math"
	"sort"

	"gswam/core/actor"
	"gswam/core/geom"
)

// Place is a pose on the ground.
type Place struct{ X, Y, YawRad float64 }

// PlaceOf returns pose as seen from above.
func PlaceOf(pose geom.Pose) Place {
	forward := pose.R.Apply(geom.Vec3{X: 1})
	return Place{pose.T.X, pose.T.Y, math.Atan2(forward.Y, forward.X)}
}

// Pose is the inverse of PlaceOf, at the height zero.
func (p Place) Pose() geom.Pose {
	return geom.Pose{R: geom.Euler(0, 0, p.YawRad), T: geom.V(p.X, p.Y, 0)}
}

// Lerp returns p at zero and q at one, turning the short way.
func (p Place) Lerp(q Place, share float64) Place {
	return Place{p.X + share*(q.X-p.X), p.Y + share*(q.Y-p.Y), p.YawRad + share*turnRad(p, q)}
}

// MoveM bounds how far any point within radiusM of a body's origin moves from p to q.
func (p Place) MoveM(q Place, radiusM float64) float64 {
	x, y := q.X-p.X, q.Y-p.Y
	return math.Sqrt(x*x+y*y) + math.Abs(turnRad(p, q))*radiusM
}

func turnRad(from, to Place) float64 {
	if rad := to.YawRad - from.YawRad; math.Abs(rad) < math.Pi {
		return rad
	}
	return geom.WrapAngle(to.YawRad - from.YawRad)
}

// Covariance is that of a position on the ground, along the world's axes, in square metres.
type Covariance struct{ XX, XY, YY float64 }

// along returns the variance along a direction of length one.
func (c Covariance) along(x, y float64) float64 { return math.Abs(c.XX*x*x + 2*c.XY*x*y + c.YY*y*y) }

// Waypoint is where a body is expected at a time.
type Waypoint struct {
	TimeS float64
	Place
	Covariance
}

// Path is one or more waypoints, at increasing times.
type Path []Waypoint

// At interpolates between the waypoints. Beyond either end, the motion there continues.
func (p Path) At(timeS float64) Waypoint {
	if len(p) == 1 {
		return Waypoint{timeS, p[0].Place, p[0].Covariance}
	}
	i := sort.Search(len(p)-2, func(i int) bool { return p[i+1].TimeS >= timeS })
	a, b := p[i], p[i+1]
	share := (timeS - a.TimeS) / (b.TimeS - a.TimeS)
	grown := max(share, 0)
	return Waypoint{timeS, a.Lerp(b.Place, share), Covariance{a.XX + grown*(b.XX-a.XX), a.XY + grown*(b.XY-a.XY), a.YY + grown*(b.YY-a.YY)}}
}

// Track is what is known of a road user now, besides its place.
type Track struct {
	ID        uint32
	Class     actor.Class
	Moving    bool
	SizeM     geom.Vec3
	Existence float64
	Twist     geom.Twist // in its own frame
	// StateCovariance is that of x, y and their rates, by rows.
	StateCovariance [16]float64
}

// Actor is a road user and its predicted path.
type Actor struct {
	Track
	// Path starts with the present, at the time zero.
	Path Path
}

// Outline returns the actor's present one in the world.
func (a *Actor) Outline() Polygon {
	return Rectangle(-a.SizeM.X/2, a.SizeM.X/2, a.SizeM.Y).Moved(a.Path[0].Pose())
}

// Later returns the actor as it is expected to be after a time, with as long a path.
func (a Actor) Later(durationS float64) Actor {
	path := make(Path, len(a.Path))
	for i, w := range a.Path {
		path[i] = a.Path.At(w.TimeS + durationS)
		path[i].TimeS = w.TimeS
	}
	return Actor{a.Track, path}
}

// Traffic is the ego and the actors at one frame.
type Traffic struct {
	StampS float64
	Ego    Actor
	Actors []Actor
}

// Turned returns the covariance once its position has been turned by a rotation about the vertical.
func (c Covariance) Turned(by geom.Quat) Covariance {
	x := by.Apply(geom.Vec3{X: 1})
	return Covariance{c.along(x.X, -x.Y), (c.XX-c.YY)*x.X*x.Y + c.XY*(x.X*x.X-x.Y*x.Y), c.along(x.Y, x.X)}
}
