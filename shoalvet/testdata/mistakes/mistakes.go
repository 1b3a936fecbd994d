// Package mistakes has a comment that quotes each report, on its line.
package mistakes

import (
	"context"
	"sync/atomic"

	"github.com/shoal/shoal"
)

//shoal:kernel // want: out of date
func races(t shoal.Thread, in []uint8, sum, bins []int32, most *int32, v shoal.View2D[int32]) {
	sum[0] += int32(in[t.X]) // want: update sum[0] at once
	if t.X >= len(in) {
		return
	}
	bin := in[t.X] / 4
	bins[bin]++                        // want: update bins[bin] at once
	*most = max(*most, int32(in[t.X])) // want: update *most at once
	for k := range v.Width() {
		if in[t.X] == 0 {
			*v.Ptr(k, 0) += 2 // want: update *v.Ptr(k, 0) at once
		}
	}
}

type pair struct{ a, b int32 }

//shoal:kernel
func sound(t shoal.Thread, order []uint8, out []int32, pairs []pair, next *int32, steps [2]int32, v shoal.View2D[int32]) {
	out[t.X]++
	out[order[t.X]] += int32(t.X) // order may be a permutation
	out[atomic.AddInt32(next, 1)]++
	shoal.AtomicAdd(&out[0], 1)
	out[1] = 1
	steps[0]++
	row, p := out[t.X*2:], &pairs[t.X]
	row[0]++
	p.a++
	*v.Sub(t.X, 0, 1, 1).Ptr(0, 0) += 1
	var at [1]int
	at[0] = t.X
	out[at[0]]++
	func(i int) { out[i]++ }(t.X)
	pairs = pairs[t.X:]
	pairs[0].b++
	if t.X == 0 {
		out[0]++
	}
}

//shoal:kernel
func alone(_ shoal.Thread, step *int32) { *step++ }

func call(*int32) shoal.Call { return shoal.Call{} }

func launches(ctx context.Context, dev *shoal.Device, step *int32, v shoal.View2D[int32]) {
	call(step)                                      // want: nothing runs
	dev.Run(ctx, shoal.Grid(1), call(step))         // want: the error of Run is not checked
	dev.Launch(shoal.Grid(1), call(step)).Wait(ctx) // want: the error of Wait is not checked
	v.Transpose()                                   // want: returns a new view
	dev.Launch(shoal.Grid(1), call(step))
	dev.Launch(shoal.Dim{X: 4, Y: 4}, call(step)) // want: has no cells
	dev.Launch(shoal.Dim{X: 4, Y: 4, Z: 1}, call(step))
	_ = dev.Wait(ctx)
}
