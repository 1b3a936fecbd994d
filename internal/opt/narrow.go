package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// lowOperands returns the operands of in whose low bits alone decide its
// result's low bits.
func lowOperands(in *ir.Instr) []*ir.Value {
	if !in.Op.IsPure() || !in.Result().Type.IsInteger() {
		return nil
	}
	switch in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpNeg, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpAligned:
		return in.Args
	case ir.OpShl:
		return in.Args[:1]
	case ir.OpSelect:
		return in.Args[1:]
	case ir.OpConv:
		if in.Args[0].Type.IsInteger() {
			return in.Args
		}
	}
	return nil
}

// lowSources returns the values whose low bits alone decide those of v.
func (fl *flow) lowSources(v *ir.Value) []*ir.Value {
	switch {
	case v.Op().IsPure():
		return lowOperands(v.Def)
	case fl.twins[v] != nil:
		return append(slices.Clone(fl.sources[v.ID]), fl.twins[v])
	}
	return fl.sources[v.ID]
}

// smallCounters marks, by ID, the 8- and 16-bit integers that loops carry and add
// to, with the arithmetic that makes them.
func smallCounters(f *ir.Func, fl *flow) []bool {
	isComputed := func(v *ir.Value) bool { return v.Type.IsInteger() && v.Type.Size < 4 && len(fl.lowSources(v)) > 0 }
	sources := func(v *ir.Value) []*ir.Value {
		return slices.DeleteFunc(slices.Clone(fl.lowSources(v)), func(v *ir.Value) bool { return !isComputed(v) })
	}
	var sums, counters []*ir.Value
	for in := range f.Body.All() {
		if (in.Op == ir.OpAdd || in.Op == ir.OpSub) && isComputed(in.Result()) {
			sums = append(sums, in.Result())
		}
	}
	summed := reach(f, sums, sources)
	for carried := range fl.loops {
		if summed[carried.ID] {
			counters = append(counters, carried)
		}
	}
	return reach(f, counters, sources)
}

// narrow computes in 32 bits every 64-bit integer whose upper half nothing needs.
// It does so for small counters too, which are then cut to size where they are
// used and not after every step.
func narrow(f *ir.Func) *ir.Func {
	fl := flowOf(f)
	var needed []*ir.Value
	for in := range f.Body.All() {
		switch {
		case in.Op.IsJump(), lowOperands(in) != nil:
		case in.Op == ir.OpFor:
			needed = append(needed, in.Args[0], in.Args[1], in.Regions[0].Params[0])
		case len(in.Regions) == 0:
			needed = append(append(needed, in.Args...), in.Results...)
		}
	}
	is64 := func(v *ir.Value) bool { return v.Type.IsInteger() && v.Type.Size == 8 }
	// Results of ops that are not listed by lowOperands are computed whole, but
	// need not pull their users along.
	wide := reach(f, needed, func(v *ir.Value) []*ir.Value {
		if !is64(v) {
			return nil
		}
		return fl.lowSources(v)
	})
	uncut := smallCounters(f, fl)
	typeOf := func(v *ir.Value) *ir.Type {
		if is64(v) && !wide[v.ID] || uncut[v.ID] {
			return ir.I32
		}
		return v.Type
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		args := c.all(in.Args)
		cut := func(operands []*ir.Value) {
			for i, v := range operands {
				if uncut[v.ID] {
					args[i] = c.conv(v.Type, args[i])
				}
			}
		}
		// fit converts the last of args to the types of their receivers.
		fit := func(receivers []*ir.Value) {
			for i, r := range receivers {
				if at := len(args) - len(receivers) + i; r.Type.IsInteger() {
					args[at] = c.conv(typeOf(r), args[at])
				}
			}
		}
		switch low := lowOperands(in); {
		case in.Target != nil:
			fit(Receivers(in))
			c.leave(in, args)
		case len(in.Regions) > 0:
			if in.Op.IsLoop() {
				cut(in.Args[:len(args)-len(in.Carried())])
				fit(in.Carried())
			}
			h := headOf(in, args)
			h.results = mapped(in.Results, typeOf)
			c.construct(in, h)
		case low != nil:
			t := typeOf(in.Result())
			if in.Op == ir.OpConv && in.Args[0].Type.Size < in.Result().Type.Size {
				cut(in.Args)
			}
			for i, v := range in.Args {
				if slices.Contains(low, v) && (in.Op != ir.OpShl || i == 0) {
					args[i] = c.conv(t, args[i])
				}
			}
			c.bind(in.Results, c.pure(in.Op, t, in.Int, args...))
		case slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return uncut[v.ID] }):
			cut(in.Args)
			c.bind(in.Results, c.emit(in, args)...)
		default:
			return false
		}
		return true
	})
}
