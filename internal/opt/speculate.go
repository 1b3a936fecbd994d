package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// Speculated returns p with the products that only some cells compute, such as those of
// a triangle, computed by all. Cells that keep together can then be tiled. The result is
// nil if there are none.
//
// The other cells now make the product's checks and loads too, and a check that the guard
// settled is gone. So it is only for launches that are proved to need no check.
func Speculated(p *Program) *Program {
	const maxGuards = 3 // around one product
	all := *p
	for range maxGuards {
		early := guardedProducts(all.Func)
		if len(early) == 0 {
			break
		}
		moved := map[*ir.Instr]bool{}
		all.Func = checked("speculate", rewrite(all.Func, func(c *copier, in *ir.Instr) bool {
			for _, first := range early[in] {
				c.sequence([]*ir.Instr{first})
				moved[first] = true
			}
			return moved[in]
		}))
	}
	if all.Func == p.Func {
		return nil
	}
	return &all
}

// guardedProducts returns what can move out of each if, up to the end of a product. The
// ifs are those that a cell's coordinates decide, so a planner can tell how many take them.
func guardedProducts(f *ir.Func) map[*ir.Instr][]*ir.Instr {
	v, early := varianceOf(f, byOp(ir.OpCell)), map[*ir.Instr][]*ir.Instr{}
	formula := make([]bool, f.NumValues())
	var visit func(r *ir.Region)
	visit = func(r *ir.Region) {
		for _, in := range r.Instrs {
			if in.Op.IsPure() {
				formula[in.Result().ID] = !in.Result().Type.IsFloat() && !slices.ContainsFunc(in.Args, func(x *ir.Value) bool { return !formula[x.ID] })
			}
			for _, arm := range in.Regions {
				if in.Op == ir.OpIf && formula[in.Args[0].ID] && v.of(in.Args[0]) != 0 {
					if first := throughProduct(arm, v); len(first) > 0 {
						early[in] = append(early[in], first...)
					}
				}
				if !in.Op.IsLoop() {
					visit(arm)
				}
			}
		}
	}
	if f.Group == [3]int{} {
		visit(f.Body)
	}
	return early
}

// throughProduct returns an arm's instructions up to its last product that only
// harmless ones come before.
func throughProduct(arm *ir.Region, v *variance) (first []*ir.Instr) {
	matters := func(in *ir.Instr) bool {
		switch in.Op {
		case ir.OpLoad, ir.OpCheck, ir.OpIf, ir.OpBlock, ir.OpExit, ir.OpContinue:
			return false
		case ir.OpFor:
			return v.control[in] != 0 // other cells might take far more turns
		}
		return !in.Op.IsPure()
	}
	for i, in := range arm.Instrs {
		if in.Op.IsJump() || escapes(in) || holds(in.All(), matters) {
			break
		}
		sharedAlong := func(axis int) bool {
			return holds(in.All(), func(in *ir.Instr) bool { return in.Op == ir.OpLoad && v.of(in.Args...)&3 == 1<<(1-axis) })
		}
		if in.Op == ir.OpFor && sharedAlong(0) && sharedAlong(1) {
			first = arm.Instrs[:i+1]
		}
	}
	return first
}
