package opt

import (
	"maps"

	"github.com/shoal/shoal/internal/ir"
)

// orderAtomics marks the atomics that need fences. It changes f in place.
//
// Go's atomics are sequentially consistent and order plain accesses. A GPU's do
// neither, and its fences are slow, so they go only where a program could tell:
//
//   - between two telling atomics of one cell, unless both have the same spot;
//   - around every telling atomic, if memory may pass from thread to thread: one access
//     comes before an update, and another that conflicts with it after a result.
//
// It runs while f is still one cell, as the cells that later share a thread have no order.
func orderAtomics(f *ir.Func) *ir.Func {
	for in := range f.Body.All() {
		if in.Op == ir.OpAtomic {
			in.Hints &^= ir.Fenced
		}
	}
	used := usedValues(f)
	o := &orderer{used: used, telling: tellingAtomics(f, used), pasts: map[entrance]*past{},
		releases: map[*ir.Instr]bool{}, released: map[touch]bool{}, acquired: map[touch]bool{}}
	if len(o.telling) == 0 {
		return f
	}
	o.steady, o.claimed = steadyValues(f), claimedValues(f, o.telling, used)
	for o.changed = true; o.changed; {
		o.changed = false
		o.region(f.Body, &past{touches: map[touch]bool{}})
	}

	handsOver := false
	for a := range o.released {
		for kind := range touchKinds {
			if o.acquired[touch{a.mem, kind}] && a.kind.conflictsWith(kind) {
				handsOver, o.acrossGroups = true, o.acrossGroups || a.mem.Space == ir.SpaceGlobal
			}
		}
	}
	for in := range o.telling {
		if handsOver && o.releases[in] {
			in.Hints |= ir.Releases
		}
		if handsOver && used[in.Result().ID] {
			in.Hints |= ir.Acquires
		}
		if in.Hints&ir.Fenced != 0 && o.acrossGroups && memOf(in.Args[0]).Space == ir.SpaceGlobal {
			in.Hints |= ir.AcrossGroups
		}
	}
	return f
}

type orderer struct {
	telling               map[*ir.Instr]bool
	used, steady, claimed []bool // by ID

	pasts   map[entrance]*past
	changed bool

	releases     map[*ir.Instr]bool // the telling updates that may follow an access
	released     map[touch]bool     // what may come before them
	acquired     map[touch]bool     // what may come after a result that is used
	acrossGroups bool
}

// A touch is a way in which a kernel uses a memory.
type touch struct {
	mem  *ir.Mem
	kind touchKind
}

type touchKind uint8

const (
	loads touchKind = iota
	stores
	fills // stores to elements that a counter gave to this thread alone
	peeks // atomic loads
	updates
	touchKinds
)

// conflictsWith reports whether two threads would race, if nothing ordered them.
func (k touchKind) conflictsWith(other touchKind) bool {
	reads := func(k touchKind) bool { return k == loads || k == peeks }
	return !(reads(k) && reads(other) || k >= peeks && other >= peeks || k == fills && other == fills)
}

// A spot is where atomics go: nowhere, to one element, or else to several.
type spot struct {
	mem     *ir.Mem
	index   *ir.Value // nil for a constant
	at      int64
	several bool
}

func (p spot) join(q spot) spot {
	switch {
	case q == spot{}, p == q:
		return p
	case p == spot{}:
		return q
	}
	return spot{several: true}
}

// A past is what a cell may have done on its way to some point.
type past struct {
	spots   [ir.SpaceShared + 1]spot // of telling atomics
	touches map[touch]bool
	learnt  bool // the result of an atomic
}

func (p *past) clone() *past { return &past{p.spots, maps.Clone(p.touches), p.learnt} }

// An entrance is where jumps meet: the top of a loop, or else the end of a construct.
type entrance struct {
	construct *ir.Instr
	top       bool
}

func (o *orderer) arrive(at entrance, p *past) {
	known := o.pasts[at]
	if known == nil {
		o.pasts[at], o.changed = p.clone(), true
		return
	}
	before, touches := *known, len(known.touches)
	for space, q := range p.spots {
		known.spots[space] = known.spots[space].join(q)
	}
	maps.Copy(known.touches, p.touches)
	known.learnt = known.learnt || p.learnt
	o.changed = o.changed || known.spots != before.spots || known.learnt != before.learnt || len(known.touches) != touches
}

func (o *orderer) region(r *ir.Region, p *past) {
	for _, in := range r.Instrs {
		switch {
		case in.Target != nil:
			o.arrive(entrance{in.Target, in.Op == ir.OpContinue}, p)
		case len(in.Regions) > 0:
			if top := (entrance{in, true}); in.Op.IsLoop() {
				o.arrive(top, p)
				p = o.pasts[top]
			}
			for _, inner := range in.Regions {
				o.region(inner, p.clone())
			}
			if p = o.pasts[entrance{in, in.Op == ir.OpFor}]; p == nil {
				return // nothing leaves it
			}
			p = p.clone()
		case in.Op == ir.OpBarrier: // which orders all that the group shares
			p.spots[ir.SpaceShared] = spot{}
			maps.DeleteFunc(p.touches, func(t touch, _ bool) bool { return t.mem.Space == ir.SpaceShared })
		case in.Op.IsAccess() && isCommon(memOf(in.Args[0])):
			o.access(in, p)
		}
	}
}

// isCommon reports whether a kernel's threads can reach each other through m.
func isCommon(m *ir.Mem) bool {
	return !m.ReadOnly && (m.Space == ir.SpaceShared || m.Space == ir.SpaceGlobal && m.Param >= ir.ParamArgs)
}

func (o *orderer) access(in *ir.Instr, p *past) {
	t := touch{memOf(in.Args[0]), o.kindOf(in)}
	if p.learnt {
		o.acquired[t] = true
	}
	if o.telling[in] {
		here := o.spotOf(in)
		for space, earlier := range p.spots {
			if earlier != (spot{}) && (earlier != here || here.several) {
				in.Hints |= ir.Sequenced
				o.acrossGroups = o.acrossGroups || ir.Space(space) == ir.SpaceGlobal
			}
		}
		if t.kind == updates {
			maps.Copy(o.released, p.touches)
			o.releases[in] = o.releases[in] || len(p.touches) > 0
		}
		p.spots[t.mem.Space] = p.spots[t.mem.Space].join(here)
		p.learnt = p.learnt || o.used[in.Result().ID]
	}
	p.touches[t] = true
}

func (o *orderer) kindOf(in *ir.Instr) touchKind {
	switch {
	case in.Op == ir.OpLoad:
		return loads
	case in.Op == ir.OpStore && o.claimed[in.Args[1].ID]:
		return fills
	case in.Op == ir.OpStore:
		return stores
	case ir.AtomicOp(in.Int) == ir.AtomicLoad:
		return peeks
	}
	return updates
}

func (o *orderer) spotOf(atomic *ir.Instr) spot {
	m, index := memOf(atomic.Args[0]), atomic.Args[1]
	if n, ok := index.Const(); ok {
		return spot{mem: m, at: n * scalarOf(atomic).Size}
	}
	if o.steady[index.ID] {
		return spot{mem: m, index: index, at: scalarOf(atomic).Size}
	}
	return spot{several: true}
}

// steadyValues returns, by ID, the values that are the same each time that a cell
// computes them. Where lanes can wait for each other, they are the same in all lanes too.
func steadyValues(f *ir.Func) []bool {
	steady := make([]bool, f.NumValues())
	together := holds(f.Body.All(), func(in *ir.Instr) bool { return in.Op.IsCollective() })
	var visit func(r *ir.Region, once bool)
	visit = func(r *ir.Region, once bool) {
		for _, in := range r.Instrs {
			same := in.Op.IsPure() && !(together && (in.Op == ir.OpCell || in.Op == ir.OpLocal))
			for _, v := range in.Args {
				same = same && steady[v.ID]
			}
			for _, v := range in.Results {
				steady[v.ID] = once || same
			}
			for _, inner := range in.Regions {
				visit(inner, once && !in.Op.IsLoop())
			}
		}
	}
	visit(f.Body, !together)
	return steady
}

// claimedValues returns, by ID, the indexes that count from a ticket, in a kernel
// whose telling atomics do nothing but draw tickets.
func claimedValues(f *ir.Func, telling map[*ir.Instr]bool, used []bool) []bool {
	claimed := make([]bool, f.NumValues())
	for in := range telling {
		if ir.AtomicOp(in.Int) != ir.AtomicAdd || !used[in.Result().ID] {
			return claimed
		}
		if n, ok := in.Args[3].Const(); ok && ir.Canonical(in.Result().Type.Signed(), n) <= 0 {
			return claimed
		}
	}
	mark := func(to, from []*ir.Value) {
		for i, v := range to {
			claimed[v.ID] = claimed[v.ID] || claimed[from[i].ID]
		}
	}
	for in := range f.Body.All() {
		switch in.Op {
		case ir.OpAtomic:
			claimed[in.Result().ID] = telling[in]
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpConv, ir.OpSelect:
			for i := range in.Args {
				mark(in.Results, in.Args[i:])
			}
		case ir.OpFor:
			mark(in.Regions[0].Params[:1], in.Args)
			mark(in.Carried(), in.Inits())
		case ir.OpLoop:
			mark(in.Carried(), in.Inits())
		case ir.OpExit:
			mark(Receivers(in), in.Args)
		}
	}
	return claimed
}
