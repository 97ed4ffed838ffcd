package scene

import (
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/splat"
	"gswam/core/world/fit"
)

// keyframes is how many images new splats are fitted to: their own, and those just before.
const keyframes = 4

var refineRates = fit.Rates{Mean: 0.05, InverseDepth: 2e-4, Depth: 0.02, Rotation: 0.03, Scale: 0.05, Opacity: 0.015, Colour: 0.004}

// keyframe is a recent image, and where everything then was.
type keyframe struct {
	stampS          float64
	camera          geom.Camera
	worldFromCamera geom.Pose
	colour          img.Colour
	worldFromBody   map[uint32]geom.Pose
}

// Refiner fits each frame's new splats to the images. The zero value is ready to use, by one goroutine at a time.
type Refiner struct {
	// Optimiser is the CPU's unless it is set.
	Optimiser fit.Optimiser
	// CameraIndex says whose frames it is given.
	CameraIndex int

	recent []keyframe // the newest first
}

// Refine changes the splats of born, which are layers of s made from colour, by a number of steps.
// Nothing else may be using them yet. Frames must come in order.
func (r *Refiner) Refine(s *Snapshot, born []*Layer, camera geom.Camera, worldFromCamera geom.Pose, colour *img.RGB, steps int) {
	current := keyframe{s.StampS, camera, worldFromCamera, img.NewColour(camera.Width, camera.Height), map[uint32]geom.Pose{}}
	current.colour.Set(colour)
	for _, body := range s.Bodies {
		current.worldFromBody[body.ID] = body.WorldFromBody
	}
	r.recent = append([]keyframe{current}, r.recent[:min(len(r.recent), keyframes-1)]...)

	// Its own image takes every other step, and the last.
	own := current.target(s, r.CameraIndex)
	own.Own = true
	var targets []fit.Target
	for _, earlier := range r.recent[1:] {
		targets = append(targets, earlier.target(s, r.CameraIndex), own)
	}
	if targets == nil {
		targets = append(targets, own)
	}
	var free []*splat.Set
	for _, layer := range born {
		if layer.BodyID != EgoBodyID { // which must stay opaque and in front
			free = append(free, layer.Splats)
		}
	}
	if r.Optimiser == nil {
		r.Optimiser = new(fit.Fitter)
	}
	r.Optimiser.Fit(free, targets, steps+steps%2, refineRates)
	for _, layer := range born {
		layer.Bounds = BoundsOf(layer.Splats)
	}
}

// target returns the surface of s as it should have looked in the keyframe.
func (k *keyframe) target(s *Snapshot, camera int) fit.Target {
	request := Request{Camera: k.camera, CameraIndex: camera, WorldFromCamera: k.worldFromCamera, AheadS: k.stampS - s.StampS, Moves: map[uint32]geom.Pose{}}
	for _, body := range s.Bodies {
		if then, known := k.worldFromBody[body.ID]; known {
			request.Moves[body.ID] = then.Mul(body.WorldFromBody.Inverse())
		} else {
			request.Without = append(request.Without, body.ID)
		}
	}
	surface, _ := s.Groups(request)
	return fit.Target{View: RasterView(request.Camera), Groups: surface, Colour: k.colour}
}
