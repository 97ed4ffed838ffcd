package models

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gswam/core/img"
	"gswam/core/perception/inference"
	"gswam/models/onnx"
)

// Network is one loaded model. Any goroutine may use it.
type Network struct {
	manifest
	// Name is that of its ONNX file, without the ending.
	Name     string
	Role     Role
	Provider onnx.Provider

	mu            sync.Mutex
	session       *onnx.Session         // nil once closed
	first, latest atomic.Pointer[error] // faults
	took          atomic.Int64
}

func (n *Network) schedule(live bool) inference.Schedule {
	if n.Provider == onnx.CPU {
		return inference.Schedule{Every: n.CPUEvery, Live: live}
	}
	return inference.Schedule{Every: 1, Live: live}
}

// String names the network and where it runs.
func (n *Network) String() string { return fmt.Sprintf("%s (%s) on %s", n.Name, n.Role, n.Provider) }

// Took returns how long its latest answer took, with preparing the images and decoding.
func (n *Network) Took() time.Duration { return time.Duration(n.took.Load()) }

// Err returns why an answer first failed, if one ever did.
func (n *Network) Err() error { return *cmp.Or(n.first.Load(), new(error)) }

func (n *Network) problem() error { return *cmp.Or(n.latest.Load(), new(error)) }

// ask runs the network on images of one size and has decode read the outputs. It reports whether both succeeded.
func (n *Network) ask(decode func([]onnx.Tensor, layout) error, images ...*img.RGB) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.session == nil {
		return false
	}
	start, l := time.Now(), n.layout(images[0].Width, images[0].Height)
	inputs := make([]onnx.Tensor, len(images))
	for i, image := range images {
		inputs[i] = n.prepare(image, l)
	}
	if n.Decoder == "dfine" {
		inputs = append(inputs, onnx.Tensor{Shape: []int64{1, 2}, Data: []float32{float32(l.x.input), float32(l.y.input)}})
	}
	outputs, err := n.session.Run(inputs)
	if err == nil {
		err = decode(outputs, l)
	}
	if err != nil {
		err = fmt.Errorf("model %s: %w", n.Name, err)
		n.first.CompareAndSwap(nil, &err)
	}
	n.latest.Store(&err)
	n.took.Store(int64(time.Since(start)))
	return err == nil
}

func (n *Network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.session != nil {
		n.session.Close()
		n.session = nil
	}
}

// span is how one axis of an image lies in a network's input: scaled to fill the first part, the rest being padding.
type span struct{ image, filled, input int }

// inImage returns the image's pixel that lies a share of the way along the input.
func (s span) inImage(share float64) float64 {
	return share*float64(s.input*s.image)/float64(s.filled) - 0.5
}

// inOutput returns where the image's pixel lies in an output that covers the input with count cells.
func (s span) inOutput(pixel float64, count int) float64 {
	return (pixel+0.5)*float64(s.filled*count)/float64(s.image*s.input) - 0.5
}

type layout struct{ x, y span }

// layout keeps the image's proportions, unless the model was trained otherwise: most detectors lose cars that are squashed.
func (m *manifest) layout(width, height int) layout {
	if m.Stretch {
		return layout{span{width, m.Width, m.Width}, span{height, m.Height, m.Height}}
	}
	w, h, scale := float64(width), float64(height), 1.0
	if m.Width > 0 {
		scale = min(float64(m.Width)/w, float64(m.Height)/h)
		return layout{span{width, max(int(math.Round(w*scale)), 1), m.Width}, span{height, max(int(math.Round(h*scale)), 1), m.Height}}
	}
	if m.Pixels > 0 {
		scale = math.Sqrt(float64(m.Pixels) / (w * h))
	}
	rounded := func(side int) span {
		filled := max(int(math.Round(float64(side)*scale/float64(m.Multiple))), 1) * m.Multiple
		return span{side, filled, filled}
	}
	return layout{rounded(width), rounded(height)}
}

// tap is a place between two cells.
type tap struct {
	first, second int
	share         float32 // of the second
}

func tapAt(place float64, count int) tap {
	place = min(max(place, 0), float64(count-1))
	return tap{int(place), min(int(place)+1, count-1), float32(place - math.Floor(place))}
}

func (t tap) mix(first, second float32) float32 { return first + t.share*(second-first) }

func (s span) inputTaps() []tap {
	taps := make([]tap, s.filled)
	for i := range taps {
		taps[i] = tapAt(s.inImage((float64(i)+0.5)/float64(s.input)), s.image)
	}
	return taps
}

// prepare returns image resized bilinearly and normalised, as [1, 3, height, width].
func (m *manifest) prepare(image *img.RGB, l layout) onnx.Tensor {
	area, columns := l.x.input*l.y.input, l.x.inputTaps()
	t := onnx.Tensor{Shape: []int64{1, 3, int64(l.y.input), int64(l.x.input)}, Data: make([]float32, 3*area)}
	if m.Padding != nil { // otherwise the zeros stand for the mean colour
		for channel := range 3 {
			level, plane := (*m.Padding-m.Mean[channel])/m.Deviation[channel], t.Data[channel*area:][:area]
			for i := range plane {
				plane[i] = level
			}
		}
	}
	for y, row := range l.y.inputTaps() {
		for channel := range 3 {
			colour := channel
			if m.BGR {
				colour = 2 - channel
			}
			above, below := image.Row(row.first)[colour:], image.Row(row.second)[colour:]
			gain, offset, out := 1/(255*m.Deviation[channel]), m.Mean[channel]/m.Deviation[channel], t.Data[channel*area+y*l.x.input:]
			if l.x.filled == l.x.image && row.share == 0 { // a mosaic has the input's own size
				for x := range columns {
					out[x] = gain*float32(above[3*x]) - offset
				}
				continue
			}
			for x, column := range columns {
				a, b := 3*column.first, 3*column.second
				out[x] = gain*row.mix(column.mix(float32(above[a]), float32(above[b])), column.mix(float32(below[a]), float32(below[b]))) - offset
			}
		}
	}
	return t
}

// anyCount stands for an axis of any length.
const anyCount = -1

// axes returns the lengths of output i's last axes, which must be as wanted. Any before them must have length one.
func (m *manifest) axes(outputs []onnx.Tensor, i int, wanted ...int) ([]int, error) {
	shape := slices.Concat(slices.Repeat([]int64{1}, len(wanted)), outputs[i].Shape)
	lengths, size, fits := make([]int, len(wanted)), 1, true
	for axis, length := range shape[len(shape)-len(wanted):] {
		lengths[axis], size = int(length), size*int(length)
		fits = fits && (wanted[axis] == anyCount || wanted[axis] == int(length))
	}
	if !fits || size != len(outputs[i].Data) || size == 0 {
		return nil, fmt.Errorf("output %q has shape %v, where decoder %s needs %s; check the manifest's decoder and the order of its outputs",
			m.Outputs[i], outputs[i].Shape, m.Decoder, strings.ReplaceAll(fmt.Sprint(append([]int{1}, wanted...)), "-1", "N"))
	}
	return lengths, nil
}
