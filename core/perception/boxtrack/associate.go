package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gswam/core/actor"
	"gswam/core/perception/inference"
)

// outlines returns the search's usable boxes, each with how well its edges are known.
func (s *Search) outlines() (outlines []outline) {
	const borderPx, floorPx = 3, 0.8 // of the network's
	border, imageBorder := edgesOf(s.Region), edgesOf(s.whole())
	for _, box := range s.Boxes {
		o, marginPx := outline{Search: s, Box2D: box}, borderPx/s.Scale+0.01*box.Width()
		for edge, value := range edgesOf(box.Rect) {
			o.cut[edge] = (border[edge]-value)*outward[edge] < marginPx
			o.occluded[edge] = s.occluded(&box, edge, marginPx)
			o.partial = o.partial || o.cut[edge] && math.Abs(border[edge]-imageBorder[edge]) > 1 && edge != top
		}
		// What a band along the horizon cuts off below is near, and shows whole in another tile. What lies on the bonnet is a reflection.
		if o.partial && o.cut[bottom] || s.hides(box.At(0.5, 0.4)) || o.faint() && s.repeatsSurer(&box) {
			continue
		}
		for edge := range o.sigmaPx {
			extentPx, share := o.extentPx(edge), 0.03
			if edge <= right && !inference.Confusable(box.Class, actor.Car) { // limbs swing
				share *= 3
			}
			if slices.Contains(o.cut[:], true) {
				share *= 1.7
			}
			o.sigmaPx[edge] = (floorPx/s.Scale + share*extentPx) / math.Pow(min(box.Score/0.7, 1), 0.7)
		}
		outlines = append(outlines, o)
	}
	return outlines
}

// repeatsSurer reports whether a box mostly holds, or mostly lies within, a surer one of its kind.
func (s *Search) repeatsSurer(box *inference.Box2D) bool {
	return slices.ContainsFunc(s.Boxes, func(other inference.Box2D) bool {
		return other.Score > box.Score && inference.Confusable(other.Class, box.Class) && other.Intersect(box.Rect).Area() > 0.7*min(other.Area(), box.Area())
	})
}

// occluded reports whether something nearer covers most of what lies just beyond one edge of a box.
func (s *Search) occluded(box *inference.Box2D, edge int, marginPx float64) bool {
	covered := 0
	for _, share := range []float64{0.25, 0.5, 0.75} {
		u, v := box.At([4]float64{0, 1, share, share}[edge], [4]float64{0.3 + 0.7*share, 0.3 + 0.7*share, 0, 1}[edge])
		if edge <= right {
			u += outward[edge] * marginPx
		} else {
			v += outward[edge] * marginPx
		}
		// What stands lower in the image is nearer.
		if s.hides(u, v) || slices.ContainsFunc(s.Boxes, func(other inference.Box2D) bool {
			return other.Score >= inference.SureScore && other.Bottom > box.Bottom+0.03*box.Height() && other.Contains(u, v)
		}) {
			covered++
		}
	}
	return covered >= 2
}

// trackView is a track as one shot should see it.
type trackView struct {
	track *track
	projection
	visible  inference.Rect // its part of the region
	detected bool
}

// views returns the tracks that may be in a region, nearest first.
func (t *Tracker) views(shot *Shot, region inference.Rect) (views []trackView) {
	for _, k := range t.tracks {
		if p := k.state().project(shot, region); p.inFront {
			views = append(views, trackView{track: k, projection: p, visible: p.bounds().Intersect(region)})
		}
	}
	slices.SortStableFunc(views, func(a, b trackView) int { return cmp.Compare(a.origin.Norm(), b.origin.Norm()) })
	return views
}

// associate returns the view that each outline continues, or nil. The likeliest pairs go first.
func associate(views []trackView, outlines []outline) []*trackView {
	type candidate struct {
		view    *trackView
		outline int
		cost    float64
	}
	var candidates []candidate
	for i := range views {
		for j := range outlines {
			if cost, ok := views[i].cost(&outlines[j]); ok {
				candidates = append(candidates, candidate{&views[i], j, cost})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	matched := make([]*trackView, len(outlines))
	for _, c := range candidates {
		if matched[c.outline] == nil && !slices.Contains(matched, c.view) {
			matched[c.outline] = c.view
		}
	}
	return matched
}

// cost returns twice the negative log-likelihood of an outline's being the track's, and whether it can be.
func (v *trackView) cost(o *outline) (cost float64, ok bool) {
	const strayMPerS2, usualSpeedMPerS = 2, 12
	k, bounds := v.track, v.bounds()
	ageS := math.Abs(o.TimeS - k.seenS)
	reachPx := o.Camera.Fx * (1 + 2*usualSpeedMPerS*ageS) / max(v.origin.Z, 1)
	if !k.takes(o.Class) || o.Left > bounds.Right+reachPx || o.Right < bounds.Left-reachPx {
		return 0, false
	}
	// A track that is known to stand does not start off while it is hidden.
	count := movingTerms
	if !k.moving && k.sureHits > 3 {
		count, ageS = standingTerms, min(ageS, 0.5)
	}
	var rows [4]terms
	innovation, covariance := mat.NewVecDense(4, nil), mat.NewSymDense(4, nil)
	for edge, measured := range edgesOf(o.Rect) {
		residual, sigmaPx := measured-v.edges[edge], 2.0*o.sigmaPx[edge]
		if o.open(edge) && residual*outward[edge] < 0 {
			// It says only that the rest is hidden, unless nothing at all of the track would be left.
			residual = -outward[edge] * max((v.edges[edge^1]-measured)*outward[edge], 0)
			if residual == 0 {
				covariance.SetSym(edge, edge, sigmaPx*sigmaPx)
				cost += 1.5
				continue
			}
			rows[edge] = v.edgeRow(edge ^ 1)
		} else {
			rows[edge] = v.edgeRow(edge)
		}
		innovation.SetVec(edge, residual)
		strayM := 0.1 + strayMPerS2*ageS*ageS/2
		for other := range edge + 1 {
			a, b := &rows[edge], &rows[other]
			value := strayM * strayM * (a[baseX]*b[baseX] + a[baseY]*b[baseY] + 0.1*a[baseZ]*b[baseZ])
			for i := range count {
				for j := range count {
					value += a[i] * k.covariance.At(i, j) * b[j]
				}
			}
			covariance.SetSym(edge, other, value)
		}
		covariance.SetSym(edge, edge, covariance.At(edge, edge)+sigmaPx*sigmaPx)
	}
	var factors mat.Cholesky
	var scaled mat.VecDense
	if !factors.Factorize(covariance) || factors.SolveVecTo(&scaled, innovation) != nil {
		return 0, false
	}
	squared, overlap := mat.Dot(innovation, &scaled), v.visible.IoU(o.Rect)
	cost += squared + factors.LogDet() - 8*math.Log(o.Height()) - 8.0*overlap
	if !k.confirmed {
		cost += 4
	}
	if o.faint() { // it only keeps a track going, and comes last
		return cost + 100, overlap > 0.45 && squared < 13.0
	}
	return cost, squared < 13.0 || overlap > 0.45
}

// partOfKnown reports whether an outline lies within that of a track which has been found already, and so is likely a piece of it.
func partOfKnown(views []trackView, o *outline) bool {
	return slices.ContainsFunc(views, func(v trackView) bool {
		return v.detected && v.track.takes(o.Class) && v.visible.Intersect(o.Rect).Area() > 0.85*o.Area()
	})
}

// detectability returns how likely a search was to find the track, behind the nearer ones.
func (v *trackView) detectability(search *Search, nearer []trackView) float64 {
	const side, leastPx, surePx = 4, 10, 28
	if v.visible.Area() == 0 {
		return 0
	}
	shown := 0.0
	for n := range side * side {
		u, w := v.bounds().At((float64(n%side)+0.5)/side, (float64(n/side)+0.5)/side)
		if search.Region.Contains(u, w) && !search.hides(u, w) && !slices.ContainsFunc(nearer, func(o trackView) bool { return o.track.confirmed && o.visible.Contains(u, w) }) {
			shown += 1.0 / (side * side)
		}
	}
	ramp := func(value, low, high float64) float64 { return min(max((value-low)/(high-low), 0), 1) }
	return ramp(shown, 0.4, 1) * ramp(v.visible.Height()*search.Scale, leastPx, surePx)
}
