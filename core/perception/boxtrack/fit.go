package boxtrack

import (
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
	"gswam/internal/lsq"
)

// outline is one detection of a track.
type outline struct {
	*Search
	inference.Box2D
	sigmaPx [4]float64
	// open marks the edges at which the object may go on: out of the region, or behind something.
	open [4]bool
}

// shift is how far a track was seen to move past a camera from one image to the next.
//
// Images give that only as a share of its range. It was measured with the base at base, which put its surface rangeM away along sight.
type shift struct {
	fromS, toS             float64
	relative, cameraTravel geom.Vec3
	base, sight            geom.Vec3
	rangeM                 float64
	axes                   [2]geom.Vec3 // on the ground, each over the standard deviation along it
}

// problem is the least-squares fit of one state to a track's measurements.
type problem struct {
	outlines []outline
	shifts   []shift
	class    actor.Class
	prior    sizePrior
	moving   bool
	// level is the shot whose ground and heading apply: the one from which the track was nearest.
	level *Shot
}

// equations sums robust residuals.
type equations struct {
	*lsq.System
	count int
	cost  float64
}

// add takes a residual, which is what was measured less what the state gives. Beyond about two sigmas it loses its pull.
func (e *equations) add(row terms, residual, sigma, weight float64) {
	squared := residual * residual / (sigma * sigma)
	e.Add(row[:e.count], residual, weight*lsq.Cauchy(squared)/(sigma*sigma))
	e.cost += weight * 4 * math.Log1p(squared/4)
}

// pull adds a Gaussian prior on one term.
func (e *equations) pull(term int, residual, sigma float64) {
	e.AddPrior(term, residual, sigma)
	e.cost += residual * residual / (sigma * sigma)
}

// solve improves a state by damped Gauss-Newton steps. It returns the cost and the equations that it ends with.
func (p *problem) solve(s state, steps int) (state, equations) {
	s.hull = hullOf(p.class, s.terms[height])
	if !p.moving {
		clear(s.terms[standingTerms:])
	}
	best, share := p.linearise(&s), 1.0
	for range steps {
		step, ok := best.Solve()
		if !ok {
			break
		}
		trial := s
		for i, change := range step {
			trial.terms[i] += share * change
		}
		for i, meanM := range p.prior.meanM.Array() {
			trial.terms[length+i] = max(trial.terms[length+i], meanM/4)
		}
		const settled = 0.02
		switch e := p.linearise(&trial); {
		case e.cost < best.cost-settled:
			s, best = trial, e
		case e.cost < best.cost:
			return trial, e
		default:
			share /= 3
		}
	}
	return s, best
}

func (p *problem) linearise(s *state) equations {
	e := equations{count: standingTerms}
	if p.moving {
		e.count = movingTerms
	}
	e.System = lsq.New(e.count)
	p.addOutlines(&e, s)
	p.addShifts(&e, s)
	p.addShape(&e, s)
	if p.moving {
		p.addDynamics(&e, s)
	}
	return e
}

// recency is the weight of a measurement. A mover strays from any simple path, and so its older ones fade.
func (p *problem) recency(ageS float64) float64 {
	if !p.moving {
		return 1
	}
	return 1 / (1 + math.Pow(ageS/(windowS/2), 2))
}

func (p *problem) addOutlines(e *equations, s *state) {
	// A network makes much the same errors in each image of an object, so many are worth only a few.
	weight := min(4.0/float64(len(p.outlines)), 1)
	for i := range p.outlines {
		o := &p.outlines[i]
		seen, w := s.project(o.Shot, o.Region), weight*p.recency(s.timeS-o.TimeS)
		if !seen.inFront {
			const lostCost = 100
			e.cost += w * lostCost
			continue
		}
		for edge, measured := range edgesOf(o.Rect) {
			residual := measured - seen.edges[edge]
			if !o.open[edge] || residual*outward[edge] > 0 {
				e.add(seen.edgeRow(edge), residual, o.sigmaPx[edge], w)
			}
		}
	}
}

func (p *problem) addShifts(e *equations, s *state) {
	weight := min(4.0/float64(len(p.shifts)), 1)
	for i := range p.shifts {
		m := &p.shifts[i]
		base := s.base(m.toS)
		scale := max(1+m.sight.Dot(base.Sub(m.base))/m.rangeM, 0.3)
		relative := base.Sub(s.base(m.fromS)).Sub(m.cameraTravel).Scale(1 / scale)
		for _, axis := range m.axes {
			perM := axis.Scale(1 / scale)
			row, before := s.travelRow(m.toS, perM.Sub(m.sight.Scale(perM.Dot(relative)/m.rangeM))), s.travelRow(m.fromS, perM)
			for j := range row {
				row[j] -= before[j]
			}
			e.add(row, axis.Dot(m.relative.Sub(relative)), 1, weight*p.recency(s.timeS-m.toS))
		}
	}
}

// addShape adds what gives a single camera its range: the class's size, and the ground.
func (p *problem) addShape(e *equations, s *state) {
	for i, meanM := range p.prior.meanM.Array() {
		var row terms
		row[length+i] = 1
		residual, sigmaM := meanM-s.terms[length+i], p.prior.sigmaM.Array()[i]
		e.add(row, residual, sigmaM, 0.7)
		e.pull(length+i, residual, 2*sigmaM)
	}
	// Length, width and height go together.
	up, toBase := p.level.up(), s.base(p.level.TimeS).Sub(p.level.WorldFromCamera.T)
	sigmaM := math.Hypot(0.07, 0.012*toBase.Norm())
	e.add(s.travelRow(p.level.TimeS, up), -p.level.Ground.CameraHeightM-up.Dot(toBase), sigmaM, 1)
	p.addHeading(e, s)
	// Damping, for a box that only cut outlines hold.
	e.AddPrior(baseX, 0, 10)
	e.AddPrior(baseY, 0, 10)
	e.AddPrior(baseZ, 0, 3)
}

// addHeading says that most vehicles lie along our road, and some across it.
func (p *problem) addHeading(e *equations, s *state) {
	const alongShare, acrossShare, sigmaRad, looseRad = 0.75, 0.1, 0.07, 0.7
	e.AddPrior(yaw, 0, looseRad)
	if p.class == actor.Pedestrian {
		return
	}
	off := math.Remainder(p.level.HeadingRad-s.yawRad(p.level.TimeS), math.Pi)
	share := alongShare
	if math.Abs(off) > math.Pi/4 {
		off, share = math.Remainder(off, math.Pi/2), acrossShare
	}
	peak := func(share float64) float64 { return share / (sigmaRad * math.Sqrt(2*math.Pi)) }
	aligned, any := peak(share)*math.Exp(-off*off/(2*sigmaRad*sigmaRad)), (1-alongShare-acrossShare)/math.Pi
	e.AddPrior(yaw, off, sigmaRad*math.Sqrt((aligned+any)/(aligned+1e-9)))
	e.cost += -2 * math.Log((aligned+any)/(peak(alongShare)+any))
}

func (p *problem) addDynamics(e *equations, s *state) {
	const slipMPerS, climbShare = 0.25, 0.02
	speedMPerS, accelerationMPerS2, turnRadPerS := 12.0, 1.0, 0.15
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
