// Package ply reads and writes splats in the PLY layout of the original 3D Gaussian splatting, which other viewers open.
package ply

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gswam/core/geom"
	"gswam/core/splat"
)

// cameraComment starts the header line that says where the splats were seen from. Other readers pass over it.
const cameraComment = "comment gswam camera"

// Viewpoint is a camera in the splats' frame.
type Viewpoint struct {
	Camera          geom.Camera
	WorldFromCamera geom.Pose
}

// The properties that every file has. Colour is a spherical-harmonic coefficient,
// opacity a logit, scale a logarithm, and rotation w, x, y, z.
var required = strings.Fields("x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3")

type vertex [14]float32

func vertexOf(s splat.Splat) (v vertex) {
	copy(v[:], s.Mean[:])
	for i := range 3 {
		v[3+i], v[7+i] = (s.Colour[i]-0.5)/splat.ConstantHarmonic, float32(math.Log(float64(s.Scale[i])))
	}
	v[6] = float32(math.Log(float64(s.Opacity / (1 - s.Opacity))))
	copy(v[10:], s.Rotation[:])
	return v
}

func (v *vertex) splat() splat.Splat {
	s := splat.Splat{Mean: [3]float32(v[:]), Rotation: [4]float32(v[10:]), Opacity: float32(1 / (1 + math.Exp(float64(-v[6]))))}
	for i := range 3 {
		s.Colour[i], s.Scale[i] = 0.5+splat.ConstantHarmonic*v[3+i], float32(math.Exp(float64(v[7+i])))
	}
	return s
}

// Write writes a cloud. With harmonics of degree three it has the original's whole layout, the unused normals included.
func Write(w io.Writer, cloud splat.Cloud, from Viewpoint) error {
	terms, names := (cloud.Degree+1)*(cloud.Degree+1)-1, slices.Clone(required[:3])
	if terms == splat.HarmonicTerms {
		names = append(names, "nx", "ny", "nz")
	}
	colourAt := len(names)
	names = append(names, required[3:6]...)
	for i := range 3 * terms {
		names = append(names, fmt.Sprint("f_rest_", i))
	}
	names = append(names, required[6:]...)

	out, c := bufio.NewWriter(w), from.Camera
	fmt.Fprintf(out, "ply\nformat binary_little_endian 1.0\n%s %d %d %v %v %v %v", cameraComment, c.Width, c.Height, c.Fx, c.Fy, c.Cx, c.Cy)
	for _, value := range from.WorldFromCamera.Rows() {
		fmt.Fprint(out, " ", value)
	}
	fmt.Fprintf(out, "\nelement vertex %d\nproperty float %s\nend_header\n", cloud.Count, strings.Join(names, "\nproperty float "))
	row := make([]float32, len(names))
	for s := range cloud.Splats {
		v, rest := vertexOf(s.Splat), row[colourAt+3:]
		copy(row, v[:3])
		copy(row[colourAt:], v[3:6])
		for term, channels := range s.Harmonics[:min(terms, splat.FirstDegreeTerms)] {
			rest[term], rest[terms+term], rest[2*terms+term] = channels[0], channels[1], channels[2]
		}
		copy(rest[3*terms:], v[6:])
		if err := binary.Write(out, binary.LittleEndian, row); err != nil {
			return err
		}
	}
	return out.Flush()
}
