package odometry

import (
	"gonum.org/v1/gonum/mat"

	"gswam/core/geom"
	"gswam/internal/lsq"
)

// Prior is what other odometry says of the motion.
type Prior struct {
	motion      geom.Pose
	information *mat.SymDense
}

// NewPrior returns the prior for a motion that wheels may have measured: it says little of what leaves the plane whose normal is up.
func NewPrior(previousFromCurrent geom.Pose, up geom.Vec3) *Prior {
	travelM, turnRad := previousFromCurrent.T.Norm(), previousFromCurrent.R.Vector().Norm()
	p := &Prior{previousFromCurrent, mat.NewSymDense(motionTerms, nil)}
	p.setBlock(0, up, 0.003+0.03*travelM, 0.03+0.03*travelM)
	p.setBlock(3, up, 0.03, 0.002+0.05*turnRad)
	return p
}

// setBlock sets three terms' information from their standard deviations across and along up.
func (p *Prior) setBlock(first int, up geom.Vec3, across, along float64) {
	block := geom.Diagonal(1 / (across * across)).Add(geom.Outer(up).Scale(1/(along*along) - 1/(across*across)))
	for i, row := range block {
		for j, value := range row.Array() {
			p.information.SetSym(first+i, first+j, value/independentShare)
		}
	}
}

// addTo adds the prior to normal equations in the perturbation of motion.
func (p *Prior) addTo(system *lsq.System, motion geom.Pose) {
	d := p.motion.Mul(motion.Inverse()).Log()
	system.AddJointPrior(0, termsOf(d), p.information)
}
