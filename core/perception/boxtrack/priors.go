package boxtrack

import (
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
)

// One camera shows a thing's direction and proportions. Its range comes from its class's size and from the ground.

func (p *problem) addSize(e *equations, s *state) {
	const robustShare, looseSigmas = 0.7, 2
	// Most cars are a little lower than the mean, and none much lower. Vans are far taller, and longer and wider with it.
	const modeSigmas, lowerShare, tallerShare = 0.3, 0.6, 1.45
	perHeight, vehicle := [2]float64{1.3, 0.35}, inference.Confusable(p.class, actor.Car)
	for i, meanM := range p.prior.meanM.Array() {
		var row terms
		row[length+i] = 1
		residual, sigmaM := meanM-s.terms[length+i], p.prior.sigmaM.Array()[i]
		switch {
		case !vehicle:
		case length+i != height:
			row[height], residual = -perHeight[i], residual+perHeight[i]*(s.terms[height]-p.prior.meanM.Z)
		case residual > modeSigmas*sigmaM:
			e.pull(height, residual-modeSigmas*sigmaM, lowerShare*sigmaM)
			continue
		default:
			residual, sigmaM = residual-modeSigmas*sigmaM, tallerShare*sigmaM
		}
		e.add(row, residual, sigmaM, robustShare)
		e.pull(length+i, residual, looseSigmas*sigmaM)
	}
}

// addGround puts the base on the vehicle's plane. That pitches, and so is averaged over the shots.
func (p *problem) addGround(e *equations, s *state) {
	// A road's slope changes. It is also cambered, and what lies beside it is on another level.
	const floorM, slopeSigma, camberSigma = 0.07, 0.009, 0.015
	for i := range p.outlines {
		shot := p.outlines[i].Shot
		up, toBase := shot.up(), s.base(shot.TimeS).Sub(shot.WorldFromCamera.T)
		sin, cos := math.Sincos(shot.HeadingRad)
		sigmaM := math.Hypot(floorM, slopeSigma*p.outlines[i].rangeM) + camberSigma*math.Abs(toBase.Y*cos-toBase.X*sin)
		e.add(s.travelRow(shot.TimeS, up), -shot.Ground.CameraHeightM-up.Dot(toBase), sigmaM, 1/float64(len(p.outlines)))
	}
	// Damping, for a box that only cut outlines hold.
	const looseM = 10
	for term := baseX; term <= baseZ; term++ {
		e.AddPrior(term, 0, looseM)
	}
}

// addHeading says that most vehicles lie along our road, and some across it.
func (p *problem) addHeading(e *equations, s *state) {
	const alongShare, acrossShare, sigmaRad, looseRad = 0.75, 0.1, 0.07, 0.7
	e.AddPrior(yaw, 0, looseRad)
	if p.class == actor.Pedestrian || p.rolling && p.moving {
		return
	}
	off := math.Remainder(p.level.HeadingRad-s.yawRad(p.level.TimeS), math.Pi)
	share := alongShare
	if math.Abs(off) > math.Pi/4 {
		off, share = math.Remainder(off, math.Pi/2), acrossShare
	}
	peak := func(share float64) float64 { return share / (sigmaRad * math.Sqrt(2*math.Pi)) }
	aligned, other := peak(share)*math.Exp(-off*off/(2*sigmaRad*sigmaRad)), (1-alongShare-acrossShare)/math.Pi
	e.AddPrior(yaw, off, sigmaRad*math.Sqrt((aligned+other)/(aligned+1e-9)))
	e.cost += -2 * math.Log((aligned+other)/(peak(alongShare)+other))
}

func (p *problem) addDynamics(e *equations, s *state) {
	const slipMPerS, climbShare = 0.25, 0.02
	speedMPerS, accelerationMPerS2, turnRadPerS := max(12, p.egoMPerS), 1.0, 0.15
	if p.class == actor.Pedestrian {
		speedMPerS, accelerationMPerS2 = 1.5, 0.3
	}
	velocity, up := s.velocity(), p.level.up()
	for i := range 2 {
		e.pull(velocityX+i, -s.terms[velocityX+i], speedMPerS)
		e.pull(accelerationX+i, -s.terms[accelerationX+i], accelerationMPerS2)
	}
	e.pull(yawRate, -s.terms[yawRate], turnRadPerS)
	e.add(terms{velocityX: up.X, velocityY: up.Y, velocityZ: up.Z}, -up.Dot(velocity), 0.02+climbShare*velocity.Norm(), 1)
	e.AddPrior(velocityZ, 0, 3)
	if p.class == actor.Pedestrian {
		return
	}
	// Wheels roll along the heading, and turning takes a sideways acceleration.
	sin, cos := math.Sincos(s.terms[yaw])
	ahead, side := geom.V(cos, sin, 0), geom.V(-sin, cos, 0)
	speed := ahead.Dot(velocity)
	e.add(terms{velocityX: side.X, velocityY: side.Y, yaw: -speed}, -side.Dot(velocity), slipMPerS, 1)
	e.add(terms{accelerationX: side.X, accelerationY: side.Y, yawRate: -speed}, s.terms[yawRate]*speed-side.Dot(s.acceleration()), slipMPerS, 1)
}
