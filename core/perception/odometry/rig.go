package odometry

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"gswam/core/geom"
	"gswam/internal/lsq"
)

// Part is one camera's measurement of a rig's motion.
type Part struct {
	Result
	ReferenceFromCamera geom.Pose
	// ElapsedS is the time between its images. Their middle lies OffsetS after that of the rig's frames.
	ElapsedS, OffsetS float64
	// Unscaled says that its travel has only the length that earlier frames gave its depth.
	Unscaled bool
	// Outvoted is set by Combine, if its motion is not the rig's.
	Outvoted bool
}

// Cameras that fire at different times see different motions, by about these accelerations.
const pitchingRadPerS2, bouncingMPerS2 = 0.3, 1

// mountSigmas returns how far one camera's motion is from the rig's: by its timing, and by the errors of its mount.
func mountSigmas(motion geom.Twist, elapsedS, offsetS float64) (travelM, turnRad float64) {
	const floorM, floorRad, mountShare = 0.001, 1e-4, 0.01
	timing := elapsedS * math.Abs(offsetS)
	return floorM + mountShare*motion.Linear.Norm() + bouncingMPerS2*timing, floorRad + mountShare*motion.Angular.Norm() + pitchingRadPerS2*timing
}

// NewRigPrior returns the prior for a camera's motion that the whole rig has measured.
func NewRigPrior(previousFromCurrent geom.Pose, elapsedS, offsetS float64) *Prior {
	const sigmas = 2
	travelM, turnRad := mountSigmas(previousFromCurrent.Log(), elapsedS, offsetS)
	p := &Prior{previousFromCurrent, mat.NewSymDense(motionTerms, nil)}
	p.setBlock(0, geom.Vec3{}, sigmas*travelM, 1)
	p.setBlock(3, geom.Vec3{}, sigmas*turnRad, 1)
	return p
}

func termsOf(t geom.Twist) []float64 {
	return []float64{t.Linear.X, t.Linear.Y, t.Linear.Z, t.Angular.X, t.Angular.Y, t.Angular.Z}
}

func twistOf(x []float64) geom.Twist {
	return geom.Twist{Linear: geom.V(x[0], x[1], x[2]), Angular: geom.V(x[3], x[4], x[5])}
}

// vote is a Part as a measurement of the reference camera's motion.
type vote struct {
	motion      *mat.VecDense
	information *mat.SymDense
	part        *Part
}

func (p *Part) vote(elapsedS float64) (v vote, ok bool) {
	const unscaledShare = 0.2
	own := p.PreviousFromCurrent.Log()
	covariance := mat.NewSymDense(motionTerms, nil)
	if p.Equations != nil {
		if covariance, ok = p.Equations.Covariance(); !ok {
			return v, false
		}
		covariance.ScaleSym(1/independentShare, covariance)
	}
	travelM, turnRad := mountSigmas(own, p.ElapsedS, p.OffsetS)
	for i := range 3 {
		covariance.SetSym(i, i, covariance.At(i, i)+travelM*travelM)
		covariance.SetSym(3+i, 3+i, covariance.At(3+i, 3+i)+turnRad*turnRad)
	}
	if p.Unscaled {
		covariance.SymRankOne(covariance, unscaledShare*unscaledShare, mat.NewVecDense(motionTerms, termsOf(geom.Twist{Linear: own.Linear})))
	}
	toRig := func(t geom.Twist) []float64 { return termsOf(t.Scale(elapsedS / p.ElapsedS).In(p.ReferenceFromCamera)) }
	adjoint := mat.NewDense(motionTerms, motionTerms, nil)
	for i := range motionTerms {
		unit := make([]float64, motionTerms)
		unit[i] = 1
		adjoint.SetCol(i, toRig(twistOf(unit)))
	}
	var inRig mat.Dense
	inRig.Product(adjoint, covariance, adjoint.T())
	information, ok := lsq.Invert(mat.NewSymDense(motionTerms, inRig.RawMatrix().Data))
	return vote{mat.NewVecDense(motionTerms, toRig(own)), information, p}, ok
}

// weight is near 1 for a vote that agrees with a motion.
func (v *vote) weight(motion *mat.VecDense) float64 {
	squared := func(other mat.Vector) float64 {
		var d mat.VecDense
		d.SubVec(v.motion, other)
		return mat.Inner(&d, v.information, &d)
	}
	worst := squared(motion)
	if v.part.Unscaled { // Travels of uncertain length would all agree on standing still, whichever way each points.
		alike := twistOf(motion.RawVector().Data)
		alike.Linear = alike.Linear.Unit().Scale(twistOf(v.motion.RawVector().Data).Linear.Norm())
		worst = max(worst, squared(mat.NewVecDense(motionTerms, termsOf(alike))))
	}
	return lsq.Cauchy(worst / 2)
}

// say is a vote's share of the support. The first camera settles a tie, and one surface may be another vehicle.
func (v *vote) say(first *Part) float64 {
	say := 1.0
	if v.part == first {
		say = 1.5
	}
	if v.part.Flat {
		say /= 2
	}
	return say
}

// Combine returns the reference camera's motion over elapsedS, from the summed normal equations of the cameras that agree.
// One that has followed a lorry is outvoted. A single camera's motion stands as it is.
func Combine(parts []Part, elapsedS float64) (combined Result) {
	const rounds, agreeingWeight = 4, 0.05
	var votes []vote
	for i := range parts {
		p := &parts[i]
		if !p.Valid {
			continue
		}
		if len(parts) == 1 {
			combined = p.Result
			combined.PreviousFromCurrent = p.PreviousFromCurrent.Log().Scale(elapsedS / p.ElapsedS).In(p.ReferenceFromCamera).Exp()
			return combined
		}
		if v, ok := p.vote(elapsedS); ok {
			votes = append(votes, v)
		}
	}
	var best *mat.VecDense
	most := 0.0
	for _, start := range votes {
		motion, support := start.motion, 0.0
		for range rounds {
			system := lsq.New(motionTerms)
			support = 0
			for _, v := range votes {
				if weight := v.weight(motion); weight > agreeingWeight {
					var information mat.SymDense
					information.ScaleSym(weight, v.information)
					system.AddJointPrior(0, v.motion.RawVector().Data, &information)
					support += weight * v.say(&parts[0])
				}
			}
			if x, ok := system.Solve(); ok {
				motion = mat.NewVecDense(motionTerms, x)
			}
		}
		if support > most {
			best, most = motion, support
		}
	}
	if best == nil {
		return Result{PreviousFromCurrent: geom.Identity()}
	}
	combined = Result{PreviousFromCurrent: twistOf(best.RawVector().Data).Exp(), Flat: true, Valid: true}
	for _, v := range votes {
		v.part.Outvoted = v.weight(best) <= agreeingWeight
		combined.Flat = combined.Flat && (v.part.Flat || v.part.Outvoted)
	}
	return combined
}
