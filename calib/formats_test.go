package calib

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gswam/core/geom"
)

// One pair of cameras, which each format then describes.
var (
	lensK, lensD  = []float64{130, 0, 81, 0, 131, 59, 0, 0, 1}, []float64{-0.1, 0.02, 0.001, -0.002, 0}
	turn          = geom.V(0.01, -0.03, 0.02)
	rightFromLeft = geom.Pose{R: geom.Rotation(turn), T: geom.Vec3{X: -0.12}}
)

func stored(name string, values ...float64) string {
	return fmt.Sprintf("%s: !!opencv-matrix\n  rows: 1\n  cols: %d\n  dt: d\n  data:[%s]\n", name, len(values), list(values, ", "))
}

func storedPose(name string, pose geom.Pose) string {
	values := pose.Rows()
	return stored(name, append(values[:], 0, 0, 0, 1)...)
}

const vinsLens = `%YAML:1.0
model_type: PINHOLE
image_width: 160
image_height: 120
distortion_parameters: {k1: -0.1, k2: 0.02, p1: 0.001, p2: -0.002}
projection_parameters: {fx: 130, fy: 131, cx: 81, cy: 59}
`

var vinsRig = "%YAML:1.0\nnum_of_cam: 2\ncam0_calib: \"lens.yaml\"\ncam1_calib: \"lens.yaml\"\n" +
	storedPose("body_T_cam0", rightFromLeft) + storedPose("body_T_cam1", geom.Identity())

func pairFiles() map[string]string {
	r := rows(rightFromLeft.R.Mat3())
	element := func(name string, values ...float64) string {
		return fmt.Sprintf("<%s type_id=\"opencv-matrix\"><rows>1</rows><dt>d</dt><data>\n%s</data></%[1]s>\n", name, list(values, " "))
	}
	lenses := "%YAML:1.0\n---\n" + stored("M1", lensK...) + stored("D1", lensD...) + stored("M2", lensK...) + stored("D2", lensD...)
	const plain = "fx=130\nfy=131\ncx=81\ncy=59\nk1=-0.1\nk2=0.02\np1=0.001\np2=-0.002\n"
	orb := func(prefix string) string {
		return prefix + strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(plain), "=", ": "), "\n", "\n"+prefix) + "\n"
	}
	kalibr := "{intrinsics: [130, 131, 81, 59], resolution: [160, 120], distortion_model: radtan, distortion_coeffs: [-0.1, 0.02, 0.001, -0.002]"
	leftFromRight := rightFromLeft.Inverse().Rows()
	return map[string]string{
		"OpenCV":                lenses + stored("R", r...) + stored("T", -0.12, 0, 0) + stored("P1", make([]float64, 12)...),
		"OpenCV in millimetres": lenses + stored("R", turn.X, turn.Y, turn.Z) + stored("T", -120, 0, 0),
		"OpenCV in two files":   lenses,
		"OpenCV's XML": "<?xml version=\"1.0\"?>\n<opencv_storage>\n" + element("cameraMatrixL", lensK...) + element("distCoeffsL", lensD...) +
			element("cameraMatrixR", lensK...) + element("distCoeffsR", lensD...) + element("R", r...) + element("T", -0.12, 0, 0) + "</opencv_storage>\n",
		"ORB-SLAM3": "%YAML:1.0\nCamera.type: \"PinHole\"\nCamera.width: 160\nCamera.height: 120\n" + orb("Camera1.") + orb("Camera2.") + storedPose("Stereo.T_c1_c2", rightFromLeft.Inverse()),
		"VINS":      vinsRig,
		"ZED": "[LEFT_CAM_HD]\nfx=700\nfy=700\ncx=640\ncy=360\n[LEFT_CAM_VGA]\n" + plain + "[RIGHT_CAM_VGA]\n" + plain +
			"[STEREO]\nBaseline=120\nRX_VGA=0.01\nCV_VGA=-0.03\nRZ_VGA=0.02\nCV_HD=0.5\n",
		"Kalibr with cam0 on the right": fmt.Sprintf("cam0: %s}\ncam1: %[1]s, T_cn_cnm1: [%s, 0, 0, 0, 1]}\n", kalibr, list(leftFromRight[:], ", ")),
	}
}

func writeBeside(t *testing.T, text string) string {
	folder := t.TempDir()
	extrinsics := "%YAML:1.0\n" + stored("R", rows(rightFromLeft.R.Mat3())...) + stored("T", -0.12, 0, 0)
	for name, content := range map[string]string{"rig.yml": text, "lens.yaml": vinsLens, "extrinsics.yml": extrinsics} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "rig.yml")
}

func TestEveryFormatOfAPairGivesTheSameRig(t *testing.T) {
	lens, _ := Matrices{Width: 160, Height: 120, K: [9]float64(lensK), D: lensD}.Camera()
	left, right, _ := RectifyPair(lens, lens, rightFromLeft.Inverse())
	for name, text := range pairFiles() {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			for _, hint := range []Hint{{Width: 160, Height: 120}, {Width: 320, Height: 120}} { // the second is two views in one picture
				got, crossed, err := LoadRig(writeBeside(t, saved), 2, hint)
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				for i, want := range []Camera{left, right} {
					u, v := got[i].Project(geom.V(0.4, -0.3, 1))
					wantU, wantV := want.Project(geom.V(0.4, -0.3, 1))
					if math.Hypot(u-wantU, v-wantV)+math.Abs(got[i].OffsetM-want.OffsetM) > 1e-6 || got[i].Raw != want.Raw || crossed != strings.HasPrefix(name, "Kalibr") {
						t.Errorf("%s: camera %d is %+v, want %+v", name, i, got[i].Camera, want)
					}
				}
			}
		}
	}
}

// lensFiles are single cameras, under the model and coefficients that each must give.
var lensFiles = map[string]string{
	"equidistant [0.1 0.2 0.3 0.4]":   "%YAML:1.0\nCamera.type: \"KannalaBrandt8\"\nCamera.fx: 90\nCamera.fy: 90\nCamera.cx: 80\nCamera.cy: 60\nCamera.k1: 0.1\nCamera.k2: 0.2\nCamera.k3: 0.3\nCamera.k4: 0.4\n",
	"equidistant [0.1 0.2 0.3 0.5]":   "%YAML:1.0\nmodel_type: KANNALA_BRANDT\nimage_width: 160\nimage_height: 120\nprojection_parameters: {k2: 0.1, k3: 0.2, k4: 0.3, k5: 0.5, mu: 90, mv: 90, u0: 80, v0: 60}\n",
	"equidistant [0.1 0.2 0.3 0.6]":   "image_width: 160\nimage_height: 120\ncamera_model: fisheye\ncamera_matrix: [90, 0, 80, 0, 90, 60, 0, 0, 1]\ndistortion_coefficients: [0.1, 0.2, 0.3, 0.6]\n",
	"equidistant [0.1 0.2 0.3 0.7]":   "%YAML:1.0\nfisheye_model: 1\n" + stored("camera_matrix", 90, 0, 80, 0, 90, 60, 0, 0, 1) + stored("distortion_coefficients", 0.1, 0.2, 0.3, 0.7),
	"omni [1.5 0.1 0.2 0.3 0.4]":      "cam0: {camera_model: omni, intrinsics: [1.5, 90, 90, 80, 60], resolution: [160, 120], distortion_model: radtan, distortion_coeffs: [0.1, 0.2, 0.3, 0.4]}",
	"omni [1.5 0.1 0 0 0]":            "%YAML:1.0\nmodel_type: MEI\nimage_width: 160\nimage_height: 120\nmirror_parameters: {xi: 1.5}\ndistortion_parameters: {k1: 0.1}\nprojection_parameters: {gamma1: 90, gamma2: 90, u0: 80, v0: 60}\n",
	"double_sphere [-0.2 0.6]":        "cam0: {camera_model: ds, intrinsics: [-0.2, 0.6, 90, 90, 80, 60], resolution: [160, 120], distortion_model: none, distortion_coeffs: []}",
	"plumb_bob [0.1 0.2 0.3 0.4 0.5]": `{"K": {"type_id": "opencv-matrix", "data": [90, 0, 80, 0, 90, 60, 0, 0, 1]}, "D": {"data": [0.1, 0.2, 0.3, 0.4, 0.5]}}`,
}

func TestLensesOfOtherPrograms(t *testing.T) {
	for want, text := range lensFiles {
		got, err := loadText(t, text)
		if err != nil || fmt.Sprint(got[0].Model, " ", got[0].Matrices().D) != want || got[0].Raw != (geom.Camera{Width: 160, Height: 120, Fx: 90, Fy: 90, Cx: 80, Cy: 60}) {
			t.Errorf("got %+v, %v; want %s", got, err, want)
		}
	}
}

func TestFaultsOfOtherProgramsFilesAreNamed(t *testing.T) {
	files := pairFiles()
	for want, text := range map[string]string{
		"centimetres or squares": strings.Replace(files["OpenCV"], "-0.12,", "-12,", 1),
		"lacks R and T":          files["OpenCV in two files"],
		"add Stereo.T_c1_c2":     strings.Replace(files["ORB-SLAM3"], "Stereo.T", "Other", 1),
		"lacks the camera's cy":  strings.Replace(files["ORB-SLAM3"], "Camera1.cy", "Other", 1),
		"a second value":         files["ORB-SLAM3"] + "Camera1.fx: 5\n",
		"use a decimal point":    strings.ReplaceAll(files["ZED"], ".", ","),
		"none of its modes fits": strings.ReplaceAll(files["ZED"], "cx=81", "cx=336"),
		"lens.yaml":              vinsRig,
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}
