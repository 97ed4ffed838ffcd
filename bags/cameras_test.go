package bags

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/msgs"
	"gswam/msgs/convert"
)

func stamped(millis int64) msgs.Header { return msgs.Header{Stamp: msgs.TimeFromNanos(millis * 1e6)} }

func imageAt(millis int64) msgs.Message { return convert.ImageMsg(stamped(millis), img.NewRGB(4, 2)) }

func depthAt(millis int64) msgs.Message {
	return &msgs.Image{Header: stamped(millis), Width: 4, Height: 2, Step: 8, Encoding: "16UC1", Data: make([]byte, 16)}
}

func info() *msgs.CameraInfo {
	return new(convert.CameraMsg(msgs.Header{}, geom.Camera{Width: 4, Height: 2, Fx: 10, Fy: 10}))
}

func openEntries(t *testing.T, options Options, entries ...entry) (*Cameras, error) {
	cameras, err := OpenCameras(writeFile(t, t.TempDir(), "bag.mcap", mcapBytes(t, entries...)), options)
	if err == nil {
		t.Cleanup(func() { cameras.Close() })
	}
	return cameras, err
}

// pairOf returns the topics of both cameras, for names with "*" in place of the side.
func pairOf(names string) string {
	return strings.ReplaceAll(names, "*", "left") + " " + strings.ReplaceAll(names, "*", "right") + " "
}

func TestFindsTheCameras(t *testing.T) {
	front, rear := pairOf("/front/*/image /front/*/camera_info"), pairOf("/rear/*/image /rear/*/camera_info")
	for _, c := range []struct {
		topics  string
		options Options
		want    string // the chosen topics, or part of the error
	}{
		{topics: front + "/cabin/image /cabin/camera_info /gswam/future/h1/image", want: front},
		{topics: pairOf("/s/*/image_raw /s/*/image_rect /s/*/image_rect_color/compressed /s/*/camera_info"), want: pairOf("/s/*/image_rect_color/compressed /s/*/camera_info")},
		{topics: pairOf("/zed/*/image_rect_color /zed/*/camera_info") + "/zed/depth/depth_registered /zed/rgb/image_rect_color", want: pairOf("/zed/*/image_rect_color /zed/*/camera_info")},
		{topics: pairOf("/*_image /*_camera_info"), want: pairOf("/*_image /*_camera_info")},
		{topics: pairOf("*/image */image/compressed */camera_info"), want: pairOf("*/image */camera_info")},
		{topics: "/c/infra1/image_rect_raw /c/infra1/camera_info /c/infra2/image_rect_raw /c/infra2/camera_info", want: "/c/infra1/image_rect_raw /c/infra1/camera_info /c/infra2/image_rect_raw /c/infra2/camera_info "},
		{topics: "/camera/image_raw /camera/camera_info /camera/depth/image_raw", want: "/camera/image_raw /camera/camera_info "},
		{topics: front, options: Options{Mono: true}, want: "/front/left/image /front/left/camera_info "},
		{topics: front + rear, options: Options{Left: "rear/left/image"}, want: rear},
		{topics: front + rear, want: `--left "/front/left/image" --right "/front/right/image", or --left "/rear/left/image"`},
		{topics: front, options: Options{Left: "/side"}, want: `no images on "/side"`},
		{topics: pairOf("/*/image") + "/left/camera_info", want: `no camera_info for "/right/image"`},
		{topics: front, options: Options{Frames: Range{First: 1}}, want: "has the frames 0 to 0"},
	} {
		var entries []entry
		for _, topic := range strings.Fields(c.topics) {
			e := entry{topic, 1, imageAt(1)}
			if strings.HasSuffix(topic, "info") {
				e.value = info()
			} else if strings.HasSuffix(topic, "compressed") {
				e.value = new(msgs.CompressedImage)
			}
			entries = append(entries, e)
		}
		cameras, err := openEntries(t, c.options, entries...)
		if err != nil {
			wantError(t, err, c.want)
			continue
		}
		got := ""
		for _, s := range cameras.Rig[0].Streams[:2] {
			if s != nil {
				got += s.Image.Name + " " + s.Info.Name + " "
			}
		}
		if got != c.want {
			t.Errorf("among %s: chose %s, want %s", c.topics, got, c.want)
		}
	}
}

// images lists the images that cameras yields, as "L<frame>@<ms>" and "R@<ms>", and the topics before the first.
func images(t *testing.T, cameras *Cameras) (list, before []string) {
	t.Helper()
	for m, err := range cameras.Messages() {
		check(t, err)
		switch millis := m.Stamp().Nanos() / 1e6; {
		case strings.HasPrefix(m.Topic, LeftImage):
			list = append(list, fmt.Sprintf("L%d@%d", m.Frame, millis))
		case strings.HasPrefix(m.Topic, RightImage):
			list = append(list, fmt.Sprintf("R@%d", millis))
		case list == nil:
			before = append(before, m.Topic)
		}
	}
	slices.Sort(list)
	slices.Sort(before)
	return list, slices.Compact(before)
}

func TestARangeHoldsWholePairsAndWhatTheyNeed(t *testing.T) {
	for _, lagMillis := range []int64{-250, -1, 1, 250} {
		for _, skewMillis := range []int64{-3, 0, 3} {
			entries := []entry{{"/left/camera_info", 1700, info()}, {"/right/camera_info", 1800, info()}, {"/tf_static", 1900, new(msgs.TFMessage)}}
			for millis := int64(1000); millis < 2000; millis += 100 {
				entries = append(entries, entry{"/left/image", millis, imageAt(millis)}, entry{"/right/image", millis + lagMillis, imageAt(millis + skewMillis)})
			}
			for _, frames := range []Range{{0, 1}, {3, 5}, {8, 0}, {9, 50}} {
				var want []string
				for frame := range int64(10) {
					if frames.Has(int(frame)) {
						want = append(want, fmt.Sprintf("L%d@%d", frame, 1000+100*frame), fmt.Sprintf("R@%d", 1000+100*frame+skewMillis))
					}
				}
				slices.Sort(want)
				cameras := must(openEntries(t, Options{Frames: frames}, entries...))(t)
				got, before := images(t, cameras)
				if !slices.Equal(got, want) || !slices.Equal(before, []string{StaticTF, LeftInfo, RightInfo}) || cameras.FrameCount != len(want)/2 {
					t.Errorf("lag %d, skew %d, frames %v: got %v after %v, counted as %d; want %v", lagMillis, skewMillis, frames, got, before, cameras.FrameCount, want)
				}
			}
		}
	}
}

func TestDepthGoesWithItsFrames(t *testing.T) {
	const aligned, loose = "/camera/aligned_depth_to_color/image_raw", "/camera/depth/image_rect_raw"
	for _, c := range []struct {
		topic   string
		options Options
		want    []int64
	}{
		{aligned, Options{Frames: Range{1, 3}}, []int64{1100, 1200}},
		{aligned, Options{Mono: true}, nil},
		{loose, Options{Frames: Range{4, 5}}, []int64{1400}},
		{loose, Options{Depth: loose, Frames: Range{3, 4}}, []int64{1300}},
	} {
		entries := []entry{{"/camera/color/camera_info", 900, info()}}
		for millis := int64(1000); millis < 1500; millis += 100 {
			entries = append(entries, entry{"/camera/color/image_raw", millis, imageAt(millis)}, entry{c.topic, millis + 150, depthAt(millis)})
		}
		var got []int64
		for m, err := range must(openEntries(t, c.options, entries...))(t).Messages() {
			if check(t, err); m.Topic == DepthImage {
				got = append(got, m.Stamp().Nanos()/1e6)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %+v: depth at %v, want %v", c.topic, c.options, got, c.want)
		}
	}
}

func TestZeroStamps(t *testing.T) {
	for second, want := range map[int64]string{0: "[L0@5000 L1@5100]", 100: "[L0@0 L1@100]"} {
		var log bytes.Buffer
		got, _ := images(t, must(openEntries(t, Options{Log: logInto(&log)},
			entry{"/camera_info", 0, info()}, entry{"/image", 5000, imageAt(0)}, entry{"/image", 5100, imageAt(second)}))(t))
		if fmt.Sprint(got) != want || strings.Contains(log.String(), "stamps are zero") != (second == 0) {
			t.Errorf("got %v with the warnings %q, want %s", got, &log, want)
		}
	}
}

func TestAKalibrChainChoosesTheTopicsAndReplacesTheirInfo(t *testing.T) {
	camera := "  intrinsics: [100, 100, 2, 1]\n  resolution: [4, 2]\n  rostopic: "
	chain := writeFile(t, t.TempDir(), "chain.yaml",
		"cam0:\n"+camera+"/b\ncam1:\n"+camera+"/a\n  T_cn_cnm1: [[1, 0, 0, -0.25], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]")
	cameras := must(openEntries(t, Options{Calib: chain}, entry{"/a", 1, imageAt(1)}, entry{"/b", 1, imageAt(2)}, entry{"/camera_info", 1, info()}))(t)
	var offsets []float64
	for m, err := range cameras.Messages() {
		check(t, err)
		if info, ok := m.Value.(*msgs.CameraInfo); ok {
			offsets = append(offsets, info.P[3])
		}
	}
	if cameras.Rig[0].left().Image.Name != "/b" || !slices.Equal(offsets, []float64{0, -25}) {
		t.Errorf("left is %s, and P[3] is %v", cameras.Rig[0].left().Image.Name, offsets)
	}
}

func TestSummaryCountsGapsAndEscapesNames(t *testing.T) {
	var entries []entry
	for frame := range int64(40) {
		if frame != 2 && frame != 20 && frame != 21 {
			entries = append(entries, entry{"/odd\x1b[2J\nname", 100*frame + frame%3, new(msgs.String)})
		}
	}
	summary := must(Summarize(t.Context(), writeFile(t, t.TempDir(), "bag", mcapBytes(t, entries...)), Options{}))(t)
	var out strings.Builder
	check(t, summary.Print(&out))
	if want := `/odd\x1b[2J\nname std_msgs/msg/String 37 333 B 9.23 Hz 2 0.300 s`; !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("want the row %s in\n%s", want, &out)
	}
}

func TestRange(t *testing.T) {
	for text, want := range map[string]Range{"3:9": {3, 9}, "3:": {First: 3}, ":9": {End: 9}, "0 : 1": {End: 1}} {
		var got Range
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"5", "5:5", ":0", "-1:3", "a:b", "1:2:3"} {
		wantError(t, new(Range).Set(text), "A:B")
	}
}
