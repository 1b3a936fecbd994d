package opt

import "github.com/shoal/shoal/internal/ir"

// Axes is a set of the axes x, y and z, with x as bit 0.
type Axes uint8

const allAxes Axes = 7

// Has reports whether the set holds an axis.
func (a Axes) Has(axis int) bool { return a>>axis&1 != 0 }

// A variance says along which axes each value may differ between neighbouring
// cells, and along which they may take different paths through each construct.
// Widening, staging and the check of barriers each choose where differences start.
type variance struct {
	values  []Axes
	control map[*ir.Instr]Axes

	source  func(*ir.Instr) Axes
	around  []*ir.Instr
	changed bool
}

func varianceOf(f *ir.Func, source func(*ir.Instr) Axes) *variance {
	v := &variance{values: make([]Axes, f.NumValues()), control: map[*ir.Instr]Axes{}, source: source}
	for v.changed = true; v.changed; {
		v.changed = false
		v.region(f.Body)
	}
	return v
}

// byOp returns a source under which op #axis differs along its axis.
func byOp(op ir.Op) func(*ir.Instr) Axes {
	return func(in *ir.Instr) Axes {
		switch {
		case in.Op == op:
			return 1 << in.Int
		case in.Op == ir.OpAtomic && in.Hints&ir.PerThread == 0, in.Op == ir.OpLoad && memOf(in.Args[0]).Space == ir.SpacePrivate:
			return allAxes
		}
		return 0
	}
}

func (v *variance) of(values ...*ir.Value) Axes {
	var axes Axes
	for _, x := range values {
		axes |= v.values[x.ID]
	}
	return axes
}

func (v *variance) mark(x *ir.Value, axes Axes) {
	if axes&^v.values[x.ID] != 0 {
		v.values[x.ID] |= axes
		v.changed = true
	}
}

func (v *variance) diverge(in *ir.Instr, axes Axes) {
	if axes&^v.control[in] != 0 {
		v.control[in] |= axes
		v.changed = true
	}
}

func (v *variance) region(r *ir.Region) {
	for _, in := range r.Instrs {
		switch {
		case len(in.Regions) > 0:
			v.construct(in)
		case in.Target != nil:
			v.jump(in)
		default:
			axes := v.source(in) | v.of(in.Args...)
			for _, x := range in.Results {
				v.mark(x, axes)
			}
		}
	}
}

func (v *variance) construct(in *ir.Instr) {
	v.diverge(in, v.of(controls(in)...))
	if in.Op.IsLoop() {
		for i, p := range in.Carried() {
			v.mark(p, v.of(in.Inits()[i]))
		}
	}
	v.around = append(v.around, in)
	for _, r := range in.Regions {
		for _, p := range r.Params {
			v.mark(p, v.control[in])
		}
		v.region(r)
	}
	v.around = v.around[:len(v.around)-1]
	for i, x := range in.Results {
		v.mark(x, v.control[in])
		if in.Op == ir.OpFor {
			v.mark(x, v.of(in.Carried()[i]))
		}
	}
}

// jump spreads the divergence around a jump to all that the jump leaves.
func (v *variance) jump(in *ir.Instr) {
	var axes Axes
	for i := len(v.around) - 1; ; i-- {
		axes |= v.control[v.around[i]]
		v.diverge(v.around[i], axes)
		if v.around[i] == in.Target {
			break
		}
	}
	for i, x := range Receivers(in) {
		v.mark(x, v.of(in.Args[i]))
	}
}
