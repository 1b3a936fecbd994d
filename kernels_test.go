package shoal_test

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

//shoal:kernel
func plus(t shoal.Thread, in []int32, k int32) int32 { return in[t.X] + k }

//shoal:kernel
func reversed(t shoal.Thread, in []int32) int32 { return in[len(in)-1-t.X] }

//shoal:kernel
func bump(t shoal.Thread, data []int32, k int32) { data[t.X] += k }

//shoal:kernel
func poke(t shoal.Thread, data []int32, at int) { data[at] = -1 }

//shoal:kernel
func mod251(t shoal.Thread) uint8 { return uint8(t.X % 251) }

//shoal:kernel
func cellIndex(t shoal.Thread) int { return (t.Z*t.Size.Y+t.Y)*t.Size.X + t.X }

// churn takes about as long as turns says, and only then reads its input.
//
//shoal:kernel
func churn(t shoal.Thread, in []int32, turns int) int32 {
	x := uint32(1)
	for range turns {
		x = (x*x | 1) + 2
	}
	return in[t.X+int(x&1)-1]
}

// endless never ends if data[0] is odd.
//
//shoal:kernel
func endless(t shoal.Thread, data []int32) int32 {
	x := data[0]
	for x != 0 {
		x = x*x + x*x + x
	}
	return x
}

type table struct {
	Keys   []int32
	Scale  int32
	Counts []int32
}

//shoal:kernel
func tally(t shoal.Thread, tab table, weights [2000]int32, total *int32) {
	key := tab.Keys[t.X]
	shoal.AtomicAdd(&tab.Counts[key], tab.Scale)
	shoal.AtomicAdd(total, weights[key])
}

//shoal:kernel
func capacity(t shoal.Thread, in []int32) int { return cap(in) }

//shoal:kernel
func isNil(t shoal.Thread, s []int32, p *int32) [2]bool { return [2]bool{s == nil, p == nil} }

//shoal:kernel
func fold[T shoal.Number](t shoal.Thread, a, b []T, op func(T, T) T) T { return op(a[t.X], b[t.X]) }

//shoal:func
func larger[T shoal.Number](a, b T) T { return max(a, b) }

//shoal:func
func quotient(a, b int32) int32 { return a / b }

//shoal:kernel group=48
func mirror(l shoal.Lane, in []int32, tile *shoal.Shared[[48]int32]) int32 {
	tile.V[l.Local.X] = in[l.X]
	l.Barrier()
	return tile.V[47-l.Local.X]
}

//shoal:kernel group=48
func subgroupSums(l shoal.Lane, in []int32) (prefix, total int32) {
	add := func(a, b int32) int32 { return a + b }
	return shoal.SubgroupScan(l, in[l.X], add), shoal.SubgroupReduce(l, in[l.X], add)
}

//shoal:kernel group=2
func unfenced(l shoal.Lane, tile *shoal.Shared[[2]int32]) int32 {
	l.Barrier()
	tile.V[l.Local.X] = 1
	v := tile.V[1-l.Local.X]
	l.Barrier()
	return v
}

//shoal:kernel
func chatty(t shoal.Thread, in []int32) { println("cell", t.X, in[t.X]) }
