package results

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ablation switches one mechanism off, by flags or by a patch that only its own build sees.
type ablation struct {
	name  string
	flags []string
	// The patch replaces anchor, which must occur once in the Go sources under core.
	anchor, replacement string
}

var ablations = []ablation{
	{name: "Actors", anchor: "confirmingEvidence = 0.55", replacement: "confirmingEvidence = 1e9"},
	{name: "Covariance growth by the flow's sigma", anchor: "o.FlowSigma}", replacement: "make([]float32, len(o.FlowSigma))}"},
	{
		name:   "Each splat's velocity, from the residual flow",
		anchor: "o.InverseDepth, o.ResidualU, o.ResidualV,", replacement: "o.InverseDepth, make([]float32, len(o.ResidualU)), make([]float32, len(o.ResidualV)),",
	},
	{name: "Chroma denoising", anchor: "chromaBlur = img.Gaussian(1.1)", replacement: "chromaBlur = img.Gaussian(0.1)"},
	{name: "Extrapolating the change of exposure", anchor: "kept, memoryS = 0.8,", replacement: "kept, memoryS = 0,"},
	{name: "Stereo self-calibration", anchor: "s.bias[i] +=", replacement: "s.bias[i] += 0 *"},
	{name: "Trimming depth edges", anchor: "s.trimmer.Trim(", replacement: "func(...any) {}("},
	{name: "The fused splats under the newest view", anchor: "Groups: under.groups,", replacement: "Groups: under.groups[:0],"},
	{name: "Measuring each actor's yaw rate", anchor: "turnWeight := d.YawRateWeight", replacement: "turnWeight := 0.0"},
	{name: "Keeping the mask of a mostly occluded actor", anchor: "if d.MaskOnly {", replacement: "if d.MaskOnly { d.Mask = nil;"},
	{name: "Temporal depth fusion", anchor: "r.fuser.Fuse(", replacement: "r.fuser.Reset(pair.Current.Disparity); func(...any) {}("},
	{name: "Sharpening new splats to offset alpha blending", anchor: "s.R.Index(0, y), gain)", replacement: "s.R.Index(0, y), 0*gain); clear(s.sharpening.Row(y))"},
	{name: "The limit on pixel-sized splats (`fine_share` 1, not 0.3)", flags: []string{"--set", "world.fine_share=1"}},
}

// overlay returns the folder of the patched package, and the file for `go build -overlay` that applies the patch.
func (a ablation) overlay(t *testing.T) (folder, overlay string) {
	core, err := filepath.Abs("../../core")
	check(t, err)
	work := t.TempDir()
	patched, overlay := filepath.Join(work, "patched.go"), filepath.Join(work, "overlay.json")
	replace, matches := map[string]string{}, 0
	check(t, filepath.WalkDir(core, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(source), a.anchor) {
			return err
		}
		matches += strings.Count(string(source), a.anchor)
		folder, replace[path] = filepath.Dir(path), patched
		return os.WriteFile(patched, []byte(strings.Replace(string(source), a.anchor, a.replacement, 1)), 0o666)
	}))
	if matches != 1 {
		t.Fatalf("%s: %q occurs %d times under core, not once; update the patch in ablations_test.go", a.name, a.anchor, matches)
	}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	check(t, err)
	check(t, os.WriteFile(overlay, text, 0o666))
	return folder, overlay
}

func TestEveryPatchAppliesAndCompiles(t *testing.T) {
	for _, a := range ablations {
		if a.anchor == "" {
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			folder, overlay := a.overlay(t)
			execute(t, "go", "build", "-overlay", overlay, folder)
		})
	}
}
