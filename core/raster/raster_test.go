package raster_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/raster"
	"gswam/core/simd"
	"gswam/core/splat"
	"gswam/cuda/cudatest"
)

var (
	smallCamera = geom.Camera{Width: 203, Height: 77, Fx: 130, Fy: 125, Cx: 99.2, Cy: 35.7}
	kittiCamera = geom.Camera{Width: 1242, Height: 375, Fx: 721.5, Fy: 721.5, Cx: 609.6, Cy: 172.9}
)

// mixedScene has a street, and a moving group with huge, opaque and off-screen splats.
func mixedScene() []raster.Group {
	random, movers := rand.New(rand.NewPCG(1, 2)), new(splat.Set)
	normal := func(sigma float32) float32 { return sigma * float32(random.NormFloat64()) }
	for range 301 {
		movers.Append(splat.Splat{
			Mean: [3]float32{normal(4), normal(2), normal(3)}, Velocity: [3]float32{normal(1), normal(1), normal(1)},
			Rotation: [4]float32{normal(1), normal(1), normal(1), normal(1)},
			Scale:    [3]float32{random.Float32() / 2, random.Float32() / 5, random.Float32() / 20},
			Growth:   max(normal(5), 0),
			Opacity:  min(1, 1.5*random.Float32()), Colour: [3]float32{random.Float32(), random.Float32(), random.Float32()},
		})
	}
	return []raster.Group{
		{Splats: splat.RandomStreet(smallCamera, 20000, 3), CameraFromSet: geom.Pose{R: geom.Euler(0.02, 0.1, 0), T: geom.V(0.3, 0, -1)}},
		{Splats: new(splat.Set), CameraFromSet: geom.Identity()},
		{Splats: movers, CameraFromSet: geom.Pose{R: geom.Euler(1, 2, 3), T: geom.V(0, 0, 9)}, ElapsedS: 0.4, Owner: raster.MaxOwner},
	}
}

func draw(renderer raster.Differentiator, view raster.View, groups []raster.Group) *raster.Image {
	target := raster.NewImage(view.Camera)
	renderer.Draw(target, view, groups)
	return target
}

func TestMatchesReference(t *testing.T) {
	groups, sharp := mixedScene(), raster.NewView(smallCamera)
	sharp.LowPassPx2, sharp.AlphaCap, sharp.NearM = 0.05, 0.99, 5
	for _, view := range []raster.View{raster.NewView(smallCamera), sharp} {
		want := drawReference(view, groups)
		cudatest.EachRenderer(t, func(t *testing.T, renderer raster.Differentiator) {
			got := draw(renderer, view, groups)
			var colour, alpha, depth, wrongOwners float64
			for i, w := range want {
				x, y := i%view.Width, i/view.Width
				miss := vec([3]float32{got.R.At(x, y), got.G.At(x, y), got.B.At(x, y)}).Sub(w.colour)
				colour += miss.Dot(miss) / 3
				alpha += math.Pow(float64(got.Alpha.At(x, y))-(1-w.transmittance), 2)
				depth += math.Pow((float64(got.DepthM.At(x, y))-w.depthM)/max(w.depthM, 1), 2)
				if got.Owner.At(x, y) != w.owner {
					wrongOwners++
				}
			}
			for name, squared := range map[string]float64{"colour": colour, "alpha": alpha, "depth": depth} {
				db := -10 * math.Log10(squared/float64(len(want)))
				if t.Logf("%s: %.1f dB", name, db); !(db >= 60) {
					t.Errorf("%s is within %.1f dB of the reference, want 60", name, db)
				}
			}
			if share := wrongOwners / float64(len(want)); share > 0.001 {
				t.Errorf("%.2f%% of pixels have the wrong owner", 100*share)
			}
		})
	}
}

func TestSameOnAnyNumberOfCores(t *testing.T) {
	groups, view := mixedScene(), raster.NewView(smallCamera)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := draw(new(raster.Renderer), view, groups)
	runtime.GOMAXPROCS(5)
	if !slices.Equal(one.R.Packed(), draw(new(raster.Renderer), view, groups).R.Packed()) {
		t.Error("one core and five draw different images")
	}
}

func TestEqualDepthsBlendInOrder(t *testing.T) {
	set := new(splat.Set)
	for i := range 100 {
		set.Append(splat.Splat{
			Mean: [3]float32{0, 0, 2}, Rotation: [4]float32{1}, Scale: [3]float32{5, 5, 5}, Opacity: 1, Colour: [3]float32{1 / float32(1+i)},
		})
	}
	cudatest.EachRenderer(t, func(t *testing.T, renderer raster.Differentiator) {
		got := draw(renderer, raster.NewView(smallCamera), []raster.Group{{Splats: set, CameraFromSet: geom.Identity()}})
		if red := got.R.At(99, 36); red < 0.99 {
			t.Errorf("red is %v, want that of the first splat", red)
		}
	})
}

func TestBrokenSplatsAreNotDrawn(t *testing.T) {
	sound := splat.Splat{Mean: [3]float32{0, 0, 2}, Rotation: [4]float32{1}, Scale: [3]float32{1, 1, 1}, Opacity: 1}
	set := new(splat.Set)
	for field := range 10 { // mean, rotation and scale
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			broken := sound
			broken.Values()[field] = float32(bad)
			set.Append(broken)
		}
	}
	cudatest.EachRenderer(t, func(t *testing.T, renderer raster.Differentiator) {
		got := draw(renderer, raster.NewView(smallCamera), []raster.Group{{Splats: set, CameraFromSet: geom.Identity()}})
		if slices.ContainsFunc(got.Alpha.Packed(), func(alpha float32) bool { return alpha != 0 }) {
			t.Error("a splat without finite geometry was drawn")
		}
	})
}

// The benchmark's scene must stay as heavy as a real street: about 43 splats blended a pixel.
func TestRandomStreetLoad(t *testing.T) {
	camera := kittiCamera.Resized(kittiCamera.Width/5, kittiCamera.Height/5)
	blends := 0
	pixels := drawReference(raster.NewView(camera), []raster.Group{{Splats: splat.RandomStreet(camera, 500_000/25, 1), CameraFromSet: geom.Identity()}})
	for _, p := range pixels {
		blends += p.blends
	}
	if mean := float64(blends) / float64(len(pixels)); mean < 43 || mean > 50 {
		t.Errorf("%.1f splats are blended a pixel, want 43 to 50", mean)
	}
}

func BenchmarkDraw(b *testing.B) {
	groups := []raster.Group{{Splats: splat.RandomStreet(kittiCamera, 500_000, 1), CameraFromSet: geom.Identity()}}
	target, renderer := raster.NewImage(kittiCamera), new(raster.Renderer)
	defer func(best simd.Level) { simd.Active = best }(simd.Active)
	for _, simd.Active = range simd.Supported() {
		b.Run(simd.Active.String(), func(b *testing.B) {
			for b.Loop() {
				renderer.Draw(target, raster.NewView(kittiCamera), groups)
			}
		})
	}
}
