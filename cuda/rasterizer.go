package cuda

import (
	"gswam/core/raster"
	"gswam/cuda/internal/driver"
)

// Rasterizer is raster.Renderer on the GPU, for one goroutine at a time.
type Rasterizer struct {
	device *Device
	launch launch
	cpu    raster.Renderer

	last     raster.Job
	onDevice bool // whether the device holds last, and nothing else
}

// NewRasterizer returns a rasterizer that holds no memory yet.
func (d *Device) NewRasterizer() *Rasterizer { return &Rasterizer{device: d} }

// Draw is raster.Renderer's. Unlike DrawAll it uploads every set, since its caller may have changed them.
func (r *Rasterizer) Draw(target *raster.Image, view raster.View, groups []raster.Group) {
	for _, group := range groups {
		r.launch.store.expire(group.Splats)
	}
	r.DrawAll(raster.Job{Target: target, View: view, Groups: groups})
}

// DrawAll implements raster.Drawer. Consecutive jobs of one size and alpha cap share a launch, whatever their cameras and times.
func (r *Rasterizer) DrawAll(jobs ...raster.Job) {
	for len(jobs) > 0 {
		count := 1
		for count < len(jobs) && alike(jobs[0].View, jobs[count].View) {
			count++
		}
		r.drawAlike(jobs[:count])
		jobs = jobs[count:]
	}
}

func alike(a, b raster.View) bool {
	return a.Width == b.Width && a.Height == b.Height && a.AlphaCap == b.AlphaCap
}

func (r *Rasterizer) drawAlike(jobs []raster.Job) {
	drawn := r.device.attempt(func(q *driver.Queue) {
		r.launch.draw(q, jobs)
		for picture, job := range jobs {
			r.launch.download(q, picture, job.Target)
		}
	}, r.release)
	if !drawn {
		r.cpu.DrawAll(jobs...)
	}
	r.last, r.onDevice = jobs[len(jobs)-1], drawn && len(jobs) == 1
}

// Backward is raster.Renderer's, for the last image drawn.
func (r *Rasterizer) Backward(gradients []raster.Gradient, drawn, upstream *raster.Image) {
	done := r.device.attempt(func(q *driver.Queue) {
		if !r.onDevice {
			r.launch.draw(q, []raster.Job{r.last})
			r.onDevice = true
		}
		r.launch.uploadUpstream(q, upstream)
		r.launch.backward(q)
		r.launch.downloadGradients(q, gradients, r.last.Groups)
	}, r.release)
	if !done {
		r.cpu.Draw(drawn, r.last.View, r.last.Groups)
		r.cpu.Backward(gradients, drawn, upstream)
	}
}

func (r *Rasterizer) release(q *driver.Queue) {
	r.launch.release(q)
	r.onDevice = false
}
