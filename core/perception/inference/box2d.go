// Package inference holds what networks see in single images, and carries it on to later ones.
package inference

import (
	"cmp"
	"slices"

	"gswam/core/actor"

	"gswam/core/img"
)

// Rect is a part of an image, in pixels.
type Rect struct{ Left, Top, Right, Bottom float64 }

// Width returns the distance from left to right.
func (r Rect) Width() float64 { return r.Right - r.Left }

// Height returns the distance from top to bottom.
func (r Rect) Height() float64 { return r.Bottom - r.Top }

// Area returns that of r, which is zero if it is empty.
func (r Rect) Area() float64 { return max(r.Width(), 0) * max(r.Height(), 0) }

// Contains reports whether (u, v) lies in r.
func (r Rect) Contains(u, v float64) bool {
	return u >= r.Left && u < r.Right && v >= r.Top && v < r.Bottom
}

// At returns the point that lies the given shares of the way across and down r.
func (r Rect) At(across, down float64) (u, v float64) {
	return r.Left + across*r.Width(), r.Top + down*r.Height()
}

// Intersect returns what lies in both.
func (r Rect) Intersect(s Rect) Rect {
	return Rect{max(r.Left, s.Left), max(r.Top, s.Top), min(r.Right, s.Right), min(r.Bottom, s.Bottom)}
}

// Union returns the least rectangle that holds both.
func (r Rect) Union(s Rect) Rect {
	return Rect{min(r.Left, s.Left), min(r.Top, s.Top), max(r.Right, s.Right), max(r.Bottom, s.Bottom)}
}

// IoU returns the area that lies in both over the area that lies in either.
func (r Rect) IoU(s Rect) float64 {
	both := r.Intersect(s).Area()
	return both / max(r.Area()+s.Area()-both, 1e-9)
}

// MaskSide is the number of a Mask's rows and columns.
const MaskSide = 32

// Mask says which parts of a box show its object: a bit for each column, from the lowest, in a word for each row.
type Mask [MaskSide]uint32

// Box2D is one object that a network found in an image.
type Box2D struct {
	Rect
	Class actor.Class
	Score float64 // from 0 to 1
	Mask  *Mask   // nil if the network gives boxes only
}

// Covers reports whether the pixel (u, v) may show the object.
func (s *Box2D) Covers(u, v float64) bool {
	return s.Contains(u, v) && (s.Mask == nil || s.Mask[int((v-s.Top)/s.Height()*MaskSide)%MaskSide]>>int((u-s.Left)/s.Width()*MaskSide)&1 == 1)
}

// SureScore is the score from which a box of a tile is more likely an object than not.
const SureScore = 0.3

// ObjectDetector is any source of boxes.
type ObjectDetector interface {
	// DetectObjects returns the objects in image, the surest first.
	DetectObjects(image *img.RGB) []Box2D
	// DetectTiles looks at tiles that fill one input, and returns the objects of each in its own camera's pixels.
	// They include faint ones, which score under SureScore.
	DetectTiles(images []*img.RGB, tiles []Tile) [][]Box2D
	// InputSize returns the size of image that it takes without scaling.
	InputSize() (width, height int)
}

// DepthMap is a network's idea of how far each pixel of one image is.
type DepthMap struct {
	InverseDepth *img.Plane // of the image's size
	// Metric says that it is in 1/m. Otherwise its scale and offset are unknown.
	Metric bool
}

// DepthModel is any source of depth from one image.
type DepthModel interface {
	// PredictDepth returns the depth of image, without a plane if it fails.
	PredictDepth(image *img.RGB) DepthMap
}

// NonMaxSuppression returns candidates, the surest first, without those that repeat a surer one.
func NonMaxSuppression(candidates []Box2D) (kept []Box2D) {
	const sameOverlap = 0.5
	slices.SortStableFunc(candidates, func(a, b Box2D) int { return cmp.Compare(b.Score, a.Score) })
	for _, c := range candidates {
		if len(kept) < actor.MaxCount && !slices.ContainsFunc(kept, func(k Box2D) bool {
			return Confusable(k.Class, c.Class) && TwoWheeled(k.Class) == TwoWheeled(c.Class) && k.IoU(c.Rect) > sameOverlap
		}) {
			kept = append(kept, c)
		}
	}
	return kept
}

// Confusable reports whether boxes of two classes may show one object. Networks take a van for a truck, and miss the bicycle under a rider.
func Confusable(a, b actor.Class) bool { return wide(a) == wide(b) }

func wide(class actor.Class) bool { return class != actor.Pedestrian && !TwoWheeled(class) }

// TwoWheeled reports whether a class is one that people ride.
func TwoWheeled(class actor.Class) bool {
	return class == actor.Bicycle || class == actor.Motorcycle
}

// MergeRiders makes one box of each two-wheeler and the person on it, and drops people seen through a vehicle's windows.
func MergeRiders(found []Box2D) (joined []Box2D) {
	joined = slices.DeleteFunc(slices.Clone(found), func(s Box2D) bool { return s.Class == actor.Pedestrian })
	ridden := make([]bool, len(joined))
	for _, person := range found {
		if person.Class != actor.Pedestrian || slices.ContainsFunc(found, person.sitsIn) {
			continue
		}
		best, most := -1, 0.0
		for i, cycle := range joined[:len(ridden)] {
			if overlap := person.IoU(cycle.Rect); !ridden[i] && person.rides(cycle) && overlap > most {
				best, most = i, overlap
			}
		}
		if best < 0 {
			joined = append(joined, person)
			continue
		}
		cycle := &joined[best]
		ridden[best], cycle.Rect, cycle.Score, cycle.Mask = true, cycle.Union(person.Rect), max(cycle.Score, person.Score), nil
	}
	return joined
}

// rides reports whether s, a person, is over the middle of cycle with feet at its wheels, at a matching size.
func (s *Box2D) rides(cycle Box2D) bool {
	u, _ := s.At(0.5, 0)
	return TwoWheeled(cycle.Class) && u > cycle.Left && u < cycle.Right && s.Top < cycle.Top && s.Height() < 3*cycle.Height() &&
		s.Bottom > cycle.Top+0.2*cycle.Height() && s.Bottom < cycle.Bottom+0.25*cycle.Height()
}

// sitsIn reports whether s, a person, lies within the upper part of vehicle. One who stood before it would reach lower.
func (s *Box2D) sitsIn(vehicle Box2D) bool {
	return wide(vehicle.Class) && s.Intersect(vehicle.Rect).Area() > 0.95*s.Area() && s.Bottom < vehicle.Top+0.6*vehicle.Height()
}
