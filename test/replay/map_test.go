package replay

import (
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gswam/core/img"
	imagemetrics "gswam/core/img/metrics"
	"gswam/internal/testdata"
)

func picture(t *testing.T, path ...string) *img.RGB {
	t.Helper()
	decoded := must(png.Decode(strings.NewReader(read(t, path...))))(t)
	m := img.NewRGB(decoded.Bounds().Dx(), decoded.Bounds().Dy())
	for i := range m.Width * m.Height {
		r, g, b, _ := decoded.At(i%m.Width, i/m.Width).RGBA()
		copy(m.Pix[3*i:], []uint8{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)})
	}
	return m
}

// rendered returns what render makes of a file.
func rendered(t *testing.T, source string, flags ...string) *img.RGB {
	t.Helper()
	out := filepath.Join(t.TempDir(), "picture.png")
	gswam(t, append([]string{"render", source, "--out", out}, flags...)...)
	return picture(t, out)
}

func wantWithin(t *testing.T, what string, leastDB float64, got, want *img.RGB) {
	t.Helper()
	if psnr := imagemetrics.PSNR(got, want); psnr < leastDB {
		t.Errorf("%s: %.1f dB, want at least %.0f", what, psnr, leastDB)
	}
}

func TestRenderDrawsThePastTheFutureAndOtherViews(t *testing.T) {
	out := evaluated(t)
	saved := filepath.Join(out, "map.gswam")
	seen := rendered(t, saved, "--frame", "9")
	wantWithin(t, "the past", 90, seen, picture(t, out, "frames/past/000009.png"))
	// The file has the fused splats as they were born, and not each keyframe's change to them since.
	wantWithin(t, "the future", 33, rendered(t, saved, "--frame", "9", "--ahead", "3"), picture(t, out, "frames/predicted/h3/000012.png"))

	// The map is made from the left camera's colours alone, so the right camera is an independent check.
	right := picture(t, imagePath(must(drive())(t), 1, 9))
	if aside, unmoved := imagemetrics.PSNR(rendered(t, saved, "--frame", "9", "--move-camera", "0,-0.54,0"), right), imagemetrics.PSNR(seen, right); aside < unmoved+5 {
		t.Errorf("against the right camera: %.1f dB from its place, and %.1f from the left's", aside, unmoved)
	}
	if small := rendered(t, saved, "--size", "101x60", "--fov", "120"); small.Width != 101 || small.Height != 60 {
		t.Errorf("the size is %dx%d", small.Width, small.Height)
	}

	id := fmt.Sprint(records(t, out)[9].Actors[0].ID)
	removed := rendered(t, saved, "--frame", "9", "--remove-actor", id)
	wantWithin(t, "an actor moved out of sight", 90, rendered(t, saved, "--frame", "9", "--move-actor", id+":0,0,500"), removed)
	if psnr := imagemetrics.PSNR(removed, seen); psnr > 45 {
		t.Errorf("removing actor %s changes next to nothing: %.1f dB", id, psnr)
	}
}

func TestRenderWritesAnimationsAndFolders(t *testing.T) {
	saved, folder := filepath.Join(evaluated(t), "map.gswam"), t.TempDir()
	gswam(t, "render", saved, "--frame", "5", "--ahead", "2", "--unroll", "--out", filepath.Join(folder, "future.gif"))
	gswam(t, "render", saved, "--frames", "4:6", "--out", filepath.Join(folder, "past"))
	animation := must(gif.DecodeAll(strings.NewReader(read(t, folder, "future.gif"))))(t)
	if got := fmt.Sprint(files(t, folder), animation.Delay); got != "[future.gif past/000004.png past/000005.png] [10 10 10]" {
		t.Errorf("got %s", got)
	}
}

func TestAnExportedFrameLooksTheSameUnderTheStandardRules(t *testing.T) {
	out, ply := evaluated(t), filepath.Join(t.TempDir(), "frame.ply")
	gswam(t, "export", filepath.Join(out, "map.gswam"), "--frame", "9", "--out", ply)
	wantWithin(t, "the PLY file", 22, rendered(t, ply), picture(t, out, "frames/past/000009.png"))
}

func TestRefineImprovesThePast(t *testing.T) {
	out, refined, input := evaluated(t), t.TempDir(), must(drive())(t)
	gswam(t, "refine", filepath.Join(out, "map.gswam"), input, "--sequence", "0000", "--frames", "3:6", "--steps", "16", "--out", refined)
	actual := picture(t, imagePath(input, 0, 5))
	wantWithin(t, "the refined frame", imagemetrics.PSNR(picture(t, out, "frames/past/000005.png"), actual)+2, picture(t, refined, "frames/past/000005.png"), actual)
	if count := len(files(t, filepath.Join(refined, "frames/past"))); count != driveFrames {
		t.Errorf("%d past frames were drawn", count)
	}
}

func TestMistakesWithMapsGetOneLine(t *testing.T) {
	out, folder := evaluated(t), t.TempDir()
	saved, short, target := filepath.Join(out, "map.gswam"), filepath.Join(folder, "short.gswam"), filepath.Join(folder, "out.png")
	check(t, os.WriteFile(short, []byte(read(t, saved)[:5000]), 0o666))
	for words, arguments := range map[string][]string{
		"cut short":         {"render", short, "--out", target},
		"not a gswam map":   {"export", filepath.Join(out, "actors.jsonl"), "--out", filepath.Join(folder, "out.ply")},
		"from 0 to 19":      {"render", saved, "--frame", "20", "--out", target},
		"no actor 999":      {"render", saved, "--remove-actor", "999", "--out", target},
		"is not a move":     {"render", saved, "--move-camera", "1,NaN,0", "--out", target},
		"such as 1280x720":  {"render", saved, "--size", "99999x1", "--out", target},
		"a .gif file":       {"render", saved, "--frames", "0:3", "--out", target},
		"ends in .ply":      {"export", saved, "--out", saved},
		"replace the input": {"refine", saved, must(drive())(t), "--sequence", "0000", "--out", out},
	} {
		p := command(t, arguments...)
		p.failed(t, p.Run(), words)
	}
	if left := files(t, folder); len(left) != 1 {
		t.Errorf("the failures left %v", left)
	}
}

func TestBenchGivesEveryFigure(t *testing.T) {
	printed := gswam(t, "bench", "--width", "160", "--height", "64", "--frames", "0:3", "--python", testdata.Python(t))
	for _, name := range []string{"The whole of run", "Stereo", "SGBM 3-way", "Optical flow", "Draw 500k splats", "backward pass"} {
		if !regexp.MustCompile(name + `.* \d+\.\d ms`).MatchString(printed) {
			t.Errorf("no time for %q in:\n%s", name, printed)
		}
	}
}
