package bags

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"gswam/msgs"
	"gswam/msgs/pixels"
)

const (
	leftP, rightP = " 100 0 2 10 0 100 1 0 0 0 1 0\n", " 100 0 2 -40 0 100 1 0 0 0 1 0\n"
	sensorYAML    = "resolution: [4, 2]\nintrinsics: [100, 100, 2, 1]\nT_BS: {data: [1, 0, 0, %v, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}"
)

const chainLens = "resolution: [4, 2], intrinsics: [100, 100, 2, 1]"

func halfYAML(offsetM float64) string {
	return strings.Replace(fmt.Sprintf(sensorYAML, offsetM), "[4, 2]", "[2, 2]", 1)
}

// makeFolder writes a small image for each name, and the other files.
func makeFolder(t *testing.T, images string, files map[string]string) string {
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 2))))
	root := t.TempDir()
	for _, name := range strings.Fields(images) {
		writeFile(t, root, name, picture.Bytes())
	}
	for name, content := range files {
		writeFile(t, root, name, content)
	}
	return root
}

func TestFolders(t *testing.T) {
	const tracking = "image_02/0007/000040.png image_02/0007/000041.png image_03/0007/000040.png image_03/0007/000041.png "
	const raw = "d/image_02/data/0.png d/image_02/data/1.png d/image_03/data/0.png d/image_03/data/1.png"
	const benchmark, rawCalibration = "P2:" + leftP + "P3:" + rightP, "calib_time: 09-Jan-2012 13:57:47\nP_rect_02:" + leftP + "P_rect_03:" + rightP
	type files = map[string]string
	for name, c := range map[string]struct {
		images, input string
		files         files
		options       Options
		want          string // the images, or part of the error
	}{
		"tracking": {images: tracking, files: files{"calib/0007.txt": benchmark + "R0_rect: 1 0 0\n"}, want: "[L40@4000 L41@4100 R@4000 R@4100]"},
		"tracking, keys without colons": {
			images: tracking + "image_02/0001/0.png", files: files{"calib/0007.txt": "P2" + leftP + "P3" + rightP + "R_rect 1 0 0\nTr_velo_cam 1\n"},
			options: Options{Sequence: "7", Frames: Range{First: 41}}, want: "[L41@4100 R@4100]",
		},
		"raw": {images: raw, input: "d", want: "[L0@1250 L1@1375 R@1250 R@1375]", files: files{
			"calib_cam_to_cam.txt": rawCalibration, "d/image_02/timestamps.txt": "\ufeff1970-01-01 00:00:01.25\r\n\r\n1970-01-01 00:00:01.375\r\n",
		}},
		"odometry, grey": {
			images: "image_0/0.png image_0/1.png image_1/0.png image_1/1.png", want: "[L0@0 L1@103 R@0 R@103]",
			files: files{"calib.txt": "P0:" + leftP + "P1:" + rightP, "times.txt": "0.000000e+00\n1.036e-01\n"},
		},
		"EuRoC with a frame missing": {
			images: "mav0/cam0/data/a.png mav0/cam0/data/b.png mav0/cam1/data/b.png", options: Options{Frames: Range{First: 1}}, want: "[L1@52 R@53]",
			files: files{
				"mav0/cam0/data.csv": "#timestamp [ns],filename\n2000000,a.png\n52000000,b.png", "mav0/cam1/data.csv": "time;file\r\n\"53000000\";\"b.png\"\r\n;\r\n",
				"mav0/cam0/sensor.yaml": fmt.Sprintf(sensorYAML, 0), "mav0/cam1/sensor.yaml": fmt.Sprintf(sensorYAML, 0.1),
			},
		},
		"plain, counted as people count": {
			images: "left/l9.png left/l10.PNG left/._l9.png right/r9.png right/r10.png", files: files{"calib.txt": benchmark}, want: "[L0@0 L1@100 R@0 R@100]",
		},
		"Left and Right":           {images: "Left/1.png Left/2.png Right/1.png Right/2.png depth/1.png", files: files{"calib.txt": benchmark}, want: "[L0@0 L1@100 R@0 R@100]"},
		"both sides in one folder": {images: "01_left.png 01_right.png 02_left.png 02_right.png", files: files{"calib.txt": benchmark}, want: "[L0@0 L1@100 R@0 R@100]"},
		"both sides, by a letter":  {images: "images/L1.png images/R1.png images/L2.png images/R2.png", files: files{"calib.txt": benchmark}, want: "[L0@0 L1@100 R@0 R@100]"},
		"both sides, one missing":  {images: "1_l.png 1_r.png 2_l.png 3_l.png 3_r.png", want: "2_l.png is missing"},
		"two views in one picture": {images: "1.png 2.png", files: files{"left.yaml": halfYAML(0), "right.yaml": halfYAML(0.1)}, want: "[L0@0 L1@100 R@0 R@100]"},
		"cam0 on the right": {
			images: "cam0/1700000000001.png cam0/1700000000101.png cam1/1700000000000.png cam1/1700000000100.png", options: Options{Frames: Range{End: 1}},
			files: files{"camchain.yaml": "cam0: {" + chainLens + "}\ncam1: {" + chainLens + ", T_cn_cnm1: [1, 0, 0, 0.1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}"}, want: "[L0@1700000000000 R@1700000000001]",
		},
		"a field of view":            {images: "1.png", options: Options{FieldDegrees: 60}, want: "[L0@0]"},
		"one camera":                 {images: "b.png a.png", files: files{"camera.yaml": fmt.Sprintf(sensorYAML, 0)}, want: "[L0@0 L1@100]"},
		"no sequence":                {images: tracking + "image_02/0001/0.png", want: "sequences 0001, 0007; choose one with --sequence"},
		"no calibration":             {images: tracking, want: "calib/0007.txt; put it there, or name one with --calib"},
		"missing image":              {images: tracking + "image_02/0007/000042.png", want: "image_03/0007/000042.png is missing"},
		"missing, plain":             {images: "left/1.png left/2.png left/3.png right/1.png right/3.png", want: "left/2.png is missing"},
		"corrupt images":             {images: tracking, files: files{"calib/0007.txt": benchmark, "image_03/0007/000041.png": "\x89PNG", "image_02/0007/000040.png": ""}, want: "[L40@4000 L41@4100 R@4000 R@4100]"},
		"only corrupt images":        {files: files{"a.png": "", "b.png": ""}, want: "a.png: the image is not a whole"},
		"named by time, one missing": {images: "left/1700000000000.png left/1700000000050.png right/1700000000051.png", files: files{"calib.txt": benchmark}, want: "[L0@1700000000000 L1@1700000000050 R@1700000000051]"},
		"no such frames":             {images: tracking, options: Options{Frames: Range{End: 12}}, want: "has the frames 40 to 41"},
		"too few times":              {images: raw, input: "d", files: files{"d/image_02/timestamps.txt": "1.0\n"}, want: "no time for 1.png"},
		"decimal comma":              {images: "a.png", files: files{"times.txt": "0,1\n"}, want: `line 1, "0,1", is not a time`},
		"a parent folder":            {images: raw, want: "name the recording itself"},
	} {
		t.Run(name, func(t *testing.T) {
			cameras, err := OpenCameras(filepath.Join(makeFolder(t, c.images, c.files), c.input), c.options)
			if err == nil {
				for _, err = range cameras.Messages() { //nolint:revive // only the last error matters
				}
			}
			if err != nil {
				wantError(t, err, c.want)
			} else if got, _ := images(t, cameras); fmt.Sprint(got) != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestFoldersWithDepth(t *testing.T) {
	var file bytes.Buffer
	check(t, png.Encode(&file, &image.Gray16{Pix: bytes.Repeat([]byte{0x27, 0x10}, 8), Stride: 8, Rect: image.Rect(0, 0, 4, 2)})) // 10,000
	depth, lens := file.String(), fmt.Sprintf(sensorYAML, 0)
	for want, root := range map[string]string{
		"[0s 10 m 100ms 10 m]": makeFolder(t, "color/1.png color/2.png", map[string]string{"depth/1.png": depth, "depth/2.png": depth, "camera.yaml": lens}),
		"[1.01s 2 m 1.04s 2 m]": makeFolder(t, "rgb/a.png rgb/b.png", map[string]string{
			"depth/c.png": depth, "depth/d.png": depth, "camera.yaml": lens,
			"rgb.txt": "# color images\n# timestamp filename\n1.0 rgb/a.png\r\n1.033 rgb/b.png", "depth.txt": "1.01 depth/c.png\n1.04 depth/d.png\n",
		}),
	} {
		var got []string
		for m, err := range must(OpenCameras(root, Options{}))(t).Messages() {
			if check(t, err); strings.HasPrefix(m.Topic, DepthImage) {
				d := must(pixels.DecodeDepth(m.Value))(t)
				got = append(got, fmt.Sprintf("%v %.3g m", m.Stamp().Sub(msgs.Time{}), float64(d.Values[0])*d.StatedUnitM))
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
