package mono

import (
	"gswam/core/actors"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/lsq"
	"gswam/core/parallel"
	"gswam/core/sight"
)

// Absorb blends a network's depth into the present disparity, where parallax has said little: on bare surfaces,
// straight ahead, and at a standstill. If setsScale, a metric answer rescales the scene; otherwise it is fitted to it.
func (d *Depth) Absorb(scene *actors.Scene, answer *sight.Answer[sight.DepthMap], setsScale bool) {
	const sigmaShare, sigmaPx = 0.1, 0.3
	now, focalBaseline := scene.Now.Disparity.Px, d.rig.FocalBaseline()
	thenFromNow := answer.WorldFromCamera.Inverse().Mul(scene.Now.WorldFromCamera)
	gain, offset, ok := d.fit(now, answer, thenFromNow)
	if !ok {
		return
	}
	if setsScale && answer.Value.Metric {
		img.Mix(now, now, now, float32(focalBaseline/gain), 0)
		gain = focalBaseline
	}
	depthRow := thenFromNow.Inverse().Rows()
	parallel.Rows(d.rig.Height, func(y int) {
		disparities, certainties := now.Row(y), d.certainty.Row(y)
		for x := range disparities {
			value, ray, seen := d.lookUp(answer, x, y)
			if !seen {
				continue
			}
			then := max(gain*value+offset, 0)
			growth := depthRow[8]*ray.X + depthRow[9]*ray.Y + depthRow[10] + depthRow[11]*then/focalBaseline
			px := float32(min(then/max(growth, 0.2), focalBaseline/nearestM))
			weight := 1 / ((sigmaShare*px + sigmaPx) * (sigmaShare*px + sigmaPx))
			disparities[x] += (px - disparities[x]) * weight / (weight + certainties[x])
			certainties[x] = max(certainties[x], weight) // successive answers share their errors
		}
	})
	now.Extend()
}

// lookUp returns the network's value for a present pixel, and the ray on which it saw it.
func (d *Depth) lookUp(answer *sight.Answer[sight.DepthMap], x, y int) (value float64, ray geom.Vec3, seen bool) {
	u, v := answer.Trail.Origin(float32(x), float32(y))
	if !(u >= 0 && v >= 0 && u <= float32(d.rig.Width-1) && v <= float32(d.rig.Height-1)) {
		return 0, ray, false
	}
	return float64(answer.Value.InverseDepth.At(int(u+0.5), int(v+0.5))), d.rig.Ray(float64(u), float64(v)), true
}

// fit returns the line that takes the network's values to the disparity that parallax gives for its image.
func (d *Depth) fit(now *img.Plane, answer *sight.Answer[sight.DepthMap], thenFromNow geom.Pose) (gain, offset float64, ok bool) {
	const step, rounds, sigmaShare = 12, 5, 0.1
	type sample struct{ value, px, variance float64 }
	var samples []sample
	for y := step / 2; y < d.rig.Height; y += step {
		for x := step / 2; x < d.rig.Width; x += step {
			if value, _, seen := d.lookUp(answer, x, y); seen && now.At(x, y) > 1 {
				px := d.rig.FocalBaseline() / max(thenFromNow.Apply(d.rig.Point(float64(x), float64(y), float64(now.At(x, y)))).Z, nearestM)
				samples = append(samples, sample{value, px, 1/float64(d.certainty.At(x, y)) + sigmaShare*sigmaShare*px*px})
			}
		}
	}
	for round := range rounds {
		system := lsq.New(2)
		for _, s := range samples {
			miss := min(float64(round), 1) * (s.px - gain*s.value - offset)
			system.Add([]float64{s.value, 1}, s.px, lsq.Cauchy(miss*miss/s.variance)/s.variance)
		}
		if answer.Value.Metric {
			system.Hold(1, 0, 1e-4)
		}
		x, solved := system.Solve()
		if !solved || x[0] <= 0 {
			return 0, 0, false
		}
		gain, offset = x[0], x[1]
	}
	return gain, offset, true
}
