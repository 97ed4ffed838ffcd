package perception

import (
	"math"

	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/perception/depth"
	"gswam/core/perception/flow"
	"gswam/core/perception/stereo"
	"gswam/core/perception/view"
	"gswam/internal/parallel"
)

// Stereo returns the stages for a rectified pair of cameras.
func Stereo(rig geom.Rig, matcher stereo.Matcher) Stages {
	return rangingStages(&stereoSource{
		ranging: newRanging(rig), matcher: matcher, aligner: stereo.NewAligner(rig.Camera), trimmer: depth.NewTrimmer(rig),
		rigidFlow: flow.NewField(rig.Width, rig.Height),
	})
}

type stereoSource struct {
	ranging
	matcher   stereo.Matcher
	aligner   *stereo.Aligner
	trimmer   *depth.Trimmer
	rigidFlow flow.Field
	problem   fault.Fault // of the last pair
}

// minAlignedShare of the left image's corners are on their own row in the right one, or else the pair is searched for the cause.
const minAlignedShare = 0.25

func (s *stereoSource) Measure(current, previous *view.View, in Input) fault.Fault {
	// Stereo finds no negative disparity, so a large bias is taken out of the image itself.
	if math.Abs(s.bias[0]-float64(s.aligner.ShiftPx)) > 1.5 {
		s.aligner.ShiftPx = int(math.Round(s.bias[0]))
	}
	if current.Right == nil {
		current.Right = img.NewFrame(s.rig.Width, s.rig.Height)
	}
	frames, images := [2]*img.Frame{current.Image, current.Right}, [2]*img.RGB{in.Left, s.aligner.Correct(in.Right)}
	parallel.For(2, func(_, side int) { frames[side].Set(images[side]) })
	s.matcher.Match(current.Disparity, current.Image, current.Right)

	agreement, farOff := s.aligner.Check(current.Image, current.Right, current.Disparity)
	if farOff || agreement.Aligned < minAlignedShare || diagnose(agreement) != "" || s.problem != "" {
		// A blind search makes many false matches in fog, so it overrules a sound check only with a finding of its own.
		searched, changed := s.realign(current, in.Right)
		if changed || farOff || diagnose(agreement) != "" || diagnose(searched) == fault.CamerasSwapped {
			agreement = searched
		}
	}
	current.RightBias = s.unshiftedBias()
	current.RightBias.AddTo(current.Disparity.Px, s.rig.Camera)
	s.problem = diagnose(agreement)
	s.findGround(current, previous, in, s.problem)
	return s.problem
}

// realign searches the pair afresh, and matches it again if its rows turn out to be off.
func (s *stereoSource) realign(current *view.View, right *img.RGB) (agreement stereo.Agreement, changed bool) {
	agreement, changed = s.aligner.Search(current.Image, current.Right)
	if changed {
		current.Right.Set(s.aligner.Correct(right))
		s.matcher.Match(current.Disparity, current.Image, current.Right)
	}
	return agreement, changed
}

// diagnose names the fault that keeps two images from being a stereo pair, if there is one.
func diagnose(a stereo.Agreement) fault.Fault {
	const minMatchedShare, minAlignedOfMatched = 0.25, 0.55
	switch {
	case a.Reversed > max(a.Aligned, minAlignedShare):
		return fault.CamerasSwapped
	case a.Matched < minMatchedShare:
		return fault.NoDepth
	case !a.InSync() || a.Aligned+a.Reversed < minAlignedOfMatched*a.Matched:
		return fault.StereoOutOfSync
	}
	return ""
}

// unshiftedBias returns the part of the bias that is still in the right image.
func (s *stereoSource) unshiftedBias() stereo.Bias {
	return s.bias.Sub(stereo.Bias{float64(s.aligner.ShiftPx)})
}

func (s *stereoSource) MiscalibrationPx() float64 {
	return math.Hypot(s.bias[0], s.aligner.RowErrorPx())
}

func (s *stereoSource) Finish(pair view.Pair, tracked bool, instanceIDs *img.Grid[int32], bodies []flow.Body) stereo.Disparity {
	disparity := s.ranging.Finish(pair, tracked, instanceIDs, bodies)
	if tracked {
		motion := pair.PreviousFromCurrent()
		s.rigidFlow.SetRigid(s.rig, disparity.Px, motion, instanceIDs, bodies)
		s.trimmer.Trim(disparity.Px, instanceIDs, depth.TrimInput{
			Current: pair.Current.Image, Right: pair.Current.Right, Previous: pair.Previous.Image, Bias: s.unshiftedBias(), PreviousFromCurrent: motion, Rigid: s.rigidFlow,
		})
	}
	return disparity
}
