package opt

import (
	"cmp"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A vector is neighbouring accesses that become one.
type vector struct {
	offset int64
	lanes  []*ir.Instr // nil for a hole, which only loads have
	at     *ir.Instr   // the first load or the last store
}

// vectorize merges loads, and stores, that share an index and are aligned. Those
// for a CPU need not be.
func vectorize(f *ir.Func, p *path) *ir.Func {
	v := &vectorizer{unaligned: p.shape.Lanes > 0, alignments: alignmentsOf(f), escaping: Escaping(f), vectors: map[*ir.Instr]*vector{}}
	v.region(f.Body)
	if len(v.vectors) == 0 {
		return f
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		vec := v.vectors[in]
		if vec == nil || vec.at != in {
			return vec != nil
		}
		a := c.address(in)
		a.offset = vec.offset
		if in.Op == ir.OpStore {
			c.store(a, 0, mapped(vec.lanes, func(s *ir.Instr) *ir.Value { return c.reinterpret(scalarOf(in), c.get(s.Args[3])) })...)
			return true
		}
		results := c.access(ir.OpLoad, slices.Repeat([]*ir.Type{scalarOf(in)}, len(vec.lanes)), a).Results
		for i, load := range vec.lanes {
			if load != nil {
				c.bind(load.Results, c.reinterpret(scalarOf(load), results[i]))
			}
		}
		return true
	})
}

// reinterpret returns the bits of a number as another type of the same size.
func (b *builder) reinterpret(t *ir.Type, v *ir.Value) *ir.Value {
	if t.IsFloat() != v.Type.IsFloat() {
		return b.pure(ir.OpBitcast, t, 0, v)
	}
	return b.conv(t, v)
}

// alike reports whether two accesses can be lanes of one vector, as a struct's fields often are.
func alike(x, y *ir.Instr) bool {
	s, t := scalarOf(x), scalarOf(y)
	return s.Size == t.Size && (s == ir.Bool) == (t == ir.Bool)
}

type vectorizer struct {
	alignments
	unaligned bool
	escaping  map[*ir.Instr]bool
	vectors   map[*ir.Instr]*vector
}

// An accessRun is accesses of one kind that differ only in offset, and that nothing
// in between keeps apart.
type accessRun []*ir.Instr

func (r accessRun) admits(in *ir.Instr) bool {
	return r[0].Op == in.Op && slices.Equal(r[0].Args[:3], in.Args[:3]) && alike(r[0], in) &&
		!slices.ContainsFunc(r, func(other *ir.Instr) bool { return other.Int == in.Int })
}

// blockedBy reports whether the run's accesses cannot move across in.
func (r accessRun) blockedBy(in *ir.Instr) bool {
	first := r[0]
	switch {
	case in.Op == ir.OpCheck:
		return first.Op == ir.OpStore || protects(in.Args[1], first)
	case in.Op == ir.OpAtomic, in.Op == ir.OpBarrier:
		return !memOf(first.Args[0]).ReadOnly
	case !in.Op.IsAccess():
		return in.Op == ir.OpLoop || in.Op == ir.OpUnreachable
	case in.Args[0] != first.Args[0], in.Op == ir.OpLoad && first.Op == ir.OpLoad:
		return false
	case in.Op != first.Op:
		return true
	}
	// Cells that store to one place race, so their order is free.
	return slices.ContainsFunc(r, func(s *ir.Instr) bool {
		apart := s.Args[1] == in.Args[1] && s.Int != in.Int && alike(s, in)
		return !apart && (s.Hints == in.Hints || s.Hints == 0 || in.Hints == 0)
	})
}

func (v *vectorizer) region(r *ir.Region) {
	var open []accessRun
	closeIf := func(test func(accessRun) bool) {
		open = slices.DeleteFunc(open, func(run accessRun) bool {
			if !test(run) {
				return false
			}
			v.pack(run)
			return true
		})
	}
	for _, top := range r.Instrs {
		if top.Op.IsPure() {
			continue
		}
		for _, sub := range top.Regions {
			v.region(sub)
		}
		leaves := top.Op.IsJump() || v.escaping[top]
		// Long runs of scattered accesses must not make this quadratic.
		crowded := len(open) > 256
		closeIf(func(run accessRun) bool { return leaves || crowded || holds(top.All(), run.blockedBy) })
		if top.Op != ir.OpLoad && top.Op != ir.OpStore || scalarOf(top) == ir.Ref {
			continue
		}
		if i := slices.IndexFunc(open, func(run accessRun) bool { return run.admits(top) }); i >= 0 {
			open[i] = append(open[i], top)
		} else {
			open = append(open, accessRun{top})
		}
	}
}

// pack covers a run with the widest aligned vectors. A load may span a hole, but
// nothing reaches past the run's ends.
func (v *vectorizer) pack(run accessRun) {
	if len(run) < 2 {
		return
	}
	if v.unaligned {
		v.packUnaligned(run)
		return
	}
	m, size := memOf(run[0].Args[0]), scalarOf(run[0]).Size
	left := map[int64]int{} // offset → place in the run
	lowest, highest := run[0].Int, run[0].Int
	for i, in := range run {
		left[in.Int] = i
		lowest, highest = min(lowest, in.Int), max(highest, in.Int)
	}
	for n := min(min(ir.MaxVectorBytes, m.Align)/size, v.of(run[0].Args[1])); n > 1; n /= 2 {
		for _, in := range run {
			start := in.Int - (in.Int+m.Skew/size)&(n-1)
			vec := &vector{offset: start, lanes: make([]*ir.Instr, n)}
			var places []int
			for lane := range n {
				if i, ok := left[start+lane]; ok {
					vec.lanes[lane], places = run[i], append(places, i)
				}
			}
			whole := int64(len(places)) == n
			if !whole && (in.Op == ir.OpStore || len(places) < 2 || start < lowest || start+n-1 > highest) {
				continue
			}
			vec.at = run[slices.Min(places)]
			if in.Op == ir.OpStore {
				vec.at = run[slices.Max(places)]
			}
			for _, i := range places {
				v.vectors[run[i]] = vec
				delete(left, run[i].Int)
			}
		}
	}
}

// maxRowBytes is the most that one access moves on a CPU: a line of its cache.
const maxRowBytes = 64

// packUnaligned cuts a run only where it must. A load may span a short hole.
func (v *vectorizer) packUnaligned(run accessRun) {
	size, maxStep := scalarOf(run[0]).Size, int64(1)
	if run[0].Op == ir.OpLoad {
		maxStep = 4
	}
	sorted := slices.SortedFunc(slices.Values(run), func(x, y *ir.Instr) int { return cmp.Compare(x.Int, y.Int) })
	for n := 1; len(sorted) > 0; sorted, n = sorted[n:], 1 {
		first := sorted[0].Int
		for n < len(sorted) && sorted[n].Int-sorted[n-1].Int <= maxStep && (sorted[n].Int-first)*size < maxRowBytes {
			n++
		}
		if n == 1 {
			continue
		}
		vec := &vector{offset: first, lanes: make([]*ir.Instr, sorted[n-1].Int-first+1)}
		for _, in := range run {
			if at := in.Int - first; 0 <= at && at < int64(len(vec.lanes)) {
				if vec.lanes[at], v.vectors[in] = in, vec; vec.at == nil || in.Op == ir.OpStore {
					vec.at = in
				}
			}
		}
	}
}
