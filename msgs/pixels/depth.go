package pixels

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gswam/msgs"
)

// Depth is a decoded depth image.
type Depth struct {
	Width, Height int
	// Values are by rows. As in REP 117, -Inf is too close to measure, +Inf too far, and NaN no reading.
	Values []float32
	// StatedUnitM is their unit by REP 118: a millimetre for integers, and a metre for floats.
	StatedUnitM float64
}

// UnitM returns the unit of the values, and whether there are readings to judge by.
// It is the stated one unless the scene would then be out of any depth camera's range.
func (d *Depth) UnitM() (unitM float64, known bool) {
	const samples, leastReadings, farthestM = 4096, 16, 250
	var readings []float32
	for i := 0; i < len(d.Values); i += len(d.Values)/samples | 1 {
		if v := d.Values[i]; v > 0 && v <= math.MaxFloat32 {
			readings = append(readings, v)
		}
	}
	if len(readings) < leastReadings {
		return d.StatedUnitM, false
	}
	slices.Sort(readings)
	if nearTenth := float64(readings[len(readings)/10]); nearTenth*d.StatedUnitM > farthestM { // a simulator's sky is far, but not its ground
		return d.StatedUnitM / 1000, true
	}
	return d.StatedUnitM, true
}

// InMetres returns the depth as a 32FC1 image, given the unit of its values.
func (d *Depth) InMetres(header msgs.Header, unitM float64) *msgs.Image {
	m := &msgs.Image{Header: header, Width: uint32(d.Width), Height: uint32(d.Height), Encoding: "32FC1", Step: uint32(4 * d.Width), Data: make([]byte, 4*len(d.Values))}
	for i, value := range d.Values {
		binary.LittleEndian.PutUint32(m.Data[4*i:], math.Float32bits(value*float32(unitM)))
	}
	return m
}

// DecodeDepth reads an Image as REP 118 defines it, or a CompressedImage of image_transport's compressedDepth.
func DecodeDepth(message msgs.Message) (*Depth, error) {
	if compressed, ok := message.(*msgs.CompressedImage); ok {
		return decompressDepth(compressed)
	}
	m := message.(*msgs.Image)
	if len(m.Data) == 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrShort)
	}
	size := map[string]int{"16uc1": 2, "mono16": 2, "32fc1": 4}[strings.ToLower(m.Encoding)]
	if size == 0 {
		return nil, fmt.Errorf("the depth encoding %.40q is not supported; publish 16UC1 in millimetres or 32FC1 in metres", m.Encoding)
	}
	d := &Depth{Width: int(m.Width), Height: int(m.Height), StatedUnitM: map[int]float64{2: 0.001, 4: 1}[size]}
	if err := CheckSize(d.Width, d.Height); err != nil {
		return nil, err
	}
	if err := checkLength(m, size*d.Width); err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if m.IsBigendian != 0 {
		order = binary.BigEndian
	}
	d.Values = make([]float32, d.Width*d.Height)
	for y := range d.Height {
		in, out := m.Data[y*int(m.Step):], d.Values[y*d.Width:][:d.Width]
		for x := range out {
			if size == 2 {
				out[x] = fromInteger(order.Uint16(in[2*x:]))
			} else {
				out[x] = fromFloat(math.Float32frombits(order.Uint32(in[4*x:])))
			}
		}
	}
	return d, nil
}

// fromInteger reads zero as no reading, and the greatest value, at which sensors saturate, as too far.
func fromInteger(value uint16) float32 {
	switch value {
	case 0:
		return float32(math.NaN())
	case math.MaxUint16:
		return float32(math.Inf(1))
	}
	return float32(value)
}

// fromFloat reads zero and finite negative numbers, which some drivers write for NaN, as no reading.
func fromFloat(value float32) float32 {
	if value <= 0 && value >= -math.MaxFloat32 {
		return float32(math.NaN())
	}
	return value
}

// decompressDepth reads a header of three 32-bit words, then a 16-bit PNG or RVL. Floats are stored as a/depth + b,
// where a and b are the header's last two words. A bare PNG is read as millimetres.
func decompressDepth(m *msgs.CompressedImage) (*Depth, error) {
	const headerBytes = 12
	data, isPNG := m.Data, func(data []byte) bool { return bytes.HasPrefix(data, []byte("\x89PNG")) }
	bare := isPNG(data)
	if !bare {
		data = data[min(headerBytes, len(data)):]
	}
	var raw *msgs.Image
	var err error
	if strings.Contains(m.Format, "rvl") && !isPNG(data) {
		raw, err = decodeRVL(data)
	} else {
		raw, err = Decompress(&msgs.CompressedImage{Data: data})
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrShort, err)
	}
	d, err := DecodeDepth(raw)
	if err != nil || bare || !strings.HasPrefix(strings.ToLower(m.Format), "32fc1") {
		return d, err
	}
	a, b := math.Float32frombits(binary.LittleEndian.Uint32(m.Data[4:])), math.Float32frombits(binary.LittleEndian.Uint32(m.Data[8:]))
	for i, value := range d.Values {
		d.Values[i] = fromFloat(a / (min(value, math.MaxUint16) - b))
	}
	d.StatedUnitM = 1
	return d, nil
}

// decodeRVL reads the width and height, then Wilson's run-length and variable-length code (2017):
// counts of zeros and of readings by turns, each reading as a zigzag difference from the last.
func decodeRVL(data []byte) (*msgs.Image, error) {
	const sizeBytes = 8
	if len(data) < sizeBytes {
		return nil, errors.New("it has no RVL header")
	}
	width, height := int(binary.LittleEndian.Uint32(data)), int(binary.LittleEndian.Uint32(data[4:]))
	if err := CheckSize(width, height); err != nil {
		return nil, err
	}
	codes, out, last := nibbles{data: data[sizeBytes:]}, make([]byte, 2*width*height), 0
	for at := 0; at < width*height; {
		at += codes.number()
		readings := codes.number()
		if codes.spent || at+readings > width*height {
			return nil, errors.New("its RVL data is torn")
		}
		for ; readings > 0 && !codes.spent; readings, at = readings-1, at+1 {
			zigzag := codes.number()
			last += zigzag>>1 ^ -(zigzag & 1)
			binary.LittleEndian.PutUint16(out[2*at:], uint16(last))
		}
	}
	if codes.spent {
		return nil, errors.New("its RVL data is torn")
	}
	return &msgs.Image{Width: uint32(width), Height: uint32(height), Encoding: "16UC1", Step: uint32(2 * width), Data: out}, nil
}

// nibbles reads four bits at a time from 32-bit words, the highest first.
type nibbles struct {
	data  []byte
	next  int
	spent bool
}

// number reads three bits a nibble, the lowest first, while each nibble's top bit says that more follow.
func (n *nibbles) number() (value int) {
	for shift := 0; shift < 33 && n.next/8*4+4 <= len(n.data); shift += 3 {
		nibble := int(binary.LittleEndian.Uint32(n.data[n.next/8*4:]) >> (28 - n.next%8*4) & 15)
		n.next++
		if value |= nibble & 7 << shift; nibble < 8 {
			return value
		}
	}
	n.spent = true
	return 0
}
