package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// class is a register file.
type class int

const (
	general class = iota
	vector
	mask
)

// register is one of an unlimited supply; allocate maps it to the machine's.
type register struct {
	class    class
	variable bool // assigned more than once, so its value must be copied to be kept
	reload   bool // stands in for a spilled register, and cannot itself be spilled
	partial  bool // carried round a lane loop, so each lane holds its own share of what Go would
	physical int
}

// address is base + index*scale + offset, in bytes.
type address struct {
	base, index   *register
	scale, offset int64
}

// instruction is one row of a target's table with its operands.
type instruction struct {
	op        string
	result    *register
	inputs    []*register
	temps     []*register
	memory    address
	immediate int64
	text      string // a label, or a parameter's place in the frame
	depth     int    // of loops around it
}

// operands returns the place of every register that in names.
func (in *instruction) operands() (places []**register) {
	for _, list := range [][]*register{in.inputs, in.temps} {
		for i := range list {
			places = append(places, &list[i])
		}
	}
	for _, place := range []**register{&in.memory.base, &in.memory.index, &in.result} {
		if *place != nil {
			places = append(places, place)
		}
	}
	return places
}

// program is one kernel for one target, as a list of instructions.
type program struct {
	target    *target
	prologue  []*instruction // parameters and constants
	body      []*instruction
	constants map[uint32]*register
	depth     int
	labels    int
}

func (p *program) newRegister(c class) *register {
	if c == mask && len(p.target.registers[mask]) == 0 {
		c = vector
	}
	return &register{class: c}
}

// complete gives in the temporary registers that its template asks for.
func (p *program) complete(in instruction) *instruction {
	template, ok := p.target.templates[in.op]
	if !ok {
		panic(refusal(fmt.Sprintf("kernels lack this operation on this type (%s for %s)", in.op, p.target.level)))
	}
	for _, temp := range temporaries {
		var r *register
		if strings.Contains(template, "{"+temp.name) {
			r = p.newRegister(temp.class)
		}
		in.temps = append(in.temps, r)
	}
	return &in
}

// emit appends in to the body and returns its result.
func (p *program) emit(in instruction) *register {
	in.depth = p.depth
	if in.result != nil && slices.ContainsFunc(in.inputs, func(r *register) bool { return r.partial }) {
		in.result.partial = true
	}
	p.body = append(p.body, p.complete(in))
	return in.result
}

// compute appends an operation on registers and returns its result, of class c.
func (p *program) compute(op string, c class, inputs ...*register) *register {
	return p.emit(instruction{op: op, result: p.newRegister(c), inputs: inputs})
}

// once appends in to the prologue and returns its result.
func (p *program) once(in instruction) *register {
	p.prologue = append(p.prologue, p.complete(in))
	return in.result
}

// constant returns a vector with bits in every 32-bit lane.
func (p *program) constant(bits uint32) *register {
	if p.constants[bits] == nil {
		p.constants[bits] = p.once(instruction{op: "constant", result: p.newRegister(vector), immediate: int64(int32(bits))})
	}
	return p.constants[bits]
}

func (p *program) byteConstant(b uint8) *register {
	return p.constant(uint32(b) * (math.MaxUint32 / math.MaxUint8))
}

func (p *program) move(to, from *register) {
	p.emit(instruction{op: "move." + to.class.String(), result: to, inputs: []*register{from}})
}

func (p *program) newLabel() string {
	p.labels++
	return fmt.Sprint("L", p.labels)
}

func (p *program) place(label string) { p.emit(instruction{op: "label", text: label}) }

func (p *program) jump(label string) { p.emit(instruction{op: "jump", text: label}) }

func (c class) String() string { return [...]string{"general", "vector", "mask"}[c] }
