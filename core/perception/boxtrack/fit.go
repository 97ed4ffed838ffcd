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
	rangeM  float64 // by the last fit
	// These mark the edges at which the object may go on: out of the region, or behind something.
	cut, occluded [4]bool
	// partial says that the region cuts it where the image does not.
	partial bool
}

func (o *outline) open(edge int) bool { return o.cut[edge] || o.occluded[edge] }

func (o *outline) faint() bool { return o.Score < inference.SureScore }

func (o *outline) extentPx(edge int) float64 {
	if edge <= right {
		return o.Width()
	}
	return o.Height()
}

// shift is how far a track was seen to move past a camera from one image to a later one.
//
// Images give that only as a share of its range. The earlier base was taken to be at base, which put its surface rangeM away along sight.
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
	// rolling says that it is known to move, which gives its heading. remembered says that its prior is its own size, measured earlier.
	rolling, remembered bool
	// level is the shot whose heading applies: the one from which the track was nearest.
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
	weight := min(12.0/float64(len(p.outlines)), 1)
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
			sigmaPx := o.sigmaPx[edge]
			switch hidden := residual*outward[edge] < 0; {
			case hidden && o.cut[edge]:
				continue
			case hidden && o.occluded[edge]: // a network still finds an object only if most of it shows
				sigmaPx += 1.0 * o.extentPx(edge)
			}
			e.add(seen.edgeRow(edge), residual, sigmaPx, w)
		}
	}
}

func (p *problem) addShifts(e *equations, s *state) {
	weight := min(4.0/float64(len(p.shifts)), 1)
	for i := range p.shifts {
		m := &p.shifts[i]
		base := s.base(m.fromS)
		scale := max(1+m.sight.Dot(base.Sub(m.base))/m.rangeM, 0.3)
		relative := s.base(m.toS).Sub(base).Sub(m.cameraTravel).Scale(1 / scale)
		for _, axis := range m.axes {
			perM := axis.Scale(1 / scale)
			row, before := s.travelRow(m.toS, perM), s.travelRow(m.fromS, perM.Add(m.sight.Scale(perM.Dot(relative)/m.rangeM)))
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
		if !p.remembered && inference.Confusable(p.class, actor.Car) {
			// A van is longer and wider as well as taller, so its proportions tell it from a car.
			if perHeight := [3]float64{1.3, 0.35}[i]; i < 2 {
				row[height], residual = -perHeight, residual+perHeight*(s.terms[height]-p.prior.meanM.Z)
			} else if residual < 0 {
				sigmaM *= 1.7
			}
		}
		e.add(row, residual, sigmaM, 0.7)
		e.pull(length+i, residual, 2*sigmaM)
	}
	// The vehicle pitches, so its plane is averaged over the shots.
	for i := range p.outlines {
		shot := p.outlines[i].Shot
		up, toBase := shot.up(), s.base(shot.TimeS).Sub(shot.WorldFromCamera.T)
		sigmaM := math.Hypot(0.07, 0.009*p.outlines[i].rangeM)
		e.add(s.travelRow(shot.TimeS, up), -shot.Ground.CameraHeightM-up.Dot(toBase), sigmaM, 1/float64(len(p.outlines)))
	}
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
	if p.class == actor.Pedestrian || p.rolling && p.moving {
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
