package samples

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gswam/core/simd"
	"gswam/core/simd/simdtest"
)

// refill gives d inputs that often tie. Its floats are small multiples of a quarter, so that
// products are exact whether or not they are fused with sums, and results must match exactly.
func (d *data) refill(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	quarter := func() float32 { return float32(random.IntN(33)-16) / 4 }
	word := func() uint32 { return uint32(int32(random.Uint32()) >> random.IntN(32)) }
	for row := range rows {
		for i := range width {
			d.floats[row][i], d.ints[row][i], d.words[row][i], d.bytes[row][i] = quarter(), int32(word()), word(), uint8(random.Uint32())
		}
		d.counts[row], d.sets[row], d.triples[row%4][row%3] = random.IntN(7)-3, random.Uint64(), random.Int()
	}
	d.slice = make([]float32, 3*width)
	for i := range d.slice {
		d.slice[i] = quarter()
	}
	d.linear, d.level = &linear{quarter(), quarter()}, quarter()
}

func sameRows[T comparable](t *testing.T, table string, got, want []T) {
	t.Helper()
	for row := range want {
		if got[row] != want[row] {
			t.Fatalf("%s[%d] is\n%v, but in plain Go\n%v", table, row, got[row], want[row])
		}
	}
}

func TestKernelsMatchTheirPlainForms(t *testing.T) {
	got, want := new(data), new(data)
	for i := range got.distant {
		got.distant[i] = float32(i % 1021)
	}
	want.distant = got.distant
	for name, kernel := range map[string]func(*data, int){
		"floats": floats, "integers": integers, "conversions": conversions, "memory": memory, "lane ifs": laneIfs,
		"offsets": offsets, "loops": loops, "uniforms": uniforms, "branches": branches, "spills": spills,
		"bytes": func(d *data, n int) { bytes(d, n, d.bytes[3][0]) },
		"parameters": func(d *data, _ int) {
			parameters(d.floats[4][:], d.bytes[0][0], d.level, d.ints[0][0], d.words[0][0], d.sets[0])
		},
	} {
		t.Run(name, func(t *testing.T) {
			simdtest.EachLevel(t, func(t *testing.T) {
				level := simd.Active
				for seed := range uint64(40) {
					want.refill(seed)
					got.refill(seed)
					simd.Active = simd.Plain
					kernel(want, width)
					simd.Active = level
					kernel(got, width)
					sameRows(t, "floats", got.floats[:], want.floats[:])
					sameRows(t, "ints", got.ints[:], want.ints[:])
					sameRows(t, "words", got.words[:], want.words[:])
					sameRows(t, "bytes", got.bytes[:], want.bytes[:])
					sameRows(t, "counts", got.counts[:], want.counts[:])
					sameRows(t, "sets", got.sets[:], want.sets[:])
					sameRows(t, "strayed", got.strayed[:], want.strayed[:])
				}
			})
		})
	}
	sameRows(t, "distant", got.distant[:], want.distant[:])
}

// worstError returns the greatest error of kernel over inputs spread evenly from at(0) to at(1).
func worstError(kernel func([]float32, int), at func(share float64) float64, errorOf func(x, y float64) float64) (worst float64) {
	x := make([]float32, 1<<17)
	for i := range x {
		x[i] = float32(at(float64(i) / float64(len(x)-1)))
	}
	y := slices.Clone(x)
	kernel(y, len(y))
	for i := range x {
		worst = max(worst, math.Abs(errorOf(float64(x[i]), float64(y[i]))))
	}
	return worst
}

func TestExp2AndLog2AreAsAccurateAsStated(t *testing.T) {
	exponent := func(share float64) float64 { return -126 + 253*share }
	simdtest.EachLevel(t, func(t *testing.T) {
		if worst := worstError(exp2, exponent, func(x, y float64) float64 { return y/math.Exp2(x) - 1 }); !(worst <= 4e-6) {
			t.Errorf("Exp2 is off by %.2g relative", worst)
		}
		power := func(share float64) float64 { return math.Exp2(exponent(share)) }
		if worst := worstError(log2, power, func(x, y float64) float64 { return y - math.Log2(x) }); !(worst <= 1e-5) {
			t.Errorf("Log2 is off by %.2g", worst)
		}
	})
}
