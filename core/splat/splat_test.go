package splat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gswam/core/geom"
	"gswam/core/simd/simdtest"
	"gswam/core/splat"
)

func TestSelectTakesTheChosenSplatsInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, share := range []float64{0, 0.1, 0.5, 0.95, 1} {
		set := splat.RandomStreet(geom.Camera{Width: 64, Height: 64, Fx: 50, Fy: 50}, 1+random.IntN(300), 1)
		lanes, want := make([]uint16, len(set.Blocks)), []splat.Splat(nil)
		for i := range set.Len {
			if random.Float64() < share {
				lanes[i/splat.BlockSize] |= 1 << (i % splat.BlockSize)
				want = append(want, set.At(i))
			}
		}
		if got := slices.Collect(set.Select(lanes).All()); !slices.Equal(got, want) {
			t.Errorf("choosing %.0f%% gives %d splats that are not the %d chosen", 100*share, len(got), len(want))
		}
	}
}

// The basis is checked by what defines it, which catches any wrong constant or polynomial.
func TestHarmonicsAreOrthonormal(t *testing.T) {
	const directions, lift = 4096, 2
	sphere := new(splat.Set)
	for i := range directions {
		z, around := (2*float64(i)+1)/directions-1, float64(i)*math.Pi*(3-math.Sqrt(5))
		r := math.Sqrt(1 - z*z)
		sphere.Append(splat.Splat{Mean: [3]float32{float32(r * math.Cos(around)), float32(r * math.Sin(around)), float32(z)}, Colour: [3]float32{0, lift, 0}})
	}
	simdtest.EachLevel(t, func(t *testing.T) {
		var basis [splat.HarmonicTerms][]splat.Colours
		for term := range basis {
			harmonics := make([]splat.Harmonics, len(sphere.Blocks))
			for i := range directions {
				harmonics[i/splat.BlockSize][term].G[i%splat.BlockSize] = 1
			}
			basis[term] = make([]splat.Colours, len(harmonics))
			splat.Shade(basis[term], sphere.Blocks, harmonics, len(harmonics), new([3]float32), 0)
		}
		value := func(term, i int) float64 { return float64(basis[term][i/splat.BlockSize].G[i%splat.BlockSize]) - lift }
		for a := range basis {
			for b := range a + 1 {
				product := 0.0
				if a == b {
					product = -1
				}
				for i := range directions {
					product += value(a, i) * value(b, i) * 4 * math.Pi / directions
				}
				if math.Abs(product) > 2e-3 {
					t.Errorf("the product of terms %d and %d is off by %.4f", a, b, product)
				}
			}
		}
	})
}
