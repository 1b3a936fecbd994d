package opt

import (
	"slices"
	"sync"

	"github.com/shoal/shoal/internal/ir"
)

// A copier rebuilds a function through a builder. Most passes are a copier
// with a rule for the few instructions that they change.
type copier struct {
	*builder
	values  []*ir.Value // by the ID of the old value
	targets map[*ir.Instr]*ir.Instr
	jumps   map[*ir.Instr][]*ir.Instr // in the old function, by target
	rule    rule

	alignments func() alignments // of the old values
}

// A rule copies an instruction in its own way and returns true, or returns false.
type rule func(c *copier, in *ir.Instr) bool

func newCopier(b *builder, f *ir.Func, r rule) *copier {
	return &copier{builder: b, values: make([]*ir.Value, f.NumValues()),
		targets: map[*ir.Instr]*ir.Instr{}, jumps: Jumps(f), rule: r,
		alignments: sync.OnceValue(func() alignments { return alignmentsOf(f) })}
}

// rewrite returns a copy of f under a rule, which may be nil.
func rewrite(f *ir.Func, r rule) *ir.Func {
	c := newCopier(newBuilder(f), f, r)
	c.body(f)
	return c.finish()
}

// simplify folds constants and shares common subexpressions.
func simplify(f *ir.Func) *ir.Func { return rewrite(f, nil) }

// Jumps lists the exits and continues of f by their target.
func Jumps(f *ir.Func) map[*ir.Instr][]*ir.Instr {
	jumps := map[*ir.Instr][]*ir.Instr{}
	for in := range f.Body.All() {
		if in.Target != nil {
			jumps[in.Target] = append(jumps[in.Target], in)
		}
	}
	return jumps
}

func (c *copier) get(old *ir.Value) *ir.Value { return c.values[old.ID] }

func (c *copier) all(old []*ir.Value) []*ir.Value { return mapped(old, c.get) }

func (c *copier) bind(old []*ir.Value, values ...*ir.Value) {
	for i, v := range old {
		c.values[v.ID] = values[i]
	}
}

func (c *copier) address(in *ir.Instr) address {
	a := addressOf(in)
	a.ref, a.index, a.guard = c.get(a.ref), c.get(a.index), c.get(a.guard)
	return a
}

// body copies f up to its return, which is its last instruction if it has one.
func (c *copier) body(f *ir.Func) {
	instrs := f.Body.Instrs
	if f.Body.Last().Op == ir.OpReturn {
		instrs = instrs[:len(instrs)-1]
	}
	c.sequence(instrs)
}

func (c *copier) sequence(instrs []*ir.Instr) {
	for _, in := range instrs {
		if c.ended() {
			return
		}
		if c.rule == nil || !c.rule(c, in) {
			c.copy(in)
		}
	}
}

// copy copies in itself as it is, and what it holds under the rule.
func (c *copier) copy(in *ir.Instr) {
	switch {
	case len(in.Regions) > 0:
		c.construct(in, headOf(in, c.all(in.Args)))
	case in.Op.IsJump():
		c.leave(in, c.all(in.Args))
	default:
		c.bind(in.Results, c.emit(in, c.all(in.Args))...)
	}
}

func headOf(in *ir.Instr, args []*ir.Value) head {
	return head{op: in.Op, args: args, results: ir.TypesOf(in.Results), step: in.Int, hints: in.Hints}
}

func countOf(in *ir.Instr, args []*ir.Value) count {
	return count{lo: args[0], hi: args[1], step: in.Int, hints: in.Hints}
}

// construct copies the regions of in under a new head.
func (c *copier) construct(in *ir.Instr, h head) {
	var inits []*ir.Value
	if in.Op.IsLoop() {
		inits = h.args[len(h.args)-len(in.Carried()):]
	}
	results := c.nest(h, func(self *ir.Instr, arm int, params []*ir.Value) {
		c.targets[in] = self
		c.bind(in.Regions[arm].Params, params...)
		for i, init := range inits {
			if c.unchanged(in, i) {
				c.values[in.Carried()[i].ID] = init
			}
		}
		c.sequence(in.Regions[arm].Instrs)
	})
	c.bind(in.Results, results...)
	for i, init := range inits {
		if in.Op == ir.OpFor && c.unchanged(in, i) {
			c.values[in.Results[i].ID] = init
		}
	}
}

// unchanged reports whether a loop's i'th carried value keeps its first value.
func (c *copier) unchanged(loop *ir.Instr, i int) bool {
	return !slices.ContainsFunc(c.jumps[loop], func(j *ir.Instr) bool {
		return j.Op == ir.OpContinue && j.Args[i] != loop.Carried()[i] && j.Args[i] != loop.Inits()[i]
	})
}

// leave copies a jump. A loop that became a block is continued by leaving it.
func (c *copier) leave(in *ir.Instr, args []*ir.Value) {
	op, target := in.Op, c.targets[in.Target]
	if op == ir.OpContinue && !target.Op.IsLoop() {
		op = ir.OpExit
	}
	c.jump(op, target, args...)
}

// turn copies one turn of a for, and returns what it carries to the next.
func (c *copier) turn(loop *ir.Instr, i *ir.Value, carried []*ir.Value) []*ir.Value {
	return c.block(ir.TypesOf(carried), func(self *ir.Instr) {
		c.targets[loop] = self
		c.bind(loop.Regions[0].Params, append([]*ir.Value{i}, carried...)...)
		c.sequence(loop.Regions[0].Instrs)
	})
}

// emit builds an instruction like in, which holds no region and is no jump,
// from new operands.
func (b *builder) emit(in *ir.Instr, args []*ir.Value) []*ir.Value {
	var a address
	if in.Op.IsAccess() {
		a = addressOf(&ir.Instr{Op: in.Op, Int: in.Int, Args: args})
	}
	switch {
	case in.Op == ir.OpMem:
		return []*ir.Value{b.mem(in.Mem)}
	case in.Op.IsPure():
		return []*ir.Value{b.pure(in.Op, in.Result().Type, in.Int, args...)}
	case in.Op == ir.OpLoad && len(in.Results) == 1:
		return []*ir.Value{b.load(in.Result().Type, a)}
	case in.Op == ir.OpAtomic:
		old := b.atomic(ir.AtomicOp(in.Int), in.Result().Type, a, args[3:]...)
		if old.Op() == ir.OpAtomic {
			old.Def.Hints = in.Hints
		}
		return []*ir.Value{old}
	case in.Op == ir.OpStore:
		b.store(a, in.Hints, args[3:]...)
		return nil
	case in.Op == ir.OpCheck:
		b.check(in.Int, args[0], args[1:]...)
		return nil
	case in.Op == ir.OpNative:
		return b.native(in.Str, ir.TypesOf(in.Results), args)
	}
	return b.effect(in.Op, ir.TypesOf(in.Results), in.Int, args...)
}
