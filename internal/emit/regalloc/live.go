package regalloc

import (
	"cmp"
	"slices"
)

// A span is the points from one up to another. Instruction i reads at point 2i
// and writes at 2i+1.
type span struct{ from, to int32 }

type block struct {
	from, to int32 // instructions
	preds    []int32
	liveOut  []Reg
}

func (a *allocator) blocks() []block {
	var blocks []block
	blockOf := make([]int32, a.labels+1)
	for i, in := range a.instrs {
		if i == 0 || in.Kind == Place || a.instrs[i-1].Kind > Place {
			blocks = append(blocks, block{from: int32(i)})
		}
		blocks[len(blocks)-1].to = int32(i + 1)
		if in.Kind == Place {
			blockOf[in.Label] = int32(len(blocks) - 1)
		}
	}
	for i := range blocks {
		link := func(to int32) { blocks[to].preds = append(blocks[to].preds, int32(i)) }
		last := a.instrs[blocks[i].to-1]
		if last.Kind == Jump || last.Kind == Branch {
			link(blockOf[last.Label])
		}
		if last.Kind != Jump && last.Kind != Stop && i+1 < len(blocks) {
			link(int32(i + 1))
		}
	}
	return blocks
}

// findSpans works out where each register that is ever written is live.
func (a *allocator) findSpans() {
	blocks := a.blocks()
	exposed, written := make([][]int32, len(a.regs)), make([][]int32, len(a.regs))
	for b := range int32(len(blocks)) {
		isLast := func(list []int32) bool { return len(list) > 0 && list[len(list)-1] == b }
		for _, in := range a.instrs[blocks[b].from:blocks[b].to] {
			in.each(in.Reads, func(r Reg) {
				if !isLast(written[r]) && !isLast(exposed[r]) {
					exposed[r] = append(exposed[r], b)
				}
			})
			in.each(in.Writes, func(r Reg) {
				if !isLast(written[r]) {
					written[r] = append(written[r], b)
				}
			})
		}
	}
	writes, leaves := make([]Reg, len(blocks)), make([]Reg, len(blocks))
	for r := range Reg(len(a.regs)) {
		if written[r] == nil {
			continue
		}
		for _, b := range written[r] {
			writes[b] = r
		}
		for work := exposed[r]; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			for _, p := range blocks[b].preds {
				if leaves[p] != r {
					leaves[p], blocks[p].liveOut = r, append(blocks[p].liveOut, r)
					if writes[p] != r {
						work = append(work, p)
					}
				}
			}
		}
	}

	// Going backwards, each register's newest span is its earliest.
	for _, b := range slices.Backward(blocks) {
		liveUpTo := func(r Reg, to int32) {
			spans := a.regs[r].spans
			if n := len(spans); n > 0 && spans[n-1].from <= to {
				spans[n-1].from = 2 * b.from
			} else if written[r] != nil {
				a.regs[r].spans = append(spans, span{2 * b.from, to})
			}
		}
		for _, r := range b.liveOut {
			liveUpTo(r, 2*b.to)
		}
		for i := b.to - 1; i >= b.from; i-- {
			in := a.instrs[i]
			in.each(in.Writes, func(r Reg) {
				liveUpTo(r, 2*i+2)
				spans := a.regs[r].spans
				spans[len(spans)-1].from = 2*i + 1
			})
			in.each(in.Reads, func(r Reg) { liveUpTo(r, 2*i+1) })
		}
	}
	for r := range a.regs {
		slices.Reverse(a.regs[r].spans)
	}
}

func (a *allocator) find(r Reg) Reg {
	root := r
	for a.regs[root].merged != 0 {
		root = a.regs[root].merged
	}
	if root != r {
		a.regs[r].merged = root
	}
	return root
}

// coalesce makes one register of the two in a move wherever they are never live
// together, the hottest first.
func (a *allocator) coalesce() {
	moves := slices.DeleteFunc(slices.Clone(a.instrs), func(in *Instr) bool { return in.Kind != Move || in.kept })
	slices.SortStableFunc(moves, func(x, y *Instr) int { return cmp.Compare(y.heat, x.heat) })
	hottest := make([]float32, len(a.regs))
	for _, in := range a.instrs {
		for _, r := range in.Regs {
			hottest[r] = max(hottest[r], in.heat)
		}
	}
	for _, in := range moves {
		if dst, src := in.Regs[0], in.Regs[1]; a.regs[dst].class == General && max(hottest[dst], hottest[src]) >= 8*in.heat {
			continue // it enters or leaves a loop
		}
		dst, src := a.find(in.Regs[0]), a.find(in.Regs[1])
		x, y := &a.regs[dst], &a.regs[src]
		if dst == src || x.fixed || y.fixed || y.home.Area != 0 {
			continue
		}
		if spans, ok := union(x.spans, y.spans); ok {
			x.spans, y.spans, y.merged = spans, nil, dst
		}
	}
	for _, in := range a.instrs {
		for i, r := range in.Regs {
			in.Regs[i] = a.find(r)
		}
	}
}

// union merges two lists of spans, unless they overlap.
func union(x, y []span) ([]span, bool) {
	all := make([]span, 0, len(x)+len(y))
	for len(x)+len(y) > 0 {
		if len(x) == 0 || len(y) > 0 && y[0].from < x[0].from {
			x, y = y, x
		}
		switch last := len(all) - 1; {
		case last < 0 || all[last].to < x[0].from:
			all = append(all, x[0])
		case all[last].to == x[0].from:
			all[last].to = x[0].to
		default:
			return nil, false
		}
		x = x[1:]
	}
	return all, true
}
