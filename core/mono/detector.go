package mono

import (
	"image"
	"math"
	"slices"

	"gswam/core/actors"
	"gswam/core/sight"
)

// leastDepthShare bounds how well a box gives its depth, since its errors last from frame to frame.
const leastDepthShare = 0.15

// Detector finds which of a network's sightings move.
//
// Parallax cannot range a thing that moves, so depth comes from where it meets the ground and from its class's height.
// The growth and shift of its image then give its velocity. The zero value is ready to use.
type Detector struct {
	seen  []sight.Placed
	known map[uint32]*followed // by the actor's ID
}

// followed is an actor's last sighting. It has an outline only in the frame of that.
type followed struct {
	class   actors.Class
	outline *patch
}

// See takes the present frame's sightings, before Detect, and returns them with their places.
func (d *Detector) See(scene *actors.Scene, sightings []sight.Sighting) []sight.Placed {
	const farthestHeights, side = 30, 5
	d.seen = nil
	for _, s := range sightings {
		depthM, share := rangeOf(scene, &s)
		if depthM > farthestHeights*scene.Ground.CameraHeightM {
			continue
		}
		p := sight.Placed{Sighting: s, DepthM: depthM, DepthSigmaM: share * depthM, Flat: true}
		for n := range side * side {
			p.Points = append(p.Points, scene.Rig.Ray(s.At((float64(n%side)+0.5)/side, float64(n/side)/side)).Scale(depthM))
		}
		d.seen = append(d.seen, p)
	}
	return d.seen
}

// rangeOf returns the depth of a sighting's near side, and by what share it may be wrong.
func rangeOf(scene *actors.Scene, s *sight.Sighting) (depthM, share float64) {
	const slopeSigma, modelShare, cutShare = 0.01, 0.05, 0.25
	depthM, share = s.DepthBySize(scene.Rig.Camera)
	down := -scene.Ground.Up.Dot(scene.Rig.Ray(s.At(0.5, 1)))
	if down <= 0 {
		return depthM, share
	}
	byGroundM, groundShare := scene.Ground.CameraHeightM/down, math.Hypot(slopeSigma/down, modelShare)
	if s.CutBelow(scene.Rig.Camera) {
		return min(depthM, byGroundM), cutShare
	}
	gain := share * share / (share*share + groundShare*groundShare)
	return depthM * math.Pow(byGroundM/depthM, gain), share * math.Sqrt(1-gain)
}

// Expect implements actors.Detector. The expected depth is the last frame's, and so are the outlines.
func (d *Detector) Expect(_ *actors.Scene, expected []actors.Actor) []actors.Region {
	regions, known := make([]actors.Region, len(expected)), d.known
	d.known = map[uint32]*followed{}
	for i := range expected {
		if f := known[expected[i].ID]; f != nil {
			if d.known[expected[i].ID] = (&followed{class: f.class}); f.outline != nil {
				regions[i] = f.outline
			}
		}
	}
	return regions
}

// Detect implements actors.Detector. It also puts the movers that it follows into the scene's disparity.
func (d *Detector) Detect(scene *actors.Scene, expected []actors.Actor) (detections []actors.Detection) {
	const movingSigmas = 2
	for i := range d.seen {
		seen := &d.seen[i]
		pixels, actor := d.pixelsOf(seen), d.continued(scene, seen, expected)
		m, ok := measure(scene, seen, pixels)
		if !ok {
			continue
		}
		detection, sigmas := m.detection(scene, seen)
		// A wrong depth makes a parked car seem to creep in every frame alike, so only what one frame shows clearly counts.
		if !couldStand(scene, seen, pixels) {
			detection.Evidence = min(max(sigmas/movingSigmas-1, 0), 0.5)
		}
		if actor == nil && detection.Evidence == 0 {
			continue
		}
		outline := m.outline(scene, seen)
		if detection.Region = outline; actor != nil {
			detection.ID, d.known[actor.ID] = actor.ID, &followed{seen.Class, outline}
			outline.each(func(x, y int) { scene.Now.Disparity.Px.Row(y)[x] = float32(scene.Rig.FocalBaseline() / seen.DepthM) })
		}
		detections = append(detections, detection)
	}
	return detections
}

// continued returns the expected actor, not yet followed in this frame, that best lines up with a sighting.
func (d *Detector) continued(scene *actors.Scene, seen *sight.Placed, expected []actors.Actor) (best *actors.Actor) {
	const depthShare = 0.35
	cameraFromWorld, least := scene.Now.WorldFromCamera.Inverse(), 1.0
	middleU, _ := seen.At(0.5, 0.5)
	for i := range expected {
		actor := &expected[i]
		p := cameraFromWorld.Apply(actor.Centre)
		if f := d.known[actor.ID]; p.Z < nearestM || f != nil && (f.outline != nil || !sight.Akin(f.class, seen.Class)) {
			continue
		}
		u, _ := scene.Rig.Project(p)
		across := (u - middleU) / (0.6*seen.Width() + 0.3*scene.Rig.Fx/p.Z)
		if miss := math.Hypot(across, (p.Z-seen.DepthM)/(depthShare*seen.DepthM+actor.SizeM.X/2)); miss < least {
			best, least = actor, miss
		}
	}
	return best
}

// pixelsOf returns a grid over the middle of a sighting, without what nearer ones hide.
func (d *Detector) pixelsOf(seen *sight.Placed) (pixels []image.Point) {
	const side = 18
	core := sight.Rect{Left: 0.12, Top: 0.1, Right: 0.88, Bottom: 0.8}
	if seen.Mask == nil && sight.Akin(seen.Class, actors.Pedestrian) { // only the torso is solid, and rigid
		core = sight.Rect{Left: 0.3, Top: 0.05, Right: 0.7, Bottom: 0.6}
	}
	for n := range side * side {
		u, v := seen.At(core.At((float64(n%side)+0.5)/side, (float64(n/side)+0.5)/side))
		if seen.Covers(u, v) && !slices.ContainsFunc(d.seen, func(other sight.Placed) bool { return other.DepthM < seen.DepthM && other.Covers(u, v) }) {
			pixels = append(pixels, image.Pt(int(u), int(v)))
		}
	}
	return pixels
}
