package scene

import (
	"bytes"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/splat"
)

// EgoBodyID is the Body.ID of what is fixed to the camera: the vehicle's own body, and dirt on the lens.
// It is the last body of a snapshot that has it, and is drawn at the same pixels from every pose.
const EgoBodyID = math.MaxUint32

// egoBodyDepthM puts the ego body in front of everything else. Its own depth is seldom measurable, and is not needed to draw it.
const egoBodyDepthM = 1.25 * nearM

// WithEgoBody returns a copy that lists the ego body as an actor on the camera's trajectory, which is how a map file keeps it.
func (o *Prediction) WithEgoBody() *Prediction {
	listed := *o
	listed.Actors = append(slices.Clip(o.Actors), ActorTrajectory{ID: EgoBodyID, Trajectory: o.CameraTrajectory})
	return &listed
}

// markEgoBody gives the ego body's pixels the owner after the last actor's.
func (v *view) markEgoBody(o *Observation) {
	v.egoOwner = 0
	first := bytes.IndexByte(o.InstanceID, actor.EgoBody)
	if first < 0 {
		return
	}
	v.egoOwner = uint8(len(o.Actors) + 1)
	width := v.camera.Width
	for y := first / width; y < v.camera.Height; y++ {
		ids := v.instanceID[y*width:][:width]
		for x, id := range ids {
			if id == actor.EgoBody {
				ids[x] = v.egoOwner
			}
		}
	}
}

// splitsForEgoBody reports whether a cell of several pixels must be split: it would mix the ego body with the scene,
// or be too coarse to hide what passes behind the body.
func (v *view) splitsForEgoBody(size, x, y int) bool {
	const marginPx = 2
	isBody := func(x, y int) bool {
		return v.instanceID[max(0, min(y, v.camera.Height-1))*v.camera.Width+max(0, min(x, v.camera.Width-1))] == v.egoOwner
	}
	body, before, after := isBody(x, y), marginPx, 1<<size-1+marginPx
	return body && size > 1 ||
		isBody(x-before, y-before) != body || isBody(x+after, y-before) != body || isBody(x-before, y+after) != body || isBody(x+after, y+after) != body
}

// fixToCamera slides the ego body's new splats along their rays to egoBodyDepthM, and makes them still and opaque.
func fixToCamera(set *splat.Set, focalPx float32) {
	// Splats of 2x2 pixels leave gaps between them unless they are widened.
	const opacity, coarseWidening = 0.99, 1.5
	for n := range set.Blocks {
		b := &set.Blocks[n]
		for i := range splat.BlockSize {
			shrink := egoBodyDepthM / b.Z[i]
			sigmaM := shrink * b.ScaleX[i]
			if sigmaM*focalPx > 1.5*seedSigma*egoBodyDepthM {
				sigmaM *= coarseWidening
			}
			b.X[i], b.Y[i], b.Z[i] = shrink*b.X[i], shrink*b.Y[i], egoBodyDepthM
			b.ScaleX[i], b.ScaleY[i], b.ScaleZ[i] = sigmaM, sigmaM, sigmaM
			b.VelocityX[i], b.VelocityY[i], b.Growth[i], b.Opacity[i] = 0, 0, 0, opacity
		}
	}
}
