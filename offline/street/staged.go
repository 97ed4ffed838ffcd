package street

import (
	"fmt"
	"math"

	"gswam/core/geom"
)

// Kind is a sort of road user that can be staged.
type Kind int

// The kinds. A child is 0.85 m tall, and a tram is 30 m long, 2.4 m wide and 3.4 m high.
// A barrier is a boom 9 m long at a height of 1 m. A trailer is plain white, 12 m long, and 1.1 m off the ground.
const (
	Car Kind = iota
	Cyclist
	Adult
	Child
	Tram
	Van
	Barrier
	Trailer
)

var casts = [...]func(sampler) model{
	Car: anyCar, Cyclist: anyCyclist, Adult: anyPerson, Child: anyChild, Tram: anyTram, Van: anyVan, Barrier: anyBarrier, Trailer: anyTrailer,
}

func anyChild(d sampler) model { return newChild(d) }
func anyTram(d sampler) model  { return newTram(d) }

// RoadUser is someone who is staged, and keeps to one velocity unless it has manoeuvres.
type RoadUser struct {
	Kind Kind
	// StartM is the middle of its base in the world, at time zero. The camera starts at x = 0, y = -1.7.
	StartM        geom.Vec3
	VelocityMPerS geom.Vec3
	// YawRad is the heading of one who stands. The others face their velocity.
	YawRad float64
	// Manoeuvres follow one another in time.
	Manoeuvres []Manoeuvre
}

// Manoeuvre is a change of velocity at an even rate.
type Manoeuvre struct {
	FromS, DurationS float64
	ToMPerS          geom.Vec3
}

func (u RoadUser) validate() error {
	if u.Kind < 0 || int(u.Kind) >= len(casts) {
		return fmt.Errorf("kind %d: choose 0 to %d", u.Kind, len(casts)-1)
	}
	sum, endS := u.StartM.Norm()+u.VelocityMPerS.Norm()+u.YawRad, math.Inf(-1)
	for _, m := range u.Manoeuvres {
		if inOrder := m.FromS >= endS && m.DurationS > 0; !inOrder {
			return fmt.Errorf("%+v: give each manoeuvre a duration, after the end of the last", m)
		}
		endS = m.FromS + m.DurationS
		sum += endS + m.ToMPerS.Norm()
	}
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("%+v: make every number finite", u)
	}
	return nil
}

func (u RoadUser) route(stamp float64) place {
	at, velocity, yaw := u.StartM.Add(u.VelocityMPerS.Scale(stamp)), u.VelocityMPerS, u.YawRad
	travelledM, before := velocity.Norm()*stamp, velocity
	face := func(way geom.Vec3) {
		if way.Norm() > 0 {
			yaw = math.Atan2(way.Y, way.X)
		}
	}
	for _, m := range u.Manoeuvres {
		face(velocity)
		gainedS, share := speedUp(stamp-m.FromS, 1, m.DurationS)
		change := m.ToMPerS.Sub(before)
		at, velocity = at.Add(change.Scale(gainedS)), velocity.Add(change.Scale(share))
		travelledM, before = travelledM+gainedS*(m.ToMPerS.Norm()-before.Norm()), m.ToMPerS
	}
	face(velocity)
	return place{at.X, at.Y, at.Z, yaw, travelledM, velocity.Norm()}
}

// Boxes returns the road users and the parked cars around a place along the street, without drawing them.
func (s *Street) Boxes(x, stamp float64) []Actor {
	world := newScene(s.options, x, stamp)
	boxes := world.parked
	for _, m := range world.movers {
		boxes = append(boxes, m.actor(stamp))
	}
	return boxes
}

// stagedTraffic returns the staged road users near the camera.
func stagedTraffic(options Options, cameraX, stamp float64) (movers []mover) {
	for i, user := range options.Staged {
		if inView(user.route(stamp).x, cameraX, trafficAheadM) {
			movers = append(movers, mover{uint32(i + 1), casts[user.Kind](newSampler(options.Seed, i+1, -1)), user.route})
		}
	}
	return movers
}
