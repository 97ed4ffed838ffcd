package camera

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gswam/calib"
	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
)

// facing returns the mount of an upright camera that looks some degrees to the left.
func facing(degrees float64, at geom.Vec3) geom.Pose {
	return geom.Pose{R: geom.Euler(0, 0, degrees*math.Pi/180), T: at}.Mul(geom.BodyFromOptical())
}

// surround returns a replay's intake for single cameras with one-letter names, which are also their frames.
func surround(t *testing.T, names string) *bench {
	b := newBench(t, func(s *Settings) {
		for _, name := range strings.Split(names, "") {
			s.Recorded = append(s.Recorded, rig.Camera{Name: name})
		}
	})
	for i, name := range strings.Split(names, "") {
		b.link("base_link", name, facing(90*float64(i), geom.Vec3{}))
		b.send(name+"/camera_info", new(convert.CameraMsg(msgs.Header{FrameID: name}, pinhole)))
	}
	return b
}

func picture(frame string, millis int64) *msgs.Image {
	return convert.ImageMsg(msgs.Header{Stamp: msgs.TimeFromNanos(millis * 1e6), FrameID: frame}, img.NewRGB(pinhole.Width, pinhole.Height))
}

// fire sends images written as "a100 b130", and returns what each caused: "b130:[100 130]", with "-" for a camera without an image.
func (b *bench) fire(script string) string {
	var events []string
	for _, word := range strings.Fields(script) {
		var millis int64
		_, _ = fmt.Sscan(word[1:], &millis)
		before := len(b.rigs)
		if word == "end" {
			b.send(EndTopic, new(msgs.String))
		}
		b.send(word[:1]+"/image", picture(word[:1], millis))
		for _, frames := range b.rigs[before:] {
			var stamps []string
			for i, f := range frames {
				stamp := fmt.Sprint(f.Header.Stamp.Nanos() / 1e6)
				if f.Left == nil && i == 0 {
					stamp = "-" + stamp
				} else if f.Left == nil {
					stamp = "-"
				}
				stamps = append(stamps, stamp)
			}
			events = append(events, fmt.Sprint(word, ":", stamps))
		}
	}
	return strings.Join(events, " ")
}

func TestEachCameraGivesItsNearestImageAsSoonAsThatIsKnown(t *testing.T) {
	for name, c := range map[string][2]string{
		"just after":  {"a100 b120 a200 b220", "b120:[100 120] b220:[200 220]"},
		"just before": {"b80 a100 b180 a200 b280 a300", "b180:[100 80] a200:[200 180] a300:[300 280]"},
		"a near tie":  {"b49 a100 b149 a200 b249 a300", "b149:[100 49] a200:[200 149] a300:[300 249]"},
		"faster":      {"b40 b73 a100 b106 b140 b173 a200 b206", "b106:[100 106] b206:[200 206]"},
		"slower":      {"a100 b110 a200 a300 b310 a400 a500 b510", "b110:[100 110] a300:[200 -] b310:[300 310] a400:[400 -] b510:[500 510]"},
		"dead":        {"a100 b120 a200 b220 a300 a400 a500", "b120:[100 120] b220:[200 220] a400:[300 -] a400:[400 -] a500:[500 -]"},
		"back again":  {"a100 a200 a300 b320 a400 b420", "a200:[100 -] a200:[200 -] a300:[300 -] b420:[400 420]"},
		"late":        {"a100 a200 b100 a300 b200 a400", "a200:[100 -] a200:[200 -] a300:[300 100] a400:[400 200]"},
		"at the end":  {"a100 b120 a200 end", "b120:[100 120] end:[200 -]"},
		"the reference dies and returns": {
			"a100 b120 a200 b220 b320 b420 b520 b620 a640 b720 a740 b820",
			"b120:[100 120] b220:[200 220] b520:[-520 520] b620:[-620 620] a740:[740 720]",
		},
	} {
		if got := surround(t, "ab").fire(c[0]); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c[1])
		}
	}
}

func TestATornImageCostsOnlyItsCamera(t *testing.T) {
	b := surround(t, "ab")
	b.send("b/image/compressed", &msgs.CompressedImage{Header: picture("b", 100).Header, Data: []byte("junk")})
	if got := b.fire("a100"); got != "a100:[100 -]" || b.Err() != nil || b.rigs[0][1].Rig.Camera != pinhole {
		t.Errorf("got %s, %v and the rig %+v", got, b.Err(), b.rigs[0][1].Rig)
	}
}

func TestALiveListIsArrangedByGeometry(t *testing.T) {
	mounts := map[string]geom.Pose{
		"front_left": facing(55, geom.V(1, 0.5, 1)), "front_right": facing(-55, geom.V(1, -0.5, 1)),
		"mast/b": facing(0, geom.V(0, 0.15, 2)), "mast/a": facing(0, geom.V(0, -0.15, 2)), "silent": facing(180, geom.Vec3{}),
	}
	order := []string{"front_left", "front_right", "mast/a", "mast/b", "silent"}
	b := newBench(t, func(s *Settings) {
		for _, name := range order {
			s.Cameras = append(s.Cameras, "/cameras/"+name)
		}
	})
	for millis := int64(1000); millis < 2500; millis += 100 {
		for _, name := range order[:4] {
			b.link("base_link", name, mounts[name]).send("/cameras/"+name+"/camera_info", new(convert.CameraMsg(msgs.Header{}, pinhole)))
			b.send("/cameras/"+name+"/image_raw", picture(name, millis))
		}
	}
	var got []string
	last := b.rigs[len(b.rigs)-1]
	for _, f := range last {
		got = append(got, fmt.Sprintf("%s %v %.2f %.2f", f.Name, f.Left != nil, f.Rig.BaselineM, f.EgoFromCamera.T.Y))
	}
	if want := []string{"mast true 0.30 0.15", "front_left true 0.00 0.50", "front_right true 0.00 -0.50", "silent false 0.00 0.00"}; !slices.Equal(got, want) || last[3].Rig != (geom.Rig{}) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALivePairMustFireTogetherAndMayShareAFrame(t *testing.T) {
	for skewMillis, want := range map[int64]int{0: 1, 50: 2} {
		b := newBench(t, func(s *Settings) { s.Cameras = []string{"left/image", "right/image"} }).calibrate(nil).link("base_link", "pair", facing(0, geom.Vec3{}))
		for millis := int64(1000); millis < 1500; millis += 100 {
			b.send("left/image", picture("pair", millis))
			b.send("right/image", picture("pair", millis+skewMillis))
		}
		if got := b.rigs[len(b.rigs)-1]; len(got) != want || (got[0].Right != nil) != (want == 1) {
			t.Errorf("%d ms apart, they give %d cameras, want %d", skewMillis, len(got), want)
		}
	}
}

// panorama is a scene whose colour tells each direction on the vehicle.
func panorama(ray geom.Vec3) [3]float64 {
	ray = ray.Unit()
	return [3]float64{128 + 120*ray.X, 128 + 120*ray.Y, 128 + 120*ray.Z}
}

// photograph returns the panorama as a lens with a given mount sees it. unproject gives the ray of a point at depth one.
func photograph(lens geom.Camera, mount geom.Pose, unproject func(geom.Vec3) geom.Vec3) *img.RGB {
	m := img.NewRGB(lens.Width, lens.Height)
	for i := range lens.Width * lens.Height {
		for c, value := range panorama(mount.R.Apply(unproject(lens.Ray(float64(i%lens.Width), float64(i/lens.Width))))) {
			m.Pix[3*i+c] = uint8(value + 0.5)
		}
	}
	return m
}

func wantUprightPanorama(t *testing.T, f Frame) {
	t.Helper()
	if down := f.EgoFromCamera.R.Apply(geom.Vec3{Y: 1}); down.Z > -0.99 {
		t.Errorf("%q has %v for down", f.Name, down)
	}
	for i, value := range photograph(f.Rig.Camera, f.EgoFromCamera, geom.Vec3.Unit).Pix {
		if math.Abs(float64(value)-float64(f.Left.Pix[i])) > 3 {
			t.Fatalf("%q: byte %d is %d, want %d", f.Name, i, f.Left.Pix[i], value)
		}
	}
}

func TestRolledCamerasAreTurnedUpright(t *testing.T) {
	for quarters := range 4 {
		mount := facing(30, geom.Vec3{}).Mul(geom.Pose{R: geom.Rotation(geom.Vec3{Z: float64(quarters) * math.Pi / 2})})
		b := newBench(t, func(s *Settings) { s.Mono = true }).calibrate(nil).link("base_link", "left", mount)
		b.send("left/image", convert.ImageMsg(msgs.Header{FrameID: "left"}, photograph(pinhole, mount, geom.Vec3.Unit)))
		frame := b.only(t)
		if wantUprightPanorama(t, frame); frame.Rig.Width*frame.Rig.Height != pinhole.Width*pinhole.Height {
			t.Errorf("%d quarters: the view is %+v", quarters, frame.Rig)
		}
	}
}

func TestAFisheyeKeepsItsWholeHorizon(t *testing.T) {
	const halfFieldRad = 100 * math.Pi / 180
	// With these coefficients, the last three models are the stereographic projection.
	stereographic := func(radius float64) float64 { return 2 * math.Atan(radius) }
	for model, c := range map[string]struct {
		d          []float64
		edgeRadius float64
		angle      func(radius float64) float64
	}{
		calib.Equidistant:     {nil, halfFieldRad, func(radius float64) float64 { return radius }},
		calib.Omni:            {[]float64{1}, math.Tan(halfFieldRad / 2), stereographic},
		calib.DoubleSphere:    {[]float64{0, 0.5}, 2 * math.Tan(halfFieldRad/2), func(radius float64) float64 { return stereographic(radius / 2) }},
		calib.ExtendedUnified: {[]float64{0.5, 1}, 2 * math.Tan(halfFieldRad/2), func(radius float64) float64 { return stereographic(radius / 2) }},
	} {
		lens := geom.Camera{Width: 201, Height: 161, Fx: 100 / c.edgeRadius, Fy: 100 / c.edgeRadius, Cx: 100, Cy: 80}
		mount := geom.Pose{R: geom.Euler(0, 0.4, 0)}.Mul(geom.BodyFromOptical()) // pitched down, as on a bumper
		b := newBench(t, func(s *Settings) { s.Mono = true }).link("base_link", "left", mount).calibrate(func(_ int, m *msgs.CameraInfo) {
			*m = convert.CameraMsg(msgs.Header{}, lens)
			m.DistortionModel, m.D, m.P = model, c.d, [12]float64{}
		})
		b.send("left/image", convert.ImageMsg(msgs.Header{FrameID: "left"}, photograph(lens, mount, func(p geom.Vec3) geom.Vec3 {
			radius := math.Hypot(p.X, p.Y)
			sin, cos := math.Sincos(c.angle(radius))
			return geom.V(p.X, p.Y, 0).Unit().Scale(sin).Add(geom.Vec3{Z: cos})
		})))
		if b.only(t); len(b.rigs[0]) != 3 {
			t.Fatalf("%s: %d views", model, len(b.rigs[0]))
		}
		for _, f := range b.rigs[0] {
			wantUprightPanorama(t, f)
		}
		for degrees := -95.0; degrees <= 95; degrees++ {
			if !slices.ContainsFunc(b.rigs[0], func(f Frame) bool {
				ray := f.EgoFromCamera.R.Inverse().Apply(geom.Euler(0, 0, degrees*math.Pi/180).Apply(geom.Vec3{X: 1}))
				u, v := f.Rig.Project(ray)
				return ray.Z > 0 && u >= 0 && v >= 0 && u < float64(f.Rig.Width) && v < float64(f.Rig.Height)
			}) {
				t.Errorf("%s: no view shows the horizon at %v degrees", model, degrees)
			}
		}
	}
}

func TestTheRigSharesOneBudgetOfPixels(t *testing.T) {
	for cameras := 1; cameras <= rig.MostCameras; cameras++ {
		total := 0
		for i := range cameras {
			total += pixelBudget(600_000, cameras, i)
		}
		if reference := pixelBudget(600_000, cameras, 0); total > rigGrowth*600_000 || total < 600_000 || reference > 600_000 || cameras > 1 && reference <= pixelBudget(600_000, cameras, 1) {
			t.Errorf("%d cameras have %d pixels", cameras, total)
		}
	}
}
