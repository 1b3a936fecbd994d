package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// Threads that each pick their own element of their own array are slow in
// global or private memory, where every one of them hits another cache line. In
// shared memory, interleaved by thread, they never collide.

// maxWindowBytes is the longest run of memory that a cell copies for itself.
const maxWindowBytes = 256

// A window is a short run of read-only memory that belongs to one cell, which
// a loop indexes by data.
type window struct {
	load   *ir.Instr
	start  polynomial
	index  *ir.Value
	length int64
}

// windowsOf finds loads in loops of the form s[i], where s starts at a place
// that the cell fixes and a check keeps i below a constant.
func windowsOf(f *ir.Func) (windows []window) {
	v, ps := varianceOf(f, byOp(ir.OpCell)), polynomials{}
	type limit struct {
		ref, index *ir.Value
		n          int64
	}
	var walk func(r *ir.Region, limits []limit, looping bool)
	walk = func(r *ir.Region, limits []limit, looping bool) {
		for _, in := range r.Instrs {
			for _, sub := range in.Regions {
				walk(sub, limits, looping || in.Op.IsLoop())
			}
			if ok := in.Args; in.Op == ir.OpCheck && ok[0].Op() == ir.OpLt && !ok[0].Arg(0).Type.IsSigned() && ok[0].Arg(0).Type.Size >= 4 {
				n, _ := ok[0].Arg(1).Const()
				if p := ps.of(ok[0].Arg(0), ir.I32); n > 0 && p.constant == 0 && len(p.terms) == 1 && p.terms[0].scale == 1 && len(p.terms[0].factors) == 1 {
					limits = append(limits, limit{ok[1], p.terms[0].factors[0], n})
				}
			}
			if in.Op != ir.OpLoad || !looping {
				continue
			}
			m := memOf(in.Args[0])
			for _, l := range limits {
				if l.ref != in.Args[0] || m.Space != ir.SpaceGlobal || !m.ReadOnly || m.Huge || l.n > maxWindowBytes/scalarOf(in).Size {
					continue
				}
				start := ps.index(in).plus(polynomial{constant: in.Int, terms: []term{{-1, []*ir.Value{l.index}}}}, ir.I32)
				var factors []*ir.Value
				for _, x := range start.terms {
					factors = append(factors, x.factors...)
				}
				fixed := !slices.ContainsFunc(factors, func(x *ir.Value) bool { return !isLeaf(x) && (x.Op() != ir.OpAligned || !isLeaf(x.Arg(0))) })
				if fixed && v.of(factors...) != 0 && v.of(l.index) != 0 {
					windows = append(windows, window{in, start, l.index, l.n})
					break
				}
			}
		}
	}
	walk(f.Body, nil, false)
	return windows
}

// copyWindows has each cell copy its windows to private memory as it starts.
// What lies outside the argument is not copied; nor is it ever asked for.
func copyWindows(f *ir.Func, p *Program) *ir.Func {
	copies := map[*ir.Instr]func() *ir.Value{}
	c := newCopier(newBuilder(f), f, func(c *copier, in *ir.Instr) bool {
		if copies[in] != nil {
			c.bind(in.Results, copies[in]())
		}
		return copies[in] != nil
	})
	made := map[expr]*ir.Value{}
	for _, w := range windowsOf(f) {
		t, source := scalarOf(w.load), c.formula(w.load.Args[0])
		start := c.sum(w.start.terms, w.start.constant, ir.I32, c.formula)
		key := exprOf(ir.OpLoad, t, w.length, source, start)
		if made[key] == nil {
			made[key] = c.mem(&ir.Mem{Space: ir.SpacePrivate, Size: w.length * t.Size, Align: ir.MaxVectorBytes})
			i := p.MemoryIndex(memOf(source))
			scalars := c.opN(ir.OpMul, c.param(ir.U32, p.AddressParam(i)+1), p.Memories[i].Elem.Size/t.Size)
			inside := func(offset int64) *ir.Value { return c.less(c.conv(ir.U32, c.opN(ir.OpAdd, start, offset)), scalars) }
			// With one guard for all of it, the loads can be vectors.
			values := c.either(c.and(inside(0), inside(w.length-1)), slices.Repeat([]*ir.Type{t}, int(w.length)), func(whole bool) (values []*ir.Value) {
				for offset := range w.length {
					values = append(values, c.load(t, address{source, start, c.or(inside(offset), c.boolean(whole)), offset}))
				}
				return values
			})
			for offset, value := range values {
				c.store(address{made[key], c.constant(ir.I32, 0), c.yes(), int64(offset)}, 0, value)
			}
		}
		copies[w.load] = func() *ir.Value {
			// The check protects the argument, and may be delayed past a load of the copy.
			index := c.conv(ir.I32, c.get(w.index))
			guard := c.and(c.get(w.load.Args[2]), c.opN(ir.OpLt, c.conv(ir.U32, index), w.length))
			return c.load(t, address{ref: made[key], index: index, guard: guard})
		}
	}
	c.body(f)
	return c.finish()
}

// interleavable returns the private memories of f whose scalars have one size, and their bytes in all.
func interleavable(f *ir.Func) (mems map[*ir.Mem]bool, bytes int64) {
	mems = map[*ir.Mem]bool{}
	sizes := map[*ir.Mem]int64{}
	for in := range f.Body.All() {
		if in.Op.IsAccess() && memOf(in.Args[0]).Space == ir.SpacePrivate {
			m, size := memOf(in.Args[0]), scalarOf(in).Size
			if sizes[m] == 0 {
				mems[m], sizes[m] = true, size
			}
			if sizes[m] != size {
				delete(mems, m)
			}
		}
	}
	for m := range mems {
		bytes += m.Size
	}
	return mems, bytes
}

// interleavePrivate moves private memories to shared memory, where element i
// of each of a group's threads stand side by side.
func interleavePrivate(f *ir.Func, threads int64) *ir.Func {
	mems, _ := interleavable(f)
	shared := map[*ir.Mem]*ir.Mem{}
	for m := range mems {
		shared[m] = &ir.Mem{Space: ir.SpaceShared, Size: m.Size * threads, Align: ir.MaxVectorBytes}
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op == ir.OpMem && mems[in.Mem] {
			c.bind(in.Results, c.mem(shared[in.Mem]))
			return true
		}
		if !in.Op.IsAccess() || !mems[memOf(in.Args[0])] {
			return false
		}
		args := c.all(in.Args)
		element := c.opN(ir.OpAdd, c.conv(ir.I32, args[1]), in.Int)
		args[1] = c.add(c.opN(ir.OpMul, element, threads), c.leaf(ir.OpThreadID, ir.I32, 0))
		c.bind(in.Results, c.emit(&ir.Instr{Op: in.Op, Results: in.Results}, args)...)
		return true
	})
}
