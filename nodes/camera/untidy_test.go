package camera

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/resample"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/pixels"
	"gswam/msgs/pixels/video/videotest"
)

var wide = geom.Camera{Width: 320, Height: 160, Fx: 300, Fy: 300, Cx: 159.5, Cy: 79.5}

// wall returns what a rectified pair sees of a textured wall at a disparity of 8 pixels.
func wall() (views [2]*img.RGB) {
	random, coarse := rand.New(rand.NewPCG(1, 1)), img.NewRGB(164, 80)
	for i := range coarse.Pix {
		coarse.Pix[i] = uint8(random.IntN(256))
	}
	texture := resample.RGB(coarse, wide.Width+8, wide.Height)
	for side := range views {
		views[side] = img.NewRGB(wide.Width, wide.Height)
		for y := range wide.Height {
			copy(views[side].Row(y), texture.Row(y)[3*8*side:])
		}
	}
	return views
}

// show sends a pair with the given P[3] on the right, and returns its frame.
func (b *bench) show(t *testing.T, views [2]*img.RGB, tx float64, change func(side int, m *msgs.CameraInfo)) Frame {
	t.Helper()
	b.calibrate(func(side int, m *msgs.CameraInfo) {
		*m = convert.CameraMsg(msgs.Header{}, wide)
		if m.P[3] = float64(side) * tx; change != nil {
			change(side, m)
		}
	})
	for side, name := range sideNames {
		b.send(name+"/image", convert.ImageMsg(msgs.Header{FrameID: name}, views[side]))
	}
	return b.only(t)
}

func wantWall(t *testing.T, name string, frame Frame) {
	t.Helper()
	if views := wall(); !slices.Equal(frame.Left.Pix, views[left].Pix) || !slices.Equal(frame.Right.Pix, views[right].Pix) || math.Abs(frame.Rig.BaselineM-0.1) > 1e-9 {
		t.Errorf("%s: the views are not the wall's, or the rig is %+v", name, frame.Rig)
	}
}

func TestTheImagesSettleWhatTheCalibrationDoesNot(t *testing.T) {
	views := wall()
	crossed := [2]*img.RGB{views[right], views[left]}
	wantWall(t, "a wrong sign", newBench(t, nil).show(t, views, 30, nil))
	wantWall(t, "crossed cameras", newBench(t, nil).show(t, crossed, 30, nil))
	wantWall(t, "crossed, with a baseline", newBench(t, func(s *Settings) { s.BaselineM = 0.1 }).show(t, crossed, 0, nil))
	rawLenses := func(side int, m *msgs.CameraInfo) {
		sin, cos := math.Sincos(0.03 * float64(side))
		m.D, m.R = []float64{-0.2, 0, 0, 0, 0}, [9]float64{1, 0, 0, 0, cos, -sin, 0, sin, cos}
	}
	wantWall(t, "raw lenses for rectified images", newBench(t, nil).show(t, views, -30, rawLenses))

	for y := range wide.Height - 9 { // now the right camera is pitched, as its R says
		copy(views[right].Row(y), views[right].Row(y+9))
	}
	b := newBench(t, nil)
	b.show(t, views, -30, func(side int, m *msgs.CameraInfo) { rawLenses(-side, m) })
	if strings.Contains(b.logged.String(), "rectified already") {
		t.Error("raw images were taken for rectified ones")
	}
}

func TestTwoViewsInOnePicture(t *testing.T) {
	views, beside := wall(), img.NewRGB(2*wide.Width, wide.Height)
	for y := range wide.Height {
		copy(beside.Row(y), slices.Concat(views[left].Row(y), views[right].Row(y)))
	}
	above := &img.RGB{Width: wide.Width, Height: 2 * wide.Height, Pix: slices.Concat(views[left].Pix, views[right].Pix)}
	wantWall(t, "side by side", newBench(t, nil).show(t, [2]*img.RGB{beside, beside}, -30, nil))
	wantWall(t, "one above the other", newBench(t, nil).show(t, [2]*img.RGB{above, above}, -30, nil))
}

// Two cameras see a far scene alike once they are rectified, however they are mounted.
func TestTFsRotationBetweenAPairCounts(t *testing.T) {
	for name, c := range map[string]struct {
		toeRad, rollRad, tx float64
		right               geom.Vec3 // in the left one's upright frame
	}{
		"toed in":             {0.1, 0, 0, geom.Vec3{X: 0.1}},
		"toed in, with a P":   {0.1, 0, -30, geom.Vec3{X: 0.1}},
		"upside down":         {0, math.Pi, -30, geom.Vec3{X: -0.1}},
		"each on its side":    {0, math.Pi / 2, 0, geom.Vec3{X: 0.1}},
		"on their other side": {0.1, -math.Pi / 2, 0, geom.Vec3{X: 0.1}},
	} {
		b, views := newBench(t, nil), [2]*img.RGB{}
		for side, frame := range sideNames {
			turn := geom.Rotation(geom.Vec3{Y: c.toeRad * (0.5 - float64(side))}).Mul(geom.Rotation(geom.Vec3{Z: c.rollRad}))
			mount := geom.BodyFromOptical().Mul(geom.Pose{R: turn, T: c.right.Scale(float64(side))})
			b.link("base_link", frame, mount)
			views[side] = photograph(wide, mount, geom.Vec3.Unit)
		}
		frame := b.show(t, views, c.tx, nil)
		wantUprightPanorama(t, frame)
		frame.Left, frame.Name = frame.Right, name
		if wantUprightPanorama(t, frame); math.Abs(frame.Rig.BaselineM-0.1)+math.Abs(frame.EgoFromCamera.T.Y-max(0, -c.right.X)) > 1e-9 {
			t.Errorf("%s: the rig is %+v at %v", name, frame.Rig, frame.EgoFromCamera.T)
		}
	}
}

func TestACreepingFocalLengthRestartsNothing(t *testing.T) {
	b := newBench(t, nil)
	for n := range int64(20) {
		b.calibrate(func(_ int, m *msgs.CameraInfo) {
			focal := pinhole.Fx * (1 + 0.002*float64(n))
			m.K[0], m.K[4], m.P[0], m.P[5], m.P[3] = focal, focal, focal, focal, m.P[3]/pinhole.Fx*focal
		})
		b.send("left/image", imageAt(left, 100+100*n, 40, 30))
		b.send("right/image", imageAt(right, 100+100*n, 40, 30))
	}
	if last := b.frames[19]; b.Counters() != (Counters{Frames: 20}) || last.Rig != b.frames[0].Rig {
		t.Errorf("%+v, and the rig went from %+v to %+v", b.Counters(), b.frames[0].Rig, last.Rig)
	}
}

func TestDepthFromAnotherSensorIsRegistered(t *testing.T) {
	// The sensor is 0.2 m to the right, with a wider lens. It sees a wall at 5 m, a post at 1 m in its middle, and something too close.
	lens := geom.Camera{Width: 61, Height: 41, Fx: 40, Fy: 40, Cx: 30, Cy: 20}
	depth := &pixels.Depth{Width: lens.Width, Height: lens.Height, Values: slices.Repeat([]float32{5000}, lens.Width*lens.Height)}
	for y := range lens.Height {
		copy(depth.Values[y*lens.Width+28:], []float32{1000, 1000, 1000, 1000, 1000})
	}
	depth.Values[20*lens.Width+20] = float32(math.Inf(-1))
	b := newBench(t, nil).calibrate(nil).link("left", "sensor", geom.Translation(geom.Vec3{X: 0.2}))
	b.send("depth/camera_info", new(convert.CameraMsg(msgs.Header{}, lens)))
	b.send("depth/image", depth.InMetres(msgs.Header{FrameID: "sensor"}, 1)) // which leaves them in millimetres
	frame := b.play("L0").only(t)
	if row := frame.DepthM.Row(14); row[29] != 1 || row[14] != 5 || !math.IsNaN(float64(row[21])) || !math.IsInf(float64(row[7]), -1) {
		t.Errorf("want the post about column 29, no reading where it hid the wall, and too close at 7; got %v", row)
	}
	b.wantLog(t, "depth_unit_m")
}

func TestDepthMayComeLate(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Recorded = []rig.Camera{{Depth: true}} }).calibrate(nil).play("L100 L200 L300 L400 L500 L600 L700 L800 L900")
	if b.send("depth/image", depthAt(100, "16UC1", 40, 30)); b.only(t).DepthM == nil {
		t.Error("the frame has no depth")
	}
}

func TestLiveVideo(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Mono = true })
	b.send("left/camera_info", new(convert.CameraMsg(msgs.Header{}, pinhole.Resized(videotest.Width, videotest.Height))))
	packets := videotest.Packets(t, "h264", 0)
	for n := 2; len(b.frames) < 3 && n < 200; n++ { // ffmpeg may be slow to start
		stamp := msgs.Time{}.Add(time.Duration(n) * time.Second)
		b.send("left/image/ffmpeg", &msgs.FFMPEGPacket{Header: msgs.Header{Stamp: stamp}, Encoding: "libx264", Data: packets[n%len(packets)]})
	}
	b.cameras[0].streams[left].video.Close()
	for _, f := range b.frames {
		if number := videotest.Number(f.Left.Pix); number != int(f.Header.Stamp.Sec)%len(packets) {
			t.Errorf("frame %d has the stamp %v", number, f.Header.Stamp)
		}
	}
	if b.wantLog(t, "next key frame"); len(b.frames) < 3 {
		t.Errorf("%d frames: %v", len(b.frames), b.Err())
	}
}

func TestASlowNodeSkipsPicturesAndASlowBagLosesFew(t *testing.T) {
	const period, packets = 100 * time.Millisecond, 300
	for name, c := range map[string]struct {
		arrival, work       time.Duration
		leastKept, mostKept int
	}{
		"keeping up":  {period, period / 2, packets, packets},
		"a slow node": {period, 3 * period, packets / 4, packets / 2},
		"a slow bag":  {2 * period, period / 2, packets * 9 / 10, packets},
	} {
		var b backlog
		kept, now := 0, time.Hour
		for n := range time.Duration(packets) {
			arrived := time.Hour + n*c.arrival
			if now = max(now, arrived); !b.skips(n*period, now) {
				if kept++; now-arrived > 3*period {
					t.Fatalf("%s: picture %d waited %v", name, n, now-arrived)
				}
				now += c.work
			}
		}
		if kept < c.leastKept || kept > c.mostKept {
			t.Errorf("%s: %d of %d pictures were kept", name, kept, packets)
		}
	}
}
