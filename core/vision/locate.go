package vision

import (
	"gswam/core/actors"
	"gswam/core/geom"
	"gswam/core/odometry"
)

// startingSpeedsMPerS are tried, forwards, when the vehicle's speed is not known.
var startingSpeedsMPerS = []float64{0, 8, 18, 30}

// locate measures the optical flow and the camera's pose. Each needs the other, so it starts from the last velocity.
func (p *Pipeline) locate(in Input, expected []actors.Actor) {
	s, out := &p.scene, &p.out
	coasting := out.CameraTwist.Scale(in.ElapsedS).Exp()
	if in.WorldFromCamera != nil {
		coasting = s.Before.WorldFromCamera.Inverse().Mul(*in.WorldFromCamera)
	}
	s.Now.WorldFromCamera = s.Before.WorldFromCamera.Mul(coasting)
	regions := p.stages.Detector.Expect(s, expected)
	measure := func(guess geom.Pose) odometry.Result {
		s.Now.WorldFromCamera = s.Before.WorldFromCamera.Mul(guess)
		p.rigid.SetRigid(s.Rig, s.Now.Disparity.Px, guess, out.Owners, p.label(expected, regions))
		p.stages.Flow.Estimate(s.Flow, s.Now.Image, s.Before.Image, p.rigid)
		return p.stages.Odometry.Estimate(p.odometryInput(guess))
	}

	result := measure(coasting)
	if in.WorldFromCamera == nil && (p.frames == 2 || !result.Valid) {
		for _, speed := range startingSpeedsMPerS {
			if trial := measure(geom.Translation(geom.Vec3{Z: speed * in.ElapsedS})); trial.Valid && trial.Agreement > result.Agreement {
				result = trial
			}
		}
		if result.Valid {
			result = measure(result.BeforeFromNow)
		}
	}
	if result.Valid {
		result = p.calibrate(result)
	}
	if single := p.stages.single; single != nil && result.Valid {
		if in.WorldFromCamera != nil {
			result.BeforeFromNow = coasting
		}
		s.Now.WorldFromCamera = s.Before.WorldFromCamera.Mul(result.BeforeFromNow)
		single.depth.Sketch(s, out.Owners)
		if better := measure(result.BeforeFromNow); better.Valid {
			result = better
		}
	}

	motion := result.BeforeFromNow
	if !result.Valid || in.WorldFromCamera != nil {
		motion = coasting
	}
	s.Now.WorldFromCamera = s.Before.WorldFromCamera.Mul(motion)
	out.WorldFromCamera, out.CameraTwist = s.Now.WorldFromCamera, motion.Log().Scale(1/in.ElapsedS)
	out.Valid = result.Valid || in.WorldFromCamera != nil
}

// calibrate corrects both frames' disparity by what odometry has just learnt of the rig, and measures again if that mattered.
func (p *Pipeline) calibrate(result odometry.Result) odometry.Result {
	const noticeablePx = 0.03
	s, bias := &p.scene, p.stages.Odometry.Learn()
	change := bias.Sub(p.out.Bias)
	p.out.Bias = bias
	change.AddTo(s.Now.Disparity.Px, s.Rig.Camera)
	change.AddTo(s.Before.Disparity.Px, s.Rig.Camera)
	if change.Largest(s.Rig.Camera) < noticeablePx {
		return result
	}
	return p.stages.Odometry.Estimate(p.odometryInput(result.BeforeFromNow))
}

func (p *Pipeline) odometryInput(expected geom.Pose) *odometry.Input {
	s := &p.scene
	return &odometry.Input{Now: s.Now.Image, Before: s.Before.Image, Disparity: s.Now.Disparity, Flow: s.Flow, Owners: p.out.Owners, Expected: expected}
}
