// Package scene is the object-centric 4D Gaussian map: the static scene, and a set of
// splats for each actor, all with lifespans and velocities. It is the scene of the paper's
// eq. 1, with one velocity in place of its forward and backward twists.
//
// Each body has a thin surface from each camera's newest view, over splats fused from all its views.
//
// The map is made of layers that never change once made. An update adds layers
// and replaces others, so a Snapshot costs a few pointers, and can be drawn or saved while the map moves on.
package scene

import (
	"math"

	"gswam/core/geom"
	"gswam/core/splat"
	"gswam/core/world/place"
)

// StaticID is the Body.ID of everything that is not an actor.
const StaticID = 0

// Layer is a set of splats that were created in one frame and share a lifespan.
type Layer struct {
	// ID stays the same while later views improve a fused layer.
	ID          uint64
	BodyID      uint32
	Submap      uint32
	Camera      int        // the index, in the rig, of the one that saw them
	Splats      *splat.Set // in that camera's frame
	BodyFromSet geom.Pose
	BornS       float64
	// SeenUntilS is when the splats' own motion stops. It is infinite on the surface:
	// the layers that make up their camera's newest view. Fused splats never move.
	SeenUntilS float64
	Bounds     Bounds
	// Brightening is that of a fused layer's camera at its birth.
	Brightening float64
	// Load reads the splats from disk. It is nil unless they are there, as they now are.
	Load func() (*splat.Set, error)
}

// OnSurface reports whether the layer is part of its camera's newest view.
func (l *Layer) OnSurface() bool { return math.IsInf(l.SeenUntilS, 1) }

// WithSplats returns a later version of the layer.
func (l *Layer) WithSplats(splats *splat.Set) *Layer {
	later := *l
	later.Splats, later.Bounds, later.Load = splats, BoundsOf(splats), nil
	return &later
}

// ElapsedS returns for how long the splats have followed their velocities at the time atS.
func (l *Layer) ElapsedS(atS float64) float32 { return float32(min(atS, l.SeenUntilS) - l.BornS) }

// Body is the static world, one actor, or the ego body.
type Body struct {
	ID uint32
	// WorldFromBody follows the actor's measured motion alone. Its box, which jumps as more of it is seen, would smear the splats.
	WorldFromBody geom.Pose
	Layers        []*Layer
}

// Snapshot is the map at one moment. Nothing in it may be changed.
type Snapshot struct {
	StampS float64
	Bodies []Body // the static one first
	// Exposures has one for each camera of the rig.
	Exposures []Exposure
	// Submap names the static scene's frame. Lost tracking starts a new one.
	Submap uint32
	// Deferred are the surfaces that have not been made, because their cameras are not watched.
	Deferred []*Deferred
}

// MapFromWorld returns the pose of the world, which is odometry's frame, in that of the static scene.
func (s *Snapshot) MapFromWorld() geom.Pose { return s.Bodies[0].WorldFromBody.Inverse() }

// Splats returns how many the snapshot holds.
func (s *Snapshot) Splats() (count int) {
	for _, body := range s.Bodies {
		for _, layer := range body.Layers {
			count += layer.Splats.Len
		}
	}
	return count
}

// Bytes returns the memory that the snapshot holds.
func (s *Snapshot) Bytes() (bytes int) {
	for _, body := range s.Bodies {
		for _, layer := range body.Layers {
			bytes += layer.bytes()
		}
	}
	return bytes
}

// layerOverheadBytes charges each layer for the work of visiting it too, which bounds their number.
const layerOverheadBytes = 32 << 10

func (l *Layer) bytes() int { return l.Splats.Bytes() + layerOverheadBytes }

// Remnant is a layer made of some of another's splats.
type Remnant struct {
	*Layer
	ParentID uint64
	Lanes    []uint16 // for each of the parent's blocks, the splats taken
}

// Change is what one update did, which is all that a recorder needs.
type Change struct {
	*Snapshot // the map afterwards
	// Born and Remnants are the surface's new layers.
	Born     []*Layer
	Remnants []Remnant
	// Ended lists the layers whose lifespan has ended. A fused one that was only put aside is not among them.
	Ended []uint64
	// Reset says that poses before this update are unrelated to those after.
	Reset bool
	// Link is set if the submap became part of another.
	Link *Link
	// Keyframes lists the cameras whose views were fused into the static scene.
	Keyframes []int
	// Places are the keyframes to recognise later. The world adds them.
	Places []*place.Place
	// Failure is why a stored layer could not be read, if one could not. The map goes on without it.
	Failure error
}
