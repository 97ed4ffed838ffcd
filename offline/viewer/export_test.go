package viewer_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/core/img/metrics"
	"gswam/core/splat/ply"
	"gswam/offline/viewer"
)

// The map's frames are 40 to 45. They show a road and, ahead, car 5, which is 4 m long.
func open(t *testing.T, path string) *viewer.Scene {
	t.Helper()
	scene, err := viewer.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { scene.Close() })
	return scene
}

const maps = "../../core/world/mapfile/testdata/"

var asSeen = &viewer.View{Camera: geom.Identity()}

func TestTheWholeSceneLooksLikeTheDriveAndHasNoEmptyHarmonics(t *testing.T) {
	saved, path := open(t, maps+"version2.gswam"), filepath.Join(t.TempDir(), "scene.ply")
	if _, err := saved.ExportWhole(42, false, asSeen, path); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	want, _ := saved.Draw(42, &viewer.View{Camera: geom.Identity(), Without: []uint32{5}})
	got, _ := open(t, path).Draw(0, asSeen)
	if psnr := metrics.PSNR(got, want); psnr < 21 || bytes.Contains(content, []byte("f_rest")) { // what the car hid is black in one, and filled in the other
		t.Errorf("it is within %.1f dB, or it has harmonics", psnr)
	}
}

func TestAnActorIsExportedInTheFrameOfItsBox(t *testing.T) {
	saved, path := open(t, maps+"version2.gswam"), filepath.Join(t.TempDir(), "car.ply")
	if _, err := saved.ExportActor(5, 45, asSeen, path); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	splats, _, err := ply.Read(bytes.NewReader(content))
	if err != nil || splats.Len < 20 {
		t.Fatal("it has too few splats, or", err)
	}
	for one := range splats.All() {
		if p := one.Centre(); math.Abs(p.X) > 2.3 || math.Abs(p.Y) > 1.2 || math.Abs(p.Z) > 1 {
			t.Fatalf("a splat is at %v", p)
		}
	}
	if _, err := saved.ExportActor(6, 45, asSeen, path); err == nil || !strings.Contains(err.Error(), "no actor 6") {
		t.Errorf("a missing actor gives %v", err)
	}
}

func TestAPointCloudHasAsManyPointsAsItsHeaderSays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "scene.PCD")
	count, err := open(t, maps+"version2.gswam").ExportWhole(45, false, asSeen, path)
	content, _ := os.ReadFile(path)
	_, points, found := bytes.Cut(content, fmt.Appendf(nil, "POINTS %d\nDATA binary\n", count))
	if err != nil || !found || count == 0 || len(points) != 16*count {
		t.Errorf("%d points in %d bytes: %v", count, len(points), err)
	}
}

func TestAMapOfVersion1SaysThatItHasNoWholeScene(t *testing.T) {
	_, err := open(t, maps+"version1.gswam").ExportWhole(45, false, asSeen, filepath.Join(t.TempDir(), "scene.ply"))
	if err == nil || !strings.Contains(err.Error(), "version 1") {
		t.Errorf("got %v", err)
	}
}
