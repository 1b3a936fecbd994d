package docs

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/front"
)

func TestPublicPackagesAreDocumented(t *testing.T) {
	for _, dir := range append(public, "shoalvet") {
		names, err := filepath.Glob(filepath.Join("..", dir, "*.go"))
		check(t, err)
		fset := token.NewFileSet()
		var files []*ast.File
		for _, name := range names {
			file, err := parser.ParseFile(fset, name, nil, parser.ParseComments)
			check(t, err)
			files = append(files, file)
		}
		runnable := false
		for _, example := range doc.Examples(files...) {
			runnable = runnable || example.Output != ""
		}
		if !runnable {
			t.Errorf("%s has no example with an output", dir)
		}
		pkg, err := doc.NewFromFiles(fset, files, front.ShoalPath+"/"+dir)
		check(t, err)
		need := func(name, text string) {
			if strings.TrimSpace(text) == "" {
				t.Errorf("%s: %s has no doc comment", dir, name)
			}
		}
		need("the package", pkg.Doc)
		funcs, values := pkg.Funcs, append(pkg.Consts, pkg.Vars...)
		for _, typ := range pkg.Types {
			need(typ.Name, typ.Doc)
			funcs, values = append(append(funcs, typ.Funcs...), typ.Methods...), append(append(values, typ.Consts...), typ.Vars...)
		}
		for _, f := range funcs {
			if f.Name != "String" && f.Name != "Error" {
				need(f.Recv+" "+f.Name, f.Doc)
			}
		}
		for _, v := range values {
			for _, spec := range v.Decl.Specs {
				spec := spec.(*ast.ValueSpec)
				need(spec.Names[0].Name, v.Doc+spec.Doc.Text()+spec.Comment.Text())
			}
		}
	}
}
