package opt

import (
	"iter"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A flow says where the results and parameters of constructs get their values.
type flow struct {
	jumps   map[*ir.Instr][]*ir.Instr
	sources [][]*ir.Value           // by ID
	loops   map[*ir.Value]*ir.Instr // of a parameter
	twins   map[*ir.Value]*ir.Value // a for's result and its carried value, both ways
}

func flowOf(f *ir.Func) *flow {
	fl := &flow{jumps: map[*ir.Instr][]*ir.Instr{}, sources: make([][]*ir.Value, f.NumValues()),
		loops: map[*ir.Value]*ir.Instr{}, twins: map[*ir.Value]*ir.Value{}}
	feed := func(to, from []*ir.Value) {
		for i, v := range to {
			fl.sources[v.ID] = append(fl.sources[v.ID], from[i])
		}
	}
	for in := range f.Body.All() {
		switch {
		case in.Target != nil:
			fl.jumps[in.Target] = append(fl.jumps[in.Target], in)
			feed(Receivers(in), in.Args)
		case in.Op.IsLoop():
			feed(in.Carried(), in.Inits())
			for _, p := range in.Regions[0].Params {
				fl.loops[p] = in
			}
		}
		if in.Op == ir.OpFor {
			feed(in.Results, in.Carried())
			for i, p := range in.Carried() {
				fl.twins[p], fl.twins[in.Results[i]] = in.Results[i], p
			}
		}
	}
	return fl
}

// Sources returns, by ID, the values that a construct's result or carried value may be.
func Sources(f *ir.Func) [][]*ir.Value { return flowOf(f).sources }

// owner returns the instruction that v is a result or a parameter of.
func (fl *flow) owner(v *ir.Value) *ir.Instr {
	if v.Def != nil {
		return v.Def
	}
	return fl.loops[v]
}

// Dependencies returns the values that roots are computed from, roots included,
// by ID. It does not look through floats or memory, nor at the conditions of jumps.
func Dependencies(f *ir.Func, roots []*ir.Value) []bool {
	fl := flowOf(f)
	withoutFloats := func(values []*ir.Value) []*ir.Value {
		return slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return v.Type.IsFloat() })
	}
	return reach(f, withoutFloats(roots), func(v *ir.Value) []*ir.Value {
		switch owner := fl.owner(v); {
		case v.Op().IsPure():
			return withoutFloats(owner.Args)
		case owner.Op == ir.OpFor && v == owner.Regions[0].Params[0]:
			return owner.Args[:2]
		}
		return fl.sources[v.ID]
	})
}

// reach marks, by ID, all that can be reached from roots.
func reach(f *ir.Func, roots []*ir.Value, next func(*ir.Value) []*ir.Value) []bool {
	seen := make([]bool, f.NumValues())
	for work := slices.Clone(roots); len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !seen[v.ID] {
			seen[v.ID] = true
			work = append(work, next(v)...)
		}
	}
	return seen
}

// Receivers returns the values that an exit or continue gives its operands to.
func Receivers(jump *ir.Instr) []*ir.Value {
	if jump.Op == ir.OpContinue {
		return jump.Target.Carried()
	}
	return jump.Target.Results
}

// escapes reports whether a jump inside in goes to something around it.
func escapes(in *ir.Instr) bool {
	if len(in.Regions) == 0 {
		return false
	}
	inside := map[*ir.Instr]bool{}
	for sub := range in.All() {
		if len(sub.Regions) > 0 {
			inside[sub] = true
		} else if sub.Target != nil && !inside[sub.Target] {
			return true
		}
	}
	return false
}

// Escaping returns the constructs of f for which escapes holds. Asking that of each
// would take time in the square of their depth.
func Escaping(f *ir.Func) map[*ir.Instr]bool {
	escaping, depths := map[*ir.Instr]bool{}, map[*ir.Instr]int{}
	var outermostTarget func(r *ir.Region, depth int) int
	outermostTarget = func(r *ir.Region, depth int) int {
		outermost := depth
		for _, in := range r.Instrs {
			if in.Target != nil {
				outermost = min(outermost, depths[in.Target])
			}
			for _, sub := range in.Regions {
				depths[in] = depth
				if reached := outermostTarget(sub, depth+1); reached < depth {
					escaping[in], outermost = true, min(outermost, reached)
				}
			}
		}
		return outermost
	}
	outermostTarget(f.Body, 0)
	return escaping
}

// holds reports whether any of instrs passes the test.
func holds(instrs iter.Seq[*ir.Instr], test func(*ir.Instr) bool) bool {
	for in := range instrs {
		if test(in) {
			return true
		}
	}
	return false
}

func isOp(ops ...ir.Op) func(*ir.Instr) bool {
	return func(in *ir.Instr) bool { return slices.Contains(ops, in.Op) }
}

// definedIn returns the values that in's regions define, parameters included.
func definedIn(in *ir.Instr) map[*ir.Value]bool {
	defined := map[*ir.Value]bool{}
	for sub := range in.All() {
		for _, r := range sub.Regions {
			for _, p := range r.Params {
				defined[p] = true
			}
		}
		for _, v := range sub.Results {
			defined[v] = sub != in
		}
	}
	return defined
}

// Implied calls visit with c and with each condition whose truth follows from
// c having the given truth.
func Implied(c *ir.Value, truth bool, jumps map[*ir.Instr][]*ir.Instr, visit func(c *ir.Value, truth bool)) {
	budget := 64 // conditions share operands, so the walk could be exponential
	var walk func(c *ir.Value, truth bool)
	walk = func(c *ir.Value, truth bool) {
		if budget--; budget < 0 {
			return
		}
		visit(c, truth)
		switch op := c.Op(); {
		case op == ir.OpNot:
			walk(c.Arg(0), !truth)
		case op == ir.OpAnd && truth, op == ir.OpOr && !truth:
			walk(c.Arg(0), truth)
			walk(c.Arg(1), truth)
		case op == ir.OpIf && len(jumps[c.Def]) == 2:
			// A short-circuit operator: one arm gives a constant.
			i := slices.Index(c.Def.Results, c)
			then, otherwise := c.Def.Regions[0].Last(), c.Def.Regions[1].Last()
			if then.Target != c.Def || otherwise.Target != c.Def {
				return
			}
			opposite := func(v *ir.Value, taken bool) bool {
				return v.Is(0) && truth || v.Is(1) && !truth || v == c.Arg(0) && taken != truth
			}
			if opposite(otherwise.Args[i], false) {
				walk(c.Arg(0), true)
				walk(then.Args[i], truth)
			} else if opposite(then.Args[i], true) {
				walk(c.Arg(0), false)
				walk(otherwise.Args[i], truth)
			}
		}
	}
	walk(c, truth)
}
