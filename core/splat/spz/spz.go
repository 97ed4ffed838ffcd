// Package spz writes splats in version 2 of Niantic's SPZ format, which is about a quarter of the size of a PLY file.
package spz

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"

	"gswam/core/geom"
	"gswam/core/simd"
	"gswam/core/splat"
)

type header struct {
	Magic                                   [4]byte
	Version, Count                          uint32
	Degree, FractionalBits, Flags, Reserved uint8
}

// fileFromWorld turns x forward, y left and z up into the format's right, up and back.
var fileFromWorld = geom.Pose{R: geom.Columns(geom.Vec3{Z: -1}, geom.Vec3{X: -1}, geom.Vec3{Y: 1}).Quat()}

func toByte(value float64) byte { return byte(simd.Clamp(float32(value), 0, math.MaxUint8) + 0.5) }

// Write writes a cloud, of degree zero or one, whose z is up.
func Write(w io.Writer, cloud splat.Cloud) error {
	const mostFractionalBits, positionBits, perColour = 12, 24, 0.15
	var positions []float32
	var alphas, colours, scales, rotations, harmonics []byte
	var reachM float64
	for s := range cloud.Splats {
		s = s.Placed(fileFromWorld, 0)
		positions, alphas = append(positions, s.Mean[:]...), append(alphas, toByte(255*float64(s.Opacity)))
		for i := range 3 {
			reachM = max(reachM, math.Abs(float64(s.Mean[i])))
			colours = append(colours, toByte(255*(0.5+perColour*float64(s.Colour[i]-0.5)/splat.ConstantHarmonic)))
			scales = append(scales, toByte(16*(math.Log(float64(s.Scale[i]))+10)))
			// The reader takes w to be positive.
			rotations = append(rotations, toByte(127.5*(1+float64(s.Rotation[1+i])*math.Copysign(1, float64(s.Rotation[0])))))
		}
		for _, term := range s.Harmonics[:cloud.Degree*splat.FirstDegreeTerms] {
			for _, value := range term {
				harmonics = append(harmonics, toByte(128*(1+float64(value))))
			}
		}
	}
	_, wholeBits := math.Frexp(reachM + 1)
	fractionalBits := max(0, min(positionBits-1-wholeBits, mostFractionalBits))
	data, err := binary.Append(nil, binary.LittleEndian, header{
		Magic: [4]byte([]byte("NGSP")), Version: 2, Count: uint32(len(alphas)), Degree: uint8(cloud.Degree), FractionalBits: uint8(fractionalBits),
	})
	for _, metres := range positions {
		fixed := int32(math.Round(math.Ldexp(float64(metres), fractionalBits)))
		data = append(data, byte(fixed), byte(fixed>>8), byte(fixed>>16))
	}
	out := gzip.NewWriter(w)
	for _, part := range [][]byte{data, alphas, colours, scales, rotations, harmonics} {
		_, _ = out.Write(part) // Close reports the first failure
	}
	return cmp.Or(err, out.Close())
}
