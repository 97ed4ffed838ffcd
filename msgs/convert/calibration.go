package convert

import (
	"gswam/calib"
	"gswam/msgs"
)

// Calibration returns the camera that m describes, at full resolution, or what is wrong with m.
func Calibration(m *msgs.CameraInfo) (calib.Camera, error) {
	return calib.Matrices{Width: int(m.Width), Height: int(m.Height), Model: m.DistortionModel, D: m.D, K: m.K, R: m.R, P: m.P}.Camera()
}

// CalibrationMsg is the inverse of Calibration.
func CalibrationMsg(header msgs.Header, camera calib.Camera) *msgs.CameraInfo {
	m := camera.Matrices()
	return &msgs.CameraInfo{
		Header: header, Width: uint32(m.Width), Height: uint32(m.Height),
		DistortionModel: m.Model, D: m.D, K: m.K, R: m.R, P: m.P,
	}
}

// AlreadyRectified returns the description of m's rectified image, as if the sensor gave that.
func AlreadyRectified(m *msgs.CameraInfo) *msgs.CameraInfo {
	camera, err := Calibration(m)
	if err != nil {
		return m // whoever uses it reports why
	}
	out := CalibrationMsg(m.Header, camera.AlreadyRectified())
	out.BinningX, out.BinningY, out.ROI = m.BinningX, m.BinningY, m.ROI
	return out
}
