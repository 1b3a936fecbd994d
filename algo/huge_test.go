package algo_test

import (
	"flag"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
)

var huge = flag.Bool("huge", false, "test more than 2³¹ elements on the processor too, which takes 5 GiB and a minute")

const period = 251

//shoal:kernel
func sawtooth(t shoal.Thread) uint8 { return uint8(t.X % period) }

//shoal:func
func isNotZero(v uint8) bool { return v != 0 }

func TestMoreThanTwoBillionElements(t *testing.T) {
	onDevices(t, func(r rig) {
		if info := r.dev.Info(); !(info.GPU && info.Backend != "webgpu" && info.Memory >= 24<<30 || *huge && info.Backend == "cpu") {
			r.Skip("it needs a large GPU, or -huge")
		}
		const teeth = (1<<31+1<<24)/period | 1
		n, zeros := int(int64(teeth*period)), []int{0}
		fresh := func() *shoal.Buffer[uint8] {
			b, err := shoal.Make[uint8](r.dev, n)
			r.ok(err)
			r.Cleanup(func() { b.Close() })
			return b
		}
		x, y := fresh(), fresh()
		endsWith := func(what string, b *shoal.Buffer[uint8], end int, want ...uint8) {
			got := make([]uint8, len(want))
			r.ok(b.Read(end-len(want), got))
			identical(r, what, got, want)
		}
		r.dev.Launch(shoal.Grid(n), sawtoothCall(x))
		const sum = uint8(teeth * (period * (period - 1) / 2) % 256)

		total := []uint8{0}
		r.ok(algo.LaunchSum[uint8](r.dev, total, x).Wait(background))
		identical(r, "the sum", total, []uint8{sum})
		algo.LaunchInclusiveSum[uint8](r.dev, y, x)
		endsWith("the scan", y, n, uint8((int(sum)+256-250)%256), sum)

		r.ok(algo.LaunchCompactFunc(r.dev, y, zeros, x, isNotZeroFunc).Wait(background))
		identical(r, "the count", zeros, []int{n - teeth})
		endsWith("what is kept", y, n-teeth, 248, 249, 250)
		y.Close()

		counts := make([]int, period)
		r.ok(algo.LaunchHistogram[uint8](r.dev, counts, x).Wait(background))
		identical(r, "the histogram", []int{counts[0], counts[period-1]}, []int{teeth, teeth})

		at := []int{0}
		r.ok(x.Write(n-1, []uint8{255}))
		r.ok(algo.LaunchArgMax[uint8](r.dev, at, x).Wait(background))
		identical(r, "the index", at, []int{n - 1})

		algo.LaunchSort[uint8](r.dev, x)
		endsWith("the sort", x, teeth+1, 0, 1)
		endsWith("the sort", x, n-teeth+1, 249, 250)
		endsWith("the sort", x, n, 250, 255)
	})
}
