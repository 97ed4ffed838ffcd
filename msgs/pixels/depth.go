package pixels

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"gswam/msgs"
)

// Depth reads a depth image as REP 118 defines it, and returns a function that gives a pixel's depth in metres.
// Where the sensor has none, that is zero, NaN or infinite.
func Depth(m *msgs.Image) (at func(x, y int) float32, err error) {
	var order binary.ByteOrder = binary.LittleEndian
	if m.IsBigendian != 0 {
		order = binary.BigEndian
	}
	width, height, step, size := int(m.Width), int(m.Height), int(m.Step), 0
	switch strings.ToLower(m.Encoding) {
	case "16uc1", "mono16":
		size, at = 2, func(x, y int) float32 { return float32(order.Uint16(m.Data[y*step+2*x:])) / 1000 }
	case "32fc1":
		size, at = 4, func(x, y int) float32 { return math.Float32frombits(order.Uint32(m.Data[y*step+4*x:])) }
	default:
		return nil, fmt.Errorf("the depth encoding %.40q is not supported; publish 16UC1 in millimetres or 32FC1 in metres", m.Encoding)
	}
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	return at, checkLength(m, size*width)
}
