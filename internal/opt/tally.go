package opt

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// talliesOf returns an atomic of each argument that f only accumulates into: by
// one operation whose order is free, and never looking at the result.
func talliesOf(f *ir.Func) []*ir.Instr {
	var tallies []*ir.Instr
	used := usedValues(f)
	for in := range f.Body.All() {
		if in.Op == ir.OpAtomic && memOf(in.Args[0]).Param >= ir.ParamArgs &&
			!slices.ContainsFunc(tallies, func(t *ir.Instr) bool { return t.Args[0] == in.Args[0] }) {
			tallies = append(tallies, in)
		}
	}
	// An atomic that is read may be how threads learn that a tally is complete.
	if holds(f.Body.All(), func(in *ir.Instr) bool { return in.Op == ir.OpAtomic && used[in.Result().ID] }) {
		return nil
	}
	return slices.DeleteFunc(tallies, func(t *ir.Instr) bool {
		return ir.AtomicOp(t.Int).Arithmetic() == ir.OpInvalid || holds(f.Body.All(), func(in *ir.Instr) bool {
			return in.Op.IsAccess() && in.Args[0] == t.Args[0] && (in.Op != ir.OpAtomic || in.Int != t.Int || scalarOf(in) != scalarOf(t))
		})
	})
}

// Identity returns the bits that leave every value unchanged under op.
func Identity(op ir.AtomicOp, t *ir.Type) int64 {
	sign := int64(1) << (t.Bits() - 1)
	switch {
	case t.IsFloat() && op == ir.AtomicMin:
		return ir.FloatBits(t, math.Inf(1))
	case t.IsFloat() && op == ir.AtomicMax:
		return ir.FloatBits(t, math.Inf(-1))
	case t.IsFloat(), t.IsSigned() && op == ir.AtomicMax:
		return sign
	case t.IsSigned() && op == ir.AtomicMin:
		return sign - 1
	case op == ir.AtomicMin, op == ir.AtomicAnd:
		return -1
	}
	return 0
}

// A group keeps as many replicas of its tallies as fit this, up to one for each
// lane of a subgroup. Interleaved, they put the lanes' atomics in different banks.
const maxReplicatedBytes = 32 << 10

// replica returns the place of element i in this thread's replica, or in a later one.
func (m *mapper) replica(i *ir.Value, later int64) *ir.Value {
	own := m.opN(ir.OpAnd, m.opN(ir.OpAdd, m.thread(), later), m.replicas-1)
	return m.add(m.opN(ir.OpMul, m.conv(ir.I32, i), m.replicas), own)
}

// persist has a few groups share the box, each tallying in shared memory:
//
//	copy = identity; barrier
//	for each of this group's share of groups { f, with its atomics on copy }
//	barrier; atomic of each element of copy that changed
func (m *mapper) persist(f *ir.Func, p *Program) {
	capacity := func(t *ir.Instr) int64 { return m.spec.Mems[p.MemoryIndex(memOf(t.Args[0]))].Capacity }
	tallies := slices.DeleteFunc(talliesOf(f), func(t *ir.Instr) bool { return capacity(t) == 0 })
	neutral := func(t *ir.Instr) *ir.Value { return m.constant(scalarOf(t), Identity(ir.AtomicOp(t.Int), scalarOf(t))) }
	threads := int64(m.shape.GroupSize())

	var bytes int64
	for _, t := range tallies {
		bytes += capacity(t)
	}
	for m.replicas = ir.SubgroupSize; m.replicas > 1 && m.replicas*bytes > min(maxReplicatedBytes, m.shape.sharedLimit()); {
		m.replicas /= 2
	}
	m.copies = map[*ir.Mem]*ir.Value{}
	for _, t := range tallies {
		ref := m.mem(&ir.Mem{Space: ir.SpaceShared, Size: capacity(t) * m.replicas, Align: 16})
		m.copies[memOf(t.Args[0])] = ref
		m.fill(ref, neutral(t), m.thread(), threads)
	}
	m.barrier()
	share := count{lo: m.boxGroup(), hi: m.geometry(boxTotal), step: int64(m.shape.Persistent), hints: ir.Settled}
	if m.shape.Lanes > 0 { // a core is best at one long stream
		each, _ := m.divideN(m.opN(ir.OpAdd, share.hi, share.step-1), m.shape.Persistent)
		share.lo, share.step = m.mul(share.lo, each), 1
		share.hi = m.op(ir.OpMin, m.add(share.lo, each), share.hi)
	}
	m.repeat(share, nil, func(group *ir.Value, _ []*ir.Value) []*ir.Value {
		m.box(f, group)
		return nil
	})
	m.barrier()
	for _, t := range tallies {
		target, scalar := memOf(t.Args[0]), scalarOf(t)
		m.stride(m.constant(ir.I32, capacity(t)/scalar.Size), m.thread(), threads, func(i, inside *ir.Value) {
			total := neutral(t)
			for turn := range m.replicas {
				part := m.load(scalar, address{ref: m.copies[target], index: m.replica(i, turn), guard: inside})
				total = m.op(ir.AtomicOp(t.Int).Arithmetic(), total, part)
			}
			changed := m.and(inside, m.op(ir.OpNe, m.bitsOf(total), m.bitsOf(neutral(t))))
			m.emit(&ir.Instr{Op: ir.OpAtomic, Int: t.Int, Results: t.Results, Hints: ir.PerThread}, []*ir.Value{m.mem(target), i, changed, total})
		})
	}
}
