package tracking

import (
	"math"
	"slices"

	"gswam/core/actor"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/inference"
	"gswam/core/perception/view"
)

// Frame is what one camera knows at one moment.
type Frame struct {
	view.Pair
	// Movers come from geometry, and are at the camera's own time. InstanceIDs labels their pixels with one more than their index.
	Movers      []actor.Actor
	InstanceIDs *img.Grid[int32]
	// Boxes are an object detector's, and then the geometric ones.
	Boxes []inference.Box3D
	// Fresh says that Boxes is a network's new result, and not an old one carried on.
	Fresh bool
}

// Registry keeps one identity and class for each object, moving or not. The zero value is ready to use.
//
// Only geometry decides what moves. A box gives a mover its class, and otherwise is an actor that stands still.
// So a detector adds actors and classes, and can take nothing away.
type Registry struct {
	entries []*entry
	lastID  uint32
	periodS float64
}

// Update returns the movers, in their order, and then the actors that stand still. frames are those of the cameras with a new image.
func (r *Registry) Update(movers []actor.Actor, elapsedS float64, frames ...Frame) []actor.Actor {
	for _, e := range r.entries {
		e.predict(elapsedS)
	}
	moving := r.adoptMovers(movers)
	for i := range frames {
		r.observe(&frames[i], moving)
		r.periodS = frames[i].Thresholds.PeriodS
	}
	r.prune(r.periodS)

	list := make([]actor.Actor, 0, len(r.entries))
	for i, e := range moving {
		list = append(list, e.moving(movers[i]))
	}
	for _, e := range r.entries {
		if e.moverID == 0 && e.reportable() && len(list) < actor.MaxCount {
			list = append(list, e.standing())
		}
	}
	return list
}

// observe takes one camera's boxes. moving has the entry of each mover.
func (r *Registry) observe(f *Frame, moving []*entry) {
	for _, e := range r.entries {
		e.claimed = false
	}
	// Several boxes may hold a mover's points, as of what it passes before. The one that fits it best names it.
	movers, names, fits := make([]int, len(f.Boxes)), make([]*inference.Box3D, len(moving)), make([]float64, len(moving))
	for i := range f.Boxes {
		var fit float64
		if movers[i], fit = moverOf(f, &f.Boxes[i]); movers[i] >= 0 && fit > fits[movers[i]] && !f.Boxes[i].Geometric {
			names[movers[i]], fits[movers[i]] = &f.Boxes[i], fit
		}
	}
	for i, mover := range movers {
		switch seen := &f.Boxes[i]; {
		case seen.Geometric:
			if mover < 0 && !r.explains(f, seen) {
				r.associateStanding(f, seen)
			}
		case mover < 0 || !inference.Confusable(names[mover].Class, seen.Class):
			r.associateStanding(f, seen)
		case seen == names[mover]:
			moving[mover].vote(seen, f.Thresholds.ClassMemory)
		}
	}
}

// adoptMovers returns each mover's entry. One that has just set off takes over the entry that stood there.
func (r *Registry) adoptMovers(movers []actor.Actor) []*entry {
	for _, e := range r.entries {
		if e.moverID != 0 && !slices.ContainsFunc(movers, func(m actor.Actor) bool { return m.ID == e.moverID }) {
			e.moverID, e.lost = 0, true
		}
	}
	moving := make([]*entry, len(movers))
	for i, mover := range movers {
		if at := slices.IndexFunc(r.entries, func(e *entry) bool { return e.moverID == mover.ID }); at >= 0 {
			moving[i] = r.entries[at]
		} else {
			const noticedAfterS = 0.1
			moving[i] = r.nearest(mover.Centre, 1+noticedAfterS*mover.Velocity.Norm(), func(e *entry) bool { return similarSize(e.box, mover.Box) })
		}
		moving[i].latest, moving[i].velocity = mover.Centre, geom.Vec3{}
		moving[i].moverID, moving[i].box, moving[i].hits, moving[i].lost = mover.ID, mover.Box, 0, false
	}
	return moving
}

func similarSize(a, b actor.Box) bool {
	return max(a.SizeM.Y, b.SizeM.Y) < 2.5*min(a.SizeM.Y, b.SizeM.Y)
}

// nearest returns the free standing entry that fits and is within slackM, and a third of its length, of centre; or else a new one.
func (r *Registry) nearest(centre geom.Vec3, slackM float64, fits func(*entry) bool) (best *entry) {
	least := math.Inf(1)
	for _, e := range r.entries {
		if apart := groundDistanceM(e.latest, centre); e.moverID == 0 && !e.claimed && apart < min(least, slackM+e.box.SizeM.X/3) && fits(e) {
			best, least = e, apart
		}
	}
	if best == nil {
		r.lastID++
		best = &entry{id: r.lastID}
		r.entries = append(r.entries, best)
	}
	return best
}

func groundDistanceM(a, b geom.Vec3) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// moverOf returns the index of the mover that a box shows, or -1, and how well it fits: one more than their overlap in the image.
func moverOf(f *Frame, seen *inference.Box3D) (best int, fit float64) {
	const leastShare, marginM = 0.35, 0.3
	best, most := -1, leastShare*float64(len(seen.Points))
	for i := range f.Movers {
		mover, votes := &f.Movers[i], 0.0
		boxFromCamera := mover.Pose().Inverse().Mul(f.Current.WorldFromCamera)
		for _, p := range seen.Points {
			u, v := f.Rig.Project(p)
			if inBox := boxFromCamera.Apply(p); f.InstanceIDs.At(int(u), int(v)) == int32(i+1) ||
				math.Abs(inBox.X) < mover.SizeM.X/2+marginM && math.Abs(inBox.Y) < mover.SizeM.Y/2+marginM {
				votes++
			}
		}
		if votes > most {
			best, most, fit = i, votes, 1+seen.IoU(projectedBounds(f.Rig.Camera, boxFromCamera.Inverse(), mover.SizeM))
		}
	}
	return best, fit
}

// projectedBounds returns the part of camera's image that a box covers.
func projectedBounds(camera geom.Camera, cameraFromBox geom.Pose, sizeM geom.Vec3) inference.Rect {
	const nearM = 0.3
	r := inference.Rect{Left: math.Inf(1), Top: math.Inf(1), Right: math.Inf(-1), Bottom: math.Inf(-1)}
	for corner := range 8 {
		p := cameraFromBox.Apply(geom.V(sizeM.X*(float64(corner&1)-0.5), sizeM.Y*(float64(corner>>1&1)-0.5), sizeM.Z*(float64(corner>>2)-0.5)))
		u, v := camera.Project(geom.V(p.X, p.Y, max(p.Z, nearM)))
		r = r.Union(inference.Rect{Left: u, Top: v, Right: u, Bottom: v})
	}
	return r.Intersect(inference.Rect{Right: float64(camera.Width), Bottom: float64(camera.Height)})
}

// explains reports whether a geometric box is part of an entry that this camera has seen already.
func (r *Registry) explains(f *Frame, seen *inference.Box3D) bool {
	const marginM = 0.3
	middle := f.Current.WorldFromCamera.Apply(seen.Points[len(seen.Points)/2])
	return slices.ContainsFunc(r.entries, func(e *entry) bool { return e.claimed && gapM(e.box, middle) < marginM })
}

// associateStanding gives a box that shows no mover to the entry that stands there.
func (r *Registry) associateStanding(f *Frame, seen *inference.Box3D) {
	const slackM = 1
	b, class := bodyOf(&f.Pair, seen), seen.Class
	if seen.Geometric {
		class = b.sizeClass()
	}
	lengthM, widthM := leastSizeM(class, b.heightM)
	centre := enclose(&b.Detection, b.egoYawRad, lengthM, widthM, b.camera).Centre
	egoStepM := f.PreviousFromCurrent().T.Norm() // what keeps pace with us has moved as far
	e := r.nearest(centre, slackM+2*seen.DepthSigmaM+egoStepM, func(e *entry) bool {
		return seen.Geometric || !e.named() || inference.Confusable(e.class, seen.Class)
	})
	e.stand(f, seen, b)
}

// prune ends the standing entries that have gone unseen, and those in the place of a mover or of one that is seen.
func (r *Registry) prune(periodS float64) {
	const memoryS, movingMemoryS = 1, 0.35
	r.entries = slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool {
		if e.moverID != 0 || e.seen {
			return false
		}
		// An entry coasts for no longer than it was seen.
		coastS := min(memoryS, periodS*float64(e.hits))
		if e.velocity != (geom.Vec3{}) {
			coastS = min(coastS, movingMemoryS)
		}
		return e.lost || e.unseenS > coastS || slices.ContainsFunc(r.entries, func(other *entry) bool {
			return (other.moverID != 0 || other.seen) && similarSize(e.box, other.box) && groundDistanceM(e.box.Centre, other.box.Centre) < e.box.SizeM.Y
		})
	})
}
