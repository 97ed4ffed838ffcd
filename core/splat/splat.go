// Package splat holds 3D Gaussians in the layout that vector kernels read.
package splat

import (
	"iter"
	"math/bits"
	"unsafe"

	"gswam/core/simd"
)

// BlockSize is the number of splats in a Block.
const BlockSize = simd.LaneGroup

// Splat is one Gaussian, in the frame of the set that holds it.
type Splat struct {
	Mean     [3]float32 // metres
	Rotation [4]float32 // w, x, y, z, of any length
	Scale    [3]float32 // standard deviations along the rotated axes, metres
	Opacity  float32
	Colour   [3]float32 // red, green and blue from 0 to 1
	Velocity [3]float32 // its twist relative to the set, at its mean: metres a second
	// Growth is how fast the uncertainty of its motion blurs it, in its own sizes a second. See Block.CovarianceGrowth.
	Growth float32
}

// Fields is the number of float32 values in a Splat.
const Fields = int(unsafe.Sizeof(Splat{}) / 4)

// Lanes is one field of the splats of a block.
type Lanes = [BlockSize]float32

// Colours is the red, green and blue of the splats of a block.
type Colours struct{ R, G, B Lanes }

// Block holds splats field by field, in the order of Splat. Unused places have no opacity.
type Block struct {
	X, Y, Z                    Lanes
	QuatW, QuatX, QuatY, QuatZ Lanes
	ScaleX, ScaleY, ScaleZ     Lanes
	Opacity                    Lanes
	Colours
	VelocityX, VelocityY, VelocityZ Lanes
	Growth                          Lanes
}

// BlockBytes is the memory that a Block takes.
const BlockBytes = int(unsafe.Sizeof(Block{}))

// Table returns the fields of b as rows.
func (b *Block) Table() *[Fields]Lanes { return (*[Fields]Lanes)(unsafe.Pointer(b)) }

// Values returns the fields of s in order.
func (s *Splat) Values() *[Fields]float32 { return (*[Fields]float32)(unsafe.Pointer(s)) }

// Set is a list of splats. The zero value is empty.
type Set struct {
	Blocks []Block
	Len    int
	// Harmonics, one for each block, make colour depend on the direction of view. Most sets have none.
	Harmonics []Harmonics
}

// NewSet returns an empty set with room for capacity splats.
func NewSet(capacity int) *Set { return &Set{Blocks: make([]Block, 0, simd.Lanes(capacity)/BlockSize)} }

// Bytes returns the memory that s holds.
func (s *Set) Bytes() int {
	return cap(s.Blocks)*BlockBytes + cap(s.Harmonics)*int(unsafe.Sizeof(Harmonics{}))
}

// At returns splat i.
func (s *Set) At(i int) (one Splat) {
	table := s.Blocks[i/BlockSize].Table()
	for field := range Fields {
		one.Values()[field] = table[field][i%BlockSize]
	}
	return one
}

// All yields the splats in order.
func (s *Set) All() iter.Seq[Splat] {
	return func(yield func(Splat) bool) {
		for i := range s.Len {
			if !yield(s.At(i)) {
				return
			}
		}
	}
}

// Append adds one splat.
func (s *Set) Append(one Splat) {
	table, lane := s.grow()
	for field, value := range one.Values() {
		table[field][lane] = value
	}
}

// Select returns some of the splats, without harmonics: lanes has a word for each block, with a bit for each splat to take.
func (s *Set) Select(lanes []uint16) *Set {
	chosen := NewSet(CountLanes(lanes))
	for n, word := range lanes {
		chosen.AppendLanes(&s.Blocks[n], word)
	}
	return chosen
}

// CountLanes returns how many splats Select would take.
func CountLanes(lanes []uint16) (count int) {
	for _, word := range lanes {
		count += bits.OnesCount16(word)
	}
	return count
}

// AppendLanes adds the splats of a block whose bits are set in lanes.
func (s *Set) AppendLanes(from *Block, lanes uint16) {
	if lanes == 1<<BlockSize-1 && s.Len%BlockSize == 0 {
		s.Blocks, s.Len = append(s.Blocks, *from), s.Len+BlockSize
		return
	}
	source := from.Table()
	for lanes != 0 {
		// Neighbours are mostly kept or dropped together, so copy them as runs.
		first := bits.TrailingZeros16(lanes)
		table, lane := s.grow()
		run := min(bits.TrailingZeros16(^(lanes >> first)), BlockSize-lane)
		for field := range Fields {
			if run == 1 {
				table[field][lane] = source[field][first]
			} else {
				copy(table[field][lane:lane+run], source[field][first:])
			}
		}
		s.Len += run - 1
		lanes &^= (1<<run - 1) << first
	}
}

// grow makes room for one more splat and returns its place.
func (s *Set) grow() (table *[Fields]Lanes, lane int) {
	lane = s.Len % BlockSize
	if lane == 0 {
		s.Blocks = append(s.Blocks, Block{})
	}
	s.Len++
	return s.Blocks[len(s.Blocks)-1].Table(), lane
}

// Position returns where the splat in lane i is after elapsedS seconds.
func (b *Block) Position(i int, elapsedS float32) (x, y, z float32) {
	return b.X[i] + elapsedS*b.VelocityX[i], b.Y[i] + elapsedS*b.VelocityY[i], b.Z[i] + elapsedS*b.VelocityZ[i]
}

// MaxCovarianceGrowth bounds Block.CovarianceGrowth, and with it the cost of drawing.
const MaxCovarianceGrowth = 25

// CovarianceGrowth returns by how much the covariance of the splat in lane i has grown after
// elapsedS. Its opacity falls by the same factor, so that its total coverage stays the same.
func (b *Block) CovarianceGrowth(i int, elapsedS float32) float32 {
	grown := b.Growth[i] * elapsedS
	return min(1+grown*grown, MaxCovarianceGrowth)
}

// Facing returns the least rotation, not of length one, that turns the z axis along the ray (x, y, 1).
func Facing(x, y float32) (qw, qx, qy, qz float32) { return 1 + simd.Sqrt(1+x*x+y*y), -y, x, 0 }
