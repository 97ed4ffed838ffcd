package main

import (
	"go/ast"
	"go/token"
)

// The most rounds of a loop with a constant count that are written out.
const (
	maxUnrolled        = 9
	maxUnrolledVectors = 2
)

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
	if s.Else != nil && c.asksAny(s.Cond) {
		panic(refusal("simd.Any only skips work, so it cannot have an else"))
	}
	if taken, known := c.decided(s.Cond); known {
		c.lower(map[bool]ast.Stmt{true: s.Body, false: s.Else}[taken])
		return
	}
	c.settle(s.Body, s.Else)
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
	if _, named := e.X.(*ast.Ident); !named || c.value(e.X).whole().base != nil {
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
		return calleeName(c.info(), e) == "simd.Any"
	case *ast.BinaryExpr:
		if e.Op == token.LAND {
			return c.isUniform(e.X) && c.isUniform(e.Y)
		}
		return e.Op != token.LOR && kindOf(c.info().TypeOf(e.X)) == uniform
	}
	return false
}

// asksAny reports whether a uniform condition includes simd.Any.
func (c *compiler) asksAny(condition ast.Expr) bool {
	e, binary := ast.Unparen(condition).(*ast.BinaryExpr)
	return !binary || e.Op == token.LAND && (c.asksAny(e.X) || c.asksAny(e.Y))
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
		if e.Op != token.EQL && e.Op != token.NEQ {
			c.requireOrdered(e.X)
		}
		a, b := c.value(e.X).whole(), c.value(e.Y).whole()
		c.emit(instruction{op: "unless" + e.Op.String(), inputs: []*register{c.register(a), c.register(b)}, text: label})
	}
}

func (c *compiler) loop(test func(exit string), body func()) {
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
	count := c.snapshot(c.value(s.X))
	if count.kind != uniform || count.perLane || s.Tok == token.ASSIGN {
		panic(refusal("kernels range over a uniform int only, and declare the counter with :="))
	}
	if over := calleeName(c.info(), s.X); over == "simd.Lanes" || over == "simd.Bytes" {
		c.enterLanes(s, over == "simd.Bytes")
		defer func() { c.inLanes = false }()
		counter.perLane, step, unrolled = true, c.lanes(), maxUnrolledVectors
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
	c.settle(s)
	c.loop(func(exit string) {
		c.emit(instruction{op: "unless<", inputs: []*register{counter.base, limit}, text: exit})
	}, func() {
		round()
		c.emit(instruction{op: "address", result: counter.base, memory: address{base: counter.base, offset: step}})
	})
}

// enterLanes opens a lane loop, in which one round stands for many of Go's.
func (c *compiler) enterLanes(s *ast.RangeStmt, bytes bool) {
	if c.inLanes {
		panic(refusal("lane loops cannot nest"))
	}
	if bytes != c.bytes {
		panic(refusal(noMixedLanes))
	}
	c.inLanes = true
	carried := c.assigned(s)
	for _, b := range carried {
		if b.kind == uniform || b.kind == pointer {
			panic(refusal("a lane loop runs once for many lanes, so it cannot assign an int or a pointer from outside"))
		}
		if b.base.variable && !b.base.partial {
			panic(refusal(noShares))
		}
	}
	c.settle(s)
	for _, b := range carried {
		b.base.partial = true
	}
}
