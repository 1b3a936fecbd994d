package main

import (
	"fmt"
	"math"
	"reflect"

	"github.com/shoal/shoal"
)

// samples is how many cells of each launch are checked against plain Go.
const samples = 256

// tolerance returns how far apart two results of a kind may be. Floats differ
// only by fused multiply-adds and in the last bits of library functions.
func tolerance(kind reflect.Kind) float64 {
	switch kind {
	case reflect.Float32:
		return 1e-4
	case reflect.Float64:
		return 1e-9
	}
	return 0
}

// agree reports whether two results are the same, within tolerance.
func agree(got, want reflect.Value) bool {
	switch want.Kind() {
	case reflect.Float32, reflect.Float64:
		g, w := got.Float(), want.Float()
		return g == w || math.Abs(g-w) <= tolerance(want.Kind())*max(1, math.Abs(w))
	case reflect.Struct:
		for i := range want.NumField() {
			if !agree(got.Field(i), want.Field(i)) {
				return false
			}
		}
		return true
	}
	return got.Equal(want)
}

// An expectation is what plain Go gives for one element of an output.
type expectation struct {
	output memory
	index  int
	want   reflect.Value
}

// expectations runs the job in plain Go: on every cell of a small grid, and
// otherwise on cells spread from the first to the last.
func (j job) expectations() []expectation {
	var all []expectation
	var destinations []memory
	in := []reflect.Value{{}} // the thread comes first
	for _, arg := range j.args {
		m, ok := arg.(memory)
		switch {
		case !ok:
			in = append(in, reflect.ValueOf(arg))
		case m.role() == isInput:
			in = append(in, m.hostSlice())
		case m.role() == isDestination:
			destinations = append(destinations, m)
		default:
			for i := range m.len() {
				all = append(all, expectation{m, i, m.hostSlice().Index(i)})
			}
		}
	}
	if j.kernel == nil {
		return all
	}
	g := j.grid
	cells := g.X * g.Y * g.Z
	n := min(cells, samples)
	for i := range n {
		cell := i * (cells - 1) / max(n-1, 1)
		in[0] = reflect.ValueOf(shoal.Thread{X: cell % g.X, Y: cell / g.X % g.Y, Z: cell / g.X / g.Y, Size: g})
		for k, want := range reflect.ValueOf(j.kernel).Call(in) {
			all = append(all, expectation{destinations[k], cell, want})
		}
	}
	return all
}

// checkSamples compares the outputs with plain Go's.
func checkSamples(expected []expectation, outliers float64) error {
	allowed := int(math.Ceil(outliers * float64(len(expected))))
	for _, e := range expected {
		got, err := e.output.read(e.index)
		if err != nil {
			return err
		}
		if !agree(got, e.want) {
			if allowed--; allowed < 0 {
				return fmt.Errorf("element %d is %v, but plain Go gives %v", e.index, got, e.want)
			}
		}
	}
	return nil
}
