package algo_test

import (
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
)

// These are the Launch forms that no other test calls.
func TestLaunchForms(t *testing.T) {
	onDevices(t, func(r rig) {
		x, maps := []uint32{4, 1, 9, 1}, []affine{{Shift: 2 << 24}, {}, {Shift: 2 << 24}}
		most, least, bins := make([]uint32, 1), make([]int, 1), make([]int, 3)
		inclusive, exclusive := make([]uint32, 4), make([]uint32, 4)
		p, err := r.dev.Record(func(rec *shoal.Recorder) {
			algo.LaunchMax[uint32](rec, most, x)
			algo.LaunchArgMin[uint32](rec, least, x)
			algo.LaunchHistogramFunc(rec, bins, maps, topOfShiftFunc)
			algo.LaunchInclusiveScan(rec, inclusive, x, 10, plusWordsFunc)
			algo.LaunchExclusiveScan(rec, exclusive, x, 10, plusWordsFunc)
		})
		r.ok(err)
		defer p.Close()
		r.ok(p.Run(background))
		identical(r, "LaunchMax", most, []uint32{9})
		identical(r, "LaunchArgMin", least, []int{1})
		identical(r, "LaunchHistogramFunc", bins, []int{1, 0, 2})
		identical(r, "LaunchInclusiveScan", inclusive, []uint32{14, 15, 24, 25})
		identical(r, "LaunchExclusiveScan", exclusive, []uint32{10, 14, 15, 24})
	})
}
