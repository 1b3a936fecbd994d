// Package irtest makes kernel IR for the tests of the packages that consume it.
package irtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
)

// Scalars lists the types of kernel IR.
var Scalars = []*ir.Type{ir.Bool, ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64, ir.Ref}

// Kernel parses and verifies a function without parameters, given the
// declarations of its memories and its instructions up to the final return.
func Kernel(t testing.TB, mems, body string) *ir.Func {
	t.Helper()
	m, err := ir.Parse("shoal 1\n" + mems + "\nfunc \"test\" () () {\n" + body + "\nreturn\n}\n")
	if err == nil {
		err = ir.VerifyKernel(m.Funcs[0])
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, body)
	}
	return m.Funcs[0]
}

// A Script is the body of a kernel, written an instruction at a time.
type Script struct {
	strings.Builder
	values int
}

// firstScriptValue leaves the smaller numbers to values that are named by hand.
const firstScriptValue = 10000

// Do adds an instruction.
func (s *Script) Do(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// Define adds an instruction with n results, and returns them as operands.
func (s *Script) Define(n int, t *ir.Type, format string, args ...any) string {
	var names []string
	for range n {
		name := fmt.Sprint("%", firstScriptValue+s.values)
		s.values++
		names = append(names, name)
		fmt.Fprintf(s, "%s:%s ", name, t)
	}
	s.Do("= "+format, args...)
	return strings.Join(names, " ")
}

// Value adds an instruction with one result.
func (s *Script) Value(t *ir.Type, format string, args ...any) string {
	return s.Define(1, t, format, args...)
}

// Constant adds a const.
func (s *Script) Constant(t *ir.Type, bits int64) string { return s.Value(t, "const #%d", bits) }

// A Form is an op that [ir.Eval] knows, with one choice of types.
type Form struct {
	Op     ir.Op
	Int    int64
	Result *ir.Type
	Args   []*ir.Type
}

// Instr returns the form applied to args, as an instruction of f.
func (form Form) Instr(f *ir.Func, args ...*ir.Value) *ir.Instr {
	in := f.NewInstr(form.Op, []*ir.Type{form.Result}, args...)
	in.Int = form.Int
	return in
}

// Forms returns every form that the verifier accepts.
func Forms() []Form {
	var forms []Form
	for op := ir.OpAdd; op <= ir.OpPoll; op++ {
		if !op.IsPure() {
			continue
		}
		ints := []int64{0}
		switch op {
		case ir.OpApprox:
			ints = []int64{int64(ir.ApproxRsqrt), int64(ir.ApproxRecip), int64(ir.ApproxExp2), int64(ir.ApproxLog2)}
		case ir.OpAligned:
			ints = []int64{1}
		}
		for _, result := range Scalars {
			for _, t := range Scalars {
				shapes := [][]*ir.Type{{t}, {t, t}, {t, t, t}}
				if t != ir.U32 {
					shapes = append(shapes, []*ir.Type{t, ir.U32})
				}
				if t != ir.Bool {
					shapes = append(shapes, []*ir.Type{ir.Bool, t, t})
				}
				for _, args := range shapes {
					for _, n := range ints {
						forms = append(forms, Form{op, n, result, args})
					}
				}
			}
		}
	}
	return slices.DeleteFunc(forms, func(form Form) bool {
		f := &ir.Func{}
		f.Body = f.NewRegion(form.Args...)
		f.Body.Instrs = []*ir.Instr{form.Instr(f, f.Body.Params...), f.NewInstr(ir.OpReturn, nil)}
		return ir.VerifyKernel(f) != nil
	})
}

// Edges returns the bits of the values of type t at which ops go wrong.
func Edges(t *ir.Type) []int64 {
	var edges []int64
	if t.IsFloat() {
		for _, x := range []float64{0, 0.1, 0.5, 1, 1.5, 2.5, 3, 127.5, 128, 255.5, 256, 32768, 65536, 1<<24 - 1,
			1 << 31, 1 << 32, 1 << 63, 1 << 64, 0x1p-126, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64,
			math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN()} {
			bits := ir.FloatBits(t, x)
			edges = append(edges, bits, bits^1<<(t.Bits()-1))
		}
	} else {
		sign := int64(1) << (t.Bits() - 1)
		for _, n := range []int64{0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 65, 255, 256, 1<<24 + 1, 1 << 32,
			1<<53 + 1, 1<<60 + 1<<36 + 1, 0x0123456789abcdef, sign - 1, sign} {
			edges = append(edges, ir.Canonical(t, n), ir.Canonical(t, -n))
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// Same reports whether two values of type t have the same bits, or are both NaN.
func Same(t *ir.Type, x, y int64) bool {
	return x == y || t.IsFloat() && math.IsNaN(ir.FloatValue(t, x)) && math.IsNaN(ir.FloatValue(t, y))
}
