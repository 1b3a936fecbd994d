package shoaltest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/shoaltest"
)

//shoal:kernel
func axpy(t shoal.Thread, a float32, x, y []float32) { y[t.X] += a * x[t.X] }

func Example() {
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	// In a test: shoaltest.Check(t, shoal.Grid(3), axpyCall(2, x, y))
	err := shoaltest.Compare(context.Background(), shoal.Grid(3), axpyCall(2, x, y))
	fmt.Println(y, err)
	// Output: [12 24 36] <nil>
}

type reading struct {
	valid bool
	at    [2]float32
}

// saturates makes devices differ from gc on purpose, by a conversion that Go leaves open.
func saturates(x float32) float32 {
	if int32(x) == math.MaxInt32 {
		return 1
	}
	return 0
}

//shoal:kernel
func asResult(t shoal.Thread, in []float32) (r reading) {
	r.at[1] = 100 + saturates(in[t.Y*t.Size.X+t.X])
	return r
}

//shoal:kernel
func inView(t shoal.Thread, in []float32, v shoal.View2D[uint8]) {
	v.Set(t.X, 1, uint8(saturates(in[t.X])))
}

//shoal:kernel
func inVariable(t shoal.Thread, in []float32, total *int32) {
	shoal.AtomicAdd(total, int32(saturates(in[t.X])))
}

func TestDifferences(t *testing.T) {
	in := []float32{0, 0, 0, 0, 1e20, 1e20}
	if saturates(in[4]) == 1 {
		t.Skip("gc saturates here, as devices do")
	}
	view, err := shoal.NewView2D[uint8](make([]uint8, 12), 2, 6)
	if err != nil {
		t.Fatal(err)
	}
	readings, on := make([]reading, 6), shoaltest.On("interp")
	for _, c := range []struct {
		grid shoal.Dim
		call shoal.Call
		opts []shoaltest.Option
		want string
	}{
		{shoal.Grid(3, 2), asResultCall(readings, in), nil, "cell (1, 1, 0): r[4].at[1] is 101, but plain Go gives 100; 2 of 6 elements differ"},
		{shoal.Grid(3, 2), asResultCall(readings, in), []shoaltest.Option{shoaltest.Within(0.009, 0)}, "r[4].at[1] is 101"},
		{shoal.Grid(3, 2), asResultCall(readings, in), []shoaltest.Option{shoaltest.Within(0.006, 0.5)}, "<nil>"},
		{shoal.Grid(6), inViewCall(in, view.Transpose()), nil, "v.At(4, 1) is 1, but plain Go gives 0; 2 of 12"},
		{shoal.Grid(6), inVariableCall(in, new(int32)), nil, "*total is 2, but plain Go gives 0"},
		{shoal.Grid(7), inVariableCall(in, new(int32)), nil, "as plain Go: shoal: kernel inVariable, thread (6, 0, 0)"},
		{shoal.Grid(5), asResultCall(readings, in), nil, "has 6 elements"},
		{shoal.Grid(6), asResultCall(readings, in), []shoaltest.Option{shoaltest.On("abacus")}, "no such device"},
		{shoal.Grid(6), shoal.Call{}, nil, "a zero Call"},
	} {
		if got := fmt.Sprint(shoaltest.Compare(t.Context(), c.grid, c.call, append([]shoaltest.Option{on}, c.opts...)...)); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if readings[4].at[1] != 100 {
		t.Errorf("the destination was left with %v, and not plain Go's results", readings)
	}
}

// Exact makes a fusable product agree, and each run starts from the same y.
func TestAgreement(t *testing.T) {
	x, y := slices.Repeat([]float32{1 + 0x1p-12, float32(math.NaN())}, 50), slices.Repeat([]float32{-1}, 100)
	shoaltest.Check(t, shoal.Grid(100), axpyCall(1+0x1p-12, x, y))
	shoaltest.Check(t, shoal.Grid(0), axpyCall(1, x[:0], y[:0]))
}

func TestOnEveryDevice(t *testing.T) {
	t.Setenv("SHOAL_DEVICE", "")
	var seen []string
	shoaltest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		seen = append(seen, dev.Info().Backend)
		b, err := shoal.Make[float32](dev, 1)
		if err != nil {
			t.Fatal(err)
		}
		defer b.Close()
		if err := shoaltest.Compare(t.Context(), shoal.Grid(1), axpyCall(1, b, b)); !errors.Is(err, shoal.ErrWrongDevice) {
			t.Errorf("with a buffer, got %v", err)
		}
	})
	if !slices.Contains(seen, "cpu") || !slices.Contains(seen, "go") {
		t.Errorf("ran on %v", seen)
	}
}
