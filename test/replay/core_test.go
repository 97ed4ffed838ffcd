package replay

import (
	"fmt"
	"path/filepath"
	"testing"

	"gswam/core"
	"gswam/core/img"
	imagemetrics "gswam/core/img/metrics"
	"gswam/core/perception"
	"gswam/core/perception/stereo"
	"gswam/core/perception/tuning"
	"gswam/core/policy"
	"gswam/core/world"
	"gswam/core/world/scene"
	"gswam/models/weights"
	"gswam/msgs"
	"gswam/msgs/pixels"
)

// core.Pipeline.Step is offered as the algorithm, so the nodes must do just what it does.
func TestTheNodesPredictWhatCoreDoes(t *testing.T) {
	drive, out := smallStreet(1), evaluated(t)
	rig := drive.Rig()
	pipeline := core.Pipeline{
		Perception: perception.New(perception.Stereo(rig, stereo.NewSemiGlobal(rig.Width, rig.Height, tuning.MaxDisparityPx(rig, 1.5)))),
		Policy:     policy.New(must(weights.Policy(""))(t)),
		World:      world.New(scene.Limits{MemoryBytes: 192 << 20, FineShare: 0.3, SceneSteps: 1}, nil, nil),
		HorizonS:   3,
	}
	for n := range 10 {
		frame := drive.Frame(n)
		_, forecast := pipeline.Step(perception.Input{Left: frame.Left, Right: frame.Right, ElapsedS: 0.1})
		file := read(t, filepath.Join(out, "frames/predicted/h3", fmt.Sprintf("%06d.png", n+3)))
		saved := &img.RGB{Width: rig.Width, Height: rig.Height, Pix: must(pixels.Decompress(&msgs.CompressedImage{Data: []byte(file)}))(t).Data}
		if psnr := imagemetrics.PSNR(forecast.Predicted(3).Colour, saved); psnr < 60 {
			t.Errorf("the predictions from frame %d agree to %.1f dB", n, psnr)
		}
	}
}
