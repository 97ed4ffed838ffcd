package raster_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/splat"
	"gswam/cuda/cudatest"
)

// linearLoss is a random weighted sum of every output of every pixel.
type linearLoss struct {
	view    raster.View
	weights *raster.Image
}

func newLinearLoss(view raster.View, random *rand.Rand) linearLoss {
	w := raster.NewImage(view.Camera)
	for _, plane := range [][]float32{w.R.Pix, w.G.Pix, w.B.Pix, w.DepthM.Pix, w.Alpha.Pix} {
		for i := range plane {
			plane[i] = float32(random.NormFloat64())
		}
	}
	return linearLoss{view, w}
}

func (l linearLoss) of(groups []raster.Group) (loss float64) {
	for i, p := range drawReference(l.view, groups) {
		x, y, w := i%l.view.Width, i/l.view.Width, l.weights
		loss += p.colour.Dot(vec([3]float32{w.R.At(x, y), w.G.At(x, y), w.B.At(x, y)})) +
			p.depthM*float64(w.DepthM.At(x, y)) + (1-p.transmittance)*float64(w.Alpha.At(x, y))
	}
	return loss
}

// slope returns the loss's derivative for what nudge changes, which returns the change that it really made.
// A pixel that crosses the least alpha makes the loss jump, so it takes the median of three small steps.
func (l linearLoss) slope(groups []raster.Group, nudge func(by float64) float64) float64 {
	var slopes [3]float64
	for i := range slopes {
		from := nudge(float64(i-1) * 2e-6)
		before := l.of(groups)
		to := nudge(float64(i) * 2e-6)
		slopes[i] = (l.of(groups) - before) / (to - from)
	}
	nudge(0)
	return max(min(slopes[0], slopes[1]), min(max(slopes[0], slopes[1]), slopes[2]))
}

func TestBackwardMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	normal := func(sigma float32) float32 { return sigma * float32(random.NormFloat64()) }
	set := new(splat.Set)
	for range 19 {
		set.Append(splat.Splat{
			Mean: [3]float32{normal(1.2), normal(0.7), normal(0.4)}, Velocity: [3]float32{normal(1), normal(1), normal(1)},
			Rotation: [4]float32{normal(1), normal(1), normal(1), normal(1)},
			Scale:    [3]float32{0.1 + random.Float32()/2, 0.1 + random.Float32()/3, 0.05 + random.Float32()/9},
			Growth:   max(normal(3), 0),
			Opacity:  0.2 + random.Float32()*0.8, Colour: [3]float32{random.Float32(), random.Float32(), random.Float32()},
		})
	}
	pose := geom.Pose{R: geom.Euler(0.3, 0.2, 0.1), T: geom.V(0, 0, 2.5)}
	groups := []raster.Group{{Splats: splat.RandomStreet(smallCamera, 40, 1), CameraFromSet: geom.Identity()}, {Splats: set, CameraFromSet: pose, ElapsedS: 0.2}}
	view := raster.NewView(geom.Camera{Width: 45, Height: 35, Fx: 40, Fy: 36, Cx: 21, Cy: 18})
	view.AlphaCap = 0.9
	loss := newLinearLoss(view, random)

	var want [splat.Fields + 1][]float64  // by field, then the pose
	for field := range splat.Fields - 1 { // all but growth
		for i := range set.Len {
			value := &set.Blocks[i/splat.BlockSize].Table()[field][i%splat.BlockSize]
			start := *value
			want[field] = append(want[field], loss.slope(groups, func(by float64) float64 { *value = start + float32(by); return float64(*value) }))
		}
	}
	for axis := range 6 {
		want[splat.Fields] = append(want[splat.Fields], loss.slope(groups, func(by float64) float64 {
			var t [6]float64
			t[axis] = by
			groups[1].CameraFromSet = pose.Mul(geom.Twist{Linear: geom.V(t[0], t[1], t[2]), Angular: geom.V(t[3], t[4], t[5])}.Exp())
			return by
		}))
	}

	cudatest.EachRenderer(t, func(t *testing.T, renderer raster.Differentiator) {
		drawn, gradients := raster.NewImage(view.Camera), make([]raster.Gradient, len(groups))
		renderer.Draw(drawn, view, groups)
		renderer.Backward(gradients, drawn, loss.weights)
		g := gradients[1]
		poseSlopes := [2][3]float64{g.Pose.Linear.Array(), g.Pose.Angular.Array()}
		for field, slopes := range want {
			var miss, size float64
			for i, slope := range slopes {
				var got float64
				if field < splat.Fields {
					got = float64(g.Blocks[i/splat.BlockSize].Table()[field][i%splat.BlockSize])
				} else {
					got = poseSlopes[i/3][i%3]
				}
				miss, size = math.Hypot(miss, got-slope), math.Hypot(size, slope)
			}
			if !(miss <= 1e-3*size) {
				t.Errorf("field %d: the gradient is off by %g of %g", field, miss, size)
			}
		}
	})
}

func BenchmarkBackward(b *testing.B) {
	view := raster.NewView(kittiCamera)
	groups := []raster.Group{{Splats: splat.RandomStreet(kittiCamera, 500_000, 1), CameraFromSet: geom.Identity()}}
	drawn, renderer, gradients := raster.NewImage(kittiCamera), new(raster.Renderer), make([]raster.Gradient, 1)
	upstream := newLinearLoss(view, rand.New(rand.NewPCG(1, 1))).weights
	renderer.Draw(drawn, view, groups)
	for b.Loop() {
		renderer.Backward(gradients, drawn, upstream)
	}
}
