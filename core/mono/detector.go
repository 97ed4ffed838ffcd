package mono

import (
	"image"
	"math"
	"slices"

	"gswam/core/actors"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/lsq"
	"gswam/core/sight"
)

// leastDepthShare bounds how well a box gives its depth, since its errors last from frame to frame.
const leastDepthShare = 0.15

// Detector finds which of a network's sightings move.
//
// Parallax cannot range a thing that moves, so depth comes from where it meets the ground and from its class's height.
// The growth and shift of its image then give its velocity. The zero value is ready to use.
type Detector struct {
	seen    []sight.Placed
	regions map[uint32]*patch // of the actors last followed
}

// See takes the present frame's sightings, before Detect, and returns them with their places.
func (d *Detector) See(scene *actors.Scene, sightings []sight.Sighting) []sight.Placed {
	const farthestHeights, side = 35, 5
	d.seen = nil
	for _, s := range sightings {
		depthM, share := rangeOf(scene, &s)
		if depthM > farthestHeights*scene.Ground.CameraHeightM {
			continue
		}
		p := sight.Placed{Sighting: s, DepthM: depthM, DepthSigmaM: share * depthM, Flat: true}
		for n := range side * side {
			p.Points = append(p.Points, scene.Rig.Ray(s.At((float64(n%side)+0.5)/side, float64(n/side)/side)).Scale(depthM))
		}
		d.seen = append(d.seen, p)
	}
	return d.seen
}

// rangeOf returns the depth of a sighting's near side, and by what share it may be wrong.
func rangeOf(scene *actors.Scene, s *sight.Sighting) (depthM, share float64) {
	const slopeSigma, modelShare = 0.01, 0.05
	depthM, share = s.DepthBySize(scene.Rig.Camera)
	down := -scene.Ground.Up.Dot(scene.Rig.Ray(s.At(0.5, 1)))
	if down <= 0 {
		return depthM, share
	}
	byGroundM, groundShare := scene.Ground.CameraHeightM/down, math.Hypot(slopeSigma/down, modelShare)
	if s.CutBelow(scene.Rig.Camera) {
		return min(depthM, byGroundM), share
	}
	gain := share * share / (share*share + groundShare*groundShare)
	return depthM * math.Pow(byGroundM/depthM, gain), share * math.Sqrt(1-gain)
}

// Expect implements actors.Detector. The expected depth is the last frame's, and so are the outlines.
func (d *Detector) Expect(_ *actors.Scene, expected []actors.Actor) []actors.Region {
	regions := make([]actors.Region, len(expected))
	for i := range expected {
		if region := d.regions[expected[i].ID]; region != nil {
			regions[i] = region
		}
	}
	return regions
}

// Detect implements actors.Detector. It also puts the movers that it follows into the scene's disparity.
func (d *Detector) Detect(scene *actors.Scene, expected []actors.Actor) (detections []actors.Detection) {
	const movingSigmas = 3
	d.regions = map[uint32]*patch{}
	for i := range d.seen {
		seen := &d.seen[i]
		pixels := d.pixelsOf(seen)
		m, ok := measure(scene, seen, pixels)
		if !ok {
			continue
		}
		detection := m.detection(scene, seen)
		sigmas := math.Sqrt(detection.Velocity.Dot(detection.VelocityCovariance.Inverse().Apply(detection.Velocity)))
		// A wrong depth makes a parked car seem to creep in every frame alike, so only what one frame shows clearly counts.
		detection.Evidence = min(max(sigmas/movingSigmas-1, 0)*2, 1)
		actor, still := d.continued(scene, seen, expected), couldStand(scene, seen, pixels)
		if actor == nil && (still || sigmas < movingSigmas) {
			continue
		}
		if still {
			detection.Evidence = 0
		}
		region := m.outline(scene, seen)
		if detection.Region = region; actor != nil {
			detection.ID, d.regions[actor.ID] = actor.ID, region
			region.each(func(x, y int) { scene.Now.Disparity.Px.Row(y)[x] = float32(scene.Rig.FocalBaseline() / seen.DepthM) })
		}
		detections = append(detections, detection)
	}
	return detections
}

// continued returns the expected actor, not yet followed in this frame, that best lines up with a sighting.
func (d *Detector) continued(scene *actors.Scene, seen *sight.Placed, expected []actors.Actor) (best *actors.Actor) {
	const depthShare = 0.35
	cameraFromWorld, least := scene.Now.WorldFromCamera.Inverse(), 1.0
	middleU, _ := seen.At(0.5, 0.5)
	for i := range expected {
		actor := &expected[i]
		p := cameraFromWorld.Apply(actor.Centre)
		if p.Z < nearestM || d.regions[actor.ID] != nil {
			continue
		}
		u, _ := scene.Rig.Project(p)
		across := (u - middleU) / (0.6*seen.Width() + 0.3*scene.Rig.Fx/p.Z)
		if miss := math.Hypot(across, (p.Z-seen.DepthM)/(depthShare*seen.DepthM+actor.SizeM.X/2)); miss < least {
			best, least = actor, miss
		}
	}
	return best
}

// motion is how an object moved since the frame before.
type motion struct {
	// back takes its points, turned to the axes of the camera before, to where that camera saw them.
	back       geom.Vec3
	turn       geom.Mat3
	covariance geom.Mat3
}

// miss returns how far the flow of pixel (x, y) is from that of a point of the object at depthM, and where that point was.
func (m *motion) miss(scene *actors.Scene, x, y int, depthM float64) (du, dv float64, was geom.Vec3) {
	was = m.turn.Apply(scene.Rig.Ray(float64(x), float64(y)).Scale(depthM)).Add(m.back)
	was.Z = max(was.Z, nearestM/5)
	u, v := scene.Rig.Project(was)
	return float64(x) + float64(scene.Flow.U.At(x, y)) - u, float64(y) + float64(scene.Flow.V.At(x, y)) - v, was
}

// pixelsOf returns a grid over the middle of a sighting, without what nearer ones hide.
func (d *Detector) pixelsOf(seen *sight.Placed) (pixels []image.Point) {
	const side = 10
	for n := range side * side {
		u, v := seen.At(0.15+0.7*(float64(n%side)+0.5)/side, 0.15+0.7*(float64(n/side)+0.5)/side)
		if seen.Covers(u, v) && !slices.ContainsFunc(d.seen, func(other sight.Placed) bool { return other.DepthM < seen.DepthM && other.Covers(u, v) }) {
			pixels = append(pixels, image.Pt(int(u), int(v)))
		}
	}
	return pixels
}

// couldStand reports whether most of a sighting's pixels flow as still points would, at depths that it could have.
func couldStand(scene *actors.Scene, seen *sight.Placed, pixels []image.Point) bool {
	const sigmas, tolerancePx, flowShare = 3.5, 0.5, 0.08
	sizeM, _ := sight.UsualSizeM(seen.Class)
	spread := 1 + sigmas*max(seen.DepthSigmaM/seen.DepthM, leastDepthShare)
	beforeFromNow, still := scene.Before.WorldFromCamera.Inverse().Mul(scene.Now.WorldFromCamera), 0
	standing := motion{back: beforeFromNow.T, turn: beforeFromNow.R.Mat3()}
	for _, p := range pixels {
		nearU, nearV, _ := standing.miss(scene, p.X, p.Y, seen.DepthM/spread)
		farU, farV, _ := standing.miss(scene, p.X, p.Y, seen.DepthM*spread+sizeM.X/2)
		alongU, alongV := nearU-farU, nearV-farV
		share := min(max((nearU*alongU+nearV*alongV)/(alongU*alongU+alongV*alongV+1e-9), 0), 1)
		if math.Hypot(nearU-share*alongU, nearV-share*alongV) < tolerancePx+flowShare*math.Hypot(alongU, alongV) {
			still++
		}
	}
	return 5*still > 2*len(pixels)
}

// measure fits a motion to the flow of a sighting's pixels.
func measure(scene *actors.Scene, seen *sight.Placed, pixels []image.Point) (m motion, ok bool) {
	const leastPixels, flowSigmaPx, independentShare = 20, 0.4, 0.12
	if len(pixels) < leastPixels || seen.CutBelow(scene.Rig.Camera) && seen.Width() < seen.Height() {
		return m, false
	}
	m.turn = scene.Before.WorldFromCamera.R.Inverse().Mul(scene.Now.WorldFromCamera.R).Mat3()
	var system *lsq.System
	for _, tolerancePx := range []float64{100, 8, 3, 1, flowSigmaPx, flowSigmaPx} {
		system = lsq.New(3)
		for _, p := range pixels {
			du, dv, was := m.miss(scene, p.X, p.Y, seen.DepthM)
			weight := lsq.Cauchy((du*du+dv*dv)/(tolerancePx*tolerancePx)) * independentShare / (flowSigmaPx * flowSigmaPx)
			fx, fy := scene.Rig.Fx/was.Z, scene.Rig.Fy/was.Z
			system.Add([]float64{fx, 0, -fx * was.X / was.Z}, du, weight)
			system.Add([]float64{0, fy, -fy * was.Y / was.Z}, dv, weight)
		}
		x, solved := system.Solve()
		if !solved {
			return m, false
		}
		m.back = m.back.Add(geom.V(x[0], x[1], x[2]))
	}
	covariance, ok := system.Covariance()
	for i := range m.covariance {
		m.covariance[i] = geom.V(covariance.At(i, 0), covariance.At(i, 1), covariance.At(i, 2))
	}
	return m, ok
}

func (m *motion) detection(scene *actors.Scene, seen *sight.Placed) actors.Detection {
	const floorMPerS = 0.25
	now, before, perS := scene.Now.WorldFromCamera, scene.Before.WorldFromCamera, 1/scene.ElapsedS
	var detection actors.Detection
	for _, p := range seen.Points {
		detection.Points = append(detection.Points, now.Apply(p))
	}
	detection.GroundZ = now.Apply(scene.Rig.Ray(seen.At(0.5, 1)).Scale(seen.DepthM)).Z

	// Its motion past the camera is known only up to its depth.
	passing, turn := before.R.Apply(m.back).Scale(-perS), before.R.Mat3().Scale(perS)
	detection.Velocity = now.T.Sub(before.T).Scale(perS).Add(passing)
	up := now.R.Apply(scene.Ground.Up)
	detection.Velocity = detection.Velocity.Sub(up.Scale(up.Dot(detection.Velocity)))
	detection.VelocityCovariance = turn.Mul(m.covariance).Mul(turn.T()).
		Add(geom.Outer(passing.Scale(max(seen.DepthSigmaM/seen.DepthM, leastDepthShare)))).Add(geom.Diagonal(floorMPerS * floorMPerS))
	return detection
}

// outline returns the pixels of a sighting that move with the object.
func (m *motion) outline(scene *actors.Scene, seen *sight.Placed) *patch {
	const tolerancePx = 1.5
	p := &patch{bounds: image.Rect(int(seen.Left), int(seen.Top), int(seen.Right)+1, int(seen.Bottom)+1)}
	for y := p.bounds.Min.Y; y < p.bounds.Max.Y; y++ {
		for x := p.bounds.Min.X; x < p.bounds.Max.X; x++ {
			du, dv, _ := m.miss(scene, x, y, seen.DepthM)
			p.inside = append(p.inside, du*du+dv*dv < tolerancePx*tolerancePx && seen.Covers(float64(x), float64(y)))
		}
	}
	return p
}

// patch is an actors.Region made of single pixels.
type patch struct {
	bounds image.Rectangle
	inside []bool
}

func (p *patch) each(visit func(x, y int)) {
	for i, inside := range p.inside {
		if inside {
			visit(p.bounds.Min.X+i%p.bounds.Dx(), p.bounds.Min.Y+i/p.bounds.Dx())
		}
	}
}

// Paint implements actors.Region.
func (p *patch) Paint(owners *img.Grid[int32], owner int32) image.Rectangle {
	p.each(func(x, y int) { owners.Row(y)[x] = owner })
	return p.bounds
}
