package opt

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

const (
	maxTableEntries = 4096
	// A table must save this much weight, since a gather is slower than it counts.
	minTableSaving = 12
	// A table's making is bounded by its entries times its instructions.
	maxTableSteps = 1 << 21
)

// A table holds, for every combination of a few small inputs, the values that
// a region computes from them alone: a function of a byte, or a step of a state machine.
type table struct {
	inputs  []*ir.Value
	sizes   []int64     // the inputs lie in [0, size)
	instrs  []*ir.Instr // that compute the outputs, in order
	outputs []*ir.Value
	fields  []field // as outputs
	mem     *ir.Mem
	word    *ir.Type
}

// A field is where an output stands in an entry.
type field struct{ shift, width int }

// tabulate replaces computations on few possible inputs by look-ups.
func tabulate(f *ir.Func) *ir.Func {
	tables := map[*ir.Value]*table{}
	for _, t := range tablesOf(f) {
		if t.fill(f) {
			for _, v := range t.outputs {
				tables[v] = t
			}
		}
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if !in.Op.IsPure() || tables[in.Result()] == nil {
			return false
		}
		v, t := in.Result(), tables[in.Result()]
		index := c.constant(ir.I32, 0)
		for i, input := range t.inputs {
			index = c.add(c.opN(ir.OpMul, index, t.sizes[i]), c.conv(ir.I32, c.get(input)))
		}
		entry := c.conv(ir.U32, c.load(t.word, address{ref: c.mem(t.mem), index: index, guard: c.yes()}))
		at := t.fields[slices.Index(t.outputs, v)]
		if v.Type == ir.Bool {
			c.bind(in.Results, c.opN(ir.OpNe, c.opN(ir.OpAnd, entry, 1<<at.shift), 0))
		} else {
			c.bind(in.Results, c.reinterpret(v.Type, c.opN(ir.OpAnd, c.opN(ir.OpShr, entry, int64(at.shift)), 1<<at.width-1)))
		}
		return true
	})
}

// sizeOf returns a size such that v lies in [0, size), or 0 if there is no small
// one: v is a byte, is masked, or is one of a few constants.
func sizeOf(v *ir.Value, fl *flow) int64 {
	size, seen := int64(1), map[*ir.Value]bool{}
	var visit func(v *ir.Value) bool
	visit = func(v *ir.Value) bool {
		if seen[v] {
			return true
		}
		seen[v] = true
		sources := fl.sources[v.ID]
		switch n, isConst := v.Const(); {
		case !v.Type.IsInteger(), len(seen) > 256:
			return false
		case isConst:
			size = max(size, n+1)
			return 0 <= n && n < maxTableEntries
		case v.Op() == ir.OpAnd && v.Arg(1).Op() == ir.OpConst:
			sources = v.Def.Args[1:]
		case v.Op() == ir.OpSelect:
			sources = v.Def.Args[1:]
		}
		return len(sources) > 0 && !slices.ContainsFunc(sources, func(s *ir.Value) bool { return !visit(s) })
	}
	switch {
	case visit(v):
		return size
	case v.Type == ir.U8:
		return 256
	}
	return 0
}

// tablesOf finds, for each region, the table that would save it the most.
func tablesOf(f *ir.Func) (tables []*table) {
	fl := flowOf(f)
	sizes := map[*ir.Value]int64{}
	support := make([][]*ir.Value, f.NumValues()) // the inputs of a value that a table could give
	derived := make([]bool, f.NumValues())
	inputsOf := func(v *ir.Value) ([]*ir.Value, bool) {
		if derived[v.ID] || v.Op() == ir.OpConst {
			return support[v.ID], true
		}
		if _, ok := sizes[v]; !ok {
			sizes[v] = sizeOf(v, fl)
		}
		return []*ir.Value{v}, sizes[v] > 0
	}
	usedElsewhere := make([]bool, f.NumValues())
	var regions []*ir.Region
	for in := range f.Body.All() {
		regions = append(regions, in.Regions...)
		var inputs []*ir.Value
		ok, entries := in.Op.IsPure() && len(in.Args) > 0 && in.Op != ir.OpApprox, int64(1)
		for i := 0; ok && i < len(in.Args); i++ {
			var more []*ir.Value
			more, ok = inputsOf(in.Args[i])
			for _, v := range more {
				if ok && !slices.Contains(inputs, v) {
					inputs, entries = append(inputs, v), entries*sizes[v]
					ok = entries <= maxTableEntries
				}
			}
		}
		if ok {
			slices.SortFunc(inputs, func(a, b *ir.Value) int { return a.ID - b.ID })
			derived[in.Result().ID], support[in.Result().ID] = true, inputs
			continue
		}
		for _, v := range in.Args {
			usedElsewhere[v.ID] = true
		}
	}

	for _, r := range append(regions, f.Body) {
		var best *table
		var tried [][]*ir.Value
		for _, in := range r.Instrs {
			if !in.Op.IsPure() || !derived[in.Result().ID] || !usedElsewhere[in.Result().ID] || len(tried) == 8 {
				continue
			}
			inputs := support[in.Result().ID]
			if len(inputs) == 0 || slices.ContainsFunc(tried, func(other []*ir.Value) bool { return slices.Equal(other, inputs) }) {
				continue
			}
			tried = append(tried, inputs)
			t := &table{inputs: inputs, sizes: mapped(inputs, func(v *ir.Value) int64 { return sizes[v] })}
			t.gather(r, func(v *ir.Value) bool { return derived[v.ID] }, func(v *ir.Value) bool {
				within := !slices.ContainsFunc(support[v.ID], func(x *ir.Value) bool { return !slices.Contains(inputs, x) })
				// The look-up needs every input, so it cannot come before the last.
				return derived[v.ID] && usedElsewhere[v.ID] && within && v.ID > inputs[len(inputs)-1].ID && v.Type != ir.F64 && v.Type != ir.Ref
			})
			if t.saving() >= minTableSaving && (best == nil || t.saving() > best.saving()) {
				best = t
			}
		}
		if best != nil {
			tables = append(tables, best)
		}
	}
	return tables
}

// gather lists the outputs among r's values, and what computes them.
func (t *table) gather(r *ir.Region, derived, wanted func(*ir.Value) bool) {
	seen := map[*ir.Value]bool{}
	var visit func(v *ir.Value)
	visit = func(v *ir.Value) {
		if seen[v] || !derived(v) && v.Op() != ir.OpConst {
			return
		}
		seen[v] = true
		for _, arg := range v.Def.Args {
			visit(arg)
		}
		t.instrs = append(t.instrs, v.Def)
	}
	for _, in := range r.Instrs {
		// What takes one instruction from the inputs is no cheaper to unpack.
		if in.Op.IsPure() && wanted(in.Result()) && slices.ContainsFunc(in.Args, derived) {
			t.outputs = append(t.outputs, in.Result())
			visit(in.Result())
		}
	}
}

func (t *table) saving() int {
	saving := -2 - len(t.inputs) - len(t.outputs)
	for _, in := range t.instrs {
		saving += Weight(in)
	}
	return saving
}

// fill computes the entries, and reports whether the outputs fit one.
func (t *table) fill(f *ir.Func) bool {
	entries := 1
	for _, n := range t.sizes {
		entries *= int(n)
	}
	if entries*len(t.instrs) > maxTableSteps {
		return false
	}
	values := make([]int64, f.NumValues())
	columns := mapped(t.outputs, func(*ir.Value) []int64 { return make([]int64, entries) })
	for entry := range entries {
		rest := int64(entry)
		for i, v := range slices.Backward(t.inputs) {
			values[v.ID], rest = rest%t.sizes[i], rest/t.sizes[i]
		}
		for _, in := range t.instrs {
			var x [3]int64
			for i, v := range in.Args {
				x[i] = values[v.ID]
			}
			v := in.Result()
			if values[v.ID] = in.Int; in.Op != ir.OpConst {
				values[v.ID] = ir.Eval(in, x[0], x[1], x[2])
			}
			// Which NaN an operation gives is up to the device.
			if v.Type.IsFloat() && math.IsNaN(ir.FloatValue(v.Type, values[v.ID])) && in.Op != ir.OpConst {
				return false
			}
		}
		for i, v := range t.outputs {
			if columns[i][entry] = values[v.ID]; v.Type.Size <= 4 {
				columns[i][entry] = ir.Canonical(v.Type.Unsigned(), values[v.ID])
			}
		}
	}

	used := 0
	for _, column := range columns {
		var all uint64
		for _, n := range column {
			all |= uint64(n)
		}
		t.fields = append(t.fields, field{used, max(bits.Len64(all), 1)})
		used += max(bits.Len64(all), 1)
	}
	switch {
	case used > 32:
		return false
	case used > 16:
		t.word = ir.U32
	case used > 8:
		t.word = ir.U16
	default:
		t.word = ir.U8
	}
	size := int64(entries) * t.word.Size
	t.mem = &ir.Mem{Space: ir.SpaceConst, Size: size, Data: make([]byte, size), Align: ir.MaxVectorBytes, ReadOnly: true}
	for entry := range entries {
		var packed int64
		for i, column := range columns {
			packed |= column[entry] << t.fields[i].shift
		}
		ir.Encode(t.word, t.mem.Data[int64(entry)*t.word.Size:], packed)
	}
	return true
}
