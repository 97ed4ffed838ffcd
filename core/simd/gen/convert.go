package main

import (
	"go/ast"
	"math"
)

func (c *compiler) convert(argument ast.Expr, to kind) value {
	if to == uniform && kindOf(c.info().TypeOf(argument)) == unsigned {
		from := c.locate(argument).pointer().whole()
		return inRegister(uniform, c.emit(instruction{op: "load.uint32", result: c.newRegister(general), memory: from.address}))
	}
	if to == byteLane && calleeName(c.info(), argument) == "bits.OnesCount8" {
		return inRegister(to, c.onesCount(c.value(ast.Unparen(argument).(*ast.CallExpr).Args[0]).base))
	}
	v := c.value(argument)
	if v.kind == uniform && to == float {
		c.requireOrdered(argument)
		if !v.perLane {
			return inRegister(to, c.spreadFloat(v))
		}
	}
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

func (c *compiler) spreadFloat(v value) *register {
	if v.base == nil {
		return c.constant(math.Float32bits(float32(v.offset)))
	}
	return c.compute("spread.float", vector, c.register(v))
}

// spread turns a uniform value, or a lane counter, into integer lanes.
func (c *compiler) spread(v value) value {
	if c.bytes {
		return inRegister(byteLane, c.compute("spread.byte", vector, c.register(v.whole())))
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
