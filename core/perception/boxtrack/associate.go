package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gswam/core/perception/inference"
)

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
	const usualSpeedMPerS = 12
	const gate, sureOverlap, faintOverlap = 13, 0.45, 0.6
	const overlapBonus, tentativeCost, faintCost = 8, 4, 100
	k, bounds := v.track, v.bounds()
	ageS := math.Abs(o.TimeS - k.seenS)
	reachPx := o.Camera.Fx * (1 + 2*usualSpeedMPerS*ageS) / max(v.origin.Z, 1)
	if !k.takes(o.Class) || o.Left > bounds.Right+reachPx || o.Right < bounds.Left-reachPx {
		return 0, false
	}
	innovation, covariance, cost := v.innovation(o, ageS)
	var factors mat.Cholesky
	var scaled mat.VecDense
	if !factors.Factorize(covariance) || factors.SolveVecTo(&scaled, innovation) != nil {
		return 0, false
	}
	squared, overlap := mat.Dot(innovation, &scaled), v.visible.IoU(o.Rect)
	cost += squared + factors.LogDet() - 8*math.Log(o.Height()) - overlapBonus*overlap
	if !k.confirmed {
		cost += tentativeCost
	}
	if o.faint() { // it only keeps a track going, and comes last
		return cost + faintCost, overlap > faintOverlap && squared < gate
	}
	return cost, squared < gate || overlap > sureOverlap
}

// innovation returns how far an outline's edges are from the track's, with their covariance, and the cost of those that say nothing.
func (v *trackView) innovation(o *outline, ageS float64) (innovation *mat.VecDense, covariance *mat.SymDense, cost float64) {
	const strayMPerS2, noiseGain, openCost = 2, 2, 1.5
	k := v.track
	// A track that is known to stand does not start off while it is hidden.
	count := movingTerms
	if !k.moving && k.sureHits > 3 {
		count, ageS = standingTerms, min(ageS, 0.5)
	}
	var rows [4]terms
	innovation, covariance = mat.NewVecDense(4, nil), mat.NewSymDense(4, nil)
	for edge, measured := range edgesOf(o.Rect) {
		residual, sigmaPx := measured-v.edges[edge], noiseGain*o.sigmaPx[edge]
		if o.open(edge) && residual*outward[edge] < 0 {
			// It says only that the rest is hidden, unless nothing at all of the track would be left.
			residual = -outward[edge] * max((v.edges[edge^1]-measured)*outward[edge], 0)
			if residual == 0 {
				covariance.SetSym(edge, edge, sigmaPx*sigmaPx)
				cost += openCost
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
	return innovation, covariance, cost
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
