package wgsl

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// What the shaders compute is tested on devices, by package emit and the conformance suite.

func TestFoldCoversTheGrid(t *testing.T) {
	for _, n := range []uint32{1, maxGroups, maxGroups + 1, 3*maxGroups + 1, 1 << 30, math.MaxInt32} {
		d, ok := Fold([2]uint32{n, 3})
		if spare := int64(d[0])*int64(d[1]) - int64(n); !ok || max(d[0], d[1]) > maxGroups || d[2] != 3 || spare < 0 || spare >= int64(d[1]) {
			t.Errorf("%d groups fold to %v, %v", n, d, ok)
		}
	}
}

// Agreeing is itself a barrier, so it must be done wherever a barrier depends on
// memory, and nowhere that lanes may really part.
func TestLanesAgreeOnlyBeforeBarriers(t *testing.T) {
	const loaded, given = "%1:bool = load %900 %903 %902\n", "%1:bool = param #8\n"
	const leave = "if ^1 %1 {\nexit ^0\n} {\nexit ^1\n}\n"
	for _, c := range []struct {
		name, body string
		agrees     int
	}{
		{"around one", loaded + "if ^0 %1 {\nbarrier\nexit ^0\n} {\nexit ^0\n}", 1},
		{"on a parameter", given + "if ^0 %1 {\nbarrier\nexit ^0\n} {\nexit ^0\n}", 0},
		{"skipping one", loaded + "block ^0 {\n" + leave + "barrier\nexit ^0\n}", 1},
		{"after the last", loaded + "block ^0 {\nbarrier\n" + leave + "exit ^0\n}\nbarrier", 0},
		{"skipping the next turn's", loaded + "loop ^0 {\nbarrier\n" + leave + "continue ^0\n}", 1},
	} {
		text, _, err := New(irtest.NewProgram(t, "", 64, "", c.body).Func, Options{GroupSize: 64}).Emit([]int{0})
		_, body, _ := strings.Cut(text, "fn main")
		if n := strings.Count(body, "agreed("); err != nil || n != c.agrees {
			t.Errorf("a branch %s: lanes agree %d times, want %d; %v\n%s", c.name, n, c.agrees, err, text)
		}
	}
}

func TestOnlyComputedFloatsGetTheAdaptersMin(t *testing.T) {
	constant := func(x float64) string { return fmt.Sprint("const #", ir.FloatBits(ir.F32, x)) }
	const load, sum = "load %900 %903 %902", "add %4 %4"
	for _, c := range []struct {
		first, each   string
		exact, strict bool
	}{
		{constant(math.Inf(1)), sum, false, false},
		{constant(math.Inf(1)), sum, true, true},
		{constant(math.Inf(1)), "abs %4", false, true},
		{constant(math.NaN()), sum, false, true},
		{constant(0), sum, false, true},
		{constant(0x1p-140), sum, false, true},
		{load, sum, false, true},
	} {
		f := irtest.NewProgram(t, "", 64, "", "%1:f32 = "+c.first+`
			%7:f32 = for ^0 #1 %903 %901 %1 (%2:i32 %3:f32) {
				%4:f32 = load %900 %2 %902
				%5:f32 = `+c.each+`
				%6:f32 = min %3 %5
				continue ^0 %6
			}
			store %900 %901 %902 %7`).Func
		if text, _, err := New(f, Options{GroupSize: 64, Exact: c.exact}).Emit([]int{0}); err != nil || strings.Contains(text, "minFloat") != c.strict {
			t.Errorf("%+v: %v\n%s", c, err, text)
		}
	}
}
