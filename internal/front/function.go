package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A function is an IR function being built: a declaration, a function literal,
// the body of a range over a function, or a wrapper.
type function struct {
	*instance
	fn     *ir.Func
	region *ir.Region // where instructions go; nil where control cannot arrive
	depth  int
	pos    token.Pos
	exited map[*ir.Instr]bool // the targets of its jumps

	parent   *function
	captures []capture

	source *function   // the one that a return statement leaves
	result []*ir.Value // pointers to the results, if they are named or a range body returns
	scopes []scope
	yield  *rangeBody // set in the body of a range over a function
}

// A capture is a value of the parent function, bound as a parameter.
type capture struct{ outer, param *ir.Value }

// A variable is a Go variable's value, or its address if it ever changes.
type variable struct {
	operand
	owner *function
}

func (in *instance) newFunction(name string, pos token.Pos) *function {
	fn := &ir.Func{Name: name, TypeParams: in.typeParams}
	fn.Body = fn.NewRegion()
	in.module.Funcs = append(in.module.Funcs, fn)
	f := &function{instance: in, fn: fn, region: fn.Body, pos: pos, exited: map[*ir.Instr]bool{}}
	f.source = f
	return f
}

func (f *function) addParam(t *ir.Type) *ir.Value {
	v := f.fn.NewValue(t)
	f.fn.Body.Params = append(f.fn.Body.Params, v)
	return v
}

// paramsOf returns a function's receiver, if it has one, and its parameters.
func paramsOf(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		params = slices.Insert(params, 0, sig.Recv())
	}
	return params
}

// lowerBody builds f from a Go function's signature and body.
func (f *function) lowerBody(sig *types.Signature, body *ast.BlockStmt) {
	for _, p := range paramsOf(sig) {
		f.pos = p.Pos()
		f.try(func() { f.declare(p, f.addParam(f.irType(f.subst(p.Type())))) })
	}
	for r := range sig.Results().Variables() {
		t := ir.StructOf()
		f.pos = r.Pos()
		f.try(func() { t = f.irType(f.subst(r.Type())) })
		f.fn.Results = append(f.fn.Results, t)
		if r.Name() != "" {
			f.result = append(f.result, f.newVar(t))
			f.vars[r] = variable{at(f.result[len(f.result)-1]), f}
		}
	}
	f.stmts(f.skipAhead(body.List))
	if f.region != nil && len(f.fn.Results) == 0 {
		f.end(ir.OpReturn, nil)
	} else if f.region != nil {
		f.end(ir.OpUnreachable, nil)
	}
}

// closure returns a func value whose function build fills in.
func (f *function) closure(build func(g *function)) *ir.Value {
	g := f.newFunction(f.unique(f.fn.Name+".func"), f.pos)
	g.parent, g.depth = f, f.depth
	g.deepen()
	build(g)
	t := ir.FuncOf(ir.TypesOf(g.fn.Body.Params), g.fn.Results)
	var bound, params []*ir.Value
	for _, c := range g.captures {
		bound, params = append(bound, c.outer), append(params, c.param)
	}
	g.fn.Body.Params = append(params, g.fn.Body.Params...)
	in := f.emit(ir.OpClosure, []*ir.Type{t}, bound...)
	in.Str, in.Types = g.fn.Name, ownTypeArgs(f.typeParams)
	return in.Result()
}

// wrapper returns a func value of type t that returns what call does.
func (f *function) wrapper(t *ir.Type, call func(g *function, args []*ir.Value) []*ir.Value) *ir.Value {
	return f.closure(func(g *function) {
		var args []*ir.Value
		for _, p := range t.Fields {
			args = append(args, g.addParam(p))
		}
		g.fn.Results = t.Results
		g.end(ir.OpReturn, nil, call(g, args)...)
	})
}

// ownTypeArgs returns $0, $1, …, which hand a kernel's type arguments on.
func ownTypeArgs(n int) []*ir.Type {
	var list []*ir.Type
	for i := range n {
		list = append(list, ir.TypeParam(i))
	}
	return list
}

// captured returns v, a value of the enclosing function owner, as a value of f.
func (f *function) captured(owner *function, v *ir.Value) *ir.Value {
	if f == owner {
		return v
	}
	outer := f.parent.captured(owner, v)
	for _, c := range f.captures {
		if c.outer == outer {
			return c.param
		}
	}
	param := f.fn.NewValue(v.Type)
	f.captures = append(f.captures, capture{outer, param})
	return param
}

// declare brings v into scope with a value. A variable that never changes is
// that value, which lets the optimiser see through it and closures bind it.
func (f *function) declare(v *types.Var, value *ir.Value) {
	f.bind(v, value, len(f.uses().changes[v]) > 0)
}

func (f *function) bind(v *types.Var, value *ir.Value, changes bool) {
	op := operand{v: value}
	if changes {
		op = at(f.spill(value))
	}
	f.vars[v] = variable{op, f}
}

func (f *function) lookup(v *types.Var) operand {
	local, ok := f.vars[v]
	if !ok {
		panic(abandoned{}) // its declaration was refused
	}
	return operand{f.captured(local.owner, local.v), local.indirect}
}

// positioned lists the ops that can fault, or be named in a refusal.
var positioned = map[ir.Op]bool{
	ir.OpQuo: true, ir.OpMod: true, ir.OpLsh: true, ir.OpRsh: true, ir.OpElem: true, ir.OpVar: true,
	ir.OpShared: true, ir.OpGet: true, ir.OpSet: true, ir.OpField: true, ir.OpIndex: true, ir.OpSlice: true,
	ir.OpArrayPtr: true, ir.OpCopy: true, ir.OpCall: true, ir.OpClosure: true, ir.OpApply: true, ir.OpSync: true,
	ir.OpPanic: true, ir.OpBarrier: true, ir.OpShuffle: true, ir.OpBallot: true, ir.OpPrint: true,
	ir.OpIf: true, ir.OpLoop: true, ir.OpFor: true, ir.OpBlock: true, ir.OpEq: true, ir.OpNe: true,
}

// mayComputeFloat64 reports whether an op is one that some devices refuse, by its position.
func mayComputeFloat64(op ir.Op, args []*ir.Value) bool {
	return (op.IsPure() && op != ir.OpConv || op == ir.OpMulAdd) && len(args) > 0 &&
		(args[0].Type == ir.F64 || args[0].Type == ir.C128 || args[0].Type.Kind == ir.KindParam)
}

func (f *function) emit(op ir.Op, results []*ir.Type, args ...*ir.Value) *ir.Instr {
	in := f.fn.NewInstr(op, results, args...)
	if positioned[op] || mayComputeFloat64(op, args) {
		in.Pos = f.irPos(f.decl, f.pos)
	}
	f.region.Instrs = append(f.region.Instrs, in)
	return in
}

// op emits an instruction with one result.
func (f *function) op(op ir.Op, t *ir.Type, args ...*ir.Value) *ir.Value {
	return f.emit(op, []*ir.Type{t}, args...).Result()
}

// opInt is op for an instruction with an integer.
func (f *function) opInt(op ir.Op, n int64, t *ir.Type, args ...*ir.Value) *ir.Value {
	v := f.op(op, t, args...)
	v.Def.Int = n
	return v
}

// end closes the current region with a jump.
func (f *function) end(op ir.Op, target *ir.Instr, args ...*ir.Value) {
	f.emit(op, nil, args...).Target = target
	f.exited[target] = true
	f.region = nil
}

func (f *function) int(n int64) *ir.Value     { return f.opInt(ir.OpConst, n, ir.I64) }
func (f *function) zero(t *ir.Type) *ir.Value { return f.op(ir.OpZero, t) }

func (f *function) bool(b bool) *ir.Value {
	if b {
		return f.opInt(ir.OpConst, 1, ir.Bool)
	}
	return f.opInt(ir.OpConst, 0, ir.Bool)
}

func (f *function) string(s string) *ir.Value {
	v := f.op(ir.OpConst, ir.String)
	v.Def.Str = s
	return v
}

func (f *function) newVar(t *ir.Type) *ir.Value { return f.op(ir.OpVar, ir.PointerTo(t)) }
func (f *function) get(p *ir.Value) *ir.Value   { return f.op(ir.OpGet, p.Type.Elem, p) }
func (f *function) set(p, v *ir.Value)          { f.emit(ir.OpSet, nil, p, v) }

func (f *function) extract(v *ir.Value, i int) *ir.Value {
	return f.opInt(ir.OpExtract, int64(i), v.Type.Part(int64(i)), v)
}

// spill returns the address of a new variable that holds v.
func (f *function) spill(v *ir.Value) *ir.Value {
	p := f.newVar(v.Type)
	if v.Op() != ir.OpZero {
		f.set(p, v)
	}
	return p
}

// fault ends the region with a panic.
func (f *function) fault(message *ir.Value) {
	f.emit(ir.OpPanic, nil, message)
	f.end(ir.OpUnreachable, nil)
}

func (f *function) deepen() {
	if f.depth++; f.depth > maxNesting {
		f.refuse(Limits, "the code nests more than %d levels deep; move its inner part to a helper", maxNesting)
	}
}

// nest adds a region to in, and fills it with body. If control reaches its end,
// it takes the jump last, with the values that body returns.
func (f *function) nest(in *ir.Instr, last ir.Op, params []*ir.Type, body func(params []*ir.Value) []*ir.Value) {
	f.deepen()
	outer, pos := f.region, f.pos
	f.region = f.fn.NewRegion(params...)
	in.Regions = append(in.Regions, f.region)
	if values := body(f.region.Params); f.region != nil {
		f.end(last, in, values...)
	}
	f.region, f.pos = outer, pos
	f.depth--
}

// nestStmts is nest for a region with no parameters and no values.
func (f *function) nestStmts(in *ir.Instr, last ir.Op, body func()) {
	f.nest(in, last, nil, func([]*ir.Value) []*ir.Value {
		if body != nil {
			body()
		}
		return nil
	})
}

// branch emits an if statement. Either arm may be nil.
func (f *function) branch(cond *ir.Value, then, otherwise func()) {
	in := f.emit(ir.OpIf, nil, cond)
	f.nestStmts(in, ir.OpExit, then)
	f.nestStmts(in, ir.OpExit, otherwise)
}

// choose emits an if that has a value.
func (f *function) choose(cond *ir.Value, t *ir.Type, then, otherwise func() *ir.Value) *ir.Value {
	in := f.emit(ir.OpIf, []*ir.Type{t}, cond)
	for _, arm := range []func() *ir.Value{then, otherwise} {
		f.nest(in, ir.OpExit, nil, func([]*ir.Value) []*ir.Value { return []*ir.Value{arm()} })
	}
	return in.Result()
}

// count emits a loop over the integers from zero to below n.
func (f *function) count(n *ir.Value, body func(i *ir.Value)) {
	in := f.emit(ir.OpFor, nil, f.zero(n.Type), n)
	in.Int = 1
	f.nest(in, ir.OpContinue, []*ir.Type{n.Type}, func(params []*ir.Value) []*ir.Value {
		body(params[0])
		return nil
	})
}

// block runs body in a block, which is left out if nothing jumps to its end.
func (f *function) block(body func(end *destination)) {
	in, used := f.emit(ir.OpBlock, nil), false
	f.nestStmts(in, ir.OpExit, func() {
		body(&destination{f, func() { f.end(ir.OpExit, in) }})
		used = f.exited[in]
	})
	if used {
		return
	}
	inner := in.Regions[0]
	f.region.Instrs = append(f.region.Instrs[:len(f.region.Instrs)-1], inner.Instrs...)
	if inner.Last().Target == in {
		f.region.Instrs = f.region.Instrs[:len(f.region.Instrs)-1]
	} else {
		f.region = nil
	}
}
