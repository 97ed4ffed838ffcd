// Package tracking turns detections into actors with lasting identities.
//
// Tracker follows what moves, with a Kalman filter for each track. Registry joins its tracks with an object detector's boxes.
package tracking

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/perception/detection"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"

	"gswam/core/geom"
)

const (
	// maxCoastS is how long a confirmed track lives unseen.
	maxCoastS = 1.0
	// confirmingEvidence is the sum of evidence beyond chance at which a track is reported.
	confirmingEvidence = 0.55
	// provenTravelM is how far a track must have gone to be kept once it stands still.
	provenTravelM = 2.0
	slowestMPerS  = 0.5
	// processNoiseM2PerS3 is the spectral density of an actor's acceleration.
	processNoiseM2PerS3 = 1.0
	// A turn is about this sharp, by its rate or, at speed, its sideways acceleration, and lasts about this long.
	usualTurnRadPerS, usualSwerveMPerS2, turnMemoryS = 0.2, 1.0, 1.5
)

// track is an Actor with the state behind it.
type track struct {
	actor.Actor
	filter kalmanFilter
	// yawRateKnown is the share of the yaw rate's usual variance that measurements have taken away.
	yawRateKnown float64
	seenM        geom.Vec3 // smoothed size of its visible part
	birthplace   geom.Vec3 // of the middle of its visible part
	free         bool      // it has stood apart from still things in every detection
	topSpeed     float64
	travelledM   float64
	hits         int
	evidence     float64
	unseenS      float64
	// sightedBy has a bit for each camera whose last search found it.
	sightedBy uint64
	masks     map[int]detection.Mask // by camera
}

// Tracker keeps the tracks of moving objects. The zero value is ready to use.
type Tracker struct {
	tracks []*track
	lastID uint32
}

// Predict moves every track on by elapsedS and returns them, unconfirmed ones last.
func (t *Tracker) Predict(elapsedS float64) []actor.Actor {
	const verticalShare = 0.2
	processNoise := geom.Mat3{{X: 1}, {Y: 1}, {Z: verticalShare}}.Scale(processNoiseM2PerS3)
	slices.SortStableFunc(t.tracks, func(a, b *track) int { return cmp.Compare(b.rank(), a.rank()) })
	predicted := make([]actor.Actor, len(t.tracks))
	for i, k := range t.tracks {
		k.filter.predict(elapsedS, k.YawRate, processNoise)
		if k.Moving {
			k.Velocity, k.YawRad = k.filter.velocity, geom.WrapAngle(k.YawRad+k.YawRate*elapsedS)
		}
		k.unseenS += elapsedS
		k.Centre = k.filter.position
		clear(k.masks)
		predicted[i] = k.Actor
	}
	return predicted
}

func (k *track) rank() int {
	if k.Confirmed {
		return 1
	}
	return 0
}

// Sighting is what one camera found in a frame.
type Sighting struct {
	Camera int
	// OffsetS is how long after the frame's time it fired.
	OffsetS    float64
	Pair       view.Pair
	Detections []detection.Detection
	// Carried stands in for Detections in a frame without a search. It has the masks of what Predict returned.
	Carried []detection.Mask
}

// Update takes what the cameras found in the frame that Predict moved to.
func (t *Tracker) Update(sightings ...Sighting) {
	maxTentativeHits := 0
	for _, s := range sightings {
		for i, mask := range s.Carried {
			if k := t.tracks[i]; k.sightedBy&(1<<s.Camera) != 0 {
				k.masks[s.Camera] = mask
			}
		}
		if s.Carried == nil {
			t.observe(&s)
			maxTentativeHits += s.Pair.Thresholds.MaxTentativeHits
		}
	}
	if maxTentativeHits == 0 && len(sightings) > 0 {
		return
	}
	for _, k := range t.tracks {
		const silentS = 0.5 // a camera that has stopped never says that it has lost sight
		k.Visible = k.sightedBy != 0 && k.unseenS < silentS
	}
	t.mergeFragments()
	t.tracks = slices.DeleteFunc(t.tracks, func(k *track) bool { return k.expired(cmp.Or(maxTentativeHits, math.MaxInt)) })
	for _, k := range t.tracks {
		k.Covariance, k.Existence = k.filter.groundCovariance(), k.existence()
	}
}

func (t *Tracker) observe(s *Sighting) {
	camera := uint64(1) << s.Camera
	for _, k := range t.tracks {
		k.sightedBy &^= camera
	}
	for i := range s.Detections {
		d := s.Detections[i].Earlier(s.OffsetS)
		if d.MaskOnly {
			t.tracks[slices.IndexFunc(t.tracks, func(k *track) bool { return k.ID == d.ID })].masks[s.Camera] = d.Mask
			continue
		}
		k := t.associate(d, camera)
		if k == nil && d.ID == 0 && len(t.tracks) < actor.MaxCount {
			k = t.start(d)
		}
		if k != nil {
			k.observe(d, &s.Pair)
			k.sightedBy, k.masks[s.Camera] = k.sightedBy|camera, d.Mask
		}
	}
}

// Confirmed returns the actors fit to report.
func (t *Tracker) Confirmed() (actors []actor.Actor) {
	for _, k := range t.tracks {
		if k.Confirmed {
			actors = append(actors, k.Actor)
		}
	}
	return actors
}

// Masks returns the part of a camera's image that each confirmed actor has, which is nil while it is wholly hidden.
func (t *Tracker) Masks(camera int) (masks []detection.Mask) {
	for _, k := range t.tracks {
		if k.Confirmed {
			masks = append(masks, k.masks[camera])
		}
	}
	return masks
}

// associate returns the track that d continues: the one it was found from, or one that has been out of sight nearby.
func (t *Tracker) associate(d *detection.Detection, camera uint64) *track {
	for _, k := range t.tracks {
		if k.sightedBy&camera != 0 || geom.Mahalanobis(d.Velocity.Sub(k.filter.velocity), k.filter.vv.Add(d.VelocityCovariance)) > detection.GateSigmas {
			continue
		}
		const reachM = 1.5
		if d.ID == k.ID || d.ID == 0 && gapM(k.Box, d.Points[len(d.Points)/2]) < reachM+2*math.Sqrt(k.filter.pp[0].X+k.filter.pp[1].Y) {
			return k
		}
	}
	return nil
}

// gapM returns how far p is from b, on the ground.
func gapM(b actor.Box, p geom.Vec3) float64 {
	p = b.Pose().Inverse().Apply(p)
	return math.Hypot(max(math.Abs(p.X)-b.SizeM.X/2, 0), max(math.Abs(p.Y)-b.SizeM.Y/2, 0))
}

func (t *Tracker) start(d *detection.Detection) *track {
	const unknown, usualSpeedMPerS = 1e4, 15
	t.lastID++
	k := &track{
		Actor:  actor.Actor{ID: t.lastID, Box: actor.Box{YawRad: math.Atan2(d.Velocity.Y, d.Velocity.X)}},
		filter: kalmanFilter{position: d.Points[0], pp: geom.Diagonal(unknown), vv: geom.Diagonal(usualSpeedMPerS * usualSpeedMPerS)},
	}
	k.birthplace, k.free, k.masks = d.Pivot, true, map[int]detection.Mask{}
	t.tracks = append(t.tracks, k)
	return k
}

func (k *track) observe(d *detection.Detection, pair *view.Pair) {
	elapsedS := pair.ElapsedS
	turnWeight := d.YawRateWeight
	if k.Class == actor.Pedestrian {
		turnWeight = 0 // swinging limbs look like a turn
	}
	if k.Moving {
		k.observeYawRate(d.YawRate, turnWeight, elapsedS)
	}
	// On a turning body, the box's centre now does not move as the measured point did half a frame ago.
	velocity := d.Velocity.Add(geom.Vec3{Z: k.YawRate}.Cross(k.Centre.Sub(d.Pivot)))
	k.filter.observeVelocity(geom.Euler(0, 0, k.YawRate*elapsedS/2).Apply(velocity), d.VelocityCovariance)
	k.hits++
	k.free = k.free && d.Free
	k.unseenS = 0

	speed := horizontal(k.filter.velocity)
	sigmas := geom.Mahalanobis(k.filter.velocity, k.filter.vv)
	// Half the threshold keeps a slow actor from flickering between the two states.
	k.Moving = speed > slowestMPerS && sigmas > detection.MovingSigmas || k.Moving && speed > slowestMPerS/2 && sigmas > detection.MovingSigmas/2
	if k.Moving {
		k.Velocity, k.evidence = k.filter.velocity, k.evidence+evidenceOf(d, pair)
		k.travelledM += speed * elapsedS
		k.updateHeading(speed, turnWeight > 0)
	} else {
		k.Velocity, k.YawRate = geom.Vec3{}, 0
	}
	k.Confirmed = k.Confirmed || k.Moving && k.proven(d, sigmas)
	k.topSpeed = max(k.topSpeed*math.Exp(-elapsedS/30), speed)
	k.fitBox(d, pair.Current.WorldFromCamera.T, pair.Thresholds.SizeGain)
}

// evidenceOf returns what a detection adds to its track's. A thing that stands free gains less by chance, since it has no neighbour to borrow from.
func evidenceOf(d *detection.Detection, pair *view.Pair) float64 {
	const mostSpans = 1.5
	chance := detection.ChanceEvidence
	if d.Free {
		chance /= 2
	}
	return max(d.Evidence-chance, 0) * min(tuning.DetectionSpans(pair.ElapsedS, pair.PreviousFromCurrent().T.Norm()), mostSpans)
}

// proven reports whether a moving track may be reported. A chance fit seldom lasts for three detections.
func (k *track) proven(d *detection.Detection, sigmas float64) bool {
	const quickShare = 1.3
	return k.hits == 2 && d.Free && k.evidence > quickShare*confirmingEvidence || k.hits > 2 && k.evidence > confirmingEvidence || k.hasTravelled(d, sigmas)
}

// hasTravelled reports whether a free-standing object has really gone where its velocity says. That confirms a walker,
// whose swinging limbs fit no rigid motion well, and not a shiny or repeating surface, which never gets anywhere.
func (k *track) hasTravelled(d *detection.Detection, sigmas float64) bool {
	const minHits, minSigmas, minShare, minTravelM = 3, 4.5, 0.6, 0.25
	goneM := d.Pivot.Sub(k.birthplace).Dot(k.Velocity.Unit())
	return k.free && k.hits >= minHits && sigmas > minSigmas && goneM > max(minTravelM, minShare*k.travelledM*float64(k.hits-1)/float64(k.hits))
}

// observeYawRate is a Kalman filter on a rate that dies away.
func (k *track) observeYawRate(radPerS, weight, elapsedS float64) {
	usual := math.Pow(min(usualTurnRadPerS, usualSwerveMPerS2/horizontal(k.Velocity)), 2)
	kept := math.Exp(-elapsedS / turnMemoryS)
	variance := 1 / (1/(usual*(1-kept*kept*k.yawRateKnown)) + weight)
	k.YawRate, k.yawRateKnown = kept*k.YawRate+variance*weight*(radPerS-kept*k.YawRate), 1-variance/usual
}

// updateHeading turns the box towards its travel, the more slowly the less sure that direction is.
// Where the turn is not measured, the yaw rate follows from that too.
func (k *track) updateHeading(speed float64, turnMeasured bool) {
	const steadyRad, turnGainPerS, sharpestPerM = 0.1, 2, 0.2
	headingVariance := (k.filter.vv[0].X + k.filter.vv[1].Y) / (speed * speed)
	innovation := geom.WrapAngle(math.Atan2(k.Velocity.Y, k.Velocity.X) - k.YawRad)
	if math.Abs(innovation) > math.Pi/2 && k.travelledM > provenTravelM && k.Class != actor.Pedestrian {
		innovation = geom.WrapAngle(innovation + math.Pi) // a vehicle that backs up does not spin round
	}
	gain := steadyRad * steadyRad / (steadyRad*steadyRad + headingVariance)
	k.YawRad = geom.WrapAngle(k.YawRad + gain*innovation)
	if k.Confirmed && !turnMeasured { // the first turns only find the heading
		k.YawRate += turnGainPerS * gain * gain * gain * innovation
	}
	k.YawRate = max(-sharpestPerM*speed, min(k.YawRate, sharpestPerM*speed))
}

func (k *track) fitBox(d *detection.Detection, camera geom.Vec3, minGain float64) {
	const placeSigmaM, coupledSigmaM, maxGrowthM, widestM = 0.3, 0.5, 0.5, 2.6
	boxFromWorld := geom.Pose{R: k.Pose().R}.Inverse()
	seen := measureExtent(d, boxFromWorld)
	// Less of an object shows whenever something hides it, so its size falls more slowly than it grows, and its class changes more slowly still.
	gain, slowGain := max(1/float64(k.hits), minGain), max(1/float64(k.hits), minGain/5)
	growthM := max(maxGrowthM, 30*(gain-minGain)) // bounded once it has settled, against a neighbour that merges with it
	follow := func(mean, latest float64) float64 {
		return mean + gain*min(max(latest-mean, 0), growthM) + slowGain*min(latest-mean, 0)
	}
	k.seenM = geom.V(follow(k.seenM.X, seen.size().X), follow(k.seenM.Y, seen.size().Y), follow(k.seenM.Z, seen.size().Z))
	sigmaM := sigmasOf(actor.Box{Centre: d.Pivot, YawRad: k.YawRad}, camera, d.RangeSigmaM)
	k.ClassProbabilities = blend(k.ClassProbabilities, shape{k.seenM, sigmaM, k.topSpeed}.classProbabilities(movingUnknownPrior), max(2/float64(k.hits+1), slowGain))
	k.Class = likeliest(k.ClassProbabilities, k.Class)
	lengthM, widthM := leastSizeM(k.Class, k.seenM.Z)
	sizeM := geom.V(max(k.seenM.X-2*sigmaM.X, lengthM), min(max(k.seenM.Y-2*sigmaM.Y, widthM), widestM), k.seenM.Z)

	// A change of size moves the centre, which is not motion.
	place := func(sizeM geom.Vec3) geom.Vec3 {
		return boxFromWorld.Inverse().Apply(seen.place(sizeM, boxFromWorld.Apply(camera)))
	}
	centre := place(sizeM)
	k.filter.position, k.SizeM = k.filter.position.Add(centre.Sub(place(k.SizeM))), sizeM
	// The less of its usual outline shows, the less that says of its place.
	hiddenM := k.Pose().R.Apply(geom.V(max(k.seenM.X-seen.size().X-2*sigmaM.X, 0), 0, 0))
	hiddenAcrossM := k.Pose().R.Apply(geom.V(0, max(k.seenM.Y-seen.size().Y-2*sigmaM.Y, 0), 0))
	covariance := geom.Diagonal(placeSigmaM * placeSigmaM).Add(geom.Outer(centre.Sub(camera).Unit().Scale(d.RangeSigmaM))).Add(geom.Outer(hiddenM)).Add(geom.Outer(hiddenAcrossM))
	k.filter.observePosition(centre, covariance, min(d.RangeSigmaM*d.RangeSigmaM/(coupledSigmaM*coupledSigmaM), 1))
	k.Centre = k.filter.position
}

// mergeFragments ends each track that lies against an older one and moves with it; the older then grows over its place.
func (t *Tracker) mergeFragments() {
	const touchingM, sameSigmas = 0.3, 4
	t.tracks = slices.DeleteFunc(slices.Clone(t.tracks), func(k *track) bool {
		return slices.ContainsFunc(t.tracks, func(older *track) bool {
			if older.rank() < k.rank() || older.rank() == k.rank() && older.ID >= k.ID || !older.Visible {
				return false
			}
			return min(gapM(older.Box, k.Centre), gapM(k.Box, older.Centre)) < touchingM &&
				geom.Mahalanobis(k.filter.velocity.Sub(older.filter.velocity), k.filter.vv.Add(older.filter.vv)) < sameSigmas
		})
	})
}

// existence grows with the evidence of motion, and fades while the track coasts.
func (k *track) existence() float64 {
	const evenEvidence, most = 0.45, 0.99
	odds := math.Pow(max(k.evidence, confirmingEvidence)/evenEvidence, 2)
	return most * odds / (1 + odds) * math.Exp(-k.unseenS/(2*maxCoastS))
}

func (k *track) expired(maxTentativeHits int) bool {
	if !k.Confirmed {
		return !k.Visible || !k.Moving || k.hits > maxTentativeHits
	}
	// A track with little evidence coasts only briefly.
	return k.unseenS > min(maxCoastS, max(k.evidence, confirmingEvidence)/4) || !k.Moving && k.travelledM < provenTravelM
}

func horizontal(v geom.Vec3) float64 { return math.Hypot(v.X, v.Y) }
