package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A head describes an instruction that holds regions.
type head struct {
	op      ir.Op
	args    []*ir.Value
	results []*ir.Type // those of a for follow from its operands
	step    int64
	hints   ir.Hints
}

// A filler builds one region. Jumps name self as their target.
type filler func(self *ir.Instr, arm int, params []*ir.Value)

// nest builds a block, if, loop or for, and returns its results.
func (b *builder) nest(h head, fill filler) []*ir.Value {
	var params []*ir.Type
	arms := []int{0}
	switch h.op {
	case ir.OpIf:
		c := b.decided(h.args[0])
		arms = []int{0, 1}
		if c.Op() == ir.OpNot {
			c, arms = c.Arg(0), []int{1, 0}
		}
		h.args = []*ir.Value{c}
		if n, ok := c.Const(); ok {
			h.op, h.args, arms = ir.OpBlock, nil, arms[1-n:2-n]
		}
	case ir.OpLoop:
		params = ir.TypesOf(h.args)
	case ir.OpFor:
		params, h.results = ir.TypesOf(h.args[1:]), ir.TypesOf(h.args[2:])
		if entered, ok := b.less(h.args[0], h.args[1]).Const(); ok && entered == 0 {
			return h.args[2:]
		} else if ok {
			h.hints |= ir.NonEmpty
		}
	}
	if b.ended() {
		return b.zeros(h.results)
	}

	firstInside := b.f.NumValues()
	self := b.f.NewInstr(h.op, h.results, slices.Clone(h.args)...)
	self.Int, self.Hints = h.step, h.hints
	outer, scope := b.region, len(b.scope)
	b.depth++
	for i, arm := range arms {
		b.region = b.f.NewRegion(params...)
		self.Regions = append(self.Regions, b.region)
		if h.op == ir.OpIf {
			b.assume(h.args[0], i == 0)
		} else if h.op.IsLoop() {
			b.fence()
		}
		fill(self, arm, b.region.Params)
		b.jump(ir.OpUnreachable, nil)
		for _, e := range b.scope[scope:] {
			delete(b.known, e)
		}
		b.scope = b.scope[:scope]
	}
	b.region = outer
	b.depth--
	return b.place(self, firstInside)
}

// place appends a finished construct in its simplest form.
func (b *builder) place(self *ir.Instr, firstInside int) []*ir.Value {
	exits := b.exits[self]
	delete(b.exits, self)
	endsArm := func(r *ir.Region) bool { return len(exits) == 1 && r.Last() == exits[0] }
	onlyExits := func(r *ir.Region) bool { return len(r.Instrs) == 1 && r.Last().Target == self }
	switch {
	case self.Op == ir.OpFor:
		return b.append(self).Results
	case len(exits) == 0 && self.Op == ir.OpBlock:
		b.region.Instrs = append(b.region.Instrs, self.Regions[0].Instrs...)
		return self.Results
	case len(exits) == 0:
		b.append(self)
		b.jump(ir.OpUnreachable, nil)
		return self.Results
	case self.Op == ir.OpBlock && endsArm(self.Regions[0]):
		return b.splice(self.Regions[0])
	case self.Op == ir.OpIf && onlyExits(self.Regions[0]) && onlyExits(self.Regions[1]):
		results := make([]*ir.Value, len(self.Results))
		for i := range results {
			results[i] = b.choose(self.Args[0], exits[0].Args[i], exits[1].Args[i])
		}
		return results
	case self.Op == ir.OpIf && slices.ContainsFunc(self.Regions, endsArm):
		// The other arm leaves, so this is a guard, and the staying arm can follow it.
		arm := slices.IndexFunc(self.Regions, endsArm)
		staying := self.Regions[arm]
		self.Results = nil
		self.Regions[arm] = &ir.Region{Instrs: []*ir.Instr{{Op: ir.OpExit, Target: self}}}
		b.append(self)
		b.assume(self.Args[0], arm == 0)
		return b.splice(staying)
	}
	results := slices.Clone(b.append(self).Results)
	for i := range results {
		v := exits[0].Args[i]
		same := !slices.ContainsFunc(exits, func(e *ir.Instr) bool { return e.Args[i] != v })
		if same && (v.ID < firstInside || isLeaf(v)) {
			results[i] = v
		}
	}
	return results
}

func isLeaf(v *ir.Value) bool { return v.Op().IsPure() && len(v.Def.Args) == 0 }

// splice appends r without its exit, and returns what that exit carries.
func (b *builder) splice(r *ir.Region) []*ir.Value {
	b.region.Instrs = append(b.region.Instrs, r.Instrs[:len(r.Instrs)-1]...)
	return r.Last().Args
}

// assume records which way a condition went, for the rest of the region.
func (b *builder) assume(c *ir.Value, truth bool) {
	b.remember(exprOf(ir.OpIf, nil, 0, c), b.boolean(truth))
}

// decided returns the constant that c is known to be here, or else c.
func (b *builder) decided(c *ir.Value) *ir.Value {
	if c.Op() == ir.OpConst {
		return c
	}
	if v := b.known[exprOf(ir.OpIf, nil, 0, c)]; v != nil {
		return v
	}
	return c
}

func (b *builder) jump(op ir.Op, target *ir.Instr, args ...*ir.Value) {
	if b.ended() {
		return
	}
	in := b.append(&ir.Instr{Op: op, Target: target, Args: slices.Clone(args)})
	if op == ir.OpExit {
		b.exits[target] = append(b.exits[target], in)
	}
}

func (b *builder) exit(target *ir.Instr, args ...*ir.Value) { b.jump(ir.OpExit, target, args...) }

func (b *builder) block(results []*ir.Type, body func(self *ir.Instr)) []*ir.Value {
	return b.nest(head{op: ir.OpBlock, results: results}, func(self *ir.Instr, _ int, _ []*ir.Value) { body(self) })
}

// either builds "if c { arm(true) } else { arm(false) }".
func (b *builder) either(c *ir.Value, results []*ir.Type, arm func(truth bool) []*ir.Value) []*ir.Value {
	h := head{op: ir.OpIf, args: []*ir.Value{c}, results: results}
	return b.nest(h, func(self *ir.Instr, i int, _ []*ir.Value) { b.exit(self, arm(i == 0)...) })
}

// when builds "if c { then() }".
func (b *builder) when(c *ir.Value, then func()) {
	b.either(c, nil, func(truth bool) []*ir.Value {
		if truth {
			then()
		}
		return nil
	})
}

// A count is the range of a for.
type count struct {
	lo, hi *ir.Value
	step   int64
	hints  ir.Hints
}

// repeat builds a for whose body returns the next carried values.
func (b *builder) repeat(c count, inits []*ir.Value, body func(i *ir.Value, carried []*ir.Value) []*ir.Value) []*ir.Value {
	h := head{op: ir.OpFor, args: append([]*ir.Value{c.lo, c.hi}, inits...), step: c.step, hints: c.hints}
	return b.nest(h, func(self *ir.Instr, _ int, params []*ir.Value) {
		b.jump(ir.OpContinue, self, body(params[0], params[1:])...)
	})
}

// each builds a for over [0, n) that carries nothing.
func (b *builder) each(n *ir.Value, body func(i *ir.Value)) {
	b.repeat(count{lo: b.constant(n.Type, 0), hi: n, step: 1}, nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
		body(i)
		return nil
	})
}

// wholeChunks returns where the last whole chunk of [lo, hi) ends.
func (b *builder) wholeChunks(lo, hi *ir.Value, chunk int64) *ir.Value {
	length := b.conv(lo.Type.Unsigned(), b.sub(b.op(ir.OpMax, lo, hi), lo))
	return b.add(lo, b.conv(lo.Type, b.opN(ir.OpMul, b.opN(ir.OpDiv, length, chunk), chunk)))
}
