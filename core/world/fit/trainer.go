package fit

import (
	"cmp"

	"gswam/core/raster"
)

// Trainer differentiates a scene against one photo at a time. The zero value is ready to use, by one goroutine at a time.
type Trainer struct {
	// Backend is the CPU's unless it is set.
	Backend raster.Differentiator
	// StructureWeight is that of SSIM beside the squared error. Zero saves its cost.
	StructureWeight float32
	// Negligible is the gradient below which Adam takes less than a full step. Zero leaves it at Adam's own.
	Negligible float32

	drawn, upstream raster.Image
	loss            photoLoss
	gradients       []raster.Gradient
}

// Gradients returns the loss's derivative for each of groups. They last until the next call.
func (t *Trainer) Gradients(view raster.View, groups []raster.Group, photo *Photo) []raster.Gradient {
	if t.Backend == nil {
		t.Backend = new(raster.Renderer)
	}
	t.drawn.Reshape(view.Camera)
	t.upstream.Reshape(view.Camera)
	for len(t.gradients) < len(groups) {
		t.gradients = append(t.gradients, raster.Gradient{})
	}
	t.Backend.Draw(&t.drawn, view, groups)
	t.loss.differentiate(&t.upstream, &t.drawn, photo, negligible/cmp.Or(t.Negligible, negligible), t.StructureWeight)
	t.Backend.Backward(t.gradients[:len(groups)], &t.drawn, &t.upstream)
	return t.gradients[:len(groups)]
}
