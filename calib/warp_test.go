package calib

import (
	"math"
	"math/rand/v2"
	"testing"

	"gswam/core/geom"
	"gswam/core/img"
)

// The expected pixels are those of OpenCV's projectPoints and fisheye.projectPoints.
func TestLensModels(t *testing.T) {
	for _, c := range []struct {
		model string
		d     []float64
		u, v  float64
	}{
		{PlumbBob, []float64{-0.3, 0.1, 0.01, -0.02, 0.05}, 494.385040, 132.474400},
		{RationalPolynomial, []float64{-0.3, 0.1, 0.01, -0.02, 0.05, 0.2, -0.1, 0.03}, 484.453056, 138.582570},
		{Equidistant, []float64{-0.3, 0.1, 0.01, -0.02}, 487.352939, 137.077943},
	} {
		camera, err := Matrices{Model: c.model, D: c.d, K: [9]float64{400, 0, 320, 0, 410, 240, 0, 0, 1}}.Camera()
		if u, v := camera.Project(geom.V(1, -0.6, 2)); err != nil || math.Hypot(u-c.u, v-c.v) > 1e-5 {
			t.Errorf("%s: (%f, %f), %v; want (%f, %f)", c.model, u, v, err, c.u, c.v)
		}
	}
}

func TestRectifiedPairsSeeAPointOnOneRowAtItsDisparity(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		small := func() float64 { return 0.1 * (random.Float64() - 0.5) }
		leftFromRight := geom.Pose{R: geom.Euler(small(), small(), small()), T: geom.V(0.4, small(), small())}
		left, right, err := RectifyPair(randomCamera(seed), randomCamera(seed+100), leftFromRight)
		if err != nil {
			t.Fatal(err)
		}
		point := geom.V(20*small(), 20*small(), 5)
		ul, vl := left.Rectified.Project(left.RectifiedFromRaw.Apply(point))
		ur, vr := right.Rectified.Project(right.RectifiedFromRaw.Apply(leftFromRight.Inverse().Apply(point)))
		found := left.RectifiedFromRaw.T().Apply(geom.Rig{Camera: left.Rectified, BaselineM: right.OffsetM}.Point(ul, vl, ul-ur))
		if math.Abs(vl-vr) > 1e-9 || found.Sub(point).Norm() > 1e-9 {
			t.Errorf("seed %d: rows %v and %v; %v was found at %v", seed, vl, vr, point, found)
		}
	}
}

// A raw image whose red and green are its own coordinates shows where each pixel of the view came from.
func TestWarpSamplesWhereTheLensProjects(t *testing.T) {
	raw := img.NewRGB(160, 120)
	for i := range 160 * 120 {
		raw.Pix[3*i], raw.Pix[3*i+1], raw.Pix[3*i+2] = uint8(i%160), uint8(i/160), uint8(255*((i+i/160)%2))
	}
	for seed := range uint64(20) {
		camera := randomCamera(seed)
		view, err := CommonView(camera)
		if err != nil {
			t.Fatal(err)
		}
		shrunk := seed%2 == 1
		if shrunk {
			view = view.Resized(view.Width*2/7, view.Height*2/7)
		}
		out := NewWarp(camera, view).Apply(raw)
		for i := range view.Width * view.Height {
			u, v := camera.Project(view.Ray(float64(i%view.Width), float64(i/view.Width)))
			pixel := out.Pix[3*i:]
			if max(math.Abs(float64(pixel[0])-u), math.Abs(float64(pixel[1])-v)) > 1.1 {
				t.Fatalf("seed %d: pixel %d came from (%d, %d), want (%.1f, %.1f)", seed, i, pixel[0], pixel[1], u, v)
			}
			if shrunk && math.Abs(float64(pixel[2])-127.5) > 15 {
				t.Fatalf("seed %d: a one-pixel chequer aliased to %d", seed, pixel[2])
			}
		}
	}
}

func BenchmarkWarp(b *testing.B) {
	for name, c := range map[string][4]int{"rectify-752x480": {752, 480, 752, 480}, "rectify-and-shrink-4K": {3840, 2160, 1032, 580}} {
		camera := randomCamera(1).Resized(c[0], c[1])
		warp, raw := NewWarp(camera, camera.Rectified.Resized(c[2], c[3])), img.NewRGB(c[0], c[1])
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				warp.Apply(raw)
			}
		})
	}
}
