package mono

import (
	"math"
	"slices"

	"gswam/core/perception/odometry"
	"gswam/internal/parallel"
)

// roadCurve is how unlike the road looks in two images under each of a range of scales of the travel, as a share of its usual mismatch.
type roadCurve [81]float64

func logScaleOf(candidate float64) float64 {
	const stepShare = 0.03
	return stepShare * (candidate - float64(len(roadCurve{})/2))
}

// normalise divides the curve by its median.
func (c *roadCurve) normalise() {
	usual := slices.Sorted(slices.Values(c[:]))[len(c)/2] + 1e-9
	for i := range c {
		c[i] /= usual
	}
}

// scale returns the best factor on the travel. settled, from 0 to 1, is how well the travel is known already.
func (c *roadCurve) scale(settled float64) float64 {
	const (
		clearDip   = 0.3  // a best match so much better than the usual one is fully trusted
		steadiness = 0.15 // the cost of doubling the scale
	)
	best, least := 0, math.Inf(1)
	for i := 1; i < len(c)-1; i++ {
		if cost := c[i] + settled*steadiness*math.Abs(logScaleOf(float64(i)))/math.Ln2; cost < least {
			best, least = i, cost
		}
	}
	place := float64(best)
	if bend := c[best-1] + c[best+1] - 2*c[best]; bend > 0 {
		place += min(max((c[best-1]-c[best+1])/(2*bend), -1), 1)
	}
	trust := min(max(1-c[best], 0)/clearDip, 1)
	return math.Exp(logScaleOf(place) * (1 - settled*(1-trust)))
}

// steadied keeps a travel from falling faster than by braking. Depth from parallax is biased towards the near, so that
// a length taken from it alone shrinks from frame to frame wherever the road is too smooth to restore it.
func steadied(travelM, lastM, elapsedS float64) float64 {
	const brakingMPerS2, parallaxShare = 4, 0.25
	if travelM < parallaxShare*lastM { // no bias explains that: the prediction is wrong
		return travelM
	}
	return max(travelM, lastM-brakingMPerS2*elapsedS*elapsedS)
}

// RoadView is one camera of a rig. Its input predicts the motion that the rig has measured.
type RoadView struct {
	Odometry *Odometry
	Input    *odometry.Input
}

// RigScale finds the length of a rig's travel from the road under all its cameras. The zero value is ready to use.
type RigScale struct{ moves int }

// Travel returns the true length of a travel that the cameras' depths put at travelM, and the last velocity at lastM.
func (r *RigScale) Travel(views []RoadView, travelM, lastM, elapsedS float64) float64 {
	steadiedM := steadied(travelM, lastM, elapsedS)
	if steadiedM < leastTravelHeights*views[0].Odometry.Ground.CameraHeightM {
		return steadiedM
	}
	curves := make([]*roadCurve, len(views))
	parallel.For(len(views), func(_, i int) {
		motion := views[i].Input.Predicted
		motion.T = motion.T.Scale(steadiedM / travelM)
		curves[i] = views[i].Odometry.roadCurve(views[i].Input, motion)
	})
	// A camera that sees parked cars where it expects the road has a flat curve, and so little say.
	var sum roadCurve
	for _, curve := range curves {
		if curve != nil {
			weight := math.Pow(1-slices.Min(curve[:]), 2)
			for i, cost := range curve {
				sum[i] += weight * cost
			}
		}
	}
	if sum == (roadCurve{}) {
		return steadiedM
	}
	sum.normalise()
	r.moves++
	return steadiedM * sum.scale(min(float64(r.moves-1)/settlingMoves, 1))
}
