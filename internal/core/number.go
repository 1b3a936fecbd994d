package core

import (
	"math"
	"math/big"
	"reflect"

	"github.com/shoal/shoal/internal/ir"
)

var numberTypes = map[*ir.Type]reflect.Type{
	ir.I8: reflect.TypeFor[int8](), ir.I16: reflect.TypeFor[int16](), ir.I32: reflect.TypeFor[int32](), ir.I64: reflect.TypeFor[int64](),
	ir.U8: reflect.TypeFor[uint8](), ir.U16: reflect.TypeFor[uint16](), ir.U32: reflect.TypeFor[uint32](), ir.U64: reflect.TypeFor[uint64](),
	ir.F32: reflect.TypeFor[float32](), ir.F64: reflect.TypeFor[float64](), ir.C64: reflect.TypeFor[complex64](), ir.C128: reflect.TypeFor[complex128](),
}

// ConvertNumber converts a number as Go would a constant, which is what a caller who
// writes 2 or 0.5 means. It returns the zero Value unless v and t are both numeric.
func ConvertNumber(v reflect.Value, t *ir.Type) (to reflect.Value, ok bool) {
	if numberTypes[t] == nil || !v.CanInt() && !v.CanUint() && !v.CanFloat() && !v.CanComplex() {
		return to, false
	}
	to = reflect.New(numberTypes[t]).Elem()
	switch {
	case to.CanComplex():
		z := complex(0, 0)
		if v.CanComplex() {
			z = v.Complex()
		} else {
			z = complex(v.Convert(numberTypes[ir.F64]).Float(), 0)
		}
		to.SetComplex(z)
		return to, !overflowed(real(z), real(to.Complex())) && !overflowed(imag(z), imag(to.Complex()))
	case v.CanComplex():
		to, ok = ConvertNumber(reflect.ValueOf(real(v.Complex())), t)
		return to, ok && imag(v.Complex()) == 0
	case to.CanFloat():
		to = v.Convert(to.Type())
		return to, !v.CanFloat() || !overflowed(v.Float(), to.Float())
	}
	var n big.Int
	switch {
	case v.CanInt():
		n.SetInt64(v.Int())
	case v.CanUint():
		n.SetUint64(v.Uint())
	case v.Float() != math.Trunc(v.Float()) || math.IsInf(v.Float(), 0):
		return to, false
	default:
		big.NewFloat(v.Float()).Int(&n)
	}
	if to.CanInt() {
		to.SetInt(n.Int64())
		return to, n.IsInt64() && to.Int() == n.Int64()
	}
	to.SetUint(n.Uint64())
	return to, n.IsUint64() && to.Uint() == n.Uint64()
}

func overflowed(from, to float64) bool { return math.IsInf(to, 0) && !math.IsInf(from, 0) }
