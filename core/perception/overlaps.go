package perception

import (
	"gswam/core/perception/mono"
)

// overlaps are the pairs of single cameras that share part of their view. Each ranges its own camera, and they take turns.
type overlaps struct {
	pairs []overlap
	next  int
}

type overlap struct {
	*mono.Overlap
	own, other *frontEnd
}

// findOverlaps returns those of the cameras that have been heard.
func findOverlaps(cameras []*frontEnd) *overlaps {
	found := new(overlaps)
	for _, own := range cameras {
		for _, other := range cameras {
			if own == other || own.Mono == nil || other.Mono == nil {
				continue
			}
			if o := mono.NewOverlap(own.pair.Rig.Camera, other.pair.Rig.Camera, own.referenceFromCamera.Inverse().Mul(other.referenceFromCamera)); o != nil {
				found.pairs = append(found.pairs, overlap{o, own, other})
			}
		}
	}
	return found
}

// measure matches the next pair that has two new images, and tells the rig what that says of its scale.
func (o *overlaps) measure(ego *egoMotion) {
	for range o.pairs {
		p := o.pairs[o.next]
		o.next = (o.next + 1) % len(o.pairs)
		if !p.own.usable() || !p.other.usable() {
			continue
		}
		own := &p.own.pair
		if !p.Match(own, &p.other.pair) {
			return
		}
		if p.own.tracked && ego.unscaled && !ego.external.trusted() {
			if factor, ok := p.Scale(own); ok {
				ego.scale.TakeOverlap(factor)
			}
		}
		p.own.Mono.depth.FuseOverlap(own, p.Overlap)
		return
	}
}
