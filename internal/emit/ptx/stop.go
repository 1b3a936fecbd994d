package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// A failure is where control goes when one of some checks is known to fail.
type failure struct {
	label  string
	instrs []*ir.Instr // the checks, and pure instructions
}

// fail returns the label of a new failure.
func (e *emitter) fail(instrs ...*ir.Instr) string {
	label := e.newLabel()
	e.failures = append(e.failures, failure{label, instrs})
	return label
}

// onlyFails reports whether all that r does is to find which of its checks fails.
func onlyFails(r *ir.Region) bool {
	instrs := r.Instrs[:len(r.Instrs)-1]
	return r.Last().Op == ir.OpUnreachable && slices.ContainsFunc(instrs, func(in *ir.Instr) bool { return in.Op == ir.OpCheck }) &&
		!slices.ContainsFunc(instrs, func(in *ir.Instr) bool { return in.Op != ir.OpCheck && !in.Op.IsPure() })
}

// coldEnd prints each failure as one block without branches, which ends in a call
// and an exit. The assembler brings a divergent warp together again at the way out
// that has the most code. If that were a tail that all failures share, the warp would
// stay apart in the code that really runs.
func (e *emitter) coldEnd() {
	for _, f := range e.failures {
		e.place(f.label)
		var checks []*ir.Instr
		for _, in := range f.instrs {
			if in.Op == ir.OpCheck {
				checks = append(checks, in)
			} else {
				e.instr(in, "")
			}
		}
		args := []string{e.param(ir.U32, ir.ParamID), e.pointerParam(ir.ParamStop), e.pointerParam(ir.ParamRecord)}
		for _, word := range e.firstRecord(checks) {
			args = append(args, e.copyOf(ir.I64, word))
		}
		e.op("call", "fault", "("+strings.Join(args, ", ")+")")
		e.op("exit")
	}
}

// firstRecord returns the record of the first check that fails. One of them does.
func (e *emitter) firstRecord(checks []*ir.Instr) []string {
	extended := map[*ir.Value]string{}
	recordOf := func(check *ir.Instr) []string {
		record := []string{ir.RecordSite: number(check.Int + 1)}
		for _, v := range check.Args[2:] {
			if extended[v] == "" {
				extended[v] = e.convert(ir.I64, v)
			}
			record = append(record, extended[v])
		}
		return record
	}
	record := recordOf(checks[len(checks)-1])
	for _, check := range slices.Backward(checks[:len(checks)-1]) {
		ok := e.afresh(check.Args[0])
		for i, word := range recordOf(check) {
			if word != record[i] {
				record[i] = e.choose(ir.I64, ok, record[i], word)
			}
		}
	}
	return record
}

// afresh repeats a comparison. There are few predicates, and the assembler would
// spill those that it had to keep for a failure.
func (e *emitter) afresh(condition *ir.Value) string {
	if condition.Op().IsCompare() {
		return e.value(condition.Def)
	}
	return e.name(condition)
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
	e.look()
	e.place(done)
}

// look exits if the launch has been stopped.
func (e *emitter) look() {
	e.looks = true
	e.op("call", "look", "("+e.param(ir.U32, ir.ParamID)+", "+e.pointerParam(ir.ParamStop)+", "+e.pointerParam(ir.ParamRecord)+")")
}

// lookFunction keeps the volatile load out of the kernel's loops. The assembler
// would take them for spin locks, and have them yield in every turn, which lets the
// lanes of a warp drift apart.
//
// The host cannot set the stop word, since any call of the driver's may hang behind
// another that is waiting for this kernel. It sets a word of its own memory, which
// is slow to read, so one look in 512, drawn by the clock, passes that on.
var lookFunction = `.func look(.reg .b32 id, .reg .b64 stop, .reg .b64 record)
{
	.reg .b32 word;
	.reg .pred stopped;
	mov.u32 word, %clock;
	mul.lo.u32 word, word, 0x9E3779B1;
	setp.lt.u32 stopped, word, 0x800000;
	@stopped ld.volatile.global.u32 word, [record+` + number(8*ir.RecordCancel) + `];
	setp.ne.and.u32 stopped, word, 0, stopped;
	@stopped st.volatile.global.u32 [stop], id;
	ld.volatile.global.u32 word, [stop];
	setp.eq.u32 stopped, word, id;
	@stopped exit;
	ret;
}

`
