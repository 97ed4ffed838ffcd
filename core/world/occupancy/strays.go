package occupancy

import (
	"math"
	"slices"

	"gswam/core/geom"
)

// FirstStrayID is the least id of a stray: something small that the grid sees cross bare ground, and that the tracker has not reported.
// A child 15 m away has too few pixels for optical flow, but enough for depth.
const FirstStrayID = 1 << 31

const (
	// A blob is a group of this frame's obstacle cells that stands by itself.
	largestBlobM, leastBlobM2, blobGapM = 2.4, 0.02, 0.4
	// A trail holds the sightings of one blob in the last trailS, and ends after lostS without one.
	trailS, lostS  = 0.65, 0.25
	coastS         = 0.95
	fastestMPerS   = 7
	leastSightings = 4
	settledLogOdds = 3 * logOddsScale
)

type sighting struct {
	stampS       float64
	centre       geom.Vec3
	radiusM      float64
	heightM      float64
	onBareGround bool // some of it stands where the ground was firmly seen bare
}

type trail struct {
	id        uint32
	sightings []sighting
}

func (t *trail) last() sighting { return t.sightings[len(t.sightings)-1] }

// strayTracker follows blobs from frame to frame.
type strayTracker struct {
	solidM2  float32
	trails   []trail
	coasting []lastSeen
	started  uint32
	visited  []bool
}

// step returns the strays of a frame. m is not yet updated by votes. hits lists the cells with obstacles.
func (t *strayTracker) step(m *Map, votes []vote, hits []int32, sensors []sensor) (strays []Actor) {
	t.trails = slices.DeleteFunc(t.trails, func(old trail) bool { return m.StampS-old.last().stampS > lostS })
	// A group that is too large is split: first without what has stood for a few frames, which parts a walker from the van beside,
	// and then by its solid cells alone, since the smear between two depths joins a cyclist to the car behind.
	fresh := func(at int) bool { return m.cells[at].logOdds < settledLogOdds }
	whole, large := t.blobs(m, votes, hits, func(int) bool { return true })
	parted, large := t.blobs(m, votes, large, fresh)
	solid, _ := t.blobs(m, votes, large, func(at int) bool { return fresh(at) && votes[at].obstacleM2 > t.solidM2 })
	for _, blob := range slices.Concat(whole, parted, solid) {
		t.associate(blob)
	}
	for i := range t.trails {
		// The edge of a wall that comes into view moves too, but leaves a wall behind.
		if at, inside := m.Index(t.trails[i].sightings[0].centre); !inside || votes[at].obstacleM2 > t.solidM2 || votes[at].finding < bare && m.cells[at].state() == Occupied {
			continue
		}
		stray, moves := t.trails[i].stray(m.StampS, sensors)
		if all := t.trails[i].sightings; !moves && len(all) > leastSightings { // It may have been half hidden at first, or have just set off.
			stray, moves = (&trail{t.trails[i].id, all[len(all)-leastSightings:]}).stray(m.StampS, sensors)
		}
		if moves && t.trails[i].last().stampS == m.StampS {
			t.confirm(stray, m.StampS)
		}
	}
	t.coasting = slices.DeleteFunc(t.coasting, func(old lastSeen) bool { return m.StampS > old.untilS })
	for _, s := range t.coasting {
		strays = append(strays, s.Later(m.StampS-s.stampS))
	}
	return strays
}

// lastSeen is a stray as it last was. It is carried on for a time, as while it passes close before something else.
type lastSeen struct {
	stampS, untilS float64
	Actor
}

// confirm notes a stray in place of what it was before. Only one that has been found twice is carried on for long.
func (t *strayTracker) confirm(stray Actor, stampS float64) {
	before := len(t.coasting)
	t.coasting = slices.DeleteFunc(t.coasting, func(old lastSeen) bool {
		return old.ID == stray.ID || old.Path.At(stampS-old.stampS).MoveM(stray.Path[0].Place, 0) < largestBlobM
	})
	untilS := stampS + lostS/2
	if len(t.coasting) < before {
		untilS = stampS + coastS
	}
	t.coasting = append(t.coasting, lastSeen{stampS, untilS, stray})
}

// blobs groups the cells that have an obstacle and count, by flood fill from hits. It returns the small groups, and the cells of the rest.
func (t *strayTracker) blobs(m *Map, votes []vote, hits []int32, counts func(at int) bool) (blobs []sighting, large []int32) {
	t.visited = resized(t.visited, len(votes))
	clear(t.visited)
	var members []int
	joins := func(at int) bool { return votes[at].obstacleM2 > 0 && !t.visited[at] && counts(at) }
	for _, first := range hits {
		if !joins(int(first)) {
			continue
		}
		members, t.visited[first] = append(members[:0], int(first)), true
		blob, areaM2 := sighting{stampS: m.StampS}, 0.0
		for n := 0; n < len(members); n++ {
			v, centre := votes[members[n]], m.Centre(members[n])
			areaM2, blob.centre = areaM2+float64(v.obstacleM2), blob.centre.Add(centre.Scale(float64(v.obstacleM2)))
			blob.heightM = max(blob.heightM, float64(v.high)*heightStepM)
			blob.onBareGround = blob.onBareGround || m.cells[members[n]].logOdds < -logOddsScale
			m.within(centre, centre, max(min(blobGapM, 4*m.CellM), m.CellM), func(at int, _ geom.Vec3) {
				if joins(at) {
					members, t.visited[at] = append(members, at), true
				}
			})
		}
		blob.centre = blob.centre.Scale(1 / areaM2)
		for _, at := range members {
			blob.radiusM = max(blob.radiusM, m.Centre(at).Sub(blob.centre).Norm())
		}
		if blob.radiusM > largestBlobM/2 {
			for _, at := range members {
				large = append(large, int32(at))
			}
		} else if areaM2 >= leastBlobM2 {
			blobs = append(blobs, blob)
		}
	}
	return blobs, large
}

// associate adds a blob to the nearest trail that could have reached it, or starts one.
func (t *strayTracker) associate(blob sighting) {
	nearest, nearestM := -1, math.Inf(1)
	for i := range t.trails {
		last := t.trails[i].last()
		gapM, elapsedS := last.centre.Sub(blob.centre).Norm(), blob.stampS-last.stampS
		if elapsedS > 0 && gapM < nearestM && gapM < blobGapM+fastestMPerS*elapsedS {
			nearest, nearestM = i, gapM
		}
	}
	if nearest < 0 {
		t.trails, t.started = append(t.trails, trail{FirstStrayID | t.started, []sighting{blob}}), t.started+1
		return
	}
	list := &t.trails[nearest].sightings
	*list = append(slices.DeleteFunc(*list, func(s sighting) bool { return blob.stampS-s.stampS > trailS }), blob)
}

// stray fits a line to the trail. Depth errs along the line of sight, so only steady motion across that line counts.
func (t *trail) stray(stampS float64, sensors []sensor) (stray Actor, moves bool) {
	const leastTravelM, slowestMPerS, mostResidualShare, leastHeightM = 0.3, 0.6, 0.1, 0.6
	count, onBare := float64(len(t.sightings)), 0.0
	if count < leastSightings || len(sensors) == 0 {
		return Actor{}, false
	}
	// What moves keeps stepping onto bare ground. The flickering cells of a parked car's face can line up too, but do not.
	if !t.last().onBareGround && !t.sightings[len(t.sightings)-2].onBareGround {
		return Actor{}, false
	}
	var mean, velocity geom.Vec3
	var meanS, spreadS2, radiusM, heightM float64
	for _, s := range t.sightings {
		mean, meanS, radiusM, heightM = mean.Add(s.centre.Scale(1/count)), meanS+s.stampS/count, radiusM+s.radiusM/count, max(heightM, s.heightM)
		if s.onBareGround {
			onBare++
		}
	}
	for _, s := range t.sightings {
		velocity, spreadS2 = velocity.Add(s.centre.Sub(mean).Scale(s.stampS-meanS)), spreadS2+(s.stampS-meanS)*(s.stampS-meanS)
	}
	velocity = velocity.Scale(1 / spreadS2)
	sight := mean.Sub(sensors[0].foot)
	sight.Z = 0
	along, residualM2 := sight.Unit(), 0.0
	across := geom.V(-along.Y, along.X, 0)
	for _, s := range t.sightings {
		missM := s.centre.Sub(mean).Sub(velocity.Scale(s.stampS - meanS)).Dot(across)
		residualM2 += missM * missM / count
	}
	speed := math.Abs(velocity.Dot(across))
	travelM := speed * (t.last().stampS - t.sightings[0].stampS)
	if onBare < 0.5*count || heightM < leastHeightM || speed < slowestMPerS || travelM < max(leastTravelM, radiusM) || math.Sqrt(residualM2) > mostResidualShare*travelM {
		return Actor{}, false
	}
	// The velocity along the line of sight is believed as far as its noise allows.
	const usualM2PerS2 = 1
	noiseM := sensors[0].noiseM(sight.Norm()) / 3 // that of a blob's centre
	velocity = velocity.Sub(along.Scale(velocity.Dot(along) * (1 - usualM2PerS2/(usualM2PerS2+noiseM*noiseM/spreadS2))))
	sideM := max(2*radiusM, blobGapM)
	stray.Track = Track{ID: t.id, Moving: true, SizeM: geom.V(sideM, min(sideM, 1.5*blobGapM), heightM), Existence: 0.5, Twist: geom.Twist{Linear: geom.Vec3{X: velocity.Norm()}}}
	stray.Path = steadyPath(mean.Add(velocity.Scale(stampS-meanS)), velocity, noiseM*noiseM)
	return stray, true
}

// steadyPath keeps to a velocity, and grows less sure.
func steadyPath(start, velocity geom.Vec3, varianceM2 float64) (path Path) {
	const horizonS, sigmaMPerS = 3, 0.3
	for timeS := 0.0; timeS <= horizonS; timeS += 0.5 {
		at, variance := start.Add(velocity.Scale(timeS)), varianceM2+sigmaMPerS*sigmaMPerS*timeS*timeS
		path = append(path, Waypoint{timeS, Place{at.X, at.Y, math.Atan2(velocity.Y, velocity.X)}, Covariance{XX: variance, YY: variance}})
	}
	return path
}

// adopt carries on an actor that the tracker last had at stampS, and has lost below the cameras' view.
func (t *strayTracker) adopt(a Actor, stampS float64) {
	const outOfSightS = 2
	pose := a.Path[0].Pose()
	a.ID, a.Path = FirstStrayID|t.started, steadyPath(pose.T, pose.R.Apply(a.Twist.Linear), a.Path[0].XX)
	t.coasting, t.started = append(t.coasting, lastSeen{stampS, stampS + outOfSightS, a}), t.started+1
}
