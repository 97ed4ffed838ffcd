package boxtrack

import (
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/internal/lsq"
	"gswam/internal/parallel"
)

// Picture is a camera's new image.
type Picture struct {
	*Shot
	Index int // of the camera in the rig
	Image *img.Frame
}

// shift is how far a track was seen to move past a camera from one image to a later one.
//
// Images give that only as a share of its range. The earlier base was taken to be at base, which put its surface rangeM away along sight.
type shift struct {
	fromS, toS             float64
	relative, cameraTravel geom.Vec3
	base, sight            geom.Vec3
	rangeM                 float64
	axes                   [2]geom.Vec3 // on the ground, each over the standard deviation along it
}

// Follow measures how each track in view has moved, by aligning its texture. That gives a velocity
// far sooner than outlines do, and carries a track between a detector's visits.
func (t *Tracker) Follow(pictures []Picture) {
	const oldestS, mostChange = 0.45, 0.07
	parallel.For(len(t.tracks), func(_, i int) {
		k := t.tracks[i]
		for j := range pictures {
			p := &pictures[j]
			template := k.templates[p.Index]
			if template == nil {
				continue
			}
			m, ok := (&alignment{template, k, p, false}).measure()
			if ok {
				k.shifts, k.seenS, k.changed = append(k.shifts, m), max(k.seenS, m.toS), true
			}
			// A far car grows by a fraction of a pixel in a frame, so its template is kept until it has visibly changed.
			if !ok || m.toS-m.fromS > oldestS || m.relative.Norm() > mostChange*m.rangeM {
				delete(k.templates, p.Index)
			}
		}
	})
}

// triangulate looks for a new template in the other cameras' pictures. Their baseline ranges a track as the vehicle's travel does.
func (k *track) triangulate(t *template, pictures []Picture) {
	const leastParallaxPx, mostParallaxRad, mostZoom = 3, 0.25, 1.6
	for i := range pictures {
		p := &pictures[i]
		baseline := p.WorldFromCamera.T.Sub(t.shot.WorldFromCamera.T)
		parallaxRad, there := baseline.Cross(t.sight).Norm()/t.sight.Dot(t.sight), p.cameraFromWorld.Apply(t.sight.Sub(baseline))
		if parallaxRad*p.Camera.Fx < leastParallaxPx || parallaxRad > mostParallaxRad || there.Z < nearestM || !p.whole().Contains(p.Camera.Project(there)) ||
			math.Abs(math.Log(p.Camera.Fx/t.shot.Camera.Fx)) > math.Log(mostZoom) {
			continue
		}
		if m, ok := (&alignment{t, k, p, true}).measure(); ok {
			k.shifts, k.changed = append(k.shifts, m), true
		}
	}
}

// alignment finds the travel, in the world, that takes a template to where a later picture shows it.
type alignment struct {
	*template
	track   *track
	picture *Picture
	// across says that the picture is another camera's.
	across bool
}

// compare returns the correlation of one level's texels with the picture under a travel. It adds their equations to system, unless that is nil.
func (a *alignment) compare(i int, travel geom.Vec3, system *lsq.System) (correlation float64) {
	const greySigma, placeVariancePx2, independentShare = 3, 0.1, 0.25
	shot, level := a.picture.Shot, a.levels[i]
	offset, pitch, whole := travel.Sub(shot.WorldFromCamera.T), float64(int(1)<<level), shot.whole()
	worldFromCamera := shot.cameraFromWorld.T()
	var product, thenEnergy, nowEnergy float64
	for _, t := range a.texels[i] {
		p := shot.cameraFromWorld.Apply(t.inWorld.Add(offset))
		u, v := shot.Camera.Project(p)
		if p.Z < nearestM || !whole.Contains(u, v) {
			thenEnergy += t.grey * t.grey / 2
			continue
		}
		now := detailAt(a.picture.Image, level, u, v)
		product, thenEnergy, nowEnergy = product+t.grey*now, thenEnergy+t.grey*t.grey, nowEnergy+now*now
		if system != nil {
			x, y := t.slopeU*shot.Camera.Fx/p.Z, t.slopeV*shot.Camera.Fy/p.Z
			row := worldFromCamera.Apply(geom.V(x, y, -(x*p.X+y*p.Y)/p.Z)).Array()
			variance := greySigma*greySigma + placeVariancePx2*pitch*pitch*(t.slopeU*t.slopeU+t.slopeV*t.slopeV)
			system.Add(row[:], t.grey-now, independentShare*lsq.Cauchy((t.grey-now)*(t.grey-now)/variance)/variance)
		}
	}
	return product / math.Sqrt(thenEnergy*nowEnergy+1e-9)
}

// start returns the best of the travels that the track's uncertain velocity allows.
func (a *alignment) start() geom.Vec3 {
	const sigmas, mostSteps, doubt = 2.5, 20, 0.1
	k, to := a.track, a.picture.TimeS
	expected := k.state().base(to).Sub(k.state().base(a.shot.TimeS))
	// Only motion across the line of sight shifts the image far. A vehicle makes that along its heading.
	across := geom.V(-a.sight.Y, a.sight.X, 0).Unit()
	along := across
	if sin, cos := math.Sincos(k.free.yawRad(to)); k.takes(actor.Car) && math.Abs(across.X*cos+across.Y*sin) > 0.2 {
		along = geom.V(cos, sin, 0)
	}
	reachM := sigmas * (math.Sqrt(along.Dot(k.velocityCovariance().Apply(along))) + 0.5) * math.Abs(to-a.shot.TimeS)
	if a.across { // a wrong range looks like a shift along the baseline
		const rangeShare = 0.3
		reachM += rangeShare * a.picture.WorldFromCamera.T.Sub(a.shot.WorldFromCamera.T).Norm()
	}
	stepM := float64(int(1)<<a.levels[0]) * a.sight.Norm() / a.shot.Camera.Fx / math.Abs(along.Dot(across))
	steps := min(int(reachM/stepM), mostSteps)
	best, most := expected, math.Inf(-1)
	// Straight ahead, a car at our own speed shows it only by not growing.
	if pace := a.picture.WorldFromCamera.T.Sub(a.shot.WorldFromCamera.T); len(k.shifts) == 0 && !a.across {
		best, most = pace, a.compare(0, pace, nil)-doubt
	}
	for n := -steps; n <= steps; n++ {
		share := float64(n) / float64(max(steps, 1))
		travel := expected.Add(along.Scale(share * reachM))
		if score := a.compare(0, travel, nil) - doubt*share*share; score > most {
			best, most = travel, score
		}
	}
	return best
}

func (a *alignment) measure() (m shift, ok bool) {
	const steps, bounceMPerS = 3, 0.3
	const leastCorrelation, turnSigmaPx, mountSigmaRad = 0.7, 0.3, 0.002
	now, then := a.picture.Shot, a.shot
	start, elapsedS, radPerPx := a.start(), math.Abs(now.TimeS-then.TimeS), 1/now.Camera.Fx
	turnSigmaRad := turnSigmaPx * radPerPx
	if a.across {
		turnSigmaRad += mountSigmaRad
	}
	travel, rangeM := start, a.sight.Norm()
	var system *lsq.System
	var correlation float64
	for i := range a.levels {
		for range steps {
			system = lsq.New(3)
			correlation = a.compare(i, travel, system)
			// Loose, so that it only keeps a blank surface from running off.
			system.AddPrior(0, start.X-travel.X, 0.5+20*elapsedS)
			system.AddPrior(1, start.Y-travel.Y, 0.5+20*elapsedS)
			system.AddPrior(2, start.Z-travel.Z, bounceMPerS*elapsedS+3*rangeM*turnSigmaRad)
			x, solved := system.Solve()
			if !solved {
				return m, false
			}
			travel = travel.Add(geom.V(x[0], x[1], x[2]))
		}
	}
	covariance, ok := system.Covariance()
	if !ok || correlation < leastCorrelation {
		return m, false
	}
	cameraTravel := now.WorldFromCamera.T.Sub(then.WorldFromCamera.T)
	m = shift{fromS: then.TimeS, toS: now.TimeS, relative: travel.Sub(cameraTravel), cameraTravel: cameraTravel, base: a.base, sight: a.sight.Unit(), rangeM: rangeM}
	// The hull is not the true surface, paint reflects, and the camera's own turn is not exact.
	const shapeShare, floorMPerS, rimSigmaPx = 0.11, 0.15, 0.1
	relative, floorM := m.relative.Scale(shapeShare), math.Hypot(floorMPerS*elapsedS, turnSigmaRad*rangeM)
	// The background at its rim grows as a thing that stands does.
	rim := m.sight.Scale(rimSigmaPx * rangeM / a.sidePx)
	c := geom.Outer(relative).Add(geom.Outer(rim)).Add(geom.Diagonal(floorM*floorM + relative.Dot(relative)/9))
	xx, xy, yy := covariance.At(0, 0)+c[0].X, covariance.At(0, 1)+c[0].Y, covariance.At(1, 1)+c[1].Y
	m.axes = [2]geom.Vec3{{X: 1 / math.Sqrt(xx)}, geom.V(-xy/xx, 1, 0).Scale(1 / math.Sqrt(yy-xy*xy/xx))}
	return m, !slices.ContainsFunc(m.axes[:], func(axis geom.Vec3) bool { return math.IsNaN(axis.Norm()) })
}
