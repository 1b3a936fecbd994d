package algo_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/internal/knobs"
)

// A GPU scans in one pass or in two. Both run here on the CPU too, which is fast
// enough for several levels of tiles, and must give the floats of the CPU's own way.
func TestOnePassAndTwo(t *testing.T) {
	shared, mayWait := knobs.SharedBytes, knobs.GroupsWait
	defer func() { knobs.SharedBytes, knobs.GroupsWait = shared, mayWait }()
	onDevices(t, func(r rig) {
		n, backend := 5*tile+77, r.dev.Info().Backend
		if r.fast() {
			n = (tile+2*128+7)*tile + 77
		}
		x, keep := noise[float32](n), make([]bool, n)
		var kept []float32
		for i, v := range x {
			if keep[i] = v > 0; keep[i] {
				kept = append(kept, v)
			}
		}
		want := make([]float32, n)
		knobs.SharedBytes = 0
		r.ok(algo.InclusiveSum(background, open(r.T, "cpu"), want, x))

		for _, onePass := range []bool{false, true} {
			if onePass && !mayWait(backend) && !r.dev.Info().HostMemory {
				continue
			}
			if r.dev.Info().HostMemory {
				knobs.SharedBytes = 48 << 10
			}
			knobs.GroupsWait = func(string) bool { return onePass }
			in, before := upload(r, x), r.dev.Stats().Launches
			r.ok(algo.LaunchInclusiveSum[float32](r.dev, in, in).Wait(background))
			if launches := r.dev.Stats().Launches - before; onePass != (launches == 1) {
				r.Errorf("one pass is %v, and a scan made %d launches", onePass, launches)
			}
			identical(r, fmt.Sprint("InclusiveSum with one pass ", onePass), download(r, in), want)
			got, err := algo.Compact(background, r.dev, x, keep)
			r.ok(err)
			identical(r, fmt.Sprint("Compact with one pass ", onePass), got, kept)
		}
	})
}

// Each turn must find the posts of the one before cleared.
func TestScanInARepeat(t *testing.T) {
	onDevices(t, func(r rig) {
		want := noise[int32](2*tile + 5)
		x := upload(r, slices.Clone(want))
		p, err := r.dev.Record(func(rec *shoal.Recorder) {
			rec.Repeat(2, func() { algo.LaunchInclusiveSum[int32](rec, x, x) })
		})
		r.ok(err)
		defer p.Close()
		for range 2 {
			r.ok(p.Run(background))
		}
		for range 4 {
			for i := 1; i < len(want); i++ {
				want[i] += want[i-1]
			}
		}
		identical(r, "four scans", download(r, x), want)
	})
}

// The groups that wait for a total that never comes must stop too.
func TestFaultEndsTheWaiting(t *testing.T) {
	onDevices(t, func(r rig) {
		tiles := 6
		if r.fast() {
			tiles = 3000
		}
		x := make([]stretch, tiles*tile)
		for i := range x {
			x[i] = stretch{int32(i), int32(i + 1)}
		}
		x[tile+9].Hi++
		err := algo.InclusiveScan(background, r.dev, x, x, stretch{}, joinFunc)
		if fault, ok := err.(*shoal.Fault); !ok || fault.Msg != "the operation was given something other than neighbours" {
			r.Errorf("got %v, want the operation's panic", err)
		}
	})
}
