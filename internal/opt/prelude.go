package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A Prelude lists costly integers that are the same for a whole launch. The
// host computes them once, and passes them as further parameters.
type Prelude []*ir.Value

// Append returns params with the prelude's values after them.
func (p Prelude) Append(params []uint64) []uint64 {
	for _, v := range p {
		params = append(params, uint64(evaluate(v, params)))
	}
	return params
}

// evaluate returns the bits of a launch constant.
func evaluate(v *ir.Value, params []uint64) int64 {
	switch v.Op() {
	case ir.OpConst:
		return v.Def.Int
	case ir.OpParam:
		return ir.Canonical(v.Type, int64(params[v.Def.Int]))
	}
	var x [3]int64
	for i, arg := range v.Def.Args {
		x[i] = evaluate(arg, params)
	}
	return ir.Eval(v.Def, x[0], x[1], x[2])
}

// InPrelude reports whether op is costly enough for the host to compute it.
func InPrelude(op ir.Op) bool { return op == ir.OpDiv || op == ir.OpRem || op == ir.OpClz }

const maxPrelude = 32

func computeOnHost(f *ir.Func, firstParam int, loose []bool) (*ir.Func, Prelude) {
	var prelude Prelude
	var usesLoose func(v *ir.Value) bool
	usesLoose = func(v *ir.Value) bool {
		return v.Op() == ir.OpParam && int(v.Def.Int) < len(loose) && loose[v.Def.Int] || slices.ContainsFunc(v.Def.Args, usesLoose)
	}
	f = rewrite(f, func(c *copier, in *ir.Instr) bool {
		if !InPrelude(in.Op) || len(prelude) == maxPrelude || !isLaunchConstant(in.Result()) || usesLoose(in.Result()) {
			return false
		}
		c.bind(in.Results, c.param(in.Result().Type, firstParam+len(prelude)))
		prelude = append(prelude, in.Result())
		return true
	})
	return f, prelude
}

// isLaunchConstant reports whether v is a small integer formula over parameters.
func isLaunchConstant(v *ir.Value) bool {
	budget := 200
	var varies func(v *ir.Value) bool
	varies = func(v *ir.Value) bool {
		if budget--; budget < 0 || !v.Op().IsPure() || v.Type.IsFloat() {
			return true
		}
		if isLeaf(v) {
			return v.Op() != ir.OpConst && v.Op() != ir.OpParam
		}
		return slices.ContainsFunc(v.Def.Args, varies)
	}
	return !varies(v)
}
