package odometry

import (
	"math"

	"gswam/core/geom"
	"gswam/core/perception/stereo"
	"gswam/internal/lsq"
)

const (
	motionTerms = 6 // translation, then rotation

	flowSigmaPx        = 0.3
	disparitySigmaPx   = 0.35
	inlierSquaredError = 12
	leastDepthRatio    = 0.1
)

// model predicts where matches were, under one motion.
type model struct {
	rig             geom.Rig
	rotation        geom.Mat3
	travel          geom.Vec3 // per pixel of disparity, in units of the point's depth
	shutter         shutter
	depthSigmaShare float64
	noiseGain       float64
}

func (s *Stereo) model(previousFromCurrent geom.Pose) *model {
	return &model{s.rig, previousFromCurrent.R.Mat3(), previousFromCurrent.T.Scale(1 / s.rig.FocalBaseline()), s.shutter, s.depthSigmaShare, s.noiseGain}
}

// move returns a point in the previous camera's frame, in units of its present depth.
func (m *model) move(p *match) geom.Vec3 {
	if m.shutter == (shutter{}) {
		return m.rotation.Apply(p.ray).Add(m.travel.Scale(p.disparityPx))
	}
	return m.shutter.bend(m.rotation.Apply(m.shutter.straighten(p.ray)).Add(m.travel.Scale(p.disparityPx)))
}

// axis is one component of a match's error, in standard deviations.
type axis struct {
	residual float64
	gradient geom.Vec3 // of the prediction, with respect to the moved point
}

// errors splits a match's error along and across its epipolar line: noise in the disparity moves it only along.
func (m *model) errors(p *match) (moved geom.Vec3, along, across axis) {
	moved = m.move(p)
	inverseZ := 1 / max(moved.Z, leastDepthRatio)
	x, y := moved.X*inverseZ, moved.Y*inverseZ
	du, dv := geom.V(1, 0, -x).Scale(m.rig.Fx*inverseZ), geom.V(0, 1, -y).Scale(m.rig.Fy*inverseZ)
	residualU, residualV := p.u-m.rig.Cx-m.rig.Fx*x, p.v-m.rig.Cy-m.rig.Fy*y

	lineU, lineV := du.Dot(m.travel)+1e-9, dv.Dot(m.travel)
	squaredSlope := lineU*lineU + lineV*lineV
	component := func(u, v, variance float64) axis {
		scale := 1 / (m.noiseGain * math.Sqrt(squaredSlope*variance))
		return axis{scale * (u*residualU + v*residualV), du.Scale(scale * u).Add(dv.Scale(scale * v))}
	}
	const flowVariance, minDisparityPx = flowSigmaPx * flowSigmaPx, 5
	depthSigmaPx := m.depthSigmaShare * (p.disparityPx + minDisparityPx)
	disparityVariance := disparitySigmaPx*disparitySigmaPx + depthSigmaPx*depthSigmaPx
	return moved, component(lineU, lineV, flowVariance+disparityVariance*squaredSlope), component(-lineV, lineU, flowVariance)
}

func (m *model) squaredError(p *match) float64 {
	_, along, across := m.errors(p)
	return along.residual*along.residual + across.residual*across.residual
}

// equations linearises the matches in the first terms of: the motion's nudge, and the bias's change.
func (m *model) equations(matches []match, terms int, robust bool) *lsq.System {
	system := lsq.New(terms)
	for i := range matches {
		p := &matches[i]
		moved, along, across := m.errors(p)
		weight := 1.0
		if robust {
			weight = lsq.Cauchy(along.residual*along.residual + across.residual*across.residual)
		}
		for _, a := range [2]axis{along, across} {
			shift, turn := a.gradient.Scale(p.disparityPx/m.rig.FocalBaseline()), moved.Cross(a.gradient)
			row := [motionTerms + stereo.BiasTerms]float64{shift.X, shift.Y, shift.Z, turn.X, turn.Y, turn.Z}
			for j, term := range stereo.BiasBasis(p.ray) {
				row[motionTerms+j] = term * a.gradient.Dot(m.travel)
			}
			system.Add(row[:terms], a.residual, weight)
		}
	}
	return system
}

func perturbed(motion geom.Pose, x []float64) geom.Pose {
	return twistOf(x).Exp().Mul(motion)
}
