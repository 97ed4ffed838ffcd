package main

import (
	"go/ast"
	"go/types"
	"math"
	"slices"
)

// location is a place in memory, and the type of what is there.
type location struct {
	value
	holds  types.Type
	gather *register // an index for each lane, to add to the address
}

// pointer returns the address of at.
func (at location) pointer() value {
	if at.gather != nil {
		panic(refusal("a lane value can index only a list of numbers, to read them"))
	}
	return at.value
}

func (c *compiler) locate(expression ast.Expr) location {
	switch e := ast.Unparen(expression).(type) {
	case *ast.StarExpr:
		return location{value: c.value(e.X), holds: c.info().TypeOf(e)}
	case *ast.IndexExpr:
		return c.element(e.X, c.value(e.Index))
	case *ast.SelectorExpr:
		if selection := c.info().Selections[e]; selection != nil && selection.Kind() == types.FieldVal {
			return c.field(c.value(e.X), pointee(selection.Recv()), selection.Index())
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
func (c *compiler) field(v value, t types.Type, path []int) location {
	for _, i := range path {
		if !isAggregate(t) {
			v, t = c.load(location{value: v, holds: t}), pointee(t)
		}
		fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
		v.offset += sizes.Offsetsof(fields)[i]
		t = fields[i].Type()
	}
	return location{value: v, holds: t}
}

// element returns the place of list[index].
func (c *compiler) element(list ast.Expr, index value) location {
	start := c.value(list)
	holds := pointee(c.info().TypeOf(list)).Underlying().(interface{ Elem() types.Type }).Elem()
	at, size := location{value: start, holds: holds}, sizes.Sizeof(holds)
	if index.kind != uniform {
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

// pairs returns the places of the two vectors that hold a vector's worth of pairs of floats.
func (c *compiler) pairs(list, index value) (low, high location) {
	const pairBytes = 8
	if !index.perLane || list.perLane {
		panic(refusal("a pair's index must include the lane counter, and its list must not"))
	}
	at := address{base: c.register(list), index: index.base, scale: pairBytes, offset: index.offset * pairBytes}
	low = location{value: value{address: at, kind: pointer, perLane: true}, holds: types.Typ[types.Float32]}
	high = low
	high.offset += c.target.vectorBytes
	return low, high
}

func (c *compiler) load(from location) value {
	k := kindOf(from.holds)
	in := instruction{result: c.newRegister(vector), memory: from.address}
	switch {
	case isAggregate(from.holds):
		return from.pointer()
	case k == boolean:
		panic(refusal(noStoredBools))
	case from.gather != nil && sizes.Sizeof(from.holds) == 4:
		return inRegister(k, c.gather("gather.word", from.value, from.gather))
	case from.gather != nil:
		panic(refusal("only 32-bit numbers can be gathered"))
	case k == uniform || k == pointer:
		in.op, in.result = "load.general", c.newRegister(general)
	case !from.perLane && k == byteLane && !c.bytes:
		in.op = "broadcast.byte"
		return inRegister(k, c.compute("&", vector, c.emit(in), c.constant(math.MaxUint8)))
	case !from.perLane:
		in.op = c.sized("broadcast")
	case k == byteLane && !c.bytes:
		in.op = "load.widen"
	default:
		in.op = "load.vector"
	}
	return inRegister(k, c.emit(in))
}

func (c *compiler) gather(op string, list value, indices *register) *register {
	if c.active != nil || c.guarded {
		panic(refusal("a gather reads in every lane, so a condition cannot guard it; limit the index and read before the condition"))
	}
	return c.compute(op, vector, c.register(list.whole()), indices)
}

func (c *compiler) store(to location, v value) {
	in := instruction{op: "store.vector", inputs: []*register{c.register(v)}, memory: to.address}
	switch {
	case c.active != nil || c.guarded:
		panic(refusal("an if on lane values cannot store; assign a variable and store it afterwards"))
	case v.kind == boolean || v.kind == pointer:
		panic(refusal("kernels store numbers only"))
	case v.kind == uniform && c.inLanes:
		panic(refusal("a lane loop runs once for many lanes, so it cannot store an int"))
	case v.kind == uniform && to.gather == nil:
		in.op = "store.general"
	case in.inputs[0].partial:
		panic(refusal(noShares))
	case !to.perLane || to.gather != nil:
		panic(refusal("lane values must be stored at an index that includes the lane counter"))
	case v.kind == byteLane && !c.bytes:
		in.op = "store.narrow"
	}
	c.emit(in)
}
