// Package shoalvet is "shoal vet" as an analyser, for go vet, linters and editors.
//
// It reports Go that no device can run, generated files that are out of date,
// elements that threads update together without an atomic, calls that are never
// launched, and errors of launches that are dropped.
//
// To follow a kernel into other packages it runs the go command and reads their
// files from disk. Build tags reach it through GOFLAGS.
package shoalvet

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/vet"
	"golang.org/x/tools/go/analysis"
)

// Analyzer checks kernels, and the code that launches them.
var Analyzer = &analysis.Analyzer{
	Name:             "shoal",
	Doc:              "check Shoal kernels, their generated files and their launches",
	URL:              "https://pkg.go.dev/github.com/shoal/shoal/shoalvet",
	Run:              run,
	RunDespiteErrors: true, // the cause may be a generated file
}

func run(pass *analysis.Pass) (any, error) {
	vet.Check(pass.Files, pass.TypesInfo, pass.Report)

	// Problems with no place of their own go to the first directive of their kind of file.
	directives, files := map[bool]token.Pos{}, map[string]*token.File{}
	dir := ""
	for _, file := range pass.Files {
		// The two names differ if cgo has rewritten the file.
		name, parsed := pass.Fset.Position(file.Package).Filename, pass.Fset.File(file.Package)
		files[name] = parsed
		if pos := firstDirective(file); pos.IsValid() {
			// An editor's unsaved file is not what the generator would read.
			if info, err := os.Stat(parsed.Name()); err != nil || info.Size() != int64(parsed.Size()) {
				return nil, nil
			}
			if dir = filepath.Dir(name); !directives[isTest(name)].IsValid() {
				directives[isTest(name)] = pos
			}
		}
	}
	if dir == "" {
		return nil, nil
	}
	changes, err := gen.Changes(gen.Options{Dir: dir}, ".")
	for _, change := range changes {
		if pos := directives[isTest(change.Path)]; pos.IsValid() {
			pass.Report(analysis.Diagnostic{Pos: pos, Category: "stale", Message: filepath.Base(change.Path) + " is out of date; run go generate"})
		}
	}
	refusals, refused := errors.AsType[front.Refusals](err)
	if !refused {
		return nil, err
	}
	for _, r := range refusals {
		pos, msg := posOf(files, r.Pos), r.Msg
		// One in another package is reported at the call that leads there.
		for i := 0; !pos.IsValid() && i < len(r.Calls); i++ {
			pos, msg = posOf(files, r.Calls[i].Pos), fmt.Sprintf("at %s, %s", r.Pos, r.Msg)
		}
		if !pos.IsValid() && filepath.Dir(r.Pos.Filename) != dir {
			pos, msg = max(directives[false], directives[true]), fmt.Sprintf("at %s, %s", r.Pos, r.Msg)
		}
		if pos.IsValid() {
			pass.Report(analysis.Diagnostic{Pos: pos, Category: "refused", Message: msg})
		}
	}
	return nil, nil
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func firstDirective(file *ast.File) token.Pos {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if strings.HasPrefix(c.Text, "//shoal:") || strings.HasPrefix(c.Text, "// shoal:") {
				return c.Pos()
			}
		}
	}
	return token.NoPos
}

// posOf returns p's place in one of files, if it has one.
func posOf(files map[string]*token.File, p token.Position) token.Pos {
	file := files[p.Filename]
	for line := 1; file != nil && line <= file.LineCount(); line++ {
		if start := file.LineStart(line); file.Position(start).Line == p.Line && file.Position(start).Filename == p.Filename {
			return file.Pos(min(file.Offset(start)+max(p.Column-1, 0), file.Size()))
		}
	}
	return token.NoPos
}
