package perception

import (
	"cmp"
	"slices"

	"gswam/core/fault"
	"gswam/core/perception/integrity"
)

// hold passes over a frame in which every camera repeats itself. The next new one is matched with the last.
func (p *Pipeline) hold(elapsedS float64) *Tracks {
	p.heldS += elapsedS
	tracks := p.last
	tracks.Valid, tracks.RangeM, tracks.Faults = false, 0, []fault.Fault{fault.ImagesFrozen}
	tracks.WorldFromCamera = tracks.WorldFromCamera.Mul(tracks.CameraTwist.Scale(p.heldS).Exp())
	tracks.Actors = slices.Clone(tracks.Actors)
	for i := range tracks.Actors {
		a := &tracks.Actors[i]
		a.Centre, a.Visible = a.Motion(p.heldS).Apply(a.Centre), false
	}
	for _, c := range p.cameras {
		c.rangeM = 0
	}
	return &tracks
}

// assess sets the frame's validity, ranges and faults.
func (p *Pipeline) assess(tracks *Tracks) {
	const fastMPerS = 3
	report := func(holds bool, f fault.Fault) {
		if holds {
			tracks.Faults = append(tracks.Faults, f)
		}
	}
	// Noisy stamps take a few frames to give a speed, and the error matters once that is high.
	starting := !p.ego.running || !p.ego.clock.Settled() && tracks.CameraTwist.Linear.Norm() > fastMPerS
	problem := p.ego.fault
	if !slices.ContainsFunc(p.live, func(c *frontEnd) bool { return c.depthFault == "" }) {
		problem = p.live[0].depthFault
	}
	report(problem != "", problem)
	report(problem == "" && slices.ContainsFunc(p.live, func(c *frontEnd) bool { return c.calibrating }), fault.Calibrating)
	report(problem == "" && starting, fault.Starting)
	if tracks.Valid = len(tracks.Faults) == 0; !tracks.Valid {
		for _, c := range p.cameras {
			c.rangeM = 0
		}
		return
	}
	p.each((*frontEnd).assess)
	for _, c := range p.cameras {
		if c.silentS > 0 && c.dead() {
			c.rangeM, c.faults = 0, []fault.Fault{fault.NoImages}
			if c.frozen {
				c.faults[0] = fault.ImagesFrozen
			}
		}
		for _, f := range c.faults {
			if len(p.cameras) > 1 {
				f = f.Of(c.Name)
			}
			report(true, f)
		}
	}
	tracks.RangeM = p.cameras[0].rangeM
	report(p.ego.clock.Noisy(), fault.NoisyStamps)
	report(p.ego.external.used && !p.ego.external.trusted(), fault.OdometryIgnored)
}

// assess sets one camera's range and faults, in a frame whose pose is sound.
func (c *frontEnd) assess() {
	const miscalibratedPx, groundDoubtS = 2, 0.5
	c.rangeM, c.faults = 0, nil
	if !c.tracked {
		c.faults = []fault.Fault{cmp.Or(c.depthFault, fault.Recovering)}
		return
	}
	if c.misplaced() {
		c.faults = []fault.Fault{fault.Misplaced}
		return
	}
	c.rangeM = c.Source.ReachM()
	limit := func(rangeM float64, f fault.Fault) {
		if rangeM < c.rangeM {
			c.rangeM, c.faults = rangeM, append(c.faults, f)
		}
	}
	limit(min(integrity.Visibility(c.pair), integrity.UnhiddenRangeM(c.pair)), fault.LowVisibility)
	if c.rigidity.Low() {
		limit(0, fault.ImageDistorted)
	}
	if c.Mono != nil && c.Objects == nil {
		limit(0, fault.NoDetector)
	}
	if c.falseGroundS -= c.pair.ElapsedS; c.Mono == nil && !integrity.GroundHolds(c.pair) {
		c.falseGroundS = groundDoubtS
	}
	if c.Mono == nil && (!c.pair.Current.GroundSeen || c.falseGroundS > 0) {
		limit(0, fault.NoGround)
	}
	if c.Source.MiscalibrationPx() > miscalibratedPx {
		c.faults = append(c.faults, fault.Miscalibrated)
	}
}
