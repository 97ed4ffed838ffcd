package main

import (
	"go/ast"
	"go/types"
	"slices"
)

// location is a place in memory, and the type of what is there.
type location struct {
	value
	holds  types.Type
	gather *register // an index for each lane, to add to the address
}

func (c *compiler) locate(expression ast.Expr) location {
	switch e := ast.Unparen(expression).(type) {
	case *ast.StarExpr:
		return location{value: c.value(e.X), holds: c.info().TypeOf(e)}
	case *ast.IndexExpr:
		return c.element(e.X, c.value(e.Index))
	case *ast.SelectorExpr:
		if selection := c.info().Selections[e]; selection != nil {
			return field(c.value(e.X), pointee(selection.Recv()), selection.Index())
		}
	}
	panic(refusal("kernels cannot take the address of " + types.ExprString(expression)))
}

func pointee(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// field follows path through a struct at v and those embedded in it.
func field(v value, t types.Type, path []int) location {
	for _, i := range path {
		fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
		v.offset += sizes.Offsetsof(fields)[i]
		t = fields[i].Type()
	}
	return location{value: v, holds: t}
}

// element returns the place of list[index].
func (c *compiler) element(list ast.Expr, index value) location {
	holds := pointee(c.info().TypeOf(list)).Underlying().(interface{ Elem() types.Type }).Elem()
	at, size := location{value: c.value(list), holds: holds}, sizes.Sizeof(holds)
	if index.kind == signed {
		at.gather = index.base
		return at
	}
	if index.perLane && (at.perLane || kindOf(holds) == pointer || kindOf(holds) == uniform) {
		panic(refusal("a lane counter must index consecutive numbers"))
	}
	at.perLane = at.perLane || index.perLane
	at.offset += index.offset * size
	if index.base == nil {
		return at
	}
	if at.index != nil {
		at.base = c.register(value{address: address{base: at.base, index: at.index, scale: at.scale}})
	}
	at.index, at.scale = index.base, size
	if size != 1 && size != 4 && size != 8 {
		at.index, at.scale = c.compute("*.n", general, index.base, c.register(number(size))), 1
	}
	return at
}

func (c *compiler) load(from location) value {
	k := kindOf(from.holds)
	in := instruction{result: c.newRegister(vector), memory: from.address}
	switch from.holds.Underlying().(type) {
	case *types.Array, *types.Struct:
		return from.value
	}
	switch {
	case from.gather != nil && sizes.Sizeof(from.holds) == 4:
		return inRegister(k, c.compute("gather.word", vector, c.register(from.value), from.gather))
	case from.gather != nil:
		panic(refusal("only 32-bit numbers can be gathered"))
	case k == uniform || k == pointer:
		in.op, in.result = "load.general", c.newRegister(general)
	case !from.perLane:
		in.op = c.sized("broadcast")
		c.typed(in.op, k)
	case k == byteLane && !c.bytes:
		in.op = "load.widen"
	default:
		in.op = "load.vector"
	}
	return inRegister(k, c.emit(in))
}

func (c *compiler) store(to location, v value) {
	in := instruction{op: "store.vector", inputs: []*register{c.register(v)}, memory: to.address}
	switch {
	case c.active != nil:
		panic(refusal("an if on lane values cannot store; assign a variable and store it afterwards"))
	case v.kind == uniform:
		in.op = "store.general"
	case !to.perLane || to.gather != nil:
		panic(refusal("lane values must be stored at an index that includes the lane counter"))
	case v.kind == byteLane && !c.bytes:
		in.op = "store.narrow"
	}
	c.emit(in)
}
