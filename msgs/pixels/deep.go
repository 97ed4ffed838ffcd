package pixels

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"gswam/internal/parallel"
)

// Decoder decodes the images of one camera or pair, in order. It reduces 16-bit samples to eight.
//
// Sensors of 10 to 14 bits often leave the top of a sample empty, and nothing in the message says so: a Decoder keeps
// the top eight of the bits that it has ever seen in use. A thermal camera's whole scene lies in a narrow band far
// from zero. Where the first image with any contrast is like that, the Decoder stretches the band instead, and follows it.
type Decoder struct {
	usedBits        uint16
	judged, thermal bool
	low, high       float64 // the band
}

func (d *Decoder) narrow(in plane, samples int, bigEndian, grey bool) plane {
	sample := func(x, y int) uint16 {
		value := binary.LittleEndian.Uint16(in.data[y*in.step+2*x:])
		if bigEndian {
			return bits.ReverseBytes16(value)
		}
		return value
	}
	for y := 0; y < in.height && bits.Len16(d.usedBits) < 16; y++ {
		for x := range samples {
			d.usedBits |= sample(x, y)
		}
	}
	if grey && (d.thermal || !d.judged) {
		const mostSamples = 4096
		var some []uint16
		for i := 0; i < samples*in.height; i += samples*in.height/mostSamples | 1 {
			some = append(some, sample(i%samples, i/samples))
		}
		slices.Sort(some)
		d.follow(float64(some[len(some)/200]), float64(some[len(some)-1-len(some)/200]))
	}
	offset, gain := 0, 1<<16>>max(0, bits.Len16(d.usedBits)-8)
	if d.thermal {
		offset, gain = int(d.low), int(255<<16/(d.high-d.low))
	}
	out := plane{make([]byte, samples*in.height), samples, in.height}
	parallel.Rows(in.height, func(y int) {
		for x := range samples {
			out.data[y*samples+x] = uint8(min(max((int(sample(x, y))-offset)*gain>>16, 0), 255))
		}
	})
	return out
}

// follow moves the band towards one image's. It moves slowly, so that it reads as a change of exposure, unless the scene has left it.
func (d *Decoder) follow(low, high float64) {
	const leastSpan, rate = 64, 0.05 // a span of noise alone is not stretched over the whole range
	if !d.judged {
		if d.judged = high > low; d.judged {
			d.thermal = low > high-low
		}
	}
	margin := max(0, leastSpan-(high-low)) / 2
	low, high = low-margin, high+margin
	if middle := (low + high) / 2; middle <= d.low || middle >= d.high {
		d.low, d.high = low, high
	}
	d.low, d.high = d.low+rate*(low-d.low), d.high+rate*(high-d.high)
}
