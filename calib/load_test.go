package calib

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gswam/core/geom"
	"gswam/internal/testdata"
)

func list(values []float64, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}

// formats returns m as camera_info YAML, OpenCV's dialect of that, INI and KITTI's raw calibration.
func formats(m Matrices) []string {
	yaml := func(tag string) (text string) {
		for name, values := range map[string][]float64{"camera_matrix": m.K[:], "distortion_coefficients": m.D, "rectification_matrix": m.R[:], "projection_matrix": m.P[:]} {
			text += fmt.Sprintf("%s: %s\n  rows: 1\n  cols: %d\n  data: [%s]\n", name, tag, len(values), list(values, ", "))
		}
		return text + fmt.Sprintf("image_width: %d\nimage_height: %d\ndistortion_model: %s\n", m.Width, m.Height, m.Model)
	}
	fields := []any{m.Width, m.Height, list(m.K[:], " "), list(m.D, " "), list(m.R[:], " "), list(m.P[:], " ")}
	return []string{
		yaml(""), "%YAML:1.0\n---\n" + yaml("!!opencv-matrix"),
		fmt.Sprintf("[image]\nwidth\n%d\nheight\n%d\n[left]\ncamera matrix\n%s\ndistortion\n%s\nrectification\n%s\nprojection\n%s\n", fields...),
		fmt.Sprintf("S_02: %d %d\nK_02: %s\nD_02: %s\nR_rect_02: %s\nP_rect_02: %s\n", fields...),
	}
}

func randomCamera(seed uint64) Camera {
	random := rand.New(rand.NewPCG(seed, 0))
	about := func(centre, spread float64) float64 { return centre + spread*(2*random.Float64()-1) }
	pinhole := func() geom.Camera {
		return geom.Camera{Width: 160, Height: 120, Fx: about(128, 10), Fy: about(128, 10), Cx: about(80, 5), Cy: about(60, 5)}
	}
	return Camera{
		Raw: pinhole(), Rectified: pinhole(), Model: PlumbBob, Distortion: [8]float64{about(0, 0.2), about(0, 0.03), about(0, 0.002), about(0, 0.002)},
		RectifiedFromRaw: geom.Euler(about(0, 0.03), about(0, 0.03), about(0, 0.03)).Mat3(),
	}
}

func loadText(t *testing.T, text string) ([]Mounted, error) {
	path := filepath.Join(t.TempDir(), "calibration")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(path, 1, Hint{Width: 160, Height: 120})
}

func TestEveryFormatHoweverSavedGivesTheSameCamera(t *testing.T) {
	for seed := range uint64(10) {
		want := randomCamera(seed)
		for _, text := range formats(want.Matrices()) {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			for _, saved := range []string{
				text, wide, "\ufeff" + text, "# a note\n\n" + text, strings.TrimSpace(text), strings.Replace(text, PlumbBob, "Plumb_Bob", 1),
				strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "\n", "  \n\n"),
			} {
				if got, err := loadText(t, saved); err != nil || len(got) != 1 || got[0].Camera != want {
					t.Fatalf("%q gave %+v, %v; want %+v", saved, got, err, want)
				}
			}
		}
	}
}

const chain = `cam0: {intrinsics: [100, 100, 80, 60], resolution: [160, 120]}
cam1: {intrinsics: [100, 100, 80, 60], resolution: [160, 120],
  T_cn_cnm1: [[1, 0, 0, -0.2], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}`

func TestFaultsAreNamed(t *testing.T) {
	files := formats(randomCamera(1).Matrices())
	for _, c := range [][2]string{
		{strings.ReplaceAll(files[0], ".", ","), "decimal point"},
		{strings.ReplaceAll(files[2], ".", ","), "line 8"},
		{strings.ReplaceAll(files[3], ".", ","), "line 2"},
		{files[3] + "K_02: 1", "second value"},
		{strings.Replace(files[0], PlumbBob, "fov", 1), `"fov"`},
		{strings.Replace(files[0], "image_width", "width", 1), "image size"},
		{strings.Replace(files[0], "distortion_coefficients", "dist_coeffs", 1), "lacks distortion_coefficients"},
		{strings.Replace(chain, "{", "{distortion_model: radtan, distortion: [1, 0, 0, 0], ", 1), "lacks distortion_coefficients"},
		{"{image_width: 160, image_height: 120, distortion_coefficients: [], camera_matrix: [100, 0, 0, 0, 100, 0, 80, 60, 1]}", "transposed"},
		{strings.Replace(chain, "[1, 0, 0,", "[2, 0, 0,", 1), "T_cn_cnm1 is not a rotation"},
		{strings.Replace(chain, "T_cn_cnm1", "other", 1), "add T_cn_cnm1"},
		{strings.Replace(chain, "{", "{camera_model: omni, ", 1), `"omni"`},
		{strings.Replace(chain, "{", "{distortion_coeffs: [1, 0, 0, 0], ", 1), "add distortion_model"},
		{strings.Replace(chain, "100", ".nan", 1), "not a number"},
		{"P2: 0 0 0 0 0 0 0 0 0 0 0 0", "not calibrated"},
		{strings.Repeat("[", 20_000), "max depth"},
		{strings.Repeat("a", maxFileBytes+1), "over the limit"},
		{"\n", "empty"},
	} {
		if _, err := loadText(t, c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.100q gave %v, want one line with %q", c[0], err, c[1])
		}
	}
}

func TestRealFiles(t *testing.T) {
	for path, want := range map[string]struct{ rawFx, baselineM float64 }{
		"calib/ros_camera_info/euroc_left.yaml":           {458.654, 0.1101},
		"calib/kalibr/euroc_mav/kalibr_imucam_chain.yaml": {458.654, 0.1101},
		"euroc/mav0/cam0/sensor.yaml":                     {458.654, 0.1101},
		"calib/kalibr/tum_vi/kalibr_imucam_chain.yaml":    {190.978, 0.1011},
		"calib/ros_camera_info/test_calibration.yaml":     {1168.68, 0},
		"calib/ros_ini/calib5.ini":                        {369.345, 0},
		"kitti_raw/2011_09_26/calib_cam_to_cam.txt":       {721.538, 0.5327},
		"kitti_tracking/training/calib/0010.txt":          {721.538, 0.5327},
	} {
		got, err := Load(testdata.Shared(t, "data/"+path), 1, Hint{Width: 1242, Height: 375})
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err = Rig(got, len(got)); err != nil {
			t.Fatal(err)
		}
		left, last := got[0].Camera, got[len(got)-1].Camera
		view, err := CommonView(left, last)
		if math.Abs(left.Raw.Fx-want.rawFx) > 1e-3 || math.Abs(last.OffsetM-left.OffsetM-want.baselineM) > 1e-4 {
			t.Errorf("%s: focal length %v and baseline %v, want %v", path, left.Raw.Fx, last.OffsetM-left.OffsetM, want)
		}
		// A P with a shorter focal length than K's shows the same scene in fewer pixels.
		if err != nil || float64(view.Width*view.Height)/(view.Fx*view.Fy) < 0.7*float64(left.Raw.Width*left.Raw.Height)/(left.Raw.Fx*left.Raw.Fy) {
			t.Errorf("%s: the view is %+v, %v", path, view, err)
		}
	}
}

func FuzzCalibration(f *testing.F) {
	for _, text := range slices.Concat(formats(randomCamera(1).Matrices()), []string{chain, vinsRig}, slices.Collect(maps.Values(pairFiles())), slices.Collect(maps.Values(lensFiles))) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cameras, err := parse(text, Hint{Width: 160, Height: 120}, func(string) (string, error) { return text, nil })
		if err == nil && (len(cameras) == 0 || slices.ContainsFunc(cameras, func(c Mounted) bool { return !(c.Raw.Fx >= 1) })) {
			t.Errorf("accepted %+v", cameras)
		}
	})
}
