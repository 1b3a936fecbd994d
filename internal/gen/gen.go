// Package gen works out the files that shoal gen writes.
package gen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"go/build/constraint"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/golist"
	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/stale"
)

const (
	header = stale.Header
	stem   = "shoal_gen"
)

// Options say how to find packages.
type Options struct {
	Dir  string // where patterns are resolved; "" is the current directory
	Tags string // build tags, separated by commas
}

// A Change is a generated file that is not as it should be.
type Change struct {
	Path    string
	Content []byte // nil if the file is to be removed
}

// An output is one generated file. A package has one for its plain files, one for
// its tests, and one for each file with build constraints, which it shares.
type output struct {
	path  string
	pkg   *load.Package
	build string // its //go:build line, if any
	marks []*front.Mark
}

// Packages are those that match some patterns, ready to compile.
type Packages struct {
	Session *front.Session
	Marks   []*front.Mark

	prog     *load.Program
	outputs  []*output
	refusals front.Refusals // of directives
}

// Load finds the marked functions of the packages that match patterns.
func Load(opts Options, patterns ...string) (*Packages, error) {
	prog, err := golist.List(golist.Config{Dir: opts.Dir, Tags: opts.Tags, Tests: true, Skip: isGenerated}, patterns...)
	if err != nil {
		return nil, err
	}
	if len(prog.Roots) == 0 {
		return nil, fmt.Errorf("%s matches no packages", strings.Join(patterns, " "))
	}
	p := &Packages{prog: prog}
	p.outputs, p.refusals = findOutputs(prog)
	for _, out := range p.outputs {
		p.Marks = append(p.Marks, out.marks...)
	}
	p.Session, err = front.NewSession(prog, p.Marks)
	return p, err
}

// Changes compiles the kernels of the packages that match patterns, and returns
// what must change on disk. If the error wraps front.Refusals, that is all of them.
func Changes(opts Options, patterns ...string) ([]Change, error) {
	p, err := Load(opts, patterns...)
	if err != nil {
		return nil, err
	}
	return p.Changes()
}

// Changes is the function of that name, for packages that are loaded.
func (p *Packages) Changes() (_ []Change, err error) {
	prog, session, outputs, refusals := p.prog, p.Session, p.outputs, p.refusals
	want := map[string][]byte{}
	for _, out := range outputs {
		var more front.Refusals
		if want[out.path], err = generate(prog, session, out); errors.As(err, &more) {
			refusals = append(refusals, more...)
		} else if err != nil {
			return nil, err
		}
	}
	if len(refusals) > 0 {
		return nil, refusals.Sorted()
	}
	// Only files of this build are dropped: the others belong to other builds.
	for _, pkg := range prog.Roots {
		for _, path := range pkg.GoFiles {
			if want[path] == nil && strings.HasPrefix(filepath.Base(path), stem) && prog.Read(path) == nil {
				want[path] = nil
			}
		}
	}
	return differences(want)
}

func isGenerated(src []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(src, []byte("\uFEFF")), []byte(header))
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func findOutputs(prog *load.Program) (outputs []*output, refusals front.Refusals) {
	// A package's own tests come before its external ones, and choose names first.
	roots := slices.SortedStableFunc(slices.Values(prog.Roots), func(a, b *load.Package) int { return cmp.Compare(a.Path, b.Path) })
	for _, pkg := range roots {
		marks, more := front.Marks(prog, pkg, func(path string) bool { return isTest(path) == pkg.ForTest })
		refusals = append(refusals, more...)
		for _, m := range marks {
			name, line := outputName(m.Decl.File)
			find := func(name string) int {
				return slices.IndexFunc(outputs, func(out *output) bool { return out.path == filepath.Join(pkg.Dir, name) })
			}
			if i := find(name); i >= 0 && outputs[i].pkg != pkg {
				name = stem + "_external" + strings.TrimPrefix(name, stem)
			}
			if find(name) < 0 {
				outputs = append(outputs, &output{path: filepath.Join(pkg.Dir, name), pkg: pkg, build: line})
			}
			out := outputs[find(name)]
			out.marks = append(out.marks, m)
		}
	}
	return outputs, refusals
}

// outputName returns the generated file for file's kernels, and its //go:build line.
func outputName(file *load.File) (name, buildLine string) {
	for _, group := range file.Syntax.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Syntax.Package && constraint.IsGoBuild(c.Text) {
				buildLine = strings.TrimSpace(c.Text)
			}
		}
	}
	// A name has no suffix such as _linux if it suits a system that does not exist.
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	base := filepath.Base(file.Path)
	switch anywhere, _ := nowhere.MatchFile("", base); {
	case !anywhere || buildLine != "":
		// The hyphen keeps a file called linux.go from gaining a suffix.
		return stem + "-" + base, buildLine
	case isTest(base):
		return stem + "_test.go", ""
	}
	return stem + ".go", ""
}

// differences compares the wanted files with those on disk, whose line ends
// version control may have changed.
func differences(want map[string][]byte) ([]Change, error) {
	var changes []Change
	for path, content := range want {
		old, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !isGenerated(old) && len(old) > 0:
			return nil, fmt.Errorf("%s was not written by shoal gen, and is in the way; rename it", path)
		case bytes.Equal(bytes.ReplaceAll(bytes.TrimPrefix(old, []byte("\uFEFF")), []byte("\r\n"), []byte("\n")), content):
			continue
		}
		changes = append(changes, Change{path, content})
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

// Apply makes the change. A build running meanwhile sees the old file or the new.
func (c Change) Apply() error {
	if c.Content == nil {
		return os.Remove(c.Path)
	}
	temp := filepath.Join(filepath.Dir(c.Path), fmt.Sprintf(".%s.%d", filepath.Base(c.Path), os.Getpid()))
	err := os.WriteFile(temp, c.Content, 0o666)
	if err == nil {
		err = os.Rename(temp, c.Path)
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}
