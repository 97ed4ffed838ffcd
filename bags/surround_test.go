package bags

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gswam/calib/rig"
	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/tf"
)

// imager is one camera of a test's vehicle: its namespace, where it looks and is, and when it fires.
type imager struct {
	namespace      string
	degrees, leftM float64
	offsetMillis   int64
}

// vehicle returns ten images from each imager, with camera_info and /tf_static. One whose namespace says depth gives that.
func vehicle(imagers ...imager) (entries []entry) {
	mounts := new(msgs.TFMessage)
	for _, c := range imagers {
		mount := geom.Pose{R: geom.Euler(0, 0, c.degrees*math.Pi/180), T: geom.V(0, c.leftM, 1)}.Mul(geom.BodyFromOptical())
		mounts.Transforms = append(mounts.Transforms, msgs.TransformStamped{Header: msgs.Header{FrameID: "base_link"}, ChildFrameID: c.namespace, Transform: convert.TransformMsg(mount)})
		entries = append(entries, entry{c.namespace + "/camera_info", 990, info()})
		for millis := 1000 + c.offsetMillis; millis < 2000+c.offsetMillis; millis += 100 {
			image := imageAt(millis)
			if strings.Contains(c.namespace, "depth") {
				image = depthAt(millis)
			}
			header(image).FrameID = c.namespace
			entries = append(entries, entry{c.namespace + "/image_raw", millis, image})
		}
	}
	return append(entries, entry{StaticTF, 995, mounts})
}

// rigOf describes the chosen cameras as NAME=LEFT+RIGHT, by their namespaces.
func rigOf(cameras *Cameras) string {
	var all []string
	for _, c := range cameras.Rig {
		var streams []string
		for _, s := range c.Streams {
			if s != nil {
				streams = append(streams, filepath.Dir(s.Image.Name))
			}
		}
		all = append(all, c.Name+"="+strings.Join(streams, "+"))
	}
	return strings.Join(all, " ")
}

func TestGeometryMakesTheRig(t *testing.T) {
	car := []imager{{"/cam/back", 180, 0, 0}, {"/cam/front", 1, 0, 0}, {"/cam/front_left", 55, 0.5, 0}, {"/cam/front_right", -55, -0.5, 0}}
	for _, c := range []struct {
		imagers []imager
		options Options
		want    string // or part of the error
	}{
		{car, Options{}, "front=/cam/front back=/cam/back front_left=/cam/front_left front_right=/cam/front_right"},
		{car, Options{Cameras: []string{"back", " Front_Left"}}, "front_left=/cam/front_left back=/cam/back"},
		{car, Options{Cameras: []string{"back"}}, "=/cam/back"},
		{car, Options{Left: "/cam/front_left/image_raw"}, "=/cam/front_left"},
		{car, Options{Cameras: []string{"side"}}, "some of back,front,front_left,front_right"},
		{[]imager{{"/a", 0, -0.1, 0}, {"/b", 0, 0.1, 0}}, Options{}, "=/b+/a"},
		{[]imager{{"/a", 0, -0.1, 0}, {"/b", 0, 0.1, 50}}, Options{}, "a=/a b=/b"},
		{[]imager{{"/left", 90, 0.5, 0}, {"/right", -80, -0.5, 0}}, Options{}, "right=/right left=/left"},
		{[]imager{{"/mast/left", 0, 0.1, 0}, {"/mast/right", 0, -0.1, 0}, {"/rear/color", 180, 0, 0}, {"/rear/depth", 180, 0.02, 0}}, Options{}, "mast=/mast/left+/mast/right rear_color=/rear/color+/rear/depth"},
		{[]imager{{"/oak/left", 0, 0.04, 0}, {"/oak/rgb", 0, 0, 30}, {"/oak/right", 0, -0.04, 0}}, Options{}, "=/oak/left+/oak/right"},
	} {
		if cameras, err := openEntries(t, c.options, vehicle(c.imagers...)...); err != nil {
			wantError(t, err, c.want)
		} else if got := rigOf(cameras); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	var many []imager
	for i := range rig.MostCameras + 1 {
		many = append(many, imager{fmt.Sprint("/c", i), 27 * float64(i), 0, 0})
	}
	_, err := openEntries(t, Options{}, vehicle(many...)...)
	wantError(t, err, "13 cameras, and the limit is 12")
}

func TestAChainPlacesASurroundRig(t *testing.T) {
	const behind = "  T_cn_cnm1: [[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, -2], [0, 0, 0, 1]]\n"
	camera := "  camera_model: ds\n  intrinsics: [0, 0.5, 100, 100, 2, 1]\n  resolution: [4, 2]\n  rostopic: "
	chain := writeFile(t, t.TempDir(), "chain.yaml", "cam0:\n"+camera+"/z\ncam1:\n"+camera+"/a\n"+behind)
	cameras, tree, frames := must(openEntries(t, Options{Calib: chain}, entry{"/a", 1, imageAt(1)}, entry{"/z", 2, imageAt(2)}))(t), tf.Tree{}, map[string]string{}
	for m, err := range cameras.Messages() {
		switch check(t, err); value := m.Value.(type) {
		case *msgs.TFMessage:
			for _, link := range value.Transforms {
				tree.Add(link, true)
			}
		case *msgs.Image:
			frames[m.Topic] = value.Header.FrameID
		case *msgs.CameraInfo:
			frames[m.Topic] = value.DistortionModel
		}
	}
	pose, _ := tree.Latest(frames["z/image"], frames["a/image"])
	if cameras.Rig[0].Name != "z" || pose.Apply(geom.Vec3{Z: 1}).Sub(geom.Vec3{Z: -3}).Norm() > 1e-9 || frames["a/camera_info"] != "double_sphere" {
		t.Errorf("the rig is %s, with %v and the second camera at %+v", rigOf(cameras), frames, pose)
	}
}

// timeline lists the images that a range yields, in order, as "front@1000#0".
func timeline(t *testing.T, frames Range, entries []entry) (list []string) {
	for m, err := range must(openEntries(t, Options{Frames: frames}, entries...))(t).Messages() {
		if check(t, err); header(m.Value) != nil {
			list = append(list, strings.TrimSuffix(fmt.Sprintf("%s@%d#%d", filepath.Dir(m.Topic), m.Stamp().Nanos()/1e6, m.Frame), "#-1"))
		}
	}
	return list
}

func TestARangeOfASurroundRigIsTheStartOfALongerOne(t *testing.T) {
	entries := vehicle(imager{"/front", 0, 0, 0}, imager{"/back", 180, 0, -50}, imager{"/side", 90, 0, 30})
	whole := timeline(t, Range{}, entries)
	if got, end := timeline(t, Range{End: 3}, entries), slices.Index(whole, "front@1300#3"); !slices.Equal(got, whole[:end]) {
		t.Errorf("got %v, want %v", got, whole[:end])
	}
	if got := timeline(t, Range{8, 9}, entries); !strings.HasSuffix(strings.Join(got, " "), "side@1730 back@1750 front@1800#8 side@1830 back@1850") {
		t.Errorf("frame 8 comes with %v", got)
	}
	dead := slices.DeleteFunc(entries, func(e entry) bool { return e.topic == "/front/image_raw" && e.millis > 1200 && e.millis < 1900 })
	numbered := slices.DeleteFunc(timeline(t, Range{First: 2}, dead), func(image string) bool { return !strings.Contains(image, "#") })
	if want := "[front@1200#2 back@1550#3 back@1650#4 back@1750#5 back@1850#6 front@1900#7]"; fmt.Sprint(numbered) != want {
		t.Errorf("with the reference dead, the frames are %v, want %s", numbered, want)
	}
}

func TestAConvertedRigIsTheSameRig(t *testing.T) {
	entries := vehicle(imager{"/v/mast/left", 0, 0.1, 0}, imager{"/v/mast/right", 0, -0.1, 0}, imager{"/v/rear", 180, 0, 0}, imager{"/v/rear/depth", 180, 0, 0}, imager{"/v/side", 90, 0, 0})
	input, output := writeFile(t, t.TempDir(), "in.mcap", mcapBytes(t, entries...)), filepath.Join(t.TempDir(), "out.mcap")
	must(Convert(t.Context(), input, output, Options{Cameras: []string{"mast", "rear"}}, false))(t)
	var text bytes.Buffer
	check(t, must(Summarize(t.Context(), output, Options{}))(t).Print(&text))
	for _, want := range []string{"mast (reference, left) /mast/left/image", "mast (right) /mast/right/image", "rear /rear/image", "rear (depth) /rear/depth/image"} {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) || strings.Contains(text.String(), "side") {
			t.Errorf("want %q in\n%s", want, &text)
		}
	}
}

// Each case is all that a driver publishes, with nothing in TF.
func TestWholeRecordingsOfDrivers(t *testing.T) {
	for topics, want := range map[string]string{
		"/oak/rgb/image_raw /oak/rgb/camera_info /oak/stereo/image_raw:depth /oak/stereo/camera_info": "=/oak/rgb+/oak/stereo",
		"/d/s_1/Color_0/image/data /d/s_1/Color_0/info/camera_info /d/s_0/Depth_0/image/data:depth /d/s_0/Depth_0/info/camera_info " +
			"/d/s_0/Infrared_1/image/data /d/s_0/Infrared_1/info/camera_info /d/s_0/Infrared_2/image/data /d/s_0/Infrared_2/info/camera_info": "=/d/s_1/Color_0/image+/d/s_0/Depth_0/image",
		pairOf("/zed/*/color/rect/image /zed/*/color/rect/camera_info /zed/*/gray/raw/image /zed/*/gray/raw/camera_info") +
			"/zed/rgb/color/rect/image /zed/rgb/color/rect/camera_info /zed/depth/depth_registered:depth /zed/confidence/confidence_map:depth": "=/zed/left/color/rect+/zed/right/color/rect",
		pairOf("/head/image_rect/* /head/camera_info/*"):                                        "=/head/image_rect+/head/image_rect",
		"/cam_l/image /cam_l/camera_info /cam_r/image /cam_r/info":                              "=/cam_l+/cam_r",
		"/depth_camera/image_raw /depth_camera/camera_info /depth_camera/depth/image_raw:depth": "=/depth_camera+/depth_camera/depth",
		"/boson/image_raw:depth /boson/camera_info":                                             "=/boson",
	} {
		var entries []entry
		for _, word := range strings.Fields(topics) {
			topic, kind, _ := strings.Cut(word, ":")
			values := map[string]msgs.Message{"": imageAt(1), "depth": depthAt(1), "info": info()}
			if strings.Contains(topic, "info") {
				kind = "info"
			}
			entries = append(entries, entry{topic, 1, values[kind]})
		}
		if got := rigOf(must(openEntries(t, Options{}, entries...))(t)); got != want {
			t.Errorf("among %s: chose %s, want %s", topics, got, want)
		}
	}
}

func TestSplitBagsUnderTheirNewerNames(t *testing.T) {
	folder := t.TempDir()
	for part := range int64(11) {
		writeFile(t, folder, fmt.Sprintf("%d_drive_2026_01_01-10_00_%02d.mcap", part, 5*part), mcapBytes(t, entry{"/image", part, imageAt(part)}))
	}
	if records, _, err := readAll(folder); err != nil || len(records) != 11 || records[10].TimeNanos != 10e6 {
		t.Errorf("%d records, %v", len(records), err)
	}
	writeFile(t, folder, "0_other_2026_01_01-11_00_00.mcap", mcapBytes(t))
	_, _, err := readAll(folder)
	wantError(t, err, "several bags")
}

func TestFallingBackToOneCameraIsSaid(t *testing.T) {
	var log bytes.Buffer
	must(openEntries(t, Options{Log: logInto(&log)}, vehicle(imager{"/color", 0, 0, 0}, imager{"/depth", 90, 0, 0})...))(t)
	if !strings.Contains(log.String(), "depth images are not used") {
		t.Errorf("the warnings are %q", &log)
	}
}

func TestWhoGaveACalibrationIsNotToldToGiveOne(t *testing.T) {
	options := Options{Calib: writeFile(t, t.TempDir(), "lens.yaml", "{resolution: [40, 20], intrinsics: [100, 100, 20, 10]}")}
	for want, entries := range map[string][]entry{
		"is for 40x20":   {{"/a/image", 1, imageAt(1)}},
		"choose the one": {{"/a/image", 1, imageAt(1)}, {"/b/image", 1, imageAt(1)}},
	} {
		_, err := openEntries(t, options, entries...)
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "--calib") {
			t.Error(err)
		}
	}
}
