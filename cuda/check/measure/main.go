// Command measure draws one scene on the GPU and the CPU for check.py, and writes what that needs to give gsplat the same work.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/cuda"
)

func main() {
	mapPath := flag.String("map", "", "take the last frame of this `map.gswam` as the scene")
	splats := flag.Int("splats", 100_000, "without a map, the size of the generated street")
	width, height := flag.Int("width", 1242, "of the image"), flag.Int("height", 375, "of the image")
	repeats := flag.Int("repeats", 50, "how many draws to take the median of")
	out := flag.String("out", ".", "the `folder` for the arrays")
	flag.Parse()

	camera, set, err := loadScene(*mapPath, *splats, *width, *height)
	if err == nil {
		err = measure(camera, set, *repeats, *out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(camera geom.Camera, set *splat.Set, repeats int, out string) error {
	device, err := cuda.System(slog.Default())
	if err != nil {
		return err
	}
	job := raster.Job{Target: raster.NewImage(camera), View: raster.NewView(camera), Groups: []raster.Group{{Splats: set, CameraFromSet: geom.Identity()}}}
	upstream := randomUpstream(camera)
	timing, err := device.Time(job, upstream, repeats)
	if err != nil {
		return err
	}
	image, gradient := differentiate(device.NewRasterizer(), job, upstream)
	if device.Fallbacks() > 0 {
		return errors.New("the CPU took over from the GPU")
	}
	cpuImage, cpuGradient := differentiate(new(raster.Renderer), job, upstream)
	return errors.Join(writeArrays(out, set, image, upstream, gradient), json.NewEncoder(os.Stdout).Encode(map[string]any{
		"device": device.Name(), "splats": set.Len,
		// gsplat measures from the image's corner, half a pixel before the first pixel's centre.
		"intrinsics": [3][3]float64{{camera.Fx, 0, camera.Cx + 0.5}, {0, camera.Fy, camera.Cy + 0.5}, {0, 0, 1}},
		"forward_s":  timing.Forward.Seconds(), "both_s": timing.ForwardAndBackward.Seconds(), "downloaded_s": timing.Downloaded.Seconds(),
		"cpu_db": min(cuda.AgreementDB(image, cpuImage), 200), "cpu_gradient_error": cuda.GradientError(gradient, cpuGradient, set),
	}))
}

func differentiate(r raster.Differentiator, job raster.Job, upstream *raster.Image) (*raster.Image, raster.Gradient) {
	image, gradients := raster.NewImage(job.View.Camera), make([]raster.Gradient, 1)
	r.Draw(image, job.View, job.Groups)
	r.Backward(gradients, image, upstream)
	return image, gradients[0]
}

// randomUpstream returns the derivatives of a loss that depends on the colour of every pixel.
func randomUpstream(camera geom.Camera) *raster.Image {
	random, upstream := rand.New(rand.NewPCG(1, 1)), raster.NewImage(camera)
	for _, plane := range upstream.Planes() {
		for i := range plane.Pix {
			plane.Pix[i] = random.Float32() - 0.25
		}
	}
	return upstream
}
