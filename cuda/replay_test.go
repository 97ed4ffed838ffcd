package cuda_test

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"gswam/bags"
	"gswam/core/img"
	"gswam/core/metrics"
	"gswam/cuda"
	"gswam/cuda/cudatest"
	"gswam/nodes/suite"
	"gswam/replay"
	"gswam/street"
)

// TestTheNodesGiveTheCPUsResults finds the stand-in as it would NVIDIA's driver: by the name of a library that is loaded.
func TestTheNodesGiveTheCPUsResults(t *testing.T) {
	model, options := cudatest.Device(t).Name(), street.DefaultOptions()
	options.Width, options.Height = 192, 64
	var said strings.Builder
	run := func(backend string) (actors []byte, pictures []*img.RGB) {
		job := replay.Job{
			Input: replay.FromStreet(street.New(options), bags.Range{End: 3}), Out: replay.Folder(t.TempDir()),
			Settings: suite.DefaultSettings(), Log: slog.New(slog.NewTextHandler(&said, nil)), Progress: io.Discard,
		}
		job.Settings.Perception.Backend.Name, job.Settings.World.Backend.Name = backend, backend
		err := replay.Run(t.Context(), job, func(f *replay.Frame) error {
			for _, prediction := range f.Predictions {
				pictures = append(pictures, prediction.Predicted.Colour)
			}
			return nil
		})
		if err == nil {
			actors, err = os.ReadFile(job.Out.Path(replay.ActorsFile))
		}
		if err != nil {
			t.Fatal(err)
		}
		return actors, pictures
	}
	wantActors, want := run("cpu")
	gotActors, got := run("auto")

	device, err := cuda.System(nil)
	if err != nil || device.Fallbacks() > 0 || strings.Count(said.String(), model) != 1 {
		t.Fatalf("the GPU was not used throughout: %v\n%s", err, &said)
	}
	if !bytes.Equal(gotActors, wantActors) || len(got) != len(want) || len(got) == 0 {
		t.Fatalf("the tracks differ from the CPU's, or there are %d pictures for its %d", len(got), len(want))
	}
	for i := range want {
		if db := metrics.PSNR(got[i], want[i]); !(db >= 60) {
			t.Errorf("picture %d is within %.1f dB of the CPU's, want 60", i, db)
		}
	}
}
