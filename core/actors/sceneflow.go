package actors

import (
	"gswam/core/geom"
	"gswam/core/parallel"
)

const (
	leastCells = 10
	// boxMarginM is how far outside its expected box an actor is looked for.
	boxMarginM = 0.4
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
	var unmeasured []*Actor
	for i, o := range followed {
		if d.outline(&o) && d.credible(o) && d.continues(o, &expected[i]) {
			detections = append(detections, d.claim(o, expected[i].ID))
		} else if expected[i].Confirmed {
			unmeasured = append(unmeasured, &expected[i])
		}
	}
	for _, actor := range unmeasured {
		if members := d.glimpse(actor); len(members) > 0 {
			detections = append(detections, Detection{ID: actor.ID, Region: region{&d.grid, members}, Glimpsed: true})
		}
	}
	return append(detections, d.discoverAll()...)
}

// expected returns the cells in an actor's box, with the shift that its velocity gives them.
func (d *SceneFlow) expected(actor *Actor) object {
	g, s := &d.grid, d.grid.scene
	members := g.inside(actor.Box, boxMarginM)
	if len(members) == 0 {
		return object{}
	}
	centre := g.middle(members)
	pivot := s.Now.WorldFromCamera.Apply(centre)
	displacement := s.Now.WorldFromCamera.R.Inverse().Apply(pivot.Sub(actor.Motion(-s.ElapsedS).Apply(pivot)))
	return object{members: members, shift: shift{centre, displacement, actor.YawRate * s.ElapsedS}}
}

// follow finds the motion of what is in a known actor's expected box.
func (d *SceneFlow) follow(actor *Actor) object {
	o := d.expected(actor)
	if len(o.members) < leastCells {
		return object{}
	}
	return d.fit(o.members, o.shift, d.grid.sceneFlow(o.members, o.shift.centre))
}

// glimpse returns the cells of a mostly hidden actor, if its expected motion explains them better than
// standing still does. Left to the static scene, they would stay behind in the map.
func (d *SceneFlow) glimpse(actor *Actor) []int {
	o := d.expected(actor)
	members, _ := d.search.grow(&o)
	if moving, still := d.totals(members, o.shift); moving >= still {
		return nil
	}
	return members
}

// continues reports whether a confirmed actor can have moved as o did. A fit to a few cells may find anything.
func (d *SceneFlow) continues(o object, actor *Actor) bool {
	const slackM2PerS2 = 0.3 // for a turn, and the climb that the actor's covariance leaves out
	velocity, covariance := d.velocity(o)
	c := &actor.Covariance
	covariance = covariance.Add(geom.Mat3{{X: c[10], Y: c[11]}, {X: c[14], Y: c[15]}}).Add(geom.Diagonal(slackM2PerS2))
	return !actor.Confirmed || mahalanobis(velocity.Sub(actor.Velocity), covariance) < gateSigmas
}

// credible rejects a fast object that looks no different from standing still: its box has slid onto scenery.
func (d *SceneFlow) credible(o object) bool {
	const evidencePerMPerS, mostAsked = 0.015, 0.15
	return o.evidence > min(evidencePerMPerS*o.shift.displacement.Norm()/d.grid.scene.ElapsedS, mostAsked)-evidencePerMPerS*3
}
