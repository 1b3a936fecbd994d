// Package inspect plans a launch that is described in words, with no device, to
// see what the compiler makes of a kernel.
package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// A Request describes a launch.
type Request struct {
	Kernel string
	Grid   string // as in 1920x1080
	// Args are name=value pairs with commas between them: a number's or bool's
	// value, a slice's length, a view's size, a type parameter's type, or a func's name.
	Args     string
	Exact    bool
	Language ir.Language // which decides on native bodies
}

// A Launch is a kernel with its arguments.
type Launch struct {
	Source *ir.Module
	Kernel *plan.Kernel
	Args   *plan.Args
}

// maxCount bounds a grid's cells and a slice's length, as no device holds more.
const maxCount = 1 << 48

// New compiles and links the requested kernel.
func New(pkgs *gen.Packages, r Request) (*Launch, error) {
	grid, err := parseGrid(r.Grid)
	if err != nil {
		return nil, err
	}
	b := &binder{pkgs: pkgs, given: map[string]string{}, known: map[string]bool{}, implied: map[string]string{}}
	for pair := range strings.FieldsFuncSeq(r.Args, func(c rune) bool { return c == ',' || c == ' ' }) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("the argument %q is not of the form name=value", pair)
		}
		b.given[name] = value
	}
	src, entry, err := b.source(r.Kernel, true)
	if err != nil {
		return nil, err
	}
	b.params, src.Language = paramsOf(src, entry), r.Language
	for _, p := range b.params {
		if p.t.Kind != ir.KindFunc {
			continue
		}
		name, ok := b.take(p.name)
		if !ok {
			return nil, fmt.Errorf("%s needs a function: give %s=name, for one marked //shoal:func", r.Kernel, p.name)
		}
		fn, _, err := b.source(name, false)
		if err != nil {
			return nil, err
		}
		src.Funcs = append(src.Funcs, fn)
	}
	l := &Launch{Source: src.Module, Args: &plan.Args{Grid: grid}}
	if l.Kernel, err = plan.Link(src, r.Exact); err != nil {
		return nil, err
	}
	return l, b.bind(l.Kernel, l.Args)
}

func parseGrid(text string) ([3]int64, error) {
	grid, cells := [3]int64{1, 1, 1}, int64(1)
	for axis, size := range strings.Split(text, "x") {
		n, err := strconv.ParseInt(size, 10, 64)
		if err != nil || axis > 2 || n < 1 || n > maxCount/cells {
			return grid, fmt.Errorf("%q is no grid: give one to three positive sizes, as in 1920x1080", text)
		}
		grid[axis], cells = n, cells*n
	}
	return grid, nil
}

// A binder hands out a request's arguments.
type binder struct {
	pkgs    *gen.Packages
	given   map[string]string
	known   map[string]bool   // the names asked for
	implied map[string]string // the parts of views
	params  []param
}

func (b *binder) take(name string) (value string, ok bool) {
	if value, ok = b.implied[name]; ok {
		return value, true
	}
	b.known[name] = true
	value, ok = b.given[name]
	return value, ok
}

// source compiles a kernel or a device function.
func (b *binder) source(name string, kernel bool) (plan.Source, *front.Entry, error) {
	var others []string
	var marks []*front.Mark
	for _, m := range b.pkgs.Marks {
		if m.Kernel == kernel && m.Name() == name {
			marks = append(marks, m)
		} else if m.Kernel == kernel {
			others = append(others, m.Name())
		}
	}
	directive := map[bool]string{true: "//shoal:kernel", false: "//shoal:func"}[kernel]
	if len(marks) == 0 {
		return plan.Source{}, nil, fmt.Errorf("no function %s is marked %s; those that are: %v", name, directive, others)
	} else if len(marks) > 1 {
		return plan.Source{}, nil, fmt.Errorf("several packages have a function %s: name one package", name)
	}
	module, entries, err := b.pkgs.Session.Compile(marks)
	if err != nil {
		return plan.Source{}, nil, err
	}
	src := plan.Source{Module: module, Entry: name, Types: entries[0].StandIns()}
	for i := range src.Types {
		p := entries[0].Signature.TypeParams().At(i)
		if value, ok := b.take(p.Obj().Name()); ok {
			if src.Types[i] = typeArgument(p, value); src.Types[i] == nil {
				return src, nil, fmt.Errorf("%s=%s: want a predeclared type that satisfies %s", p, value, p.Constraint())
			}
		}
	}
	return src, entries[0], nil
}

// bind fills in the scalars and the memories.
func (b *binder) bind(k *plan.Kernel, args *plan.Args) error {
	cells := args.Grid[0] * args.Grid[1] * args.Grid[2]
	for _, p := range b.params {
		if err := b.spellOutViews(p, args.Grid); err != nil {
			return err
		}
	}
	for i, m := range k.Mems {
		mem := plan.Mem{Addr: uint64(i+1) << 32, Len: 1, Alias: i}
		switch m.Kind {
		case opt.Destination:
			mem.Len = cells
		case opt.Slice:
			mem.Len = cells
			name := b.params[m.Param].nameAt(m.Offset)
			if text, ok := b.take(name); ok {
				var err error
				if mem.Len, err = strconv.ParseInt(text, 0, 64); err != nil || mem.Len < 0 || mem.Len > maxCount {
					return fmt.Errorf("%s=%s: want the slice's length", name, text)
				}
			}
		}
		args.Mems = append(args.Mems, mem)
	}
	args.Scalars = make([]uint64, len(k.Scalars))
	var missing []string
	for i, s := range k.Scalars {
		name := b.params[s.Param].nameAt(s.Offset)
		if text, ok := b.take(name); ok {
			bits, err := parseScalar(s.Type, text)
			if err != nil {
				return fmt.Errorf("%s=%s: want a value of type %s", name, text, s.Type)
			}
			args.Scalars[i] = uint64(ir.Canonical(s.Type.Unsigned(), bits))
		} else if !s.Type.IsFloat() && decides(k, args, i) {
			missing = append(missing, name+"=…")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.given)) {
		if !b.known[name] {
			return fmt.Errorf("%s has no argument %s; it has %v", k.Name, name, slices.Sorted(maps.Keys(b.known)))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the code for %s depends on arguments that were not given: %s", k.Name, strings.Join(missing, ","))
	}
	return nil
}

// decides reports whether the i'th scalar, which is zero, has a say in the plan.
func decides(k *plan.Kernel, args *plan.Args, i int) bool {
	other := *args
	other.Scalars = slices.Clone(args.Scalars)
	other.Scalars[i] = 1
	return !slices.Equal(k.AppendSignature(nil, args), k.AppendSignature(nil, &other))
}

func parseScalar(t *ir.Type, text string) (int64, error) {
	switch t.Kind {
	case ir.KindInt:
		return strconv.ParseInt(text, 0, t.Bits())
	case ir.KindUint:
		n, err := strconv.ParseUint(text, 0, t.Bits())
		return int64(n), err
	case ir.KindFloat:
		x, err := strconv.ParseFloat(text, t.Bits())
		return ir.FloatBits(t, x), err
	}
	truth, err := strconv.ParseBool(text)
	if truth {
		return 1, nil
	}
	return 0, err
}
