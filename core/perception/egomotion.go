package perception

import (
	"cmp"
	"slices"

	"gswam/core/fault"
	"gswam/core/geom"
	"gswam/core/perception/integrity"
	"gswam/core/perception/mono"
	"gswam/core/perception/odometry"
)

// egoMotion is the vehicle's pose, from all cameras and any other odometry. Its poses and motions are the reference camera's.
type egoMotion struct {
	clock    integrity.Clock
	gate     integrity.MotionGate
	external externalOdometry
	scale    mono.RigScale
	start    *geom.Pose

	// running says that the world is set, and that the frame has one before it.
	running         bool
	timeS, elapsedS float64
	pose            geom.Pose
	twist           geom.Twist
	externalMotion  *geom.Pose // in this frame
	// unscaled says that no camera measures depth in this frame.
	unscaled bool
	fault    fault.Fault
}

// rest returns what is known of the vehicle's standing still, before a frame is looked at.
func (e *egoMotion) rest(externalPose *geom.Pose, heldS, elapsedS float64) integrity.Rest {
	rest := e.gate.Rest(elapsedS)
	if last := e.external.last; last != nil && externalPose != nil && e.external.trusted() && rest != integrity.Moving {
		var external integrity.MotionGate
		external.Believe(last.Inverse().Mul(*externalPose).Log().Scale(1 / (heldS + elapsedS)))
		if rest = external.Rest(0); rest != integrity.Moving {
			rest = integrity.AtRest
		}
	}
	return rest
}

// tick starts a frame.
func (e *egoMotion) tick(live []*frontEnd, stampedS float64, externalPose *geom.Pose) {
	e.externalMotion, e.elapsedS = e.external.motion(externalPose), 0
	e.external.used = e.external.used || externalPose != nil
	// The world is levelled on the first ground that is seen.
	if e.running = e.running || slices.ContainsFunc(live, (*frontEnd).continues); e.running {
		e.elapsedS = e.clock.Tick(stampedS)
		e.timeS += e.elapsedS
	}
	e.unscaled, e.gate.ScaleShare = !slices.ContainsFunc(live, func(c *frontEnd) bool { return c.Mono == nil }), 0
	if e.unscaled {
		e.gate.ScaleShare = 0.2
	}
}

// localise finds the vehicle's pose: by the images, with other odometry as a prior, or else at the last velocity.
// alone says that the rig has no other camera.
func (e *egoMotion) localise(live []*frontEnd, alone bool) (tracks Tracks) {
	if !e.running {
		first := live[0]
		level := first.pair.Current.Ground.LevelFromCamera().Mul(first.referenceFromCamera.Inverse())
		if !alone { // by the vehicle's heading, whichever camera came first
			level = geom.Pose{R: geom.Euler(0, 0, first.bearingRad())}.Mul(level)
		}
		e.pose, e.fault = *cmp.Or(e.external.last, e.start, &level), ""
		for _, c := range live {
			c.pair.Current.WorldFromCamera = e.worldFromCamera(c)
		}
		return Tracks{WorldFromCamera: e.pose}
	}
	external, motion := e.externalMotion, e.coasted()
	if external != nil && e.external.trusted() {
		motion = *external
	}
	eachOf(live, func(c *frontEnd) { c.expect(c.fromRig(motion, e.elapsedS)) })
	measured := e.measure(live, motion)
	switch {
	case e.fault == "":
		motion = measured
	case external == nil || !e.external.trusted():
		motion = e.coasted()
	}
	e.pose, e.twist = e.pose.Mul(motion), e.twistOf(motion)
	if e.external.used && e.external.trusted() {
		var near bool
		e.pose, near = e.external.anchor(e.pose, e.elapsedS)
		tracks.Relocated = !near
	}
	for _, c := range live {
		if c.tracked = c.matchable() && e.fault == ""; !c.tracked {
			c.motion = c.fromRig(motion, e.elapsedS)
		}
		c.place(e.worldFromCamera(c))
	}
	tracks.WorldFromCamera, tracks.CameraTwist = e.pose, e.twist
	return tracks
}

// worldFromCamera returns a camera's pose at its own time.
func (e *egoMotion) worldFromCamera(c *frontEnd) geom.Pose {
	return e.pose.Mul(e.twist.Scale(c.in.OffsetS).Exp()).Mul(c.referenceFromCamera)
}

// measure returns the motion that the images show, or sets why they show none that can be believed.
func (e *egoMotion) measure(live []*frontEnd, guess geom.Pose) geom.Pose {
	cameras := slices.DeleteFunc(slices.Clone(live), func(c *frontEnd) bool { return !c.matchable() })
	if len(cameras) == 0 {
		e.gate.Coast(e.elapsedS)
		e.fault = cmp.Or(live[0].depthFault, fault.Recovering)
		return guess
	}
	s := rigSearch{egoMotion: e, cameras: cameras}
	result := s.each(func(c *frontEnd) odometry.Result { return c.from(c.fromRig(guess, e.elapsedS)) })
	external := e.externalMotion
	contradicted := external != nil && e.external.trusted() && !agree(*external, result.PreviousFromCurrent, e.elapsedS, e.unscaled)
	if !e.gate.Known() || !result.Valid || contradicted {
		result = s.each(func(c *frontEnd) odometry.Result { return c.widen() })
	}
	if !result.Valid {
		e.gate.Coast(e.elapsedS)
		e.fault = fault.OdometryLost
		return guess
	}
	s.correctTime(result.PreviousFromCurrent)
	if result.Flat && !e.allowed(result.PreviousFromCurrent) {
		result = s.behindSurface()
	}
	if external != nil {
		result = s.checkExternal(result, *external)
	}
	guided := external != nil && e.external.trusted()
	result = s.settle(result, guided)

	twist := e.twistOf(result.PreviousFromCurrent)
	// While a rig calibrates itself, the last velocity was measured at the wrong scale.
	if guided || slices.ContainsFunc(cameras, func(c *frontEnd) bool { return c.calibrating }) {
		e.gate.Believe(twist)
	}
	if e.fault = ""; !guided {
		e.fault = e.gate.Admit(twist, result.Flat, e.elapsedS)
	}
	return result.PreviousFromCurrent
}

// coasted returns this frame's motion at the velocity last believed.
func (e *egoMotion) coasted() geom.Pose { return e.gate.Twist.Scale(e.elapsedS).Exp() }

func (e *egoMotion) twistOf(motion geom.Pose) geom.Twist { return motion.Log().Scale(1 / e.elapsedS) }

func (e *egoMotion) allowed(motion geom.Pose) bool {
	return e.gate.Allows(e.twistOf(motion).Linear, e.elapsedS)
}
