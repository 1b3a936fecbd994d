// Package opt turns source IR into kernel IR and optimises it.
//
// Link does what holds for every launch. Compile does the rest for one Spec,
// which says what is known about a launch and how to lay its cells on threads.
// No pass changes a bit of any result.
package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A stage is a set of points at which a pass runs.
type stage uint8

const (
	linking      stage = 1 << iota // once for a kernel
	specializing                   // on one cell, with the facts applied
	lowering                       // on one thread, with the cells mapped
)

// A path is one way through a variant: its interior or its frame.
type path struct {
	program *Program
	shape   Shape
	frame   bool
}

type pass struct {
	name  string
	stage stage
	run   func(*ir.Func, *path) *ir.Func
}

func always(run func(*ir.Func) *ir.Func) func(*ir.Func, *path) *ir.Func {
	return func(f *ir.Func, _ *path) *ir.Func { return run(f) }
}

// forGPU leaves a pass out on a CPU, which predicts branches and does its own polling.
func forGPU(run func(*ir.Func) *ir.Func) func(*ir.Func, *path) *ir.Func {
	return func(f *ir.Func, p *path) *ir.Func {
		if p.shape.Lanes > 0 {
			return f
		}
		return run(f)
	}
}

func forCPU(run func(*ir.Func) *ir.Func) func(*ir.Func, *path) *ir.Func {
	return func(f *ir.Func, p *path) *ir.Func {
		if p.shape.Lanes == 0 {
			return f
		}
		return run(f)
	}
}

// passes run in this order. Each also folds, shares and removes dead code.
var passes = []pass{
	{"simplify", linking, always(simplify)},
	{"cancel", linking, always(cancel)},
	{"nest exits", linking, always(nestExits)},
	{"selects", linking, always(func(f *ir.Func) *ir.Func { return flattenBranches(f, toSelects) })},
	{"hoist", linking, always(hoist)},
	{"count loops", linking, always(countLoops)},
	{"version truncations", linking, always(versionTruncations)},
	{"nest exits", linking, always(nestExits)},
	{"hoist", linking, always(hoist)},
	{"order atomics", linking, always(orderAtomics)},

	{"unroll short", specializing, func(f *ir.Func, p *path) *ir.Func {
		if (p.frame || p.shape.Compact) && !holds(f.Body.All(), indexesPrivate) {
			return f // few cells take this path, so it had better be small
		}
		if p.shape.Rolled {
			return unrollShort(f, shortProducts(f))
		}
		return unrollShort(f, nil)
	}},
	{"promote", specializing, always(promote)},
	{"nest exits", specializing, always(nestExits)},
	{"copy windows", specializing, func(f *ir.Func, p *path) *ir.Func {
		if !p.shape.Scratch {
			return f
		}
		return copyWindows(f, p.program)
	}},
	{"guards", specializing, func(f *ir.Func, p *path) *ir.Func {
		if p.shape.Flat || p.shape.Tables {
			return flattenBranches(f, toFlat)
		}
		if p.shape.Lanes > 0 && f.Group != [3]int{} {
			return f // lanes mostly branch on their place, so whole vectors skip an arm or need no mask
		}
		return flattenBranches(f, toGuards)
	}},
	{"remainders", specializing, forCPU(shareQuotients)},
	{"hoist", specializing, always(hoist)},
	{"tabulate", specializing, func(f *ir.Func, p *path) *ir.Func {
		if !p.shape.Tables {
			return f
		}
		return tabulate(f)
	}},
	{"check ranges", specializing, func(f *ir.Func, p *path) *ir.Func {
		if p.shape.Cells() != 1 {
			return f // the test may differ between a tile's cells, which would keep them apart
		}
		return checkRanges(f)
	}},
	{"keep in registers", specializing, always(keepInRegisters)},

	{"interleave", lowering, func(f *ir.Func, p *path) *ir.Func {
		if !p.shape.Scratch {
			return f
		}
		return interleavePrivate(f, int64(p.shape.GroupSize()))
	}},
	{"narrow", lowering, always(narrow)},
	{"reciprocals", lowering, forGPU(useReciprocals)},
	{"widen", lowering, func(f *ir.Func, p *path) *ir.Func { return widen(f, p.shape.Tile) }},
	{"peel", lowering, func(f *ir.Func, p *path) *ir.Func {
		if !p.shape.Peel {
			return f
		}
		return peelToAlignment(f)
	}},
	{"unroll inner", lowering, func(f *ir.Func, p *path) *ir.Func {
		if p.shape.Compact {
			return f
		}
		return unrollInner(f, p)
	}},
	{"addresses", lowering, always(canonicalAddresses)},
	{"hoist", lowering, always(hoist)},
	{"vectorize", lowering, vectorize},
	{"overlap divisions", lowering, forCPU(overlapDivisions)},
	{"sink checks", lowering, forGPU(sinkChecks)},
	{"rotate", lowering, forGPU(rotateLoops)},
	{"level", lowering, forGPU(levelNests)},
	{"poll", lowering, forGPU(insertPolls)},
}

func run(s stage, f *ir.Func, p *path) *ir.Func {
	for _, pass := range passes {
		if pass.stage == s {
			f = checked(pass.name, pass.run(f, p))
		}
	}
	return f
}

// A Spec is all that one compiled variant of a program depends on.
type Spec struct {
	Knowledge
	Shape Shape

	// Interior holds inside the box, and Frame outside. Frame is nil if the box
	// is the whole grid.
	Interior, Frame Facts

	// Loose marks the program's parameters that the prelude may not use, since they
	// differ between the launches that share its values.
	Loose []bool

	Residue int  // the box starts this far past a multiple of the tile along x
	Huge    bool // the grid needs 64-bit coordinates
	Polls   bool // each thread looks at the stop word as it starts
}

// Knowledge is what a variant may assume about a launch's arguments.
type Knowledge struct {
	Rank   int // the axes past these have size 1
	Params []ParamFact
	Mems   []MemFact // as Program.Memories
}

// A ParamFact says that a parameter is Value or, if Multiple is set, a multiple of it.
type ParamFact struct {
	Param    int
	Value    int64
	Multiple bool
}

// A MemFact describes the memory that an argument names.
type MemFact struct {
	Align, Skew int64
	Huge        bool
	Capacity    int64 // a bound on its bytes, if each group is to keep a copy
}

// Compile returns the function that each hardware thread runs, and what the
// host must compute for it. Its parameters are the program's, those of
// Spec.Geometry, and those of the prelude.
func Compile(p *Program, spec *Spec) (*ir.Func, Prelude) {
	lower := func(facts Facts, way *path) *ir.Func {
		f := specialize(p, spec.Knowledge, facts, way)
		return run(lowering, checked("map", mapCells(f, p, spec, way)), way)
	}
	f := lower(spec.Interior, &path{shape: spec.Shape})
	if spec.Frame != nil {
		frame := lower(spec.Frame, &path{shape: Shape{Tile: [3]int{1, 1, 1}, Lanes: spec.Shape.Lanes, Compact: spec.Shape.Compact}, frame: true})
		f = checked("join", joinPaths(frame, f, p, spec))
	}
	f, prelude := computeOnHost(f, p.NumParams()+spec.geometryParams(), spec.Loose)
	f.Resident = spec.Shape.Resident
	return checked("prelude", f), prelude
}

func specialize(p *Program, known Knowledge, facts Facts, way *path) *ir.Func {
	way.program = p
	return run(specializing, checked("apply facts", applyFacts(p, known, facts)), way)
}

// Checks returns the sites of the checks that f still makes.
func Checks(f *ir.Func) []int {
	var sites []int
	for in := range f.Body.All() {
		if in.Op == ir.OpCheck {
			sites = append(sites, int(in.Int))
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}
