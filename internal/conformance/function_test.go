package conformance

import (
	"cmp"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance/other"
)

func divide(x, y int) (quotient, remainder int, ok bool) {
	if y == 0 {
		return
	}
	quotient, remainder = x/y, x%y
	return remainder, quotient, true // swaps the named results
}

func weigh(a, b int, ok bool) int { return a*100 + b*10 + int(bit(ok)) }

func largest(first int, rest ...int) int {
	for i, v := range rest {
		first = max(first, v)
		rest[i] = 0
	}
	return first + len(rest) + int(bit(rest == nil))
}

func scribble(a [3]int, p point) int {
	a[1], p.X = 0, 0
	return a[0] + a[1] + int(p.X)
}

//shoal:kernel
func calls(t shoal.Thread, in []int) [8]int {
	n := in[t.X]
	array, p := [3]int{n, 5, 6}, point{7, 8}
	copied := scribble(array, p)
	kept := array[1]
	spread := largest(1, array[:]...)
	return [...]int{weigh(divide(17, n)), largest(n), largest(2, n, -n), spread, array[2], copied, kept, int(p.X)}
}

func accumulator(total int) (add func(int), read func() int) {
	return func(v int) { total += v }, func() int { return total }
}

func compose(f, g func(int) int) func(int) int { return func(x int) int { return g(f(x)) } }

func negate(x int) int { return -x }

type transform struct {
	apply func(int) int
	times int
}

//shoal:kernel
func closures(t shoal.Thread, in []int) (r [8]int) {
	n := in[t.X]
	add, read := accumulator(n)
	addOther, readOther := accumulator(1)
	for i := range n {
		add(i)
		addOther(read())
	}
	r[0], r[1] = read(), readOther()

	scale := 2
	scaled := func(x int) int { return x * scale }
	scale = 3 // the closure sees the variable, not its value
	r[2] = compose(scaled, negate)(n)
	func() {
		func() { scale += n }()
	}()
	step := transform{scaled, 2}
	r[3] = 1
	for range step.times {
		r[3] = step.apply(r[3])
	}

	p := point{int32(n), 1}
	norm, move := p.norm, p.move // norm copies p now; move keeps its address
	move(2)
	r[4], r[5] = int(norm()), int(point.norm(p))
	(*point).move(&p, 5)
	r[6] = int(p.X)
	var unset func()
	r[7] = int(bit(unset == nil)) + 2*int(bit(step.apply != nil))
	return r
}

func TestFunctions(t *testing.T) {
	s := start(t)
	s.agree(each(calls, callsCall, span(-4, 9)))
	s.agree(each(closures, closuresCall, span(-1, 9)))
}

type (
	normed             interface{ norm() int32 }
	interval[T number] struct{ Lo, Hi T }
	length             int32
)

func (l length) norm() int32 { return int32(l) }

func (r interval[T]) clamp(v T) T { return min(max(v, r.Lo), r.Hi) }

func longer[T normed](a, b T) T {
	if b.norm() > a.norm() {
		return b
	}
	return a
}

func nudge[T any, P interface {
	*T
	move(int32)
}](v T) T {
	P(&v).move(1)
	return v
}

func mapInto[S ~[]E, E, R any](to []R, from S, f func(E) R) {
	for i, v := range from {
		to[i] = f(v)
	}
}

//shoal:kernel
func generics[T number](t shoal.Thread, in []T, limits interval[T]) (interval[T], [4]int32) {
	v := limits.clamp(in[t.X])
	var whole [2]int32
	mapInto(whole[:], []T{v, v / 2}, func(v T) int32 { return int32(v) })
	p := nudge(longer(point{whole[0], 0}, point{3, 4}))
	return interval[T]{v / 2, v}, [...]int32{p.X, p.Y, whole[1], int32(longer(length(whole[0]), 4))}
}

func testGenerics[T number](s suite) {
	in := count[T](12)
	s.agree(Case{Grid: shoal.Grid(len(in)), Go: generics[T], Call: func(a *Args) shoal.Call {
		return genericsCall[T](Dest[interval[T]](a), Dest[[4]int32](a), In(a, in), Value(a, interval[T]{3, 9}))
	}})
}

//shoal:kernel
func reversed[T any](t shoal.Thread, in []T) T { return in[len(in)-1-t.X] }

func TestGenerics(t *testing.T) {
	s := start(t)
	testGenerics[uint8](s)
	testGenerics[float64](s)
	s.agree(each(reversed[padded], reversedCall[padded], paddeds(21)))
	s.agree(each(reversed[[3]uint8], reversedCall[[3]uint8], generate(70, func(i int) [3]uint8 { return [3]uint8{uint8(i), 2, uint8(-i)} })))
}

//shoal:kernel
func otherPackages(t shoal.Thread, in []int) [6]int64 {
	var counter other.Counter
	var ring other.Ring[point]
	for i := range in[t.X] {
		counter.Add(int64(other.Prime(i)) * other.Scale)
		ring.Put(point{int32(i), other.Prime(i)})
	}
	var h uint64
	for p := range ring.All() {
		h = mix(h, p.norm())
	}
	where, found := slices.BinarySearch(in, t.X+2)
	return [...]int64{counter.Mean(), int64(h), int64(where), int64(bit(found)), int64(slices.Index(in, 3)), int64(cmp.Compare(t.X, 2))}
}

//shoal:func
func farther(a, b point) point { return longer(a, b) }

//shoal:func
func quotient(a, b int32) int32 { return a / b }

func TestOtherPackages(t *testing.T) {
	s := start(t)
	s.agree(each(otherPackages, otherPackagesCall, []int{1, 2, 3, 5, 8}))
	s.fault(each(otherPackages, otherPackagesCall, []int{0, 2, 3}))
	s.fault(each(otherPackages, otherPackagesCall, []int{1, 2, 9}))

	const rows, width = 21, 5
	r := below[int32](2*rows*width, 100)
	points := generate(rows*width, func(i int) point { return point{r[2*i], r[2*i+1]} })
	s.agree(Case{
		Grid: shoal.Grid(rows),
		Go:   func(t shoal.Thread, in []point) point { return other.FoldRows(t, in, width, farther) },
		Call: func(a *Args) shoal.Call {
			return other.FoldRowsCall[point](Dest[point](a), In(a, points), width, fartherFunc)
		},
	})
	divisors := []int32{100, 5, 2, 100, 0, 2}
	s.fault(Case{
		Grid: shoal.Grid(2),
		Go:   func(t shoal.Thread, in []int32) int32 { return other.FoldRows(t, in, 3, quotient) },
		Call: func(a *Args) shoal.Call {
			return other.FoldRowsCall[int32](Dest[int32](a), In(a, divisors), 3, quotientFunc)
		},
	})
}
