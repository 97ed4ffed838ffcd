package world_test

import (
	"math"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img/metrics"
	"gswam/core/world"
	"gswam/core/world/scene"
	"gswam/offline/street"
)

// drive is a rig on the generated street, with faultless perception.
type drive struct {
	*street.Street
	rig []scene.RigCamera
	// laneM moves the vehicle to the left of its usual path.
	laneM float64
	// lateS delays the stamps, as on a later pass, and odomFromStreet is the frame that the poses are given in.
	lateS          float64
	odomFromStreet geom.Pose
	gain           float64 // of the light
}

// facing returns a camera that is turned to the left of the reference camera.
func facing(name string, yawDegrees, offsetS float64) scene.RigCamera {
	return scene.RigCamera{
		Name: name, OffsetS: offsetS, Camera: geom.Camera{Width: 240, Height: 128, Fx: 160, Fy: 160, Cx: 119.5, Cy: 63.5},
		ReferenceFromCamera: geom.Pose{R: geom.Rotation(geom.Vec3{Y: -yawDegrees * math.Pi / 180})},
	}
}

func newDrive(traffic []street.RoadUser, rig ...scene.RigCamera) *drive {
	return &drive{Street: street.New(street.Options{Seed: 1, Width: 8, Height: 8, Staged: traffic}), rig: rig, odomFromStreet: geom.Identity(), gain: 1}
}

func (d *drive) pose(stampS float64) geom.Pose {
	return geom.Translation(geom.Vec3{Y: d.laneM}).Mul(d.WorldFromCamera(stampS))
}

func (d *drive) shoot(camera, frame int) street.Frame {
	c := d.rig[camera]
	stampS := float64(frame)*street.PeriodS + c.OffsetS
	shot := d.Shoot(geom.Rig{Camera: c.Camera}, d.pose(stampS).Mul(c.ReferenceFromCamera), stampS, frame)
	for i, level := range shot.Left.Pix {
		shot.Left.Pix[i] = uint8(min(d.gain*float64(level), 255))
	}
	return shot
}

func (d *drive) observe(frame int) (views []*scene.Observation) {
	var actors []scene.Actor
	for i, c := range d.rig {
		shot, pixels := d.shoot(i, frame), c.Camera.Width*c.Camera.Height
		for _, a := range shot.Actors {
			if i == 0 {
				actors = append(actors, scene.Actor{ID: a.ID, Pose: a.Pose, Twist: geom.Twist{Linear: a.Pose.R.Inverse().Apply(a.Velocity)}})
			}
		}
		o := &scene.Observation{
			StampS: d.lateS + float64(frame)*street.PeriodS, Name: c.Name, Camera: c.Camera, ReferenceFromCamera: c.ReferenceFromCamera, OffsetS: c.OffsetS,
			WorldFromCamera: d.odomFromStreet.Mul(shot.WorldFromCamera), Colour: shot.Left, Actors: actors,
			InverseDepth: make([]float32, pixels), InstanceID: make([]uint8, pixels), Measured: slices.Repeat([]uint8{1}, pixels),
			ResidualU: make([]float32, pixels), ResidualV: make([]float32, pixels), FlowSigma: make([]float32, pixels),
		}
		for at, id := range shot.ActorID {
			o.InverseDepth[at] = 1 / shot.DepthM[at]
			o.InstanceID[at] = uint8(1 + slices.IndexFunc(actors, func(a scene.Actor) bool { return a.ID == id }))
		}
		views = append(views, o)
	}
	return views
}

// forecast predicts the true motion after a frame.
func (d *drive) forecast(w *world.World, o *scene.Observation) *world.Forecast {
	p := &scene.Prediction{Camera: o.Camera, Others: d.rig[1:], FramePeriodS: street.PeriodS}
	for n := range 12 {
		aheadS := float64(n) * street.PeriodS
		p.CameraTrajectory = append(p.CameraTrajectory, geom.Waypoint{TimeS: aheadS, Pose: d.odomFromStreet.Mul(d.pose(o.StampS - d.lateS + aheadS))})
	}
	for _, a := range o.Actors {
		p.Actors = append(p.Actors, scene.ActorTrajectory{ID: a.ID, Trajectory: geom.Trajectory{{Pose: a.Pose}, {TimeS: 1, Pose: a.Pose.Mul(a.Twist.Exp())}}})
	}
	return w.Forecast(o, p)
}

// run adds frames, after edit has seen each, and returns the last one's forecast.
func (d *drive) run(w *world.World, first, end int, edit func([]*scene.Observation)) (f *world.Forecast) {
	for frame := first; frame < end; frame++ {
		views := d.observe(frame)
		if edit != nil {
			edit(views)
		}
		if w.Admit(views[0]) {
			w.Update(views...)
		}
		f = d.forecast(w, views[0])
	}
	return f
}

func TestASideCamerasFutureIsDrawnFromWhatTheFrontOneSaw(t *testing.T) {
	const frames, horizon = 8, 5
	d := newDrive([]street.RoadUser{}, facing("front", 0, 0), facing("left", 60, 0.04))
	truth := d.shoot(1, frames-1+horizon).Left
	together := d.run(world.New(limits, nil, nil), 0, frames, nil).PredictedFor(1, horizon)
	alone := d.run(world.New(limits, nil, nil), 0, frames, func(views []*scene.Observation) { views[0].Colour = nil }).PredictedFor(1, horizon)
	with, without := metrics.PSNR(together.Colour, truth), metrics.PSNR(alone.Colour, truth)
	if with < without+1 || together.FilledShare > alone.FilledShare/2 {
		t.Errorf("with the front camera %.1f dB and %.3f filled; without it %.1f dB and %.3f", with, together.FilledShare, without, alone.FilledShare)
	}
}

func TestCamerasInTurnDoNotReseedEachOther(t *testing.T) {
	d, w := newDrive([]street.RoadUser{}, facing("front", 0, 0), facing("left", 40, 0)), world.New(limits, nil, nil)
	born := func(frame int) (count int) {
		views := d.observe(0)
		views[frame%2].Colour = nil
		for _, o := range views {
			o.StampS = float64(frame) * street.PeriodS
		}
		for _, layer := range w.Update(views...).Born {
			if layer.OnSurface() {
				count += layer.Splats.Len
			}
		}
		return count
	}
	if first, later := born(0)+born(1), born(2)+born(3); later > first/10 {
		t.Errorf("a standing rig made %d splats, and then %d more", first, later)
	}
}

func TestAnActorKeepsItsSplatsFromOneCameraToTheNext(t *testing.T) {
	const frames, horizon = 4, 4
	oncoming := street.RoadUser{Kind: street.Car, StartM: geom.V(16, 3, 0), VelocityMPerS: geom.Vec3{X: -6}, YawRad: math.Pi}
	d := newDrive([]street.RoadUser{oncoming}, facing("front", 0, 0), facing("left", 70, 0.05))
	if slices.Contains(d.shoot(1, frames-1).ActorID, 1) {
		t.Fatal("the left camera has seen the car already")
	}
	drawn := d.run(world.New(limits, nil, nil), 0, frames, nil).PredictedFor(1, horizon)
	pixels, found := 0, 0
	for at, id := range d.shoot(1, frames-1+horizon).ActorID {
		if id == 1 {
			pixels++
			found += int(min(drawn.Actor[at], 1))
		}
	}
	if pixels < 500 || found < pixels*6/10 {
		t.Errorf("the car is drawn in %d of its %d pixels", found, pixels)
	}
}
