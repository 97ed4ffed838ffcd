// Package pcd writes splats as coloured points, in the binary PCD format of the Point Cloud Library.
package pcd

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"gswam/core/simd"
	"gswam/core/splat"
)

// AppendPoint appends a splat's x, y and z as float32, and its colour as PCL packs it.
func AppendPoint(data []byte, s *splat.Splat) []byte {
	for _, metres := range s.Mean {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(metres))
	}
	level := func(channel int) byte { return byte(255*simd.Clamp(s.Colour[channel], 0, 1) + 0.5) }
	return append(data, level(2), level(1), level(0), 0)
}

// Write writes the centres of a cloud's splats.
func Write(w io.Writer, cloud splat.Cloud) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "VERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"+
		"WIDTH %d\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS %[1]d\nDATA binary\n", cloud.Count)
	for s := range cloud.Splats {
		_, _ = out.Write(AppendPoint(out.AvailableBuffer(), &s.Splat)) // Flush reports the first failure
	}
	return out.Flush()
}
