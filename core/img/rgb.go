// Package img holds images: packed colour for input and output, padded grids for vector kernels.
package img

// RGB is an 8-bit colour image, three bytes a pixel with no padding, as ROS's rgb8.
type RGB struct {
	Width, Height int
	Pix           []uint8
}

// NewRGB returns a black image.
func NewRGB(width, height int) *RGB { return &RGB{width, height, make([]uint8, 3*width*height)} }

// Row returns the bytes of row y.
func (m *RGB) Row(y int) []uint8 { return m.Pix[3*y*m.Width : 3*(y+1)*m.Width] }
