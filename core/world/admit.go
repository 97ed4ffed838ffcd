package world

import "gswam/core/world/scene"

// maxOutageS is how long a coasted pose stays good enough to place a new view among the old ones.
const maxOutageS = 1.0

// continuity is what the world remembers of the frames so far, to decide on the next.
type continuity struct {
	started   bool
	epoch     uint32
	admittedS float64 // the stamp of the last frame admitted
	adrift    bool
	resetDue  bool // until a frame enters the map, which a withheld one does not
}

// Admit reports whether a frame may enter the map, and sets o.Reset if it must start a new submap. Call it for every frame.
//
// An epoch's first frame starts the map, valid or not. Other invalid frames stay out and change nothing.
// The first valid frame after a long outage starts a new submap.
func (w *World) Admit(o *scene.Observation) bool {
	c := &w.continuity
	first := !c.started || o.Epoch != c.epoch
	if o.Invalid && !first {
		c.adrift = o.StampS-c.admittedS > maxOutageS
		return false
	}
	o.Reset = first || c.adrift
	*c = continuity{started: true, epoch: o.Epoch, admittedS: o.StampS, resetDue: c.resetDue || o.Reset}
	return true
}

// Adrift reports whether the pose has coasted for so long that the next valid frame will start afresh.
func (w *World) Adrift() bool { return w.continuity.adrift }

// Update adds an admitted frame to the map: one observation for each camera, the reference camera's first.
func (w *World) Update(views ...*scene.Observation) *scene.Change {
	entering := *views[0]
	entering.Reset, w.continuity.resetDue = w.continuity.resetDue, false
	views = append([]*scene.Observation{&entering}, views[1:]...)
	change := w.Map.Update(views...)
	if relocation := w.locator.step(views, change); relocation != nil {
		w.Relocate(*relocation)
	}
	return change
}
