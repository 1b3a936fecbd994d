package ptx

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// A failure is where a check goes when it fails.
type failure struct {
	label string
	check *ir.Instr
}

func (e *emitter) check(in *ir.Instr) {
	label := e.newLabel()
	e.branchIf("!"+e.name(in.Args[0]), label)
	e.failures = append(e.failures, failure{label, in})
}

// coldEnd prints what follows each failed check: a call, and an exit of its own.
// If the failures shared a tail, or did more than call, the assembler would take
// them for the place where a divergent warp comes together again, and the warp
// would stay apart in the code that really runs.
func (e *emitter) coldEnd() {
	for _, f := range e.failures {
		e.place(f.label)
		args := []string{e.param(ir.U32, ir.ParamID), e.pointerParam(ir.ParamStop), e.pointerParam(ir.ParamRecord),
			e.copyOf(ir.I64, number(f.check.Int+1))}
		for _, v := range f.check.Args[2:] {
			args = append(args, e.copyOf(ir.I64, e.convert(ir.I64, v)))
		}
		e.op("call", "fault", "("+strings.Join(args, ", ")+")")
		e.op("exit")
	}
}

// faultFunction stops the launch, and writes the record if no thread has yet.
func faultFunction() string {
	var params, stores strings.Builder
	for i := range ir.RecordWords {
		fmt.Fprintf(&params, ", .reg .b64 word%d", i)
		fmt.Fprintf(&stores, "\tst.global.u64 %s, word%d;\n", at("record", int64(8*i)), i)
	}
	return `.func fault(.reg .b32 id, .reg .b64 stop, .reg .b64 record` + params.String() + `)
{
	.reg .b32 before;
	.reg .pred late;
	atom.global.exch.b32 before, [stop], id;
	setp.eq.u32 late, before, id;
	@late exit;
` + stores.String() + "\texit;\n}\n\n"
}

func (e *emitter) poll(work int64) {
	done := e.newLabel()
	if work < ir.PollInterval {
		e.op("sub.s32", "%budget", "%budget", number(work))
		e.branchIf(e.compare("gt", ir.I32, "%budget", "0"), done)
	}
	e.op("mov.b32", "%budget", number(ir.PollInterval))
	stop := e.calc(ir.U32, "ld.volatile.global.u32", at(e.pointerParam(ir.ParamStop), 0))
	e.op("@" + e.compare("eq", ir.U32, stop, e.param(ir.U32, ir.ParamID)) + " exit")
	e.place(done)
}
