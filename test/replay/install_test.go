//go:build install

package replay

import (
	"debug/buildinfo"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// installed is the words that start a copy of the program outside the checkout.
type installed []string

// run calls it in an empty folder with an empty environment, and returns what it printed.
func (words installed) run(t *testing.T, arguments ...string) string {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), words[0], append(words[1:], arguments...)...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = t.TempDir(), []string{"HOME=" + t.TempDir()}, &p.stdout, &p.stderr
	return p.succeeds(t)
}

func (words installed) demonstrates(t *testing.T) {
	t.Helper()
	out := t.TempDir()
	words.run(t, "demo", "--frames", "0:3", "--out", out)
	if !strings.Contains(read(t, out, "report.html"), "Generated street") {
		t.Error("the demo's report does not name its street")
	}
}

// replays expects the camera's path that this checkout's own build finds.
func (words installed) replays(t *testing.T) {
	t.Helper()
	const tolerance = 0.01 // metres, and elements of the rotation
	folder, out, reference := must(drive())(t), t.TempDir(), t.TempDir()
	words.run(t, onDrive("run", folder, out, "--frames", "0:4")...)
	gswam(t, onDrive("run", folder, reference, "--frames", "0:4")...)
	got, want := records(t, out), records(t, reference)
	if len(got) != 4 || want[3].Camera == want[0].Camera {
		t.Fatalf("%d frames, want 4 of a moving camera", len(got))
	}
	for i, element := range got[3].Camera {
		if !(math.Abs(element-want[3].Camera[i]) <= tolerance) {
			t.Fatalf("the camera ends at %v, want %v", got[3].Camera, want[3].Camera)
		}
	}
}

func shell(t *testing.T, words ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", words, err, output)
	}
}

// unpack installs an archive of make package, and checks what it holds.
func unpack(t *testing.T, arch string, emulator ...string) installed {
	t.Helper()
	archives := must(filepath.Glob("../../dist/gswam-*-linux-" + arch + ".tar.gz"))(t)
	if len(archives) != 1 {
		t.Fatalf("want one archive for %s, found %v: run make package", arch, archives)
	}
	parent, name := t.TempDir(), strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz")
	shell(t, "tar", "--extract", "--file", archives[0], "--directory", parent)
	binary := filepath.Join(parent, name, "bin/gswam")

	wanted := []string{"LICENSE", "CHANGELOG.md", "launch/stereo.launch.xml", "launch/config/gswam.yaml", "notices/go/LICENSE"}
	for _, module := range must(buildinfo.ReadFile(binary))(t).Deps {
		wanted = append(wanted, "notices/"+module.Path)
	}
	for _, path := range wanted {
		must(os.Stat(filepath.Join(parent, name, path)))(t)
	}
	words := installed(append(emulator, binary))
	version := strings.TrimSpace(strings.TrimPrefix(words.run(t, "--version"), "gswam version "))
	if name != "gswam-"+version+"-linux-"+arch || !strings.HasPrefix(version, "v") {
		t.Errorf("%s holds version %q", name, version)
	}
	return words
}

func TestInstalledFromTheAMD64Archive(t *testing.T) {
	words := unpack(t, "amd64")
	words.demonstrates(t)
	words.replays(t)
}

// The demo's street is too slow to draw under emulation.
func TestInstalledFromTheARM64Archive(t *testing.T) {
	words := unpack(t, "arm64", "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
	words.replays(t)

	// Scored images have passed through nearly every NEON kernel.
	const toleranceDB = 0.1
	folder, out, reference := must(drive())(t), t.TempDir(), t.TempDir()
	words.run(t, onDrive("eval", folder, out, "--frames", "0:4")...)
	gswam(t, onDrive("eval", folder, reference, "--frames", "0:4")...)
	for _, images := range []string{"given/h1", "predicted/h1", "past"} {
		got, want := metrics(t, out).Scores[images]["psnr"], metrics(t, reference).Scores[images]["psnr"]
		if t.Logf("%s: %.3f dB on arm64, %.3f here", images, got, want); want == 0 || !(math.Abs(got-want) <= toleranceDB) {
			t.Fail()
		}
	}
}

func TestInstalledFromAClone(t *testing.T) {
	clone, binary := t.TempDir(), filepath.Join(t.TempDir(), "gswam")
	shell(t, "git", "clone", "file://"+must(filepath.Abs("../.."))(t), clone)
	shell(t, "go", "build", "-C", clone, "-o", binary, "./cmd/gswam")
	check(t, os.RemoveAll(clone))
	installed{binary}.demonstrates(t)
	installed{binary}.replays(t)
}
