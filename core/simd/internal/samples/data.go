// Package samples holds kernels that exist to test the generator. Between them they use
// every operation of every target, and every construct that the generator accepts.
package samples

const (
	width = 128 // of a row, a whole number of the widest vectors
	rows  = 24
)

// data is what every sample reads and writes. The first rows of each table are inputs.
type data struct {
	floats  [rows][width]float32
	ints    [rows][width]int32
	words   [rows][width]uint32
	bytes   [rows][width]uint8
	counts  [rows]int
	sets    [rows]uint64
	distant [1<<22 + width]float32 // its far end is beyond any offset that an arm64 instruction holds
	_       [3]uint8
	strayed [width]uint8 // not aligned
	triples [4][3]int
	slice   []float32
	*linear
	constant
}

type linear struct{ gain, bias float32 }

func (l *linear) apply(x float32) float32 { return l.gain*x + l.bias }

type constant struct{ level float32 }

func (c *constant) above(x float32) bool { return x > c.level }
