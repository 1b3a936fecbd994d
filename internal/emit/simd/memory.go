package simd

import (
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/ir"
)

// A place says where a memory is.
type place struct {
	number int64 // what refs to it hold
	base   Reg
	offset int64
	bytes  *value // that may be read from its start; nil if that is not known
	// A private memory that is accessed in one size has the lanes' elements side
	// by side. Otherwise each lane has this many bytes in a row.
	laneBytes int64
}

// layOut places the parameters and the memories, and finds the memories' addresses.
func (l *lowerer) layOut(f *ir.Func) {
	sizes, mixed := map[*ir.Mem]int64{}, map[*ir.Mem]bool{}
	for in := range f.Body.All() {
		switch {
		case in.Op == ir.OpParam:
			l.layout.Params = max(l.layout.Params, int(in.Int)+1)
		case in.Op == ir.OpMem && in.Mem.Space == ir.SpaceGlobal:
			l.layout.Params = max(l.layout.Params, in.Mem.Param+2)
		case in.Op.IsAccess():
			t, _ := in.Accessed()
			m := in.Args[0].Def.Mem
			l.loaded[m] = l.loaded[m] || in.Op != ir.OpStore
			mixed[m], sizes[m] = mixed[m] || sizes[m] != 0 && sizes[m] != t.Size, t.Size
		}
	}
	l.layout.FrameBytes, l.places = roundUp(ParamsAt+8*int64(l.layout.Params)), map[*ir.Mem]place{}
	shared := l.m.Param(int64(unsafe.Offsetof(State{}.Shared)))
	for i, m := range f.Mems() {
		p := place{number: int64(i + 1)}
		switch m.Space {
		case ir.SpaceGlobal:
			if p.base = l.m.Param(ParamsAt + 8*int64(m.Param)); m.Unit > 0 {
				p.bytes = l.opN(ir.OpMul, l.param(ir.I64, int64(m.Param+1)), m.Unit)
			}
		case ir.SpaceConst:
			padded := make([]byte, roundUp(m.Size))
			copy(padded, m.Data)
			p.base, p.bytes = l.m.Data(padded), l.constant(ir.I64, roundUp(m.Size))
		case ir.SpaceShared:
			p.base, p.offset, p.bytes = shared, l.layout.SharedBytes, l.constant(ir.I64, roundUp(m.Size))
			l.layout.SharedBytes += roundUp(m.Size)
		case ir.SpacePrivate:
			bytes := (m.Size + 7) &^ 7
			if p.base, p.offset = l.m.Frame(), l.layout.FrameBytes; mixed[m] {
				p.laneBytes = bytes
			}
			p.bytes = l.constant(ir.I64, roundUp(bytes*l.lanes))
			l.layout.FrameBytes += p.bytes.bits
		}
		l.places[m] = p
	}
}

// stored returns the type that stands for t in memory.
func stored(t *ir.Type) *ir.Type {
	switch t {
	case ir.Bool:
		return ir.U8
	case ir.Ref:
		return ir.U32
	}
	return t
}

func (l *lowerer) encode(v *value) *value {
	if v.t == ir.Bool {
		return l.choose(v, l.constant(ir.U8, 1), l.constant(ir.U8, 0))
	}
	return l.as(stored(v.t), v)
}

func (l *lowerer) decode(t *ir.Type, v *value) *value {
	if t == ir.Bool {
		return l.opN(ir.OpNe, v, 0)
	}
	return l.as(t, v)
}

// likesFullMask reports whether in is an access that is quicker with no mask.
func (l *lowerer) likesFullMask(in *ir.Instr) bool {
	if !in.Op.IsAccess() {
		return false
	}
	_, count := in.Accessed()
	return l.of(in.Args[1]).stride != 0 || count > 1
}

// An access is where the lanes of a load, store or atomic go.
type access struct {
	t       *ir.Type
	in      *ir.Instr
	start   Addr   // for an index of 0
	skipped int64  // bytes from the start of the memory to there
	bytes   *value // as in place
	index   *value
	scale   int64  // bytes for each step of the index
	step    int64  // bytes from one of a lane's elements to its next
	mask    *value // the lanes that take part, perhaps none; nil for all
}

func (l *lowerer) accessOf(in *ir.Instr) access {
	t, _ := in.Accessed()
	m := in.Args[0].Def.Mem
	p := l.places[m]
	a := access{t: stored(t), in: in, bytes: p.bytes, start: Addr{Base: p.base, Offset: p.offset}, index: l.get(in.Args[1]), scale: t.Size, step: t.Size, mask: l.mask}
	if m.Space == ir.SpacePrivate && !l.single {
		a.index = l.conv(ir.I32, a.index)
		stride := p.laneBytes / t.Size
		if stride == 0 {
			a.index, a.step, stride = l.opN(ir.OpMul, a.index, l.lanes), a.step*l.lanes, 1
		}
		if allUniform(a.index) {
			a.index = l.strided(a.index, shape{stride: stride})
		} else {
			a.index = l.op(ir.OpAdd, a.index, l.strided(l.constant(ir.I32, 0), shape{stride: stride}))
		}
	}
	if in.Op != ir.OpAtomic {
		a = a.later(int(in.Int))
	}
	if far := a.start.Offset; max(far, -far) > 1<<30 { // more than an instruction can hold
		a.start, a.bytes = Addr{Base: l.m.Scalar(ir.OpAdd, ir.I64, ir.I64, p.base, l.m.Constant(far))}, nil
	}
	if guard := l.get(in.Args[2]); !allUniform(guard) {
		a.mask = l.within(l.mask, guard)
	}
	return a
}

func (a access) isContiguous() bool { return a.index.stride == a.t.Size/a.scale }

// at returns the address of an element, or of lane 0's.
func (l *lowerer) at(a access, index *value) Addr {
	addr := a.start
	if index.constant && max(index.bits, -index.bits) < 1<<24 && index.bits != -1<<63 {
		addr.Offset += index.bits * a.scale
	} else {
		addr.Index, addr.Scale = l.indexOf(index), a.scale
	}
	return addr
}

// guarded runs add unless the access's guard is false in the whole pack. If it
// is, the results are zero.
func (l *lowerer) guarded(in *ir.Instr, a access, add func() []*value) []*value {
	guard := l.get(in.Args[2])
	if guard.is(1) || !allUniform(guard) && !allUniform(a.index) {
		return add()
	}
	skip, done := l.NewLabel(), l.NewLabel()
	if allUniform(guard) {
		l.branch(in.Args[2], false, skip)
	} else {
		l.branchAny(a.mask, false, skip)
	}
	results := add()
	for i, v := range results {
		results[i] = l.variable(v.t, v.shape)
		l.assign(results[i], v)
	}
	l.Jump(done)
	l.Place(skip)
	for _, v := range results {
		l.assign(v, l.constant(v.t, 0))
	}
	l.Place(done)
	for i, v := range results {
		if results[i] = l.read(v); !allUniform(guard) && allUniform(v) {
			results[i] = l.choose(guard, results[i], l.constant(v.t, 0))
		}
	}
	return results
}

func (l *lowerer) maskParts(mask *value) []Vec {
	if mask == nil {
		return make([]Vec, l.parts)
	}
	return l.vecsOf(mask)
}

// later returns the access of the element that is so many further along each lane's row.
func (a access) later(elements int) access {
	a.start.Offset += int64(elements) * a.step
	a.skipped += int64(elements) * a.step
	return a
}

// masked returns the access for other lanes.
func (a access) masked(mask *value) access {
	a.mask = mask
	return a
}

func (l *lowerer) load(in *ir.Instr) {
	a := l.accessOf(in)
	if m := in.Args[0].Def.Mem; m.ReadOnly && in.Args[2].Is(1) && (allUniform(a.index) || a.isContiguous() && a.mask == nil) {
		for i, v := range in.Results {
			l.deferred[v] = func() *value { return l.decode(v.Type, l.loadOne(a.later(i))) }
		}
		return
	}
	results := l.guarded(in, a, func() []*value { return l.loadRow(a, len(in.Results)) })
	for i, v := range in.Results {
		l.values[v.ID] = l.decode(v.Type, results[i])
	}
}

func (l *lowerer) loadOne(a access) *value {
	t := a.t
	contiguous := func(a access) []*value {
		addr, masks := l.at(a, a.index), l.maskParts(a.mask)
		return []*value{l.ofParts(t, func(i int) Vec { return l.m.LoadVector(t, l.partAt(addr, t, i), masks[i]) })}
	}
	switch {
	case allUniform(a.index) && t.IsFloat():
		// It is read both ways, and a load that nothing uses is dropped.
		v := l.ofSplat(t, l.m.LoadSplat(t, l.at(a, a.index)))
		v.scalar = l.m.Load(t, l.at(a, a.index))
		return v
	case allUniform(a.index):
		return l.ofScalar(t, l.m.Load(t, l.at(a, a.index)))
	case a.isContiguous() && l.m.Masks(t):
		return contiguous(a)[0]
	case a.isContiguous():
		return l.ifFull(a, contiguous, func(a access) []*value { return []*value{l.loadByLane(a)} })[0]
	}
	return l.loadScattered(a)
}

func (l *lowerer) loadByLane(a access) *value {
	return l.eachLane(a.t, a.mask, []*value{a.index}, func(args []*value) *value { return l.ofScalar(a.t, l.m.Load(a.t, l.at(a, args[0]))) })
}

// ifFull makes an access in one way, with no mask, if all lanes take part, and otherwise in another.
func (l *lowerer) ifFull(a access, full, partial func(access) []*value) []*value {
	if a.mask == nil {
		return full(a)
	}
	otherwise, done := l.NewLabel(), l.NewLabel()
	l.branchUnlessAll(a.mask, nil, otherwise)
	results := full(a.masked(nil))
	for i, v := range results {
		results[i] = l.variable(v.t, varying)
		l.assign(results[i], v)
	}
	l.Jump(done)
	l.Place(otherwise)
	l.assignAll(results, partial(a), nil)
	l.Place(done)
	return results
}

func (l *lowerer) store(in *ir.Instr) {
	a := l.accessOf(in)
	l.guarded(in, a, func() []*value {
		values := l.all(in.Args[3:])
		for i, v := range values {
			values[i] = l.encode(v)
		}
		return l.storeRow(a, values)
	})
}

func (l *lowerer) storeOne(a access, v *value) {
	scalar := func(args []*value) *value {
		l.m.Store(a.t, l.at(a, args[0]), l.scalarOf(args[1]))
		return nil
	}
	byLane := func(a access) []*value {
		l.eachLane(nil, a.mask, []*value{a.index, v}, scalar)
		return nil
	}
	contiguous := func(a access) []*value {
		addr, masks := l.at(a, a.index), l.maskParts(a.mask)
		t, vecs := a.t, l.vecsOf(v)
		if a.mask == nil {
			t, vecs = l.packed(t, v)
		}
		for i, vec := range vecs {
			l.m.StoreVector(t, l.partAt(addr, t, i), vec, masks[i])
		}
		return nil
	}
	switch {
	case allUniform(a.index, v):
		scalar([]*value{a.index, v})
	case !a.isContiguous():
		byLane(a)
	case l.bypasses(a):
		l.storePast(a, v, func() { contiguous(a) })
	case l.m.QuickMasks():
		contiguous(a)
	case l.m.Masks(a.t):
		l.ifFull(a, contiguous, contiguous)
	default:
		l.ifFull(a, contiguous, byLane)
	}
}

// packed returns v as it lies in memory: in words, if it is narrow and fills whole registers.
func (l *lowerer) packed(t *ir.Type, v *value) (*ir.Type, []Vec) {
	if t.Size >= 4 || l.parts%int(4/t.Size) != 0 {
		return t, l.vecsOf(v)
	}
	var words []Vec
	for vecs := range slices.Chunk(l.vecsOf(v), int(4/t.Size)) {
		words = append(words, l.m.Pack(t, vecs))
	}
	return ir.U32, words
}

const lineBytes = 64

// bypasses reports whether a contiguous store fills lines of a memory that the kernel only writes.
func (l *lowerer) bypasses(a access) bool {
	m := a.in.Args[0].Def.Mem
	return l.Bypass && a.mask == nil && a.t.Size*l.lanes >= lineBytes && m.Space == ir.SpaceGlobal && !l.loaded[m]
}

// storePast saves reading the lines that it overwrites, if it starts at one.
func (l *lowerer) storePast(a access, v *value, otherwise func()) {
	addr, unaligned, done := l.at(a, a.index), l.NewLabel(), l.NewLabel()
	l.branchAny(l.opN(ir.OpEq, l.opN(ir.OpAnd, l.ofScalar(ir.I64, l.m.Address(addr)), lineBytes-1), 0), false, unaligned)
	t, vecs := l.packed(a.t, v)
	for i, vec := range vecs {
		l.m.StorePast(t, l.partAt(addr, t, i), vec)
	}
	l.Jump(done)
	l.Place(unaligned)
	otherwise()
	l.Place(done)
}
