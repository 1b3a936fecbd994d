package ptx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/emit/ptx/ptxtest"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// assemble has NVIDIA's assembler accept f for a device of each dialect.
func assemble(t *testing.T, f *ir.Func) {
	t.Helper()
	for _, sm := range []int{52, 61, 75, 120} {
		ptxtest.Assemble(t, ptx.Emit(f, 64, sm), sm)
	}
}

// operandsOf returns a variable and the constants that are hardest to print.
func operandsOf(s *irtest.Script, t *ir.Type) []string {
	edges := irtest.Edges(t)
	return []string{s.Value(t, "param #8"), s.Constant(t, 0), s.Constant(t, edges[0]), s.Constant(t, edges[len(edges)-1])}
}

const everySpace = `mem &0 global 7 0 16 0
mem &1 shared 0 256 16 0
mem &2 private 0 256 16 0
mem &3 global 9 0 16 0 readonly
mem &4 const 0 16 16 0 readonly "000102030405060708090a0b0c0d0eff"
mem &5 const 0 0 16 0 readonly ""`

func TestEveryFormAssembles(t *testing.T) {
	t.Parallel()
	var s irtest.Script
	out, index, always := s.Value(ir.Ref, "mem &0"), s.Value(ir.I32, "threadid"), s.Constant(ir.Bool, 1)
	operands := map[*ir.Type][]string{}
	for _, typ := range irtest.Scalars {
		operands[typ] = operandsOf(&s, typ)
	}
	for i, form := range irtest.Forms() {
		for choice := range 4 {
			for mask := range 1 << len(form.Args) { // which operands are constants
				if (choice == 0) != (mask == 0) {
					continue
				}
				var args []string
				for j, typ := range form.Args {
					args = append(args, operands[typ][choice*(mask>>j&1)])
				}
				result := s.Value(form.Result, "%s #%d %s", form.Op, form.Int, strings.Join(args, " "))
				if mask == 0 {
					s.Do("store #%d %s %s %s %s", 8*i, out, index, always, result)
				}
			}
		}
	}
	assemble(t, irtest.Kernel(t, everySpace, s.String()))
}

func TestEveryAccessAssembles(t *testing.T) {
	t.Parallel()
	var s irtest.Script
	guards := []string{s.Constant(ir.Bool, 1), s.Value(ir.Bool, "param #8"), s.Constant(ir.Bool, 0)}
	indexes := []string{s.Value(ir.I32, "threadid"), s.Value(ir.I64, "param #10"), s.Constant(ir.I32, 0), s.Constant(ir.I64, 0)}
	turn := 0
	for from := range 6 {
		src, dst := s.Value(ir.Ref, "mem &%d", from), s.Value(ir.Ref, "mem &%d", (from+1)%3)
		for _, typ := range irtest.Scalars {
			for n := 1; int64(n)*typ.Size <= ir.MaxVectorBytes; n *= 2 {
				turn++
				index, guard, offset := indexes[turn%4], guards[turn%3], 0
				if turn%4 < 2 {
					offset = []int{16, -16, 0, 1 << 24, 1 << 40}[turn%5]
				}
				s.Do("store #%d %s %s %s %s", offset, dst, index, guard, s.Define(n, typ, "load #%d %s %s %s", offset, src, index, guard))
				s.Do("store %s %s %s%s", dst, index, guard, strings.Repeat(" "+s.Constant(typ, 1), n))
			}
		}
	}
	assemble(t, irtest.Kernel(t, everySpace, s.String()))
}

func TestEveryAtomicAssembles(t *testing.T) {
	t.Parallel()
	var s irtest.Script
	index, always, guard := s.Value(ir.I32, "threadid"), s.Constant(ir.Bool, 1), s.Value(ir.Bool, "param #8")
	for space := range 3 {
		ref := s.Value(ir.Ref, "mem &%d", space)
		for _, typ := range []*ir.Type{ir.I32, ir.U32, ir.I64, ir.U64, ir.F32, ir.F64} {
			x, one := s.Value(typ, "load %s %s %s", ref, index, always), s.Constant(typ, 1)
			for op := ir.AtomicLoad; op <= ir.AtomicXor && !(typ.IsFloat() && op > ir.AtomicMax); op++ {
				count := map[ir.AtomicOp]int{ir.AtomicLoad: -1, ir.AtomicCAS: 1}[op] + 1
				s.Value(typ, "atomic #%d %s %s %s%s", op, ref, index, always, strings.Repeat(" "+one, count))
				old := s.Value(typ, "atomic #%d !%d %s %s %s%s", op, []ir.Hints{ir.Fenced, ir.Sequenced, ir.Releases}[op%3], ref, index, guard, strings.Repeat(" "+x, count))
				s.Do("store #1 %s %s %s %s", ref, index, always, old)
			}
		}
	}
	assemble(t, irtest.Kernel(t, everySpace, s.String()))
}

func TestControlAssembles(t *testing.T) {
	t.Parallel()
	var s irtest.Script
	out, index, always := s.Value(ir.Ref, "mem &0"), s.Value(ir.I32, "groupid #1"), s.Constant(ir.Bool, 1)
	c, lanes := s.Value(ir.Bool, "param #8"), operandsOf(&s, ir.I64)
	for i, typ := range irtest.Scalars {
		xs, k := operandsOf(&s, typ), 1000+10*i
		s.Do("%%%d:%s = loop ^0 %s %s (%%%d:%[2]s %%%[6]d:%[2]s) {", k, typ, xs[0], xs[3], k+1, k+2)
		s.Do("poll #%d", i*500)
		s.Do("if ^1 %s {\nexit ^0 %%%d\n} {\nexit ^1\n}", s.Value(ir.Bool, "load %s %s %s", out, index, c), k+1)
		s.Do("continue ^0 %%%d %%%d\n}", k+2, k+1)
		s.Do("store %s %s %s %%%d", out, index, always, k)
		if typ.IsInteger() {
			s.Do("for ^0 #3 %s %s (%%%d:%s) {", xs[2], xs[0], k+3, typ)
			s.Do("check #%d %s %s %%%d %s", i, c, out, k+3, strings.Join(xs, " "))
			s.Do("barrier\ncontinue ^0\n}")
		}
		if typ.IsInteger() || typ.IsFloat() {
			s.Do("store %s %s %s %s", out, index, always, s.Value(typ, "shuffle %s %s", xs[i%4], lanes[i%3]))
		}
	}
	s.Do("store %s %s %s %s %s", out, index, always, s.Value(ir.U32, "ballot %s", c), s.Value(ir.U32, "ballot %s", always))
	s.Do("if ^0 %s {\nexit ^0\n} {\nunreachable\n}", c)
	f := irtest.Kernel(t, everySpace, s.String())
	f.Resident = 2
	assemble(t, f)
}

func TestProgramsAssemble(t *testing.T) {
	t.Parallel()
	for _, p := range irtest.Programs(t) {
		t.Run(p.Name, func(t *testing.T) { assemble(t, p.Func) })
	}
}

func TestNativeBodiesAssembleAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for _, sm := range []int{72, 75, 86, 87, 89, 90, 100, 120} {
		body := ir.Native{Language: ir.PTX, Params: []string{"x"}, Results: []string{"y"},
			Body: fmt.Sprintf(".target sm_%d\nmov.b32 %%y, %%x; // y ← x", sm)}
		f := irtest.NewProgram(t, "", 1, "", fmt.Sprintf("%%1:i32 = native %q %%901\nstore %%900 %%901 %%902 %%1", body.Operand())).Func
		ptxtest.Assemble(t, ptx.Emit(f, 64, sm), sm)
	}
	ptxtest.Assemble(t, ptx.ASCII(".version 6.0 /* é\n */\n.target sm_52\n.file 1 \"é.cu\"\n.entry k { ret; }"), 75)
}
