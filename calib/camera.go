// Package calib holds lens models, stereo rectification and the readers of calibration files.
package calib

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"gswam/core/geom"
)

// Camera is one calibrated camera, as sensor_msgs/CameraInfo describes it.
type Camera struct {
	Raw              geom.Camera // K, and the size of the image that the sensor gives
	Model            string
	Distortion       [8]float64
	RectifiedFromRaw geom.Mat3   // R
	Rectified        geom.Camera // the left 3x3 of P
	OffsetM          float64     // where the camera sits along the rectified x axis: -P[3] / P[0]
	OffsetDownM      float64     // and along y: -P[7] / P[5]
}

// Matrices is a calibration in the form that ROS and OpenCV store. An all-zero R or P counts as unset.
type Matrices struct {
	Width, Height int
	Model         string
	D             []float64
	K, R          [9]float64
	P             [12]float64
}

// Camera checks m and returns the camera that it describes.
func (m Matrices) Camera() (Camera, error) {
	k, p := m.K, m.P
	c := Camera{
		Model:            m.Model,
		Raw:              geom.Camera{Width: m.Width, Height: m.Height, Fx: k[0], Fy: k[4], Cx: k[2], Cy: k[5]},
		Rectified:        geom.Camera{Width: m.Width, Height: m.Height, Fx: p[0], Fy: p[5], Cx: p[2], Cy: p[6]},
		RectifiedFromRaw: geom.Diagonal(1),
	}
	if slices.ContainsFunc(slices.Concat(m.D, k[:], m.R[:], p[:]), func(v float64) bool { return !(math.Abs(v) < 1e9) }) {
		return c, errors.New("it holds a value that is infinite, huge or not a number")
	}
	if k[6] != 0 || k[7] != 0 {
		return c, errors.New("its K is transposed, as MATLAB writes it; give it by rows, as fx 0 cx 0 fy cy 0 0 1")
	}
	if k == [9]float64{} {
		c.Raw = c.Rectified
	}
	if p == [12]float64{} {
		c.Rectified = c.Raw
	}
	if min(c.Raw.Fx, c.Raw.Fy, c.Rectified.Fx, c.Rectified.Fy) < 1 {
		return c, fmt.Errorf("its focal length is %g in K and %g in P, so the camera is not calibrated", min(k[0], k[4]), min(p[0], p[5]))
	}
	c.OffsetM, c.OffsetDownM = -p[3]/c.Rectified.Fx, -p[7]/c.Rectified.Fy
	if m.R != [9]float64{} {
		var err error
		if c.RectifiedFromRaw, err = rotation("R", m.R[:]); err != nil {
			return c, err
		}
	}
	if k == [9]float64{} { // P alone describes a rectified image
		return c.AlreadyRectified(), nil
	}
	err := c.setDistortion(m.D)
	if p == [12]float64{} {
		c.Rectified = c.centralPinhole()
	}
	return c, err
}

// rotation returns the matrix of nine values by rows, or an error unless it is a rotation.
func rotation(name string, v []float64) (geom.Mat3, error) {
	const tolerance = 1e-2 // files round to as few as three digits
	m := geom.Mat3{geom.V(v[0], v[1], v[2]), geom.V(v[3], v[4], v[5]), geom.V(v[6], v[7], v[8])}
	for i := range m {
		if !(m[i].Cross(m[(i+1)%3]).Sub(m[(i+2)%3]).Norm()+math.Abs(m[i].Norm()-1) < tolerance) {
			return m, fmt.Errorf("its %s is not a rotation", name)
		}
	}
	return m, nil
}

func rows(r geom.Mat3) []float64 {
	return []float64{r[0].X, r[0].Y, r[0].Z, r[1].X, r[1].Y, r[1].Z, r[2].X, r[2].Y, r[2].Z}
}

// Matrices is the inverse of Matrices.Camera.
func (c Camera) Matrices() Matrices {
	k, r, p := c.Raw, c.RectifiedFromRaw, c.Rectified
	return Matrices{
		Width: k.Width, Height: k.Height, Model: c.Model,
		D: c.Distortion[:coefficients[c.Model]],
		K: [9]float64{k.Fx, 0, k.Cx, 0, k.Fy, k.Cy, 0, 0, 1},
		R: [9]float64(rows(r)),
		P: [12]float64{p.Fx, 0, p.Cx, -c.OffsetM * p.Fx, 0, p.Fy, p.Cy, -c.OffsetDownM * p.Fy, 0, 0, 1, 0},
	}
}

// AlreadyRectified returns the camera whose raw image is c's rectified one.
func (c Camera) AlreadyRectified() Camera {
	return Camera{Raw: c.Rectified, Rectified: c.Rectified, Model: PlumbBob, RectifiedFromRaw: geom.Diagonal(1), OffsetM: c.OffsetM, OffsetDownM: c.OffsetDownM}
}

// Resized returns the camera whose raw image shows the same at another size.
func (c Camera) Resized(width, height int) Camera {
	if width != c.Raw.Width || height != c.Raw.Height {
		c.Raw, c.Rectified = c.Raw.Resized(width, height), c.Rectified.Resized(width, height)
	}
	return c
}

// Cropped returns the camera whose raw image is the given part of c's.
func (c Camera) Cropped(x, y, width, height int) Camera {
	c.Raw, c.Rectified = crop(c.Raw, x, y, width, height), crop(c.Rectified, x, y, width, height)
	return c
}

func crop(c geom.Camera, x, y, width, height int) geom.Camera {
	c.Width, c.Height, c.Cx, c.Cy = width, height, c.Cx-float64(x), c.Cy-float64(y)
	return c
}

// HoldsTwoViews reports whether an image of a given size is two of a camera's, side by side or one above the other.
func HoldsTwoViews(size image.Point, c Camera) bool {
	return size.X > 0 && (size == image.Pt(2*c.Raw.Width, c.Raw.Height) || size == image.Pt(c.Raw.Width, 2*c.Raw.Height))
}
