// Gonum runs kernels on gonum matrices, without copying them: it finds the squared
// distances between two sets of points, and stores them in a block of a larger matrix.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shoal/shoal"
	"gonum.org/v1/gonum/mat"
)

//go:generate go tool shoal gen

// distance compares row t.Y of a with row t.X of b.
//
//shoal:kernel
func distance(t shoal.Thread, dst, a, b shoal.View2D[float64]) {
	var sum float64
	for k := range a.Width() {
		d := a.At(k, t.Y) - b.At(k, t.X)
		sum += d * d
	}
	dst.Set(t.X, t.Y, sum)
}

// viewOf returns a view of m's own elements. Gonum names the row first, so the
// view's At(j, i) is m.At(i, j).
func viewOf(m mat.Matrix) (shoal.View2D[float64], error) {
	switch m := m.(type) {
	case mat.RawMatrixer:
		raw := m.RawMatrix()
		return shoal.NewStridedView2D[float64](raw.Data, raw.Cols, raw.Rows, 1, raw.Stride)
	case mat.Untransposer:
		v, err := viewOf(m.Untranspose())
		return v.Transpose(), err
	}
	return shoal.View2D[float64]{}, fmt.Errorf("a %T is not dense: use mat.DenseCopyOf", m)
}

// distances sets dst(i, j) to the squared distance from row i of a to row j of b.
func distances(ctx context.Context, dev *shoal.Device, dst *mat.Dense, a, b mat.Matrix) error {
	vd, errD := viewOf(dst)
	va, errA := viewOf(a)
	vb, errB := viewOf(b)
	if err := errors.Join(errD, errA, errB); err != nil {
		return err
	}
	if va.Width() != vb.Width() || vd.Height() != va.Height() || vd.Width() != vb.Height() {
		return mat.ErrShape
	}
	return dev.Run(ctx, vd.Size(), distanceCall(vd, va, vb))
}

func main() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	inRows := mat.NewDense(3, 2, []float64{0, 0, 3, 4, 1, 1})
	inColumns := mat.NewDense(2, 2, []float64{0, 3, 0, 0})
	table := mat.NewDense(3, 4, nil)
	block := table.Slice(0, 3, 1, 3).(*mat.Dense)
	if err := distances(context.Background(), dev, block, inRows, inColumns.T()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(table))
}
