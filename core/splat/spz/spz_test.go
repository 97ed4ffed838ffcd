package spz_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"slices"
	"testing"

	"gswam/core/splat"
	"gswam/core/splat/spz"
)

func TestTheBytesOfOneSplat(t *testing.T) {
	// Turned so that it has the file's own axes: x to the right, y up and z back.
	one := splat.Shaded{Splat: splat.Splat{
		Mean: [3]float32{3000, 1, 2}, Rotation: [4]float32{0.5, 0.5, -0.5, -0.5}, Scale: [3]float32{1, math.E, 1}, Opacity: 0.2, Colour: [3]float32{0.5, 1, 0},
	}}
	one.Harmonics[1][0] = 0.5 // red grows upwards
	var file bytes.Buffer
	if err := spz.Write(&file, splat.Cloud{Splats: slices.Values([]splat.Shaded{one}), Count: 1, Degree: 1}); err != nil {
		t.Fatal(err)
	}
	in, err := gzip.NewReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := io.ReadAll(in)
	want := slices.Concat(
		[]byte("NGSP"), []byte{2, 0, 0, 0, 1, 0, 0, 0, 1, 11, 0, 0},
		[]byte{0x00, 0xf8, 0xff, 0x00, 0x10, 0x00, 0x00, 0x40, 0xa2}, // -1, 2 and -3000 m, in steps of 1/2048
		[]byte{51}, []byte{128, 195, 60}, []byte{160, 176, 160}, []byte{128, 128, 128},
		[]byte{64, 128, 128, 128, 128, 128, 128, 128, 128},
	)
	if !slices.EqualFunc(got, want, func(a, b byte) bool { return a == b || b == 128 && a == 127 }) { // zero lies between those
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
