package mono_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/internal/boxes"
	"gswam/core/perception/mono"
	"gswam/core/perception/odometry"
	"gswam/core/perception/view"
	"gswam/internal/lsq"
)

func afterTravel(travelM float64) view.Pair {
	return boxes.ExactPair(boxes.Road(), boxes.Rig, boxes.CameraAt(0), boxes.CameraAt(travelM))
}

func TestTheRoadGivesTheScaleThatDepthHasLost(t *testing.T) {
	const travelM = 0.9
	for _, depthScale := range []float32{0.7, 1, 1.4} {
		pair := afterTravel(travelM)
		disparityPx := pair.Current.Disparity.Px
		img.Mix(disparityPx, disparityPx, disparityPx, 1/depthScale, 0)
		got := mono.NewOdometry(pair.Rig, pair.Current.Ground).Estimate(&odometry.Input{
			Current: pair.Current.Image, Previous: pair.Previous.Image, Disparity: pair.Current.Disparity, Flow: pair.Flow,
			InstanceIDs: img.NewGrid[int32](pair.Rig.Width, pair.Rig.Height), Predicted: geom.Identity(),
		})
		if off := got.PreviousFromCurrent.T.Sub(geom.Vec3{Z: travelM}).Norm(); !got.Valid || off > 0.03*travelM {
			t.Errorf("with depth times %v, valid is %v and the travel %.2f", depthScale, got.Valid, got.PreviousFromCurrent.T)
		}
	}
}

func TestParallaxRangesTheWalls(t *testing.T) {
	pair, depth := afterTravel(1), mono.NewDepth(boxes.Rig)
	truePx := slices.Clone(pair.Current.Disparity.Px.Row(40))
	depth.Initialise(pair.Previous.Disparity, pair.Previous.Ground)
	depth.Triangulate(&pair)
	var errors []float64
	for x := 20; x < 140; x++ {
		errors = append(errors, math.Abs(float64(pair.Current.Disparity.Px.At(x, 40)/truePx[x])-1))
	}
	if worst := lsq.Quantile(errors, 0.9); worst > 0.05 {
		t.Errorf("a tenth of the wall is over %.2f off", worst)
	}
}
