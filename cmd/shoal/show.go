package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/inspect"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

var showCommand = &command{
	name:    "show",
	usage:   "[-grid size] [-args list] [-only parts] [flags] [package] kernel",
	summary: "print what a kernel compiles to for one launch",
	help: `
Show compiles a kernel of the named package, or of the current one, as a launch
on a large GPU would. It needs no device and no generated file. It prints:

	source    the IR that shoal gen stores
	kernel    the IR once it is inlined and optimised for any launch
	variant   the IR that each hardware thread runs in this launch
	ptx       the same as PTX, for cuda
	opencl    or as OpenCL C, for opencl
	wgsl      or as WGSL, for webgpu
	plan      the variants that the tuner would try, the likeliest first
	checks    the safety checks that no proof removed, with their places

-only may name one of the three languages, and the other parts are then for that
back end too.

The code depends on the grid and on the arguments. -args gives a number's value,
a slice's length, a view's size and strides, a type parameter's type or a
//shoal:func for a func parameter, as in

	-args n=1024,a=1048576,v=640x480,w=640x480/480x1,cfg.Steps=8,T=float32,op=add

A slice or a view that is left out has one element for each cell. A number may be
left out if the code does not depend on it.`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer) error {
		var s show
		flags.StringVar(&s.Grid, "grid", "1048576", "the grid's `size`, as in 1920x1080")
		flags.StringVar(&s.Args, "args", "", "a comma-separated `list` of name=value")
		flags.BoolVar(&s.Exact, "exact", false, "compile as for a device opened with shoal.Exact")
		flags.StringVar(&s.only, "only", "source,kernel,variant,ptx,plan,checks", "the `parts` to print")
		flags.IntVar(&s.variant, "variant", 0, "the variant's `number` in the plan")
		flags.IntVar(&s.Language.SM, "sm", 90, "the compute `capability` for PTX, as 10×major + minor")
		s.tags = tagsFlag(flags)
		return s.run
	},
}

var showParts = []string{"source", "kernel", "variant", ir.PTX, ir.OpenCL, ir.WGSL, "plan", "checks"}

type show struct {
	inspect.Request
	only    string
	tags    *string
	variant int
}

func (s *show) run(args []string, stdout io.Writer) error {
	if len(args) != 1 && len(args) != 2 {
		return errUsage
	}
	parts := strings.Split(s.only, ",")
	for _, part := range parts {
		if !slices.Contains(showParts, part) {
			return fmt.Errorf("there is no part %q; choose from %s", part, strings.Join(showParts, ","))
		}
		if slices.Contains(ir.Languages, part) {
			if s.Language.Name = cmp.Or(s.Language.Name, part); s.Language.Name != part {
				return fmt.Errorf("-only names both %s and %s: show one language at a time", s.Language.Name, part)
			}
		}
	}
	if s.Language.Name = cmp.Or(s.Language.Name, ir.PTX); s.Language.SM < ptx.OldestSM {
		return fmt.Errorf("-sm %d: want %d or more", s.Language.SM, ptx.OldestSM)
	}
	pkgs, err := gen.Load(gen.Options{Tags: *s.tags}, args[:len(args)-1]...)
	if err != nil {
		return err
	}
	s.Kernel = args[len(args)-1]
	launch, err := inspect.New(pkgs, s.Request)
	if err != nil {
		return shorten(err)
	}
	p, err := plan.NewPlanner(launch.Kernel, s.Target()).Plan(launch.Args)
	if err != nil {
		return err
	}
	if s.variant < 0 || s.variant >= len(p.Candidates) {
		return fmt.Errorf("-variant %d: this launch has the variants 0 to %d", s.variant, len(p.Candidates)-1)
	}
	v, err := p.Candidates[s.variant].Compile()
	if err != nil {
		return err
	}
	code, err := s.Print(v)
	if err != nil {
		return err
	}
	texts := map[string]string{
		"source":        ir.Print(launch.Source),
		"kernel":        launch.Kernel.IR().String(),
		"variant":       v.Func.String(),
		s.Language.Name: code,
		"plan":          listCandidates(p, s.variant),
		"checks":        listChecks(v),
	}
	if len(parts) == 1 { // bare, for another tool to read
		_, err = io.WriteString(stdout, texts[parts[0]])
		return err
	}
	for _, part := range parts {
		if _, err := fmt.Fprintf(stdout, "== %s\n%s\n", part, texts[part]); err != nil {
			return err
		}
	}
	return nil
}

func listCandidates(p *plan.Plan, shown int) string {
	var text strings.Builder
	for i, c := range p.Candidates {
		mark := " "
		if i == shown {
			mark = "*"
		}
		fmt.Fprintf(&text, "%s %d: %s\n", mark, i, c)
	}
	return text.String()
}

func listChecks(v *plan.Variant) string {
	var lines []string
	for _, site := range v.Checks() {
		if line := fmt.Sprintf("%s: %s\n", site.Pos, site); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return "none: all are proved for this launch\n"
	}
	return strings.Join(lines, "")
}
