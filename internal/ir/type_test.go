package ir_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/shoal/shoal/internal/ir"
)

func randomType(random *rand.Rand, depth int) (*ir.Type, reflect.Type) {
	if depth == 0 || random.IntN(4) == 0 {
		i := random.IntN(10)
		return []*ir.Type{ir.Bool, ir.I8, ir.U16, ir.I32, ir.U64, ir.F32, ir.F64, ir.C64, ir.C128, ir.String}[i],
			reflect.TypeOf([]any{false, int8(0), uint16(0), int32(0), uint64(0), float32(0), 0.0, complex64(0), 0i, ""}[i])
	}
	elem, goElem := randomType(random, depth-1)
	switch n := random.IntN(4); random.IntN(8) {
	case 0:
		return ir.PointerTo(elem), reflect.PointerTo(goElem)
	case 1:
		return ir.SliceOf(elem), reflect.SliceOf(goElem)
	case 2, 3:
		return ir.ArrayOf(int64(n), elem), reflect.ArrayOf(n, goElem)
	default:
		fields, goFields := make([]*ir.Type, n), make([]reflect.StructField, n)
		for i := range n {
			goFields[i].Name = fmt.Sprint("F", i)
			fields[i], goFields[i].Type = randomType(random, depth-1)
		}
		return ir.StructOf(fields...), reflect.StructOf(goFields)
	}
}

func TestLayoutIsGos(t *testing.T) {
	if bits.UintSize != 64 {
		t.Skip("the IR's layout is that of 64-bit machines")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		typ, want := randomType(random, 3)
		if typ.Size != int64(want.Size()) || typ.Align != int64(want.Align()) {
			t.Fatalf("%s has size %d and alignment %d, want %d and %d", typ, typ.Size, typ.Align, want.Size(), want.Align())
		}
		for i, offset := range typ.Offsets {
			if offset != int64(want.Field(i).Offset) {
				t.Fatalf("field %d of %s is at %d, want %d", i, typ, offset, want.Field(i).Offset)
			}
		}
	}
}

func TestHugeSizesSaturate(t *testing.T) {
	huge := ir.ArrayOf(1<<62, ir.ArrayOf(1<<62, ir.F64))
	for _, typ := range []*ir.Type{huge, ir.StructOf(huge, huge, ir.I8)} {
		if typ.Size != ir.MaxTypeSize {
			t.Errorf("%s has size %d", typ, typ.Size)
		}
	}
}

func TestSubstLaysOutAgain(t *testing.T) {
	shape := func(elem *ir.Type) *ir.Type {
		return ir.StructOf(ir.I8, ir.ArrayOf(3, elem), ir.SliceOf(ir.PointerTo(elem)), ir.FuncOf(nil, []*ir.Type{elem}))
	}
	if got, want := shape(ir.TypeParam(1)).Subst([]*ir.Type{ir.Bool, ir.F64}), shape(ir.F64); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
