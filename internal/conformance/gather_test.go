package conformance

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/shoal/shoal"
)

//shoal:kernel
func sparseProduct(t shoal.Thread, starts, columns []int32, values, x []float32) (sum float32) {
	for i := starts[t.X]; i < starts[t.X+1]; i++ {
		sum += float32(values[i] * x[columns[i]])
	}
	return sum
}

func TestSparseProduct(t *testing.T) {
	const rows = 150
	s := start(t)
	defer s.reached("peeled")
	starts := []int32{0}
	for _, n := range below[int32](rows, 20) {
		starts = append(starts, starts[len(starts)-1]+n)
	}
	total := int(starts[rows])
	columns, values, x := below[int32](total, 90), reals[float32](total), reals[float32](90)
	launch := func(starts, columns []int32, values []float32) Case {
		return Case{Grid: shoal.Grid(rows), Go: sparseProduct, Call: func(a *Args) shoal.Call {
			return sparseProductCall(Dest[float32](a), In(a, starts), In(a, columns), In(a, values), In(a, x))
		}}
	}
	s.fault(launch(starts, with(columns, 700, 90), values))
	s.fault(launch(starts, with(columns, 701, -1), values))
	s.fault(launch(starts, columns, values[:total-1]))
	s.fault(launch(starts[:rows], columns, values))
	s.fault(launch(with(starts, 0, -1), columns, values))
	s.fault(launch(with(starts, rows, math.MaxInt32), columns, values))
	s.agree(launch(with(starts, rows, math.MinInt32), columns, values))
	c := launch(starts, columns, values)
	for c.Skew = range 3 {
		s.agree(c)
	}
}

// with returns a copy of s in which element i is v.
func with[T any](s []T, i int, v T) []T {
	s = slices.Clone(s)
	s[i] = v
	return s
}

//shoal:kernel
func scatter(t shoal.Thread, out []int16, places []int) { out[places[t.X]] = int16(t.X) }

//shoal:kernel
func chase(t shoal.Thread, next []uint32) (steps uint8) {
	for i := uint32(t.X); i != 0; i = next[i] {
		steps++
	}
	return steps
}

func TestIndexesFromData(t *testing.T) {
	const n = 333
	s, out, places := start(t), make([]int16, n), source(n).Perm(n)
	for _, place := range []int{n, -1, 1<<32 + 1, places[200]} {
		s.check(Case{Grid: shoal.Grid(n), Go: scatter, Call: func(a *Args) shoal.Call {
			return scatterCall(InOut(a, out), In(a, with(places, 200, place)))
		}}, place != places[200])
	}
	next := generate(n, func(i int) uint32 { return uint32(i * 2 / 3) })
	s.fault(each(chase, chaseCall, with(next, 100, math.MaxUint32)))
	s.agree(each(chase, chaseCall, next))
}

// walkOwnRow picks from a short row of its own by data, in a loop.
//
//shoal:kernel
func walkOwnRow(t shoal.Thread, rows []int32, steps int) (total int32) {
	row := rows[t.X*12:][:12]
	var visits [12]int32
	at := int32(t.X % 12)
	for range steps {
		at = row[at]
		visits[uint32(at)%12]++
		total += at * visits[t.X%12]
	}
	return total
}

func TestOwnRowIndexedByData(t *testing.T) {
	s := start(t)
	defer s.reached("arrays in shared memory")
	launch := func(rows []int32) Case {
		return Case{Go: walkOwnRow, Call: func(a *Args) shoal.Call { return walkOwnRowCall(Dest[int32](a), In(a, rows), Value(a, 100)) }}
	}
	s.shapes([][]int{{256}, {77}}, func(grid shoal.Dim, short int) Case { return launch(below[int32](grid.X*12-short, 12)) })
	strays := launch(with(below[int32](77*12, 12), 30*12+30%12, 12))
	strays.Grid = shoal.Grid(77)
	s.fault(strays)
}

// farOffsets has constant offsets too large for an instruction to hold.
//
//shoal:kernel
func farOffsets(t shoal.Thread, in []uint8) uint8 {
	return in[t.X+1<<24+3] - in[1<<24+100-t.X] + in[t.X]
}

func TestFarOffsets(t *testing.T) {
	in := make([]uint8, 1<<24+200)
	copy(in[1<<24:], noise[uint8](200))
	c := each(farOffsets, farOffsetsCall, in)
	c.Grid.X = 150
	start(t).agree(c)
}

//shoal:kernel
func histogram[T shoal.Number](t shoal.Thread, bins []T, in []uint16) {
	shoal.AtomicAdd(&bins[in[t.X]], 1)
}

func testHistogram[T shoal.Number](t *testing.T, sizes ...int) {
	s := start(t)
	defer s.reached("persistent")
	for _, size := range sizes {
		s.shapes([][]int{{5003}}, func(grid shoal.Dim, short int) Case {
			bins, in := count[T](size-short), with(below[uint16](grid.X, size), 4000, uint16(size-1))
			return Case{Go: histogram[T], Call: func(a *Args) shoal.Call { return histogramCall[T](InOut(a, bins), In(a, in)) }}
		})
	}
}

func TestHistograms(t *testing.T) {
	t.Parallel()
	t.Run("uint32", func(t *testing.T) { testHistogram[uint32](t, 1, 256, 20000) })
	t.Run("int64", func(t *testing.T) { testHistogram[int64](t, 100) })
	t.Run("float32", func(t *testing.T) { testHistogram[float32](t, 33) })
}

//shoal:kernel
func extremes[T shoal.Number](t shoal.Thread, least, most, in []T) {
	v := in[t.X]
	shoal.AtomicMin(&least[t.X%len(least)], v)
	shoal.AtomicMax(&most[t.X%len(most)], v)
}

//shoal:kernel
func countByRetrying[T shoal.Number](t shoal.Thread, totals []T) {
	for {
		old := shoal.AtomicAdd(&totals[0], 0)
		if shoal.AtomicCompareAndSwap(&totals[0], old, old+2) {
			break
		}
	}
}

// ownAtomics shows each operation's result on an element that no other thread uses.
//
//shoal:kernel
func ownAtomics[T shoal.Number](t shoal.Thread, cells, in []T) (r [5]T) {
	p, v := &cells[cellIndex(t)], in[t.Y]
	*p = in[t.X]
	r[0] = shoal.AtomicMin(p, v)
	*p = in[t.X]
	r[1] = shoal.AtomicMax(p, v)
	*p = in[t.X]
	r[2] = T(bit(shoal.AtomicCompareAndSwap(p, 1, v)))
	r[3] = shoal.AtomicAdd(p, v)
	local := v
	shoal.AtomicCompareAndSwap(&local, 1, 7)
	r[4] = shoal.AtomicAdd(&local, 1)
	r[4] += local
	return r
}

func testAtomics[T shoal.Number](t *testing.T, edges []T) {
	s := start(t)
	defer s.reached("persistent")
	least, most, totals := count[T](11), count[T](13), count[T](1)
	s.agree(Case{Grid: shoal.Grid(len(edges)), Go: extremes[T], Call: func(a *Args) shoal.Call {
		return extremesCall[T](InOut(a, least), InOut(a, most), In(a, edges))
	}})
	s.agree(Case{Grid: shoal.Grid(100), Go: countByRetrying[T], Call: func(a *Args) shoal.Call {
		return countByRetryingCall[T](InOut(a, totals))
	}})
	grid := shoal.Grid(len(edges), len(edges))
	cells := make([]T, volume(grid))
	s.agree(Case{Grid: grid, Go: ownAtomics[T], Call: func(a *Args) shoal.Call {
		return ownAtomicsCall[T](Dest[[5]T](a), InOut(a, cells), In(a, edges))
	}})
}

func TestAtomics(t *testing.T) {
	t.Parallel()
	t.Run("int32", func(t *testing.T) { testAtomics(t, integerEdges[int32]()) })
	t.Run("uint32", func(t *testing.T) { testAtomics(t, integerEdges[uint32]()) })
	t.Run("int64", func(t *testing.T) { testAtomics(t, integerEdges[int64]()) })
	t.Run("uint64", func(t *testing.T) { testAtomics(t, integerEdges[uint64]()) })
	t.Run("float32", func(t *testing.T) { testAtomics(t, floatEdges[float32]()) })
	t.Run("float64", func(t *testing.T) { testAtomics(t, floatEdges[float64]()) })
}

// subnormalSums has sums that hardware's own atomic add would flush to zero.
//
//shoal:kernel
func subnormalSums(t shoal.Thread, totals []float32) { shoal.AtomicAdd(&totals[t.X&1], 0x1p-149) }

//shoal:kernel
func bitSets(t shoal.Thread, some []uint64, all []uint32, in []uint16) {
	v := in[t.X]
	atomic.OrUint64(&some[v%5], 1<<(v>>3%61))
	atomic.AndUint32(&all[v%7], ^(uint32(1) << (v >> 12)))
}

func TestBitSets(t *testing.T) {
	s, some, all, in := start(t), make([]uint64, 6), noise[uint32](8), noise[uint16](200)
	defer s.reached("persistent")
	s.agree(Case{Grid: shoal.Grid(len(in)), Go: bitSets, Call: func(a *Args) shoal.Call {
		return bitSetsCall(InOut(a, some), InOut(a, all), In(a, in))
	}})
}

type tally struct {
	Count     int32
	Set, Left uint32
	Sum       int64
}

//shoal:kernel
func syncAtomics(t shoal.Thread, all []tally, own []uint64, tickets []uint8) [3]uint64 {
	tickets[atomic.AddInt32(&all[0].Count, 1)-1]++
	atomic.AddInt64(&all[0].Sum, int64(t.X)<<30)
	atomic.OrUint32(&all[0].Set, 1<<(t.X%20))
	atomic.AndUint32(&all[0].Left, ^(uint32(1) << (t.X % 9)))

	p := &own[t.X]
	old := atomic.SwapUint64(p, 5)
	swapped := atomic.CompareAndSwapUint64(p, uint64(t.X&7), 9)
	loaded := atomic.LoadUint64(p)
	atomic.StoreUint64(p, old+1)
	return [...]uint64{old, uint64(bit(swapped)), loaded}
}

func TestSyncAtomic(t *testing.T) {
	const n = 700
	s, all, own, tickets := start(t), []tally{{Left: math.MaxUint32}}, noise[uint64](n), make([]uint8, n)
	s.agree(Case{Grid: shoal.Grid(n), Go: syncAtomics, Call: func(a *Args) shoal.Call {
		return syncAtomicsCall(Dest[[3]uint64](a), InOut(a, all), InOut(a, own), InOut(a, tickets))
	}})
	totals := make([]float32, 2)
	s.agree(Case{Grid: shoal.Grid(n), Go: subnormalSums, Call: func(a *Args) shoal.Call { return subnormalSumsCall(InOut(a, totals)) }})
}
