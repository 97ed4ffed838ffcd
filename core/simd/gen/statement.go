package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// The most rounds of a loop with a constant count that are written out.
const (
	maxUnrolled        = 9
	maxUnrolledVectors = 2
)

func (c *compiler) lower(statement ast.Stmt) {
	outer := c.statement
	c.statement = statement
	switch s := statement.(type) {
	case nil:
	case *ast.BlockStmt:
		for _, inner := range s.List {
			c.lower(inner)
		}
	case *ast.DeclStmt:
		c.declare(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		c.assignment(s)
	case *ast.IncDecStmt:
		c.increment(s)
	case *ast.ExprStmt:
		c.call(s.X.(*ast.CallExpr))
	case *ast.IfStmt:
		c.conditional(s)
	case *ast.RangeStmt:
		c.rangeLoop(s)
	case *ast.ForStmt:
		c.lower(s.Init)
		c.loop(s, func(exit string) { c.branchUnless(s.Cond, exit) }, func() { c.lower(s.Body); c.lower(s.Post) })
	default:
		panic(refusal("kernels cannot use this statement"))
	}
	c.statement = outer
}

// declare starts variables at zero. Constants need nothing: the type checker has their values.
func (c *compiler) declare(declaration *ast.GenDecl) {
	if declaration.Tok != token.VAR {
		return
	}
	for _, spec := range declaration.Specs {
		if len(spec.(*ast.ValueSpec).Values) > 0 {
			panic(refusal("use := to declare a variable with a value"))
		}
		for _, name := range spec.(*ast.ValueSpec).Names {
			variable, zero := c.info().Defs[name], number(0)
			if k := kindOf(variable.Type()); k != uniform {
				zero = inRegister(k, c.constant(0))
			}
			c.bind(variable, zero)
		}
	}
}

func (c *compiler) assignment(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		// go/token lists the compound assignments in the order of their operators.
		c.assign(s.Lhs[0], c.binary(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0]))
		return
	}
	for i, v := range c.values(s.Rhs) {
		c.assign(s.Lhs[i], v)
	}
}

func (c *compiler) increment(s *ast.IncDecStmt) {
	v, op := c.value(s.X), s.Tok.String()[:1]
	one := c.literal(v.kind, constant.MakeInt64(1))
	if v.kind == uniform {
		c.assign(s.X, c.arithmetic(v, op, one))
		return
	}
	c.assign(s.X, inRegister(v.kind, c.compute(c.typed(op, v.kind), vector, v.base, one.base)))
}

func (c *compiler) assign(to ast.Expr, v value) {
	name, ok := to.(*ast.Ident)
	switch {
	case !ok:
		c.store(c.locate(to), v)
		return
	case name.Name == "_":
		return
	case c.info().Defs[name] != nil:
		c.bind(c.info().Defs[name], v)
		return
	}
	b := c.variables[c.info().Uses[name]]
	if b.active != c.active {
		if v.kind == uniform || v.kind == pointer || v.kind == boolean {
			panic(refusal("an if on lane values can only assign numbers in lanes"))
		}
		v = inRegister(v.kind, c.compute(c.sized("select"), vector, c.active, v.base, b.base))
	}
	if b.base != nil && b.base.variable {
		c.move(b.base, c.register(v))
		return
	}
	b.value = v
}

// settle gives each outer variable that node assigns one register for good, so
// that every path through node leaves its value in the same place.
func (c *compiler) settle(node ast.Node) {
	for inner := range ast.Preorder(node) {
		var assigned []ast.Expr
		switch s := inner.(type) {
		case *ast.AssignStmt:
			assigned = s.Lhs
		case *ast.IncDecStmt:
			assigned = []ast.Expr{s.X}
		}
		for _, to := range assigned {
			name, _ := to.(*ast.Ident)
			b := c.variables[c.info().Uses[name]]
			if b == nil || b.base != nil && b.base.variable || declaredWithin(c.info().Uses[name], node) {
				continue
			}
			present := c.register(b.value)
			home := &register{class: present.class, variable: true}
			c.move(home, present)
			b.address = address{base: home}
		}
	}
}

// declaredWithin leaves out a for statement's own header, whose variables outlive a round.
func declaredWithin(variable types.Object, node ast.Node) bool {
	if loop, ok := node.(*ast.ForStmt); ok {
		node = loop.Body
	}
	return node.Pos() <= variable.Pos() && variable.Pos() < node.End()
}

func (c *compiler) conditional(s *ast.IfStmt) {
	c.lower(s.Init)
	if !c.isUniform(s.Cond) {
		outer, condition := c.active, c.snapshot(c.value(s.Cond)).base
		c.active = c.within(outer, condition)
		c.lower(s.Body)
		if s.Else != nil {
			c.active = c.within(outer, c.compute("not.m", mask, condition))
			c.lower(s.Else)
		}
		c.active = outer
		return
	}
	if taken, known := c.decided(s.Cond); known {
		c.lower(map[bool]ast.Stmt{true: s.Body, false: s.Else}[taken])
		return
	}
	c.settle(s)
	otherwise, end := c.newLabel(), c.newLabel()
	c.branchUnless(s.Cond, otherwise)
	c.lower(s.Body)
	if s.Else != nil {
		c.jump(end)
	}
	c.place(otherwise)
	if s.Else != nil {
		c.lower(s.Else)
		c.place(end)
	}
}

// decided settles "name == constant" when inlining has made name a constant too.
func (c *compiler) decided(condition ast.Expr) (taken, known bool) {
	e, ok := condition.(*ast.BinaryExpr)
	if !ok || e.Op != token.EQL || c.info().Types[e.Y].Value == nil {
		return false, false
	}
	if _, named := e.X.(*ast.Ident); !named || c.value(e.X).base != nil {
		return false, false
	}
	return c.value(e.X).offset == c.value(e.Y).offset, true
}

func (c *compiler) within(outer, condition *register) *register {
	if outer == nil {
		return condition
	}
	return c.compute("and.m", mask, outer, condition)
}

// isUniform reports whether a condition is the same in every lane, so that it can branch.
func (c *compiler) isUniform(condition ast.Expr) bool {
	switch e := ast.Unparen(condition).(type) {
	case *ast.CallExpr:
		return c.callee(e) == "simd.Any"
	case *ast.BinaryExpr:
		if e.Op == token.LAND {
			return c.isUniform(e.X) && c.isUniform(e.Y)
		}
		return e.Op != token.LOR && kindOf(c.info().TypeOf(e.X)) == uniform
	}
	return false
}

func (c *compiler) branchUnless(condition ast.Expr, label string) {
	if !c.isUniform(condition) {
		panic(refusal("a loop's condition must be the same in every lane"))
	}
	switch e := ast.Unparen(condition).(type) {
	case *ast.CallExpr:
		c.emit(instruction{op: c.sized("unless.any"), inputs: []*register{c.value(e.Args[0]).base}, text: label})
	case *ast.BinaryExpr:
		if e.Op == token.LAND {
			c.branchUnless(e.X, label)
			c.branchUnless(e.Y, label)
			return
		}
		a, b := c.value(e.X), c.value(e.Y)
		if a.perLane || b.perLane {
			panic(refusal("convert a lane counter to int32 to compare it"))
		}
		c.emit(instruction{op: "unless" + e.Op.String(), inputs: []*register{c.register(a), c.register(b)}, text: label})
	}
}

func (c *compiler) loop(node ast.Node, test func(exit string), body func()) {
	c.settle(node)
	top, exit := c.newLabel(), c.newLabel()
	c.depth++
	c.place(top)
	test(exit)
	body()
	c.jump(top)
	c.depth--
	c.place(exit)
}

func (c *compiler) rangeLoop(s *ast.RangeStmt) {
	counter, step, unrolled := value{kind: uniform}, int64(1), int64(maxUnrolled)
	if call, ok := s.X.(*ast.CallExpr); ok && (c.callee(call) == "simd.Lanes" || c.callee(call) == "simd.Bytes") {
		counter.perLane, step, unrolled = true, c.lanes(), maxUnrolledVectors
	}
	count := c.snapshot(c.value(s.X))
	if count.kind != uniform {
		panic(refusal("kernels range over integers only"))
	}
	round := func() {
		if name, ok := s.Key.(*ast.Ident); ok {
			c.bind(c.info().Defs[name], counter)
		}
		c.lower(s.Body)
	}
	if count.base == nil && count.offset <= unrolled*step {
		for ; counter.offset < count.offset; counter.offset += step {
			round()
		}
		return
	}
	limit := c.register(count)
	counter.base = c.register(number(0))
	c.loop(s, func(exit string) {
		c.emit(instruction{op: "unless<", inputs: []*register{counter.base, limit}, text: exit})
	}, func() {
		round()
		c.emit(instruction{op: "address", result: counter.base, memory: address{base: counter.base, offset: step}})
	})
}
