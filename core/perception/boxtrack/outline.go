package boxtrack

import (
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/perception/inference"
)

// outline is one detection of a track.
type outline struct {
	*Search
	inference.Box2D
	sigmaPx [4]float64
	rangeM  float64 // by the last fit
	// These mark the edges at which the object may go on: out of the region, or behind something.
	cut, occluded [4]bool
	// partial says that the region cuts it where the image does not.
	partial bool
}

func (o *outline) open(edge int) bool { return o.cut[edge] || o.occluded[edge] }

func (o *outline) faint() bool { return o.Score < inference.SureScore }

func (o *outline) extentPx(edge int) float64 {
	if edge <= right {
		return o.Width()
	}
	return o.Height()
}

// outlines returns the search's usable boxes, each with how well its edges are known.
func (s *Search) outlines() (outlines []outline) {
	const borderPx = 3 // of the network's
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
		o.setSigmas()
		outlines = append(outlines, o)
	}
	return outlines
}

func (o *outline) setSigmas() {
	const floorPx, extentShare, clearScore = 0.6, 0.022, 0.7 // pixels of the network's
	const limbsGain, cutGain, occludedGain, scorePower = 3, 1.7, 2, 0.7
	for edge := range o.sigmaPx {
		share := extentShare
		if edge <= right && !inference.Confusable(o.Class, actor.Car) {
			share *= limbsGain
		}
		if slices.Contains(o.cut[:], true) {
			share *= cutGain
		}
		if slices.Contains(o.occluded[:], true) {
			share *= occludedGain
		}
		o.sigmaPx[edge] = (floorPx/o.Scale + share*o.extentPx(edge)) / math.Pow(min(o.Score/clearScore, 1), scorePower)
	}
}

// repeatsSurer reports whether a box mostly holds, or mostly lies within, a surer one of its kind.
func (s *Search) repeatsSurer(box *inference.Box2D) bool {
	const sharedShare = 0.7
	return slices.ContainsFunc(s.Boxes, func(other inference.Box2D) bool {
		return other.Score > box.Score && inference.Confusable(other.Class, box.Class) && other.Intersect(box.Rect).Area() > sharedShare*min(other.Area(), box.Area())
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
