package mono

import (
	"cmp"
	"image"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/boxtrack"
	"gswam/core/perception/detection"
	"gswam/core/perception/flow"
	"gswam/core/perception/view"
)

// Parallax cannot range a thing that moves, nor anything while the vehicle stands. An actor's box can.

// silhouette is an actor's hull in one image. It is a detection.Mask.
type silhouette struct {
	index int // among the actors
	boxtrack.Silhouette
}

// Paint implements detection.Mask.
func (s *silhouette) Paint(instanceIDs *img.Grid[int32], instanceID int32) image.Rectangle {
	s.Rows(func(y, left, right int) {
		for x := range instanceIDs.Row(y)[left:right] {
			instanceIDs.Row(y)[left+x] = instanceID
		}
	})
	return s.Bounds
}

// silhouettes returns those in view, the farthest first. A mover's is grown, since its box may be off.
func silhouettes(pair *view.Pair, actors []actor.Actor) (all []*silhouette) {
	const moverGrowth = 1.12
	for i := range actors {
		growth := 1.0
		if actors[i].Moving {
			growth = moverGrowth
		}
		if s := boxtrack.SilhouetteOf(&actors[i], growth, pair.Rig.Camera, pair.Current.WorldFromCamera); !s.Bounds.Empty() {
			all = append(all, &silhouette{i, s})
		}
	}
	slices.SortStableFunc(all, func(a, b *silhouette) int { return cmp.Compare(b.RangeM, a.RangeM) })
	return all
}

// Movers tells a single camera where to expect the actors that move.
type Movers struct{}

// Predict implements detection.Predictor. It also puts their depth into the current disparity, so that flow follows them.
func (Movers) Predict(pair view.Pair, predicted []actor.Actor) []detection.Mask {
	masks := make([]detection.Mask, len(predicted))
	for _, s := range silhouettes(&pair, predicted) {
		if predicted[s.index].Moving {
			masks[s.index] = s
			s.Rows(func(y, left, right int) {
				row := pair.Current.Disparity.Px.Row(y)
				for x := left; x < right; x++ {
					row[x] = float32(pair.Rig.FocalBaseline() * s.InverseDepth(x, y))
				}
			})
		}
	}
	return masks
}

// Paint adds the actors to the current disparity and the movers to instanceIDs, and returns how those moved relative to the camera.
func (d *Depth) Paint(pair *view.Pair, actors []actor.Actor, instanceIDs *img.Grid[int32], tracked bool) (bodies []flow.Body) {
	for _, s := range silhouettes(pair, actors) {
		a := &actors[s.index]
		if !a.Moving {
			d.paintStanding(pair, s, instanceIDs)
			continue
		}
		body := flow.Body{
			InstanceID: int32(s.index + 1), Bounds: s.Bounds,
			ToFromFrom: pair.Previous.WorldFromCamera.Inverse().Mul(a.Motion(-pair.ElapsedS)).Mul(pair.Current.WorldFromCamera),
		}
		d.paintMover(pair, s, body, instanceIDs, tracked)
		bodies = append(bodies, body)
	}
	return bodies
}

// paintStanding takes the hull as a rough measurement, which parallax outweighs once there is any.
func (d *Depth) paintStanding(pair *view.Pair, s *silhouette, instanceIDs *img.Grid[int32]) {
	const sigmaShare = 0.3
	s.Rows(func(y, left, right int) {
		disparities, informations, ids := pair.Current.Disparity.Px.Row(y), d.information.Row(y), instanceIDs.Row(y)
		for x := left; x < right; x++ {
			if ids[x] == actor.EgoBody {
				continue
			}
			px := float32(d.rig.FocalBaseline() * s.InverseDepth(x, y))
			weight := 1 / (sigmaShare * sigmaShare * px * px)
			disparities[x] += (px - disparities[x]) * weight / (weight + informations[x])
		}
	})
}

// paintMover claims the pixels that flow more as the actor does than as the background would.
func (d *Depth) paintMover(pair *view.Pair, s *silhouette, body flow.Body, instanceIDs *img.Grid[int32], tracked bool) {
	const tolerancePx = 1.5
	rig, own, world := &d.rig, body.ToFromFrom, pair.PreviousFromCurrent()
	ownTurn, worldTurn := own.R.Mat3(), world.R.Mat3()
	s.Rows(func(y, left, right int) {
		disparities, informations, ids := pair.Current.Disparity.Px.Row(y), d.information.Row(y), instanceIDs.Row(y)
		for x := left; x < right; x++ {
			ray, inverseDepth := rig.Ray(float64(x), float64(y)), s.InverseDepth(x, y)
			wasU, wasV := float64(x)+float64(pair.Flow.U.At(x, y)), float64(y)+float64(pair.Flow.V.At(x, y))
			miss := func(p geom.Vec3) float64 {
				u, v := rig.Project(p)
				return math.Sqrt((u-wasU)*(u-wasU) + (v-wasV)*(v-wasV))
			}
			// What shows past the rim is the ground, or else far away.
			behind := max(-pair.Current.Ground.Up.Dot(ray)/pair.Current.Ground.CameraHeightM, inverseDepth/4)
			asActor := miss(ownTurn.Apply(ray).Add(own.T.Scale(inverseDepth)))
			if ids[x] == actor.EgoBody || tracked && asActor > tolerancePx && asActor > miss(worldTurn.Apply(ray).Add(world.T.Scale(behind))) {
				continue
			}
			ids[x], disparities[x], informations[x] = body.InstanceID, float32(rig.FocalBaseline()*inverseDepth), priorInformation
		}
	})
}
