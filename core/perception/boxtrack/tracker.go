// Package boxtrack tracks road users in 3D from the 2D boxes that a detector finds in single cameras.
//
// A track is an upright box with a velocity. It is fitted to all of its recent outlines at once, from whichever cameras
// and at their own times, and to how its texture moved from image to image. The class's size and the ground give the
// range that one image lacks; the vehicle's travel and a second camera sharpen it.
package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/inference"
	"gswam/internal/parallel"
)

// Shot is the geometry of one image.
type Shot struct {
	Camera          geom.Camera
	WorldFromCamera geom.Pose
	Ground          geom.Ground
	TimeS           float64
	// HeadingRad is the vehicle's, in the world.
	HeadingRad float64
	// EgoBody, if not nil, reports whether the vehicle's own body covers a pixel.
	EgoBody func(u, v float64) bool

	cameraFromWorld geom.Mat3
}

// NewShot returns the shot, ready for use.
func NewShot(s Shot) *Shot {
	s.cameraFromWorld = s.WorldFromCamera.R.Inverse().Mat3()
	return &s
}

func (s *Shot) up() geom.Vec3 { return s.WorldFromCamera.R.Apply(s.Ground.Up) }

func (s *Shot) hides(u, v float64) bool { return s.EgoBody != nil && s.EgoBody(u, v) }

func (s *Shot) whole() inference.Rect {
	return inference.Rect{Right: float64(s.Camera.Width - 1), Bottom: float64(s.Camera.Height - 1)}
}

// Search is what a detector found in one region of a shot.
type Search struct {
	*Shot
	Region inference.Rect
	// Scale is how many of the network's pixels one of the image's became.
	Scale float64
	Boxes []inference.Box2D
}

const (
	// A track is reported from confirmedLogOdds on, and ends below zero.
	confirmedLogOdds, maxLogOdds = 2.5, 6
	birthScore                   = 0.35
	// A track that is not detected lasts this long, though one that may move is reported unmeasured only for coastS.
	movingMemoryS, standingMemoryS, coastS = 1.5, 10, 0.8
	farthestM                              = 80
	maxTracks                              = 2 * actor.MaxCount
)

// Tracker keeps the tracks of a whole rig. The zero value is ready to use.
// For each frame, call Follow, Observe for each search, and then Update.
type Tracker struct {
	tracks []*track // oldest first
	lastID uint32
}

// Observe takes a detector's boxes, which may be of an earlier frame.
func (t *Tracker) Observe(search *Search) {
	outlines := search.outlines()
	views := t.views(search.Shot, search.Region)
	matched := associate(views, outlines)
	for i, o := range outlines {
		switch v := matched[i]; {
		case v != nil:
			v.detected = true
			v.track.add(o)
		case o.Score >= birthScore && !o.partial && len(t.tracks) < maxTracks && !partOfKnown(views, &o):
			t.lastID++
			k := newTrack(o)
			k.id, t.tracks = t.lastID, append(t.tracks, k)
		}
	}
	for i := range views {
		if v := &views[i]; !v.detected {
			v.track.logOdds -= v.detectability(search, views[:i])
		}
	}
}

// Update fits the tracks to what they have been given. It returns the confirmed ones at a time, farthest first.
func (t *Tracker) Update(pictures []Picture, nowS float64, egoPosition, egoVelocity geom.Vec3) (actors []actor.Actor) {
	parallel.For(len(t.tracks), func(_, i int) { t.tracks[i].fit(egoVelocity) })
	t.mergeTwins(nowS)
	rangeM := func(p geom.Vec3) float64 { return p.Sub(egoPosition).Norm() }
	t.tracks = slices.DeleteFunc(t.tracks, func(k *track) bool {
		memoryS := float64(standingMemoryS)
		if !k.stands || !k.confirmed || k.votes.Class == actor.Pedestrian {
			memoryS = movingMemoryS
		}
		return k.logOdds < 0 || nowS-k.detectedS > memoryS || !(rangeM(k.state().base(nowS)) < farthestM) || k.isEgo()
	})
	for _, k := range t.tracks {
		k.confirmed = k.confirmed || k.logOdds >= confirmedLogOdds && k.sureHits > 1
		if k.confirmed && (k.stands || nowS-k.seenS < coastS) {
			actors = append(actors, k.actor(nowS))
		}
	}
	t.takeTemplates(pictures)
	slices.SortStableFunc(actors, func(a, b actor.Actor) int { return cmp.Compare(rangeM(b.Centre), rangeM(a.Centre)) })
	return actors[max(len(actors)-actor.MaxCount, 0):]
}

// mergeTwins ends each track that is in an older one's place. Two cameras may each have started one for the same thing.
func (t *Tracker) mergeTwins(nowS float64) {
	const staleS = 0.25
	for i := 0; i < len(t.tracks); i++ {
		young := t.tracks[i]
		at := slices.IndexFunc(t.tracks[:i], func(old *track) bool {
			return old.takes(young.votes.Class) && overlaps(old.state().box(nowS), young.state().box(nowS)) && !seenTogether(old, young)
		})
		if at < 0 {
			continue
		}
		old := t.tracks[at]
		if young.detectedS > old.detectedS+staleS || !old.confirmed && young.confirmed {
			// The older has lost its object, and only lends its name.
			if old.confirmed {
				young.id, young.confirmed = old.id, true
			}
			t.tracks[at] = young
		} else {
			old.outlines, old.changed = append(old.outlines, young.outlines...), true
			old.detectedS, old.seenS = max(old.detectedS, young.detectedS), max(old.seenS, young.detectedS)
			slices.SortStableFunc(old.outlines, func(a, b outline) int { return cmp.Compare(a.TimeS, b.TimeS) })
		}
		t.tracks = slices.Delete(t.tracks, i, i+1)
		i--
	}
}

// overlaps reports whether two boxes share so much ground that they cannot be two things.
func overlaps(a, b actor.Box) bool {
	const share = 0.7
	apart := b.Centre.Sub(a.Centre)
	sin, cos := math.Sincos(a.YawRad)
	return math.Abs(apart.X*cos+apart.Y*sin) < share*max((a.SizeM.X+b.SizeM.X)/2, 1) && math.Abs(apart.Y*cos-apart.X*sin) < share*max((a.SizeM.Y+b.SizeM.Y)/2, 1)
}

// seenTogether reports whether the latest search that found one track found the other too, as a thing of its own.
func seenTogether(a, b *track) bool {
	const apartShare = 0.7
	for _, first := range a.outlines[max(len(a.outlines)-3, 0):] {
		for _, second := range b.outlines[max(len(b.outlines)-3, 0):] {
			if first.Search == second.Search && first.Intersect(second.Rect).Area() < apartShare*min(first.Area(), second.Area()) {
				return true
			}
		}
	}
	return false
}
