package front

import (
	"errors"
	"go/ast"
	"testing"

	"github.com/shoal/shoal/internal/front/golist"
	"github.com/shoal/shoal/internal/ir"
)

// The standard library is a large body of Go that nobody wrote with Shoal in
// mind. Each function must be refused, or give IR that survives its text form.
func TestStandardLibrary(t *testing.T) {
	patterns := []string{"slices", "sort", "cmp", "unicode/utf8", "encoding/binary", "image/color", "math/rand/v2", "sync/atomic"}
	prog, err := golist.List(golist.Config{}, patterns...)
	if err != nil {
		t.Fatal(err)
	}
	var marks []*Mark
	for _, pkg := range prog.Roots {
		for _, d := range prog.Decls(pkg) {
			if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.IsExported() {
				marks = append(marks, &Mark{Decl: d})
			}
		}
	}
	session, err := NewSession(prog, marks)
	if err != nil {
		t.Fatal(err)
	}
	compiled := 0
	for _, m := range marks {
		module, _, err := session.Compile([]*Mark{m})
		if err == nil {
			compiled++
			_, err = ir.Parse(ir.Print(module))
		}
		if err != nil && !errors.As(err, new(Refusals)) {
			t.Errorf("%s: %v", m.Decl.FullName(), err)
		}
	}
	if compiled < len(marks)/3 {
		t.Errorf("only %d of %d functions compiled", compiled, len(marks))
	}
}
