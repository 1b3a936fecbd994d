package simd

import (
	"slices"

	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// A value is what a pack holds for one value of the IR. One that is not varying
// gets its other forms when they are first wanted, but outside any loop that
// would repeat the work.
type value struct {
	t *ir.Type
	shape
	scalar Reg             // lane 0's
	index  Reg             // that, extended to 64 bits
	vecs   []Vec           // all the lanes'
	at     regalloc.Anchor // just after its definition
	born   int             // the schedule's clock then

	constant bool
	bits     int64
}

// held returns the type in which the machine computes with a t.
func held(t *ir.Type) *ir.Type {
	switch {
	case t == ir.Bool, t.Size >= 4 && t != ir.Ref:
		return t
	case t.IsSigned():
		return ir.I32
	}
	return ir.U32
}

func (l *lowerer) constant(t *ir.Type, bits int64) *value {
	return &value{t: t, constant: true, bits: ir.Canonical(t, bits)}
}

func (l *lowerer) float(t *ir.Type, x float64) *value { return l.constant(t, ir.FloatBits(t, x)) }

func (v *value) is(bits int64) bool { return v.constant && v.bits == bits }

func (l *lowerer) ofScalar(t *ir.Type, r Reg) *value {
	return &value{t: t, scalar: r, at: l.Here(), born: l.now()}
}

func (l *lowerer) ofSplat(t *ir.Type, v Vec) *value {
	return &value{t: t, vecs: slices.Repeat([]Vec{v}, l.parts), at: l.Here()}
}

// ofParts returns a varying value, given each Vec of the pack.
func (l *lowerer) ofParts(t *ir.Type, part func(i int) Vec) *value {
	v := &value{t: t, shape: varying, vecs: make([]Vec, l.parts)}
	for i := range v.vecs {
		v.vecs[i] = part(i)
	}
	return v
}

// strided returns the value whose lane 0 is first.
func (l *lowerer) strided(first *value, s shape) *value {
	if s == uniform {
		return first
	}
	v := l.ofScalar(first.t, l.scalarOf(first))
	v.shape, v.index = s, first.index
	return v
}

// first returns lane 0 of a value that is not varying.
func (l *lowerer) first(v *value) *value {
	if v.shape == uniform {
		return v
	}
	return &value{t: v.t, scalar: v.scalar, at: v.at, born: v.born}
}

// as returns v's bits as another type of the same width in registers.
func (l *lowerer) as(t *ir.Type, v *value) *value {
	switch {
	case v.t == t:
		return v
	case v.constant:
		return l.constant(t, v.bits)
	case t.IsFloat() && v.stride != 0: // the lanes' bits have the stride, and their floats do not
		vecs := l.vecsOf(v)
		return l.ofParts(t, func(i int) Vec { return vecs[i] })
	}
	w := *v
	w.t, w.index = t, 0
	return &w
}

func (l *lowerer) scalarOf(v *value) Reg {
	switch {
	case v.constant:
		return l.m.Constant(v.bits)
	case v.scalar == 0:
		l.At(v.at, func() { v.scalar = l.m.First(held(v.t), v.vecs[0]) })
	}
	return v.scalar
}

func (l *lowerer) indexOf(v *value) Reg {
	if v.constant || v.t.Size == 8 {
		return l.scalarOf(v)
	}
	if v.index == 0 {
		r := l.scalarOf(v)
		l.At(v.at, func() { v.index = l.m.Scalar(ir.OpConv, ir.I64, held(v.t), r) })
	}
	return v.index
}

func (l *lowerer) vecsOf(v *value) []Vec {
	t := held(v.t)
	switch {
	case v.vecs != nil:
	case v.constant:
		// Some masks take instructions to make, so this is not kept.
		return slices.Repeat([]Vec{l.m.Literal(t, func(int) int64 { return v.bits })}, l.parts)
	default:
		l.At(l.spreadAt(v), func() {
			v.vecs = slices.Repeat([]Vec{l.m.Splat(t, v.scalar)}, l.parts)
			for i := 0; i < l.parts && v.stride != 0; i++ {
				steps := l.m.Literal(t, func(lane int) int64 { return v.stride * int64(i*l.m.Lanes()+lane) })
				v.vecs[i] = l.m.Vector(ir.OpAdd, t, t, v.vecs[i], steps)
			}
		})
	}
	return v.vecs
}

// variable returns registers that assign can write many times.
func (l *lowerer) variable(t *ir.Type, s shape) *value {
	switch {
	case s.varying:
		return l.ofParts(t, func(int) Vec { return l.m.NewVec(held(t)) })
	case t.IsFloat():
		return &value{t: t, vecs: slices.Repeat([]Vec{l.m.NewVec(t)}, l.parts)}
	}
	return &value{t: t, shape: s, scalar: l.NewReg(regalloc.General)}
}

// read returns what a variable holds here. It must not be assigned while that is in use.
func (l *lowerer) read(variable *value) *value {
	v := *variable
	v.at, v.born = l.Here(), l.now()
	return &v
}

// distinct returns the vectors of a variable, each once.
func (v *value) distinct() []Vec {
	if v.varying {
		return v.vecs
	}
	return v.vecs[:min(1, len(v.vecs))]
}

func (l *lowerer) assign(variable, v *value) {
	if variable.scalar != 0 {
		l.Move(variable.scalar, l.scalarOf(v))
		return
	}
	from := l.vecsOf(v)
	for i, vec := range variable.distinct() {
		for half, r := range vec {
			if r != 0 {
				l.Move(r, from[i][half])
			}
		}
	}
}

// blend assigns only the lanes of a mask, or all if it is nil.
func (l *lowerer) blend(variable, v, mask *value) {
	if mask != nil && variable.varying {
		v = l.choose(mask, v, variable)
	}
	l.assign(variable, v)
}

func (l *lowerer) forget(variable *value) {
	if variable.scalar != 0 {
		l.Forget(variable.scalar)
	}
	for _, vec := range variable.distinct() {
		for _, r := range vec {
			if r != 0 {
				l.Forget(r)
			}
		}
	}
}

// within returns the lanes of a mask, which may be nil for all, in which c holds.
func (l *lowerer) within(mask, c *value) *value {
	if mask == nil {
		return c
	}
	return l.op(ir.OpAnd, mask, c)
}

// without returns the lanes of a mask in which c does not hold.
func (l *lowerer) without(mask, c *value) *value {
	if mask == nil {
		return l.op(ir.OpNot, c)
	}
	x, y := l.vecsOf(mask), l.vecsOf(c)
	return l.ofParts(ir.Bool, func(i int) Vec { return l.m.Without(x[i], y[i]) })
}

// branchAny goes to a label if "c holds in some lane" has this truth.
func (l *lowerer) branchAny(c *value, truth bool, to regalloc.Label) {
	if !c.varying {
		l.m.Branch(ir.OpNe, ir.U32, l.scalarOf(c), l.m.Constant(0), truth, to)
		return
	}
	some := c.vecs[0]
	for _, v := range c.vecs[1:] {
		some = l.m.Vector(ir.OpOr, ir.Bool, ir.Bool, some, v)
	}
	l.m.BranchAny(some, truth, to)
}

// branchUnlessAll goes to a label if c fails in some lane of the mask.
func (l *lowerer) branchUnlessAll(c, mask *value, to regalloc.Label) {
	switch {
	case !c.varying:
		l.branchAny(c, false, to)
	case mask != nil:
		l.branchAny(l.without(mask, c), true, to)
	default:
		all := c.vecs[0]
		for _, v := range c.vecs[1:] {
			all = l.m.Vector(ir.OpAnd, ir.Bool, ir.Bool, all, v)
		}
		l.m.Branch(ir.OpEq, ir.U32, l.m.Bits(all), l.m.Constant(1<<l.m.Lanes()-1), false, to)
	}
}

// bitsOf returns a mask as a u64.
func (l *lowerer) bitsOf(mask *value) *value {
	if mask == nil {
		return l.constant(ir.U64, int64(^uint64(0)>>(64-l.lanes)))
	}
	bits := l.constant(ir.U64, 0)
	for i, v := range l.vecsOf(mask) {
		bits = l.op(ir.OpOr, bits, l.shift(ir.OpShl, l.ofScalar(ir.U64, l.m.Bits(v)), int64(i*l.m.Lanes())))
	}
	return bits
}

func (l *lowerer) buffer(i int) Addr {
	return Addr{Base: l.m.Frame(), Offset: buffersAt + int64(i)*bufferBytes}
}

// putAside writes all of v's lanes to buffer i.
func (l *lowerer) putAside(i int, v *value) {
	t := held(v.t)
	for part, vec := range l.vecsOf(v) {
		l.m.StoreVector(t, l.partAt(l.buffer(i), t, part), vec, Vec{})
	}
}

// partAt returns the address of one Vec of neighbouring elements.
func (l *lowerer) partAt(a Addr, t *ir.Type, part int) Addr {
	a.Offset += int64(part*l.m.Lanes()) * t.Size
	return a
}

func (l *lowerer) inBuffer(i int, t *ir.Type, lane *value) Addr {
	a := l.buffer(i)
	if lane.constant {
		a.Offset += lane.bits * held(t).Size
	} else {
		a.Index, a.Scale = l.indexOf(lane), held(t).Size
	}
	return a
}

// loadUniform reads a float into both kinds of register. A load that is not used is dropped.
func (l *lowerer) loadUniform(t *ir.Type, a Addr) *value {
	if !t.IsFloat() {
		return l.ofScalar(t, l.m.Load(t, a))
	}
	scalar := l.m.Load(t, a)
	v := l.ofSplat(t, l.m.LoadSplat(t, a))
	v.scalar = scalar
	return v
}

// takeApart returns a function that gives one lane of v, a number. It uses buffer i.
func (l *lowerer) takeApart(i int, v *value) func(lane *value) *value {
	if v.varying {
		l.putAside(i, v)
	}
	return func(lane *value) *value {
		switch {
		case v.varying:
			at := l.inBuffer(i, v.t, lane)
			one := l.as(v.t, l.loadUniform(held(v.t), at))
			if v.t == ir.I32 {
				one.index = l.m.LoadIndex(at)
			}
			return one
		case v.stride != 0:
			return l.op(ir.OpAdd, l.first(v), l.opN(ir.OpMul, l.conv(v.t, lane), v.stride))
		}
		return v
	}
}

// lowestLane returns the place of the lowest bit that is set.
func (l *lowerer) lowestLane(bits *value) *value {
	lane, _ := l.m.LowestBit(l.scalarOf(bits))
	return l.ofScalar(ir.I64, lane)
}

func (l *lowerer) trailingZeros(x *value) *value {
	return l.apply(ir.OpPopcount, ir.U32, l.op(ir.OpAnd, l.opN(ir.OpSub, x, 1), l.op(ir.OpNot, x)))
}

// eachLane is the last resort: a loop that calls do with each lane's numbers in
// turn. It gathers the results, unless t is nil; lanes outside the mask get zero.
func (l *lowerer) eachLane(t *ir.Type, mask *value, args []*value, do func(args []*value) *value) *value {
	const results = numBuffers - 1
	var getters []func(*value) *value
	for i, v := range args {
		getters = append(getters, l.takeApart(i, v))
	}
	turn := func(lane *value) {
		var scalars []*value
		for _, get := range getters {
			scalars = append(scalars, get(lane))
		}
		if v := do(scalars); t != nil {
			l.m.Store(held(t), l.inBuffer(results, t, lane), l.scalarOf(v))
		}
	}
	head, done := l.NewLabel(), l.NewLabel()
	if mask == nil {
		const unrolled = 4
		lane := l.variable(ir.I64, uniform)
		l.assign(lane, l.constant(ir.I64, 0))
		l.hotter(4, func() {
			l.Place(head)
			for range unrolled {
				turn(l.read(lane))
				l.assign(lane, l.opN(ir.OpAdd, l.read(lane), 1))
			}
			l.m.Branch(ir.OpLt, ir.I64, lane.scalar, l.m.Constant(l.lanes), true, head)
		})
	} else {
		if t != nil {
			l.putAside(results, l.constant(t, 0))
		}
		left := l.variable(ir.U64, uniform)
		l.assign(left, l.bitsOf(mask))
		l.m.Branch(ir.OpEq, ir.U64, left.scalar, l.m.Constant(0), true, done)
		l.hotter(4, func() {
			l.Place(head)
			lane, rest := l.m.LowestBit(left.scalar)
			turn(l.ofScalar(ir.I64, lane))
			l.Move(left.scalar, rest)
			l.m.Branch(ir.OpNe, ir.U64, left.scalar, l.m.Constant(0), true, head)
		})
		l.Place(done)
	}
	if t == nil {
		return nil
	}
	return l.ofParts(t, func(i int) Vec { return l.m.LoadVector(held(t), l.partAt(l.buffer(results), held(t), i), Vec{}) })
}

func (l *lowerer) hotter(times float32, add func()) {
	heat := l.Heat
	l.Heat = min(heat*times, 1e12)
	add()
	l.Heat = heat
}

// either is mostly for ways that are both likely.
func (l *lowerer) either(t *ir.Type, ok *value, quick, slow func() *value) *value {
	result, otherwise, done := l.variable(t, varying), l.NewLabel(), l.NewLabel()
	l.branchUnlessAll(ok, l.mask, otherwise)
	l.assign(result, quick())
	l.Jump(done)
	l.Place(otherwise)
	l.assign(result, slow())
	l.Place(done)
	return result
}

// mostly returns quick if ok holds in all active lanes, and otherwise what slow returns.
func (l *lowerer) mostly(t *ir.Type, ok *value, quick, slow func() *value) *value {
	result, done := l.variable(t, varying), l.NewLabel()
	l.branchUnlessAll(ok, l.mask, l.Aside(func() {
		l.assign(result, slow())
		l.Jump(done)
	}))
	l.assign(result, quick())
	l.Place(done)
	return result
}
