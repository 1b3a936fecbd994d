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

// FenceBefore returns the scope of the fence that an atomic needs ahead of it.
func FenceBefore(atomic *ir.Instr) Scope { return fenceFor(atomic, ir.Sequenced|ir.Releases) }

// FenceAfter returns the scope of the fence that an atomic needs behind it.
func FenceAfter(atomic *ir.Instr) Scope { return fenceFor(atomic, ir.Acquires) }

func fenceFor(in *ir.Instr, reasons ir.Hints) Scope {
	switch {
	case in.Op != ir.OpAtomic || in.Hints&reasons == 0:
		return NoFence
	case in.Hints&ir.AcrossGroups == 0:
		return GroupFence
	}
	return DeviceFence
}

// HandOver returns the widest scope over which f's atomics order its plain accesses.
func HandOver(f *ir.Func) (widest Scope) {
	for in := range f.Body.All() {
		widest = max(widest, fenceFor(in, ir.Releases|ir.Acquires))
	}
	return widest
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
