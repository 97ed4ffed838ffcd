package camera

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/bus"
)

var sideNames = [2]string{"left", "right"}

var pinhole = geom.Camera{Width: 40, Height: 30, Fx: 50, Fy: 50, Cx: 19.5, Cy: 14.5}

// bench is an intake on a bus that calls each handler at once.
type bench struct {
	bus.Bus
	*Intake
	handlers map[string]func(msgs.Message)
	frames   []Frame // the reference camera's
	rigs     [][]Frame
	logged   bytes.Buffer
}

func (b *bench) Subscribe(topic string, _ msgs.Message, handle func(msgs.Message)) error {
	b.handlers[topic] = handle
	return nil
}

func (b *bench) send(topic string, m msgs.Message) {
	if handle := b.handlers[topic]; handle != nil {
		handle(m)
	}
}

func newBench(t *testing.T, change func(*Settings)) *bench {
	b, settings := &bench{handlers: map[string]func(msgs.Message){}}, DefaultSettings()
	if change != nil {
		change(&settings)
	}
	var err error
	if b.Intake, err = Subscribe(b, settings, slog.New(slog.NewTextHandler(&b.logged, nil)), func(f []Frame) { b.frames, b.rigs = append(b.frames, f[0]), append(b.rigs, f) }); err != nil {
		t.Fatal(err)
	}
	return b
}

// calibrate sends both cameras' info, with a Tx in each as KITTI has and a baseline of 0.5 m.
func (b *bench) calibrate(change func(side int, m *msgs.CameraInfo)) *bench {
	for side, name := range sideNames {
		info := convert.CameraMsg(msgs.Header{}, pinhole)
		if info.P[3] = []float64{5, -20}[side]; change != nil {
			change(side, &info)
		}
		b.send(name+"/camera_info", &info)
	}
	return b
}

func imageAt(side int, millis int64, width, height int) *msgs.Image {
	return convert.ImageMsg(msgs.Header{Stamp: msgs.TimeFromNanos(millis * 1e6), FrameID: sideNames[side]}, img.NewRGB(width, height))
}

// play sends images written as "L100 R103": the side, and the stamp in milliseconds. "B100" is both.
func (b *bench) play(script string) *bench {
	for _, word := range strings.Fields(script) {
		var millis int64
		_, _ = fmt.Sscan(word[1:], &millis)
		for side, name := range sideNames {
			if word[0] == 'B' || word[0] == "LR"[side] {
				b.send(name+"/image", imageAt(side, millis, pinhole.Width, pinhole.Height))
			}
		}
	}
	return b
}

// stamps lists the frames' milliseconds, with "!" before a restart and "m" after a single camera's frame.
func (b *bench) stamps() string {
	words := make([]string, len(b.frames))
	for i, f := range b.frames {
		words[i] = fmt.Sprint(f.Header.Stamp.Nanos() / 1e6)
		if f.Restart {
			words[i] = "!" + words[i]
		}
		if f.Right == nil {
			words[i] += "m"
		}
	}
	return strings.Join(words, " ")
}

func (b *bench) link(parent, child string, pose geom.Pose) *bench {
	b.send("/tf_static", &msgs.TFMessage{Transforms: []msgs.TransformStamped{
		{Header: msgs.Header{FrameID: parent}, ChildFrameID: child, Transform: convert.TransformMsg(pose)},
	}})
	return b
}

func (b *bench) wantLog(t *testing.T, text string) {
	t.Helper()
	if count := strings.Count(b.logged.String(), text); count != 1 {
		t.Errorf("%q was logged %d times in:\n%s", text, count, &b.logged)
	}
}

func (b *bench) only(t *testing.T) Frame {
	t.Helper()
	if len(b.frames) != 1 {
		t.Fatalf("%d frames: %v", len(b.frames), b.Err())
	}
	return b.frames[0]
}

func TestPairingAndTime(t *testing.T) {
	for name, c := range map[string]struct {
		script, want string
		counters     Counters
	}{
		"a few ms apart":        {"L0 R3 R98 L100", "0 100", Counters{Frames: 2}},
		"one side runs ahead":   {"L100 L200 L300 R100 R200 R300", "100 200 300", Counters{Frames: 3}},
		"missing on each side":  {"B100 L200 B300 R400 B500", "100 300 500", Counters{Frames: 3, Unpaired: 2}},
		"missing at 100 Hz":     {"B10 B20 L30 R40 L40", "10 20 40", Counters{Frames: 3, Unpaired: 1}},
		"never synchronised":    {"L100 R150 L200 R250 L300 L400 L500 L600 L700", "", Counters{Unpaired: 1}},
		"a late pair":           {"B100 B300 B200 B400", "100 300 400", Counters{Frames: 3, Late: 1}},
		"a very late pair":      {"B9000 B100 B9100", "9000 9100", Counters{Frames: 2, Late: 1}},
		"a late image":          {"B100 R200 B300 L200 B400", "100 300 400", Counters{Frames: 3, Unpaired: 2}},
		"a repeated pair":       {"B100 B100 B200", "100 200", Counters{Frames: 2, Late: 1}},
		"a looped bag":          {"B100 B200 B300 B400 L500 B100 B200 B300 B400", "100 200 300 400 !100 200 300 400", Counters{Frames: 8, Restarts: 1}},
		"a jump ahead and back": {"B100 B9000 B200 B300 B400", "100 9000 !200 300 400", Counters{Frames: 5, Restarts: 1}},
	} {
		b := newBench(t, nil).calibrate(nil).play(c.script)
		if b.stamps() != c.want || b.Counters() != c.counters || b.Err() != nil {
			t.Errorf("%s: frames %q, %+v, %v; want %q, %+v", name, b.stamps(), b.Counters(), b.Err(), c.want, c.counters)
		}
	}
}

func TestASingleCamera(t *testing.T) {
	if got := newBench(t, func(s *Settings) { s.Mono = true }).calibrate(nil).play("B1 B2").stamps(); got != "1m 2m" {
		t.Errorf("with mono: %q", got)
	}
	b := newBench(t, nil)
	b.send("left/camera_info", new(convert.CameraMsg(msgs.Header{}, pinhole)))
	b.play("L1 L2 L3 L4 L5 L6 L7 L8").calibrate(nil).play("B9")
	if got := b.stamps(); got != "1m 2m 3m 4m 5m 6m 7m 8m !9" {
		t.Errorf("with a right camera that starts late: %q", got)
	}
}

func TestZeroStampsBecomeTheTimeOfArrival(t *testing.T) {
	start := time.Now().UnixNano()
	b := newBench(t, func(s *Settings) { s.Mono = true }).calibrate(nil).play("L0 L0 L0")
	if len(b.frames) != 3 || !b.frames[1].Restart || b.frames[2].Restart || b.frames[1].Header.Stamp.Nanos() < start {
		t.Errorf("frames %q", b.stamps())
	}
	b.wantLog(t, "stamps are zero")
}

func TestRectifiedRGBPassesUncopied(t *testing.T) {
	b, image := newBench(t, nil).calibrate(nil), imageAt(left, 1, pinhole.Width, pinhole.Height)
	b.send("left/image", image)
	b.send("left/image/compressed", &msgs.CompressedImage{Header: image.Header}) // the same image by the other transport
	frame := b.play("R1").only(t)
	if &frame.Left.Pix[0] != &image.Data[0] || frame.Rig != (geom.Rig{Camera: pinhole, BaselineM: 0.5}) || b.Counters() != (Counters{Frames: 1}) {
		t.Errorf("the rig is %+v after %+v, or the image was copied", frame.Rig, b.Counters())
	}
}

func TestDamagedImages(t *testing.T) {
	b := newBench(t, nil).calibrate(nil)
	for millis := range int64(2) {
		short := imageAt(left, 100+100*millis, pinhole.Width, pinhole.Height)
		short.Data = short.Data[1:]
		b.send("left/image", short)
	}
	if b.play("R100 R200"); b.Counters() != (Counters{Damaged: 2}) || b.Err() != nil {
		t.Errorf("short data: %+v, %v", b.Counters(), b.Err())
	}
	b.wantLog(t, "data 3599 bytes")
	b.send("right/image/compressed", &msgs.CompressedImage{Header: msgs.Header{Stamp: msgs.Time{Sec: 1}}, Data: []byte("junk")})
	if err := b.play("L1000").Problem(); b.Err() != nil || err == nil || !strings.Contains(err.Error(), "right camera at 1.000 s: the image is not a whole JPEG") {
		t.Errorf("a corrupt image gives the problem %v and the fault %v", err, b.Err())
	}
	if b.play("B1100").only(t); b.Problem() != nil || b.Counters() != (Counters{Frames: 1, Damaged: 3}) {
		t.Errorf("after a good frame: %v, %+v", b.Problem(), b.Counters())
	}
}

func TestUndecodableStreamsAreRefused(t *testing.T) {
	for format, c := range map[string]struct {
		frames int32
		want   string
	}{
		"theora": {1, `the image format "theora" is not supported`},
		"jpeg":   {leastDamagedToFail, "10 of 10 frames cannot be decoded; left camera at 10.000 s: the image is not a whole JPEG"},
	} {
		b, sent := newBench(t, func(s *Settings) { s.Mono = true }), int32(0)
		for b.Err() == nil && sent < 100 {
			sent++
			b.send("left/image/compressed", &msgs.CompressedImage{Header: msgs.Header{Stamp: msgs.Time{Sec: sent}}, Format: format, Data: []byte("junk")})
			b.play("")
		}
		if sent != c.frames || !strings.Contains(b.Err().Error(), c.want) {
			t.Errorf("%s: after %d frames, %v", format, sent, b.Err())
		}
	}
}

func TestBadCalibrationsAreNamed(t *testing.T) {
	for want, change := range map[string]func(int, *msgs.CameraInfo){
		"(0x0, for an image of 40x30)":         func(_ int, m *msgs.CameraInfo) { *m = msgs.CameraInfo{} },
		"is for 80x60, but the image is 40x30": func(_ int, m *msgs.CameraInfo) { m.Width, m.Height = 80, 60 },
		"P[3] gives a baseline of 0 m":         func(_ int, m *msgs.CameraInfo) { m.P[3] = 0 },
		"P[3] gives a baseline of -0.5 m":      func(_ int, m *msgs.CameraInfo) { m.P[3] *= -1 },
		"P[3] gives a baseline of 500 m":       func(_ int, m *msgs.CameraInfo) { m.P[3] *= 1000 },
		"outside the image":                    func(_ int, m *msgs.CameraInfo) { m.K[2] = 500 },
	} {
		b := newBench(t, nil).calibrate(change).play("B1")
		if err := b.Err(); err == nil || !strings.Contains(err.Error(), want) || b.Counters() != (Counters{Uncalibrated: 1}) {
			t.Errorf("got %v and %+v, want %q", err, b.Counters(), want)
		}
	}
	if err := newBench(t, nil).play("B1").Err(); err == nil || !strings.Contains(err.Error(), "left/camera_info") {
		t.Errorf("without camera_info: %v", err)
	}
}

func TestOnlyAChangedCalibrationRestarts(t *testing.T) {
	b := newBench(t, nil).calibrate(nil).play("B100 B200")
	b.calibrate(func(_ int, m *msgs.CameraInfo) { m.Header.Stamp.Sec = 99 }).play("B300")
	b.calibrate(func(_ int, m *msgs.CameraInfo) { m.P[3] *= 2 }).play("B400 B500")
	if got := b.stamps(); got != "100 200 300 !400 500" || b.frames[4].Rig.BaselineM != 1 {
		t.Errorf("frames %q", got)
	}
}

func TestBinningAndRegionOfInterest(t *testing.T) {
	frame := newBench(t, nil).calibrate(func(_ int, m *msgs.CameraInfo) {
		m.Width, m.Height, m.BinningX, m.BinningY = 200, 100, 2, 2
		m.ROI = msgs.RegionOfInterest{XOffset: 10, YOffset: 4, Width: 80, Height: 60}
	}).play("B1").only(t)
	if want := (geom.Rig{Camera: geom.Camera{Width: 40, Height: 30, Fx: 25, Fy: 25, Cx: 4.5, Cy: 5}, BaselineM: 0.5}); frame.Rig != want {
		t.Errorf("got %+v, want %+v", frame.Rig, want)
	}
}

func TestBaselineFromElsewhere(t *testing.T) {
	none := func(_ int, m *msgs.CameraInfo) { m.P[3] = 0 }
	wrongSign := func(_ int, m *msgs.CameraInfo) { m.P[3] *= -1 }
	apart := geom.Translation(geom.V(0.25, 0, 0))
	for name, b := range map[string]*bench{
		"the setting":       newBench(t, func(s *Settings) { s.BaselineM = 0.25 }).calibrate(wrongSign),
		"TF":                newBench(t, nil).calibrate(none).link("left", "right", apart),
		"TF and a bad sign": newBench(t, nil).calibrate(wrongSign).link("/right", "/left", apart.Inverse()),
		"TF of body frames": newBench(t, nil).calibrate(none).link("base_link", "left", geom.Identity()).link("base_link", "right", geom.Translation(geom.V(0, -0.25, 0))),
	} {
		if rig := b.play("B1").only(t).Rig; rig.Camera != pinhole || math.Abs(rig.BaselineM-0.25) > 1e-12 {
			t.Errorf("from %s: %+v", name, rig)
		}
	}
	b := newBench(t, nil).calibrate(none).link("base_link", "right", geom.BodyFromOptical()).link("right", "left", apart)
	images := [2]*msgs.Image{imageAt(left, 1, 40, 30), imageAt(right, 1, 40, 30)}
	b.send("left/image", images[left])
	b.send("right/image", images[right])
	if frame := b.only(t); &frame.Left.Pix[0] != &images[right].Data[0] || math.Abs(frame.Rig.BaselineM-0.25)+frame.EgoFromCamera.T.Norm() > 1e-9 {
		t.Errorf("with the cameras crossed, the left view is the wrong one, or the rig is %+v at %v", frame.Rig, frame.EgoFromCamera.T)
	}
}

func TestTFPlacesTheCamera(t *testing.T) {
	mast := geom.Pose{R: geom.Euler(0, 0.1, 0.2), T: geom.V(1, 0, 1.5)}
	want := mast.Mul(geom.BodyFromOptical())
	tilt := geom.Euler(0.02, 0, 0)
	tilted := func(_ int, m *msgs.CameraInfo) {
		r := tilt.Mat3()
		m.R = [9]float64{r[0].X, r[0].Y, r[0].Z, r[1].X, r[1].Y, r[1].Z, r[2].X, r[2].Y, r[2].Z}
	}
	for name, b := range map[string]*bench{
		"a chain":      newBench(t, nil).calibrate(nil).link("mast", "left", geom.BodyFromOptical()).link("base_link", "mast", mast),
		"a sibling":    newBench(t, nil).calibrate(nil).link("imu", "base_link", mast.Inverse()).link("imu", "left", geom.BodyFromOptical()),
		"a body frame": newBench(t, nil).calibrate(nil).link("base_link", "left", mast),
		"rectified":    newBench(t, nil).calibrate(tilted).link("base_link", "left", want.Mul(geom.Pose{R: tilt})),
	} {
		frame := b.play("B1").only(t)
		if gap := want.Inverse().Mul(frame.EgoFromCamera).Log(); gap.Linear.Norm()+gap.Angular.Norm() > 1e-9 || frame.EgoFrame != "base_link" {
			t.Errorf("%s: the camera is at %+v in %s", name, frame.EgoFromCamera, frame.EgoFrame)
		}
	}
	b := newBench(t, nil).calibrate(nil).link("left", "loop", mast).link("loop", "left", mast).play("B100 B200")
	b.wantLog(t, "from=base_link to=left")
	if first := b.link("base_link", "left", want).play("B300").frames[0]; first.EgoFromCamera != geom.BodyFromOptical() || first.EgoFrame != UnplacedFrame || b.stamps() != "100 200 !300" {
		t.Errorf("without TF the camera is at %+v in %s, and the frames are %q", first.EgoFromCamera, first.EgoFrame, b.stamps())
	}
}

func TestFourKIsScaledToTheWorkingSize(t *testing.T) {
	b := newBench(t, func(s *Settings) { s.Mono = true })
	b.send("left/camera_info", new(convert.CameraMsg(msgs.Header{}, pinhole.Resized(3840, 2160))))
	b.send("left/image", &msgs.Image{Width: 3840, Height: 2160, Step: 3840, Encoding: "mono8", Data: bytes.Repeat([]byte{77}, 3840*2160)})
	frame := b.only(t)
	if want := pinhole.Resized(1032, 580); math.Abs(frame.Rig.Fx-want.Fx)+math.Abs(frame.Rig.Cy-want.Cy) > 1e-9 || !bytes.Equal(frame.Left.Pix, bytes.Repeat([]byte{77}, 3*1032*580)) {
		t.Errorf("got %+v, want %+v and an even grey", frame.Rig, want)
	}
}
