package replay

import (
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func expectSame(t *testing.T, a, b string, names ...string) {
	t.Helper()
	for _, name := range names {
		if read(t, a, name) != read(t, b, name) {
			t.Errorf("%s differs", name)
		}
	}
}

// predictedFrom names the predictions that the frames from first up to end make.
func predictedFrom(first, end int) (names []string) {
	for frame := first; frame < end; frame++ {
		for _, horizon := range []int{1, 3} {
			names = append(names, fmt.Sprintf("frames/predicted/h%d/%06d.png", horizon, frame+horizon))
		}
	}
	return names
}

func TestPredictionsDoNotDependOnLaterFrames(t *testing.T) {
	const seen = 12
	alone := t.TempDir()
	gswam(t, onDrive("run", must(drive())(t), alone, "--frames", "0:12", "--save-frames")...)
	if got := len(records(t, alone)); got != seen {
		t.Fatalf("%d records, want %d", got, seen)
	}

	elsewhere, diverted := copyOfDrive(t), t.TempDir()
	for number := seen; number < driveFrames; number++ {
		check(t, saveFrame(elsewhere, number, smallStreet(2).Frame(number)))
	}
	gswam(t, onDrive("run", elsewhere, diverted, "--save-frames")...)

	for name, longer := range map[string]string{"eval of the whole drive": evaluated(t), "run into another street": diverted} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(read(t, longer, "actors.jsonl"), read(t, alone, "actors.jsonl")) {
				t.Error("actors.jsonl begins otherwise")
			}
			expectSame(t, alone, longer, predictedFrom(0, seen)...)
		})
	}
	if next := predictedFrom(seen, seen+1)[0]; read(t, diverted, next) == read(t, evaluated(t), next) {
		t.Errorf("%s is the same on both streets, so the comparison above proves nothing", next)
	}
}

func TestReplayRepeatsOnAnyNumberOfCores(t *testing.T) {
	for _, cores := range []string{"1", "5"} {
		out := t.TempDir()
		p := command(t, onDrive("run", must(drive())(t), out, "--save-frames")...)
		p.Env = append(os.Environ(), "GOMAXPROCS="+cores)
		p.succeeds(t)
		expectSame(t, evaluated(t), out, append(predictedFrom(0, driveFrames-3), "actors.jsonl", "predictions.mcap", "map.gswam")...)
	}
}

func brightness(t *testing.T, path ...string) float64 {
	t.Helper()
	picture, sum := must(png.Decode(strings.NewReader(read(t, path...))))(t).(*image.RGBA), 0.0
	for i := 1; i < len(picture.Pix); i += 4 {
		sum += float64(picture.Pix[i])
	}
	return 4 * sum / float64(len(picture.Pix))
}

func TestGivenCameraTakesOnlyThePoseFromItsFrame(t *testing.T) {
	const number = 7
	folder, out, frame := copyOfDrive(t), t.TempDir(), smallStreet(1).Frame(number)
	for i := range frame.Left.Pix {
		frame.Left.Pix[i] -= frame.Left.Pix[i] / 4
		frame.Right.Pix[i] -= frame.Right.Pix[i] / 4
	}
	check(t, saveFrame(folder, number, frame))
	gswam(t, onDrive("eval", folder, out, "--frames", "0:9", "--no-map")...)
	change := func(name string) float64 {
		return math.Abs(brightness(t, out, name) - brightness(t, evaluated(t), name))
	}
	if own, next := change("frames/given/h1/000007.png"), change("frames/given/h1/000008.png"); own > 1 || next < 5 {
		t.Errorf("darkening frame 7 changes its own prediction by %.1f levels and the next by %.1f", own, next)
	}
}

func TestTheLiveNodesSettingsFileServesReplayToo(t *testing.T) {
	out := t.TempDir()
	gswam(t, onDrive("run", must(drive())(t), out, "--config", "../../launch/config/gswam.yaml")...)
	expectSame(t, evaluated(t), out, "actors.jsonl")
}

func TestBagGivesTheSameAsItsFolder(t *testing.T) {
	bag, out := filepath.Join(t.TempDir(), "drive.mcap"), t.TempDir()
	gswam(t, "convert", must(drive())(t), bag, "--sequence", "0000")
	gswam(t, "run", bag, "--out", out, "--save-frames")
	expectSame(t, evaluated(t), out, append(predictedFrom(0, driveFrames-3), "actors.jsonl")...)
}
