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

// narrow computes in 32 bits every 64-bit integer whose upper half nothing needs.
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
		switch {
		case !is64(v):
			return nil
		case v.Op().IsPure():
			return lowOperands(v.Def)
		case fl.twins[v] != nil:
			return append(slices.Clone(fl.sources[v.ID]), fl.twins[v])
		}
		return fl.sources[v.ID]
	})
	typeOf := func(v *ir.Value) *ir.Type {
		if is64(v) && !wide[v.ID] {
			return ir.I32
		}
		return v.Type
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		args := c.all(in.Args)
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
				fit(in.Carried())
			}
			h := headOf(in, args)
			h.results = mapped(in.Results, typeOf)
			c.construct(in, h)
		case low != nil:
			t := typeOf(in.Result())
			for i, v := range in.Args {
				if slices.Contains(low, v) && (in.Op != ir.OpShl || i == 0) {
					args[i] = c.conv(t, args[i])
				}
			}
			c.bind(in.Results, c.pure(in.Op, t, in.Int, args...))
		default:
			return false
		}
		return true
	})
}
