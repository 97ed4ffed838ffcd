package perception_test

import (
	"math"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/internal/boxes"
	"gswam/core/perception"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
)

const handHeldPeriodS = 1.0 / 30

var (
	handHeldCamera = geom.Camera{Width: 320, Height: 240, Fx: 260, Fy: 260, Cx: 159.5, Cy: 119.5}
	handHeldRig    = geom.Rig{Camera: handHeldCamera, BaselineM: 0.12}
	table          = boxes.Box{Centre: geom.V(0.9, 0, 0.725), Size: geom.V(1.2, 1.1, 0.05)}
)

// room returns the inside of a room of 5 by 4 by 2.6 m about the origin, with furniture.
func room(furniture ...boxes.Box) []boxes.Box {
	shell := []boxes.Box{{Centre: geom.V(0, 0, -0.5), Size: geom.V(9, 9, 1)}, {Centre: geom.V(0, 0, 3.1), Size: geom.V(9, 9, 1)}}
	for _, sign := range []float64{-1, 1} {
		shell = append(shell, boxes.Standing(0, 3*sign, 0, geom.V(1, 9, 3)), boxes.Standing(0, 0, 2.5*sign, geom.V(9, 1, 3)))
	}
	return append(shell, furniture...)
}

// held returns the pose of a camera at a place. A positive pitch looks down.
func held(at geom.Vec3, rollRad, pitchRad, yawRad float64) geom.Pose {
	return geom.Pose{R: geom.Euler(rollRad, pitchRad, yawRad), T: at}.Mul(geom.BodyFromOptical())
}

func upIn(worldFromCamera geom.Pose) geom.Vec3 {
	return worldFromCamera.R.Inverse().Apply(geom.Vec3{Z: 1})
}

// expose returns a frame whose rows are read over readoutS, the middle one at stampS. The depth has the steps of structured light.
func expose(world []boxes.Box, path func(s float64) geom.Pose, stampS, readoutS float64) (in perception.Input, right *img.RGB) {
	const stepsPerInverseM = 350
	c := handHeldCamera
	in = perception.Input{Left: img.NewRGB(c.Width, c.Height), DepthM: img.NewPlane(c.Width, c.Height), ElapsedS: handHeldPeriodS}
	right = img.NewRGB(c.Width, c.Height)
	for y := range c.Height {
		row := handHeldRig
		row.Height, row.Cy = 1, c.Cy-float64(y)
		leftRow, rightRow := boxes.Pair(world, row, path(stampS-readoutS*row.Cy/float64(c.Height)))
		copy(in.Left.Row(y), leftRow.Colour.Pix)
		copy(right.Row(y), rightRow.Colour.Pix)
		for x, depthM := range leftRow.DepthM {
			in.DepthM.Row(y)[x] = float32(stepsPerInverseM / math.Round(stepsPerInverseM/float64(depthM)))
		}
	}
	return in, right
}

func exposeStill(world []boxes.Box, worldFromCamera geom.Pose) perception.Input {
	in, _ := expose(world, func(float64) geom.Pose { return worldFromCamera }, 0, 0)
	return in
}

func TestFollowsAHandHeldCameraWithARollingShutter(t *testing.T) {
	if testing.Short() {
		t.Skip("a long drive")
	}
	const frames, readoutS = 20, 0.025
	world := room(table, boxes.Standing(0, 2.2, 1.2, geom.V(0.6, 1, 1.8)))
	path := func(s float64) geom.Pose {
		return held(geom.V(-0.3+0.3*s, 0.1*math.Sin(3*s), 1.4), 0.05*math.Sin(6*s), 0.4+0.08*math.Sin(7*s), 0.4*math.Sin(5*s))
	}
	sensor := perception.New(perception.DepthSensor(handHeldCamera))
	cameras := perception.New(perception.Stereo(handHeldRig, stereo.NewSemiGlobal(handHeldRig.Width, handHeldRig.Height, tuning.MaxDisparityPx(handHeldRig, 0))))
	var first, last [2]geom.Pose
	for frame := range frames {
		in, right := expose(world, path, float64(frame)*handHeldPeriodS, readoutS)
		pair := perception.Input{Left: in.Left, Right: right, ElapsedS: in.ElapsedS}
		for i, out := range []output{step(sensor, in), step(cameras, pair)} {
			last[i] = out.WorldFromCamera
			if frame == 0 {
				first[i] = out.WorldFromCamera
			}
			if frame >= 2 && !out.Valid {
				t.Errorf("frame %d of camera %d has the faults %v", frame, i, out.Faults)
			}
		}
	}
	want := path(0).Inverse().Mul(path((frames - 1) * handHeldPeriodS))
	for i, name := range []string{"depth sensor", "stereo pair"} {
		miss := want.Inverse().Mul(first[i].Inverse().Mul(last[i]))
		if miss.T.Norm() > 0.015 || miss.R.Vector().Norm() > 0.008 {
			t.Errorf("the %s ends %.3f m and %.4f rad off", name, miss.T.Norm(), miss.R.Vector().Norm())
		}
	}
}

func TestWithoutGroundTheWorldIsLevelledByTFOrOdometry(t *testing.T) {
	bonnet := boxes.Box{Centre: geom.V(1.5, 0, 0.95), Size: geom.V(2, 4, 0.1)}
	for name, c := range map[string]struct {
		world []boxes.Box
		pose  geom.Pose
	}{
		"a wall":     {room(), held(geom.V(1.5, 0, 1.4), 0.2, 0.3, 0)},
		"a wall, up": {room(), held(geom.V(1.8, 0, 1), 0, -0.95, 0)},
		"a ceiling":  {room(), held(geom.V(0, 0, 1.4), 0, -math.Pi/2, 0)},
		"a bonnet":   {room(bonnet), held(geom.V(0.5, 0, 1.4), 0.1, 0.3, 0)},
	} {
		for _, external := range []*geom.Pose{nil, &c.pose} {
			in := exposeStill(c.world, c.pose)
			in.WorldFromCamera, in.EgoFromCamera = external, geom.BodyFromOptical()
			in.EgoFromCamera.T.Z = c.pose.T.Z
			if external == nil {
				in.EgoFromCamera.R = c.pose.R
			}
			out := step(perception.New(perception.DepthSensor(handHeldCamera)), in)
			tilt := max(upIn(out.WorldFromCamera).Sub(upIn(c.pose)).Norm(), out.Ground.Up.Sub(upIn(c.pose)).Norm())
			if !(tilt < 1e-6) || math.Abs(out.WorldFromCamera.T.Z-c.pose.T.Z) > 1e-6 {
				t.Errorf("%s, external odometry %v: the camera is at %.2f, over the ground %.2f", name, external != nil, out.WorldFromCamera, out.Ground)
			}
		}
	}
}

func TestTheFloorStaysTheGroundAsACameraTurns(t *testing.T) {
	if testing.Short() {
		t.Skip("a long drive")
	}
	const frames = 20
	for name, c := range map[string]struct {
		world      []boxes.Box
		start, end geom.Pose
	}{
		"down at the floor":  {room(), held(geom.V(0, 0, 1.4), 0, 0.5, 0), held(geom.V(0, 0, 1.1), 0.3, 1.3, 0)},
		"from a steep start": {room(), held(geom.V(0, 0, 1.4), 0.2, 0.9, 0), held(geom.V(0.2, 0, 1.4), 0, 0.2, 0)},
		"up at a wall":       {room(), held(geom.V(1, 0, 1), 0, 0.45, 0), held(geom.V(1.4, 0, 1.2), 0, -1, 0)},
		"over a table":       {room(table), held(geom.V(-0.3, 0, 1.4), 0, 0.6, 0), held(geom.V(0.6, 0, 1.25), 0, 1.2, 0)},
	} {
		pipeline := perception.New(perception.DepthSensor(handHeldCamera))
		for frame := range frames {
			pose := c.start.Interpolate(c.end, float64(frame)/(frames-1))
			out := step(pipeline, exposeStill(c.world, pose))
			if out.Ground.Up.Sub(upIn(pose)).Norm() > 0.03 || math.Abs(out.Ground.CameraHeightM-pose.T.Z) > 0.04 {
				t.Errorf("%s, frame %d: the ground is %.2f, want %.2f at %.2f m", name, frame, out.Ground, upIn(pose), pose.T.Z)
				break
			}
		}
	}
}
