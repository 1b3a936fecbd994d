package opt

import (
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// countingBarriers makes each thread count its barriers, in a word of its own after p's data.
func countingBarriers(p irtest.Program) *ir.Func {
	counts := &ir.Mem{Space: ir.SpaceGlobal, Param: ir.ParamArgs, Align: 8}
	return rewrite(p.Func, func(c *copier, in *ir.Instr) bool {
		if in.Op == ir.OpBarrier {
			mine := c.opN(ir.OpAdd, c.leaf(ir.OpThreadID, ir.I32, 0), int64(len(p.Before)))
			c.atomic(ir.AtomicAdd, ir.I64, c.element(counts, mine), c.i64(1))
		}
		return false
	})
}

func TestEmulate(t *testing.T) {
	t.Run("OpenCL", func(t *testing.T) { testEmulate(t, OpenCLLacks) })
	t.Run("on processors", func(t *testing.T) { testEmulate(t, OpenCLLacks|Tails) })
}

func testEmulate(t *testing.T, lacks Features) {
	for _, p := range irtest.Programs(t) {
		t.Run(p.Name, func(t *testing.T) {
			p = p.LeavingTogether()
			p.Func = Emulate(p.Func, lacks, p.GroupSize)
			if err := ir.VerifyKernel(p.Func); err != nil || holds(p.Func.Body.All(), isOp(ir.OpCheck, ir.OpPoll, ir.OpShuffle, ir.OpBallot)) {
				t.Fatalf("the result is invalid (%v), or needs what the device lacks:\n%s", err, p.Func)
			}
			image := append(p.Image(), make([]byte, 8*p.GroupSize)...)
			if err := interp.Run(countingBarriers(p), p.Launch(image)); err != nil {
				t.Fatal(err)
			}
			p.Check(t, image)
			for thread := range p.GroupSize {
				if got, want := irtest.Data(image, len(p.Before)+thread), irtest.Data(image, len(p.Before)); got != want {
					t.Fatalf("thread %d reached %d barriers, and thread 0 reached %d:\n%s", thread, got, want, p.Func)
				}
			}
		})
	}
}

func TestPollsStayOutOfTheWay(t *testing.T) {
	f := irtest.NewProgram(t, "", 1, "", "for ^0 #1 %903 %901 (%1:i32) {\npoll #1\nstore %900 %1 %902 %1\ncontinue ^0\n}").Func
	if got := Emulate(f, Exits|Cancels, 1); holds(got.Body.All(), isOp(ir.OpAtomic, ir.OpLoop)) {
		t.Errorf("a kernel that nothing can stop looks at the stop word:\n%s", got)
	}
	got := Emulate(f, Exits, 1)
	for in := range got.Body.All() {
		if in.Op == ir.OpFor && holds(in.All(), isOp(ir.OpIf, ir.OpLoad)) || !holds(got.Body.All(), isOp(ir.OpAtomic)) {
			t.Fatalf("the stop word is not looked at between stints of the for:\n%s", got)
		}
	}
}
