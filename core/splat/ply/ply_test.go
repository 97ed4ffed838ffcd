package ply_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/core/splat"
	"gswam/core/splat/ply"
)

var viewpoint = ply.Viewpoint{Camera: geom.Camera{Width: 64, Height: 48, Fx: 50, Fy: 51, Cx: 31.5, Cy: 23.25}, WorldFromCamera: geom.Translation(geom.V(1, 2, 3))}

func written(t testing.TB, set *splat.Set) []byte {
	t.Helper()
	var file bytes.Buffer
	var splats []splat.Shaded
	for i := range set.Len {
		splats = append(splats, set.ShadedAt(i))
	}
	if err := ply.Write(&file, splat.Cloud{Splats: slices.Values(splats), Count: set.Len, Degree: 3}, viewpoint); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSplatsAndTheirCameraComeBack(t *testing.T) {
	set := splat.RandomStreet(viewpoint.Camera, 37, 1)
	got, from, err := ply.Read(bytes.NewReader(written(t, set)))
	if err != nil || got.Len != set.Len || *from != viewpoint {
		t.Fatalf("%v, from %v", err, from)
	}
	for i := range set.Len {
		a, b := got.At(i), set.At(i)
		for field, want := range b.Values() {
			if math.Abs(float64(a.Values()[field]-want)) > 1e-5 {
				t.Fatalf("splat %d is %v, want %v", i, a, b)
			}
		}
	}
}

// foreign is another tool's file: CRLF, its own order, a colour byte, and harmonics of degree one.
func foreign() []byte {
	header := "ply\nformat binary_little_endian 1.0\nelement vertex 1\nproperty uchar red\n"
	for name := range strings.FieldsSeq("opacity rot_0 rot_1 rot_2 rot_3 x y z scale_0 scale_1 scale_2 f_dc_0 f_dc_1 f_dc_2") {
		header += "property float " + name + "\n"
	}
	for i := range 9 {
		header += fmt.Sprintln("property float", fmt.Sprint("f_rest_", i))
	}
	file, _ := binary.Append([]byte(strings.ReplaceAll(header+"end_header\n", "\n", "\r\n")+"\xff"), binary.LittleEndian,
		[]float32{0, 1, 0, 0, 0, 4, 5, 6, 0, 0, 0, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	return file
}

func TestAnotherToolsLayout(t *testing.T) {
	set, from, err := ply.Read(bytes.NewReader(foreign()))
	if err != nil || from != nil {
		t.Fatal(err, from)
	}
	constant := float32(splat.ConstantHarmonic)
	want := splat.Splat{Mean: [3]float32{4, 5, 6}, Rotation: [4]float32{1}, Scale: [3]float32{1, 1, 1}, Opacity: 0.5, Colour: [3]float32{0.5, 0.5 + constant, 0.5}}
	if h := &set.Harmonics[0][1]; set.At(0) != want || h.R[0] != 2 || h.G[0] != 5 || h.B[0] != 8 {
		t.Errorf("got %v, with %v, %v and %v for the second harmonic", set.At(0), h.R[0], h.G[0], h.B[0])
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	sound := string(foreign())
	for want, content := range map[string]string{
		"not a PLY":     "GSWAMMAP",
		"cut short":     sound[:len(sound)-1],
		`"ascii"`:       strings.Replace(sound, "binary_little_endian", "ascii", 1),
		"not Gaussian":  strings.Replace(sound, "scale_1", "nx", 1),
		"the limit is":  strings.Replace(sound, "vertex 1", "vertex 99999999999", 1),
		"is compressed": strings.Replace(sound, "element vertex", "element chunk", 1),
	} {
		if _, _, err := ply.Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(foreign())
	f.Add(written(f, splat.RandomStreet(viewpoint.Camera, 2, 1)))
	f.Fuzz(func(t *testing.T, content []byte) {
		if set, _, err := ply.Read(bytes.NewReader(content)); err == nil && (set.Len > len(content) || len(set.Harmonics) != len(set.Blocks)) {
			t.Errorf("%d bytes gave %d splats and %d blocks of harmonics", len(content), set.Len, len(set.Harmonics))
		}
	})
}
