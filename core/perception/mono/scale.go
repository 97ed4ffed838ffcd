package mono

import (
	"math"
	"slices"

	"gswam/core/perception/odometry"
	"gswam/internal/lsq"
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

// clear reports whether one scale stands out.
func (c *roadCurve) clear() bool { return slices.Min(c[:]) < 0.8 }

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

// RigScale keeps the travel of a rig of single cameras metric. The zero value is ready to use.
//
// The road passing under the cameras gives every frame's travel, in units of their height. Overlaps and
// external odometry are metric, and correct that height: a vehicle's frame is often an axle above the ground.
type RigScale struct {
	moves int
	// logHeights are the latest measurements of the true height over the stated one, and logHeight is the one in use.
	logHeights []float64
	logHeight  float64
	// logGain corrects the travel that depth gives, which is all there is while the vehicle creeps. byRoad says that the last was not that.
	logGain float64
	byRoad  bool
}

// Travel returns the true length of a travel that the cameras' depths put at travelM, and the last velocity at lastM.
func (r *RigScale) Travel(views []RoadView, travelM, lastM, elapsedS float64) float64 {
	steadiedM := steadied(travelM*math.Exp(r.logGain), lastM, elapsedS)
	curve := jointCurve(views, steadiedM/travelM)
	if r.byRoad = curve != nil && curve.clear(); r.byRoad {
		r.logGain /= 2
	}
	if curve == nil {
		return steadiedM
	}
	r.moves++
	return steadiedM * curve.scale(min(float64(r.moves-1)/settlingMoves, 1))
}

// TakeMetricTravel learns the height from views whose motion external odometry has scaled.
func (r *RigScale) TakeMetricTravel(views []RoadView) {
	const every = 3
	if r.moves++; r.moves%every != 0 {
		return
	}
	if curve := jointCurve(views, 1); curve != nil && curve.clear() {
		r.learn(1 / curve.scale(0))
	}
}

// TakeOverlap learns from the factor that an overlap asks of the last travel.
func (r *RigScale) TakeOverlap(factor float64) {
	const gain, mostStep, mostLog = 0.6, 0.3, 1.5
	if r.byRoad {
		r.learn(factor)
		return
	}
	r.logGain = min(max(r.logGain+gain*min(max(math.Log(factor), -mostStep), mostStep), -mostLog), mostLog)
}

func (r *RigScale) learn(factor float64) {
	const kept = 21
	if r.logHeights == nil { // the stated height counts as two measurements
		r.logHeights = []float64{0, 0}
	}
	r.logHeights = append(r.logHeights[max(len(r.logHeights)+1-kept, 0):], r.logHeight+math.Log(factor))
	r.logHeight = lsq.Quantile(slices.Clone(r.logHeights), 0.5)
}

// HeightFactor returns the cameras' true height over their stated one.
func (r *RigScale) HeightFactor() float64 { return math.Exp(r.logHeight) }

// jointCurve returns that of all the views, about their motions times a scale. It is nil if they show no passing road.
func jointCurve(views []RoadView, scale float64) *roadCurve {
	curves := make([]*roadCurve, len(views))
	parallel.For(len(views), func(_, i int) {
		v, motion := views[i], views[i].Input.Predicted
		if motion.T = motion.T.Scale(scale); motion.T.Norm() > leastTravelHeights*v.Odometry.Ground.CameraHeightM {
			curves[i] = v.Odometry.roadCurve(v.Input, motion)
		}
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
		return nil
	}
	sum.normalise()
	return &sum
}
