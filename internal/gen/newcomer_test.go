package gen

import (
	"strings"
	"testing"
)

func TestAdviceForNewcomers(t *testing.T) {
	kernels := [][2]string{
		{"func a(t shoal.Thread, x *shoal.Buffer[float32]) {}", "take a []float32, for which callers can pass a buffer"},
		{"func b(t shoal.Thread, x *shoal.View3D[int]) {}", "take the view by value"},
		{"func c(t shoal.Thread, x [][]int) {}", "take a shoal.View2D"},
		{"func d(t shoal.Thread, x string) {}", "take a []byte"},
		{"func e(t shoal.Thread) float32 { return rand.Float32() }", "shoal/rand"},
		{"func f(t shoal.Thread, x []int) { shoal.NewView2D[int](x, 1, 1) }", "make the view on the host"},
		{"func g(t shoal.Thread, x []int) { algo.Sort(nil, nil, x) }", "algo.Sort, which launches kernels"},
	}
	text := "package m\nimport \"math/rand/v2\"\nimport \"github.com/shoal/shoal/algo\"\n"
	for _, k := range kernels {
		text += "//shoal:kernel\n" + k[0] + "\n"
	}
	refusals := newModule(t, map[string]string{"k.go": text}).refusals()
	for i, k := range kernels {
		if len(refusals) != len(kernels) || !strings.Contains(refusals[i].Msg, k[1]) {
			t.Fatalf("%s: want %q in\n%v", k[0], k[1], refusals)
		}
	}
}

func TestElementTypesThatCannotBeNamed(t *testing.T) {
	m := newModule(t, map[string]string{
		"lib/internal/deep/deep.go": "package deep\ntype Cell struct{ N int32 }",
		"lib/lib.go": `package lib
import "example.com/m/lib/internal/deep"
type cell struct{ N int32 }
type Pair[T any] [2]T
type (
	Private []cell
	Aliased = []Pair[cell]
	Deep []deep.Cell
	Fields []struct{ n int32 }
	Open []Pair[int32]
	Op func(cell)
)`,
		"k.go": `package m
import "example.com/m/lib"
//shoal:kernel
func k(t shoal.Thread, a lib.Private, b lib.Aliased, c lib.Deep, d lib.Fields, e lib.Open) { a[0].N = b[0][1].N + c[0].N }
//shoal:kernel
func withOp(t shoal.Thread, op lib.Op) {}
var _ = kCall(nil, nil, nil, nil, new(shoal.Buffer[lib.Pair[int32]]))`,
	})
	m.generate("")
	m.runGo("vet", ".")
}
