package main

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// intrinsics are the functions that are one operation on lanes of their arguments' kind.
var intrinsics = map[string]string{
	"min": "min", "max": "max",
	"simd.Sqrt": "sqrt", "simd.Floor": "floor", "simd.AddSat": "addsat", "simd.SubSat": "subsat",
}

// calleeName returns the name of the function that e calls, such as "simd.Lanes" or "min", or "" if it is no call.
func calleeName(info *types.Info, e ast.Expr) string {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return ""
	}
	switch f := typeutil.Callee(info, call); {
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
	name, arguments := calleeName(c.info(), call), c.values(call.Args)
	if op, ok := intrinsics[name]; ok {
		c.requireOrdered(call.Args[0])
		return []value{c.intrinsic(op, arguments)}
	}
	switch name {
	case "simd.Clamp":
		return []value{c.intrinsic("min", []value{c.intrinsic("max", arguments[:2]), arguments[2]})}
	case "math.Float32bits":
		return []value{inRegister(unsigned, arguments[0].base)}
	case "math.Float32frombits":
		return []value{inRegister(float, arguments[0].base)}
	case "bits.TrailingZeros64":
		return []value{inRegister(uniform, c.compute("trailingzeros", general, c.register(arguments[0].whole())))}
	case "bits.OnesCount8":
		panic(refusal("convert the result of bits.OnesCount8 to uint8 at once"))
	case "simd.Pair":
		low, high := c.pairs(arguments[0], arguments[1])
		a, b := c.load(low).base, c.load(high).base
		return []value{inRegister(float, c.compute("evens", vector, a, b)), inRegister(float, c.compute("odds", vector, a, b))}
	case "simd.SetPair":
		low, high := c.pairs(arguments[0], arguments[1])
		c.store(low, inRegister(float, c.compute("zip.low", vector, arguments[2].base, arguments[3].base)))
		c.store(high, inRegister(float, c.compute("zip.high", vector, arguments[2].base, arguments[3].base)))
		return nil
	case "simd.Word":
		return []value{inRegister(unsigned, c.gather("gather.bytes", arguments[0], arguments[1].base))}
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

// requireOrdered refuses a uint64, which the targets would compare as if it had a sign.
func (c *compiler) requireOrdered(e ast.Expr) {
	if types.Identical(c.info().TypeOf(e).Underlying(), types.Typ[types.Uint64]) {
		panic(refusal("a uint64 is a set of bits, and has no order; convert it to int"))
	}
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
	callee := c.inlinable(call)
	signature := callee.signature()
	if signature.Recv() != nil {
		c.bind(signature.Recv(), c.receiver(ast.Unparen(call.Fun).(*ast.SelectorExpr)))
	}
	for i, v := range arguments {
		c.bind(signature.Params().At(i), v)
	}
	for result := range signature.Results().Variables() {
		if result.Name() != "" {
			c.bind(result, c.zero(result.Type()))
		}
	}
	c.calls = append(c.calls, callee)
	caller := c.statement
	for i, statement := range callee.Body.List {
		if last, ok := statement.(*ast.ReturnStmt); ok && i == len(callee.Body.List)-1 {
			c.statement = last
			results = c.values(last.Results)
			break
		}
		c.lower(statement)
	}
	for i := len(results); i < signature.Results().Len(); i++ { // a bare return
		results = append(results, c.snapshot(c.variables[signature.Results().At(i)].value))
	}
	c.calls, c.statement = c.calls[:len(c.calls)-1], caller
	return results
}

// inlinable returns the function called, if its body can take the call's place.
func (c *compiler) inlinable(call *ast.CallExpr) function {
	var callee function
	if static := typeutil.StaticCallee(c.info(), call); static != nil {
		callee = c.functions[static.Origin()]
	}
	name := types.ExprString(call.Fun)
	if callee.FuncDecl == nil || callee.Body == nil || callee.pkg.Module == nil {
		panic(refusal("kernels cannot call " + name))
	}
	s := callee.signature()
	generic := s.TypeParams() != nil && calleeName(c.info(), call) != "simd.Pick" || s.RecvTypeParams() != nil
	if generic || s.Variadic() || slices.Contains(c.calls, callee) {
		panic(refusal("kernels cannot call " + name + ", which is generic, variadic or recursive"))
	}
	return callee
}

// receiver returns the pointer that a method is called on.
func (c *compiler) receiver(method *ast.SelectorExpr) value {
	selection := c.info().Selections[method]
	path := selection.Index()[:len(selection.Index())-1] // to the embedded field that has the method
	if selection.Kind() != types.MethodVal || !isAggregate(pointee(selection.Recv())) {
		panic(refusal("kernels call methods on structs and arrays only"))
	}
	return c.load(c.field(c.value(method.X), pointee(selection.Recv()), path))
}
