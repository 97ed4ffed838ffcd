package perception

import (
	"gswam/core/geom"
	"gswam/core/perception/mono"
	"gswam/core/perception/odometry"
)

// rigSearch measures one frame's motion with every camera that can be matched with its last image.
type rigSearch struct {
	*egoMotion
	cameras []*frontEnd
}

// each has every camera measure, and returns the motion that they agree on.
func (s *rigSearch) each(measure func(*frontEnd) odometry.Result) odometry.Result {
	eachOf(s.cameras, func(c *frontEnd) {
		c.shared = len(s.cameras) > 1
		c.result = measure(c)
	})
	parts := make([]odometry.Part, len(s.cameras))
	for i, c := range s.cameras {
		parts[i] = odometry.Part{
			Result: c.result, ReferenceFromCamera: c.referenceFromCamera, Unscaled: c.Mono != nil,
			ElapsedS: c.pair.ElapsedS, OffsetS: c.in.OffsetS + (s.elapsedS-c.pair.ElapsedS)/2,
		}
	}
	agreed := odometry.Combine(parts, s.elapsedS)
	for i, c := range s.cameras {
		c.outvoted = parts[i].Outvoted
	}
	return agreed
}

// correctTime has the travel at a known speed tell how much time has really passed.
func (s *rigSearch) correctTime(motion geom.Pose) {
	const steadyMPerS = 3 // slower things change their speed by too large a share
	if velocity := s.gate.Twist.Linear; s.gate.Fresh() && velocity.Norm() > steadyMPerS && !s.unscaled && len(s.cameras) == 1 {
		c, elapsedS := s.cameras[0], s.clock.Correct(s.elapsedS, motion.Log().Linear.Dot(velocity)/velocity.Dot(velocity))
		changeS := elapsedS - s.elapsedS
		s.timeS, s.elapsedS, c.timeS, c.pair.ElapsedS = s.timeS+changeS, elapsedS, c.timeS+changeS, c.pair.ElapsedS+changeS
	}
}

// behindSurface looks for the world around a surface whose motion cannot be ours, and else returns that motion.
func (s *rigSearch) behindSurface() odometry.Result {
	return s.each(func(c *frontEnd) odometry.Result {
		c.maxDeviationM = s.gate.ToleranceMPerS(s.elapsedS) * c.pair.ElapsedS
		if world := c.from(c.fromRig(s.coasted(), s.elapsedS)); world.Valid {
			return world
		}
		c.maxDeviationM = 0
		return c.result
	})
}

// checkExternal compares an external motion with the images' own.
func (s *rigSearch) checkExternal(visual odometry.Result, external geom.Pose) odometry.Result {
	// One flat surface may be another vehicle, and so cannot overrule the wheels.
	if visual.Flat && s.external.trusted() && !agree(external, visual.PreviousFromCurrent, s.elapsedS, s.unscaled) {
		eachOf(s.cameras, func(c *frontEnd) {
			own := c.fromRig(external, s.elapsedS)
			c.from(own)
			c.result.PreviousFromCurrent, c.maxDeviationM = own, 0.1*own.T.Norm()+0.01
		})
		visual.PreviousFromCurrent = external
	}
	s.external.crossCheck(external, visual.PreviousFromCurrent, s.elapsedS, s.unscaled)
	return visual
}

// settle has each camera measure again with what the others know as a prior, and then correct its depth.
// guided says that external odometry is among them.
func (s *rigSearch) settle(agreed odometry.Result, guided bool) odometry.Result {
	shared, travelM := len(s.cameras) > 1, agreed.PreviousFromCurrent.T.Norm()
	switch {
	case guided && s.unscaled:
		travelM = s.externalMotion.T.Norm()
	case shared && s.unscaled:
		travelM = s.scale.Travel(s.roads(agreed.PreviousFromCurrent), travelM, s.coasted().T.Norm(), s.elapsedS)
	}
	for _, c := range s.cameras {
		c.noteVote()
	}
	// Single cameras' travel has no length of its own.
	scaled := func(motion geom.Pose, travelM float64) geom.Pose {
		motion.T = motion.T.Unit().Scale(travelM)
		return motion
	}
	common := agreed.PreviousFromCurrent
	if s.unscaled {
		common = scaled(common, travelM)
	}
	if guided && shared { // wheels know the travel better; only the cameras know the pitch
		common.T = s.externalMotion.T
	}
	if guided && s.unscaled {
		s.scale.TakeMetricTravel(s.roads(common))
	}
	allowed := guided || s.allowed(common)
	result := s.each(func(c *frontEnd) odometry.Result {
		own, result := c.fromRig(common, s.elapsedS), c.result
		switch {
		case shared:
			c.prior = odometry.NewRigPrior(own, c.pair.ElapsedS, c.in.OffsetS)
			result.PreviousFromCurrent = own
		case guided:
			own = c.fromRig(*s.externalMotion, s.elapsedS)
			c.prior = odometry.NewPrior(own, c.pair.Current.Ground.Up)
		}
		fit := func(r odometry.Result) odometry.Result {
			if c.prior != nil && c.Mono != nil {
				r.PreviousFromCurrent = scaled(r.PreviousFromCurrent, own.T.Norm())
			}
			return r
		}
		if c.prior != nil {
			if fused := c.estimate(result.PreviousFromCurrent); fused.Valid {
				result = fused
			}
		}
		if result = fit(result); allowed {
			result = fit(c.correct(result))
		}
		if c.motion = result.PreviousFromCurrent; result.Valid {
			c.rigidity.Add(result.Rigidity, c.pair.ElapsedS)
		}
		return result
	})
	if !shared {
		return result
	}
	if !result.Valid {
		result = agreed
	}
	if s.unscaled || guided {
		result.PreviousFromCurrent.T = common.T
	}
	return result
}

// roads returns what each single camera sees of the road under the rig's motion.
func (s *rigSearch) roads(motion geom.Pose) (roads []mono.RoadView) {
	for _, c := range s.cameras {
		if c.Mono != nil && !c.outvoted {
			roads = append(roads, mono.RoadView{Odometry: c.Mono.odometry, Input: c.odometryInput(c.fromRig(motion, s.elapsedS))})
		}
	}
	return roads
}
