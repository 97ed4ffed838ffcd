package replay

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gswam/core/img"
	"gswam/core/world/mapfile"
	"gswam/offline/street"
)

// expectReadable checks each file of an unfinished run, and returns how many frames it holds.
func expectReadable(t *testing.T, out string) int {
	t.Helper()
	frames := len(records(t, out))
	if topics := gswam(t, "info", filepath.Join(out, "predictions.mcap")); !strings.Contains(topics, "/gswam/actions") {
		t.Errorf("the bag holds\n%s", topics)
	}
	saved := must(mapfile.Open(filepath.Join(out, "map.gswam")))(t)
	defer saved.Close()
	if len(saved.Frames()) != frames {
		t.Errorf("the map has %d frames and actors.jsonl %d", len(saved.Frames()), frames)
	}
	if !strings.Contains(read(t, out, "report.html"), "This report is incomplete") {
		t.Error("the report does not say that it is incomplete")
	}
	return frames
}

func TestTornImagesAreSkippedAndCounted(t *testing.T) {
	folder, out := copyOfDrive(t), t.TempDir()
	check(t, errors.Join(os.Truncate(imagePath(folder, 0, 0), 0), os.Truncate(imagePath(folder, 1, 4), 1000)))
	bag := filepath.Join(t.TempDir(), "torn.mcap")
	gswam(t, "convert", folder, bag, "--sequence", "0000")
	for _, input := range [][]string{{"eval", folder, "--sequence", "0000"}, {"run", bag, "--calib", filepath.Join(folder, calibrationPath)}} {
		p := command(t, append(input, "--frames", "0:7", "--out", out)...)
		if err := p.Run(); err != nil || !strings.Contains(p.stderr.String(), "skipped 2 of 7 frames") {
			t.Fatalf("%v: %v, and on stderr:\n%s", input, err, &p.stderr)
		}
		var numbers []int
		for _, record := range records(t, out) {
			numbers = append(numbers, record.Frame)
		}
		if !slices.Equal(numbers, []int{1, 2, 3, 5, 6}) {
			t.Errorf("%v gives the frames %v", input, numbers)
		}
	}
}

func TestMostlyTornImagesFail(t *testing.T) {
	folder := copyOfDrive(t)
	for number := 1; number < driveFrames; number++ {
		check(t, os.Truncate(imagePath(folder, 1, number), 1000))
	}
	for frames, want := range map[string]string{"0:": "10 of 11 frames cannot be decoded; right camera", "0:4": "3 of 4 frames cannot be decoded; right camera"} {
		p := command(t, onDrive("run", folder, t.TempDir(), "--frames", frames)...)
		if err := p.Run(); err == nil || !strings.Contains(p.stderr.String(), want) || !strings.Contains(p.stderr.String(), "image_03/0000/00000") {
			t.Errorf("%v, and on stderr:\n%s", err, &p.stderr)
		}
	}
}

// contents returns every file in a folder by its name.
func contents(t *testing.T, folder string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, name := range files(t, folder) {
		all[name] = read(t, folder, name)
	}
	return all
}

// blackDrive returns a drive in which no frame can be valid.
func blackDrive(t *testing.T) string {
	t.Helper()
	folder, rig := copyOfDrive(t), smallStreet(1).Rig()
	black := img.NewRGB(rig.Width, rig.Height)
	for number := range driveFrames {
		check(t, saveFrame(folder, number, street.Frame{Left: black, Right: black}))
	}
	return folder
}

func TestARunWithoutAValidFrameShowsWhyInAnEmptyFolder(t *testing.T) {
	out := t.TempDir()
	_ = command(t, onDrive("run", blackDrive(t), out, "--frames", "0:4")...).Run()
	expectFiles(t, out, []string{"map.gswam"})
	if all := records(t, out); len(all) != 3 || all[2].Frame != 3 || !all[2].Lost { // the first repeated frame is dropped
		t.Errorf("the records are %+v", all)
	}
}

// Each mistake is found before the earlier results are touched.
func TestMistakesGetOneLineAndLoseNothing(t *testing.T) {
	out := t.TempDir()
	gswam(t, onDrive("run", must(drive())(t), out, "--frames", "0:2", "--save-frames")...)
	before := contents(t, out)
	without := func(path func(folder string) string) string {
		folder := copyOfDrive(t)
		check(t, os.Remove(path(folder)))
		return folder
	}
	whole, file := must(drive())(t), filepath.Join(out, "actors.jsonl")
	const projection = " 200 0 160 0 0 200 48 0 0 0 1 0\n"
	black, coincident, elsewhere := blackDrive(t), filepath.Join(t.TempDir(), "coincident.txt"), t.TempDir()
	check(t, os.WriteFile(coincident, []byte("P2:"+projection+"P3:"+projection), 0o666))
	gswam(t, onDrive("run", whole, elsewhere, "--frames", "0:2")...)
	for _, c := range []struct {
		words     string
		arguments []string
	}{
		{"000004.png", onDrive("run", without(func(folder string) string { return imagePath(folder, 1, 4) }), out)},
		{"000005.png", onDrive("run", without(func(folder string) string { return imagePath(folder, 0, 5) }), out)},
		{"calib", onDrive("run", without(func(folder string) string { return filepath.Join(folder, calibrationPath) }), out)},
		{"baseline", onDrive("run", whole, out, "--calib", coincident)},
		{"no valid frame", onDrive("eval", black, out, "--frames", "0:3")},
		{"does not look like", []string{"refine", filepath.Join(elsewhere, "map.gswam"), black, "--sequence", "0000", "--out", out}},
		{"all 2 recordings failed", []string{"eval", whole, black, "--sequence", "0000", "--calib", coincident, "--out", out}},
		{"nowhere", onDrive("run", filepath.Join(out, "nowhere"), out)},
		{"cannot write to " + file, onDrive("run", whole, filepath.Join(file, "out"))},
		{"cannot write to " + file, onDrive("run", whole, file)},
		{"add --out", []string{"run", whole}},
		{"takes one recording", []string{"run", "--out", out}},
		{"--frames", onDrive("run", whole, out, "--frames", "50:60")},
		{"horizons", onDrive("run", whole, out, "--horizons", "0")},
		{"matches no topic", onDrive("run", whole, out, "--record", "gswam/action")},
		{"--labels", onDrive("eval", whole, out, "--labels", file)},
		{"--no-map", onDrive("eval", whole, out, "--withhold", "--no-map")},
		{"cannot compare", onDrive("eval", whole, out, "--compare", out)},
		{"add --compare", onDrive("eval", whole, out, "--fail-on-regression")},
	} {
		p := command(t, c.arguments...)
		p.failed(t, p.Run(), c.words)
		if !maps.Equal(contents(t, out), before) {
			t.Fatalf("%v changed the earlier results", c.arguments)
		}
	}
}

// startLongReplay returns once the program is a few frames into a drive that it will not soon finish.
func startLongReplay(t *testing.T, verb, out string) *process {
	t.Helper()
	folder := copyOfDrive(t)
	for number := driveFrames; number < 3000; number++ {
		for side := range 2 {
			check(t, os.Link(imagePath(folder, side, driveFrames-1), imagePath(folder, side, number)))
		}
	}
	p := command(t, onDrive(verb, folder, out)...)
	check(t, p.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if lines, _ := os.ReadFile(filepath.Join(out, "actors.jsonl")); strings.Count(string(lines), "\n") >= 14 { // more than the second that a chunk of the bag holds
			return p
		}
	}
	t.Fatal("the replay made no progress")
	return nil
}

func TestInterruptionLeavesReadableOutput(t *testing.T) {
	for verb, signal := range map[string]os.Signal{"run": os.Interrupt, "eval": syscall.SIGTERM} {
		out := t.TempDir()
		p := startLongReplay(t, verb, out)
		check(t, p.Process.Signal(signal))
		p.failed(t, p.Wait(), "interrupted after")
		if frames := expectReadable(t, out); verb == "eval" && (metrics(t, out).Complete || metrics(t, out).Frames != frames) {
			t.Errorf("metrics.json is %+v after %d frames", metrics(t, out), frames)
		}
	}
}

func TestAClosedTerminalLeavesReadableOutput(t *testing.T) {
	out := t.TempDir()
	p := startLongReplay(t, "run", out)
	check(t, errors.Join(p.Process.Signal(syscall.SIGHUP), p.Process.Signal(syscall.SIGHUP)))
	p.failed(t, p.Wait(), "interrupted after")
	expectReadable(t, out)
}

func TestAClosedPipeDoesNotEndTheRun(t *testing.T) {
	folder, out := copyOfDrive(t), t.TempDir()
	check(t, os.Truncate(imagePath(folder, 1, 2), 1000)) // for a warning within the run
	reader, writer, err := os.Pipe()
	check(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	p := command(t, onDrive("run", folder, out, "--frames", "0:5")...)
	p.Stdout, p.Stderr = writer, writer
	if err := p.Run(); err != nil || len(records(t, out)) != 4 {
		t.Errorf("it ended with %v", err)
	}
}

func TestTwoRunsCannotShareAFolder(t *testing.T) {
	out, whole := t.TempDir(), must(drive())(t)
	first := startLongReplay(t, "run", out)
	check(t, first.Process.Signal(syscall.SIGSTOP))
	for _, arguments := range [][]string{
		onDrive("run", whole, out), {"demo", "--out", out}, {"eval", whole, "--sequence", "0,1", "--out", out}, {"refine", "map.gswam", whole, "--out", out},
	} {
		p := command(t, arguments...)
		p.failed(t, p.Run(), "another run is writing to "+out)
	}
	check(t, errors.Join(first.Process.Signal(os.Interrupt), first.Process.Signal(syscall.SIGCONT)))
	first.failed(t, first.Wait(), "interrupted after")
	expectReadable(t, out)
}

func TestARunStopsBeforeTheDiskIsFull(t *testing.T) {
	const script = `mount -t tmpfs -o size=$0 tmpfs "$1"; disk=$1 copy=$2; shift 2; "$@"; status=$?; cp -r "$disk/." "$copy"; exit $status`
	disk := t.TempDir()
	if exec.CommandContext(t.Context(), "unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", disk).Run() != nil {
		t.Skip("needs unshare -rm, to mount a small disk")
	}
	for verb, size := range map[string]string{"run": "4500k", "eval": "14m"} {
		out := t.TempDir()
		p := command(t, onDrive(verb, must(drive())(t), disk)...)
		p.Args = append([]string{"unshare", "-rm", "sh", "-c", script, size, disk, out}, p.Args...)
		p.Path = must(exec.LookPath("unshare"))(t)
		p.failed(t, p.Run(), "is nearly full", "free some space")
		if frames := expectReadable(t, out); frames < 3 || frames == driveFrames {
			t.Errorf("%s stopped after %d frames", verb, frames)
		}
	}
}

func TestKilledRunLeavesWholeLinesAndTheNextCleansUp(t *testing.T) {
	out := t.TempDir()
	p := startLongReplay(t, "eval", out)
	check(t, p.Process.Kill())
	_ = p.Wait()
	if len(records(t, out)) < 14 {
		t.Error("lines were lost")
	}
	render := command(t, "render", filepath.Join(out, "map.gswam"), "--frame", "4", "--out", filepath.Join(t.TempDir(), "4.png"))
	if err := render.Run(); err != nil || !strings.Contains(render.stderr.String(), "the map was not finished") {
		t.Errorf("drawing the map gives %v and\n%s", err, &render.stderr)
	}
	info := command(t, "info", filepath.Join(out, "predictions.mcap"))
	if check(t, info.Run()); !strings.Contains(info.stdout.String(), "/gswam/actions") {
		t.Errorf("the bag holds\n%s", &info.stdout)
	}
	gswam(t, onDrive("run", must(drive())(t), out, "--frames", "0:1", "--no-map")...)
	expectFiles(t, out, []string{"map.gswam"})
}
