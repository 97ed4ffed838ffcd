package replay

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gswam/bags"
	"gswam/bags/mcap"
	"gswam/internal/testdata"
	"gswam/msgs"
)

func TestEveryContainerGivesTheActionsOfTheKITTIFolder(t *testing.T) {
	const frames = "3"
	training, folder, want := testdata.Shared(t, "data/kitti_tracking/training"), t.TempDir(), t.TempDir()
	if out, err := exec.Command(testdata.Python(t), "testdata/write_road.py", training, frames, folder).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	gswam(t, "convert", training, filepath.Join(folder, "own-raw.mcap"), "--sequence", "0010", "--frames", ":"+frames, "--raw")
	gswam(t, "run", training, "--sequence", "0010", "--frames", ":"+frames, "--no-map", "--out", want)
	written := must(os.ReadDir(folder))(t)
	if len(written) != 13 || len(records(t, want)) != 3 {
		t.Fatalf("%d bags and %d frames", len(written), len(records(t, want)))
	}
	for _, bag := range written {
		t.Run(bag.Name(), func(t *testing.T) {
			out := t.TempDir()
			gswam(t, "run", filepath.Join(folder, bag.Name()), "--no-map", "--out", out)
			expectSame(t, want, out, "actors.jsonl")
		})
	}
}

// alteredBag writes the drive's first five frames as a bag, after change has seen each left image.
func alteredBag(t *testing.T, change func(frame int, image *msgs.Image)) string {
	path := filepath.Join(t.TempDir(), "altered.mcap")
	bag := must(mcap.Create(path))(t)
	for m, err := range must(bags.OpenCameras(must(drive())(t), bags.Options{Frames: bags.Range{End: 5}}))(t).Messages() {
		if check(t, err); m.Frame != bags.NoFrame {
			change(m.Frame, m.Value.(*msgs.Image))
		}
		check(t, bag.Write("/"+m.Topic, m.TimeNanos, m.Value))
	}
	check(t, bag.Close())
	return path
}

func TestAFaultInOneFrameFailsTheReplayThoughGoodFramesFollow(t *testing.T) {
	p := command(t, "run", "--out", t.TempDir(), alteredBag(t, func(frame int, image *msgs.Image) {
		if frame == 2 {
			image.Encoding = "h264"
		}
	}))
	p.failed(t, p.Run(), "left camera at 0.200 s", `"h264" is not supported`)
}

func TestIncompleteImagesAreDroppedWithOneWarning(t *testing.T) {
	out := t.TempDir()
	p := command(t, "run", "--out", out, alteredBag(t, func(frame int, image *msgs.Image) { image.Step -= uint32(frame % 2) }))
	check(t, p.Run())
	if all, warnings := records(t, out), p.stderr.String(); len(all) != 3 || all[2].Frame != 4 || strings.Count(warnings, "incomplete") != 1 {
		t.Errorf("%d frames, and the warnings:\n%s", len(all), warnings)
	}
}

func TestConvertNeverReplacesARecordingUnasked(t *testing.T) {
	bag := alteredBag(t, func(int, *msgs.Image) {})
	before := read(t, bag)
	for remedy, arguments := range map[string][]string{
		"writable folder": {"convert", bag, filepath.Join(bag+"-absent", "out.mcap")},
		"--overwrite":     {"convert", must(drive())(t), bag},
		"chooses nothing": {"convert", must(drive())(t), bag, "--overwrite", "--frames", "900:"},
	} {
		p := command(t, arguments...)
		p.failed(t, p.Run(), remedy)
	}
	if gswam(t, "convert", bag, bag, "--overwrite"); read(t, bag) != before {
		t.Error("the bag changed")
	}
}
