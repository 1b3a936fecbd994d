package emit_test

import (
	"testing"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// In these bodies, atomic #0 loads and atomic #3 adds.
func TestFencesAreOnlyWhereAThreadCanTell(t *testing.T) {
	const take, keep = "%1:i32 = atomic #3 %900 %903 %902 %901\n", "store %900 %1 %902 %1\n"
	for _, c := range []struct {
		name, body string
		fenced     bool
	}{
		{"a count", take, false},
		{"a ticket", take + keep, false},
		{"a ticket and a load", take + "%2:i32 = load %900 %1 %902\nstore %900 %901 %902 %2", true},
		{"a ticket and an atomic load of another place", take + "%2:i32 = atomic #0 %900 %1 %902\nstore %900 %901 %902 %2", true},
		{"an update of what was loaded", "%1:i32 = atomic #0 %900 %903 %902\n%2:i32 = atomic #3 %900 %903 %902 %1\nstore %900 %901 %902 %2", false},
	} {
		f := irtest.NewProgram(t, "", 64, "", c.body).Func
		if got := emit.OrdersGroups(emit.Fences(f, emit.Uses(f))); got != c.fenced {
			t.Errorf("%s: fenced is %v", c.name, got)
		}
	}
}

func TestBarriersOrderOnlyWhatWasTouched(t *testing.T) {
	const store = "store %900 %901 %902 %901\n"
	for body, want := range map[string]int{
		"barrier\n" + store:             0,
		"barrier\n" + store + "barrier": 1,
		"for ^0 #1 %903 %901 (%1:i32) {\nbarrier\n" + store + "continue ^0\n}": 1,
	} {
		got := 0
		for _, global := range emit.GlobalBarriers(irtest.NewProgram(t, "", 64, "", body).Func) {
			if global {
				got++
			}
		}
		if got != want {
			t.Errorf("%d barriers order global memory, want %d, in\n%s", got, want, body)
		}
	}
}
