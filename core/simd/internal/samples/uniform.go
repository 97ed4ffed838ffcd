package samples

import "math/bits"

//simd:kernel
func uniformsKernel(d *data, n int) {
	c, s := &d.counts, &d.sets
	a, b, x, y := c[0], c[1], s[0], s[1]
	c[4], c[5], c[6], c[7], c[8] = a+b+3, a-b, a*b, min(a, b), max(a, b)
	c[9], c[10], c[11], c[12], c[13] = a>>1, a<<3, -a, a+1<<40, bits.TrailingZeros64(x&y&(y<<30))
	s[4], s[5], s[6], s[7], s[8] = x&y, x|y, x^y, x&^y, x>>9
	s[9], s[10], s[11], s[12] = x<<(y&127), x<<n, x|0xfedcba9876543210, y+0x8000000000000001

	at := 14
	at, c[at] = at+1, a // the index is the old one
	c[at] = b
}

//simd:kernel
func branchesKernel(d *data, n int) {
	a, b, passed := d.counts[0], d.counts[1], 0
	if a < b {
		passed |= 1
	}
	if a <= b && a != 0 {
		passed |= 2
	}
	if local := 1; a > b {
		local = 4
		passed |= local
	} else if a == b {
		passed |= 8 * local
	} else {
		passed |= 16 * local
	}
	if a >= b {
		passed |= 32
	}
	for set := d.sets[0]; set != 0; set &= set - 1 {
		start := 0
		start += passed // a copy, not another name for passed
		start++
		passed += start & n
		a, b = b, a+start
	}
	d.counts[4], d.counts[5], d.counts[6] = passed, a, b
}
