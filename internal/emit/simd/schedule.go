package simd

import (
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// A level says how often a value has to be computed.
type level uint8

const (
	perPack level = iota
	perGroup
	perLaunch
)

// A schedule moves work to where it costs least: out of the loops over groups
// and packs, or down to its first use, so that it holds no register until then.
type schedule struct {
	levels  []level // by ID
	anchors [perLaunch + 1]regalloc.Anchor

	way *ir.Instr // an if that the group has already decided
	arm int

	clock    int        // counts the instructions begun
	open     []position // of the present instruction, and those around it
	deferred map[*ir.Value]func() *value
}

// A position is the start of an instruction.
type position struct {
	regalloc.Anchor
	clock int
	loop  bool
	// borrowed lists the values whose vectors were made in this region, and end with it.
	borrowed []*value
}

// eachWay calls run to add the code of a group. If the function is no more than
// a choice that each group makes, as between a grid's edges and its inside, it
// does so once for each arm, so that neither pays for what the other hoists.
func (l *lowerer) eachWay(body *ir.Region, run func()) {
	l.anchors[perGroup] = l.Here()
	var effects []*ir.Instr
	for _, in := range body.Instrs {
		if !l.hoisted(in) && !in.Op.IsPure() && !in.Op.IsJump() {
			effects = append(effects, in)
		}
	}
	if len(effects) != 1 || effects[0].Op != ir.OpIf || l.levels[effects[0].Args[0].ID] == perPack {
		run()
		return
	}
	otherwise, done := l.NewLabel(), l.NewLabel()
	l.branch(effects[0].Args[0], false, otherwise)
	l.way, l.arm, l.anchors[perGroup] = effects[0], 0, l.Here()
	run()
	l.Jump(done)
	l.Place(otherwise)
	l.arm, l.anchors[perGroup] = 1, l.Here()
	run()
	l.Place(done)
}

// hoisted computes a pure instruction outside the pack's code, if it can.
func (l *lowerer) hoisted(in *ir.Instr) bool {
	if !in.Op.IsPure() || in.Op == ir.OpThreadID {
		return false
	}
	result, at := in.Result(), perLaunch
	if in.Op == ir.OpGroupID {
		at = perGroup
	}
	for _, v := range in.Args {
		at = min(at, l.levels[v.ID])
	}
	if l.anchors[at] == (regalloc.Anchor{}) {
		return false
	}
	if l.levels[result.ID] == perPack { // and not done already, for another copy of the region
		open := l.open
		l.open = nil
		l.At(l.anchors[at], func() { l.values[result.ID] = l.compute(in) })
		l.open, l.levels[result.ID] = open, at
	}
	return true
}

// begin starts an instruction, once the loads that it needs have been made.
func (l *lowerer) begin(in *ir.Instr) {
	if len(l.deferred) > 0 {
		for sub := range in.All() {
			for _, v := range sub.Args {
				if load := l.deferred[v]; load != nil {
					delete(l.deferred, v)
					l.values[v.ID] = load()
				}
			}
		}
	}
	l.clock++
	p := &l.open[len(l.open)-1]
	p.Anchor, p.clock, p.loop = l.Here(), l.clock, in.Op.IsLoop()
}

// now returns the time to record for a new value: zero outside the pack's code.
func (l *lowerer) now() int {
	if len(l.open) == 0 {
		return 0
	}
	return l.clock
}

// spreadAt returns where to make the vectors of a value that is not varying: as
// late as can be, without entering a loop.
func (l *lowerer) spreadAt(v *value) regalloc.Anchor {
	var best *position
	for i := range l.open {
		if p := &l.open[i]; v.born != 0 && p.clock > v.born && (best == nil || !best.loop) {
			best = p
		}
	}
	if best == nil {
		return v.at
	}
	best.borrowed = append(best.borrowed, v)
	return best.Anchor
}

func (l *lowerer) enterRegion() { l.open = append(l.open, position{}) }

func (l *lowerer) leaveRegion() {
	last := len(l.open) - 1
	for _, v := range l.open[last].borrowed {
		v.vecs = nil
	}
	l.open = l.open[:last]
}
