package shoaltest

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/shoal/shoal/internal/core"
)

type tolerance struct {
	relative, absolute float64
	roundings          bool    // allow for plain Go's own fusing
	largest            float64 // of the finite floats in the output being compared
}

// compare returns the first of out's elements that is not as in want.
func (tol tolerance) compare(out core.Output, want []byte) error {
	if bytes.Equal(out.Bytes, want) {
		return nil
	}
	if tol.roundings {
		eachElement(out, func(_ [3]int, i int) { tol.largest = max(tol.largest, largest(out.Element(want, i))) })
	}
	var first string
	var differing, all int
	var floats bool
	eachElement(out, func(at [3]int, i int) {
		all++
		path, g, w, differ := tol.difference(out.Element(out.Bytes, i), out.Element(want, i))
		if !differ {
			return
		}
		if differing++; differing == 1 {
			first, floats = fmt.Sprintf("%s is %v, but plain Go gives %v", spell(out, at, i, path), g, w), g.CanFloat() || g.CanComplex()
		}
	})
	if differing == 0 {
		return nil
	}
	hint := ""
	if floats && tol.relative+tol.absolute == 0 {
		hint = "; if only by rounding, use shoaltest.Within"
	}
	return fmt.Errorf("%s; %d of %d elements differ%s", first, differing, all, hint)
}

// eachElement visits an output's elements, x first, with their indexes.
func eachElement(out core.Output, visit func(at [3]int, i int)) {
	axes := [3]core.Axis{{Size: 1}, {Size: 1}, {Size: 1}}
	copy(axes[:], out.Axes)
	for z := range axes[2].Size {
		for y := range axes[1].Size {
			for x := range axes[0].Size {
				visit([3]int{x, y, z}, out.Offset+x*axes[0].Stride+y*axes[1].Stride+z*axes[2].Stride)
			}
		}
	}
}

// spell names a part of an element as Go would.
func spell(out core.Output, at [3]int, i int, path string) string {
	coordinates := strings.ReplaceAll(strings.Trim(fmt.Sprint(at[:len(out.Axes)]), "[]"), " ", ", ")
	switch {
	case out.Destination:
		return fmt.Sprintf("cell (%s): %s[%d]%s", coordinates, out.Name, i, path)
	case len(out.Axes) > 1:
		return fmt.Sprintf("%s.At(%s)%s", out.Name, coordinates, path)
	case len(out.Axes) == 1:
		return fmt.Sprintf("%s[%d]%s", out.Name, i, path)
	case path == "":
		return "*" + out.Name
	}
	return out.Name + path
}

// difference returns the first numbers or bools within got and want that differ,
// and the path to them. Padding is not compared.
func (tol tolerance) difference(got, want reflect.Value) (path string, g, w reflect.Value, differ bool) {
	switch got.Kind() {
	case reflect.Array:
		for i := range got.Len() {
			if path, g, w, differ := tol.difference(got.Index(i), want.Index(i)); differ {
				return fmt.Sprintf("[%d]%s", i, path), g, w, true
			}
		}
	case reflect.Struct:
		for i := range got.NumField() {
			if path, g, w, differ := tol.difference(got.Field(i), want.Field(i)); differ && got.Type().Field(i).Name != "_" {
				return "." + got.Type().Field(i).Name + path, g, w, true
			}
		}
	case reflect.Float32, reflect.Float64:
		differ = !tol.allows(got.Float(), want.Float(), got.Type().Bits())
	case reflect.Complex64, reflect.Complex128:
		x, y, bits := got.Complex(), want.Complex(), got.Type().Bits()/2
		differ = !tol.allows(real(x), real(y), bits) || !tol.allows(imag(x), imag(y), bits)
	default:
		differ = !got.Equal(want)
	}
	return "", got, want, differ
}

func (tol tolerance) allows(got, want float64, bits int) bool {
	if math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want) {
		return true
	}
	rounding := 0x1p-53
	if bits == 32 {
		rounding = 0x1p-24
	}
	limit := tol.absolute + tol.relative*math.Abs(want) + 100*rounding*tol.largest
	return tol != tolerance{} && !math.IsInf(want, 0) && math.Abs(got-want) <= limit
}

// largest returns the greatest magnitude of the finite floats within v.
func largest(v reflect.Value) (most float64) {
	finite := func(x float64) float64 {
		if x-x != 0 {
			return 0
		}
		return math.Abs(x)
	}
	switch {
	case v.CanFloat():
		return finite(v.Float())
	case v.CanComplex():
		return max(finite(real(v.Complex())), finite(imag(v.Complex())))
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			most = max(most, largest(v.Index(i)))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			most = max(most, largest(v.Field(i)))
		}
	}
	return most
}
