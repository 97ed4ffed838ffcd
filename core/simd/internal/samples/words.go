package samples

import (
	"math"
	"math/bits"

	"gswam/core/simd"
)

//simd:kernel
func floatsKernel(d *data, n int) {
	f := &d.floats
	for i := range simd.Lanes(n) {
		a, b, c := f[0][i], f[1][i], f[2][i]
		f[4][i], f[5][i], f[6][i], f[7][i] = a+b, a-b, a*b, a/(simd.Abs(b)+1)
		f[8][i], f[9][i], f[10][i], f[11][i] = min(a, b, c), max(a, b), simd.Sqrt(simd.Abs(a)), simd.Floor(a)
		f[12][i], f[13][i], f[14][i], f[15][i] = a*b+c, c-a*b, -a, simd.CopySign(a, b)
		f[16][i], f[17][i] = simd.Clamp(simd.Sqrt(a), 0.5, 1.5), simd.Lerp(a, b, c) // half of the roots are NaN
		c++
		f[18][i], d.ints[4][i] = c, flags(a < b, a <= b, a == b, a != b, a >= b, a > b)
	}
}

func flags(a, b, c, d, e, f bool) int32 {
	return flag(a) | flag(b)<<1 | flag(c)<<2 | flag(d)<<3 | flag(e)<<4 | flag(f)<<5
}

func flag(set bool) int32 { return simd.Pick[int32](set, 1, 0) }

//simd:kernel
func integersKernel(d *data, n int) {
	const noBits = 0
	s, u := &d.ints, &d.words
	for i := range simd.Lanes(n) {
		a, b, x, y := s[0][i], s[1][i], u[0][i], u[1][i]
		s[4][i], s[5][i], s[6][i], s[7][i], s[8][i] = a+b, a-b, a*b, min(a, b), max(a, b)
		s[9][i], s[10][i], s[11][i], s[12][i], s[13][i] = a<<5, a>>1, a>>31, a>>noBits, -a
		s[14][i] = flags(a < b, a <= b, a == b, x != y, a >= b, a > b)
		u[4][i], u[5][i], u[6][i], u[7][i], u[8][i] = x&y, x|y, x^y, x&^y, x*y+x-0xfedcba98
		u[9][i], u[10][i], u[11][i], u[12][i] = min(x, y), max(x, y), x<<31, x>>7
	}
}

//simd:kernel
func conversionsKernel(d *data, n int) {
	for i := range simd.Lanes(n) {
		f, s, b := d.floats[0][i], d.ints[0][i], d.bytes[0][i]
		d.floats[4][i], d.floats[5][i], d.floats[6][i] = float32(s), float32(b), float32(i+n-3)
		d.floats[7][i], d.floats[8][i] = float32(d.counts[0]<<40), math.Float32frombits(math.Float32bits(f)^1)
		d.ints[4][i], d.ints[5][i], d.ints[6][i] = int32(f), int32(d.bytes[1][2]), int32(d.counts[1])
		d.bytes[4][i], d.strayed[i], d.words[4][i] = uint8(s), uint8(bits.OnesCount8(b)), uint32(uint8(i+200))
	}
}

// One parameter has the name of a register.
//
//simd:kernel
func parametersKernel(out []float32, b uint8, g float32, s int32, u uint32, set uint64) {
	for i := range simd.Lanes(simd.LaneGroup) {
		out[i] = g + float32(int32(b)+s+int32(u>>28)+int32(set>>60))
	}
}

//simd:kernel
func memoryKernel(d *data, n int) {
	const far = len(d.distant) - width
	rest := d.slice[5:]
	for i := range simd.Lanes(n) {
		s, here := d.ints[0][i]&(width-1), &d.floats[1][i]
		d.floats[4][i], d.ints[4][i], d.words[4][i] = rest[s], d.ints[1][d.words[0][i]>>25], simd.Word(d.bytes[0][:], s>>1)
		d.floats[5][i], d.floats[6][i] = d.slice[d.bytes[0][i]]+*here, d.slice[n+i-127]+d.slice[i+n-d.counts[3]]
		d.distant[far+i], d.distant[70001+i] = d.distant[far-1]+d.floats[0][i], d.floats[d.counts[0]&3][i]
		even, odd := simd.Pair(d.distant[3:], i+1)
		simd.SetPair(d.distant[5000:], i+n, odd, even+*here)
		d.floats[7][i] = simd.Pick(d.above(*here), d.apply(*here), d.bias)
		d.ints[5][i] = int32(d.triples[d.counts[1]&3][d.counts[2]&1] + int(d.words[0][n-1]))
	}
}

// offsetsKernel reads at constant distances of every magnitude, either way, aligned and not.
//
//simd:kernel
func offsetsKernel(d *data, n int) {
	for i := range simd.Lanes(n) {
		around, back, sum := d.distant[d.counts[0]+n:], n<<13, float32(0)
		for k := range 7 {
			away := 1 << (3 * k)
			sum += around[i+away] + around[i+back-away] - around[i+4*away+1]
		}
		d.floats[4][i] = sum
	}
}

//simd:kernel
func laneIfsKernel(d *data, n int) {
	for i := range simd.Lanes(n) {
		a, b, c := d.floats[0][i], d.floats[1][i], d.ints[0][i]
		if sum := a + b; a < b {
			a, b = b, a
			if inner := a - 1; !(inner > 0) || c < 0 {
				inner *= 2
				b = inner
			} else {
				c++
			}
		} else if a > 0 && b < 0 {
			for range n >> 5 {
				a += sum
			}
		} else {
			c--
		}
		low, high, swapped := ordered(a, b)
		d.floats[4][i], d.floats[5][i], d.ints[4][i] = low, high, c+flag(swapped)
	}
}

func ordered(a, b float32) (low, high float32, swapped bool) {
	if a > 0 {
		low = a
	}
	high = b
	if low > high {
		low, high = high, low
	}
	if a*b > 0 {
		high++
	}
	low, high = min(low, high), max(low, high)
	return
}

//simd:kernel
func loopsKernel(d *data, n int) {
	for i := range simd.Lanes(n) {
		var total float32
		previous, current, rising, at := d.ints[0][i], d.ints[1][i], d.floats[0][i] > 0, i
		for row := range n >> 4 {
			previous, current = current, previous+current
			rising = rising && current > previous
			for column := range 3 {
				if column == 1 {
					total += float32(row + column)
				}
			}
			total += d.slice[at]
			at += 3
		}
		for left := d.ints[2][i] & 7; simd.Any(left > 0); left = max(left-1, 0) {
			total += float32(left)
		}
		if simd.Any(total > 60) && n > 0 {
			total = min(total, 60)
		}
		d.ints[4][i], d.ints[5][i], d.floats[4][i] = previous, current+flag(rising), total
	}
	for row := range 3 {
		highest := float32(-100)
		for i := range simd.Lanes(n) {
			highest = max(highest, d.floats[row][i]+d.floats[row+1][i])
		}
		if simd.Any(highest > 7) {
			d.counts[4+row] = row
		}
	}
}
