package boxtrack

import (
	"math"

	"gswam/core/actor"
	"gswam/internal/lsq"
)

// problem is the least-squares fit of one state to a track's measurements.
type problem struct {
	outlines []outline
	shifts   []shift
	class    actor.Class
	prior    sizePrior
	moving   bool
	egoMPerS float64
	// rolling says that it is known to move, which gives its heading.
	rolling bool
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
	p.addSize(&e, s)
	p.addGround(&e, s)
	p.addHeading(&e, s)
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
	halves := ageS / (windowS / 2)
	return 1 / (1 + halves*halves)
}

func (p *problem) addOutlines(e *equations, s *state) {
	// A network makes much the same errors in each image of an object, so many are worth only a few.
	const independentOutlines, hiddenLegsShare, legsSigmaShare = 9, 0.25, 0.2
	weight := min(independentOutlines/float64(len(p.outlines)), 1)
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
			case edge == bottom && o.occluded[edge] && p.class == actor.Pedestrian:
				// Behind a car a person shows from the knees up at best, and has no width that would give the range.
				residual, sigmaPx = residual+hiddenLegsShare*o.Height(), sigmaPx+legsSigmaShare*o.Height()
			case hidden && o.occluded[edge]: // a network still finds an object only if most of it shows
				sigmaPx += o.extentPx(edge)
			}
			e.add(seen.edgeRow(edge), residual, sigmaPx, w)
		}
	}
}

func (p *problem) addShifts(e *equations, s *state) {
	const independentShifts = 4
	weight := min(independentShifts/float64(len(p.shifts)), 1)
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
