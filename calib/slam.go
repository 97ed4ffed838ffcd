package calib

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gswam/core/geom"
)

// orbSLAM reads the settings of ORB-SLAM3, in either of its forms, or of ORB-SLAM2.
func (r *reader) orbSLAM(hint Hint) []Mounted {
	size := r.optional("camera", "width", "height")
	lens := func(prefix string) Matrices {
		m := Matrices{Width: int(size[0]), Height: int(size[1]), K: r.pinhole(prefix, "fx", "fy", "cx", "cy")}
		switch kind := r.text("cameratype"); strings.ToLower(kind) {
		case "", "pinhole":
			m.D = r.optional(prefix, "k1", "k2", "p1", "p2", "k3")
		case "kannalabrandt8":
			m.Model, m.D = Equidistant, r.optional(prefix, "k1", "k2", "k3", "k4")
		case "rectified":
		default:
			r.fail("its Camera.type %.40q is none of PinHole, Rectified and KannalaBrandt8", kind)
		}
		return m
	}
	cameras := r.mount(nil, lens(strings.TrimSuffix(r.find("camera1fx", "camerafx"), "fx")), hint)
	if perMetre := r.list(r.find("rgbddepthmapfactor", "depthmapfactor")); len(perMetre) == 1 && perMetre[0] > 0 {
		cameras[0].DepthUnitM = 1 / perMetre[0]
		return cameras // its baseline is a virtual one
	}
	baselineM := cmp.Or(r.optional("stereo", "b")[0], r.optional("camera", "bf")[0]/cameras[0].Raw.Fx)
	switch pose := r.find("stereotc1c2", "tlr"); {
	case r.find("camera2fx") != "" && pose != "":
		cameras = r.mount(cameras, lens("camera2"), hint)
		cameras[0].BodyFromCamera, cameras[1].BodyFromCamera = new(geom.Identity()), r.pose(pose)
	case r.find("camera2fx") != "" && baselineM == 0:
		r.fail("it does not place Camera2; add Stereo.T_c1_c2")
	case baselineM != 0:
		cameras = append(cameras, cameras[0])
		cameras[1].OffsetM = baselineM
	}
	return cameras
}

// vins reads one camera of VINS-Mono, VINS-Fusion or camodocal.
func (r *reader) vins() []Mounted {
	const projection = "projectionparameters"
	size, distortion := r.optional("image", "width", "height"), r.optional("distortionparameters", "k1", "k2", "p1", "p2")
	m := Matrices{Width: int(size[0]), Height: int(size[1])}
	switch kind := r.text("modeltype"); strings.ToLower(kind) {
	case "pinhole":
		m.K, m.D = r.pinhole(projection, "fx", "fy", "cx", "cy"), distortion
	case "mei":
		m.Model, m.K, m.D = Omni, r.pinhole(projection, "gamma1", "gamma2", "u0", "v0"), slices.Concat(r.optional("mirrorparameters", "xi"), distortion)
	case "kannala_brandt":
		m.Model, m.K, m.D = Equidistant, r.pinhole(projection, "mu", "mv", "u0", "v0"), r.optional(projection, "k2", "k3", "k4", "k5")
	default:
		r.fail("its model_type %.40q is none of PINHOLE, MEI and KANNALA_BRANDT", kind)
	}
	if m.Width <= 0 || m.Height <= 0 {
		r.fail("it lacks the image size; add image_width and image_height")
	}
	cameras := r.mount(nil, m, Hint{})
	cameras[0].Topic = r.text("imagetopic")
	return cameras
}

// vinsRig reads VINS-Fusion's configuration, which places the cameras and names a file for each.
func (r *reader) vinsRig(other beside) (cameras []Mounted) {
	for n := 0; n < 2 && r.find(fmt.Sprint("cam", n, "calib")) != "" && (n == 0 || r.text("numofcam") != "1"); n++ {
		name, own := r.text(fmt.Sprint("cam", n, "calib")), &reader{}
		text, err := other(name)
		if err == nil {
			own.keyed, err = readKeyed(text[:min(len(text), maxFileBytes)])
		}
		if cameras = append(cameras, own.vins()...); cmp.Or(err, own.err) != nil {
			r.fail("%.100q: %w", name, cmp.Or(err, own.err))
		}
		cameras[n].Topic, cameras[n].BodyFromCamera = r.text(fmt.Sprint("image", n, "topic")), r.pose(fmt.Sprint("bodytcam", n))
	}
	return cameras
}
