// Package golist finds packages with the go command. It stands apart from package
// load so that programs which compile kernels at run time do not link it.
package golist

import (
	"errors"
	"os"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
	"golang.org/x/tools/go/packages"
)

// A Config says how to find packages.
type Config struct {
	Dir   string   // where patterns are resolved; "" is the current directory
	Env   []string // added to the go command's environment
	Tags  string   // build tags, separated by commas
	Tests bool     // list packages' tests too

	// Skip reports whether a file with this content is to be left out.
	Skip func(src []byte) bool
}

// List returns the program whose roots are the packages that match patterns.
func List(cfg Config, patterns ...string) (*load.Program, error) {
	listed, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps |
			packages.NeedModule | packages.NeedForTest,
		Dir:        cfg.Dir,
		Env:        append(os.Environ(), cfg.Env...),
		BuildFlags: tagFlags(cfg.Tags),
		Tests:      cfg.Tests,
	}, patterns...)
	if err != nil {
		if _, said, ok := strings.Cut(err.Error(), "stderr: "); ok {
			err = errors.New(strings.TrimSpace(said))
		}
		return nil, err
	}
	prog, known := load.NewProgram(cfg.Skip), converted{}
	var problems []error
	for _, l := range listed {
		switch pkg := known.convert(l); {
		case l.PkgPath == "command-line-arguments":
			return nil, errors.New("name a package, and not its files")
		case pkg.Problem != nil:
			problems = append(problems, pkg.Problem)
		case l.Name != "main" || !strings.HasSuffix(l.ID, ".test"): // not a test's own main package
			prog.Roots = append(prog.Roots, pkg)
		}
	}
	return prog, errors.Join(problems...)
}

func tagFlags(tags string) []string {
	if tags == "" {
		return nil
	}
	return []string{"-tags=" + tags}
}

type converted map[*packages.Package]*load.Package

func (known converted) convert(l *packages.Package) *load.Package {
	if pkg := known[l]; pkg != nil {
		return pkg
	}
	pkg := &load.Package{Path: l.PkgPath, Name: l.Name, Dir: l.Dir, ForTest: l.ForTest != "", GoFiles: l.GoFiles,
		Imports: map[string]*load.Package{}}
	if l.Module != nil {
		pkg.Module = l.Module.Path
		if l.Module.GoVersion != "" {
			pkg.GoVersion = "go" + l.Module.GoVersion
		}
	}
	// Lesser errors are ignored, since an old generated file may be their cause.
	if len(l.GoFiles)+len(l.IgnoredFiles) == 0 && len(l.Errors) > 0 {
		pkg.Problem = errors.New(l.Errors[0].Msg)
	}
	known[l] = pkg
	for path, imported := range l.Imports {
		pkg.Imports[path] = known.convert(imported)
	}
	return pkg
}
