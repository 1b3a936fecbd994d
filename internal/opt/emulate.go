package opt

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// Features is a set of things that kernel IR uses and some devices lack.
type Features uint8

// The features.
const (
	// Exits lets a thread end at a check or poll while others wait at a barrier.
	Exits Features = 1 << iota
	// Subgroups is shuffle and ballot, over exactly ir.SubgroupSize lanes.
	Subgroups
	// Cancels lets a running kernel see what the host writes to its stop word.
	Cancels
	// Tails lets lanes part for good after a barrier that the group can skip.
	Tails
)

// What the portable languages lack.
const (
	OpenCLLacks = Exits | Subgroups
	WGSLLacks   = Exits | Subgroups | Cancels
)

// Emulate rewrites a finished kernel for a device that lacks some features. Without
// Exits no check or poll remains, and without Subgroups no shuffle or ballot.
func Emulate(f *ir.Func, lacks Features, groupSize int) *ir.Func {
	if lacks&Subgroups != 0 && holds(f.Body.All(), isOp(ir.OpShuffle, ir.OpBallot)) {
		f = checked("emulate subgroups", emulateSubgroups(f, groupSize))
	}
	if lacks&Cancels != 0 && !holds(f.Body.All(), isOp(ir.OpCheck)) && holds(f.Body.All(), mayStop) {
		// Nothing could set the stop word.
		f = checked("drop polls", rewrite(f, func(_ *copier, in *ir.Instr) bool { return in.Op == ir.OpPoll }))
	}
	if lacks&Tails != 0 && holds(f.Body.All(), isOp(ir.OpBarrier)) {
		f = checked("rejoin", rejoin(f))
	}
	if lacks&Exits != 0 && holds(f.Body.All(), mayStop) {
		f = checked("leave together", leaveTogether(checked("stints", runInStints(f))))
	}
	return f
}

// runInStints takes the poll out of each innermost for, whose turns then pay nothing
// for it, and which the device's compiler can unroll:
//
//	loop (from) { to = min(hi, from + span); for from to { the rest }; if to < hi { poll; continue to } }
func runInStints(f *ir.Func) *ir.Func {
	moved := map[*ir.Instr]bool{}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpFor || in.Args[0].Type.Size < 4 {
			return moved[in]
		}
		poll, rest := in.Regions[0].Instrs[0], &ir.Region{Instrs: in.Regions[0].Instrs[1:]}
		if poll.Op != ir.OpPoll || holds(rest.All(), isOp(ir.OpPoll)) {
			return false
		}
		moved[poll] = true
		span := in.Int * max(min(ir.PollInterval/max(poll.Int, 1), math.MaxInt32/in.Int), 1)
		args, t := c.all(in.Args), in.Args[0].Type
		hi, outer := args[1], head{op: ir.OpLoop, args: slices.Delete(slices.Clone(args), 1, 2), results: ir.TypesOf(in.Results)}
		c.bind(in.Results, c.nest(outer, func(self *ir.Instr, _ int, params []*ir.Value) {
			from := params[0]
			left := c.conv(t.Unsigned(), c.sub(c.op(ir.OpMax, from, hi), from))
			to := c.add(from, c.conv(t, c.opN(ir.OpMin, left, span)))
			c.construct(in, headOf(in, append([]*ir.Value{from, to}, params[1:]...)))
			if c.ended() {
				return
			}
			carried := c.all(in.Results)
			c.when(c.not(c.less(to, hi)), func() { c.exit(self, carried...) })
			c.effect(ir.OpPoll, nil, ir.PollInterval)
			c.jump(ir.OpContinue, self, append([]*ir.Value{to}, carried...)...)
		})...)
		return true
	})
}

// emulateSubgroups has lanes exchange their values in shared memory:
//
//	shuffle x lane   →   board[thread] = x; barrier; board[subgroup's first + lane%32]; barrier
func emulateSubgroups(f *ir.Func, groupSize int) *ir.Func {
	board := &ir.Mem{Space: ir.SpaceShared, Align: ir.MaxVectorBytes}
	slots := int64(groupSize+ir.SubgroupSize-1) &^ (ir.SubgroupSize - 1)
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpShuffle && in.Op != ir.OpBallot {
			return false
		}
		x, thread := c.get(in.Args[0]), c.leaf(ir.OpThreadID, ir.I32, 0)
		first := c.opN(ir.OpAnd, thread, -ir.SubgroupSize)
		board.Size = max(board.Size, slots*x.Type.Size)
		c.store(c.element(board, thread), 0, x)
		c.barrier()
		if in.Op == ir.OpShuffle {
			lane := c.opN(ir.OpAnd, c.conv(ir.I32, c.get(in.Args[1])), ir.SubgroupSize-1)
			c.bind(in.Results, c.load(x.Type, c.element(board, c.add(first, lane))))
		} else {
			c.bind(in.Results, c.gatherVotes(board, first, groupSize))
		}
		c.barrier()
		return true
	})
}

func (b *builder) element(m *ir.Mem, index *ir.Value) address {
	return address{ref: b.mem(m), index: index, guard: b.yes()}
}

// gatherVotes packs the bools of the subgroup that starts at a thread, four at a time.
func (b *builder) gatherVotes(board *ir.Mem, first *ir.Value, groupSize int) *ir.Value {
	const lowBits, toTopByte = 0x01010101, 0x01020408
	votes, at := b.constant(ir.U32, 0), b.element(board, b.opN(ir.OpShr, first, 2))
	for ; at.offset < ir.SubgroupSize/4; at.offset++ {
		four := b.opN(ir.OpMul, b.opN(ir.OpAnd, b.load(ir.U32, at), lowBits), toTopByte)
		votes = b.or(votes, b.opN(ir.OpShl, b.opN(ir.OpShr, four, 24), 4*at.offset))
	}
	if groupSize%ir.SubgroupSize == 0 {
		return votes
	}
	lanes := b.conv(ir.U32, b.sub(b.constant(ir.I32, int64(groupSize)), first))
	return b.and(votes, b.not(b.op(ir.OpShl, b.constant(ir.U32, -1), lanes)))
}
