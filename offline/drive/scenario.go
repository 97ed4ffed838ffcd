// Package drive closes the loop: a planner steers a car along the generated street, on nothing but gswam's outputs from its rendered cameras.
package drive

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gswam/core/geom"
	"gswam/offline/street"
)

const (
	// laneY is the middle of the car's lane, in the street's frame.
	laneY = -1.7
	// durationS is the length of every scenario.
	durationS = 6
)

// Scenario is one seeded drive. Nobody in it reacts to the car.
type Scenario struct {
	Kind string
	Seed uint64
	// The car starts at StartX with StartMPerS, and wants to go at CruiseMPerS.
	StartX, StartMPerS, CruiseMPerS float64
	Staged                          []street.RoadUser
	// The cameras repeat their last images for FrozenS from FreezeS on.
	FreezeS, FrozenS float64
}

// draw gives a number between two.
type draw func(low, high float64) float64

type kind struct {
	name  string
	stage func(s *Scenario, between draw)
}

var kinds = []kind{
	{"rest", rest}, {"lead", leadBrakes}, {"cut-in", cutIn}, {"stopped", stoppedCar},
	{"child", child}, {"crossing", crossing}, {"barrier", barrier}, {"freeze", freeze},
}

// Kinds names the kinds of scenario.
func Kinds() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Scenarios returns count of them, taking the named kinds in turn. The seeds count up from firstSeed.
func Scenarios(names []string, firstSeed uint64, count int) ([]Scenario, error) {
	var scenarios []Scenario
	for n := range count {
		name, seed := names[n%len(names)], firstSeed+uint64(n)
		at := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no scenario %q; choose among %s", name, strings.Join(Kinds(), ", "))
		}
		random := rand.New(rand.NewPCG(seed, uint64(at)))
		between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
		s := Scenario{Kind: name, Seed: seed, CruiseMPerS: between(7, 10), Staged: []street.RoadUser{}}
		s.StartMPerS = s.CruiseMPerS
		kinds[at].stage(&s, between)
		scenarios = append(scenarios, s)
	}
	return scenarios, nil
}

// frontAt returns where the car's front would be at a time, if it never slowed.
func (s *Scenario) frontAt(timeS float64) float64 {
	return s.StartX + vehicle.FrontM + s.CruiseMPerS*timeS
}

func along(speed float64) geom.Vec3 { return geom.Vec3{X: speed} }

func oncoming(x float64, between draw) street.RoadUser {
	return street.RoadUser{Kind: street.Car, StartM: geom.V(x, -laneY, 0), VelocityMPerS: along(-between(6, 9))}
}

// rest starts from a standstill, with nothing in the way.
func rest(s *Scenario, between draw) {
	s.StartMPerS, s.Staged = 0, append(s.Staged, oncoming(between(25, 70), between))
}

// leadBrakes has the car ahead brake to a halt, while another comes the other way.
func leadBrakes(s *Scenario, between draw) {
	lead := street.RoadUser{Kind: street.Car, StartM: geom.V(s.frontAt(between(1.6, 2.4)), laneY, 0), VelocityMPerS: along(s.CruiseMPerS)}
	lead.Manoeuvres = []street.Manoeuvre{{FromS: between(1.5, 3), DurationS: s.CruiseMPerS / between(3, 6)}}
	s.Staged = append(s.Staged, lead, oncoming(between(70, 100), between))
}

// cutIn has a slower car change into the lane from the left.
func cutIn(s *Scenario, between draw) {
	speed, fromS, halfS := s.CruiseMPerS-between(2.5, 4), between(1, 2), between(1, 1.4)
	other := street.RoadUser{Kind: street.Car, StartM: geom.V(s.frontAt(fromS)+between(9, 13)-speed*fromS, -laneY, 0), VelocityMPerS: along(speed)}
	other.Manoeuvres = []street.Manoeuvre{
		{FromS: fromS, DurationS: halfS, ToMPerS: geom.V(speed, 2*laneY/halfS, 0)}, {FromS: fromS + halfS, DurationS: halfS, ToMPerS: along(speed)},
	}
	s.Staged = append(s.Staged, other)
}

// stoppedCar blocks the lane. In half of the drives, oncoming traffic makes the car wait before it passes.
func stoppedCar(s *Scenario, between draw) {
	x := s.frontAt(between(3, 4))
	s.Staged = append(s.Staged, street.RoadUser{Kind: street.Car, StartM: geom.V(x, laneY-between(0, 0.6), 0)})
	if between(0, 1) < 0.5 {
		s.Staged = append(s.Staged, oncoming(x+between(12, 25), between))
	}
}

// child runs across the road from in front of a parked van, and comes into sight 1.2 to 1.8 s before the car would arrive.
func child(s *Scenario, between draw) {
	const vanY, hiddenY, rampS = -4.05, -4, 0.3
	arrivalS, speed := between(3.2, 4), between(1.1, 1.8)
	x := s.frontAt(arrivalS)
	setsOffS := arrivalS - between(1.2, 1.8) - 0.7/speed - rampS/2
	s.Staged = append(s.Staged,
		street.RoadUser{Kind: street.Van, StartM: geom.V(x-3.1, vanY, 0)},
		street.RoadUser{Kind: street.Child, StartM: geom.V(x, hiddenY, 0), YawRad: math.Pi / 2, Manoeuvres: []street.Manoeuvre{
			{FromS: setsOffS, DurationS: rampS, ToMPerS: geom.Vec3{Y: speed}},
		}})
}

// crossing has a car or a cyclist come out of the gap between the buildings, timed to meet the car.
func crossing(s *Scenario, between draw) {
	const gapX = 47.6
	arrivalS, kind, speed := between(3, 4), street.Car, between(4, 6)
	if between(0, 1) < 0.5 {
		kind, speed = street.Cyclist, between(3, 4.5)
	}
	speed = math.Copysign(speed, between(-1, 1))
	s.StartX = gapX - s.frontAt(arrivalS)
	s.Staged = append(s.Staged, street.RoadUser{Kind: kind, StartM: geom.V(gapX, laneY-speed*arrivalS, 0), VelocityMPerS: geom.Vec3{Y: speed}})
}

// barrier closes the road with a boom or, in a third of the drives, with a trailer that stands across it.
func barrier(s *Scenario, between draw) {
	const clearX = 39 // where no car is parked
	kind := street.Barrier
	if between(0, 3) < 1 {
		kind = street.Trailer
	}
	s.StartX = clearX - s.frontAt(between(3, 4.2))
	s.Staged = append(s.Staged, street.RoadUser{Kind: kind, StartM: geom.V(clearX, -0.6, 0), YawRad: math.Pi / 2})
}

// freeze is leadBrakes, with the cameras freezing just before the lead does so.
func freeze(s *Scenario, between draw) {
	leadBrakes(s, between)
	s.FreezeS, s.FrozenS = s.Staged[0].Manoeuvres[0].FromS-between(0, 0.5), between(0.6, 2)
}
