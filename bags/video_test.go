package bags

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/msgs/pixels/video"
	"gswam/msgs/pixels/video/videotest"
)

// shown lists each picture as the frame that it shows and its stamp in tenths of a second, if those differ, and else as that number.
func shown(t *testing.T, cameras *Cameras) (list []string) {
	for m, err := range cameras.Messages() {
		if check(t, err); m.Frame != NoFrame {
			number, tenths := videotest.Number(m.Value.(*msgs.Image).Data), int(m.Stamp().Nanos()/1e8)
			list = append(list, map[bool]string{true: fmt.Sprint(number), false: fmt.Sprint(number, "@", tenths)}[number == tenths])
		}
	}
	return list
}

func numbers(first, end int) (list []string) {
	for n := first; n < end; n++ {
		list = append(list, fmt.Sprint(n))
	}
	return list
}

func videoEntries(packets [][]byte, first int, wrap func(msgs.Header, []byte) msgs.Message) []entry {
	entries := []entry{{"/camera_info", 0, new(convert.CameraMsg(msgs.Header{}, geom.Camera{Width: videotest.Width, Height: videotest.Height, Fx: 50, Fy: 50}))}}
	for n := first; n < len(packets); n++ {
		entries = append(entries, entry{"/image/video", int64(100 * n), wrap(stamped(int64(100*n)), packets[n])})
	}
	return entries
}

func TestVideoInEachTransport(t *testing.T) {
	for _, codec := range []string{"h264", "hevc"} {
		packets := videotest.Packets(t, codec, 0)
		for _, wrap := range []func(msgs.Header, []byte) msgs.Message{
			func(h msgs.Header, data []byte) msgs.Message {
				return &msgs.CompressedImage{Header: h, Format: codec, Data: data}
			},
			func(h msgs.Header, data []byte) msgs.Message {
				return &msgs.FFMPEGPacket{Header: h, Encoding: codec + "_nvenc;nv12;bgr8", Data: data}
			},
			func(h msgs.Header, data []byte) msgs.Message {
				return &msgs.CompressedVideo{Timestamp: h.Stamp, Format: map[string]string{"h264": "h264", "hevc": "h265"}[codec], Data: data}
			},
		} {
			var log bytes.Buffer // the recording starts between key frames
			got := shown(t, must(openEntries(t, Options{Log: logInto(&log)}, videoEntries(packets, 2, wrap)...))(t))
			if !slices.Equal(got, numbers(5, videotest.Frames)) || !bytes.Contains(log.Bytes(), []byte("packets=3")) {
				t.Errorf("%s in %T: got %v and %q", codec, wrap(msgs.Header{}, nil), got, &log)
			}
		}
	}
}

func asH264(h msgs.Header, data []byte) msgs.Message {
	return &msgs.CompressedImage{Header: h, Format: "h264", Data: data}
}

func TestUntidyVideo(t *testing.T) {
	packets := videotest.Packets(t, "h264", 0)
	if got := shown(t, must(openEntries(t, Options{Frames: Range{2, 4}}, videoEntries(packets, 0, asH264)...))(t)); !slices.Equal(got, numbers(2, 4)) {
		t.Errorf("a range gave %v", got)
	}
	_, err := openEntries(t, Options{}, videoEntries(packets[:5], 1, asH264)...)
	wantError(t, err, "no key frame")

	packets[9] = packets[9][:6] // a packet without a picture must not shift the later ones' stamps
	if got := shown(t, must(openEntries(t, Options{}, videoEntries(packets, 0, asH264)...))(t)); !slices.Equal(got, slices.Delete(numbers(0, videotest.Frames), 9, 10)) {
		t.Errorf("an empty packet gave %v", got)
	}
	for _, codec := range []string{"h264", "hevc"} {
		entries := videoEntries(videotest.Packets(t, codec, 2), 0, func(h msgs.Header, data []byte) msgs.Message {
			return &msgs.CompressedImage{Header: h, Format: codec, Data: data}
		})
		if got := shown(t, must(openEntries(t, Options{}, entries...))(t)); !slices.Equal(got, numbers(0, videotest.Frames)) {
			t.Errorf("%s with B-frames gave %v", codec, got)
		}
	}
	t.Setenv("PATH", t.TempDir())
	_, err = openEntries(t, Options{}, videoEntries(packets, 0, asH264)...)
	wantError(t, err, video.ErrNoFFmpeg.Error())
}

func TestAVideoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a drive: 1.MP4")
	videotest.Encode(t, "-c:v", "libx264", "-f", "mp4", "file:"+path)
	cameras := must(OpenCameras(path, Options{FieldDegrees: 90, Frames: Range{First: 3}}))(t)
	defer cameras.Close()
	if got, lens := shown(t, cameras), cameras.Rig[0].left().lens().Raw; !slices.Equal(got, numbers(3, videotest.Frames)) || float32(lens.Fx) != videotest.Width/2 {
		t.Errorf("got %v through %+v", got, lens)
	}
	_, err := OpenCameras(path, Options{})
	wantError(t, err, "--fov")
	_, err = OpenCameras(path, Options{FieldDegrees: 1.2})
	wantError(t, err, "in degrees")
	_, err = OpenCameras(writeFile(t, t.TempDir(), "junk.mp4", "junk"), Options{})
	wantError(t, err, "holds video")
}
