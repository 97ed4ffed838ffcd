package calib

import (
	"math"
	"strings"

	"gswam/core/geom"
)

// zedModes gives the size of one view in each of a ZED's modes.
var zedModes = []struct {
	name          string
	width, height int
}{{"vga", 672, 376}, {"svga", 960, 600}, {"hd", 1280, 720}, {"fhd", 1920, 1080}, {"fhd1200", 1920, 1200}, {"2k", 2208, 1242}}

// parseZED reads the factory calibration SNxxxx.conf, which has a section for each camera in each mode.
func parseZED(text string, hint Hint) ([]Mounted, error) {
	r, section := &reader{keyed: keyed{}}, ""
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, ";", "#"), "#")
		if key, value, found := strings.Cut(line, "="); found {
			r.keyed[nested(section, key)] = strings.Fields(value)
		} else if strings.HasPrefix(strings.TrimSpace(line), "[") {
			section = nested("", line)
		}
	}
	// The mode is the one whose principal point is nearest the middle of a view. That also serves a file that was edited for another size.
	mode, least := "", math.Inf(1)
	for _, m := range zedModes {
		centre := r.optional("leftcam"+m.name, "cx", "cy")
		width, height := hint.viewSize(centre[0], centre[1])
		off := math.Hypot(centre[0]-float64(width)/2, centre[1]-float64(height)/2)
		if m.height == hint.Height && (m.width == hint.Width || 2*m.width == hint.Width) {
			off = 0
		}
		if r.find("leftcam"+m.name+"fx") != "" && off < least {
			mode, least = m.name, off
		}
	}
	if mode == "" || hint.Width > 0 && least > float64(hint.Height)/5 {
		r.fail("none of its modes fits images of %dx%d; record at one of the camera's own sizes", hint.Width, hint.Height)
	}
	var cameras []Mounted
	for _, side := range []string{"leftcam" + mode, "rightcam" + mode} {
		cameras = r.mount(cameras, Matrices{K: r.pinhole(side, "fx", "fy", "cx", "cy"), D: r.optional(side, "k1", "k2", "p1", "p2", "k3")}, hint)
	}
	// The turn is a rotation vector, as stereoRectify takes it. The offsets TY and TZ are fractions of a millimetre.
	stereo := r.optional("stereo", "baseline", "rx"+mode, "cv"+mode, "rz"+mode)
	if !(stereo[0] > 0) {
		r.fail("it lacks the Baseline under [STEREO]; add it, in millimetres")
	}
	cameras[0].BodyFromCamera = &geom.Pose{R: geom.Rotation(geom.V(stereo[1], stereo[2], stereo[3])), T: geom.Vec3{X: -stereo[0] / 1000}}
	cameras[1].BodyFromCamera = new(geom.Identity())
	return cameras, r.err
}
