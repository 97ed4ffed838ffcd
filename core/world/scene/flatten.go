package scene

import (
	"iter"
	"math"
	"slices"

	"gswam/core/raster"
	"gswam/core/splat"
)

// Flatten returns the splats that a request draws, in world coordinates at its time, for other renderers, and their number.
//
// Those have one depth order, so the fused splats that would blur the surface are left out, as is the ego body.
// The surface is made more opaque, since a Renderer divides colour by alpha and they do not.
func (s *Snapshot) Flatten(request Request) (splats iter.Seq[splat.Shaded], count int) {
	const maxOpacity = 0.99
	request.Without = append(slices.Clip(request.Without), EgoBodyID)
	surface, fused := s.Groups(request)
	drawn := raster.NewImage(request.Camera)
	new(raster.Renderer).Draw(drawn, RasterView(request.Camera), surface)
	var all []splat.Shaded
	for n, group := range slices.Concat(surface, fused) {
		for i := range group.Splats.Len {
			one := group.Splats.ShadedAt(i).Placed(group.CameraFromSet, group.ElapsedS)
			if n < len(surface) {
				one.Opacity = min(1-float32(math.Pow(float64(1-one.Opacity), 4)), maxOpacity)
			} else if request.onOrBefore(drawn, &one.Splat) {
				continue
			}
			all = append(all, one.Placed(request.WorldFromCamera, 0))
		}
	}
	return slices.Values(all), len(all)
}

// onOrBefore reports whether a splat, in the camera's frame, is in view and not clearly behind what was drawn there.
func (request *Request) onOrBefore(drawn *raster.Image, s *splat.Splat) bool {
	const behind = 1.2
	c := request.Camera
	u, v := c.Project(s.Centre())
	if inView := s.Mean[2] > 0 && u >= 0 && v >= 0 && u < float64(c.Width) && v < float64(c.Height); !inView {
		return false
	}
	alpha := drawn.Alpha.At(int(u), int(v))
	return alpha > bareAlpha && s.Mean[2]*alpha < behind*drawn.DepthM.At(int(u), int(v))
}
