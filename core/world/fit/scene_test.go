package fit_test

import (
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
	"gswam/core/img/metrics"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/core/world/fit"
)

var camera = geom.Camera{Width: 96, Height: 48, Fx: 60, Fy: 60, Cx: 47.5, Cy: 23.5}

// wall returns a row-by-row grid of splats, 4 m ahead, whose colours come from paint.
func wall(paint func(x, y int) float32) *splat.Set {
	set := new(splat.Set)
	for y := -14; y <= 14; y++ {
		for x := -32; x <= 32; x++ {
			level := paint(x, y)
			set.Append(splat.Splat{
				Mean: [3]float32{0.15 * float32(x), 0.15 * float32(y), 4}, Rotation: [4]float32{1}, Scale: [3]float32{0.1, 0.1, 0.02},
				Opacity: 0.9, Colour: [3]float32{level, level, 0.5},
			})
		}
	}
	return set
}

func draw(set *splat.Set, asideM float64) *img.RGB {
	drawn := raster.NewImage(camera)
	new(raster.Renderer).Draw(drawn, raster.NewView(camera), []raster.Group{{Splats: set, CameraFromSet: geom.Translation(geom.Vec3{X: -asideM})}})
	return drawn.RGB()
}

func TestASceneIsFittedForAViewBetweenItsShotsAndIgnoresWhatIsHidden(t *testing.T) {
	truth := wall(func(x, y int) float32 { return 0.3 + 0.4*float32((x>>2+y>>2)&1) })
	patch := &fit.Patch{Splats: wall(func(int, int) float32 { return 0.5 }), SceneFromSet: geom.Identity()}
	scene, before := fit.Scene{Patches: []*fit.Patch{patch}}, metrics.PSNR(draw(patch.Splats, 0), draw(truth, 0))
	for n, asideM := range []float64{-0.6, -0.2, 0.3, 0.7} {
		shot := &fit.Shot{
			Camera: camera, SceneFromCamera: geom.Translation(geom.Vec3{X: asideM}), Colour: draw(truth, asideM),
			Hidden: make([]bool, camera.Width*camera.Height), Patches: scene.Patches,
		}
		for i := range shot.Hidden[:n%2*len(shot.Hidden)/2] {
			shot.Hidden[i], shot.Colour.Pix[3*i] = true, 255
		}
		scene.Shots = append(scene.Shots, shot)
	}
	count := patch.Splats.Len
	scene.Fit(t.Context(), 25)
	if after := metrics.PSNR(draw(patch.Splats, 0), draw(truth, 0)); after < before+8 || patch.Splats.Len <= count {
		t.Errorf("it goes from %.1f to %.1f dB, and from %d to %d splats", before, after, count, patch.Splats.Len)
	}
}
