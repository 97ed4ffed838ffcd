// Package odometry measures the camera's motion between frames, and with it the stereo rig's miscalibration.
package odometry

import (
	"gonum.org/v1/gonum/mat"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/flow"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/internal/lsq"
)

// Input is two consecutive frames, with what is known of the present one's pixels.
type Input struct {
	Current, Previous *img.Frame
	Disparity         stereo.Disparity // already corrected by the bias last reported
	PreviousDisparity stereo.Disparity // likewise; it may be left empty
	Flow              flow.Field       // from the current image to the previous
	InstanceIDs       *img.Grid[int32] // not zero on things known to move
	Predicted         geom.Pose        // the likely PreviousFromCurrent
	ElapsedS          float64
	// Confirms, if not nil, reports whether a second camera shows the pixel (x, y) at its disparity.
	Confirms func(x, y int) bool
	// MaxDeviationM, if not zero, rules out a travel that differs by more from the predicted one.
	MaxDeviationM float64
	Prior         *Prior // nil without other odometry or cameras
	// Shared says that other cameras measure the same motion, and that the result is to have its equations.
	Shared bool
}

func (in *Input) admits(motion geom.Pose) bool {
	return in.MaxDeviationM == 0 || motion.T.Sub(in.Predicted.T).Norm() < in.MaxDeviationM
}

// Result is a measured motion.
type Result struct {
	PreviousFromCurrent geom.Pose
	// Support is the share of the image's corners that moved as the result says within the nominal noise, weighted by the surface that each stands for.
	Support float64
	// Rigidity is the same share of only those corners that could be followed at all.
	Rigidity float64
	// Flat says that the inliers lie at about one depth, as on the back or the side of a vehicle.
	Flat bool
	// Valid is false when too few did.
	Valid bool
	// Equations are the images' own, in the motion's nudge. They may be nil.
	Equations *lsq.System
}

// Estimator is any source of camera motion.
type Estimator interface {
	// Estimate returns the motion between the frames of in.
	Estimate(in *Input) Result
	// Calibrate takes the last estimate as final, and returns the rig's bias as now understood.
	// It is not settled while there are signs that it is far off.
	Calibrate(thresholds tuning.Thresholds) (bias stereo.Bias, settled bool)
}

const (
	minInliers     = 25
	minInlierShare = 0.12
	// independentShare allows for the errors of one frame's matches being far from independent.
	independentShare = 0.05
)

// Stereo estimates motion by reprojecting stereo points along their optical flow.
//
// Parallax from the camera's travel is a second measure of depth. Near and distant
// points can agree with it, at one speed, only if their disparity is unbiased: that
// makes the bias observable whenever the vehicle moves.
type Stereo struct {
	rig             geom.Rig
	matcher         *matcher
	inliers         []match
	surface         []match
	motion          geom.Pose // of the row through the principal point
	refinedS        float64   // the time that the motion took, if it was refined, and else zero
	shutter         shutter
	readout         readout
	bias            stereo.Bias
	biasInformation *mat.SymDense                // information about the bias, from earlier frames
	grossGains      [len(grossOffsetsPx)]float64 // the support that each would have gained lately
	// depthSigmaShare is how wrong a disparity may be, as a share of itself, beyond what stereo gets wrong.
	depthSigmaShare float64
	// noiseGain is how many times the nominal noise this frame's matches have.
	noiseGain float64
}

// NewStereo returns an estimator for rig.
func NewStereo(rig geom.Rig) *Stereo {
	return &Stereo{rig: rig, noiseGain: 1, matcher: newMatcher(rig.Camera), biasInformation: mat.NewSymDense(stereo.BiasTerms, nil)}
}

// Estimate implements Estimator.
func (s *Stereo) Estimate(in *Input) Result {
	matches, triedM2 := s.matcher.find(s.rig, in)
	s.inliers, s.shutter, s.refinedS = s.inliers[:0], shutter{}, 0
	if len(matches) < minInliers {
		return Result{PreviousFromCurrent: in.Predicted}
	}
	s.noiseGain = 1
	share, followed := s.solve(matches, in, triedM2)
	support, rigidity := share, share/followed
	// Motion blur and a rolling shutter spread all errors, which a motion still has to be found among.
	const spreadRigidity, spreadGain = 0.4, 3
	if rigidity < spreadRigidity && in.MaxDeviationM == 0 {
		s.noiseGain = spreadGain
		share, _ = s.solve(matches, in, triedM2)
	}
	// A search that is confined to one motion takes a minority too.
	if len(s.inliers) < minInliers || !in.admits(s.motion) || share < minInlierShare && in.MaxDeviationM == 0 {
		s.inliers = s.inliers[:0]
		return Result{PreviousFromCurrent: in.Predicted}
	}
	if s.refines(in) {
		s.refine(matches, in)
	}
	result := Result{PreviousFromCurrent: s.motion, Support: support, Rigidity: rigidity, Flat: flat(s.inliers), Valid: true}
	if in.Shared {
		result.Equations = s.model(s.motion).equations(s.inliers, motionTerms, true)
	}
	return result
}

// solve sets the motion and its inliers. It returns their share of totalM2, and that of all matches.
func (s *Stereo) solve(matches []match, in *Input, totalM2 float64) (inlierShare, matchedShare float64) {
	s.motion, s.inliers = in.Predicted, s.inliers[:0]
	if !in.Shared || in.Prior == nil { // else the rig has found the motion
		s.motion = s.ransac(matches, in)
	}
	for range 3 {
		s.motion = s.step(s.motion, matches, true, in.Prior)
	}
	model := s.model(s.motion)
	for _, m := range matches {
		matchedShare += m.areaM2 / totalM2
		if model.squaredError(&m) < inlierSquaredError {
			s.inliers, inlierShare = append(s.inliers, m), inlierShare+m.areaM2/totalM2
		}
	}
	return inlierShare, matchedShare
}

func flat(matches []match) bool {
	const strayShare, maxRatio = 0.03, 1.5
	disparities := make([]float64, len(matches))
	for i := range matches {
		disparities[i] = matches[i].disparityPx
	}
	return lsq.Quantile(disparities, 1-strayShare) < maxRatio*lsq.Quantile(disparities, strayShare)
}

// step is one Gauss-Newton step on the motion alone.
func (s *Stereo) step(motion geom.Pose, matches []match, robust bool, prior *Prior) geom.Pose {
	system := s.model(motion).equations(matches, motionTerms, robust)
	if prior != nil {
		prior.addTo(system, motion)
	}
	x, ok := system.Solve()
	if !ok {
		return motion
	}
	return perturbed(motion, x)
}
