package dynamic_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/savefile"
)

// A kernel that links to the same code has the same results and the same speed.
func TestSameCodeAsGenerated(t *testing.T) {
	var p dynamic.Program
	for _, path := range must(filepath.Glob("../bench/*_kernels.go")) {
		ok(t, p.Add(filepath.Base(path), string(must(os.ReadFile(path)))))
	}
	_, text, _ := strings.Cut(string(must(os.ReadFile("../bench/shoal_gen.go"))), "NewFile(`")
	text, _, _ = strings.Cut(text, "`")
	generated, compared := must(ir.Parse(text)), 0
	for _, d := range p.Decls() {
		if d.Kind != dynamic.KernelFunc {
			continue
		}
		k, err := p.Compile(d.Name)
		ok(t, err)
		module := must(ir.Parse(must(savefile.Decode(k.Save())).IR))
		ok(t, ir.VerifyUntrusted(module))
		linked := func(m *ir.Module) string {
			return must(plan.Link(plan.Source{Module: m, Entry: d.Name}, false)).IR().String()
		}
		if compared++; linked(module) != linked(generated) {
			t.Errorf("%s links to other code than shoal gen's", d.Name)
		}
	}
	if compared < 20 {
		t.Errorf("only %d kernels were compared", compared)
	}
}
