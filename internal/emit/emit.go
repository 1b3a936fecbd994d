// Package emit holds what every printer of finished kernel IR needs to know about it.
package emit

import "github.com/shoal/shoal/internal/ir"

// A Use says how much of a value matters.
type Use uint8

// The uses.
const (
	Unused   Use = iota
	AsNumber     // one NaN is as good as another
	AsBits
)

// Uses returns the use of each of f's values, by ID.
func Uses(f *ir.Func) []Use {
	uses := make([]Use, f.NumValues())
	for in := range f.Body.All() {
		u := AsBits
		switch in.Op {
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFMA, ir.OpMin, ir.OpMax, ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe,
			ir.OpConv, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound, ir.OpApprox:
			u = AsNumber
		}
		for _, v := range in.Args {
			uses[v.ID] = max(uses[v.ID], u)
		}
	}
	return uses
}

// A Scope is the threads that a fence orders accesses for.
type Scope uint8

// The scopes.
const (
	NoFence Scope = iota
	GroupFence
	DeviceFence
)

// Fences returns the scope of the fences around each memory's atomics.
//
// Go's atomics order plain accesses and a GPU's do not. A thread can tell only if
// it looks at an atomic's result and also reads what other threads may write, so
// counters, histograms and sums go without. So do the atomics that only stop a launch.
func Fences(f *ir.Func, uses []Use) map[*ir.Mem]Scope {
	observed := map[*ir.Mem]bool{}
	read := map[ir.Space]bool{}
	for in := range f.Body.All() {
		if !in.Op.IsAccess() {
			continue
		}
		switch m := in.Args[0].Def.Mem; {
		case in.Op == ir.OpAtomic && uses[in.Result().ID] != Unused:
			observed[m] = true
		case in.Op == ir.OpLoad && !m.ReadOnly:
			read[m.Space] = true
		}
	}
	scopes := map[*ir.Mem]Scope{}
	for m := range observed {
		switch {
		case m.Space == ir.SpacePrivate, m.Space == ir.SpaceGlobal && m.Param == ir.ParamStop:
		case m.Space == ir.SpaceGlobal && read[ir.SpaceGlobal]:
			scopes[m] = DeviceFence
		case read[ir.SpaceGlobal] || read[ir.SpaceShared]:
			scopes[m] = GroupFence
		}
	}
	return scopes
}
