package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// kind says what a value is. For lane values it is also the suffix of their operations.
type kind string

const (
	uniform  kind = "n" // int or uint64, the same in every lane
	pointer  kind = "p" // a pointer, a slice's first element, or an array or struct in memory
	float    kind = "f"
	signed   kind = "i"
	unsigned kind = "u"
	byteLane kind = "b"
	boolean  kind = "m"
)

// value is what an expression yields. A uniform is base + offset, and a constant
// if base is nil; a pointer is the whole address; any other kind is in base.
type value struct {
	address
	kind    kind
	perLane bool // grows by one, or by one element, from each lane to the next
}

func inRegister(k kind, r *register) value { return value{address: address{base: r}, kind: k} }

func number(n int64) value { return value{address: address{offset: n}, kind: uniform} }

// whole returns v, which must be one number or address for all lanes.
func (v value) whole() value {
	if v.perLane || v.kind != uniform && v.kind != pointer {
		panic(refusal("this needs a value that is the same in every lane; convert a lane counter to int32 to compute with it"))
	}
	return v
}

// binding is a variable's present value, and the lanes that were active where it was declared.
type binding struct {
	value
	active *register
}

// refusal is the reason that a kernel cannot be compiled.
type refusal string

const (
	noStoredBools = "a bool in a kernel can only come from a comparison; use an int"
	noShares      = "a variable carried round a lane loop holds a share in each lane; only simd.Any can use it"
	noMixedLanes  = "a kernel computes on 8-bit lanes or on 32-bit lanes, not both"
)

// compiler lowers one kernel, and the functions that it calls, to a program.
type compiler struct {
	*program
	functions map[types.Object]function
	calls     []function // the kernel, then those being inlined
	statement ast.Stmt   // the innermost being lowered, for messages
	variables map[types.Object]*binding
	active    *register // the lanes that enclosing ifs select; nil for all
	guarded   bool      // whether Go may skip this expression, as after &&
	inLanes   bool      // whether a lane loop is open
	bytes     bool      // whether the kernel's lanes are 8-bit
}

var sizes = types.SizesFor("gc", "amd64")

// compile returns the kernel as a program for t, and the size of its arguments.
func compile(kernel function, functions map[types.Object]function, t *target) (p *program, argumentBytes int64, err error) {
	c := &compiler{
		program:   &program{target: t, constants: map[uint32]*register{}},
		functions: functions, calls: []function{kernel}, statement: kernel.Body, variables: map[types.Object]*binding{},
	}
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case refusal:
			err = fmt.Errorf("%s: in %s: %s", kernel.pkg.Fset.Position(c.statement.Pos()), kernel.Name, reason)
		default:
			panic(reason)
		}
	}()
	if s := kernel.signature(); kernel.stem() == kernel.Name.Name || s.Results() != nil || s.Recv() != nil || s.TypeParams() != nil {
		panic(refusal("a kernel is a plain function with no results, whose name ends in Kernel"))
	}
	c.bytes = kernel.loopsOverBytes(functions, map[function]bool{})
	for i, parameter := range slices.Collect(kernel.signature().Params().Variables()) {
		alignment := sizes.Alignof(parameter.Type())
		argumentBytes = (argumentBytes + alignment - 1) / alignment * alignment
		c.bind(parameter, c.parameter(numberedParameters(kernel).At(i), argumentBytes))
		argumentBytes += sizes.Sizeof(parameter.Type())
	}
	c.lower(kernel.Body)
	return c.program, argumentBytes, nil
}

// loopsOverBytes reports whether f, or a function that it calls, ranges over simd.Bytes.
func (f function) loopsOverBytes(functions map[types.Object]function, seen map[function]bool) bool {
	if seen[f] || f.FuncDecl == nil || f.Body == nil {
		return false
	}
	seen[f] = true
	for node := range ast.Preorder(f.Body) {
		switch n := node.(type) {
		case *ast.RangeStmt:
			if calleeName(f.pkg.TypesInfo, n.X) == "simd.Bytes" {
				return true
			}
		case *ast.CallExpr:
			if functions[typeutil.Callee(f.pkg.TypesInfo, n)].loopsOverBytes(functions, seen) {
				return true
			}
		}
	}
	return false
}

func (c *compiler) parameter(v *types.Var, offset int64) value {
	k, name := kindOf(v.Type()), v.Name()
	if _, slice := v.Type().Underlying().(*types.Slice); slice {
		name += "_base"
	}
	in := instruction{op: "parameter.word", result: c.newRegister(vector), text: fmt.Sprintf("%s+%d(FP)", name, offset)}
	switch k {
	case uniform, pointer:
		in.op, in.result = "parameter.general", c.newRegister(general)
	case boolean:
		panic(refusal(noStoredBools))
	case byteLane:
		in.op = "parameter.byte"
		if !c.bytes {
			return inRegister(k, c.compute("&", vector, c.once(in), c.constant(math.MaxUint8)))
		}
	}
	return inRegister(k, c.once(in))
}

var basicKinds = map[types.BasicKind]kind{
	types.Int: uniform, types.Uint64: uniform, types.UntypedInt: uniform, types.Bool: boolean, types.UntypedBool: boolean,
	types.Float32: float, types.Int32: signed, types.Uint32: unsigned, types.Uint8: byteLane,
}

func kindOf(t types.Type) kind {
	switch u := t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Array, *types.Struct:
		return pointer
	case *types.Basic:
		if k, ok := basicKinds[u.Kind()]; ok {
			return k
		}
	}
	panic(refusal("kernels cannot use the type " + t.String()))
}

func isAggregate(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Array, *types.Struct:
		return true
	}
	return false
}

func (c *compiler) info() *types.Info { return c.calls[len(c.calls)-1].pkg.TypesInfo }

// lanes returns how many iterations of a lane loop one vector holds.
func (c *compiler) lanes() int64 {
	if c.bytes {
		return c.target.vectorBytes
	}
	return c.target.vectorBytes / 4
}

// bind declares a variable.
func (c *compiler) bind(variable types.Object, v value) {
	if isAggregate(variable.Type()) {
		panic(refusal("kernels cannot copy an array or a struct; make " + variable.Name() + " a pointer"))
	}
	c.variables[variable] = &binding{c.snapshot(v), c.active}
}

// snapshot returns v in a form that later assignments cannot change.
func (c *compiler) snapshot(v value) value {
	for _, r := range []**register{&v.base, &v.index} {
		if *r != nil && (*r).variable {
			kept := c.newRegister((*r).class)
			c.move(kept, *r)
			*r = kept
		}
	}
	return v
}

// register returns a register that holds the whole of v.
func (c *compiler) register(v value) *register {
	switch {
	case v.base == nil:
		return c.emit(instruction{op: "number", result: c.newRegister(general), immediate: v.offset})
	case v.offset != int64(int32(v.offset)): // more than an instruction holds
		offset := c.register(number(v.offset))
		v.offset = 0
		return c.compute("+.n", general, c.register(v), offset)
	case v.offset != 0 || v.index != nil:
		return c.emit(instruction{op: "address", result: c.newRegister(general), memory: v.address})
	}
	return v.base
}
