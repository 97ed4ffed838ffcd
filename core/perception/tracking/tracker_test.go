package tracking_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/perception/detection"
	"gswam/core/perception/tracking"
	"gswam/core/perception/tuning"
	"gswam/core/perception/view"
)

// A car circles for ten minutes, and only its tail is seen. So long a run shows rounding that makes a covariance indefinite.
func TestALongNoisyTurnStaysOneHonestTrack(t *testing.T) {
	t.Run("turn measured", func(t *testing.T) { testALongNoisyTurn(t, 0.1, 0.15) })
	t.Run("turn inferred", func(t *testing.T) { testALongNoisyTurn(t, math.Inf(1), 0.3) })
}

func testALongNoisyTurn(t *testing.T, yawRateSigma, mostSlipMPerS float64) {
	t.Helper()
	const periodS, speed, yawRate, sigma = 0.1, 8.0, 0.2, 0.3
	random := rand.New(rand.NewPCG(1, 1))
	var tracker tracking.Tracker
	poseAt := func(frame int) geom.Pose {
		yaw := yawRate * periodS * float64(frame)
		return geom.Pose{R: geom.Euler(0, 0, yaw), T: geom.V(math.Sin(yaw), -math.Cos(yaw), 0).Scale(speed / yawRate)}
	}
	var squaredSigmas, yawRates, slips float64
	const frames = 6000
	for frame := range frames {
		pose, tail := poseAt(frame), geom.Vec3{X: -2}
		velocity := pose.R.Apply(geom.Vec3{X: speed})
		noise := geom.V(random.NormFloat64(), random.NormFloat64(), 0).Scale(sigma)
		d := detection.Detection{
			Pivot: pose.Apply(tail), Velocity: pose.Apply(tail).Sub(poseAt(frame - 1).Apply(tail)).Scale(1 / periodS).Add(noise),
			VelocityCovariance: geom.Diagonal(sigma * sigma), Evidence: 0.5,
			YawRate: yawRate + min(yawRateSigma, 1)*random.NormFloat64(), YawRateWeight: 1 / (yawRateSigma * yawRateSigma),
		}
		for i := range 50 {
			d.Points = append(d.Points, pose.Apply(geom.V(-2, 1.8*(float64(i%10)/9-0.5), 0.3+0.3*float64(i/10))))
		}
		if predicted := tracker.Predict(periodS); len(predicted) > 0 {
			d.ID = predicted[0].ID
		}
		tracker.Update(tracking.Sighting{Detections: []detection.Detection{d}, Pair: seenFrom(pose.Apply(geom.V(-15, 0, 1.6)), periodS)})
		if frame < 2 {
			continue
		}
		list := tracker.Confirmed()
		if len(list) != 1 || list[0].ID != 1 || !list[0].Moving || list[0].Class != actor.Car {
			t.Fatalf("frame %d has %+v", frame, list)
		}
		car := list[0]
		if miss := car.Centre.Sub(pose.T); math.Hypot(miss.X, miss.Y) > 0.5 {
			t.Fatalf("at frame %d the car is %.2f from its place", frame, miss)
		}
		miss := car.Velocity.X - velocity.X
		squaredSigmas += miss * miss / car.Covariance[10]
		yawRates += car.YawRate
		slips += pose.R.Inverse().Apply(car.Velocity).Y
	}
	if mean := slips / frames; math.Abs(mean) > mostSlipMPerS {
		t.Errorf("the car's centre seems to slip sideways at %.2f m/s, as its tail does", mean)
	}
	if mean := squaredSigmas / frames; mean < 0.4 || mean > 1.5 {
		t.Errorf("the squared error of velocity is %.2f times its stated variance", mean)
	}
	if mean := yawRates / frames; mean < 0.6*yawRate || mean > 1.1*yawRate {
		t.Errorf("the yaw rate is %.2f, want about %.2f", mean, yawRate)
	}
}

func seenFrom(camera geom.Vec3, periodS float64) view.Pair {
	return view.Pair{Thresholds: tuning.For(geom.Rig{}, periodS), ElapsedS: periodS, Current: view.View{WorldFromCamera: geom.Translation(camera)}}
}
