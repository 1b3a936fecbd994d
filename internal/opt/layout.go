package opt

import "github.com/shoal/shoal/internal/ir"

// Kernel IR has only scalars, so each value of source IR is split into leaves:
//
//	*T       ref, offset
//	[]T      ref, offset, len, cap
//	string   offset into the kernel's text, len
//	func     number of the closure, ref of what it binds
//
// An offset counts units of the pointee's alignment, so that every step from
// there to a scalar's index is a multiplication.
var (
	pointerLayout = ir.StructOf(ir.Ref, ir.I64)
	sliceLayout   = ir.StructOf(ir.Ref, ir.I64, ir.I64, ir.I64)
	stringLayout  = ir.StructOf(ir.I64, ir.I64)
	funcLayout    = ir.StructOf(ir.I32, ir.Ref)
)

// maxLeaves is the most leaves that a value is split into. A larger one stays
// in memory that nothing changes, and is handled through a pointer. A pointer
// to no memory reads as zeros.
const maxLeaves = 64

// A layout is how values of a type are held.
type layout struct {
	stored *ir.Type // has only structs, arrays and scalars
	count  int64    // of leaves, saturating
	leaves []leaf   // nil if large
}

type leaf struct {
	t      *ir.Type
	offset int64
}

func (l *layout) large() bool { return l.count > maxLeaves }

// types returns the types of the scalars that stand for a value.
func (l *layout) types() []*ir.Type {
	if l.large() {
		return pointerLayout.Fields
	}
	return mapped(l.leaves, func(f leaf) *ir.Type { return f.t })
}

type layouts map[*ir.Type]*layout

func (ls layouts) of(t *ir.Type) *layout {
	if ls[t] == nil {
		ls[t] = ls.compute(t)
	}
	return ls[t]
}

func (ls layouts) compute(t *ir.Type) *layout {
	l := &layout{}
	switch t.Kind {
	case ir.KindPointer:
		return ls.of(pointerLayout)
	case ir.KindSlice:
		return ls.of(sliceLayout)
	case ir.KindString:
		return ls.of(stringLayout)
	case ir.KindFunc:
		return ls.of(funcLayout)
	case ir.KindComplex:
		return ls.of(ir.StructOf(t.Elem, t.Elem))
	case ir.KindArray:
		elem := ls.of(t.Elem)
		l.stored, l.count = ir.ArrayOf(t.Len, elem.stored), min(t.Len, maxLeaves+1)*elem.count
	case ir.KindStruct:
		l.stored = ir.StructOf(mapped(t.Fields, func(f *ir.Type) *ir.Type { return ls.of(f).stored })...)
		for _, f := range t.Fields {
			l.count += ls.of(f).count
		}
	default:
		return &layout{stored: t, count: 1, leaves: []leaf{{t, 0}}}
	}
	l.count = min(l.count, maxLeaves+1)
	for i := int64(0); !l.large() && int64(len(l.leaves)) < l.count; i++ {
		for _, f := range ls.of(t.Part(i)).leaves {
			l.leaves = append(l.leaves, leaf{f.t, partOffset(l.stored, i) + f.offset})
		}
	}
	return l
}

// partOffset returns where a struct's or an array's i'th part starts.
func partOffset(t *ir.Type, i int64) int64 {
	if t.Kind == ir.KindStruct {
		return t.Offsets[i]
	}
	return i * t.Elem.Size
}

// flatten returns the scalar types that stand for values of these types.
func (ls layouts) flatten(types []*ir.Type) []*ir.Type {
	var flat []*ir.Type
	for _, t := range types {
		flat = append(flat, ls.of(t).types()...)
	}
	return flat
}

// split undoes flatten.
func (ls layouts) split(types []*ir.Type, flat []*ir.Value) []value {
	return mapped(types, func(t *ir.Type) value {
		n := len(ls.of(t).types())
		v := flat[:n:n]
		flat = flat[n:]
		return v
	})
}
