package fuzz

import (
	"fmt"
	"go/format"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/fuzz/batch"
)

// A Program is a kernel and its launches.
type Program struct {
	ID       int // names it in a batch; at first its seed
	launches []batch.Launch
	code     *node // the function that does the kernel's work, and its helpers

	inputs         [inputCount]*scalar // element types; nil is batch.Record
	own, bins      *scalar
	scalar, result *scalar
	hashed         bool // a second result sums up the kernel's variables
}

const (
	launchCount = 2
	inputCount  = 3
	// arguments are those of the kernel and, first, of each helper. a, b and c
	// are inputs; ix holds small indexes; each thread has a few elements of own
	// to itself; and bins is updated atomically.
	arguments = "t, a, b, c, ix, own, bins, n, m, s"
	// fmaParameters lets one text serve as the kernel and as its fused oracle.
	fmaParameters = "fma32 func(x, y, z float32) float32, fma64 func(x, y, z float64) float64"
	// workLimit bounds the turns of the innermost loop, over all of a launch's threads.
	workLimit = 30_000
)

// A generator makes one program.
type generator struct {
	*rand.Rand
	*Program
	scope

	types      []*scalar // the few that this program mostly uses
	statements []func() *node
	single     bool   // the program computes with no float64
	hazards    bool   // the program may fault even when its inputs are long enough
	bounded    bool   // the program computes on integers whose ranges a launch fixes, to try the proofs
	ownCount   int    // how many elements of own each thread has
	ownIndex   string // where element $ of those is
	atomic     string // the one operation used on bins, so that order does not matter

	helpers *node
	budget  int // statements still to be made
	names   int
}

// A scope is what the code being made can see.
type scope struct {
	places   []place
	arrays   []array
	counters []ranged
	exits    []exit
	turns    int          // how often this code can run, over all threads
	giveUp   func() *node // makes a return statement
}

// A place is a variable, or a part of one, that may be read and assigned.
type place struct {
	text string
	typ  *scalar
}

// An array is a local array or a slice, with at least length elements.
type array struct {
	name     string
	elem     *scalar
	length   int
	writable bool
}

// An exit is a statement that break can leave.
type exit struct {
	label string
	loop  bool
}

// Generate returns the program that seed stands for.
func Generate(seed int) *Program { return generate(seed, false) }

// GenerateSingle is Generate for a device without float64, which refuses most of its programs.
func GenerateSingle(seed int) *Program { return generate(seed, true) }

func generate(seed int, single bool) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), Program: &Program{ID: seed}, helpers: list(), single: single}
	g.bounded = g.chance(4)
	g.chooseTypes()
	g.chooseLaunches()

	// Optimisations fire on short, regular kernels, and bugs in lowering hide in
	// long, wild ones. Leaving out features at random makes both.
	regular := g.chance(2) && !g.bounded
	g.budget, g.hazards = 3+g.IntN(22), g.chance(5)
	if regular {
		g.budget = 1 + g.IntN(4)
	}
	g.chooseStatements(regular)

	body := list()
	for _, t := range append([]*scalar{g.result}, g.types[:1+g.IntN(len(g.types))]...) {
		body.kids = append(body.kids, g.declareScalar(t))
	}
	result := g.places[0].text
	g.giveUp = func() *node { return code("return $, 1", g.expr(g.result, 1, safe)) }
	if regular {
		body.kids = append(body.kids, g.reduction(g.places[0]))
	}
	for g.budget > 0 {
		body.kids = append(body.kids, g.statement())
	}
	body.kids = append(body.kids, g.hashAll()...)
	g.code = code("func work"+idMark+"("+g.parameters()+", "+fmaParameters+") ("+g.result.name+", uint64) {\n"+
		"var h uint64\n$return $, h\n}\n\n$", body, g.result.expr(result), g.helpers)
	g.spoilLastLaunch()
	return g.Program
}

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) chooseTypes() {
	for range 1 + g.IntN(4) {
		t := pick(g, pick(g, integerTypes, integerTypes, otherTypes)...)
		if g.bounded {
			t = pick(g, intType, pick(g, integerTypes...))
		}
		if narrow := singleTypes[t]; g.single && narrow != nil {
			t = narrow
		}
		g.types = append(g.types, t)
	}
	for i := range g.inputs {
		if !g.chance(10) {
			g.inputs[i] = pick(g, g.types...)
		}
	}
	g.own, g.scalar, g.result = pick(g, g.types...), pick(g, g.types...), g.types[0]
	g.bins = pick(g, int32Type, uint32Type, int64Type, uint64Type)
	g.hashed = len(g.types) > 2 || g.bounded || g.chance(2)
	g.atomic = pick(g, "AtomicAdd", "AtomicAdd", "AtomicMin", "AtomicMax")
	g.ownCount = pick(g, 1, 1, 2, 4)
	const cell = "((t.Z*t.Size.Y+t.Y)*t.Size.X+t.X)"
	g.ownIndex = pick(g, fmt.Sprintf("%s*%d+$", cell, g.ownCount), cell+"+$*t.Size.X*t.Size.Y*t.Size.Z")
}

func (g *generator) chooseLaunches() {
	dims := pick(g, 1, 1, 2, 2, 3)
	for range launchCount {
		var grid shoal.Dim
		switch dims {
		case 1:
			grid = shoal.Grid(pick(g, 1+g.IntN(70), 1+g.IntN(600), 64, 256))
		case 2:
			grid = shoal.Grid(pick(g, 1+g.IntN(40), 1+g.IntN(40), 16, 32), pick(g, 1+g.IntN(14), 8))
		case 3:
			grid = shoal.Grid(pick(g, 1+g.IntN(18), 8), 1+g.IntN(5), 1+g.IntN(4))
		}
		l := batch.Launch{Grid: grid, Seed: g.Uint32(), Edges: g.chance(2), N: pick(g, 1+g.IntN(9), 1+g.IntN(40), 4, 16, 32, 65+g.IntN(70), 80, 128), M: 1 + g.IntN(5)}
		// Leave room for a loop of N turns.
		for l.Cells()*l.N > workLimit {
			l.Grid.X /= 2
		}
		l.Lengths = [...]int{1, 1, 1, 1, l.Cells() * g.ownCount, 1}
		if g.chance(4) {
			l.Skew = 1
		}
		g.launches = append(g.launches, l)
		g.turns = max(g.turns, l.Cells())
	}
}

// spoilLastLaunch settles the arguments' lengths, which so far are just enough,
// and may then make the last launch's arguments faulty.
func (g *generator) spoilLastLaunch() {
	for i := range g.launches {
		l := &g.launches[i]
		if l.Aliased = g.inputs[0] == g.inputs[1] && g.chance(3); l.Aliased {
			l.Lengths[0] = max(l.Lengths[0], l.Lengths[1])
		}
		if l.InPlace = g.inputs[0] == g.result && l.Lengths[0] <= l.Cells() && g.chance(2); l.InPlace {
			l.Lengths[0] = l.Cells()
		}
	}
	l := &g.launches[launchCount-1]
	switch g.IntN(6) {
	case 0, 1:
		// Slices that are indexed modulo their length must not become empty.
		for _, slot := range g.Perm(len(l.Lengths)) {
			if l.Lengths[slot] > 1 && !(slot == 0 && l.InPlace) && (slot != batch.Own || g.chance(4)) {
				l.Lengths[slot]--
				break
			}
		}
	case 2:
		l.BadIndex = pick[int32](g, -1, batch.IndexLimit, 100_000)
	}
}

func elementName(t *scalar) string {
	if t == nil {
		return "batch.Record"
	}
	return t.name
}

func (p *Program) parameters() string {
	return fmt.Sprintf("t shoal.Thread, a []%s, b []%s, c []%s, ix []int32, own []%s, bins []%s, n, m int, s %s",
		elementName(p.inputs[0]), elementName(p.inputs[1]), elementName(p.inputs[2]), p.own.name, p.bins.name, p.scalar.name)
}

// idMark stands for the program's ID in the names of its functions.
const idMark = "_ID"

var labelDefinition = regexp.MustCompile(`(?m)^(L\d+):\n`)

// Source returns p as a file of a main package.
func (p *Program) Source() []byte {
	work := p.code.String()
	work = labelDefinition.ReplaceAllStringFunc(work, func(definition string) string {
		if strings.Contains(work, " "+strings.TrimSuffix(definition, ":\n")+"\n") {
			return definition
		}
		return "" // Go refuses unused labels
	})

	var b strings.Builder
	results, second, dests := p.result.name, "_", fmt.Sprintf("batch.Dest[%s](args, l)", p.result.name)
	returned := "r"
	if p.hashed {
		results, second, returned = "("+results+", uint64)", "h", "r, h"
		dests += ", conformance.Dest[uint64](args)"
	}
	wrapper := func(name, fma string) {
		fmt.Fprintf(&b, "func %s%s(%s) %s {\nr, %s := work%[2]s(%[6]s, %[7]s)\nreturn %[8]s\n}\n\n", name, idMark, p.parameters(), results, second, arguments, fma, returned)
	}
	b.WriteString(work + "\n//shoal:kernel\n")
	wrapper("kernel", "batch.MulAdd[float32], batch.MulAdd[float64]")
	fused := "nil"
	if strings.Contains(work, "= fma") {
		fused = "fused" + idMark
		wrapper("fused", "math32.FMA, math.FMA")
	}
	fmt.Fprintf(&b, "func init() {\nbatch.Add(%d, kernel%s, %s, func(args *conformance.Args, l *batch.Launch) shoal.Call {\nreturn kernel%[2]sCall(%[4]s,\n", p.ID, idMark, fused, dests)
	for i, t := range p.inputs {
		fmt.Fprintf(&b, "batch.Input[%s](args, l, %d), ", elementName(t), i)
	}
	fmt.Fprintf(&b, "batch.Indexes(args, l),\nbatch.Output[%s](args, l, batch.Own), batch.Output[%s](args, l, batch.Bins),\n", p.own.name, p.bins.name)
	fmt.Fprintf(&b, "conformance.Value(args, l.N), conformance.Value(args, l.M), batch.Scalar[%s](args, l))\n},\n", p.scalar.name)
	for _, l := range p.launches {
		fmt.Fprintf(&b, "%#v,\n", l)
	}
	b.WriteString(")\n}\n")

	text := strings.ReplaceAll(b.String(), idMark, fmt.Sprint("_", p.ID))
	imports := slices.DeleteFunc([]string{
		"math", "math/bits", module, module + "/math32", module + "/internal/conformance", module + "/internal/fuzz/batch",
	}, func(path string) bool { return !strings.Contains(text, path[strings.LastIndex(path, "/")+1:]+".") })
	source, err := format.Source([]byte("package main\n\nimport (\n\"" + strings.Join(imports, "\"\n\"") + "\"\n)\n\n" + text))
	if err != nil {
		panic(fmt.Sprintf("fuzz: program %d is not Go: %v\n%s", p.ID, err, text))
	}
	return source
}
