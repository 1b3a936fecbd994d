package main

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal"
	"gonum.org/v1/gonum/mat"
)

func Example() {
	main()
	// Output:
	// ⎡ 0   0   9   0⎤
	// ⎢ 0  25  16   0⎥
	// ⎣ 0   2   5   0⎦
}

func TestAgreesWithGonum(t *testing.T) {
	dev, err := shoal.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	r := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
		return m
	}
	a, b, got := random(40, 30).Slice(3, 40, 5, 24), random(19, 53).T(), random(50, 60)
	want := mat.DenseCopyOf(got)
	for i := range 37 {
		for j := range 53 {
			var d mat.VecDense
			d.SubVec(mat.NewVecDense(19, mat.Row(nil, i, a)), mat.NewVecDense(19, mat.Row(nil, j, b)))
			want.Set(2+i, 7+j, mat.Dot(&d, &d))
		}
	}
	block := got.Slice(2, 39, 7, 60).(*mat.Dense)
	if err := distances(t.Context(), dev, block, a, b); err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(got, want, 1e-12) {
		t.Error("the block, or what lies around it, differs from gonum's")
	}
	if err := distances(t.Context(), dev, block, b, a); !errors.Is(err, mat.ErrShape) {
		t.Errorf("with the operands swapped, got %v", err)
	}
}
