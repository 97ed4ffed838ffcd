package main

import (
	"go/ast"
	"go/constant"
	"go/token"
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
		call, ok := ast.Unparen(s.X).(*ast.CallExpr)
		if !ok {
			panic(refusal("kernels cannot use this statement"))
		}
		c.call(call)
	case *ast.IfStmt:
		c.conditional(s)
	case *ast.RangeStmt:
		c.rangeLoop(s)
	case *ast.ForStmt:
		c.lower(s.Init)
		c.settle(s.Body, s.Post)
		c.loop(func(exit string) { c.branchUnless(s.Cond, exit) }, func() { c.lower(s.Body); c.lower(s.Post) })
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
			variable := c.info().Defs[name]
			c.bind(variable, c.zero(variable.Type()))
		}
	}
}

func (c *compiler) assignment(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		// go/token lists the compound assignments in the order of their operators.
		c.assign(s.Lhs[0], c.binary(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0]))
		return
	}
	values, places := c.values(s.Rhs), make([]*location, len(s.Lhs))
	for i, to := range s.Lhs { // Go finds every place before it assigns to any
		if _, named := to.(*ast.Ident); !named {
			at := c.locate(to)
			at.value = c.snapshot(at.value)
			places[i] = &at
		}
	}
	for i, v := range values {
		if places[i] != nil {
			c.store(*places[i], v)
		} else {
			c.assign(s.Lhs[i], v)
		}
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
	if b == nil {
		panic(refusal("kernels cannot use " + name.Name))
	}
	if b.active != c.active {
		if v.kind == uniform || v.kind == pointer || v.kind == boolean {
			panic(refusal("an if on lane values can only assign numbers in lanes"))
		}
		v = inRegister(v.kind, c.compute(c.sized("select"), vector, c.active, v.base, b.base))
	}
	switch {
	case b.base == nil || !b.base.variable:
		b.value = c.snapshot(v)
	case v.perLane != b.perLane:
		panic(refusal(name.Name + " must include the lane counter on every path or on none"))
	case v.base != nil && v.base.partial && !b.base.partial:
		panic(refusal(noShares))
	default:
		c.move(b.base, c.register(v))
	}
}

// settle gives each outer variable that the statements assign one register for
// good, so that every path through them leaves its value in the same place.
func (c *compiler) settle(statements ...ast.Stmt) {
	for _, statement := range statements {
		for _, b := range c.assigned(statement) {
			if b.base == nil || !b.base.variable {
				present := c.register(b.value)
				b.address = address{base: &register{class: present.class, variable: true}}
				c.move(b.base, present)
			}
		}
	}
}

// assigned returns the variables that statement assigns but does not declare.
func (c *compiler) assigned(statement ast.Stmt) (outer []*binding) {
	if statement == nil {
		return nil
	}
	for inner := range ast.Preorder(statement) {
		var targets []ast.Expr
		switch s := inner.(type) {
		case *ast.AssignStmt:
			targets = s.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{s.X}
		}
		for _, to := range targets {
			name, _ := to.(*ast.Ident)
			variable := c.info().Uses[name]
			if b := c.variables[variable]; b != nil && (variable.Pos() < statement.Pos() || variable.Pos() >= statement.End()) {
				outer = append(outer, b)
			}
		}
	}
	return outer
}
