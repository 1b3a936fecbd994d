package ir

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// A Kind is the outermost shape of a type.
type Kind uint8

// The kinds. Go's int, uint and uintptr have 64 bits.
const (
	KindBool Kind = iota
	KindInt
	KindUint
	KindFloat
	KindRef // names a memory, in kernel IR
	KindComplex
	KindString
	KindPointer
	KindSlice
	KindArray
	KindStruct
	KindFunc
	KindParam // a type parameter of the enclosing function
)

// A Type is a Go type without its names. Types are interned, so == compares them.
type Type struct {
	Kind    Kind
	Elem    *Type   // of a pointer, slice or array; the part of a complex
	Len     int64   // of an array; the index of a type parameter
	Fields  []*Type // of a struct; the parameters of a func
	Results []*Type // of a func

	// The layout is gc's on 64-bit machines. It means nothing in a generic type.
	Size, Align int64
	Offsets     []int64 // of a struct's fields

	Generic     bool // mentions a type parameter
	HasPointers bool // holds a pointer, slice, string or func

	text string
}

// The types that have a name in the text form.
var (
	Bool   = scalar("bool", KindBool, 1)
	I8     = scalar("i8", KindInt, 1)
	I16    = scalar("i16", KindInt, 2)
	I32    = scalar("i32", KindInt, 4)
	I64    = scalar("i64", KindInt, 8)
	U8     = scalar("u8", KindUint, 1)
	U16    = scalar("u16", KindUint, 2)
	U32    = scalar("u32", KindUint, 4)
	U64    = scalar("u64", KindUint, 8)
	F32    = scalar("f32", KindFloat, 4)
	F64    = scalar("f64", KindFloat, 8)
	Ref    = scalar("ref", KindRef, 4)
	C64    = intern(&Type{text: "c64", Kind: KindComplex, Elem: F32, Size: 8, Align: 4})
	C128   = intern(&Type{text: "c128", Kind: KindComplex, Elem: F64, Size: 16, Align: 8})
	String = intern(&Type{text: "string", Kind: KindString, Size: 16, Align: 8, HasPointers: true})
)

// MaxTypeSize is where sizes saturate, so that layouts never overflow.
const MaxTypeSize = 1 << 40

// types holds each type for as long as something else does, so that a program
// that compiles kernels for ever does not grow.
var types sync.Map // text → weak.Pointer[Type]

func typeSpelled(text string) *Type {
	if known, ok := types.Load(text); ok {
		return known.(weak.Pointer[Type]).Value()
	}
	return nil
}

func intern(t *Type) *Type {
	if known := typeSpelled(t.text); known != nil {
		return known
	}
	own := weak.Make(t)
	for {
		entry, taken := types.LoadOrStore(t.text, own)
		if !taken {
			runtime.AddCleanup(t, func(text string) { types.CompareAndDelete(text, own) }, t.text)
			return t
		}
		if known := entry.(weak.Pointer[Type]).Value(); known != nil {
			return known
		}
		types.CompareAndDelete(t.text, entry)
	}
}

func scalar(name string, kind Kind, size int64) *Type {
	return intern(&Type{text: name, Kind: kind, Size: size, Align: size})
}

// PointerTo returns *elem.
func PointerTo(elem *Type) *Type {
	return intern(&Type{text: "*" + elem.text, Kind: KindPointer, Elem: elem,
		Size: 8, Align: 8, Generic: elem.Generic, HasPointers: true})
}

// SliceOf returns []elem.
func SliceOf(elem *Type) *Type {
	return intern(&Type{text: "[]" + elem.text, Kind: KindSlice, Elem: elem,
		Size: 24, Align: 8, Generic: elem.Generic, HasPointers: true})
}

// ArrayOf returns [n]elem.
func ArrayOf(n int64, elem *Type) *Type {
	size := int64(MaxTypeSize)
	if elem.Size == 0 || n < MaxTypeSize/elem.Size {
		size = n * elem.Size
	}
	return intern(&Type{text: fmt.Sprintf("[%d]%s", n, elem.text), Kind: KindArray, Elem: elem, Len: n,
		Size: size, Align: elem.Align, Generic: elem.Generic, HasPointers: elem.HasPointers})
}

// StructOf returns the struct with these fields, printed {i32 f64}.
func StructOf(fields ...*Type) *Type {
	t := &Type{text: "{" + typeList(fields) + "}", Kind: KindStruct, Fields: fields, Align: 1}
	for _, f := range fields {
		t.Size = alignUp(t.Size, f.Align)
		t.Offsets = append(t.Offsets, t.Size)
		t.Size = min(t.Size+f.Size, MaxTypeSize)
		t.Align = max(t.Align, f.Align)
		t.Generic = t.Generic || f.Generic
		t.HasPointers = t.HasPointers || f.HasPointers
	}
	// gc pads a trailing empty field, so that its address stays inside the struct.
	if t.Size > 0 && fields[len(fields)-1].Size == 0 {
		t.Size++
	}
	t.Size = alignUp(t.Size, t.Align)
	return intern(t)
}

// FuncOf returns the type of a function value, printed func(i32 i32)(bool).
func FuncOf(params, results []*Type) *Type {
	return intern(&Type{text: "func(" + typeList(params) + ")(" + typeList(results) + ")",
		Kind: KindFunc, Fields: params, Results: results, Size: 8, Align: 8, HasPointers: true,
		Generic: StructOf(params...).Generic || StructOf(results...).Generic})
}

// TypeParam returns the enclosing function's i'th type parameter, printed $0.
func TypeParam(i int) *Type {
	return intern(&Type{text: fmt.Sprintf("$%d", i), Kind: KindParam, Len: int64(i), Align: 1, Generic: true})
}

// Subst replaces the type parameters in t by args.
func (t *Type) Subst(args []*Type) *Type {
	if !t.Generic {
		return t
	}
	switch t.Kind {
	case KindPointer:
		return PointerTo(t.Elem.Subst(args))
	case KindSlice:
		return SliceOf(t.Elem.Subst(args))
	case KindArray:
		return ArrayOf(t.Len, t.Elem.Subst(args))
	case KindStruct:
		return StructOf(SubstAll(t.Fields, args)...)
	case KindFunc:
		return FuncOf(SubstAll(t.Fields, args), SubstAll(t.Results, args))
	}
	return args[t.Len]
}

// SubstAll applies Subst to each type of a list.
func SubstAll(list, args []*Type) []*Type {
	out := make([]*Type, len(list))
	for i, t := range list {
		out[i] = t.Subst(args)
	}
	return out
}

func (t *Type) String() string { return t.text }

// IsInteger reports whether t is a signed or unsigned integer type.
func (t *Type) IsInteger() bool { return t.Kind == KindInt || t.Kind == KindUint }

// IsSigned reports whether t is a signed integer type.
func (t *Type) IsSigned() bool { return t.Kind == KindInt }

// IsFloat reports whether t is f32 or f64.
func (t *Type) IsFloat() bool { return t.Kind == KindFloat }

// IsScalar reports whether kernel IR has values of type t.
func (t *Type) IsScalar() bool { return t.Kind <= KindRef }

// Bits returns the width of a scalar type.
func (t *Type) Bits() int { return int(t.Size) * 8 }

// Unsigned returns the unsigned integer type as wide as the scalar t.
func (t *Type) Unsigned() *Type { return [...]*Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size] }

// Signed returns the signed integer type as wide as the scalar t.
func (t *Type) Signed() *Type { return [...]*Type{1: I8, 2: I16, 4: I32, 8: I64}[t.Size] }

func typeList(list []*Type) string {
	texts := make([]string, len(list))
	for i, t := range list {
		texts[i] = t.text
	}
	return strings.Join(texts, " ")
}

func alignUp(n, align int64) int64 { return (n + align - 1) / align * align }
