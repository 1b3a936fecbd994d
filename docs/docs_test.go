// Package docs tests the Go code and the links in README.md and in this folder.
//
// A page's ```go blocks form one package, which goes through shoal gen and the type
// checker. A block holds a whole file, or declarations and statements with no imports.
// Statements see ctx, dev, err and the variables of earlier blocks, and may return an
// error. What else a page uses without showing is in testdata, in a file named after
// it. A block that starts with ```go js is checked for the browser.
package docs

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
	"golang.org/x/tools/go/packages"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

func pages(t *testing.T) []string {
	here, err := os.Getwd()
	check(t, err)
	var all []string
	for _, pattern := range []string{"*.md", "../README.md"} {
		found, err := filepath.Glob(pattern)
		check(t, err)
		for _, name := range found {
			all = append(all, filepath.Join(here, name))
		}
	}
	return all
}

var public = strings.Fields(". algo dynamic dynamic/saved gfx half math32 native rand shoaltest")

// importable are the packages that a block may use by name.
var importable = func() []string {
	paths := strings.Fields(`bytes context encoding/binary errors fmt image image/color image/draw image/png io log log/slog
		math math/bits math/cmplx os runtime runtime/trace slices strings sync sync/atomic syscall/js testing time unsafe`)
	for _, name := range public {
		paths = append(paths, path.Join(front.ShoalPath, name))
	}
	return paths
}()

func fileOf(code string, addImports bool) string {
	text := "package page\n"
	file, _ := parser.ParseFile(token.NewFileSet(), "", text+code, 0) // the type checker reports any error
	for _, p := range importable {
		imported := slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
			return path.Base(strings.Trim(spec.Path.Value, `"`)) == path.Base(p)
		})
		if addImports && !imported && slices.ContainsFunc(file.Unresolved, func(id *ast.Ident) bool { return id.Name == path.Base(p) }) {
			text += fmt.Sprintf("import %q\n", p)
		}
	}
	return text + code
}

// writePackage writes a file for each block's declarations, and nests all the
// statements in one function for each platform.
func writePackage(t *testing.T, dir string, blocks []block) {
	check(t, os.MkdirAll(dir, 0o777))
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	bodies := map[string]string{".go": ""}
	for i, b := range blocks {
		suffix := ".go"
		if b.js {
			suffix = "_js.go"
		}
		write(fmt.Sprint("block", i, suffix), fileOf(b.at(b.declarations), !b.whole))
		bodies[suffix] += "\n_ = func() (_ error) {\n" + b.at(b.statements) + "\x00"
	}
	for suffix, body := range bodies {
		ends := strings.Repeat("\nreturn }", strings.Count(body, "\x00"))
		write("statements"+suffix, fileOf("func _(ctx context.Context, dev *shoal.Device, err error) {"+strings.ReplaceAll(body, "\x00", "")+ends+"\n}\n", true))
	}
}

func TestCodeCompiles(t *testing.T) {
	root, err := filepath.Abs("..")
	check(t, err)
	module, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	goMod := strings.Replace(read(t, "../go.mod"), front.ShoalPath, "example.com/docs", 1) +
		"require " + front.ShoalPath + " v0.0.0\nreplace " + front.ShoalPath + " => " + strconv.Quote(root) + "\n"
	check(t, errors.Join(os.WriteFile(filepath.Join(module, "go.mod"), []byte(goMod), 0o666),
		os.WriteFile(filepath.Join(module, "go.sum"), []byte(read(t, "../go.sum")), 0o666)))

	patterns := map[bool][]string{}
	for _, page := range pages(t) {
		name := strings.ToLower(strings.TrimSuffix(filepath.Base(page), ".md"))
		// The language's manual shows what is refused, and the generator's tests hold it to that.
		// The page on testing shows a part of the conformance suite, which nothing can import.
		blocks := blocksOf(page, read(t, page))
		if name == "language" || name == "testing" || len(blocks) == 0 {
			continue
		}
		for _, suffix := range []string{".go", "_js.go"} {
			unshown := filepath.Join(root, "docs", "testdata", name+suffix)
			if _, err := os.Stat(unshown); err == nil {
				b := newBlock(unshown, 1, read(t, unshown), suffix == "_js.go")
				b.whole = false // its imports are left out too
				blocks = slices.Insert(blocks, 0, b)
			}
		}
		for i, blocks := range packagesOf(blocks) {
			dir := fmt.Sprint("./", name, i)
			writePackage(t, filepath.Join(module, dir), blocks)
			patterns[false] = append(patterns[false], dir)
			if slices.ContainsFunc(blocks, func(b block) bool { return b.js }) {
				patterns[true] = append(patterns[true], dir)
			}
		}
	}
	changes, err := gen.Changes(gen.Options{Dir: module}, "./...")
	for _, change := range changes {
		err = errors.Join(err, change.Apply())
	}
	check(t, err)
	typeCheck(t, module, nil, patterns[false])
	typeCheck(t, module, []string{"GOOS=js", "GOARCH=wasm"}, patterns[true])
}

func typeCheck(t *testing.T, module string, env, patterns []string) {
	if len(patterns) == 0 {
		t.Fatalf("no block was found for %v", env)
	}
	pkgs, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax, Dir: module, Env: slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"}),
		// Signatures are enough of other packages, and take a fraction of the time.
		ParseFile: func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
			file, err := parser.ParseFile(fset, name, src, parser.SkipObjectResolution)
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && !strings.HasPrefix(name, module) {
					fn.Body = nil
				}
			}
			return file, err
		},
	}, patterns...)
	check(t, err)
	for _, pkg := range pkgs {
		for _, e := range pkg.Errors {
			// A later block, or the reader, would use the variable.
			if !strings.HasPrefix(e.Msg, "declared and not used") {
				t.Error(e)
			}
		}
	}
}
