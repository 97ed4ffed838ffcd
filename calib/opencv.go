package calib

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gswam/core/geom"
)

// extrinsicsFile is where OpenCV's stereo sample writes R and T, beside the file of the lenses and with the same extension.
const extrinsicsFile = "extrinsics"

// parseKeyed reads the formats that are written in OpenCV's FileStorage.
func parseKeyed(text string, hint Hint, other beside) ([]Mounted, error) {
	k, err := readKeyed(text)
	if err != nil {
		return nil, err
	}
	var cameras []Mounted
	r := &reader{keyed: k}
	switch {
	case k.find("cam0calib") != "":
		cameras = r.vinsRig(other)
	case k.find("modeltype") != "":
		cameras = r.vins()
	case k.find("camera1fx", "camerafx") != "" && k.find("leftk") == "":
		cameras = r.orbSLAM(hint)
	default:
		cameras = r.openCV(hint, other)
	}
	return cameras, r.err
}

// spellings returns the keys that programs give to one of a camera's matrices. side is 0 for a single camera, 1 for the left and 2 for the right.
func spellings(side int, names ...string) (keys []string) {
	for _, name := range names {
		for _, mark := range [][]string{{""}, {"1", "l", "left"}, {"2", "r", "right"}}[side] {
			keys = append(keys, name+mark, mark+name)
		}
	}
	return keys
}

var (
	lensNames       = []string{"cameramatrix", "m", "k", "mtx", "cm", "intrinsic", "intrinsics", "intrinsicmatrix"}
	distortionNames = []string{"distortioncoefficients", "distcoeffs", "distcoeff", "distortioncoeffs", "distortion", "dist", "d"}
)

// openCV reads what calibrateCamera or stereoCalibrate gave, under the usual names, with stereoRectify's results if they are there.
func (r *reader) openCV(hint Hint, other beside) []Mounted {
	if r.find(spellings(1, lensNames...)...) == "" {
		return r.mount(nil, r.openCVLens(0), hint)
	}
	placed := func() bool { return r.find("t", "translation", "tvec") != "" || r.find(spellings(2, "p")...) != "" }
	if !placed() {
		text, _ := other(extrinsicsFile) // its absence is reported below
		more, _ := readKeyed(text[:min(len(text), maxFileBytes)])
		maps.Copy(r.keyed, more)
	}
	cameras := r.mount(r.mount(nil, r.openCVLens(1), hint), r.openCVLens(2), hint)
	if !placed() {
		r.fail("it lacks R and T between the cameras; add them, or name their file second, as INTRINSICS,EXTRINSICS")
	} else if r.find("t", "translation", "tvec") != "" {
		cameras[1].BodyFromCamera = new(geom.Identity())
		cameras[0].BodyFromCamera, cameras[0].Assumed = r.rightFromLeft()
	}
	return cameras
}

func (r *reader) openCVLens(side int) (m Matrices) {
	lens, distortion := r.find(spellings(side, lensNames...)...), r.find(spellings(side, distortionNames...)...)
	if lens == "" || distortion == "" {
		r.fail("it lacks a camera matrix or its distortion, such as M1 and D1; check that it is %s", knownFormats)
	}
	m.D, m.Model = r.list(distortion), r.text("distortionmodel")
	if flag := r.text("fisheyemodel"); flag != "" && m.Model == "" {
		if m.Model = Equidistant; flag == "0" {
			m.Model = PlumbBob
		}
	}
	if m.Model == "" && len(m.D) == 4 && slices.Max(m.D) != slices.Min(m.D) {
		r.fail("its four distortion coefficients could be plumb_bob or equidistant; add distortion_model")
	}
	size := slices.Concat(r.list(r.find("imagesize", "size")), r.list(r.find("imagewidth", "width", "leftwidth")), r.list(r.find("imageheight", "height", "leftheight")))
	if len(size) >= 2 {
		m.Width, m.Height = int(size[0]), int(size[1])
	}
	err := fill(m.K[:], lens, r.list(lens))
	if projection := r.find(spellings(side, "p")...); projection != "" && r.find("t", "translation", "tvec") == "" {
		err = cmp.Or(err, fill(m.P[:], projection, r.list(projection)), fillIfGiven(m.R[:], "R", r.list(r.find(spellings(side, "r")...))))
	}
	if err != nil {
		r.fail("%w", err)
	}
	return m
}

// rightFromLeft reads stereoCalibrate's R and T. T has the unit of the chessboard's squares, which the file does not give.
func (r *reader) rightFromLeft() (pose *geom.Pose, assumed string) {
	const mostMetres, leastMillimetres = 1.5, 20
	var t [3]float64
	turn := r.list(r.find("r", "rotation", "rvec", "om"))
	if len(turn) == 3 {
		turn = rows(geom.Rotation(geom.V(turn[0], turn[1], turn[2])).Mat3())
	}
	var values [9]float64
	err := cmp.Or(fill(t[:], "T", r.list(r.find("t", "translation", "tvec"))), fill(values[:], "R", turn))
	matrix, notRotation := rotation("R", values[:])
	if err = cmp.Or(err, notRotation); err != nil {
		r.fail("%w", err)
	}
	pose = &geom.Pose{R: matrix.Quat(), T: geom.V(t[0], t[1], t[2])}
	if length := pose.T.Norm(); length >= leastMillimetres {
		pose.T, assumed = pose.T.Scale(0.001), fmt.Sprintf("T is %.4g long, so it is taken for millimetres; if that is wrong, give it in metres", length)
	} else if length > mostMetres {
		r.fail("its T is %.4g long, which could be centimetres or squares of the chessboard; give it in metres", length)
	}
	return pose, assumed
}
