package jpeg

import (
	"math"
	"slices"
	"sync"

	"gswam/core/img"
	"gswam/core/resample"
	"gswam/core/simd"
)

// Blocks are transformed a vector at a time. A group holds each coefficient of that many blocks side by side.
const (
	lanes     = simd.LaneGroup
	groupSize = 64 * lanes
)

// plane is one component as it is decoded. Each block gives size by size samples, from its lowest frequencies.
type plane struct {
	component
	size   int
	basis  [64]float32 // of the inverse transform, by sample and then frequency
	steps  *[64]float32
	places [64]uint16 // in a group, of each coefficient in zigzag order
	lastDC int32

	groups       int       // in a row of blocks
	coefficients []float32 // of one row of minimum coded units
	// samples holds rows in which all blocks' first columns come first, then their second ones, and so on.
	samples []float32
}

func (p *plane) stride() int { return p.size * p.groups * lanes }

// workspace is the memory of one decoding.
type workspace struct {
	planes [3]plane
	codes  []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func sized(buffer []float32, size int) []float32 { return slices.Grow(buffer[:0], size)[:size] }

func (p *plane) prepare(f *File, c component, size, unitsAcross, unitsDown int) {
	p.component, p.size, p.steps, p.groups = c, size, &f.quantisation[c.quantisation], (unitsAcross*c.across+lanes-1)/lanes
	p.coefficients, p.samples = sized(p.coefficients, c.down*p.groups*groupSize+2*lanes), sized(p.samples, unitsDown*c.down*size*p.stride())
	p.basis = [64]float32{}
	for x := range size {
		for u := range size {
			p.basis[8*x+u] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/float64(2*size)) / 2)
		}
		p.basis[8*x] = 1 / math.Sqrt2 / 2
	}
	k := 0
	for diagonal := range 15 {
		for i := range diagonal + 1 {
			u, v := i, diagonal-i
			if diagonal%2 == 1 {
				u, v = v, u
			}
			if u < 8 && v < 8 {
				p.places[k], k = uint16((8*v+u)*lanes), k+1
			}
		}
	}
}

// Decode returns the image at a size no larger than its own. The three channels of a grey one are equal.
func (f *File) Decode(width, height int) (*img.RGB, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	mostAcross, mostDown := 1, 1
	for _, c := range f.components {
		mostAcross, mostDown = max(mostAcross, c.across), max(mostDown, c.down)
	}
	unitsAcross, unitsDown := (f.Width-1)/(8*mostAcross)+1, (f.Height-1)/(8*mostDown)+1
	if unitsAcross*unitsDown > 4*len(f.scan) { // a block takes two bits at least
		return nil, errShort
	}
	planes, across, down := w.planes[:len(f.components)], [3]*resample.Filter{}, [3]*resample.Filter{}
	for i, c := range f.components {
		p, blocksAcross, blocksDown := &planes[i], float64(f.Width*c.across)/float64(8*mostAcross), float64(f.Height*c.down)/float64(8*mostDown)
		size := int(min(8, math.Ceil(max(float64(width)/blocksAcross, float64(height)/blocksDown))))
		p.prepare(f, c, size, unitsAcross, unitsDown)
		down[i], across[i] = resample.NewFilter(blocksDown*float64(size), height), resample.NewFilter(blocksAcross*float64(size), width)
		across[i].Relocate(func(x int32) int32 { return x%int32(size)*int32(p.groups*lanes) + x/int32(size) })
	}
	if err := f.readScan(w, unitsAcross, unitsDown); err != nil {
		return nil, err
	}
	var channels [3]channel
	for i := range planes {
		channels[i] = channel{planes[i].samples, planes[i].stride(), across[i], down[i]}
	}
	return assemble(channels[:len(planes)], width, height), nil
}

// readScan decodes every block into its plane's samples.
func (f *File) readScan(w *workspace, unitsAcross, unitsDown int) error {
	var ends []int
	w.codes, ends = unstuff(w.codes[:0], f.scan)
	w.codes = append(w.codes, make([]byte, mostBlockBytes)...)
	planes, position := w.planes[:len(f.components)], 0
	for unit := range unitsAcross * unitsDown {
		x, y := unit%unitsAcross, unit/unitsAcross
		restart := unit == 0 || f.interval > 0 && unit%f.interval == 0
		if restart && unit > 0 {
			if position, ends = 8*ends[0], ends[1:]; len(ends) == 0 {
				return errShort
			}
		}
		for i := range planes {
			p := &planes[i]
			if restart {
				p.lastDC = 0
			}
			if x == 0 {
				clear(p.coefficients)
			}
			for row := range p.down {
				for column := x * p.across; column < (x+1)*p.across; column++ {
					block := (*[groupSize + lanes]float32)(p.coefficients[(row*p.groups+column/lanes)*groupSize+column%lanes:])
					if position = p.readBlock(w.codes, position, block); position < 0 {
						return errCode
					} else if position > 8*ends[0] {
						return errShort
					}
				}
			}
			if x == unitsAcross-1 {
				p.transform(y)
			}
		}
	}
	return nil
}

// transform turns one row of minimum coded units into samples.
func (p *plane) transform(unitRow int) {
	var columns [groupSize]float32
	for row := range p.down {
		samples := p.samples[(unitRow*p.down+row)*p.size*p.stride():]
		for group := range p.groups {
			inverse(columns[:], p.coefficients[(row*p.groups+group)*groupSize:], p.basis[:], p.size, 8*lanes, lanes, -math.MaxFloat32, math.MaxFloat32)
			inverse(samples[group*lanes:], columns[:], p.basis[:], p.size, p.stride(), p.groups*lanes, -128, 127)
		}
	}
}

// inverseKernel transforms the columns of a group's blocks. Sample i of column c goes to c*lineStep + i*sampleStep, so that a second pass does the rows.
//
//simd:kernel
func inverseKernel(out, in, basis []float32, size, lineStep, sampleStep int, least, most float32) {
	for c := range size {
		column, line := in[c*lanes:], out[c*lineStep:]
		for lane := range simd.Lanes(lanes) {
			f0, f1, f2, f3 := column[lane], column[8*lanes+lane], column[16*lanes+lane], column[24*lanes+lane]
			f4, f5, f6, f7 := column[32*lanes+lane], column[40*lanes+lane], column[48*lanes+lane], column[56*lanes+lane]
			for i := range size {
				b := basis[8*i:]
				line[i*sampleStep+lane] = simd.Clamp(b[0]*f0+b[1]*f1+b[2]*f2+b[3]*f3+(b[4]*f4+b[5]*f5+b[6]*f6+b[7]*f7), least, most)
			}
		}
	}
}
