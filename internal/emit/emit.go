// Package emit holds what every printer of finished kernel IR needs to know about it.
package emit

import (
	"maps"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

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
// An atomic load is such a read unless all the atomics that are looked at share its place.
func Fences(f *ir.Func, uses []Use) map[*ir.Mem]Scope {
	type place struct {
		mem   *ir.Mem
		index *ir.Value
	}
	observed := map[place]bool{}
	read, peeked := map[ir.Space]bool{}, map[ir.Space]bool{}
	for in := range f.Body.All() {
		if !in.Op.IsAccess() {
			continue
		}
		switch m := in.Args[0].Def.Mem; {
		case m.ReadOnly, m.Space == ir.SpacePrivate, m.Space == ir.SpaceGlobal && m.Param == ir.ParamStop:
		case in.Op == ir.OpAtomic && uses[in.Result().ID] != Unused:
			observed[place{m, in.Args[1]}] = true
			peeked[m.Space] = peeked[m.Space] || ir.AtomicOp(in.Int) == ir.AtomicLoad
		case in.Op == ir.OpLoad:
			read[m.Space] = true
		}
	}
	for space, peeks := range peeked {
		read[space] = read[space] || peeks && len(observed) > 1
	}
	scopes := map[*ir.Mem]Scope{}
	for at := range observed {
		switch m := at.mem; {
		case m.Space == ir.SpaceGlobal && read[ir.SpaceGlobal]:
			scopes[m] = DeviceFence
		case read[ir.SpaceGlobal] || read[ir.SpaceShared]:
			scopes[m] = GroupFence
		}
	}
	return scopes
}

// OrdersGroups reports whether any of the fences is for the whole device.
func OrdersGroups(fences map[*ir.Mem]Scope) bool {
	return slices.Contains(slices.Collect(maps.Values(fences)), DeviceFence)
}

// GlobalBarriers returns the barriers that must order global memory, and not just shared:
// those that can follow an access to an argument that is not read-only. The others
// need not wait for the loads that are fetching a loop's next chunk.
func GlobalBarriers(f *ir.Func) map[*ir.Instr]bool {
	barriers, touched := map[*ir.Instr]bool{}, false
	for in := range f.Body.All() {
		if !touched && (in.Op.IsLoop() || in.Op.IsAccess()) {
			for inner := range in.All() {
				if inner.Op.IsAccess() {
					m := inner.Args[0].Def.Mem
					touched = touched || m.Space == ir.SpaceGlobal && m.Param >= ir.ParamArgs && !m.ReadOnly
				}
			}
		}
		if in.Op == ir.OpBarrier {
			barriers[in] = touched
		}
	}
	return barriers
}
