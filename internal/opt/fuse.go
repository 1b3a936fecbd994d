package opt

import (
	"cmp"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A Fusion says how one program, the consumer, reads what another has stored.
//
// The producer is a Thread kernel that passes all its checks, and writes only each
// cell's own element, of memories that it does not read.
type Fusion struct {
	Feeds        []Feed
	Reach        Reach
	ConsumerRank int // of the grids
	ProducerRank int
}

// A Feed pairs a memory that the consumer reads with the producer's that holds it.
type Feed struct{ Consumer, Producer int }

// A Reach says which of the producer's cells a consumer's cell reads.
type Reach uint8

// The reaches.
const (
	AnyCell   Reach = iota
	SameIndex       // the one with its own index
	SameCell        // likewise, and the grids are equal
)

// Fuse returns the consumer, with the producer's code in place of each load from a feed:
//
//	v = load t[i]   →   cell = clamp(i); private = producer(cell); v = load private
//
// The clamp keeps the producer within its grid even while the consumer's check of i
// is delayed, so the producer's own checks go. A proof of that check removes it.
//
// The result's scalars are the consumer's, the producer's, the producer's grid, and
// each feed's first element. Its memories are the consumer's, then the producer's.
// same is as in LinkOptions.
func Fuse(consumer, producer *Program, how Fusion, same []int) *Program {
	p := &Program{Scalars: slices.Concat(consumer.Scalars, producer.Scalars, slices.Repeat([]Scalar{{Type: ir.I64}}, 3+len(how.Feeds))),
		Memories: slices.Concat(consumer.Memories, producer.Memories), Float64: cmp.Or(consumer.Float64, producer.Float64), Messages: consumer.Messages}
	p.Sites = slices.Concat(consumer.Sites, producer.Sites)
	fu := &fuser{Fusion: how, consumer: consumer, producer: producer, fused: p, polynomials: polynomials{}, outputs: map[*ir.Value][]*ir.Value{}}
	for i := range p.Memories {
		if i >= len(consumer.Memories) && p.Memories[i].Kind == Destination {
			p.Memories[i].Kind = Slice
		}
		if same != nil && same[i] != i {
			fu.args = append(fu.args, fu.args[same[i]])
		} else {
			fu.args = append(fu.args, &ir.Mem{Space: ir.SpaceGlobal, Param: p.AddressParam(i), Unit: p.Memories[i].Elem.Size, Align: 1})
		}
	}
	fu.copier = newCopier(newBuilder(consumer.Func), consumer.Func, fu.consume)
	if how.Reach != AnyCell {
		fu.produce(fu.ownIndex())
	}
	fu.body(consumer.Func)
	f := checked("fuse", promote(fu.finish()))
	p.noteAccess(f, fu.args)
	p.Func = run(linking, f, nil)
	return p
}

type fuser struct {
	*copier
	Fusion
	consumer, producer, fused *Program
	args                      []*ir.Mem // as fused.Memories
	polynomials               polynomials
	outputs                   map[*ir.Value][]*ir.Value // of each copy of the producer, by the first of them
}

// gridParam returns the parameter that holds the producer's size along an axis.
func (fu *fuser) gridParam(axis int) int {
	if fu.Reach == SameCell {
		return ir.ParamSize + axis
	}
	return ir.ParamArgs + len(fu.consumer.Scalars) + len(fu.producer.Scalars) + axis
}

func (fu *fuser) ownIndex() *ir.Value {
	index := fu.i64(0)
	for axis := fu.ConsumerRank - 1; axis >= 0; axis-- {
		index = fu.add(fu.mul(index, fu.param(ir.I64, ir.ParamSize+axis)), fu.leaf(ir.OpCell, ir.I64, int64(axis)))
	}
	return index
}

// relocate copies a parameter or an argument's memory of one of the two programs,
// given how many scalars and memories come before its own.
func (fu *fuser) relocate(c *copier, in *ir.Instr, from *Program, scalars, memories int) bool {
	switch i := int(in.Int); {
	case in.Op == ir.OpMem && from.MemoryIndex(in.Mem) >= 0:
		c.bind(in.Results, c.mem(fu.args[memories+from.MemoryIndex(in.Mem)]))
	case in.Op == ir.OpParam && i >= from.AddressParam(0):
		c.bind(in.Results, c.param(in.Result().Type, fu.fused.AddressParam(memories)+i-from.AddressParam(0)))
	case in.Op == ir.OpParam && i >= ir.ParamArgs:
		c.bind(in.Results, c.param(in.Result().Type, scalars+i))
	default:
		return false
	}
	return true
}

func (fu *fuser) consume(c *copier, in *ir.Instr) bool {
	if in.Op != ir.OpLoad {
		return fu.relocate(c, in, fu.consumer, 0, 0)
	}
	memory := fu.consumer.MemoryIndex(memOf(in.Args[0]))
	feed := slices.IndexFunc(fu.Feeds, func(f Feed) bool { return f.Consumer == memory })
	if feed < 0 {
		return false
	}
	t := in.Result().Type
	whole, part, _ := fu.polynomials.element(in, fu.consumer.Memories[memory].Elem)
	index := fu.ownIndex()
	if fu.Reach == AnyCell {
		last := fu.opN(ir.OpSub, fu.param(ir.I64, fu.fused.AddressParam(memory)+1), 1)
		index = fu.opN(ir.OpMax, fu.op(ir.OpMin, fu.sum(whole.terms, whole.constant, ir.I64, c.get), last), 0)
		index = fu.add(index, fu.param(ir.I64, fu.gridParam(3)+feed))
	}
	output := fu.produce(index)[fu.Feeds[feed].Producer]
	v := fu.load(t, address{ref: output, index: fu.i64(0), guard: fu.yes(), offset: part})
	c.bind(in.Results, fu.choose(c.get(in.Args[2]), v, fu.constant(t, 0)))
	return true
}

// element splits what a load addresses into an element, and a place in it that counts
// scalars. It fails if the place is not a constant.
func (ps polynomials) element(load *ir.Instr, elem *ir.Type) (whole polynomial, part int64, ok bool) {
	scalars, index := elem.Size/scalarOf(load).Size, ps.index(load)
	if scalars == 1 {
		return polynomial{load.Int, []term{{1, load.Args[1:2]}}}, 0, true
	}
	for _, x := range index.terms {
		if x.scale%scalars != 0 || x.scale != int64(int32(x.scale)) { // a large scale may have wrapped
			return whole, 0, false
		}
		whole.terms = append(whole.terms, term{x.scale / scalars, x.factors})
	}
	at := index.constant + load.Int
	part = (at%scalars + scalars) % scalars
	whole.constant = (at - part) / scalars
	return whole, part, true
}

// ReadsFields reports whether each load from p's i'th memory is from a fixed place in some element.
func (p *Program) ReadsFields(i int) bool {
	ps := polynomials{}
	return !holds(p.Func.Body.All(), func(in *ir.Instr) bool {
		if in.Op != ir.OpLoad || p.MemoryIndex(memOf(in.Args[0])) != i {
			return false
		}
		_, _, ok := ps.element(in, p.Memories[i].Elem)
		return !ok
	})
}

// produce runs the producer's cell that has an index, unless it has been run, and
// returns a variable in place of each memory that it writes.
func (fu *fuser) produce(index *ir.Value) []*ir.Value {
	run := exprOf(ir.OpCell, nil, 0, index)
	if first := fu.known[run]; first != nil {
		return fu.outputs[first]
	}
	var first *ir.Value
	outputs := make([]*ir.Value, len(fu.producer.Memories))
	for i, m := range fu.producer.Memories {
		if m.Written {
			outputs[i] = fu.mem(&ir.Mem{Space: ir.SpacePrivate, Size: m.Elem.Size, Align: 16})
			first = outputs[i]
		}
	}
	cell := fu.cellAt(index)
	newCopier(fu.builder, fu.producer.Func, func(c *copier, in *ir.Instr) bool {
		switch {
		case in.Op == ir.OpCell:
			c.bind(in.Results, cell[in.Int])
		case in.Op == ir.OpParam && ir.ParamSize <= in.Int && in.Int < ir.ParamArgs:
			c.bind(in.Results, c.param(ir.I64, fu.gridParam(int(in.Int)-ir.ParamSize)))
		case in.Op == ir.OpMem && in.Mem.Space == ir.SpacePrivate:
			c.bind(in.Results, c.mem(new(*in.Mem)))
		case in.Op == ir.OpCheck && in.Args[0].Is(0): // never reached, but it ends its region
			c.check(in.Int+int64(len(fu.consumer.Sites)), c.no(), c.all(in.Args[1:])...)
		case in.Op == ir.OpCheck:
		case in.Op == ir.OpStore && fu.producer.MemoryIndex(memOf(in.Args[0])) >= 0:
			i, a := fu.producer.MemoryIndex(memOf(in.Args[0])), c.address(in)
			if a.ref, a.index = outputs[i], c.i64(0); fu.producer.Memories[i].Kind != Destination {
				a.offset = 0 // its elements are single scalars
			}
			c.store(a, 0, c.get(in.Args[3]))
		default:
			return fu.relocate(c, in, fu.producer, len(fu.consumer.Scalars), len(fu.consumer.Memories))
		}
		return true
	}).body(fu.producer.Func)
	fu.remember(run, first)
	fu.outputs[first] = outputs
	return outputs
}

func (fu *fuser) cellAt(index *ir.Value) (cell [3]*ir.Value) {
	for axis := range cell {
		switch size := fu.param(ir.I64, fu.gridParam(axis)); {
		case fu.Reach == SameCell:
			cell[axis] = fu.leaf(ir.OpCell, ir.I64, int64(axis))
		case axis < fu.ProducerRank-1:
			cell[axis], index = fu.op(ir.OpRem, index, size), fu.op(ir.OpDiv, index, size)
		default:
			cell[axis], index = index, fu.i64(0)
		}
	}
	return cell
}

// OnlyIndexes reports whether p's coordinates serve for nothing but checks, and linear
// indexes into the memories that allowed accepts.
func (p *Program) OnlyIndexes(allowed func(memory int) bool) bool {
	linear, tested := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for in := range p.Func.Body.All() {
		uses := 0
		for i, v := range in.Args {
			switch {
			case in.Op == ir.OpCheck, !linear[v] && !tested[v]:
			case in.Op.IsAccess() && i == 1 && linear[v]:
				if memory := p.MemoryIndex(memOf(in.Args[0])); memory < 0 || !allowed(memory) {
					return false
				}
			case !in.Op.IsPure():
				return false
			case tested[v]:
				uses = len(in.Args) + 1
			default:
				uses++
			}
		}
		if in.Op == ir.OpCell || uses > 0 {
			keeps := in.Op == ir.OpCell || uses <= len(in.Args) && (in.Op == ir.OpAdd || in.Op == ir.OpSub) || in.Op == ir.OpMul && uses == 1
			linear[in.Result()], tested[in.Result()] = keeps, !keeps
		}
	}
	return true
}

// Fails reports whether a launch with these facts may fail a check.
func (p *Program) Fails(facts Facts) bool {
	return len(Checks(applyFacts(p, Knowledge{Rank: 3, Mems: slices.Repeat([]MemFact{{Align: 1, Huge: true}}, len(p.Memories))}, facts))) > 0
}
