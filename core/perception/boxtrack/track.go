package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
	"gswam/core/perception/tracking"
)

// windowS is how far back a mover's measurements are fitted.
const windowS = 1.6

// track is one road user, with the measurements that place it.
type track struct {
	id    uint32
	votes tracking.ClassVotes
	// free is fitted as a mover, and so tells whether the track is one. still is fitted as standing, over a longer time.
	free, still state
	covariance  *mat.SymDense // of free
	moving      bool
	// stands says that it has been seen not to move, which is more than not having been seen to.
	stands bool

	outlines       []outline // oldest first
	shifts         []shift
	templates      map[int]*template // by camera
	changed        bool              // since the last fit
	fits, sureHits int

	// logOdds is the evidence that there is a road user at all.
	logOdds          float64
	confirmed        bool
	detectedS, seenS float64 // when it was last detected, and last detected or followed
}

func (k *track) state() *state {
	if k.moving {
		return &k.free
	}
	return &k.still
}

// newTrack starts one from a single outline, at the range that its size suggests.
func newTrack(o outline) *track {
	k := &track{templates: map[int]*template{}, covariance: mat.NewSymDense(movingTerms, nil)}
	k.add(o)
	sizeM := sizePriors[o.Class].meanM
	depthM := o.Camera.Fy * sizeM.Z / o.Height()
	if down := -o.Ground.Up.Dot(o.Camera.Ray(o.At(0.5, 1))); down > 0 && (o.open(top) || o.open(bottom)) {
		depthM = min(depthM, o.Ground.CameraHeightM/down)
	}
	ray := o.Camera.Ray(o.At(0.5, 0.5))
	base := o.WorldFromCamera.Apply(ray.Scale(depthM).Add(ray.Unit().Scale(sizeM.Y / 2))).Sub(geom.Vec3{Z: sizeM.Z / 2})
	k.still = state{terms: terms{base.X, base.Y, base.Z, o.HeadingRad, sizeM.X, sizeM.Y, sizeM.Z}, timeS: o.TimeS}
	k.free = k.still
	k.fit(geom.Vec3{})
	return k
}

func (k *track) add(o outline) {
	const classMemory = 0.98
	const logOddsPerScore, chanceScore = 4, 0.15
	k.votes.Add(&o.Box2D, classMemory)
	k.outlines, k.changed = append(k.outlines, o), true
	k.detectedS, k.seenS = max(k.detectedS, o.TimeS), max(k.seenS, o.TimeS)
	k.logOdds = min(k.logOdds+logOddsPerScore*max(o.Score-chanceScore, 0), maxLogOdds)
	if !o.faint() {
		k.sureHits++
	}
}

// fit brings both states up to date, and decides between them.
func (k *track) fit(egoVelocity geom.Vec3) {
	if !k.changed {
		return
	}
	k.changed = false
	k.forget()
	for i := range k.outlines {
		o := &k.outlines[i]
		o.rangeM = k.state().base(o.TimeS).Sub(o.WorldFromCamera.T).Norm()
	}
	all := problem{outlines: k.outlines, shifts: k.shifts, class: k.votes.Class, prior: mixedPrior(k.votes.Shares()), egoMPerS: egoVelocity.Norm()}
	all.level = slices.MinFunc(k.outlines, func(a, b outline) int { return cmp.Compare(a.rangeM, b.rangeM) }).Shot
	recent := all
	recent.moving, recent.rolling, recent.level = true, k.moving, k.outlines[len(k.outlines)-1].Shot
	recent.outlines = recent.outlines[min(k.oldOutlines(), len(k.outlines)-1):]

	var e equations
	k.free, e = k.search(&recent, k.free.moved(k.seenS))
	if covariance, ok := e.Covariance(); ok {
		k.covariance = covariance
	}
	if k.moving { // to be ready for its stopping, it is also tried as standing where it is
		const stoppingS = 0.6
		k.outlines, k.still = recent.outlines, k.free
		all = recent
		all.moving, all.shifts = false, nil
		all.outlines = recent.outlines[max(slices.IndexFunc(recent.outlines, func(o outline) bool { return o.TimeS > k.detectedS-stoppingS }), 0):]
	}
	k.still.timeS = k.seenS
	k.still, _ = k.search(&all, k.still)
	wasMoving := k.moving
	if k.moving = k.moves(recent.linearise(&k.still).cost-e.cost, egoVelocity); wasMoving && !k.moving {
		k.outlines = all.outlines
	}
	const restingMPerS = 2.5
	c := k.velocityCovariance()
	k.stands = !k.moving && (k.stands || k.free.velocity().Norm()+math.Sqrt(c[0].X+c[1].Y) < restingMPerS)
	k.fits++
}

// search solves from a state, and now and then from another heading too, since an outline fits several.
func (k *track) search(p *problem, from state) (state, equations) {
	const youngFits, youngSteps, usualSteps = 3, 8, 3
	steps := usualSteps
	if k.fits < youngFits {
		steps = youngSteps
	}
	best, least := p.solve(from, steps)
	if p.class == actor.Pedestrian {
		return best, least
	}
	turns := []float64{0, math.Pi / 2, math.Pi / 4, -math.Pi / 4}
	if k.fits >= youngFits {
		if k.fits%2 == 1 {
			return best, least
		}
		turns = turns[k.fits/2%len(turns):][:1]
	}
	for _, turn := range turns {
		const leastTurnRad, lead = 0.2, 0.5
		other := best
		other.terms[yaw] = p.level.HeadingRad + turn
		if velocity := best.velocity(); turn != 0 && k.moving && p.moving {
			other.terms[yaw] = math.Atan2(velocity.Y, velocity.X)
		}
		if math.Abs(math.Remainder(other.terms[yaw]-best.terms[yaw], math.Pi)) < leastTurnRad {
			continue
		}
		other.terms[length], other.terms[width] = p.prior.meanM.X, p.prior.meanM.Y
		if s, e := p.solve(other, youngSteps); e.cost < least.cost-lead {
			best, least = s, e
		}
	}
	return best, least
}

// moves reports whether the free state's velocity is more than its errors explain. gain is by how much it fits better than standing does.
func (k *track) moves(gain float64, egoVelocity geom.Vec3) bool {
	velocity := k.free.velocity()
	const floorMPerS, rangeShare, clearScore, fewShifts = 0.2, 0.12, 0.5, 3
	sigmas, leastGain := 3.0, 16.0
	switch last := &k.outlines[len(k.outlines)-1]; {
	case last.Score > clearScore && last.occluded == [4]bool{} && len(k.shifts) > 0:
		leastGain = 10
	case len(k.shifts) < fewShifts: // in a crowd, outlines alone may have been of several things in turn
		leastGain = 40
	}
	if k.moving {
		sigmas, leastGain = sigmas/2, leastGain/4
	}
	// A standing thing that is put at the wrong range seems to move by that share of our own velocity.
	covariance := k.velocityCovariance().Add(geom.Outer(egoVelocity.Scale(rangeShare))).Add(geom.Diagonal(floorMPerS * floorMPerS))
	return gain > leastGain && geom.Mahalanobis(geom.V(velocity.X, velocity.Y, 0), covariance) > sigmas
}

func (k *track) velocityCovariance() geom.Mat3 {
	c := k.covariance
	return geom.Mat3{{X: c.At(velocityX, velocityX), Y: c.At(velocityX, velocityY)}, {X: c.At(velocityX, velocityY), Y: c.At(velocityY, velocityY)}}
}

func (k *track) oldOutlines() int {
	if at := slices.IndexFunc(k.outlines, func(o outline) bool { return o.TimeS > k.seenS-windowS }); at >= 0 {
		return at
	}
	return len(k.outlines)
}

// forget thins the measurements. Of those before the window, it keeps a few outlines from different places, which triangulate what stands.
func (k *track) forget() {
	const mostOld, leastApartRad = 12, 0.1
	k.shifts = slices.DeleteFunc(k.shifts, func(m shift) bool { return m.toS < k.seenS-windowS })
	old, kept, base := k.oldOutlines(), 0, k.still.base(k.still.timeS)
	for _, o := range k.outlines[:old] {
		sight := base.Sub(o.WorldFromCamera.T)
		if !slices.ContainsFunc(k.outlines[:kept], func(other outline) bool {
			return other.WorldFromCamera.T.Sub(o.WorldFromCamera.T).Norm() < leastApartRad*sight.Norm()
		}) {
			k.outlines[kept] = o
			kept++
		}
	}
	k.outlines = slices.Delete(k.outlines, kept, old)[max(kept-mostOld, 0):]
}

// actor returns the track as it is at a time.
func (k *track) actor(nowS float64) actor.Actor {
	const visibleS, placeSigmaM, speedSigmaMPerS = 0.25, 0.2, 0.3
	s := k.state().moved(k.seenS)
	clear(s.terms[accelerationX:yawRate]) // too rough to coast on
	s = s.moved(nowS)
	a := actor.Actor{
		Box: s.box(nowS), ID: k.id, Class: k.votes.Class, ClassProbabilities: k.votes.Probabilities(),
		Existence: math.Exp(min(k.seenS-nowS, 0)/standingMemoryS) / (1 + math.Exp(1-k.logOdds)), Confirmed: true, Moving: k.moving, Visible: nowS-k.seenS < visibleS,
	}
	if a.Velocity = s.velocity(); k.moving {
		heading := math.Atan2(a.Velocity.Y, a.Velocity.X)
		if a.Class == actor.Pedestrian {
			a.YawRad = heading
		} else {
			a.YawRad, a.YawRate = geom.WrapAngle(heading+math.Remainder(a.YawRad-heading, math.Pi)), s.terms[yawRate]
		}
	}
	which := [4]int{baseX, baseY, velocityX, velocityY}
	for i, row := range which {
		for j, column := range which {
			if k.moving || max(i, j) < 2 {
				a.Covariance[4*i+j] = k.covariance.At(row, column)
			}
		}
		sigma := [2]float64{placeSigmaM + nowS - k.seenS, speedSigmaMPerS}[i/2]
		if !k.moving {
			sigma = speedSigmaMPerS
		}
		a.Covariance[5*i] += sigma * sigma
	}
	return a
}

func (k *track) takes(class actor.Class) bool { return inference.Confusable(k.votes.Class, class) }

// isEgo reports whether the track lies under the camera that last saw it. A network takes a bonnet for a car.
func (k *track) isEgo() bool {
	o := &k.outlines[len(k.outlines)-1]
	box := k.state().box(o.TimeS)
	p := box.Pose().Inverse().Apply(o.WorldFromCamera.T)
	return math.Abs(p.X) < box.SizeM.X/2+0.5 && math.Abs(p.Y) < box.SizeM.Y/2
}
