package geom_test

import (
	"math"
	"testing"

	"gswam/core/geom"
)

func TestEulerLookingStraightUpOrDown(t *testing.T) {
	for _, pitch := range []float64{math.Pi / 2, -math.Pi / 2} {
		q := geom.Euler(0.4, pitch, -1.1)
		if miss := geom.Euler(q.Euler()).Inverse().Mul(q).Vector().Norm(); miss > 1e-7 {
			t.Errorf("at pitch %.2f the angles are %g rad from the rotation", pitch, miss)
		}
	}
}
