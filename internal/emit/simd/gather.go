package simd

import (
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
)

// Gathers are slow, so lanes that read close together load the whole
// neighbourhood, and pick from it in registers.

// maxTable is the most registers that are picked from.
const maxTable = 4

// loadScattered reads one element for each lane, from anywhere.
func (l *lowerer) loadScattered(a access) *value {
	if a.index.t != ir.I32 {
		return l.loadByLane(a)
	}
	if m := a.in.Args[0].Def.Mem; a.bytes != nil && a.scale == a.t.Size && m.Space != ir.SpacePrivate {
		reach := a.skipped + (boundOf(a.in.Args[1])+1)*a.scale
		if m.Space != ir.SpaceGlobal {
			reach = min(reach, m.Size)
		}
		if 0 < reach && reach <= maxTable*l.vectorBytes() {
			return l.loadFromTable(a, (reach-1)/l.vectorBytes()+1)
		}
		if a.index.varying && l.creeps(a.in.Args[1], 6) {
			return l.loadFromWindows(a)
		}
	}
	return l.gather(a)
}

func (l *lowerer) vectorBytes() int64 { return 4 * int64(l.m.Lanes()) }

// boundOf returns the most that an index can be, if that is plain from how it is made.
func boundOf(v *ir.Value) int64 {
	const unknown = 1 << 32
	switch {
	case v.Type == ir.U8:
		return 255
	case v.Op() == ir.OpAnd && v.Arg(1).Op() == ir.OpConst && v.Arg(1).Def.Int >= 0:
		return min(v.Arg(1).Def.Int, unknown)
	case v.Op() == ir.OpConv && v.Type.Size >= 4 && v.Arg(0).Type.IsInteger():
		return boundOf(v.Arg(0))
	}
	return unknown
}

// creeps guesses whether v goes up by at most one from lane to lane, as a
// coordinate that is clamped, wrapped or scaled down does.
func (a *analysis) creeps(v *ir.Value, depth int) bool {
	if s := a.of(v); !s.varying || depth == 0 {
		return s == uniform || s == consecutive
	}
	creeps := func(i int) bool { return a.creeps(v.Arg(i), depth-1) }
	switch v.Op() {
	case ir.OpConv, ir.OpAligned:
		return v.Arg(0).Type.IsInteger() && a.creeps(v.Arg(0), depth)
	case ir.OpMin, ir.OpMax:
		return creeps(0) && creeps(1)
	case ir.OpSelect:
		return creeps(1) && creeps(2)
	case ir.OpAdd:
		return a.allUniform(v.Arg(0)) && creeps(1) || a.allUniform(v.Arg(1)) && creeps(0)
	case ir.OpSub, ir.OpShr, ir.OpDiv, ir.OpRem, ir.OpAnd:
		return a.allUniform(v.Arg(1)) && creeps(0)
	}
	return false
}

// origin returns the address of the memory's first byte.
func (a access) origin() Addr {
	a.start.Offset -= a.skipped
	return a.start
}

// place returns the elements from the start of the memory to each lane's.
func (l *lowerer) place(a access) *value { return l.opN(ir.OpAdd, a.index, a.skipped/a.scale) }

// ifLongEnough returns what quick does if the memory has so many bytes.
func (l *lowerer) ifLongEnough(a access, bytes int64, quick, slow func() *value) *value {
	if a.bytes == nil || a.bytes.constant && a.bytes.bits < bytes {
		return slow()
	} else if a.bytes.constant {
		return quick()
	}
	return l.mostly(a.t, l.op(ir.OpLe, l.constant(ir.I64, bytes), a.bytes), quick, slow)
}

// zeroIdle gives the lanes whose guard is false the zero that they are promised.
func (l *lowerer) zeroIdle(a access, v *value) *value {
	if guard := l.get(a.in.Args[2]); !allUniform(guard) {
		return l.choose(guard, v, l.constant(v.t, 0))
	}
	return v
}

// loadFromTable serves indexes that stay within the memory's first few vectors.
func (l *lowerer) loadFromTable(a access, vectors int64) *value {
	return l.ifLongEnough(a, vectors*l.vectorBytes(), func() *value {
		table := make([]Reg, 1<<bits.Len(uint(vectors-1)))
		for i := range table {
			table[i] = l.m.LoadVector(ir.U32, l.partAt(a.origin(), ir.U32, min(i, int(vectors-1))), Vec{})[0]
		}
		same, place := func(int) []Reg { return table }, l.place(a)
		if a.t.Size >= 4 {
			return l.zeroIdle(a, l.pick(a.t, same, place))
		}
		word := l.pick(ir.U32, same, l.shift(ir.OpShr, place, 3-a.t.Size))
		shift := l.opN(ir.OpAnd, l.opN(ir.OpMul, place, int64(a.t.Bits())), 31)
		return l.zeroIdle(a, l.wrap(a.t, l.op(ir.OpShr, word, l.as(ir.U32, shift))))
	}, func() *value { return l.gather(a) })
}

// loadFromWindows reads a vector's worth from the element of each Vec's first
// lane, if that holds the others' and lies within the memory.
func (l *lowerer) loadFromWindows(a access) *value {
	t, lanes := a.t, int64(l.m.Lanes())
	result, done := l.variable(t, varying), l.NewLabel()
	far := l.Aside(func() {
		l.hotter(0.1, func() { l.assign(result, l.gather(a)) })
		l.Jump(done)
	})
	room := l.opN(ir.OpMax, l.opN(ir.OpSub, l.shift(ir.OpShr, a.bytes, int64(bits.TrailingZeros(uint(t.Size)))), lanes-1), 0)
	places, firsts := l.vecsOf(l.place(a)), make([]Reg, l.parts)
	offsets := l.ofParts(ir.U32, func(i int) Vec {
		first := l.ofScalar(ir.I32, l.m.First(ir.I32, places[i]))
		firsts[i] = l.indexOf(first)
		l.m.Branch(ir.OpLt, ir.U64, firsts[i], l.scalarOf(room), false, far)
		return l.m.Vector(ir.OpSub, ir.I32, ir.I32, places[i], Vec{l.m.Arrange(places[i][:1], func(int) int { return 0 })})
	})
	l.branchUnlessAll(l.opN(ir.OpLt, offsets, lanes), a.mask, far)
	l.assign(result, l.zeroIdle(a, l.pick(t, func(i int) []Reg {
		at := a.origin()
		at.Index, at.Scale = firsts[i], t.Size
		return registers(t, l.m.LoadVector(t, at, Vec{}))
	}, offsets)))
	l.Place(done)
	return result
}

// registers lists those of Vecs of t, whose lanes are then in order.
func registers(t *ir.Type, vecs ...Vec) (all []Reg) {
	for _, v := range vecs {
		all = append(all, v[:1+t.Size/8]...)
	}
	return all
}

// pick returns for each lane one of the Vecs' lanes in a table, which may differ by part.
func (l *lowerer) pick(t *ir.Type, table func(part int) []Reg, index *value) *value {
	tables := make([][]Reg, l.parts)
	for i := range tables {
		tables[i] = table(i)
	}
	words := func(t *ir.Type, index *value) *value {
		indexes := l.vecsOf(index)
		return l.ofParts(t, func(i int) Vec { return Vec{l.m.Lookup(tables[i], indexes[i][0])} })
	}
	if t.Size < 8 {
		return words(t, index)
	}
	low := l.op(ir.OpAdd, index, index)
	return l.joinWords(t, words(ir.U32, low), words(ir.U32, l.opN(ir.OpAdd, low, 1)))
}

func (l *lowerer) gather(a access) *value {
	gather := func(t *ir.Type, at Addr, index *value) *value {
		indexes, masks := l.vecsOf(index), l.maskParts(a.mask)
		at.Scale = a.scale
		return l.ofParts(t, func(i int) Vec { return l.m.Gather(t, at, indexes[i], masks[i]) })
	}
	if a.t.Size >= 4 {
		return gather(a.t, a.start, a.index)
	}
	// Take the word that ends with the element, or else the memory's first.
	return l.ifLongEnough(a, 4, func() *value {
		place := l.place(a)
		before := l.opN(ir.OpMin, place, 4/a.t.Size-1)
		word := gather(ir.U32, a.origin(), l.op(ir.OpSub, place, before))
		return l.wrap(a.t, l.op(ir.OpShr, word, l.as(ir.U32, l.opN(ir.OpMul, before, int64(a.t.Bits())))))
	}, func() *value { return l.loadByLane(a) })
}

func (l *lowerer) shuffle(x, lane *value) *value {
	if x.shape == uniform {
		return x
	}
	t := held(x.t)
	if lane = l.conv(ir.I32, lane); !allUniform(lane) {
		table := registers(t, l.vecsOf(x)...)
		return l.pick(x.t, func(int) []Reg { return table }, lane)
	}
	return l.takeApart(0, x)(l.opN(ir.OpAnd, lane, ir.SubgroupSize-1))
}
