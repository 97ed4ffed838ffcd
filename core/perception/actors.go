package perception

import (
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/boxtrack"
	"gswam/core/perception/inference"
	"gswam/core/perception/tracking"
)

// actorTracker keeps the rig's one list of actors.
//
// Cameras that measure depth find movers by geometry, and single ones by a detector's outlines. Each kind has the filter
// that suits it, over all its cameras. An actor that both hold is reported once, under one id.
type actorTracker struct {
	movers   tracking.Tracker
	registry tracking.Registry

	outlined boxtrack.Tracker
	searcher *inference.Searcher
	// searched has the shots of the search that is running. It is nil until their poses are known.
	searched []*boxtrack.Shot

	identities tracking.Identities
	// last are the actors of the frame before, moved on to this one.
	last []actor.Actor
}

// search shows the single cameras' images to the detector, which works beside the rest of the frame.
func (t *actorTracker) search(cameras []*frontEnd, elapsedS float64) {
	images, mounts := make([]*img.RGB, len(cameras)), make([]inference.Mount, len(cameras))
	for i, c := range cameras {
		if !c.usable() || c.Mono == nil || c.Objects == nil {
			continue
		}
		if t.searcher == nil {
			t.searcher = inference.NewSearcher(c.Objects, c.ObjectSchedule)
		}
		images[i], mounts[i] = c.in.Left, inference.Mount{Camera: c.pair.Rig.Camera, Ground: c.Mono.odometry.Ground, BearingRad: c.bearingRad()}
	}
	if t.searcher != nil && t.searcher.Begin(images, mounts, elapsedS) {
		t.searched = nil
	}
}

// predict moves the actors on, and tells each camera which to expect at its own time.
func (t *actorTracker) predict(live []*frontEnd, elapsedS float64) {
	movers := t.movers.Predict(elapsedS)
	t.last = actor.Advanced(t.last, elapsedS)
	for _, c := range live {
		if c.predicted = actor.Advanced(movers, c.in.OffsetS); c.Mono != nil {
			c.predicted = actor.Advanced(t.last, c.in.OffsetS)
		}
	}
}

// update returns the frame's actors: the movers that the ranging cameras have outlined come first.
func (t *actorTracker) update(cameras, live []*frontEnd, ego *egoMotion) []actor.Actor {
	ranging := slices.DeleteFunc(slices.Clone(live), func(c *frontEnd) bool { return c.Mono != nil || c.misplaced() })
	t.last = t.identities.Join(t.updateRanged(ranging, ego.elapsedS), t.updateOutlined(cameras, ego), ego.timeS)
	return slices.Clone(t.last)
}

func (t *actorTracker) updateRanged(cameras []*frontEnd, elapsedS float64) []actor.Actor {
	sightings, frames := make([]tracking.Sighting, len(cameras)), make([]tracking.Frame, len(cameras))
	eachOf(cameras, func(c *frontEnd) {
		i := slices.Index(cameras, c)
		frames[i].Boxes = c.collectBoxes()
		sightings[i] = c.sight()
	})
	t.movers.Update(sightings...)
	movers := t.movers.Confirmed()
	for i, c := range cameras {
		own := actor.Advanced(movers, c.in.OffsetS)
		c.bodies = c.paint(c.dense.InstanceIDs, own, t.movers.Masks(c.index))
		f := &frames[i]
		if c.tracked && c.pair.Current.GroundSeen {
			f.Boxes = append(f.Boxes, c.detector.Standing(c.dense.InstanceIDs)...)
		}
		f.Pair, f.Movers, f.InstanceIDs, f.Fresh = c.pair, own, c.dense.InstanceIDs, c.objects != nil && c.objects.Fresh
	}
	return t.registry.Update(movers, elapsedS, frames...)
}

func (t *actorTracker) updateOutlined(cameras []*frontEnd, ego *egoMotion) []actor.Actor {
	if t.searcher == nil {
		return nil
	}
	shots := make([]*boxtrack.Shot, len(cameras))
	var pictures []boxtrack.Picture
	for i, c := range cameras {
		if c.silentS > 0 || c.Mono == nil {
			continue
		}
		shots[i] = c.shot()
		if c.usable() && (c.tracked || !ego.running) {
			pictures = append(pictures, boxtrack.Picture{Shot: shots[i], Index: i, Image: c.pair.Current.Image})
		}
	}
	t.outlined.Follow(pictures)
	if t.searched == nil {
		t.searched = shots
	}
	for _, found := range t.searcher.End() {
		t.outlined.Observe(&boxtrack.Search{Shot: t.searched[found.Camera], Region: found.Region, Scale: found.Scale, Boxes: found.Boxes})
	}
	return t.outlined.Update(pictures, ego.timeS, ego.pose.T, ego.pose.R.Apply(ego.twist.Linear))
}

func (c *frontEnd) shot() *boxtrack.Shot {
	worldFromCamera := c.pair.Current.WorldFromCamera
	forward := worldFromCamera.R.Mul(c.in.mount().R.Inverse()).Apply(geom.Vec3{X: 1})
	return boxtrack.NewShot(boxtrack.Shot{
		Camera: c.pair.Rig.Camera, WorldFromCamera: worldFromCamera, Ground: c.pair.Current.Ground, TimeS: c.timeS,
		HeadingRad: math.Atan2(forward.Y, forward.X), EgoBody: c.egoBody.Covers,
	})
}
