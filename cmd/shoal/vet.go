package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/vet"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"
)

var vetCommand = &command{
	name:    "vet",
	usage:   "[-json] [-tags list] [packages]",
	summary: "report likely mistakes in kernels and launches",
	help: `
Vet examines the named packages, or the current one, with their tests. It changes
nothing, and exits with status 1 if it reports anything:

	refused   Go in a kernel that no device can run
	stale     a generated file that is missing or out of date
	race      an element that several threads update without an atomic
	unused    a call that cannot run, or a launch's error that is dropped

The same checks are shoalvet.Analyzer, and go vet can run them:

	go vet -vettool="$(go tool -n shoal)" ./...`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer) error {
		asJSON := flags.Bool("json", false, "print a JSON list of File, Line, Column, Category and Message, and exit with status 0")
		tags := tagsFlag(flags)
		return func(patterns []string, stdout io.Writer) error {
			found, err := vetGenerated(*tags, patterns)
			if err != nil {
				return err
			}
			// A package with a stale file need not compile.
			more, err := vetSources(*tags, patterns, len(found) == 0)
			if err != nil {
				return err
			}
			if found = append(found, more...); *asJSON {
				return printJSON(stdout, append([]finding{}, found...))
			}
			for _, f := range found {
				err = errors.Join(err, f)
			}
			return err
		}
	},
}

type finding struct {
	File              string
	Line, Column      int
	Category, Message string
}

func (f finding) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", shortPath(f.File), f.Line, f.Column, f.Message)
}

func vetGenerated(tags string, patterns []string) (found []finding, err error) {
	changes, err := gen.Changes(gen.Options{Tags: tags}, patterns...)
	for _, change := range changes {
		found = append(found, finding{change.Path, 1, 1, "stale", "the file is missing or out of date; run go generate"})
	}
	refusals, refused := errors.AsType[front.Refusals](err)
	if !refused {
		return found, err
	}
	for _, r := range refusals {
		f := finding{File: r.Pos.Filename, Line: r.Pos.Line, Column: r.Pos.Column, Category: "refused"}
		r = shortRefusal(r)
		f.Message = strings.TrimPrefix(r.String(), r.Pos.String()+": ")
		found = append(found, f)
	}
	return found, nil
}

func vetSources(tags string, patterns []string, mustCompile bool) (found []finding, err error) {
	var flags []string
	if tags != "" { // or else GOFLAGS has its say
		flags = []string{"-tags=" + tags}
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Tests: true, BuildFlags: flags}, patterns...)
	if err != nil {
		return nil, err
	}
	for _, pkg := range pkgs {
		if mustCompile && len(pkg.Errors) > 0 {
			return nil, errors.New(strings.TrimPrefix(pkg.Errors[0].Error(), "-: "))
		}
		vet.Check(pkg.Syntax, pkg.TypesInfo, func(d analysis.Diagnostic) {
			p := pkg.Fset.Position(d.Pos)
			found = append(found, finding{p.Filename, p.Line, p.Column, d.Category, d.Message})
		})
	}
	// A package is loaded again with its tests.
	slices.SortFunc(found, func(a, b finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column) })
	return slices.Compact(found), nil
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(v)
}
