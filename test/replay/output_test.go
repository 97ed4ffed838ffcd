package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func numbered(kind string, numbers ...int) (names []string) {
	for _, number := range numbers {
		names = append(names, fmt.Sprintf("frames/%s/%06d.png", kind, number))
	}
	return names
}

func expectFiles(t *testing.T, out string, groups ...[]string) {
	t.Helper()
	always := []string{".gswam", "actors.jsonl", "predictions.mcap", "report.html"}
	want := slices.Sorted(slices.Values(slices.Concat(append(groups, always)...)))
	if got := files(t, out); !slices.Equal(got, want) {
		t.Errorf("the folder holds\n%q, want\n%q", got, want)
	}
}

func TestOutputFolderAcrossReruns(t *testing.T) {
	folder, out := must(drive())(t), filepath.Join(t.TempDir(), "new", "out")
	gswam(t, onDrive("eval", folder, out, "--frames", "5:10", "--withhold")...)
	expectFiles(t, out, []string{"map.gswam", "metrics.json"}, numbered("past", 5, 6, 7, 8, 9), numbered("withheld", 7),
		numbered("predicted/h1", 6, 7, 8, 9), numbered("predicted/h3", 8, 9), numbered("given/h1", 6, 7, 8, 9), numbered("given/h3", 8, 9))
	if all := records(t, out); len(all) != 5 || all[0].Frame != 5 || all[0].StampS != 0.5 {
		t.Errorf("%d records that begin with frame %d at %v s", len(all), all[0].Frame, all[0].StampS)
	}
	if scores := metrics(t, out).Scores; scores["withheld"]["cases"] != 1 || scores["withheld"]["psnr"] >= scores["past"]["psnr"] {
		t.Errorf("withheld scores %v, and past %v", scores["withheld"], scores["past"])
	}

	notes := []string{"frames/past/notes.txt"}
	check(t, os.WriteFile(filepath.Join(out, notes[0]), nil, 0o666))
	gswam(t, onDrive("run", folder, out, "--frames", "0:2", "--save-frames", "--no-map", "--horizons", "2")...)
	expectFiles(t, out, notes, []string{"map.gswam"}, numbered("predicted/h2", 2, 3))

	if printed := gswam(t, onDrive("run", folder+"/", out, "--frames", "0:1")...); !strings.HasPrefix(printed, "training 0000: 1 frame") {
		t.Errorf("it printed\n%s", printed)
	}
	expectFiles(t, out, notes, []string{"map.gswam"})
}

func TestPredictionsBeatCopyingTheLastFrame(t *testing.T) {
	result := metrics(t, evaluated(t))
	if !result.Complete || result.Frames != driveFrames {
		t.Errorf("complete is %v after %d frames", result.Complete, result.Frames)
	}
	for _, key := range []string{"psnr", "ssim"} {
		copied, predicted, given := result.Scores["copy_last"][key], result.Scores["predicted"][key], result.Scores["given"][key]
		if !(0 < copied && copied < predicted && predicted < given) {
			t.Errorf("%s is %v for copying, %v at the predicted camera and %v at the given", key, copied, predicted, given)
		}
	}
}

func TestEveryBodyHasTheFuturesThatScorersRead(t *testing.T) {
	actors := 0
	for _, record := range records(t, evaluated(t)) {
		actors += len(record.Actors)
		for _, body := range append(record.Actors, record.Ego()) {
			for _, dtS := range []float64{0.1, 0.3, 1, 3} {
				if body.At(dtS) == nil {
					t.Fatalf("frame %d: body %d has no future at %v s", record.Frame, body.ID, dtS)
				}
			}
		}
	}
	if actors == 0 {
		t.Error("no actor was found")
	}
}

func TestDemoNeedsNothing(t *testing.T) {
	p := command(t, "demo", "--frames", "0:4")
	p.Dir = t.TempDir()
	if printed := p.succeeds(t); !strings.Contains(printed, "Report: out/demo/report.html") {
		t.Errorf("it printed\n%s", printed)
	}
	out := filepath.Join(p.Dir, "out", "demo")
	if scores := metrics(t, out).Scores; scores["given/h1"]["psnr"] <= scores["copy_last/h1"]["psnr"] || !strings.Contains(read(t, out, "report.html"), "Generated street") {
		t.Errorf("the scores are %v", scores)
	}
}

func TestManyRecordingsAndComparison(t *testing.T) {
	work := t.TempDir()
	in := func(name string) string { return filepath.Join(work, name) }
	gswam(t, "convert", must(drive())(t), in("good.mcap"), "--sequence", "0000", "--frames", "0:7")
	check(t, os.WriteFile(in("bad.mcap"), []byte("no bag"), 0o666))
	batch := []string{"eval", in("bad.mcap"), in("good.mcap"), "--out", in("before")}

	p := command(t, batch...)
	p.failed(t, p.Run(), "1 of 2 recordings failed", "summary.csv")
	if table := read(t, in("before"), "summary.csv"); !strings.Contains(table, "bad.mcap,false,") || !strings.Contains(table, "good.mcap,true,,7,") {
		t.Errorf("summary.csv is\n%s", table)
	}

	check(t, os.WriteFile(in("bad.mcap"), []byte(read(t, in("good.mcap"))), 0o666))
	if printed := gswam(t, batch...); strings.Count(printed, "finished earlier") != 1 || !strings.Contains(printed, "good\n  finished earlier") {
		t.Errorf("the rerun printed\n%s", printed)
	}
	gswam(t, "eval", "--compare", in("before/good"), in("before/bad"), "--fail-on-regression")

	// Other settings make the finished results stale, and these make the map worse.
	p = command(t, append(batch, "--withhold", "--compare", in("before"), "--fail-on-regression")...)
	p.failed(t, p.Run(), "regressed")
	if printed := p.stdout.String(); strings.Contains(printed, "finished earlier") || !strings.Contains(printed, "REGRESSED") {
		t.Errorf("the comparison printed\n%s", printed)
	}
}
