package main

import (
	"go/ast"
	"go/types"
	"math"

	"golang.org/x/tools/go/types/typeutil"
)

// intrinsics are the functions that are one operation on lanes of their arguments' kind.
var intrinsics = map[string]string{
	"min": "min", "max": "max",
	"simd.Sqrt": "sqrt", "simd.Floor": "floor", "simd.AddSat": "addsat", "simd.SubSat": "subsat",
}

// callee returns the name of the function called, such as "simd.Lanes" or "min".
func (c *compiler) callee(call *ast.CallExpr) string {
	switch f := typeutil.Callee(c.info(), call); {
	case f == nil:
		return ""
	case f.Pkg() == nil:
		return f.Name()
	default:
		return f.Pkg().Name() + "." + f.Name()
	}
}

func (c *compiler) call(call *ast.CallExpr) []value {
	if target := c.info().Types[call.Fun]; target.IsType() {
		return []value{c.convert(call.Args[0], kindOf(target.Type))}
	}
	name, arguments := c.callee(call), c.values(call.Args)
	if op, ok := intrinsics[name]; ok {
		return []value{c.intrinsic(op, arguments)}
	}
	switch name {
	case "math.Float32bits":
		return []value{inRegister(unsigned, arguments[0].base)}
	case "math.Float32frombits":
		return []value{inRegister(float, arguments[0].base)}
	case "bits.TrailingZeros64":
		return []value{inRegister(uniform, c.compute("trailingzeros", general, c.register(arguments[0])))}
	case "bits.OnesCount8":
		return []value{inRegister(byteLane, c.onesCount(arguments[0].base))} // an int to Go, so convert it at once
	case "simd.Word":
		return []value{inRegister(unsigned, c.compute("gather.bytes", vector, c.register(arguments[0]), arguments[1].base))}
	}
	return c.inline(call, arguments)
}

func (c *compiler) intrinsic(op string, arguments []value) value {
	v := arguments[0]
	if len(arguments) == 1 && op != "min" && op != "max" {
		return inRegister(v.kind, c.compute(c.typed(op, v.kind), vector, v.base))
	}
	for _, next := range arguments[1:] {
		if v.kind == uniform {
			v = c.arithmetic(v, op, next)
		} else {
			v = inRegister(v.kind, c.compute(c.typed(op, v.kind), vector, v.base, next.base))
		}
	}
	return v
}

// onesCount looks up each half of a byte in a table where the target cannot count bits itself.
func (c *compiler) onesCount(bytes *register) *register {
	if _, native := c.target.templates["onescount"]; native {
		return c.compute("onescount", vector, bytes)
	}
	table := c.once(instruction{op: "nibblecounts", result: c.newRegister(vector)})
	return c.compute("lookupnibbles", vector, bytes, table, c.byteConstant(0x0f))
}

func (c *compiler) inline(call *ast.CallExpr, arguments []value) (results []value) {
	static := typeutil.StaticCallee(c.info(), call)
	if static == nil || c.functions[static.Origin()].FuncDecl == nil {
		panic(refusal("kernels cannot call " + types.ExprString(call.Fun)))
	}
	callee := c.functions[static.Origin()]
	if receiver := callee.signature().Recv(); receiver != nil {
		c.bind(receiver, c.value(call.Fun.(*ast.SelectorExpr).X))
	}
	for i, v := range arguments {
		c.bind(callee.signature().Params().At(i), v)
	}
	for result := range callee.signature().Results().Variables() {
		c.bind(result, value{}) // a kernel's helpers assign a named result before they read it
	}
	caller := c.current
	c.current = callee
	for i, statement := range callee.Body.List {
		if last, ok := statement.(*ast.ReturnStmt); ok && i == len(callee.Body.List)-1 {
			results = c.values(last.Results)
			break
		}
		c.lower(statement)
	}
	c.current = caller
	return results
}

func (c *compiler) convert(argument ast.Expr, to kind) value {
	if to == uniform && kindOf(c.info().TypeOf(argument)) == unsigned {
		from := c.locate(argument)
		if from.perLane || from.gather != nil {
			panic(refusal("a lane value cannot become an int"))
		}
		return inRegister(uniform, c.emit(instruction{op: "load.uint32", result: c.newRegister(general), memory: from.address}))
	}
	v := c.value(argument)
	if v.kind == uniform && to != uniform {
		v = c.spread(v)
	}
	switch {
	case v.kind == to:
		return v
	case to == uniform || c.bytes || v.kind == unsigned && to == float || v.kind == float && to != signed:
		panic(refusal("kernels convert floats to and from int32 only, and no lane value to int"))
	case to == float:
		return inRegister(to, c.compute("tofloat", vector, v.base))
	case v.kind == float:
		return inRegister(to, c.compute("truncate", vector, v.base))
	case to == byteLane:
		return inRegister(to, c.compute("&", vector, v.base, c.constant(math.MaxUint8)))
	}
	return inRegister(to, v.base)
}

// spread turns a uniform value, or a lane counter, into integer lanes.
func (c *compiler) spread(v value) value {
	if c.bytes {
		return inRegister(byteLane, c.compute("spread.byte", vector, c.register(v)))
	}
	var lanes *register
	if v.base == nil {
		lanes = c.constant(uint32(v.offset))
	} else {
		lanes = c.compute("spread.word", vector, c.register(v))
	}
	if v.perLane {
		lanes = c.compute("+.i", vector, lanes, c.compute("iota", vector))
	}
	return inRegister(signed, lanes)
}
