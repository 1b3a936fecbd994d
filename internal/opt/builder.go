package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A builder appends to a function of kernel IR. It folds, shares common
// subexpressions and drops needless control flow as it goes, so a pass that
// copies a function through it need not clean up after itself.
type builder struct {
	f      *ir.Func
	region *ir.Region
	depth  int         // of the region
	leaves []*ir.Instr // pure and without operands: they open the function
	mems   map[*ir.Mem]*ir.Value
	exits  map[*ir.Instr][]*ir.Instr

	known map[expr]*ir.Value
	scope []expr // entries of known, in the order that they go out of scope

	// A load is shared only with those that saw the same last write.
	clock     int32
	lastWrite map[*ir.Mem]int32
	lastFence int32
}

// An expr identifies a computation.
type expr struct {
	t     *ir.Type
	n     int64
	args  [3]int32
	write int32
	op    ir.Op
}

func exprOf(op ir.Op, t *ir.Type, n int64, args ...*ir.Value) expr {
	e := expr{op: op, t: t, n: n}
	for i, a := range args {
		e.args[i] = int32(a.ID)
	}
	return e
}

func newBuilder(like *ir.Func) *builder {
	f := &ir.Func{Name: like.Name, Group: like.Group, Resident: like.Resident, Body: &ir.Region{}}
	return &builder{f: f, region: f.Body, mems: map[*ir.Mem]*ir.Value{}, exits: map[*ir.Instr][]*ir.Instr{},
		known: make(map[expr]*ir.Value, like.NumValues()), lastWrite: map[*ir.Mem]int32{}}
}

func (b *builder) finish() *ir.Func {
	b.jump(ir.OpReturn, nil)
	b.f.Body.Instrs = append(b.leaves, b.f.Body.Instrs...)
	removeDead(b.f)
	return b.f
}

// ended reports whether control has left the region. What is built after that is dropped.
func (b *builder) ended() bool { return len(b.region.Instrs) > 0 && b.region.Last().Op.IsJump() }

func (b *builder) append(in *ir.Instr) *ir.Instr {
	if !b.ended() {
		b.region.Instrs = append(b.region.Instrs, in)
	}
	return in
}

func (b *builder) remember(e expr, v *ir.Value) {
	b.known[e] = v
	b.scope = append(b.scope, e)
}

// leaf returns a pure value that has no operands.
func (b *builder) leaf(op ir.Op, t *ir.Type, n int64) *ir.Value {
	e := exprOf(op, t, n)
	if b.known[e] == nil {
		b.known[e] = b.newLeaf(op, t, n).Result()
	}
	return b.known[e]
}

func (b *builder) newLeaf(op ir.Op, t *ir.Type, n int64) *ir.Instr {
	in := b.f.NewInstr(op, []*ir.Type{t})
	in.Int = n
	b.leaves = append(b.leaves, in)
	return in
}

func (b *builder) mem(m *ir.Mem) *ir.Value {
	if b.mems[m] == nil {
		in := b.newLeaf(ir.OpMem, ir.Ref, 0)
		in.Mem = m
		b.mems[m] = in.Result()
	}
	return b.mems[m]
}

// memOf returns the memory that ref names, or nil if that is not yet known.
func memOf(ref *ir.Value) *ir.Mem {
	if ref.Op() != ir.OpMem {
		return nil
	}
	return ref.Def.Mem
}

func (b *builder) constant(t *ir.Type, n int64) *ir.Value {
	return b.leaf(ir.OpConst, t, ir.Canonical(t, n))
}

func (b *builder) i64(n int64) *ir.Value { return b.constant(ir.I64, n) }
func (b *builder) yes() *ir.Value        { return b.constant(ir.Bool, 1) }
func (b *builder) no() *ir.Value         { return b.constant(ir.Bool, 0) }
func (b *builder) noRef() *ir.Value      { return b.constant(ir.Ref, 0) }

func (b *builder) boolean(v bool) *ir.Value {
	if v {
		return b.yes()
	}
	return b.no()
}

func (b *builder) zeros(types []*ir.Type) []*ir.Value {
	return mapped(types, func(t *ir.Type) *ir.Value { return b.constant(t, 0) })
}

func (b *builder) param(t *ir.Type, i int) *ir.Value { return b.leaf(ir.OpParam, t, int64(i)) }

// pure returns the result of a pure op.
func (b *builder) pure(op ir.Op, t *ir.Type, n int64, args ...*ir.Value) *ir.Value {
	if len(args) == 0 {
		return b.leaf(op, t, n)
	}
	if op.IsCommutative() && rank(args[0]) < rank(args[1]) {
		args = []*ir.Value{args[1], args[0]}
	}
	if v := b.fold(op, t, n, args); v != nil {
		return v
	}
	e := exprOf(op, t, n, args...)
	if v := b.known[e]; v != nil {
		return v
	}
	in := b.append(b.f.NewInstr(op, []*ir.Type{t}, slices.Clone(args)...))
	in.Int = n
	b.remember(e, in.Result())
	return in.Result()
}

// rank orders the operands of commutative ops, with constants last.
func rank(v *ir.Value) int {
	if v.Op() == ir.OpConst {
		return -1
	}
	return v.ID
}

// op is pure for an op whose result's type follows from its operands.
func (b *builder) op(op ir.Op, args ...*ir.Value) *ir.Value {
	t := args[0].Type
	switch {
	case op.IsCompare():
		t = ir.Bool
	case op == ir.OpSelect:
		t = args[1].Type
	case op == ir.OpClz, op == ir.OpPopcount:
		t = ir.U32
	}
	return b.pure(op, t, 0, args...)
}

// opN is op with a constant for its second operand.
func (b *builder) opN(op ir.Op, x *ir.Value, n int64) *ir.Value {
	t := x.Type
	if op == ir.OpShl || op == ir.OpShr {
		t = ir.U32
	}
	return b.op(op, x, b.constant(t, n))
}

func (b *builder) add(x, y *ir.Value) *ir.Value       { return b.op(ir.OpAdd, x, y) }
func (b *builder) sub(x, y *ir.Value) *ir.Value       { return b.op(ir.OpSub, x, y) }
func (b *builder) mul(x, y *ir.Value) *ir.Value       { return b.op(ir.OpMul, x, y) }
func (b *builder) and(x, y *ir.Value) *ir.Value       { return b.op(ir.OpAnd, x, y) }
func (b *builder) or(x, y *ir.Value) *ir.Value        { return b.op(ir.OpOr, x, y) }
func (b *builder) not(x *ir.Value) *ir.Value          { return b.op(ir.OpNot, x) }
func (b *builder) less(x, y *ir.Value) *ir.Value      { return b.op(ir.OpLt, x, y) }
func (b *builder) choose(c, x, y *ir.Value) *ir.Value { return b.op(ir.OpSelect, c, x, y) }

func (b *builder) conv(t *ir.Type, x *ir.Value) *ir.Value { return b.pure(ir.OpConv, t, 0, x) }

func (b *builder) aligned(x *ir.Value, n int64) *ir.Value { return b.pure(ir.OpAligned, x.Type, n, x) }

// maxOffset bounds the constant part of an address. With it, and with memories
// that are not Huge, an index may be computed modulo 2³²: an access that
// happens is in bounds, so the variable part fits an i32.
const maxOffset = 1 << 24

// MaxSmallIndex is the most scalars that a memory may hold and not be Huge.
const MaxSmallIndex = 1<<31 - 1 - maxOffset

// An address is the operands of a load, store or atomic.
type address struct {
	ref, index, guard *ir.Value
	offset            int64
}

func addressOf(in *ir.Instr) address {
	a := address{ref: in.Args[0], index: in.Args[1], guard: in.Args[2]}
	if in.Op != ir.OpAtomic {
		a.offset = in.Int
	}
	return a
}

// normalize moves as much of the address as may be into its offset.
func (b *builder) normalize(a address) address {
	a.guard = b.decided(a.guard)
	fits := func(n int64) bool { return -maxOffset < n && n < maxOffset }
	if !fits(a.offset) {
		a.index, a.offset = b.opN(ir.OpAdd, a.index, a.offset), 0
	}
	if rest, n := b.splitConstant(a.index); fits(n) && fits(n+a.offset) {
		a.index, a.offset = rest, a.offset+n
	}
	return a
}

// splitConstant returns rest and n such that v is rest + n.
func (b *builder) splitConstant(v *ir.Value) (rest *ir.Value, n int64) {
	if n, ok := v.Const(); ok {
		return b.constant(v.Type, 0), n
	}
	if v.Op() == ir.OpAdd {
		if n, ok := v.Arg(1).Const(); ok {
			return v.Arg(0), n
		}
	}
	return v, 0
}

func (b *builder) loadExpr(t *ir.Type, a address) expr {
	e := exprOf(ir.OpLoad, t, a.offset, a.ref, a.index, a.guard)
	switch m := memOf(a.ref); {
	case m == nil:
		e.write = b.clock
	case !m.ReadOnly:
		e.write = max(b.lastWrite[m], b.lastFence)
	}
	return e
}

func (b *builder) load(t *ir.Type, a address) *ir.Value {
	a = b.normalize(a)
	if a.guard.Is(0) || a.ref.Is(0) {
		return b.constant(t, 0)
	}
	if m := memOf(a.ref); m != nil && m.Space == ir.SpaceConst && a.index.Is(0) && a.guard.Is(1) {
		if at := a.offset * t.Size; 0 <= at && at+t.Size <= m.Size {
			return b.constant(t, ir.Decode(t, m.Data[at:]))
		}
	}
	e := b.loadExpr(t, a)
	if b.known[e] == nil {
		b.remember(e, b.access(ir.OpLoad, []*ir.Type{t}, a).Result())
	}
	return b.known[e]
}

func (b *builder) store(a address, cell ir.Hints, values ...*ir.Value) {
	a = b.normalize(a)
	if a.guard.Is(0) || a.ref.Is(0) {
		return
	}
	b.access(ir.OpStore, nil, a, values...).Hints = cell
	b.clock++
	m := memOf(a.ref)
	if m == nil {
		b.fence()
		return
	}
	b.lastWrite[m] = b.clock
	if a.guard.Is(1) {
		b.remember(b.loadExpr(values[0].Type, a), values[0])
	}
}

func (b *builder) atomic(op ir.AtomicOp, t *ir.Type, a address, operands ...*ir.Value) *ir.Value {
	a.index, a.offset = b.opN(ir.OpAdd, a.index, a.offset), int64(op)
	if a.guard.Is(0) || a.ref.Is(0) {
		return b.constant(t, 0)
	}
	b.fence()
	return b.access(ir.OpAtomic, []*ir.Type{t}, a, operands...).Result()
}

func (b *builder) access(op ir.Op, results []*ir.Type, a address, values ...*ir.Value) *ir.Instr {
	in := b.f.NewInstr(op, results, append([]*ir.Value{a.ref, a.index, a.guard}, values...)...)
	in.Int = a.offset
	return b.append(in)
}

// fence forgets what every writable memory holds.
func (b *builder) fence() {
	b.clock++
	b.lastFence = b.clock
}

// check emits a check, given its operands after the condition.
func (b *builder) check(site int64, ok *ir.Value, rest ...*ir.Value) {
	ok = b.decided(ok)
	e := exprOf(ir.OpCheck, nil, 0, ok, rest[0])
	if ok.Is(1) || b.known[e] != nil {
		return
	}
	b.remember(e, ok)
	args := append([]*ir.Value{ok}, rest...)
	for i := 2; i < len(args); i++ {
		// The record extends its numbers, so that need not be done on the hot path.
		if v := args[i]; v.Op() == ir.OpConv && keepsValue(v.Type, v.Arg(0).Type) {
			args[i] = v.Arg(0)
		}
	}
	b.append(b.f.NewInstr(ir.OpCheck, nil, args...)).Int = site
	if ok.Is(0) {
		b.jump(ir.OpUnreachable, nil)
	}
}

// effect emits an instruction that is neither folded nor shared.
func (b *builder) effect(op ir.Op, results []*ir.Type, n int64, args ...*ir.Value) []*ir.Value {
	in := b.append(b.f.NewInstr(op, results, args...))
	in.Int = n
	if op == ir.OpBarrier || op == ir.OpApply {
		b.fence()
	}
	return in.Results
}

func (b *builder) barrier() { b.effect(ir.OpBarrier, nil, 0) }

func mapped[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, x := range list {
		out[i] = f(x)
	}
	return out
}
