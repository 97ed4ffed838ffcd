package boxtrack

import (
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

	outlines []outline // oldest first
	shifts   []shift
	changed  bool // since the last fit
	fits     int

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
	k := new(track)
	k.add(o)
	sizeM := sizePriors[o.Class].meanM
	depthM := o.Camera.Fy * sizeM.Z / o.Height()
	if down := -o.Ground.Up.Dot(o.Camera.Ray(o.At(0.5, 1))); down > 0 && (o.open[top] || o.open[bottom]) {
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
	k.votes.Add(&o.Box2D, classMemory)
	k.outlines, k.changed = append(k.outlines, o), true
	k.detectedS, k.seenS = max(k.detectedS, o.TimeS), max(k.seenS, o.TimeS)
	k.logOdds = min(k.logOdds+3.0*o.Score, maxLogOdds)
}

// fit brings both states up to date, and decides between them.
func (k *track) fit(egoVelocity geom.Vec3) {
	if !k.changed {
		return
	}
	k.changed = false
	k.forget()
	all := problem{outlines: k.outlines, shifts: k.shifts, class: k.votes.Class, prior: mixedPrior(k.votes.Shares()), level: k.nearestShot()}
	recent := all
	recent.moving, recent.level = true, k.outlines[len(k.outlines)-1].Shot
	recent.outlines = recent.outlines[min(k.oldOutlines(), len(k.outlines)-1):]

	var e equations
	k.free, e = k.search(&recent, k.free.moved(k.seenS))
	if covariance, ok := e.Covariance(); ok {
		k.covariance = covariance
	}
	wasMoving := k.moving
	if k.moving = k.moves(egoVelocity); k.moving {
		k.outlines = recent.outlines
	} else {
		if wasMoving { // it has only just stopped
			const stoppingS = 0.3
			k.dropBefore(k.detectedS - stoppingS)
			k.still, all.outlines, all.shifts, all.level = k.free, k.outlines, k.shifts, recent.level
		}
		k.still.timeS = k.seenS
		k.still, _ = k.search(&all, k.still)
	}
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

// moves reports whether the free state's velocity is more than its errors explain.
func (k *track) moves(egoVelocity geom.Vec3) bool {
	if k.covariance == nil {
		return false
	}
	c, velocity := k.covariance, k.free.velocity()
	floorMPerS, sigmas := 0.2, 3.0
	if k.moving {
		sigmas /= 2
	}
	covariance := geom.Mat3{{X: c.At(velocityX, velocityX), Y: c.At(velocityX, velocityY)}, {X: c.At(velocityX, velocityY), Y: c.At(velocityY, velocityY)}}
	// A standing thing that is put at the wrong range seems to move by that share of our own velocity.
	covariance = covariance.Add(geom.Outer(egoVelocity.Scale(0.08))).Add(geom.Diagonal(floorMPerS * floorMPerS))
	return geom.Mahalanobis(geom.V(velocity.X, velocity.Y, 0), covariance) > sigmas
}

func (k *track) oldOutlines() int {
	if at := slices.IndexFunc(k.outlines, func(o outline) bool { return o.TimeS > k.seenS-windowS }); at >= 0 {
		return at
	}
	return len(k.outlines)
}

func (k *track) dropBefore(timeS float64) {
	k.outlines = slices.DeleteFunc(k.outlines, func(o outline) bool { return o.TimeS < timeS })
	k.shifts = slices.DeleteFunc(k.shifts, func(m shift) bool { return m.toS < timeS })
}

// forget thins the measurements. Of those before the window, it keeps a few outlines from different places, which triangulate what stands.
func (k *track) forget() {
	const mostOld, leastApartRad = 12, 0.05
	k.shifts = slices.DeleteFunc(k.shifts, func(m shift) bool { return m.toS < k.seenS-windowS })
	old, kept, base := k.oldOutlines(), 0, k.still.base(k.still.timeS)
	for _, o := range k.outlines[:old] {
		sight := base.Sub(o.WorldFromCamera.T)
		if !slices.ContainsFunc(k.outlines[:kept], func(other outline) bool {
			return other.WorldFromCamera.T.Sub(o.WorldFromCamera.T).Norm() < 2*leastApartRad*sight.Norm()
		}) {
			k.outlines[kept] = o
			kept++
		}
	}
	k.outlines = slices.Delete(k.outlines, kept, old)[max(kept-mostOld, 0):]
}

func (k *track) nearestShot() (nearest *Shot) {
	least, base := math.Inf(1), k.still.base(k.still.timeS)
	for _, o := range k.outlines {
		if rangeM := base.Sub(o.WorldFromCamera.T).Norm(); rangeM <= least {
			nearest, least = o.Shot, rangeM
		}
	}
	return nearest
}

// actor returns the track as it is at a time.
func (k *track) actor(nowS float64) actor.Actor {
	const visibleS, placeSigmaM, speedSigmaMPerS = 0.25, 0.2, 0.3
	s := k.state().moved(k.seenS)
	clear(s.terms[accelerationX:yawRate]) // too rough to coast on
	s = s.moved(nowS)
	a := actor.Actor{
		Box: s.box(nowS), ID: k.id, Class: k.votes.Class, ClassProbabilities: k.votes.Probabilities(),
		Existence: 1 / (1 + math.Exp(1-k.logOdds)), Confirmed: true, Moving: k.moving, Visible: nowS-k.seenS < visibleS,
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
			if k.covariance != nil && (k.moving || max(i, j) < 2) {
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
