package emit_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// awkward returns bits that make ties, cancellations and subnormal results likely.
func awkward(r *rand.Rand, t *ir.Type) int64 {
	bits := [...]uint64{r.Uint64(), r.Uint64() & r.Uint64() & r.Uint64(), r.Uint64() << r.IntN(64), ^(r.Uint64() >> r.IntN(64))}[r.IntN(4)]
	if !t.IsFloat() {
		return ir.Canonical(t, int64(bits>>r.IntN(64)^-r.Uint64N(2)))
	}
	fraction := map[*ir.Type]int{ir.F32: 23, ir.F64: 52}[t]
	most := 1<<(t.Bits()-fraction-1) - 1
	centre := [...]int{0, most / 4, most / 2, most / 2, most/2 - 140, most/2 + fraction, most, r.IntN(most)}[r.IntN(8)]
	exponent := min(max(centre+(r.IntN(2*fraction)-fraction)>>r.IntN(6), 0), most)
	return int64(r.Uint64N(2)<<(t.Bits()-1) | uint64(exponent)<<fraction | bits>>(64-fraction))
}

// Exact WebGPU computes floats with integers, so each op must be tried on more than edges.
func TestRoundingOnDevices(t *testing.T) {
	const threads, groups, slots = 64, 256, 4 // each thread has three operands and a result
	onDevices(t, func(t *testing.T, device device) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, form := range irtest.Forms() {
			if form.Op == ir.OpApprox || form.Op == ir.OpSelect || !slices.ContainsFunc(append(form.Args, form.Result), (*ir.Type).IsFloat) ||
				slices.ContainsFunc(append(form.Args, form.Result), func(t *ir.Type) bool { return t.IsInteger() && t.Size < 4 }) {
				continue
			}
			var s irtest.Script
			cell := s.Value(ir.I32, "add %%901 %s", s.Value(ir.I32, "mul %s %s", s.Value(ir.I32, "groupid"), s.Constant(ir.I32, threads)))
			place := func(typ *ir.Type) string {
				return s.Value(ir.I32, "mul %s %s", cell, s.Constant(ir.I32, slots*8/typ.Size))
			}
			var args []string
			model := &ir.Instr{Op: form.Op, Results: []*ir.Value{{Type: form.Result}}}
			for i, typ := range form.Args {
				args = append(args, s.Value(typ, "load #%d %%900 %s %%902", int64(i)*8/typ.Size, place(typ)))
				model.Args = append(model.Args, &ir.Value{Type: typ})
			}
			s.Do("store #%d %%900 %s %%902 %s", 3*8/form.Result.Size, place(form.Result), s.Value(form.Result, "%s %s", form.Op, strings.Join(args, " ")))
			p := irtest.NewProgram(t, "", threads, "", s.String())
			p.Groups[0], p.Before = groups, make([]int64, threads*groups*slots)
			for x := range slices.Chunk(p.Before, slots) {
				for i, typ := range form.Args {
					x[i] = awkward(r, typ)
				}
				if form.Op == ir.OpFMA && r.IntN(2) == 0 { // leave only the product's last bits
					x[2] = ir.Eval(model, x[0], x[1], 0) ^ 1<<(form.Result.Bits()-1) ^ r.Int64N(2)
				}
			}
			image := runOn(t, device, p)
			for at := 0; at < len(p.Before); at += slots {
				x := p.Before[at:]
				if got, want := ir.Canonical(form.Result, irtest.Data(image, at+3)), ir.Eval(model, x[0], x[1], x[2]); !irtest.Same(form.Result, got, want) {
					t.Errorf("%v of %#x is %#x, want %#x", form, x[:len(form.Args)], got, want)
					break
				}
			}
		}
	})
}
