package mapfile_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/img/metrics"
	"gswam/core/internal/boxes"
	"gswam/core/raster"
	"gswam/core/simd/simdtest"
	"gswam/core/world"
	"gswam/core/world/mapfile"
	"gswam/core/world/scene"
)

const (
	periodS, frames, firstNumber, withheld = 0.1, 6, 40, 3
	speed, carSpeed                        = 8, 11
)

var camera = boxes.Rig.Resized(96, 30)

func observe(frame float64) *scene.Observation {
	s := periodS * frame
	return boxes.Observe(boxes.Road(boxes.Standing(5, 8+carSpeed*s, 1, geom.V(4, 1.8, 1.5))), camera, boxes.CameraAt(speed*s), s, map[uint32]geom.Vec3{5: {X: carSpeed}})
}

func straight(pose geom.Pose, speed float64) geom.Trajectory {
	return geom.Trajectory{{Pose: pose}, {TimeS: 1, Pose: geom.Translation(geom.Vec3{X: speed}).Mul(pose)}}
}

// record starts a map at path, and returns it unclosed, with what the live map drew at each frame.
func record(t testing.TB, path string) (w *mapfile.Writer, live []*img.RGB) {
	t.Helper()
	return recordRestarting(t, path, 0)
}

func recordRestarting(t testing.TB, path string, restart int) (w *mapfile.Writer, live []*img.RGB) {
	t.Helper()
	w, err := mapfile.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	m := world.New(scene.Limits{MemoryBytes: 1 << 26, FineShare: 0.5}, nil, nil)
	for frame := range frames {
		o := observe(float64(frame))
		if frame >= restart {
			o.Epoch = 1
		}
		m.Admit(o)
		entry := mapfile.Entry{Number: firstNumber + frame, StampS: o.StampS, Prediction: &scene.Prediction{
			Camera: camera, FramePeriodS: periodS, CameraTrajectory: straight(o.WorldFromCamera, speed),
			Actors: []scene.ActorTrajectory{{ID: 5, Trajectory: straight(o.Actors[0].Pose, carSpeed)}},
		}}
		if frame != withheld {
			entry.Change = m.Update(o)
		}
		if err := w.Add(entry); err != nil {
			t.Fatal(err)
		}
		live = append(live, new(scene.Renderer).Render(m.Snapshot().Advanced(o), entry.Prediction.Request(0)).Colour)
	}
	return w, live
}

func saved(t testing.TB) (path string, live []*img.RGB) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "map.gswam")
	w, live := record(t, path)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return path, live
}

// drawAll returns every frame of a file, drawn in a shuffled order.
func drawAll(path string) ([]*img.RGB, error) {
	m, err := mapfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	list := m.Frames()
	pictures := make([]*img.RGB, len(list))
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(list)) {
		rendering, err := m.Draw(list[i].Number)
		if err != nil {
			return nil, err
		}
		pictures[i] = rendering.Colour
	}
	return pictures, nil
}

func TestEveryPastMomentIsDrawnAsItWasLive(t *testing.T) {
	simdtest.EachLevel(t, func(t *testing.T) {
		path, live := saved(t)
		pictures, err := drawAll(path)
		if err != nil || len(pictures) != frames {
			t.Fatalf("%d frames: %v", len(pictures), err)
		}
		for frame, rendering := range pictures {
			if psnr := metrics.PSNR(rendering, live[frame]); psnr < 45 && frame != withheld {
				t.Errorf("frame %d is within %.1f dB", frame, psnr)
			}
		}
	})
}

func TestAWithheldFrameGainsFromTheNextUnlessThePoseWasReset(t *testing.T) {
	for _, restart := range []int{0, withheld + 1} {
		path := filepath.Join(t.TempDir(), "map.gswam")
		w, _ := recordRestarting(t, path, restart)
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		m, err := mapfile.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		moment, _ := m.At(firstNumber + withheld)
		foreseen, _ := m.Render(moment, moment.Request(0))
		drawn, _ := m.Draw(firstNumber + withheld)
		truth := observe(withheld).Colour
		if gain := metrics.PSNR(drawn.Colour, truth) - metrics.PSNR(foreseen.Colour, truth); restart == 0 && gain < 0.5 || restart > 0 && gain != 0 {
			t.Errorf("with a restart at frame %d it gains %.2f dB", restart, gain)
		}
	}
}

// Each file was written by record when its version was new. None may ever be written again.
func TestEveryVersionStillOpens(t *testing.T) {
	for version := 1; version <= mapfile.Version; version++ {
		pictures, err := drawAll(fmt.Sprintf("testdata/version%d.gswam", version))
		if err != nil || len(pictures) != frames {
			t.Fatalf("version %d has %d frames: %v", version, len(pictures), err)
		}
		for frame, rendering := range pictures {
			if psnr := metrics.PSNR(rendering, observe(float64(frame)).Colour); psnr < 27 {
				t.Errorf("frame %d of version %d is within %.1f dB", frame, version, psnr)
			}
		}
	}
}

// sceneAt draws a map's fused static scene alone, as another viewer would, at the withheld frame.
func sceneAt(t *testing.T, path string) *img.RGB {
	t.Helper()
	m, err := mapfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	var groups []raster.Group
	for _, layer := range m.Fused(scene.StaticID, nil) {
		splats, err := layer.Load()
		if err != nil {
			t.Fatal(err)
		}
		groups = append(groups, raster.Group{Splats: splats, CameraFromSet: observe(withheld).WorldFromCamera.Inverse().Mul(layer.BodyFromSet)})
	}
	drawn := raster.NewImage(camera)
	new(raster.Renderer).Draw(drawn, raster.NewView(camera), groups)
	return drawn.RGB()
}

func refined(t *testing.T, path string) (copyPath string) {
	t.Helper()
	m, err := mapfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	copyPath = filepath.Join(t.TempDir(), "refined.gswam")
	r, err := m.Refine(copyPath)
	r.Steps = 10
	for frame := range frames {
		err = cmp.Or(err, r.Add(t.Context(), firstNumber+frame, observe(float64(frame)).Colour))
	}
	if err = cmp.Or(err, r.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	return copyPath
}

func TestRefiningImprovesTheSceneAtAWithheldFrame(t *testing.T) {
	const path = "testdata/version2.gswam"
	o := observe(withheld)
	static := make([]bool, len(o.InstanceID))
	for i, id := range o.InstanceID {
		static[i] = id == 0
	}
	was, is := metrics.MaskedError(sceneAt(t, path), o.Colour, static).PSNR(), metrics.MaskedError(sceneAt(t, refined(t, path)), o.Colour, static).PSNR()
	if was < 24 || is < was+1 {
		t.Errorf("it goes from %.1f to %.1f dB", was, is)
	}
}

func TestAMapOfVersion1CanStillBeRefined(t *testing.T) {
	before, _ := drawAll("testdata/version1.gswam")
	after, err := drawAll(refined(t, "testdata/version1.gswam"))
	if err != nil {
		t.Fatal(err)
	}
	if was, is := metrics.PSNR(before[1], observe(1).Colour), metrics.PSNR(after[1], observe(1).Colour); is <= was {
		t.Errorf("it goes from %.1f to %.1f dB", was, is)
	}
}

func TestTheFutureIsDrawnFromThePresentAlone(t *testing.T) {
	path, _ := saved(t)
	m, err := mapfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	moment, err := m.At(firstNumber + 1)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := m.Snapshot(moment, new(moment.Request(1.5)))
	if err != nil || slices.ContainsFunc(snapshot.Bodies[0].Layers, func(l *scene.Layer) bool { return l.BornS > moment.StampS }) {
		t.Fatalf("the snapshot has later splats, or %v", err)
	}
	rendering, _ := m.Render(moment, moment.Request(1.5))
	if later, same := metrics.PSNR(rendering.Colour, observe(2.5).Colour), metrics.PSNR(rendering.Colour, observe(1).Colour); later < same+3 {
		t.Errorf("it is within %.1f dB of the future, and %.1f of the present", later, same)
	}
	if _, err := m.At(7); err == nil || !strings.Contains(err.Error(), "from 40 to 45") {
		t.Errorf("a missing frame gives %v", err)
	}
}

func TestDamageIsNamedAndNeverDrawn(t *testing.T) {
	path, _ := saved(t)
	whole, _ := os.ReadFile(path)
	sound, _ := drawAll(path)
	try := func(content []byte) ([]*img.RGB, error) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return drawAll(path)
	}
	newer := slices.Clone(whole)
	binary.LittleEndian.PutUint32(newer[8:], mapfile.Version+1)
	for want, content := range map[string][]byte{"not a gswam map": []byte("ply\nformat ascii 1.0\n"), "newer gswam": newer, "cut short": whole[:100]} {
		if _, err := try(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	random := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		at := random.IntN(len(whole))
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << random.IntN(8)
		if pictures, err := try(flipped); err == nil && !slices.EqualFunc(pictures, sound, func(a, b *img.RGB) bool { return slices.Equal(a.Pix, b.Pix) }) {
			t.Errorf("a flipped bit at %d changes a picture unnoticed", at)
		}
	}
}

func TestACutFileOpensWithItsWholeFrames(t *testing.T) {
	path, _ := saved(t)
	whole, _ := os.ReadFile(path)
	sound, _ := drawAll(path)
	const headerBytes, frameKind = 20, 2
	count := 0
	for at := 12; at < len(whole); {
		word := func(i int) int { return int(binary.LittleEndian.Uint32(whole[at+4*i:])) }
		end := at + headerBytes + word(1) + word(2)
		for _, content := range [][]byte{whole[:at], whole[:at+7], whole[:end-1], slices.Concat(whole[:at], make([]byte, 100))} {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			pictures, err := drawAll(path)
			if len(pictures) != count || (err != nil) != (count == 0) {
				t.Fatalf("%d bytes give %d frames, want %d: %v", len(content), len(pictures), count, err)
			}
			if last := count - 1; last >= 0 && last != withheld && !slices.Equal(pictures[last].Pix, sound[last].Pix) {
				t.Errorf("%d bytes draw frame %d otherwise", len(content), last)
			}
		}
		if word(0) == frameKind {
			count++
		}
		at = end
	}
}

func TestRefiningImprovesTheFramesGivenAndKeepsTheRest(t *testing.T) {
	path, _ := saved(t)
	before, _ := drawAll(path)
	m, err := mapfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	copyPath, _ := saved(t) // which the copy must replace
	r, err := m.Refine(copyPath)
	if err != nil {
		t.Fatal(err)
	}
	r.Steps = 20
	if err := r.Add(t.Context(), firstNumber, img.NewRGB(camera.Width, camera.Height)); err == nil {
		t.Error("another drive's image is accepted")
	}
	for _, frame := range []int{1, withheld, 4} {
		if err := r.Add(t.Context(), firstNumber+frame, observe(float64(frame)).Colour); err != nil {
			t.Fatal(err)
		}
	}
	if err := r.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	after, err := drawAll(copyPath)
	if err != nil || len(after) != frames || !slices.Equal(after[0].Pix, before[0].Pix) {
		t.Fatalf("%d frames, or the first changed: %v", len(after), err)
	}
	for _, frame := range []int{1, 4} {
		truth := observe(float64(frame)).Colour
		if was, is := metrics.PSNR(before[frame], truth), metrics.PSNR(after[frame], truth); is < was+2 {
			t.Errorf("frame %d goes from %.1f to %.1f dB", frame, was, is)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for version := 1; version <= mapfile.Version; version++ {
		whole, err := os.ReadFile(fmt.Sprintf("testdata/version%d.gswam", version))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(whole)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "map.gswam")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := drawAll(path); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error has several lines: %v", err)
		}
	})
}
