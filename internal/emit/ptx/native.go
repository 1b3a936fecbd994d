package ptx

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// firstVersions holds the version of PTX that brought each target, where that is
// later than the dialect's.
var firstVersions = map[int]int{72: 61, 75: 63, 86: 71, 87: 74, 88: 90, 89: 78, 90: 78, 100: 86, 101: 86, 103: 88, 110: 90, 120: 87, 121: 88}

// native prints a body in place. Its names may hide the emitter's own, so values
// go in and out through registers whose names no Go variable has:
//
//	{ .reg %$0, %$1; mov %$0, arg; { .reg %x, %result; mov %x, %$0; { body } mov %$1, %result; } mov dst, %$1; }
func (e *emitter) native(in *ir.Instr) {
	n := in.Native()
	version, sm, body := n.SplitPTX()
	e.nativeVersion, e.nativeSM = max(e.nativeVersion, version, firstVersions[sm]), max(e.nativeSM, sm)
	values, names := slices.Concat(in.Args, in.Results), slices.Concat(n.Params, n.Results)
	carrier := func(i int) string { return fmt.Sprint("%$", i) }

	e.out.WriteString("\t{\n")
	for i, v := range values {
		if e.op(".reg "+untyped(v.Type), carrier(i)); i < len(in.Args) {
			e.move(v.Type, carrier(i), e.name(v))
		} else {
			e.move(v.Type, carrier(i), immediate(v.Type, 0))
		}
	}
	e.out.WriteString("\t{\n")
	for i, v := range values {
		e.op(".reg "+untyped(v.Type), "%"+names[i])
		e.move(v.Type, "%"+names[i], carrier(i))
	}
	e.out.WriteString(emit.Braced(ASCII(body)))
	for i, v := range in.Results {
		e.move(v.Type, carrier(len(in.Args)+i), "%"+n.Results[i])
	}
	e.out.WriteString("\t}\n")
	for i, v := range in.Results {
		e.move(v.Type, e.name(v), carrier(len(in.Args)+i))
	}
	e.out.WriteString("\t}\n")
}
