package emit_test

import (
	"testing"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir/irtest"
)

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
