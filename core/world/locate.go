package world

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/world/place"
	"gswam/core/world/scene"
)

// Location says how the vehicle stands to the saved map that it started in.
type Location int

// The values of a Location.
const (
	// NoSavedMap means that it started in none.
	NoSavedMap Location = iota
	// Searching means that no place of the map has been recognised, since the start or since tracking was lost.
	Searching
	// Located means that one was, not far back.
	Located
	// Beyond means that the vehicle has left the mapped ground. Its pose in the map now rests on odometry.
	Beyond
)

// knownPlace is a place, and when it was seen. Those of a saved map were seen infinitely long ago.
type knownPlace struct {
	*place.Place
	stampS float64
}

// locator keeps the places that the cameras have seen, and finds the vehicle among those of earlier passes.
type locator struct {
	describer place.Describer
	places    []knownPlace
	// savedSubmaps is how many of the submaps, from zero on, are a saved map's. savedPlaces is the same for places.
	savedSubmaps uint32
	savedPlaces  int

	hint        *geom.Vec3 // in the saved map
	nextSearchS float64
	cursor      int // of the places that take turns to be tried
	// unconfirmed is a large correction that one view alone has given.
	unconfirmed *scene.Relocation
	fixedAt     geom.Vec3 // where the camera last recognised a saved place, in the map
}

// StartIn adds a saved map, in which the world will look for the vehicle. Call it before the first frame.
func (w *World) StartIn(saved *scene.Saved) {
	w.Adopt(saved)
	for _, p := range saved.Places {
		w.locator.places = append(w.locator.places, knownPlace{p, math.Inf(-1)})
	}
	w.locator.savedSubmaps, w.locator.savedPlaces = saved.LastSubmap+1, len(saved.Places)
}

// Hint says roughly where the vehicle is in the saved map. It decides between places that look alike, and is never taken on trust.
func (w *World) Hint(position geom.Vec3) { w.locator.hint = &position }

// Places returns those of the present submap.
func (w *World) Places() (places []*place.Place) {
	for _, p := range w.locator.places {
		if p.Submap == w.Snapshot().Submap {
			places = append(places, p.Place)
		}
	}
	return places
}

func (l *locator) location(s *scene.Snapshot, worldCamera geom.Vec3) Location {
	const mostUnfixedM = 30
	switch {
	case l.savedSubmaps == 0:
		return NoSavedMap
	case s.Submap >= l.savedSubmaps:
		return Searching
	case s.MapFromWorld().Apply(worldCamera).Sub(l.fixedAt).Norm() > mostUnfixedM:
		return Beyond
	}
	return Located
}

// step follows an update of the map. It adds the frame's new places to change, and returns a correction if it has one.
func (l *locator) step(views []*scene.Observation, change *scene.Change) *scene.Relocation {
	const searchPeriodS = 0.09
	if change.Link != nil {
		l.follow(change.Link)
	}
	if change.Reset {
		l.unconfirmed = nil
	}
	cameras := change.Keyframes
	eager := l.unconfirmed != nil || l.savedSubmaps > 0 && change.Submap >= l.savedSubmaps
	if cameras == nil && eager && change.StampS >= l.nextSearchS && views[0].Colour != nil {
		cameras = []int{0}
	}
	var relocation *scene.Relocation
	for _, i := range cameras {
		o := views[i]
		seen := &place.Place{Submap: change.Submap, MapFromCamera: change.MapFromWorld().Mul(o.WorldFromCamera)}
		candidates, isNew := l.nearby(seen, o.StampS)
		isNew = isNew && slices.Contains(change.Keyframes, i)
		search := relocation == nil && change.Submap >= l.savedSubmaps
		if !isNew && candidates == nil && !search {
			continue
		}
		seen.Appearance = l.describer.Describe(place.View{Camera: o.Camera, Colour: o.Colour, InverseDepth: o.InverseDepth, InstanceID: o.InstanceID})
		if search {
			candidates, l.nextSearchS = append(candidates, l.elsewhere(seen)...), change.StampS+searchPeriodS
		}
		if relocation == nil {
			relocation = l.correction(bestFix(candidates, &seen.Appearance), seen, o.WorldFromCamera)
		}
		if isNew {
			l.add(knownPlace{seen, o.StampS})
			change.Places = append(change.Places, seen)
		}
	}
	return relocation
}

// follow moves the places of a submap into the one that it has joined.
func (l *locator) follow(link *scene.Link) {
	for i, p := range l.places {
		if p.Submap == link.From {
			l.places[i].Place = &place.Place{Appearance: p.Appearance, Submap: link.To, MapFromCamera: link.ToFromFrom.Mul(p.MapFromCamera)}
		}
	}
}

// add keeps memory flat on a long drive by dropping every other one of the older places.
func (l *locator) add(p knownPlace) {
	const mostPlaces = 2048
	if own := l.places[l.savedPlaces:]; len(own) >= mostPlaces {
		for i := 1; i < len(own)/2; i += 2 {
			own[i].Place = nil
		}
		l.places = slices.DeleteFunc(l.places, func(p knownPlace) bool { return p.Place == nil })
	}
	l.places = append(l.places, p)
}

// nearby returns the places of earlier passes through the same submap that a view may show, and whether none is from just its pose.
func (l *locator) nearby(seen *place.Place, stampS float64) (candidates []*place.Place, isNew bool) {
	const reachM, reachRad, sameM, sameRad, most = 12, 0.6, 0.5, 0.2, 3
	isNew = true
	distanceM := func(p *place.Place) float64 { return p.MapFromCamera.T.Sub(seen.MapFromCamera.T).Norm() }
	for _, p := range l.places {
		if p.Submap != seen.Submap || distanceM(p.Place) > reachM {
			continue
		}
		turnRad := p.MapFromCamera.R.Inverse().Mul(seen.MapFromCamera.R).Vector().Norm()
		isNew = isNew && (distanceM(p.Place) > sameM || turnRad > sameRad)
		if turnRad < reachRad && p.stampS < stampS-scene.EarlierPassS {
			candidates = append(candidates, p.Place)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *place.Place) int { return cmp.Compare(distanceM(a), distanceM(b)) })
	return candidates[:min(len(candidates), most)], isNew
}

// elsewhere returns a few places of earlier submaps: those most like a view, and others in turn.
func (l *locator) elsewhere(seen *place.Place) []*place.Place {
	const alike, inTurn, hintM = 6, 4, 30
	type scored struct {
		*place.Place
		likeness float32
	}
	var all []scored
	for _, p := range l.places {
		if hinted := l.hint != nil && p.Submap < l.savedSubmaps; p.Submap < seen.Submap {
			s := scored{p.Place, p.Likeness(&seen.Appearance)}
			if hinted && p.MapFromCamera.T.Sub(*l.hint).Norm() < hintM {
				s.likeness += 2
			}
			all = append(all, s)
		}
	}
	var chosen []*place.Place
	for n := 0; n < inTurn && len(all) > alike; n++ {
		l.cursor++
		chosen = append(chosen, all[l.cursor%len(all)].Place)
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, s := range all[:min(len(all), alike)] {
		chosen = append(chosen, s.Place)
	}
	return chosen
}

// alike reports whether two poses of a camera are the same to within what a fix can tell.
func alike(a, b geom.Pose) bool {
	const mostM, mostRad = 0.5, 0.025
	difference := a.Inverse().Mul(b)
	return difference.T.Norm() < mostM && difference.R.Vector().Norm() < mostRad
}

// bestFix returns the fix that most corners agree with. It returns nil if there is none, or if another place in its submap fits nearly as well.
func bestFix(candidates []*place.Place, view *place.Appearance) *place.Fix {
	const apartM = 2
	var fixes []place.Fix
	for _, p := range candidates {
		if fix, found := p.Locate(view); found {
			fixes = append(fixes, fix)
		}
	}
	if fixes == nil {
		return nil
	}
	best := slices.MaxFunc(fixes, func(a, b place.Fix) int { return cmp.Compare(a.Inliers, b.Inliers) })
	rivals := func(f place.Fix) bool {
		return f.Submap == best.Submap && 3*f.Inliers > 2*best.Inliers && f.MapFromCamera.T.Sub(best.MapFromCamera.T).Norm() > apartM
	}
	if slices.ContainsFunc(fixes, rivals) {
		return nil
	}
	return &best
}

// correction turns a fix into a relocation. A small one is smoothed, and a large one must be confirmed by the next fix.
func (l *locator) correction(fix *place.Fix, seen *place.Place, worldFromCamera geom.Pose) *scene.Relocation {
	const smoothing, leastM, leastRad = 0.5, 0.02, 0.001
	if fix == nil {
		return nil
	}
	earlier, mapFromCamera := l.unconfirmed, fix.MapFromCamera
	l.unconfirmed = nil
	if fix.Submap == seen.Submap && alike(mapFromCamera, seen.MapFromCamera) {
		l.fixedAt, mapFromCamera = mapFromCamera.T, seen.MapFromCamera.Interpolate(mapFromCamera, smoothing)
		if change := seen.MapFromCamera.Inverse().Mul(mapFromCamera); change.T.Norm() < leastM && change.R.Vector().Norm() < leastRad {
			return nil
		}
	} else if earlier == nil || earlier.Submap != fix.Submap || !alike(mapFromCamera, earlier.MapFromWorld.Mul(worldFromCamera)) {
		l.unconfirmed = &scene.Relocation{Submap: fix.Submap, MapFromWorld: mapFromCamera.Mul(worldFromCamera.Inverse())}
		return nil
	}
	l.fixedAt = mapFromCamera.T
	return &scene.Relocation{Submap: fix.Submap, MapFromWorld: mapFromCamera.Mul(worldFromCamera.Inverse())}
}
