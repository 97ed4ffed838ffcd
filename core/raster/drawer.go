package raster

// Job is one image to draw.
type Job struct {
	Target *Image
	View   View
	Groups []Group
	// Bins, unless it is nil, says which squares of BinSize pixels are wanted, by rows. The others may be left with anything in them.
	Bins []bool
}

// Drawer is a backend that rasterizes: a Renderer, or a GPU.
type Drawer interface {
	// DrawAll does each job as Renderer.Draw would. A backend may keep a copy
	// of each set, so a set that it has drawn must not be changed.
	DrawAll(jobs ...Job)
}

// Differentiator is a backend that also goes backward, as Renderer does.
type Differentiator interface {
	Draw(target *Image, view View, groups []Group)
	Backward(gradients []Gradient, drawn, upstream *Image)
}

// DrawAll implements Drawer.
func (r *Renderer) DrawAll(jobs ...Job) {
	for _, job := range jobs {
		r.draw(job)
	}
}
