package conformance

import (
	"math/bits"
	"testing"

	"github.com/shoal/shoal"
)

// A plain loop cannot call a Lane kernel, so each has a stand-in that gives one
// cell's answer.

type lanePlace struct {
	Thread                  shoal.Thread
	Local, Group, GroupSize shoal.Dim
	InSubgroup              int
}

//shoal:kernel group=8x3x2
func places(l shoal.Lane, lanes []int32) lanePlace {
	shoal.AtomicAdd(&lanes[0], 1)
	return lanePlace{l.Thread, l.Local, l.Group, l.GroupSize, l.SubgroupIndex()}
}

func TestLanePlaces(t *testing.T) {
	s, lanes := start(t), make([]int32, 1)
	for _, grid := range []shoal.Dim{shoal.Grid(1), shoal.Grid(16, 6, 2), shoal.Grid(19, 7, 3)} {
		s.agree(Case{
			Grid: grid,
			Go: func(t shoal.Thread, lanes []int32) lanePlace {
				lanes[0] = int32((grid.X + 7) / 8 * ((grid.Y + 2) / 3) * ((grid.Z + 1) / 2) * 48) // spare lanes run too
				local := shoal.Dim{X: t.X % 8, Y: t.Y % 3, Z: t.Z % 2}
				return lanePlace{t, local, shoal.Dim{X: t.X / 8, Y: t.Y / 3, Z: t.Z / 2}, shoal.Grid(8, 3, 2), ((local.Z*3+local.Y)*8 + local.X) % 32}
			},
			Call: func(a *Args) shoal.Call { return placesCall(Dest[lanePlace](a), InOut(a, lanes)) },
		})
	}
}

const groupWidth = 256

//shoal:kernel group=groupWidth
func groupSums(l shoal.Lane, partial *shoal.Shared[[groupWidth]int64], in []int32) int64 {
	if l.X < l.Size.X { // spare lanes leave their zeros
		partial.V[l.Local.X] = int64(at(in, l.X))
	}
	for half := groupWidth / 2; half > 0; half /= 2 {
		l.Barrier()
		if l.Local.X < half {
			partial.V[l.Local.X] += partial.V[l.Local.X+half]
		}
	}
	l.Barrier()
	return partial.V[0]
}

// The short input makes one lane of 256 fault before the barriers.
func TestGroupSums(t *testing.T) {
	start(t).shapes([][]int{{512}, {1}, {700}}, func(grid shoal.Dim, short int) Case {
		in := noise[int32](grid.X - short)
		return Case{
			Go: func(t shoal.Thread, in []int32) (total int64) {
				at(in, t.X)
				for _, v := range in[t.X&^(groupWidth-1) : min(t.X|(groupWidth-1)+1, len(in))] {
					total += int64(v)
				}
				return total
			},
			Call: func(a *Args) shoal.Call { return groupSumsCall(Dest[int64](a), In(a, in)) },
		}
	})
}

type tilePair struct{ A, B [8][8]int32 }

func loadOrZero(m []int32, x, y, n int) int32 {
	if x >= n || y >= n {
		return 0
	}
	return m[y*n+x]
}

//shoal:kernel group=8x8
func tiledProduct(l shoal.Lane, tiles *shoal.Shared[tilePair], a, b []int32, n int) (sum int32) {
	x, y := l.Local.X, l.Local.Y
	for base := 0; base < n; base += 8 {
		tiles.V.A[y][x] = loadOrZero(a, base+x, l.Y, n)
		tiles.V.B[y][x] = loadOrZero(b, l.X, base+y, n)
		l.Barrier()
		for k, v := range &tiles.V.A[y] {
			sum += v * tiles.V.B[k][x]
		}
		l.Barrier()
	}
	return sum
}

func TestTiledProduct(t *testing.T) {
	s := start(t)
	for _, n := range []int{16, 21} {
		x, y := noise[int32](n*n), noise[int32](n*n+1)
		s.agree(Case{
			Grid: shoal.Grid(n, n),
			Go: func(t shoal.Thread, a, b []int32, n int) (sum int32) {
				for k := range n {
					sum += a[t.Y*n+k] * b[k*n+t.X]
				}
				return sum
			},
			Call: func(a *Args) shoal.Call { return tiledProductCall(Dest[int32](a), In(a, x), In(a, y), Value(a, n)) },
		})
	}
}

// sharedTallies has two shared variables, with atomics in one and single bytes in the other.
//
//shoal:kernel group=50
func sharedTallies(l shoal.Lane, bytes *shoal.Shared[[51]uint8], in []uint8, bins *shoal.Shared[[4]uint32]) [3]uint32 {
	if l.Group.X == 1 { // a whole group may skip a barrier
		return [3]uint32{}
	}
	shoal.AtomicAdd(&bins.V[in[l.X]&3], 1)
	bytes.V[l.Local.X] = in[l.X]
	l.Barrier()
	return [...]uint32{bins.V[l.X&3], uint32(bytes.V[49-l.Local.X]), uint32(bytes.V[50])}
}

func TestSharedAtomicsAndBytes(t *testing.T) {
	c := each(func(t shoal.Thread, in []uint8) (r [3]uint32) {
		if t.X/50 == 1 {
			return r
		}
		group := in[t.X/50*50:][:50]
		for _, v := range group {
			r[0] += uint32(bit(int(v&3) == t.X&3))
		}
		r[1] = uint32(group[49-t.X%50])
		return r
	}, sharedTalliesCall, noise[uint8](250))
	start(t).agree(c)
}

// untilSettled's loop ends only when every lane has done its part, which one that faults never does.
//
//shoal:kernel group=64
func untilSettled(l shoal.Lane, done *shoal.Shared[int32], in []int) (rounds int) {
	for {
		if rounds == l.Local.X%3 {
			shoal.AtomicAdd(&done.V, int32(1+at(in, l.X)))
		}
		l.Barrier()
		settled := done.V == 64
		l.Barrier()
		if rounds++; settled {
			return rounds
		}
	}
}

func TestFaultInLoopWithBarriers(t *testing.T) {
	start(t).shapes([][]int{{128}}, func(grid shoal.Dim, short int) Case {
		return each(func(t shoal.Thread, in []int) int { return 3 + at(in, t.X) }, untilSettledCall, make([]int, grid.X-short))
	})
}

type subgroupResults[T shoal.Number] struct {
	Next, First, Largest, Running T
	Ballot                        uint32
	Rank                          int
}

//shoal:kernel group=64
func subgroups[T shoal.Number](l shoal.Lane, in []T) subgroupResults[T] {
	v, i := in[l.X], l.SubgroupIndex()
	ballot := l.Ballot(v > 40)
	return subgroupResults[T]{
		Next:    shoal.Shuffle(l, v, i+1),
		First:   shoal.Shuffle(l, v, 0),
		Largest: shoal.SubgroupReduce(l, v, func(a, b T) T { return max(a, b) }),
		Running: shoal.SubgroupScan(l, v, func(a, b T) T { return a + b }),
		Ballot:  ballot,
		Rank:    bits.OnesCount32(ballot & (1<<i - 1)),
	}
}

func testSubgroups[T shoal.Number](t *testing.T, scale T) {
	r := below[uint8](192, 100)
	in := generate(len(r), func(i int) T { return T(r[i]) * (1 + T(i&1)*scale) })
	start(t).agree(each(func(t shoal.Thread, in []T) subgroupResults[T] {
		i := t.X % shoal.SubgroupSize
		subgroup := in[t.X-i:][:shoal.SubgroupSize]
		r := subgroupResults[T]{Next: subgroup[(i+1)%len(subgroup)], First: subgroup[0], Running: sum(subgroup[:i+1])}
		for j, v := range subgroup {
			r.Largest = max(r.Largest, v)
			r.Ballot |= uint32(bit(v > 40)) << j
			r.Rank += int(bit(v > 40 && j < i))
		}
		return r
	}, subgroupsCall[T], in))
}

func TestSubgroups(t *testing.T) {
	t.Parallel()
	t.Run("int32", func(t *testing.T) { testSubgroups[int32](t, -3) })
	t.Run("uint64", func(t *testing.T) { testSubgroups[uint64](t, 1<<40) })
	t.Run("float32", func(t *testing.T) { testSubgroups[float32](t, 0.5) })
	t.Run("float64", func(t *testing.T) { testSubgroups[float64](t, 1<<30) })
}

func storeIfAmongFirst(l shoal.Lane, board *[64]int32, out []int32) {
	var v int32
	if l.Local.X < 8 {
		v = board[63-l.Local.X]
	}
	if v != 0 {
		out[l.X] = v
	}
}

//shoal:kernel group=64
func partAfterReturn(l shoal.Lane, board *shoal.Shared[[64]int32], in, out []int32, turns int) {
	if l.Group.X == 1 {
		return
	}
	board.V[l.Local.X] = in[l.X]
	l.Barrier()
	storeIfAmongFirst(l, &board.V, out)
}

//shoal:kernel group=64
func partAfterLoop(l shoal.Lane, board *shoal.Shared[[64]int32], in, out []int32, turns int) {
	for range turns {
		if l.Barrier(); l.Group.X == 1 {
			return
		}
		board.V[l.Local.X] = in[l.X]
		l.Barrier()
	}
	storeIfAmongFirst(l, &board.V, out)
}

//shoal:kernel group=64
func partInBranch(l shoal.Lane, board *shoal.Shared[[64]int32], in, out []int32, turns int) {
	if l.Group.X != 1 {
		board.V[l.Local.X] = in[l.X]
		l.Barrier()
		storeIfAmongFirst(l, &board.V, out)
	}
	if l.X == 0 {
		out[8] = 0
	}
}

// PoCL would take every lane the way of the first, and so past the end of out.
func TestLanesPartAfterASkippedBarrier(t *testing.T) {
	s, in, out := start(t), noise[int32](192), noise[int32](128+8)
	type ints = *shoal.Buffer[int32]
	for i, call := range []func(in, out ints, turns int) shoal.Call{partAfterReturnCall[ints, ints], partAfterLoopCall[ints, ints], partInBranchCall[ints, ints]} {
		s.agree(Case{
			Grid: shoal.Grid(len(in)),
			Go: func(t shoal.Thread, in, out []int32, _ int) {
				if t.X/64 != 1 && t.X%64 < 8 && in[t.X^63] != 0 {
					out[t.X] = in[t.X^63]
				}
				if i == 2 && t.X == 0 {
					out[8] = 0
				}
			},
			Call: func(a *Args) shoal.Call { return call(In(a, in), InOut(a, out), Value(a, 2)) },
		})
	}
}
