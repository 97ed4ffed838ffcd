package main

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
)

// values evaluates a list, or a call with several results, before anything is assigned.
func (c *compiler) values(expressions []ast.Expr) (list []value) {
	for _, e := range expressions {
		if _, several := c.info().TypeOf(e).(*types.Tuple); several {
			return c.call(ast.Unparen(e).(*ast.CallExpr))
		}
		list = append(list, c.snapshot(c.value(e)))
	}
	return list
}

func (c *compiler) value(expression ast.Expr) value {
	v := c.evaluate(expression)
	if c.bytes && (v.kind == float || v.kind == signed || v.kind == unsigned) {
		panic(refusal(noMixedLanes))
	}
	return v
}

func (c *compiler) evaluate(expression ast.Expr) value {
	if known := c.info().Types[expression]; known.Value != nil {
		return c.literal(kindOf(known.Type), known.Value)
	}
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return c.value(e.X)
	case *ast.Ident:
		if b := c.variables[c.info().Uses[e]]; b != nil {
			return b.value
		}
	case *ast.IndexExpr, *ast.SelectorExpr, *ast.StarExpr:
		return c.load(c.locate(e))
	case *ast.SliceExpr:
		if e.Low == nil {
			return c.value(e.X)
		}
		return c.element(e.X, c.value(e.Low)).pointer()
	case *ast.CallExpr:
		return c.call(e)[0]
	case *ast.UnaryExpr:
		return c.unary(e)
	case *ast.BinaryExpr:
		return c.binary(e.X, e.Op, e.Y)
	}
	panic(refusal("kernels cannot use " + types.ExprString(expression)))
}

func (c *compiler) literal(k kind, v constant.Value) value {
	if k == float {
		f, _ := constant.Float32Val(v)
		return inRegister(k, c.constant(math.Float32bits(f)))
	}
	n := integer(v)
	switch {
	case k == boolean:
		panic(refusal(noStoredBools))
	case k == uniform || k == pointer:
		return value{address: address{offset: n}, kind: k}
	case k == byteLane && c.bytes:
		return inRegister(k, c.byteConstant(uint8(n)))
	}
	return inRegister(k, c.constant(uint32(n)))
}

// zero returns the value that a variable of type t starts with.
func (c *compiler) zero(t types.Type) value {
	if kindOf(t) == boolean {
		return inRegister(boolean, c.compute("<.i", mask, c.constant(0), c.constant(0)))
	}
	return c.literal(kindOf(t), constant.MakeInt64(0))
}

// integer returns the low 64 bits of a whole number.
func integer(v constant.Value) int64 {
	if n, exact := constant.Int64Val(constant.ToInt(v)); exact {
		return n
	}
	n, _ := constant.Uint64Val(constant.ToInt(v))
	return int64(n)
}

func (c *compiler) unary(e *ast.UnaryExpr) value {
	if e.Op == token.AND {
		return c.locate(e.X).pointer()
	}
	switch v := c.value(e.X); {
	case e.Op == token.NOT:
		return inRegister(boolean, c.compute("not.m", mask, v.base))
	case e.Op == token.SUB && v.kind == float:
		return inRegister(float, c.compute("^", vector, v.base, c.constant(1<<31)))
	case e.Op == token.SUB && v.kind == uniform:
		return c.arithmetic(number(0), "-", v)
	case e.Op == token.SUB:
		return inRegister(v.kind, c.compute(c.typed("-", v.kind), vector, c.constant(0), v.base))
	}
	panic(refusal("kernels cannot use " + types.ExprString(e)))
}

func (c *compiler) binary(x ast.Expr, op token.Token, y ast.Expr) value {
	if v, fused := c.multiplyAdd(x, op, y); fused {
		return v
	}
	a := c.value(x)
	if op == token.SHL || op == token.SHR {
		return c.shift(a, c.info().TypeOf(x), op, y)
	}
	guarded := c.guarded
	c.guarded = guarded || op == token.LAND || op == token.LOR
	b := c.value(y)
	c.guarded = guarded
	if a.kind == uniform {
		return c.arithmetic(a, op.String(), b)
	}
	switch op {
	case token.LAND:
		return inRegister(boolean, c.compute("and.m", mask, a.base, b.base))
	case token.LOR:
		return inRegister(boolean, c.compute("or.m", mask, a.base, b.base))
	case token.AND, token.OR, token.XOR, token.AND_NOT:
		return inRegister(a.kind, c.compute(op.String(), vector, a.base, b.base))
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return inRegister(boolean, c.compare(a, op, b))
	}
	return inRegister(a.kind, c.compute(c.typed(op.String(), a.kind), vector, a.base, b.base))
}

// typed names the form of op for lanes of kind k.
func (c *compiler) typed(op string, k kind) string {
	if !c.bytes && k == byteLane {
		panic(refusal(noMixedLanes))
	}
	if k == unsigned && (op == "+" || op == "-" || op == "*" || op == "<<" || op == "==") {
		k = signed
	}
	return op + "." + string(k)
}

// sized names the form of op for the kernel's lane width.
func (c *compiler) sized(op string) string {
	if c.bytes {
		return op + ".byte"
	}
	return op + ".word"
}

// multiplyAdd fuses a float product with the sum or difference that it is part of.
func (c *compiler) multiplyAdd(x ast.Expr, op token.Token, y ast.Expr) (v value, fused bool) {
	product := func(e ast.Expr) *ast.BinaryExpr {
		p, ok := ast.Unparen(e).(*ast.BinaryExpr)
		if !ok || p.Op != token.MUL || c.info().Types[e].Value != nil || kindOf(c.info().TypeOf(e)) != float {
			return nil
		}
		return p
	}
	p, other := product(y), x
	if p == nil && op == token.ADD {
		p, other = product(x), y
	}
	if p == nil || op != token.ADD && op != token.SUB {
		return v, false
	}
	name := op.String() + "product"
	return inRegister(float, c.compute(name, vector, c.value(other).base, c.value(p.X).base, c.value(p.Y).base)), true
}

func (c *compiler) compare(a value, op token.Token, b value) *register {
	switch {
	case op == token.GTR:
		return c.compare(b, token.LSS, a)
	case op == token.GEQ:
		return c.compare(b, token.LEQ, a)
	case op == token.NEQ:
		return c.compute("not.m", mask, c.compare(a, token.EQL, b))
	case op == token.LEQ && a.kind != float:
		return c.compute("not.m", mask, c.compare(b, token.LSS, a))
	}
	return c.compute(c.typed(op.String(), a.kind), mask, a.base, b.base)
}

func (c *compiler) shift(a value, t types.Type, op token.Token, by ast.Expr) value {
	known := c.info().Types[by].Value
	if known == nil {
		if a.kind != uniform || op != token.SHL {
			panic(refusal("only a uniform value can shift by a variable, and only left"))
		}
		return c.arithmetic(a, "<<", c.value(by).whole())
	}
	n := integer(known)
	switch {
	case n == 0:
		return a
	case n >= 8*sizes.Sizeof(t):
		panic(refusal("this shift leaves none of the value's bits"))
	case a.kind == uniform && op == token.SHL:
		return c.arithmetic(a, "*", number(1<<n))
	case a.kind == uniform:
		return inRegister(uniform, c.emit(instruction{
			op: ">>." + t.Underlying().String(), result: c.newRegister(general), inputs: []*register{c.register(a.whole())}, immediate: n,
		}))
	}
	return inRegister(a.kind, c.emit(instruction{
		op: c.typed(op.String(), a.kind), result: c.newRegister(vector), inputs: []*register{a.base}, immediate: n,
	}))
}

// arithmetic works on uniform values, folding constants into offsets.
func (c *compiler) arithmetic(a value, op string, b value) value {
	if b.perLane && (op != "+" || a.perLane) || a.perLane && op != "+" && op != "-" {
		panic(refusal("a lane counter can only be offset; convert it to int32 for anything else"))
	}
	v := value{kind: uniform, perLane: a.perLane || b.perLane}
	switch {
	case op == "+" && (a.base == nil || b.base == nil):
		v.base, v.offset = cmp.Or(a.base, b.base), a.offset+b.offset
	case op == "+":
		v.base, v.offset = c.compute("+.n", general, a.base, b.base), a.offset+b.offset
	case op == "-" && b.base == nil:
		v.base, v.offset = a.base, a.offset-b.offset
	case a.base == nil && b.base == nil && folds[op] != nil:
		v.offset = folds[op](a.offset, b.offset)
	case op == "*" && (a.address == address{} || b.address == address{}):
	default:
		v.base = c.compute(op+".n", general, c.register(a), c.register(b))
	}
	return v
}

var folds = map[string]func(a, b int64) int64{
	"*":  func(a, b int64) int64 { return a * b },
	"&^": func(a, b int64) int64 { return a &^ b },
	"<<": func(a, b int64) int64 { return a << b },
}
