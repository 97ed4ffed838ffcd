package actors

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/geom"
	"gswam/core/parallel"
)

const (
	leastCells = 10
	// boxMarginM is how far outside its expected box an actor is looked for.
	boxMarginM = 0.4
	// mostSeeds bounds the work spent each frame on looking for new actors.
	mostSeeds    = 24
	fastestMPerS = 60
)

// SceneFlow detects objects by motion that the camera's own does not explain.
//
// Single pixels say little: a car straight ahead differs from a parked one by a
// pixel or two at its outline. So it fits one rigid motion to a whole object,
// and compares that with standing still. The zero value is ready to use.
type SceneFlow struct {
	grid     cells
	still    []float32 // each cell's mismatch if it did not move
	surprise []float32 // how much its flow speaks against that
	search   search
}

// Expect implements Detector.
func (d *SceneFlow) Expect(scene *Scene, expected []Actor) []Region {
	d.grid.set(scene)
	regions := make([]Region, len(expected))
	for i := range expected {
		regions[i] = region{&d.grid, d.grid.inside(expected[i].Box, boxMarginM)}
	}
	return regions
}

// Detect implements Detector.
func (d *SceneFlow) Detect(scene *Scene, expected []Actor) (detections []Detection) {
	d.grid.scene = scene
	d.measureSurprise()
	// Every known actor gets its motion before any takes cells, so that neighbours compete for them.
	followed := make([]object, len(expected))
	parallel.For(len(expected), func(_, i int) { followed[i] = d.follow(&expected[i]) })
	d.search.begin(&d.grid, d.still, followed)
	for i, o := range followed {
		if d.outline(&o) && d.credible(o) {
			detections = append(detections, d.claim(o, expected[i].ID))
		}
	}
	tried := make([]bool, len(d.grid.list))
	seeds := 0
	for _, seed := range d.seeds() {
		if tried[seed] || d.grid.list[seed].claimed {
			continue
		}
		piece := d.piece(seed, tried)
		if len(piece) < leastCells {
			continue
		}
		if detection, ok := d.discover(piece); ok {
			detections = append(detections, detection)
		}
		if seeds++; seeds == mostSeeds {
			break
		}
	}
	return detections
}

// follow finds the motion of what is in a known actor's expected box.
func (d *SceneFlow) follow(actor *Actor) object {
	g, s := &d.grid, d.grid.scene
	core := g.inside(actor.Box, boxMarginM)
	if len(core) < leastCells {
		return object{}
	}
	centre := g.middle(core)
	expected := shift{centre, s.Now.WorldFromCamera.R.Inverse().Apply(actor.Velocity.Scale(s.ElapsedS)), actor.YawRate * s.ElapsedS}
	return d.fit(core, expected, g.sceneFlow(core, centre))
}

// credible rejects a fast object that looks no different from standing still: its box has slid onto scenery.
func (d *SceneFlow) credible(o object) bool {
	const evidencePerMPerS, mostAsked = 0.015, 0.15
	return o.evidence > min(evidencePerMPerS*o.shift.displacement.Norm()/d.grid.scene.ElapsedS, mostAsked)-evidencePerMPerS*3
}

// discover tests whether a piece of an obstacle belongs to something that moves.
func (d *SceneFlow) discover(piece []int) (Detection, bool) {
	g := &d.grid
	centre := g.middle(piece)
	o := d.fit(piece, g.sceneFlow(piece, centre), g.alongside(piece, centre))
	if !d.outline(&o) || !g.stance(o.members).admits(o.evidence) {
		return Detection{}, false
	}
	velocity, covariance := d.velocity(o)
	if mahalanobis(velocity, covariance) < movingSigmas || velocity.Norm() > fastestMPerS {
		return Detection{}, false
	}
	return d.claim(o, 0), true
}

// object is a set of cells that move as one.
type object struct {
	members, shadow []int
	// witnesses are the members that measure the box. Where some clearly move, only they do:
	// the others are members for lying in the expected box, which would keep it as large as it ever was.
	witnesses  []int
	shift      shift
	covariance geom.Mat3
	evidence   float64
}

// fit returns core with its motion, starting from the best of guesses. It has no members if none can be aligned.
func (d *SceneFlow) fit(core []int, guesses ...shift) (o object) {
	least, jury := math.Inf(1), thinned(core, 150)
	for _, guess := range guesses {
		if m, _, aligned := d.grid.align(jury, guess, 2); aligned {
			if moving, _ := d.totals(jury, m); moving < least {
				o.members, o.shift, least = core, m, moving
			}
		}
	}
	return o
}

// outline replaces an object's members by all that moves with them, and reports whether enough does.
func (d *SceneFlow) outline(o *object) (ok bool) {
	if len(o.members) == 0 {
		return false
	}
	if o.members, o.shadow = d.search.grow(o); len(o.members) < leastCells {
		return false
	}
	o.witnesses = slices.DeleteFunc(slices.Clone(thinned(o.members, 1000)), func(i int) bool { return d.search.around(i) < fringeAdvantage })
	o.shift, o.covariance, ok = d.grid.align(o.members, o.shift, 0)
	moving, still := d.totals(thinned(o.members, 400), o.shift)
	if o.evidence = 1 - moving/still; o.evidence < chanceEvidence || len(o.witnesses) < leastCells {
		o.witnesses = o.members
	}
	return ok
}

// totals returns the mismatch of members if they made a shift, and if they stood still.
func (d *SceneFlow) totals(members []int, m shift) (moving, still float64) {
	w := d.grid.scene.warp(m)
	for _, i := range members {
		moving, still = moving+float64(known(d.grid.mismatch(i, w))), still+float64(known(d.still[i]))
	}
	return moving, still + 1
}

// known takes what the previous frame does not show for a middling mismatch.
func known(mismatch float32) float32 {
	const middling = 8
	if math.IsNaN(float64(mismatch)) {
		return middling
	}
	return mismatch
}

// velocity returns an object's in the world.
func (d *SceneFlow) velocity(o object) (geom.Vec3, geom.Mat3) {
	// Errors that no number of pixels averages away: of the object's disparity from
	// frame to frame, of its depth, which scales its speed past the camera, and a floor.
	const disparitySigmaPx, depthShare, floorMPerS = 0.04, 0.04, 0.12
	s, centre := d.grid.scene, o.shift.centre
	turn, perS := s.Now.WorldFromCamera.R.Mat3(), 1/s.ElapsedS
	passing := s.warp(o.shift).apply(centre).Sub(centre).Scale(depthShare)
	ranging := centre.Scale(disparitySigmaPx * centre.Z / s.Rig.FocalBaseline())
	covariance := o.covariance.Add(geom.Outer(passing)).Add(geom.Outer(ranging)).Scale(perS * perS)
	covariance = turn.Mul(covariance).Mul(turn.T()).Add(geom.Diagonal(floorMPerS * floorMPerS))
	return turn.Apply(o.shift.displacement.Scale(perS)), covariance
}

func (d *SceneFlow) claim(o object, id uint32) Detection {
	g, s := &d.grid, d.grid.scene
	detection := Detection{
		ID: id, Evidence: o.evidence,
		GroundZ: s.Now.WorldFromCamera.Apply(o.shift.centre).Z - s.Ground.HeightM(o.shift.centre),
		Region:  region{g, slices.Concat(o.members, o.shadow)},
	}
	detection.Velocity, detection.VelocityCovariance = d.velocity(o)
	for _, i := range slices.Concat(o.members, o.shadow) {
		g.list[i].claimed = true
	}
	// Noise in depth would stretch a distant person to a car's length, so as much is taken off.
	depthM := g.middle(o.witnesses).Z
	noiseM := g.depthSigmaM(depthM)
	for _, i := range thinned(o.witnesses, 300) {
		p := g.list[i].point
		p = p.Scale(1 - max(-noiseM, min(p.Z-depthM, noiseM))/p.Z)
		detection.Points = append(detection.Points, s.Now.WorldFromCamera.Apply(p))
	}
	return detection
}

func (d *SceneFlow) measureSurprise() {
	g, s := &d.grid, d.grid.scene
	if len(d.still) != len(g.list) {
		d.still, d.surprise = make([]float32, len(g.list)), make([]float32, len(g.list))
	}
	still := s.warp(shift{})
	parallel.Rows(g.rows, func(row int) {
		for i := row * g.columns; i < (row+1)*g.columns; i++ {
			d.surprise[i] = 0
			if surface := g.list[i].surface; surface == floor || surface == obstacle {
				d.still[i] = g.mismatch(i, still)
			}
			if g.list[i].surface == obstacle {
				d.surprise[i] = d.surpriseOf(i, still)
			}
		}
	})
}

// surpriseOf returns by how much a cell's measured flow matches better than standing still, even at a slightly wrong depth.
func (d *SceneFlow) surpriseOf(i int, still *warp) float32 {
	const depthSlackPx, flowSlackPx = 0.6, 0.4
	g, s := &d.grid, d.grid.scene
	x, y := g.centre(i)
	c := &g.list[i]
	u, v := s.Rig.Project(still.apply(c.point))
	nearerU, nearerV := s.Rig.Project(still.apply(c.point.Scale(1 / (1 + depthSlackPx/float64(c.disparityPx)))))
	stillU, stillV, flowU, flowV := float32(u)-float32(x), float32(v)-float32(y), s.Flow.U.At(x, y), s.Flow.V.At(x, y)
	slackPx := flowSlackPx + math.Sqrt((nearerU-u)*(nearerU-u)+(nearerV-v)*(nearerV-v))
	if missU, missV := flowU-stillU, flowV-stillV; float64(missU*missU+missV*missV) < slackPx*slackPx || g.wasHidden(still.apply(c.point)) {
		return 0
	}
	return max(known(g.greyMismatch(x, y, stillU, stillV))-known(g.greyMismatch(x, y, flowU, flowV)), 0)
}

// seeds returns the cells whose surroundings are surprising, the most first.
func (d *SceneFlow) seeds() []int {
	const leastSurprise = 12
	g := &d.grid
	var seeds []int
	around := make(map[int]float32)
	for i, own := range d.surprise {
		if own == 0 || g.list[i].claimed {
			continue
		}
		var sum float32
		for _, middle := range [3]int{i - g.columns, i, i + g.columns} {
			sum += d.surprise[middle-1] + d.surprise[middle] + d.surprise[middle+1]
		}
		if sum > leastSurprise {
			seeds, around[i] = append(seeds, i), sum
		}
	}
	slices.SortStableFunc(seeds, func(a, b int) int { return cmp.Compare(around[b], around[a]) })
	return seeds
}

// piece returns the obstacle cells joined to seed within about a car's width of it, and marks them as tried.
func (d *SceneFlow) piece(seed int, tried []bool) []int {
	const acrossM, deepM = 1.3, 1.5
	g := &d.grid
	origin, piece := g.list[seed].point, []int{seed}
	tried[seed] = true
	for n := 0; n < len(piece); n++ {
		for _, i := range g.neighbours(piece[n]) {
			c := &g.list[i]
			if tried[i] || c.surface != obstacle || c.claimed || !g.touching(c, &g.list[piece[n]]) {
				continue
			}
			across := c.point.Scale(origin.Z / c.point.Z).Sub(origin)
			if across.Norm() < acrossM && math.Abs(c.point.Z-origin.Z) < deepM+g.depthSigmaM(origin.Z) {
				tried[i], piece = true, append(piece, i)
			}
		}
	}
	return piece
}
