package ptx_test

import (
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/emit/ptx/ptxtest"
	"github.com/shoal/shoal/internal/gen"
)

// BMOV moves the record of where a warp gathers out of its register. On an H100, code that
// did that gave wrong results.
func TestDeepNestsSpillNoGatherings(t *testing.T) {
	t.Parallel()
	pkgs, err := gen.Load(gen.Options{}, "./testdata/nests")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range pkgs.Marks {
		code := ptxtest.MachineCode(t, moduleOf(t, pkgs, m.Name(), "1000000"), 90)
		if !strings.Contains(code, "BSSY") || strings.Contains(code, "BMOV") {
			t.Errorf("%s has %d BSSY and %d BMOV, want some and none", m.Name(), strings.Count(code, "BSSY"), strings.Count(code, "BMOV"))
		}
	}
}
