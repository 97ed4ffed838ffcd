package scene_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img/metrics"
	"gswam/core/internal/boxes"
	"gswam/core/simd/simdtest"
	"gswam/core/world/scene"
)

const periodS = 0.1

var (
	camera  = boxes.Rig.Resized(310, 94)
	carSize = geom.V(4, 1.8, 1.5)
	roomy   = scene.Limits{MemoryBytes: 64 << 20, FineShare: 0.5}
)

func draw(s *scene.Snapshot, request scene.Request) *scene.Rendering {
	request.Camera = camera
	return new(scene.Renderer).Render(s, request)
}

// staticSplatsIn counts those of the static body that lie in box, above the ground.
func staticSplatsIn(s *scene.Snapshot, box boxes.Box) (count int) {
	for _, layer := range s.Bodies[0].Layers {
		for one := range layer.Splats.All() {
			p := layer.BodyFromSet.Apply(geom.V(float64(one.Mean[0]), float64(one.Mean[1]), float64(one.Mean[2])))
			if d := p.Sub(box.Centre); p.Z > 0.2 && math.Abs(d.X) < box.Size.X/2+0.1 && math.Abs(d.Y) < box.Size.Y/2+0.1 && math.Abs(d.Z) < box.Size.Z/2+0.1 {
				count++
			}
		}
	}
	return count
}

func TestPredictsACrossingCarAndWhatItUncovers(t *testing.T) {
	const aheadS = 0.3
	velocity := geom.Vec3{Y: -5}
	world := func(s float64) []boxes.Box {
		return boxes.Road(boxes.Standing(7, 14, 4+velocity.Y*s, geom.V(1.8, 3, 1.5)))
	}
	simdtest.EachLevel(t, func(t *testing.T) {
		m, s := scene.NewMap(roomy), 0.0
		for frame := range 8 {
			s = periodS * float64(frame)
			m.Update(boxes.Observe(world(s), camera, boxes.CameraAt(3*s), s, map[uint32]geom.Vec3{7: velocity}))
		}
		request := scene.Request{WorldFromCamera: boxes.CameraAt(3 * (s + aheadS)), AheadS: aheadS, Moves: map[uint32]geom.Pose{7: geom.Translation(velocity.Scale(aheadS))}}
		got, want := draw(m.Snapshot(), request), boxes.Look(world(s+aheadS), camera, request.WorldFromCamera)
		wrongActor, wrongDepth := 0, 0
		for i, id := range want.ID {
			if got.Actor[i] != id {
				wrongActor++
			}
			if math.Abs(float64(got.Depth[i]/want.DepthM[i])-1) > 0.2 {
				wrongDepth++
			}
		}
		if psnr := metrics.PSNR(got.Colour, want.Colour); psnr < 31 || got.FilledShare > 0.003 || wrongActor > len(want.ID)/100 || wrongDepth > len(want.ID)/25 {
			t.Errorf("%.1f dB, %.2f%% filled, %d pixels with the wrong actor and %d with the wrong depth", psnr, 100*got.FilledShare, wrongActor, wrongDepth)
		}
		if request.Without = []uint32{7}; slices.Contains(draw(m.Snapshot(), request).Actor, 7) {
			t.Error("a removed actor is drawn")
		}
	})
}

func TestACarThatPullsAwayLeavesTheStaticScene(t *testing.T) {
	m, parked := scene.NewMap(roomy), boxes.Standing(1, 9, -1, carSize)
	m.Update(boxes.Observe(boxes.Road(parked), camera, boxes.CameraAt(0), 0, nil))
	before := m.Snapshot()
	for frame := 1; frame <= 12; frame++ {
		s, velocities := periodS*float64(frame), map[uint32]geom.Vec3{1: {X: 5}}
		if frame < 3 {
			velocities = nil // perception has not noticed yet
		}
		m.Update(boxes.Observe(boxes.Road(boxes.Standing(1, 9+5*s, -1, carSize)), camera, boxes.CameraAt(0), s, velocities))
	}
	if splatLuma, left := staticSplatsIn(before, parked), staticSplatsIn(m.Snapshot(), parked); splatLuma < 200 || left > 0 {
		t.Errorf("the parked car had %d static splats, and %d are left", splatLuma, left)
	}
}

func TestAnUndetectedPedestrianLeavesNoTrailAndAStillCameraAddsLittle(t *testing.T) {
	m, first, later := scene.NewMap(roomy), 0, 0
	const frames = 40
	for frame := range frames {
		s := periodS * float64(frame)
		change := m.Update(boxes.Observe(boxes.Road(boxes.Standing(1, 6, 2-1.4*s, geom.V(0.4, 0.5, 1.8))), camera, boxes.CameraAt(0), s, nil))
		if born := change.Born[0].Splats.Len; frame == 0 {
			first = born
		} else {
			later += born
		}
	}
	if trail := staticSplatsIn(m.Snapshot(), boxes.Standing(0, 6, 0, geom.V(0.4, 4.6, 1.8))); trail > 0 {
		t.Errorf("%d splats are left along the walker's way", trail)
	}
	onSurface := 0
	for _, layer := range m.Snapshot().Bodies[0].Layers {
		if layer.OnSurface() {
			onSurface += layer.Splats.Len
		}
	}
	if fused := m.Snapshot().Splats() - onSurface; later/frames > first/5 || onSurface > 3*first/2 || fused > first {
		t.Errorf("the first frame made %d splats, each later one %d, and the map has %d on its surface and %d fused", first, later/frames, onSurface, fused)
	}
}

func TestTheFusedSceneRemembersWhatHasLeftTheView(t *testing.T) {
	m := scene.NewMap(roomy)
	for frame := range 15 {
		m.Update(boxes.Observe(boxes.Road(), camera, boxes.CameraAt(float64(frame)), periodS*float64(frame), nil))
	}
	got, want := draw(m.Snapshot(), scene.Request{WorldFromCamera: boxes.CameraAt(2)}), boxes.Look(boxes.Road(), camera, boxes.CameraAt(2))
	if psnr := metrics.PSNR(got.Colour, want.Colour); psnr < 27 || got.FilledShare > 0.01 {
		t.Errorf("from 12 m back: %.1f dB, with %.1f%% filled", psnr, 100*got.FilledShare)
	}
}

func TestALongDriveStaysWithinItsBudget(t *testing.T) {
	limits, small := scene.Limits{MemoryBytes: 1 << 20, FineShare: 0.3}, camera.Resized(128, 40)
	m, evicted := scene.NewMap(limits), false
	for frame := range 120 {
		m.Update(boxes.Observe(boxes.Road(), small, boxes.CameraAt(2*float64(frame)), periodS*float64(frame), nil))
		if bytes := m.Snapshot().Bytes(); bytes > limits.MemoryBytes {
			t.Fatalf("at frame %d the map holds %d bytes", frame, bytes)
		}
		evicted = !slices.ContainsFunc(m.Snapshot().Bodies[0].Layers, func(l *scene.Layer) bool { return l.BornS < 5 })
	}
	if !evicted {
		t.Error("the start of the drive is still in memory")
	}
}

func TestPrecisionHolds100KmFromTheOrigin(t *testing.T) {
	rendering := func(start geom.Pose) *scene.Rendering {
		m := scene.NewMap(roomy)
		for frame := range 3 {
			o := boxes.Observe(boxes.Road(), camera, boxes.CameraAt(float64(frame)), 1e6+periodS*float64(frame), nil)
			o.WorldFromCamera = start.Mul(o.WorldFromCamera)
			m.Update(o)
		}
		return draw(m.Snapshot(), scene.Request{WorldFromCamera: start.Mul(boxes.CameraAt(3)), AheadS: periodS})
	}
	far := geom.Pose{R: geom.Euler(0, 0, 1), T: geom.V(8e4, -6e4, 300)}
	if psnr := metrics.PSNR(rendering(geom.Identity()).Colour, rendering(far).Colour); psnr < 55 {
		t.Errorf("the pictures agree to %.1f dB", psnr)
	}
}

func TestAResetStartsASubmapWithNoEarlierLayer(t *testing.T) {
	m := scene.NewMap(roomy)
	first := m.Update(boxes.Observe(boxes.Road(), camera, boxes.CameraAt(0), 0, nil))
	o := boxes.Observe(boxes.Road(), camera, boxes.CameraAt(50), periodS, nil)
	o.Reset = true
	change := m.Update(o)
	earlier := slices.ContainsFunc(change.Bodies[0].Layers, func(l *scene.Layer) bool { return l.BornS < periodS })
	if earlier || change.Submap == first.Submap || !slices.Equal(change.Ended, []uint64{first.Born[0].ID}) {
		t.Errorf("earlier layers are in use: %v; the submap is %d; layers %v ended, and only the surface should", earlier, change.Submap, change.Ended)
	}
}

func TestRefinementFitsTheImagesBetter(t *testing.T) {
	simdtest.EachLevel(t, func(t *testing.T) {
		psnr := func(steps int) float64 {
			m := scene.NewMap(scene.Limits{MemoryBytes: roomy.MemoryBytes, FineShare: 0.1, RefineSteps: steps})
			var o *scene.Observation
			for frame := range 2 {
				o = boxes.Observe(boxes.Road(), camera.Resized(155, 47), boxes.CameraAt(float64(frame)), periodS*float64(frame), nil)
				m.Update(o)
			}
			return metrics.PSNR(new(scene.Renderer).Render(m.Snapshot(), scene.Request{Camera: o.Camera, WorldFromCamera: o.WorldFromCamera}).Colour, o.Colour)
		}
		if seeded, refined := psnr(0), psnr(24); refined < seeded+1.5 {
			t.Errorf("%.1f dB as seeded, and %.1f refined", seeded, refined)
		}
	})
}

func TestAChangeOfExposureIsExtrapolated(t *testing.T) {
	dimmed := func(frame int) *scene.Observation {
		o := boxes.Observe(boxes.Road(), camera, boxes.CameraAt(0.5*float64(frame)), periodS*float64(frame), nil)
		for i, level := range o.Colour.Pix {
			o.Colour.Pix[i] = uint8(float64(level)*math.Exp(-0.06*float64(frame)) + 0.5)
		}
		return o
	}
	simdtest.EachLevel(t, func(t *testing.T) {
		m, next := scene.NewMap(roomy), dimmed(4)
		m.Update(dimmed(0))
		m.Update(dimmed(1))
		steady, request := *m.Snapshot(), scene.Request{WorldFromCamera: next.WorldFromCamera, AheadS: 3 * periodS}
		steady.Exposures = nil
		with, without := metrics.PSNR(draw(m.Snapshot(), request).Colour, next.Colour), metrics.PSNR(draw(&steady, request).Colour, next.Colour)
		if rate := m.Snapshot().Exposures[0].BrighteningPerS; math.Abs(rate+0.6) > 0.05 || with < without+5 {
			t.Errorf("the rate is %.2f a second, want -0.6; it takes the prediction from %.1f to %.1f dB", rate, without, with)
		}
	})
}
