package dynamic

import (
	"fmt"
	"go/token"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/shoal/shoal"
)

// SetConst adds or replaces a constant. An int, float64, complex128, bool or string
// gives an untyped one, and any other number keeps its underlying type. An array or
// a slice of such values gives a table, which kernels can read and cannot change.
//
// The error is [shoal.ErrUnsupported] for a value that Go has no constant for, such as NaN.
func (p *Program) SetConst(name string, value any) error {
	if !token.IsIdentifier(name) || name == "_" || name == "init" {
		return fmt.Errorf("shoal: %w: %q cannot be the name of a constant", shoal.ErrUnsupported, name)
	}
	v := reflect.ValueOf(value)
	var literal strings.Builder
	err := writeLiteral(&literal, v, 0)
	if err != nil {
		return fmt.Errorf("shoal: %w: the constant %s: %w", shoal.ErrUnsupported, name, err)
	}
	var text string
	switch t := spellHost(v.Type(), 0); v.Kind() {
	case reflect.Array, reflect.Slice:
		text = fmt.Sprintf("var %s = %s%s", name, t, &literal)
	case reflect.Int, reflect.Float64, reflect.Complex128, reflect.Bool, reflect.String:
		text = fmt.Sprintf("const %s = %s", name, &literal)
	default:
		text = fmt.Sprintf("const %s %s = %s", name, t, &literal)
	}
	return p.Replace(name, text)
}

// maxTableDepth stops at a slice type that holds itself.
const maxTableDepth = 16

func spellHost(t reflect.Type, depth int) string {
	switch {
	case depth > maxTableDepth:
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spellHost(t.Elem(), depth+1))
	case t.Kind() == reflect.Slice:
		return "[]" + spellHost(t.Elem(), depth+1)
	}
	return t.Kind().String()
}

// writeLiteral writes v without its type. It stops soon after MaxSource bytes.
func writeLiteral(out *strings.Builder, v reflect.Value, depth int) error {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		out.WriteString(strconv.FormatBool(v.Bool()))
	case kind == reflect.String:
		out.WriteString(strconv.Quote(v.String()))
	case v.CanInt():
		out.WriteString(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		out.WriteString(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return writeFloats(out, "%x", v.Float())
	case v.CanComplex():
		return writeFloats(out, "complex(%x, %x)", real(v.Complex()), imag(v.Complex()))
	case (kind == reflect.Array || kind == reflect.Slice) && depth < maxTableDepth:
		out.WriteString("{")
		for i := 0; i < v.Len() && out.Len() <= MaxSource; i++ {
			if i > 0 {
				out.WriteString(",")
			}
			if err := writeLiteral(out, v.Index(i), depth+1); err != nil {
				return err
			}
		}
		out.WriteString("}")
	default:
		return fmt.Errorf("it is or holds a %v; give numbers, bools, strings, or arrays or slices of them", kind)
	}
	return nil
}

// writeFloats writes in hexadecimal, which is exact: an untyped decimal would
// not be rounded until after the arithmetic on it.
func writeFloats(out *strings.Builder, format string, numbers ...float64) error {
	var operands []any
	for _, x := range numbers {
		if math.IsNaN(x) || math.IsInf(x, 0) || x == 0 && math.Signbit(x) {
			return fmt.Errorf("there is no constant %v in Go; pass it as an argument", x)
		}
		operands = append(operands, x)
	}
	fmt.Fprintf(out, format, operands...)
	return nil
}
