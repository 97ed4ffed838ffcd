package tracking

import (
	"cmp"
	"math"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
)

// entry is one object in the registry.
type entry struct {
	id      uint32
	moverID uint32 // its id in the Tracker; 0 while it stands
	lost    bool   // the Tracker has just given it up
	seen    bool   // in this frame
	claimed bool   // by a box of the camera that is being looked at
	unseenS float64

	// votes are an object detector's. Without any, shapeClasses give the class.
	votes        ClassVotes
	shapeClasses actor.ClassProbabilities
	class        actor.Class
	// score is the running mean of how likely its sightings were to be of a road user.
	score float64

	box     actor.Box
	seenM   geom.Vec3 // smoothed size of its visible part
	latest  geom.Vec3 // its last measured centre, which the box lags if it is on the move unnoticed
	sigmaM  float64
	hits    int // since it last moved
	heading heading

	history history
	// velocity is zero unless its positions show it to move along the line of sight.
	velocity        geom.Vec3
	speedSigmaMPerS float64
	unconfirmedS    float64 // since the history last gave a rate
}

// named reports whether a detector has ever given it a class.
func (e *entry) named() bool { return e.votes.Cast() }

func (e *entry) vote(seen *inference.Box3D, memory float64) {
	e.votes.Add(&seen.Box2D, memory)
	e.class = e.votes.Class
	e.seen, e.claimed, e.unseenS = true, true, 0
}

func (e *entry) probabilities() actor.ClassProbabilities {
	if !e.named() {
		return e.shapeClasses
	}
	return e.votes.Probabilities()
}

// stand takes a sighting of the entry at rest. A measurement is better the nearer the camera comes.
func (e *entry) stand(f *Frame, seen *inference.Box3D, b *body) {
	const placeSigmaM = 0.3
	if e.hits == 0 {
		e.heading, e.history, e.velocity = heading{firstRad: b.egoYawRad}, nil, geom.Vec3{}
		if e.lost {
			e.heading.firstRad = e.box.YawRad
		}
	}
	e.hits++
	gain := max(1/float64(e.hits), f.Thresholds.StandingGain)
	if seen.Geometric {
		e.score += gain * (seen.Score - e.score)
	} else {
		e.vote(seen, f.Thresholds.ClassMemory)
		e.score += gain * (math.Sqrt(seen.Score) - e.score)
	}
	if f.Previous.Image != nil {
		stood := e.velocity == geom.Vec3{}
		e.observeRangeRate(f, seen, b)
		if stood && e.velocity != (geom.Vec3{}) {
			e.shapeClasses = actor.ClassProbabilities{} // it was no bush after all
		}
	}
	lengthM, widthM := e.footprintM(b)
	if (seen.Geometric || f.Fresh || e.hits == 1) && lengthM > 2*widthM {
		e.heading.observe(b, lengthM, widthM, f.Thresholds.HeadingMemory)
	}
	yawRad := e.heading.yawRad()
	e.seenM = e.seenM.Lerp(measureExtent(&b.Detection, geom.Pose{R: geom.Euler(0, 0, -yawRad)}).size(), gain)
	if !e.named() {
		e.classifyShape(b, yawRad, seen.DepthSigmaM, gain)
		lengthM, widthM = max(lengthM, e.seenM.X-2*seen.DepthSigmaM), max(widthM, e.seenM.Y-seen.DepthSigmaM/2)
	}
	box := enclose(&b.Detection, yawRad, lengthM, widthM, b.camera)
	if b.outline != nil {
		box = b.outline.centred(box)
	}
	e.box = actor.Box{Centre: e.box.Centre.Lerp(box.Centre, gain), YawRad: yawRad, SizeM: e.box.SizeM.Lerp(box.SizeM, gain)}
	e.latest, e.sigmaM, e.lost = box.Centre, math.Hypot(placeSigmaM, seen.DepthSigmaM), false
	e.seen, e.claimed, e.unseenS = true, true, 0
}

// predict moves the entry on to a new frame.
func (e *entry) predict(elapsedS float64) {
	e.seen, e.claimed, e.unseenS, e.history = false, false, e.unseenS+elapsedS, e.history.older(elapsedS)
	step := e.velocity.Scale(elapsedS)
	e.box.Centre, e.latest = e.box.Centre.Add(step), e.latest.Add(step)
}

// observeRangeRate sets the velocity from the entry's positions, where the images could not have shown it.
func (e *entry) observeRangeRate(f *Frame, seen *inference.Box3D, b *body) {
	const (
		averagedShare, floorM = 0.3, 0.03 // of a point's error remains in a whole object's depth
		// A bias of disparity makes what stands seem to move, by a share of our own speed that grows with its depth.
		biasPx, scaleShare   = 0.5, 0.3
		sigmas, slowestMPerS = 4, 0.6
		// Beyond this flow between the two cases, the Tracker would have found it if it moved. A hedge's end slides along so.
		hiddenPxPerS = 15
		graceS       = 0.25
	)
	near := f.Rig.Ray(seen.At(0.5, 0.5)).Scale(seen.DepthM)
	e.history = append(e.history, sample{0, f.Current.WorldFromCamera.Apply(near), b.acrossM, recededM(&f.Pair, seen)})
	egoVelocity := f.Current.WorldFromCamera.T.Sub(f.Previous.WorldFromCamera.T).Scale(1 / f.ElapsedS)
	sight := f.Current.WorldFromCamera.R.Apply(near)
	sight = geom.V(sight.X, sight.Y, 0).Unit()
	rate, sigma, ok := e.history.rangeRate(sight, floorM+averagedShare*seen.DepthSigmaM)
	if !ok {
		// One bad outline does not stop a tram.
		if e.unconfirmedS += f.ElapsedS; e.unconfirmedS > graceS {
			e.velocity = geom.Vec3{}
		}
		return
	}
	e.unconfirmedS = 0
	apparentMPerS := egoVelocity.Norm() * (scaleShare + 2*biasPx*seen.DepthM/f.Rig.FocalBaseline())
	// As more of a long thing comes into view, its middle slides along it.
	lengthM, _ := leastSizeM(b.sizeClass(), b.heightM)
	leastMPerS := max(sigmas*sigma, apparentMPerS, slowestMPerS, 0.55*lengthM/e.history[0].ageS)
	if e.velocity != (geom.Vec3{}) {
		leastMPerS *= 0.75 // so that it does not flicker
	}
	road := geom.V(math.Cos(b.egoYawRad), math.Sin(b.egoYawRad), 0)
	flowPxPerS := math.Abs(rate) * sight.Cross(road).Norm() * f.Rig.Fx / seen.DepthM
	e.velocity, e.speedSigmaMPerS = geom.Vec3{}, sigma
	if math.Abs(rate) > leastMPerS && flowPxPerS < hiddenPxPerS {
		e.velocity = sight.Scale(rate)
	}
}

// footprintM returns the length and width to give the entry, of which the camera sees only the near sides.
func (e *entry) footprintM(b *body) (lengthM, widthM float64) {
	return leastSizeM(cmp.Or(e.class, b.sizeClass()), cmp.Or(e.box.SizeM.Z, b.heightM))
}

// classifyShape weighs what shows of a standing thing. Many a post has a person's outline, and many a bush a car's, so most stay unknown.
func (e *entry) classifyShape(b *body, yawRad, depthSigmaM, gain float64) {
	unknownPrior := 1.2
	if e.velocity != (geom.Vec3{}) {
		unknownPrior = movingUnknownPrior
	}
	sigmaM := sigmasOf(actor.Box{Centre: b.Points[0], YawRad: yawRad}, b.camera, depthSigmaM)
	latest := shape{e.seenM, sigmaM, e.velocity.Norm()}.classProbabilities(unknownPrior)
	if e.shapeClasses == (actor.ClassProbabilities{}) {
		gain = 1
	}
	e.shapeClasses = blend(e.shapeClasses, latest, gain)
	e.class = likeliest(e.shapeClasses, e.class)
}

// moving returns the Tracker's actor with the entry's id. Its class stays geometry's guess unless a network knows better.
func (e *entry) moving(mover actor.Actor) actor.Actor {
	const runningMPerS, namedExistence = 3, 0.97
	mover.ID = e.id
	if !e.named() {
		e.class, e.shapeClasses = mover.Class, mover.ClassProbabilities
		return mover
	}
	class := e.class
	mover.ClassProbabilities, mover.Existence = e.probabilities(), max(mover.Existence, namedExistence*math.Exp(-e.unseenS))
	if p := &mover.ClassProbabilities; class == actor.Pedestrian && mover.Velocity.Norm() > runningMPerS {
		class, p[actor.Bicycle], p[actor.Pedestrian] = actor.Bicycle, p[actor.Pedestrian], p[actor.Bicycle]
	}
	if class != mover.Class {
		lengthM, widthM := leastSizeM(class, mover.SizeM.Z)
		mover.Class, mover.SizeM.X, mover.SizeM.Y = class, max(mover.SizeM.X, lengthM), max(mover.SizeM.Y, widthM)
	}
	return mover
}

// reportable reports whether a standing entry is more than one frame's noise.
func (e *entry) reportable() bool { return e.named() || e.hits >= 2 }

// standing returns the actor of an entry that the Tracker does not follow.
func (e *entry) standing() actor.Actor {
	const unnoticedMPerS, movingExistence = 0.5, 0.8 // so slow a creep escapes geometry
	place, speed := e.sigmaM*e.sigmaM, unnoticedMPerS*unnoticedMPerS
	a := actor.Actor{Box: e.box, ID: e.id, Class: e.class, ClassProbabilities: e.probabilities(), Existence: e.score, Confirmed: true, Visible: e.seen}
	if e.velocity != (geom.Vec3{}) {
		a.Moving, a.Velocity, a.YawRad, a.Existence = true, e.velocity, math.Atan2(e.velocity.Y, e.velocity.X), max(a.Existence, movingExistence)
		speed += e.speedSigmaMPerS * e.speedSigmaMPerS
	}
	a.Covariance = [16]float64{0: place, 5: place, 10: speed, 15: speed}
	return a
}
