package img

import "gswam/core/simd"

// Margin is how many cells surround a Grid on every side. Kernels may read that
// far beyond the image, and overwrite the right margin with their last vector.
const Margin = simd.LaneGroup

// Grid is a one-channel image with margins. Grids of one size share their
// indexing, so a kernel takes one index for all of them.
type Grid[T float32 | int32 | uint32] struct {
	Width, Height, Stride int
	Pix                   []T
}

// Plane is a Grid of real numbers.
type Plane = Grid[float32]

// StrideOf returns the Stride of grids of a width.
func StrideOf(width int) int { return simd.Lanes(width) + 2*Margin }

// NewGrid returns a grid of zeros.
func NewGrid[T float32 | int32 | uint32](width, height int) *Grid[T] {
	stride := StrideOf(width)
	return &Grid[T]{width, height, stride, make([]T, stride*(height+2*Margin))}
}

// NewPlane returns a plane of zeros.
func NewPlane(width, height int) *Plane { return NewGrid[float32](width, height) }

// NewPlanes points each of planes at a new plane of zeros.
func NewPlanes(width, height int, planes ...**Plane) {
	for _, p := range planes {
		*p = NewPlane(width, height)
	}
}

// Reshape makes each of grids one of a size, whose cells may hold anything. It reuses their memory.
func Reshape[T float32 | int32 | uint32](width, height int, grids ...**Grid[T]) {
	stride := StrideOf(width)
	for _, g := range grids {
		if cells := stride * (height + 2*Margin); *g != nil && cap((*g).Pix) >= cells {
			**g = Grid[T]{width, height, stride, (*g).Pix[:cells]}
		} else {
			*g = NewGrid[T](width, height)
		}
	}
}

// Index returns where the cell (x, y) is in Pix.
func (g *Grid[T]) Index(x, y int) int { return (y+Margin)*g.Stride + x + Margin }

// At returns the cell (x, y).
func (g *Grid[T]) At(x, y int) T { return g.Pix[g.Index(x, y)] }

// Row returns the cells of row y, without its margins.
func (g *Grid[T]) Row(y int) []T { return g.Pix[g.Index(0, y):g.Index(g.Width, y)] }

// Fill sets every cell, margins included.
func (g *Grid[T]) Fill(value T) { fill(g.Pix, value) }

// Extend repeats the image's edge cells across the margins.
func (g *Grid[T]) Extend() {
	for y := range g.Height {
		line := g.line(y)
		fill(line[:Margin], line[Margin])
		fill(line[Margin+g.Width:], line[Margin+g.Width-1])
	}
	for i := range Margin {
		copy(g.line(-1-i), g.line(0))
		copy(g.line(g.Height+i), g.line(g.Height-1))
	}
}

// Packed returns the rows one after another, without margins.
func (g *Grid[T]) Packed() []T {
	packed := make([]T, 0, g.Width*g.Height)
	for y := range g.Height {
		packed = append(packed, g.Row(y)...)
	}
	return packed
}

// SetPacked is the inverse of Packed, and extends the edges.
func (g *Grid[T]) SetPacked(packed []T) {
	for y := range g.Height {
		copy(g.Row(y), packed[y*g.Width:])
	}
	g.Extend()
}

func (g *Grid[T]) line(y int) []T { return g.Pix[g.Index(-Margin, y):][:g.Stride] }

func fill[T any](cells []T, value T) {
	for i := range cells {
		cells[i] = value
	}
}
