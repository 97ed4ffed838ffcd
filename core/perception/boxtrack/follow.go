package boxtrack

import (
	"cmp"
	"math"
	"slices"

	"gswam/core/actor"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/internal/lsq"
	"gswam/internal/parallel"
)

// Step is two consecutive images of one camera.
type Step struct {
	Current, Previous           *Shot
	CurrentImage, PreviousImage *img.Frame
	// Hidden is as in a Search.
	Hidden func(u, v float64) bool
}

// Follow measures how each track in view has moved, by aligning its texture. That gives a velocity
// far sooner than outlines do, and carries a track between a detector's visits.
func (t *Tracker) Follow(steps ...Step) {
	const leastSidePx, longestS = 7, 1
	type followed struct {
		*track
		shift
	}
	found := make([][]followed, len(steps))
	parallel.For(len(steps), func(_, camera int) {
		step := &steps[camera]
		views := t.views(step.Current, step.Current.whole())
		for i := range views {
			v := &views[i]
			if min(v.visible.Height(), 2*v.visible.Width()) < leastSidePx || step.Current.TimeS-v.track.detectedS > longestS {
				continue
			}
			if m, ok := follow(step, v, views[:i]); ok {
				found[camera] = append(found[camera], followed{v.track, m})
			}
		}
	})
	for _, f := range slices.Concat(found...) {
		f.shifts, f.seenS, f.changed = append(f.shifts, f.shift), max(f.seenS, f.toS), true
	}
}

func follow(step *Step, v *trackView, nearer []trackView) (shift, bool) {
	if a := newAlignment(step, v, nearer); a != nil {
		return a.measure()
	}
	return shift{}, false
}

// texel is a point on a track's surface, with the current image about it at one level of the pyramid.
type texel struct {
	inPrevious           geom.Vec3 // in the previous camera's frame, had it stood still
	grey, slopeU, slopeV float64
}

// alignment finds the travel, in the world, that takes a track's texels to where the previous image shows them.
type alignment struct {
	step   *Step
	view   *trackView
	levels []int     // from coarse to fine
	texels [][]texel // for each
	middle geom.Vec3 // of them, in the current camera's frame
}

func newAlignment(step *Step, v *trackView, nearer []trackView) *alignment {
	const side, leastTexels, mostTexels, coarsestPx = 12, 14, 64, 9
	type sample struct {
		u, v float64
		at   geom.Vec3
	}
	// The rim may be background. A person is solid only from the shoulders to the hips.
	core := v.bounds()
	core.Left, core.Top = v.bounds().At(0.1, 0.12)
	core.Right, core.Bottom = v.bounds().At(0.9, 0.88)
	if !v.track.takes(actor.Car) {
		core.Left, core.Top = v.bounds().At(0.2, 0.05)
		core.Right, core.Bottom = v.bounds().At(0.8, 0.6)
	}
	if core = core.Intersect(v.visible); core.Area() == 0 {
		return nil
	}
	var samples []sample
	a, solid := &alignment{step: step, view: v}, v.solid()
	for n := range side * side {
		u, w := core.At((float64(n%side)+0.5)/side, (float64(n/side)+0.5)/side)
		ray := step.Current.Camera.Ray(u, w)
		inverseDepth := solid.inverseDepth(ray)
		if inverseDepth > 0 && (step.Hidden == nil || !step.Hidden(u, w)) && !slices.ContainsFunc(nearer, func(o trackView) bool { return o.visible.Contains(u, w) }) {
			samples, a.middle = append(samples, sample{u, w, ray.Scale(1 / inverseDepth)}), a.middle.Add(ray.Scale(1/inverseDepth))
		}
	}
	if len(samples) < 2*leastTexels {
		return nil
	}
	a.middle = a.middle.Scale(1 / float64(len(samples)))
	coarsest := min(max(int(math.Log2(math.Sqrt(core.Area())/coarsestPx)), 1), img.Levels-2)
	previousFromCurrent := step.Previous.WorldFromCamera.Inverse().Mul(step.Current.WorldFromCamera)
	for level := coarsest; level >= max(coarsest-2, 0); level-- {
		texture, pitch := &step.CurrentImage.Texture[level], float64(int(1)<<level)
		texels := make([]texel, len(samples))
		for i, s := range samples {
			grey := func(du, dv float64) float64 { return sampleLevel(texture, level, s.u+du*pitch, s.v+dv*pitch) }
			texels[i] = texel{previousFromCurrent.Apply(s.at), grey(0, 0), (grey(1, 0) - grey(-1, 0)) / (2 * pitch), (grey(0, 1) - grey(0, -1)) / (2 * pitch)}
		}
		steepness := func(t *texel) float64 { return 2*math.Abs(t.slopeU) + math.Abs(t.slopeV) } // road users move sideways
		slices.SortStableFunc(texels, func(a, b texel) int { return cmp.Compare(steepness(&b), steepness(&a)) })
		a.levels, a.texels = append(a.levels, level), append(a.texels, texels[:min(mostTexels, 2*len(texels)/3)])
	}
	return a
}

func sampleLevel(texture *img.Texture, level int, u, v float64) float64 {
	perPx := 1 / float64(int(1)<<level)
	return float64(texture.Sample(float32((u+0.5)*perPx-0.5), float32((v+0.5)*perPx-0.5)))
}

// compare returns the correlation of one level's texels with the previous image under a travel. It adds their equations to system, unless that is nil.
func (a *alignment) compare(i int, travel geom.Vec3, system *lsq.System) (correlation float64) {
	const greySigma, placeVariancePx2, independentShare = 3, 0.1, 0.25
	shot, level := a.step.Previous, a.levels[i]
	back, pitch := shot.cameraFromWorld.Apply(travel), float64(int(1)<<level)
	var product, current, previous float64
	for _, t := range a.texels[i] {
		p := t.inPrevious.Sub(back)
		u, v := shot.Camera.Project(p)
		now := t.grey - img.MeanDetail
		if p.Z < nearestM || !shot.whole().Contains(u, v) {
			current += now * now / 2
			continue
		}
		was := sampleLevel(&a.step.PreviousImage.Texture[level], level, u, v) - img.MeanDetail
		product, current, previous = product+now*was, current+now*now, previous+was*was
		if system != nil {
			x, y := t.slopeU*shot.Camera.Fx/p.Z, t.slopeV*shot.Camera.Fy/p.Z
			row := shot.WorldFromCamera.R.Apply(geom.V(-x, -y, (x*p.X+y*p.Y)/p.Z)).Array()
			variance := greySigma*greySigma + placeVariancePx2*pitch*pitch*(t.slopeU*t.slopeU+t.slopeV*t.slopeV)
			system.Add(row[:], now-was, independentShare*lsq.Cauchy((now-was)*(now-was)/variance)/variance)
		}
	}
	return product / math.Sqrt(current*previous+1e-9)
}

// start returns the best of the travels that the track's uncertain velocity allows.
func (a *alignment) start() geom.Vec3 {
	const sigmas, mostSteps, doubt = 2.5, 20, 0.1
	k, from, to := a.view.track, a.step.Previous.TimeS, a.step.Current.TimeS
	expected := k.state().base(to).Sub(k.state().base(from))
	if k.covariance == nil {
		return expected
	}
	// Only motion across the line of sight shifts the image far. A vehicle makes that along its heading.
	sight := a.step.Current.WorldFromCamera.R.Apply(a.middle)
	across := geom.V(-sight.Y, sight.X, 0).Unit()
	along := across
	if sin, cos := math.Sincos(k.free.yawRad(to)); k.takes(actor.Car) && math.Abs(across.X*cos+across.Y*sin) > 0.2 {
		along = geom.V(cos, sin, 0)
	}
	c := k.covariance
	variance := along.X*along.X*c.At(velocityX, velocityX) + 2*along.X*along.Y*c.At(velocityX, velocityY) + along.Y*along.Y*c.At(velocityY, velocityY)
	reachM := sigmas * (math.Sqrt(variance) + 0.5) * (to - from)
	stepM := float64(int(1)<<a.levels[0]) * a.middle.Z / a.step.Current.Camera.Fx / math.Abs(along.Dot(across))
	steps := min(int(reachM/stepM), mostSteps)
	best, most := expected, math.Inf(-1)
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
	now, before := a.step.Current, a.step.Previous
	start, elapsedS := a.start(), now.TimeS-before.TimeS
	travel := start
	var system *lsq.System
	var correlation float64
	for i := range a.levels {
		for range steps {
			system = lsq.New(3)
			correlation = a.compare(i, travel, system)
			// Loose, so that it only keeps a blank surface from running off.
			system.AddPrior(0, start.X-travel.X, 20*elapsedS)
			system.AddPrior(1, start.Y-travel.Y, 20*elapsedS)
			system.AddPrior(2, start.Z-travel.Z, bounceMPerS*elapsedS+a.middle.Z/now.Camera.Fy)
			x, solved := system.Solve()
			if !solved {
				return m, false
			}
			travel = travel.Add(geom.V(x[0], x[1], x[2]))
		}
	}
	covariance, ok := system.Covariance()
	if !ok || correlation < 0.7 {
		return m, false
	}
	cameraTravel, sight := now.WorldFromCamera.T.Sub(before.WorldFromCamera.T), now.WorldFromCamera.R.Apply(a.middle)
	m = shift{
		fromS: before.TimeS, toS: now.TimeS, relative: travel.Sub(cameraTravel), cameraTravel: cameraTravel,
		base: a.view.state.base(now.TimeS), sight: sight.Unit(), rangeM: sight.Norm(),
	}
	// The hull is not the true surface, paint reflects, and the camera's own turn is not exact.
	relative, floorM := m.relative.Scale(0.08), math.Hypot(0.15*elapsedS, 0.15*m.rangeM/now.Camera.Fx)
	floorM = math.Hypot(floorM, relative.Norm()/3)
	xx, xy, yy := covariance.At(0, 0)+relative.X*relative.X+floorM*floorM, covariance.At(0, 1)+relative.X*relative.Y, covariance.At(1, 1)+relative.Y*relative.Y+floorM*floorM
	m.axes = [2]geom.Vec3{{X: 1 / math.Sqrt(xx)}, geom.V(-xy/xx, 1, 0).Scale(1 / math.Sqrt(yy-xy*xy/xx))}
	return m, true
}
