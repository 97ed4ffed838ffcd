package report

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/offline/replay"
	"gswam/offline/street"
)

// worstOfAll picks as a ranking does, but with the whole drive before it.
func worstOfAll(values []float64, periodS float64) (picked []int) {
	for len(picked) < worstCount {
		worst := -1
		for i, value := range values {
			near := func(p int) bool { return math.Abs(float64(p-i))*periodS < momentS }
			if !slices.ContainsFunc(picked, near) && (worst < 0 || value < values[worst]) {
				worst = i
			}
		}
		if worst < 0 {
			break
		}
		picked = append(picked, worst)
	}
	return picked
}

func TestTheWorstFramesSkipNoWorseOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 200 {
		periodS := []float64{0.2, 0.1, 1.0 / 30}[trial%3]
		values, value := make([]float64, 1+random.IntN(400)), 20.0
		r, most := ranking{worse: -1, apartS: momentS}, 0
		for i := range values {
			value += random.NormFloat64() - 0.5*float64(trial%2) // every other drive keeps getting worse
			if values[i] = value; r.admits(value) {
				r.add(&candidate{Moment: Moment{Frame: i, Value: value}, driveS: float64(i) * periodS})
			}
			most = max(most, len(r.candidates))
		}
		var got []int
		for _, m := range r.moments() {
			got = append(got, m.Frame)
		}
		if want := worstOfAll(values, periodS); !slices.Equal(got, want) || float64(most) > worstCount*4*momentS/periodS {
			t.Fatalf("trial %d: picked %v, want %v, from at most %d kept", trial, got, want, most)
		}
	}
}

func TestWorstMomentsOfEachKind(t *testing.T) {
	worst := build(40).Worst()
	if m := worst.Paths[0]; m.Frame != 120 || m.Value != 3 || *m.Actor != carID || m.Class != "car" {
		t.Errorf("the worst path is %+v", m)
	}
	if m := worst.Invalid; len(m) != 1 || m[0].Frame != 111 || m[0].Value != 0.3 || !slices.Equal(m[0].Faults, []string{"images_frozen", markup}) {
		t.Errorf("the invalid stretches are %+v", m)
	}
	if m := worst.PSNR; m[0].Frame != 107 || m[1].Value != 20 { // 108 is the same moment as 107
		t.Errorf("the worst frames are %+v", m)
	}
}

// pageBytes returns the size of the report of a drive whose every picture is one of the generated street.
func pageBytes(t *testing.T, frames, width, height, others int) (int64, *Builder) {
	picture := street.New(street.Options{Seed: 1, Width: width, Height: height, Actors: 6}).Frame(0).Left
	camera, drawn := geom.Camera{Width: width, Height: height, Fx: 700, Fy: 700}, &replay.Rendering{Colour: picture}
	predictions := []replay.Prediction{{Horizon: 1, Predicted: drawn, Given: drawn}, {Horizon: 3, Predicted: drawn, Given: drawn}}
	depth, instances := make([]float32, width*height), make([]uint8, width*height)
	b := build(frames, func(f *Frame) {
		f.Camera, f.Real, f.Predictions, f.InverseDepth, f.InstanceID = camera, picture, predictions, depth, instances
		f.Others = slices.Repeat([]replay.OtherView{{Camera: camera, Real: picture, Predictions: predictions}}, others)
	})
	info, err := os.Stat(write(t, b))
	if err != nil {
		t.Fatal(err)
	}
	return info.Size(), b
}

func TestAClipHasEveryPictureWithinSixteenMegabytes(t *testing.T) {
	for _, c := range []struct{ frames, width, height, others int }{{108, 1242, 375, 0}, {20, 1242, 375, 0}, {70, 960, 540, 5}} {
		if bytes, b := pageBytes(t, c.frames, c.width, c.height, c.others); bytes > 16e6 || len(b.album.kept) != c.frames {
			t.Errorf("%+v: %d pictured frames in %d bytes", c, len(b.album.kept), bytes)
		}
	}
}

func TestADriveLongerThanAnnouncedStaysWithinItsBudget(t *testing.T) {
	noise, random := img.NewRGB(1400, 400), rand.New(rand.NewPCG(1, 1))
	for i := range noise.Pix {
		noise.Pix[i] = uint8(random.Uint32())
	}
	b := NewBuilder(Plan{Predictions: 4})
	for index := range 100 {
		frame := testFrame(index)
		frame.Camera.Width, frame.Camera.Height, frame.Real, frame.InverseDepth, frame.Predictions = noise.Width, noise.Height, noise, nil, nil
		b.Add(frame)
	}
	if a := b.album; a.bytes > maxAlbumBytes || a.stride != 2 || len(a.kept) != 50 {
		t.Errorf("%d pictures at a stride of %d take %d bytes", len(a.kept), a.stride, a.bytes)
	}
}

func TestTilesSayWhoWon(t *testing.T) {
	tile := func(label string, better Direction, value, baseline float64) Tile {
		return Tile{Label: label, Value: value, Decimals: 2, Unit: "m", Better: better, Baseline: &Baseline{"b", baseline}}
	}
	tiles := Tiles{tile("up", Higher, 2, 1), tile("down", Lower, 2, 1), tile("same", Lower, 1.001, 1.004), {Label: "alone"}}
	for i, want := range []string{"better by 1.00 m", "worse by 1.00 m", "no better"} {
		if got := tiles[i].Verdict(); got != want {
			t.Errorf("%s is %q", tiles[i].Label, got)
		}
	}
	if got := tiles.Verdict(); got != "gswam beats the baseline on 1 of 3 scores. It loses on: down." {
		t.Error(got)
	}
}

func TestTableForATerminal(t *testing.T) {
	table := Table{Title: "Straße", Header: []string{"", "PSNR", ""}, Rows: [][]string{{"a", "9.5", ""}, {"long one", "21.25", "x"}}}
	if got, want := table.String(), "Straße     PSNR\na           9.5\nlong one  21.25  x\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
