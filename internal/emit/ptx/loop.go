package ptx

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// stint takes the poll out of an innermost loop. It returns the rest of the body,
// and the turns that may run between two looks at the stop word, or 0 for any.
func stint(body *ir.Region) (rest *ir.Region, turns int64) {
	first := body.Instrs[0]
	rest = &ir.Region{Instrs: body.Instrs[1:]}
	if first.Op != ir.OpPoll || slices.ContainsFunc(slices.Collect(rest.All()), func(in *ir.Instr) bool { return in.Op == ir.OpPoll }) {
		return body, 0
	}
	return rest, max(ir.PollInterval/max(first.Int, 1), 1)
}

// counted prints a for with its test at the bottom. One that polls runs in stints,
// so that its turns pay nothing:
//
//	outer: stop = min(limit, i + stint)
//	head:  body; i += step; if i < stop goto head
//	       if i < limit { look; goto outer }
func (e *emitter) counted(in *ir.Instr, end string) {
	t, params := in.Args[0].Type, in.Regions[0].Params
	counter, limit, outer, head := e.name(params[0]), e.name(in.Args[1]), e.newLabel(), e.newLabel()
	e.turns[in] = e.newLabel()
	e.move(t, counter, e.name(in.Args[0]))
	e.assign(in.Carried(), in.Inits())
	if in.Hints&ir.NonEmpty == 0 {
		e.branchIf(e.compare("ge", t, counter, limit), end)
	}
	body, turns := stint(in.Regions[0])
	stop := limit
	if turns > 0 {
		e.place(outer)
		span := in.Int * min(turns, max(math.MaxInt32/in.Int, 1))
		left := e.calc(t, "sub"+typed(t), limit, counter)
		stop = e.calc(t, "add"+typed(t), counter, e.calc(t, "min"+typed(t.Unsigned()), left, number(span)))
	}
	e.place(head)
	e.region(body, e.turns[in])
	e.place(e.turns[in])
	e.op("add"+typed(t), counter, counter, immediate(t, in.Int))
	e.branchIf(e.compare("lt", t, counter, stop), head)
	if turns > 0 {
		e.branchIf(e.compare("ge", t, counter, limit), end)
		e.look()
		e.op("bra", outer)
	}
	for i, v := range in.Carried() {
		e.names[in.Results[i].ID] = e.name(v)
	}
}

// A loop is an [ir.OpLoop] that is being printed.
type loop struct {
	head  string
	next  []string // its next parameters, which may be set before a test
	fuel  string   // the turns left in this stint, if it polls
	pause string   // where it goes when they run out
}

// repeat prints a loop. One that polls counts its turns in the branch that repeats it:
//
//	outer: fuel = stint
//	head:  body; if again && --fuel > 0 goto head
//	       if again { look; goto outer }
func (e *emitter) repeat(in *ir.Instr) {
	l, outer := &loop{head: e.newLabel()}, e.newLabel()
	e.loops[in] = l
	if load := awaitedIn(in); load != nil {
		e.fenceBefore(load)
		e.awaited = load
	}
	for _, v := range in.Args {
		l.next = append(l.next, e.copyOf(v.Type, e.name(v)))
	}
	body, turns := stint(in.Regions[0])
	if turns > 0 {
		e.place(outer)
		l.fuel, l.pause = e.copyOf(ir.I32, number(turns)), e.newLabel()
	}
	e.place(l.head)
	for i, v := range in.Carried() {
		e.move(v.Type, e.name(v), l.next[i])
	}
	e.region(body, "")
	if turns > 0 {
		e.place(l.pause)
		e.look()
		e.op("bra", outer)
	}
}

// again starts l's next turn if the condition holds.
func (e *emitter) again(l *loop, condition string, args []*ir.Value) {
	for i, v := range args {
		e.move(v.Type, l.next[i], e.name(v))
	}
	if l.fuel == "" {
		e.branchIf(condition, l.head)
		return
	}
	e.op("sub.s32", l.fuel, l.fuel, "1")
	e.branchIf(e.calc(ir.Bool, "setp.gt.and.s32", l.fuel, "0", condition), l.head)
	e.branchIf(condition, l.pause)
}
