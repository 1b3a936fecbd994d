package semantics

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/internal/opt"
)

//shoal:kernel
func evaluate(_ shoal.Thread, f func(int) int, n []int) int { return f(n[0]) }

func open(t *testing.T, opts ...shoal.Option) *shoal.Device {
	dev, err := shoal.Open(opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { dev.Close() })
	return dev
}

// outcome returns f(n), or its fault.
func outcome(t *testing.T, dev *shoal.Device, f shoal.Func[func(int) int], n int) string {
	out := []int{0}
	err := dev.Run(t.Context(), shoal.Grid(1), evaluateCall(out, f, []int{n}))
	if fault, ok := errors.AsType[*shoal.Fault](err); ok {
		return fault.Msg
	} else if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(out[0])
}

func TestAgainstGo(t *testing.T) {
	plain, compiled := open(t, shoal.Use("go")), open(t, shoal.Use("interp"))
	for name, f := range map[string]shoal.Func[func(int) int]{
		"switches":             switchesFunc,
		"longSwitch":           longSwitchFunc,
		"labels":               labelsFunc,
		"loopVariables":        loopVariablesFunc,
		"rangeFuncs":           rangeFuncsFunc,
		"deafIterator":         deafIteratorFunc,
		"callsComeFirst":       callsComeFirstFunc,
		"logicalsAreCalls":     logicalsAreCallsFunc,
		"sliceBounds":          sliceBoundsFunc,
		"tuples":               tuplesFunc,
		"rightSideFaultsFirst": rightSideFaultsFirstFunc,
		"rangeCopiesArrays":    rangeCopiesArraysFunc,
		"namedResults":         namedResultsFunc,
		"methods":              methodsFunc,
		"generics":             genericsFunc,
		"assertions":           assertionsFunc,
		"packageVariables":     packageVariablesFunc,
		"constantStrings":      constantStringsFunc,
		"equality":             equalityFunc,
		"builtins":             builtinsFunc,
		"constants":            constantsFunc,
		"otherPackages":        otherPackagesFunc,
		"powersOfInfinity":     powersOfInfinityFunc,
		"lateIterator":         lateIteratorFunc,
		"library":              libraryFunc,
	} {
		t.Run(name, func(t *testing.T) {
			for n := range 8 {
				if got, want := outcome(t, compiled, f, n), outcome(t, plain, f, n); got != want {
					t.Errorf("at %d: got %s, want %s", n, got, want)
				}
			}
		})
	}
}

func square(a float32) float32 { return a * a }

// fusion gives a*a + c, which is zero unless it is fused, in each of its spellings.
//
//shoal:kernel
func fusion(_ shoal.Thread, a, c float32) [10]float32 {
	added, taken, product := c, -c, a*a
	added += a * a
	taken -= a * a
	return [...]float32{
		a*a + c, c + (a * a), a*a - -c, added, taken, a*a + c*1,
		float32(a*a) + c, product + c, square(a) + c, c*1 + a*a,
	}
}

func TestFusion(t *testing.T) {
	for want, dev := range map[string]*shoal.Device{
		"1111110000": open(t, shoal.Use("interp")),
		"0000000000": open(t, shoal.Use("interp"), shoal.Exact()),
	} {
		out := make([][10]float32, 1)
		if err := dev.Run(t.Context(), shoal.Grid(1), fusionCall(out, 1+0x1p-12, -(1+0x1p-11))); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, x := range out[0] {
			fmt.Fprint(&got, math.Abs(float64(x))*0x1p24)
		}
		if got.String() != want {
			t.Errorf("fused: got %s, want %s", &got, want)
		}
	}
}

func init() { opt.Verifying = true }
