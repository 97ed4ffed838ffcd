package img

import "gswam/core/simd"

// MeanDetail is the level of a featureless part of Frame.Detail.
const MeanDetail = 128

// Levels is the height of a Frame's pyramid.
const Levels = 6

// Frame is a camera image with what every stage of perception derives from it.
type Frame struct {
	Colour *RGB
	Grey   [Levels]*Plane // from 0 to 255, each half the size of the one before
	// Detail is Grey less its local mean, plus MeanDetail. It is the same under a change of exposure.
	Detail  [Levels]*Plane
	Texture [Levels]Texture // of Detail
}

// LevelSize returns the size of one level of an image's pyramid.
func LevelSize(width, height, level int) (levelWidth, levelHeight int) {
	return (width-1)>>level + 1, (height-1)>>level + 1
}

// NewFrame returns a frame for images of one size.
func NewFrame(width, height int) *Frame {
	f := new(Frame)
	for level := range Levels {
		w, h := LevelSize(width, height, level)
		NewPlanes(w, h, &f.Grey[level], &f.Detail[level])
	}
	return f
}

// Set derives the frame from colour.
func (f *Frame) Set(colour *RGB) {
	f.Colour = colour
	Grey(f.Grey[0], colour)
	for level := 1; level < Levels; level++ {
		Halve(f.Grey[level], f.Grey[level-1])
	}
	for level, detail := range f.Detail {
		localMean.Apply(detail, f.Grey[level])
		subtractMean(detail.Pix, f.Grey[level].Pix, len(detail.Pix))
		f.Texture[level].Set(detail)
	}
}

var localMean = Gaussian(2.8)

//simd:kernel
func subtractMeanKernel(mean, grey []float32, count int) {
	for i := range simd.Lanes(count) {
		mean[i] = simd.Clamp(MeanDetail+grey[i]-mean[i], 0, 255)
	}
}
