package conformance

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"unsafe"

	"github.com/shoal/shoal/internal/ir"
)

// A Tolerance allows a finite float or complex number an error of
// Relative×|answer| + Absolute. The zero Tolerance allows none, and tells -0 from +0.
type Tolerance struct{ Relative, Absolute float64 }

// compare returns the first way in which a device's outcome is not want.
func compare(regions []*region, got, want *outcome, within Tolerance) error {
	for thread, f := range got.faults {
		if expected, ok := want.faults[thread]; !ok {
			return fmt.Errorf("thread %v faults with %v, but not in plain Go, where %d threads do", thread, f, len(want.faults))
		} else if f != expected {
			return fmt.Errorf("thread %v faults with %v, want %v", thread, f, expected)
		}
	}
	if len(got.faults) == 0 {
		for thread, f := range want.faults {
			return fmt.Errorf("no fault, want one such as thread %v's %v", thread, f)
		}
	}
	for i, r := range regions {
		if r.writable && len(got.faults) > 0 {
			continue // unspecified
		}
		expected := want.memory[i]
		if !r.writable {
			expected = r.initial
		}
		if err := compareElements(r.elem, got.memory[i], expected, within); err != nil {
			return fmt.Errorf("buffer %d: %w", i, err)
		}
	}
	return nil
}

func compareElements(elem reflect.Type, got, want []byte, within Tolerance) error {
	if bytes.Equal(got, want) {
		return nil
	}
	var first string
	size, wrong := int(elem.Size()), 0
	for at := 0; at < len(want); at += size {
		if bytes.Equal(got[at:at+size], want[at:at+size]) {
			continue
		}
		g := reflect.NewAt(elem, unsafe.Pointer(&got[at])).Elem()
		w := reflect.NewAt(elem, unsafe.Pointer(&want[at])).Elem()
		if diff := difference(g, w, within); diff != "" {
			if wrong++; wrong == 1 {
				first = fmt.Sprintf("[%d]%s", at/size, diff)
			}
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%s (%d of %d elements differ)", first, wrong, len(want)/size)
	}
	return nil
}

// difference names the first part of got that is not want's, or returns "".
// Padding and blank fields do not count.
func difference(got, want reflect.Value, within Tolerance) string {
	var same bool
	switch got.Kind() {
	case reflect.Array:
		for i := range got.Len() {
			if diff := difference(got.Index(i), want.Index(i), within); diff != "" {
				return fmt.Sprintf("[%d]%s", i, diff)
			}
		}
		return ""
	case reflect.Struct:
		for i := range got.NumField() {
			name := got.Type().Field(i).Name
			if diff := difference(got.Field(i), want.Field(i), within); diff != "" && name != "_" {
				return "." + name + diff
			}
		}
		return ""
	case reflect.Bool:
		// A bool is exactly 0 or 1, which Value.Bool would hide.
		g, w := *(*uint8)(got.Addr().UnsafePointer()), *(*uint8)(want.Addr().UnsafePointer())
		return difference(reflect.ValueOf(g), reflect.ValueOf(w), within)
	case reflect.Float32, reflect.Float64:
		same = within.allows(complex(got.Float(), 0), complex(want.Float(), 0))
	case reflect.Complex64, reflect.Complex128:
		same = within.allows(got.Complex(), want.Complex())
	default:
		same = got.Equal(want)
	}
	if same {
		return ""
	}
	return fmt.Sprintf(" = %v, want %v", got, want)
}

func (tol Tolerance) allows(got, want complex128) bool {
	if sameFloat(real(got), real(want)) && sameFloat(imag(got), imag(want)) {
		return true
	}
	return tol != Tolerance{} && !cmplx.IsInf(want) &&
		cmplx.Abs(got-want) <= tol.Relative*cmplx.Abs(want)+tol.Absolute
}

func sameFloat(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// holdsExtremes reports whether r is floats of which some are not finite, or nearly so,
// or nearly subnormal.
func holdsExtremes(r *region) bool {
	t := map[reflect.Kind]*ir.Type{reflect.Float32: ir.F32, reflect.Complex64: ir.F32, reflect.Float64: ir.F64, reflect.Complex128: ir.F64}[r.elem.Kind()]
	for at := 0; t != nil && at < len(r.initial); at += int(t.Size) {
		if x := math.Abs(ir.FloatValue(t, ir.Decode(t, r.initial[at:]))); x != 0 && !(1e-30 < x && x < 1e30) {
			return true
		}
	}
	return false
}
