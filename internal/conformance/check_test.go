package conformance

import (
	"math"
	"strings"
	"testing"

	"github.com/shoal/shoal"
)

//shoal:kernel
func nextOne(t shoal.Thread, in []float32) float32 { return at(in, int(in[t.X])) }

// The suite is worth nothing unless its checks can fail.
func TestWrongAnswersAreCaught(t *testing.T) {
	s := start(t)
	for _, c := range []struct {
		in     []float32
		oracle func(shoal.Thread, []float32) float32
		want   string
	}{
		{[]float32{0, 1}, func(t shoal.Thread, in []float32) float32 { return math.Nextafter32(in[t.X], 0) }, "[1] = 1, want 0.99999994"},
		{[]float32{0}, func(t shoal.Thread, in []float32) float32 { return -in[0] }, "[0] = 0, want -0"},
		{[]float32{0}, func(t shoal.Thread, in []float32) float32 { return in[1] }, "no fault"},
		{[]float32{0, 2}, func(t shoal.Thread, in []float32) float32 { return at(in, 2-t.X) }, "but not in plain Go"},
		{[]float32{1}, func(t shoal.Thread, in []float32) float32 { return at(in, 2) }, `want "index out of range [2]`},
		{[]float32{1}, func(t shoal.Thread, in []float32) float32 { return in[1] }, "at check_test.go"},
	} {
		wrong := each(c.oracle, nextOneCall, c.in)
		if _, err := s.rig.Check(&wrong); err == nil || strings.Count(err.Error(), c.want) != len(s.rig.devices) {
			t.Errorf("got %v, want %q from each device", err, c.want)
		}
	}
}
