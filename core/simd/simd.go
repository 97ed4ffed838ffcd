// Package simd lets a kernel be written once, as plain Go, and run on vector units.
//
// A function named fooKernel and marked //simd:kernel is ordinary Go, and is
// itself the fallback. The generator in ./gen compiles it to AVX-512, AVX2 and
// NEON, and writes a function foo that calls the best of them. In a kernel:
//
//   - int and uint64 values are the same in every lane: counters, offsets, bit sets.
//   - float32, int32, uint32, uint8 and bool values differ from lane to lane.
//   - A loop over Lanes or Bytes takes a vector of iterations at once. They must be independent.
//   - An index that includes that loop's counter reads or writes a vector; an
//     int32 index gathers; any other index reads one value into every lane.
//   - An if on lane values runs both branches, and may only assign variables.
//   - Called functions are inlined; they return in their last statement only.
//
// The vector forms check no bounds. Tests run the plain form too, which does.
// docs/kernels.md has the rest.
package simd

import (
	"encoding/binary"
	"math"
)

const (
	// LaneGroup is the number of 32-bit lanes in the widest vector.
	LaneGroup = 16
	// ByteGroup is the number of bytes in the widest vector.
	ByteGroup = 64
)

// Lanes rounds n up to whole vectors. Ranging over it makes a loop of 32-bit lanes.
func Lanes(n int) int { return (n + LaneGroup - 1) &^ (LaneGroup - 1) }

// Bytes rounds n up to whole vectors. Ranging over it makes a loop of 8-bit lanes.
func Bytes(n int) int { return (n + ByteGroup - 1) &^ (ByteGroup - 1) }

// Any reports whether condition holds in some lane. It may guard only work that
// changes nothing in the lanes where condition is false.
func Any(condition bool) bool { return condition }

// Sqrt returns the square root of x.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Floor returns the greatest whole number that is at most x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// AddSat returns a + b, or 255 if that is less.
func AddSat(a, b uint8) uint8 { return uint8(min(uint(a)+uint(b), math.MaxUint8)) }

// SubSat returns a - b, or 0 if that is more.
func SubSat(a, b uint8) uint8 { return a - min(a, b) }

// Word returns the four bytes that start at offset, the first in the lowest bits.
func Word(bytes []uint8, offset int32) uint32 { return binary.LittleEndian.Uint32(bytes[offset:]) }

// Pair returns the two numbers of pair i of list, where i includes the lane counter. It costs far less than two gathers.
func Pair(list []float32, i int) (even, odd float32) { return list[2*i], list[2*i+1] }

// SetPair is the inverse of Pair.
func SetPair(list []float32, i int, even, odd float32) { list[2*i], list[2*i+1] = even, odd }
