// Package scene is the object-centric 4D Gaussian map: a static bank, and a set of
// splats for each actor, all with lifespans and velocities. It is the scene of the paper's
// eq. 1, with one velocity in place of its forward and backward twists.
//
// The map is made of layers that never change once made. An update adds layers
// and replaces others by what is left of them, so a Snapshot costs a few
// pointers, and can be drawn or saved while the map moves on.
package scene

import (
	"math"

	"gswam/core/geom"
	"gswam/core/splat"
)

// StaticID is the Body.ID of everything that is not an actor.
const StaticID = 0

// Layer is a set of splats that were created in one frame and share a lifespan.
type Layer struct {
	ID          uint64
	BodyID      uint32
	Camera      int        // the index, in the rig, of the one that saw them
	Splats      *splat.Set // in the frame of the camera that saw them
	BodyFromSet geom.Pose
	BornS       float64
	// SeenUntilS is when the splats went out of sight, which stops their own motion.
	// It is infinite on the surface: the layers that make up their camera's newest view.
	SeenUntilS float64
	Bounds     Bounds
}

// OnSurface reports whether the newest view shows the layer.
func (l *Layer) OnSurface() bool { return math.IsInf(l.SeenUntilS, 1) }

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
}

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

// bytes charges each layer for the work of visiting it too, which bounds their number.
func (l *Layer) bytes() int {
	const overheadBytes = 32 << 10
	return l.Splats.Bytes() + overheadBytes
}

// Remnant is a layer made of some of another's splats.
type Remnant struct {
	*Layer
	ParentID uint64
	Lanes    []uint16 // for each of the parent's blocks, the splats taken
}

// Change is what one update did, which is all that a recorder needs.
type Change struct {
	*Snapshot // the map afterwards
	Born      []*Layer
	Remnants  []Remnant
	// Ended lists the layers whose lifespan has ended. One that was dropped only to save memory is not among them.
	Ended []uint64
	// Reset says that poses before this update are unrelated to those after.
	Reset bool
}
