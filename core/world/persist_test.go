package world_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/img/metrics"
	"gswam/core/internal/boxes"
	"gswam/core/raster"
	"gswam/core/world"
	"gswam/core/world/fusion"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
	"gswam/offline/street"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// emptyStreet is a drive with one camera and no traffic.
func emptyStreet() *drive {
	front := facing("", 0, 0)
	front.Camera = geom.Camera{Width: 400, Height: 130, Fx: 232, Fy: 232, Cx: 199.5, Cy: 60}
	return newDrive([]street.RoadUser{}, front)
}

// fused returns the static scene's fused splats as a camera sees them, and their number.
func fused(s *scene.Snapshot, worldFromCamera geom.Pose) (groups []raster.Group, count int) {
	for _, l := range s.Bodies[0].Layers {
		if !l.OnSurface() {
			groups = append(groups, raster.Group{Splats: l.Splats, CameraFromSet: worldFromCamera.Inverse().Mul(s.Bodies[0].WorldFromBody).Mul(l.BodyFromSet)})
			count += l.Splats.Len
		}
	}
	return groups, count
}

func TestAnyViewerDrawsTheFusedSceneWithoutHolesAndWithTheSkyFarAway(t *testing.T) {
	d := emptyStreet()
	f := d.run(world.New(limits, nil, nil), 0, 16, func(views []*scene.Observation) {
		for i, perM := range views[0].InverseDepth {
			if perM == 0 {
				views[0].InverseDepth[i] = 0.05 // stereo guesses the sky's depth
			}
		}
	})
	d.laneM = 0.3
	truth, c := d.shoot(0, 7), d.rig[0].Camera
	groups, _ := fused(f.Snapshot, truth.WorldFromCamera)
	drawn := raster.NewImage(c)
	new(raster.Renderer).Draw(drawn, raster.NewView(c), groups)
	var holes, sky, farSky, farSolid int
	for i, alpha := range drawn.Alpha.Packed() {
		far := drawn.DepthM.At(i%c.Width, i/c.Width) > fusion.SkyM/2
		switch {
		case alpha < 0.5:
			holes++
		case !math.IsInf(float64(truth.DepthM[i]), 1) && far:
			farSolid++
		case far:
			sky, farSky = sky+1, farSky+1
		case math.IsInf(float64(truth.DepthM[i]), 1):
			sky++
		}
	}
	pixels := c.Width * c.Height
	if psnr := metrics.PSNR(drawn.RGB(), truth.Left); psnr < 24 || holes > pixels/200 || farSky < sky*7/10 || farSolid > pixels/100 {
		t.Errorf("%.1f dB, with %d holes; %d of the sky's %d pixels are far, and %d others", psnr, holes, farSky, sky, farSolid)
	}
}

func TestASecondLapAddsLittleAndPredictsBetter(t *testing.T) {
	if testing.Short() {
		t.Skip("a long drive")
	}
	const frames, horizon = 30, 10
	d, w := emptyStreet(), world.New(limits, nil, nil)
	lap := func() (psnr float64, splats int) {
		var forecasts []*world.Forecast
		for frame := range frames {
			var seen *img.RGB
			f := d.run(w, frame, frame+1, func(views []*scene.Observation) { seen = views[0].Colour })
			if forecasts = append(forecasts, f); frame >= horizon {
				psnr += metrics.PSNR(forecasts[frame-horizon].Predicted(horizon).Colour, seen) / (frames - horizon)
			}
			_, splats = fused(f.Snapshot, geom.Identity())
		}
		return psnr, splats
	}
	firstDB, firstSplats := lap()
	d.laneM, d.lateS, d.gain = 2.5, 100, 0.75
	secondDB, secondSplats := lap()
	// The same lap without the first is the fair comparison, since dimmer images have smaller errors.
	w = world.New(limits, nil, nil)
	aloneDB, _ := lap()
	t.Logf("the first lap has %.2f dB and %d splats, and the second %.2f dB and %d; alone it has %.2f dB", firstDB, firstSplats, secondDB, secondSplats, aloneDB)
	if secondDB < aloneDB+0.4 || secondSplats > firstSplats*12/10 {
		t.Error("the second lap should gain from the first, and add under 20% more splats")
	}
}

// save records frames of a drive, and returns the map opened.
func (d *drive) save(t *testing.T, frames int) *mapfile.Map {
	path, w := filepath.Join(t.TempDir(), "map.gswam"), world.New(limits, nil, nil)
	writer := must(mapfile.Create(path))
	for frame := range frames {
		views := d.observe(frame)
		w.Admit(views[0])
		change := w.Update(views...)
		must(0, writer.Add(mapfile.Entry{Number: frame, StampS: change.StampS, Change: change, Prediction: d.forecast(w, views[0]).Prediction}))
	}
	must(0, writer.Close())
	saved := must(mapfile.Open(path))
	t.Cleanup(func() { saved.Close() })
	return saved
}

func expectPose(t *testing.T, got, want geom.Pose) {
	t.Helper()
	if miss := want.Inverse().Mul(got); miss.T.Norm() > 0.15 || miss.R.Vector().Norm() > 0.01 {
		t.Errorf("the pose is off by %.2f m and %.3f rad", miss.T.Norm(), miss.R.Vector().Norm())
	}
}

var elsewhere = geom.Pose{R: geom.Euler(0, 0, 2), T: geom.V(300, -50, 0)}

func TestTheVehicleFindsItsPlaceInASavedMapAndInNoOther(t *testing.T) {
	d := emptyStreet()
	saved := d.save(t, 20)
	start := func() *world.World {
		w := world.New(limits, nil, nil)
		w.StartIn(must(saved.Saved()))
		return w
	}
	d.laneM, d.gain, d.odomFromStreet = 0.7, 0.8, elsewhere
	f := d.run(start(), 7, 12, nil)
	if f.Location != world.Located {
		t.Fatal("the place is not found")
	}
	expectPose(t, f.Snapshot.MapFromWorld().Mul(f.Prediction.CameraTrajectory.At(0)), d.pose(11*street.PeriodS))
	if behind := f.Render(scene.Request{Camera: d.rig[0].Camera, WorldFromCamera: elsewhere.Mul(d.pose(0))}); behind.FilledShare > 0.05 {
		t.Errorf("of what only the saved map has seen, %.2f is missing", behind.FilledShare)
	}

	d.Street = street.New(street.Options{Seed: 2, Width: 8, Height: 8, Staged: []street.RoadUser{}})
	if f := d.run(start(), 0, 12, nil); f.Location != world.Searching {
		t.Error("another street is taken for the saved one")
	}
}

func TestLostTrackingErasesNothingAndTheSubmapsJoinAgain(t *testing.T) {
	d, w := emptyStreet(), world.New(limits, nil, nil)
	before := d.run(w, 0, 12, nil).Snapshot
	d.odomFromStreet, d.lateS = elsewhere, 5
	newEpoch := func(views []*scene.Observation) { views[0].Epoch = 1 }
	if lost := d.run(w, 8, 9, newEpoch).Snapshot; lost.Submap == before.Submap {
		t.Fatal("no submap starts")
	}
	f := d.run(w, 9, 14, newEpoch)
	if f.Snapshot.Submap != before.Submap || !slices.ContainsFunc(f.Snapshot.Bodies[0].Layers, func(l *scene.Layer) bool { return l.BornS == 0 }) {
		t.Fatal("the first submap has not come back")
	}
	expectPose(t, f.Snapshot.MapFromWorld().Mul(f.Prediction.CameraTrajectory.At(0)), d.pose(13*street.PeriodS))
}

func TestWhatLeavesMemoryGoesToDiskAndReturns(t *testing.T) {
	const budgetBytes, lengthM, stepM = 2 << 20, 150, 3
	path, c := filepath.Join(t.TempDir(), "map.gswam"), camera.Resized(128, 40)
	w, writer := world.New(scene.Limits{MemoryBytes: budgetBytes, FineShare: 0.3}, nil, nil), must(mapfile.Create(path))
	w.ArchiveWith(writer.Archive)
	hasTheStart := func() bool {
		return slices.ContainsFunc(w.Snapshot().Bodies[0].Layers, func(l *scene.Layer) bool { return l.BornS < 0.2 })
	}
	for frame := range 2 * lengthM / stepM {
		o := boxes.Observe(boxes.Road(), c, boxes.CameraAt(lengthM-math.Abs(float64(stepM*frame-lengthM))), 0.1*float64(frame), nil)
		change := w.Update(o)
		must(0, change.Failure)
		must(0, writer.Add(mapfile.Entry{StampS: o.StampS, Change: change, Prediction: &scene.Prediction{Camera: c, CameraTrajectory: geom.Trajectory{{Pose: o.WorldFromCamera}}}}))
		if change.Bytes() > budgetBytes || stepM*frame == lengthM && hasTheStart() {
			t.Fatalf("at frame %d the map holds %d bytes; the start is in memory: %v", frame, change.Bytes(), hasTheStart())
		}
	}
	must(0, writer.Close())
	if !hasTheStart() {
		t.Error("the start has not returned")
	}
}

func TestACarThatHasPassedIsDrawnFromEverySideSeen(t *testing.T) {
	const frames = 26
	overtaking := street.RoadUser{Kind: street.Car, StartM: geom.V(-9, 3.5, 0), VelocityMPerS: geom.Vec3{X: 15}}
	d := newDrive([]street.RoadUser{overtaking}, facing("front", 0, 0), facing("left", 75, 0), facing("back", 150, 0))
	f := d.run(world.New(limits, nil, nil), 0, frames, nil)
	// From ahead of the car, where no camera is any more.
	car := f.Prediction.Actors[0].Trajectory.At(0)
	request := f.Request(0, 0)
	request.OffPath, request.WorldFromCamera = true, car.Mul(geom.Pose{R: geom.Euler(0, 0.1, 2.6), T: geom.V(6, -3.5, 0.8)}).Mul(geom.BodyFromOptical())
	drawn, truth := f.Render(request), d.Shoot(geom.Rig{Camera: request.Camera}, request.WorldFromCamera, (frames-1)*street.PeriodS, 0)
	var pixels, right int
	for at, id := range truth.ActorID {
		if id == 1 {
			pixels++
		}
		if id == 1 && drawn.Actor[at] == 1 && math.Abs(float64(drawn.Depth[at]-truth.DepthM[at])) < 0.5 {
			right++
		}
	}
	if pixels < 1000 || right < pixels*8/10 {
		t.Errorf("%d of the car's %d pixels show it at the right depth", right, pixels)
	}
}

func TestAnUnwatchedCameraIsDrawnOnDemandAsWellAsAWatchedOne(t *testing.T) {
	d := newDrive(nil, facing("front", 0, 0), facing("left", 60, 0.04))
	watched := d.run(world.New(limits, nil, nil), 0, 3, nil)
	unwatched := d.run(world.New(limits, nil, nil), 0, 3, func(views []*scene.Observation) { views[0].Unwatched, views[1].Unwatched = true, true })
	if slices.ContainsFunc(unwatched.Snapshot.Bodies[0].Layers, (*scene.Layer).OnSurface) {
		t.Error("a surface was made")
	}
	truth := d.shoot(1, 3).Left
	if got, want := metrics.PSNR(unwatched.PredictedFor(1, 1).Colour, truth), metrics.PSNR(watched.PredictedFor(1, 1).Colour, truth); got < want-1.5 {
		t.Errorf("%.1f dB, and %.1f when watched", got, want)
	}
}

func TestTheFileKeepsEveryCamera(t *testing.T) {
	d := newDrive(nil, facing("front", 0, 0), facing("left", 60, 0.04))
	saved := d.save(t, 3)
	if cameras := saved.Frames()[2].Cameras; !slices.Equal(cameras[1:], d.rig[1:]) {
		t.Errorf("the cameras are %v", cameras)
	}
	for camera := range d.rig {
		if psnr := metrics.PSNR(must(saved.DrawCamera(2, camera)).Colour, d.shoot(camera, 2).Left); psnr < 28 {
			t.Errorf("camera %d is within %.1f dB", camera, psnr)
		}
	}
}
