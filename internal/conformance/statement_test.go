package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

func swapInLoop(turns int) [2]int {
	a, b := 1, 2
	for range turns {
		a, b = b, a
	}
	return [2]int{a, b}
}

func shadowing(turns int) [2]int {
	s := 0
	for i := range turns {
		s += i
	}
	i := 5
	for i < 7 {
		i := i * 10
		s += i
		if i > 0 {
			break
		}
	}
	return [2]int{s, i}
}

func labelledExits(n int) (s int) {
outer:
	for a := range n {
		for b := range n {
			switch {
			case b > a:
				continue outer
			case a == 3:
				break outer
			case b == 1:
				if a >= 0 {
					break
				}
				s += 100
			default:
				s += 10
			}
			s++
		}
	}
	return s
}

func tupleAssignment(next int) [2]int {
	s := make([]int, 2)
	i := 0
	i, s[i] = next, 7
	return [2]int{s[0], s[i]}
}

func bump(n *int) int {
	*n++
	return *n
}

func evaluatedOnce(n int) [2]int {
	var s [8]int
	s[bump(&n)&7] += 5
	return [2]int{n, s[1]}
}

func storeTen(s []int) int {
	s[0] = 10
	return 2
}

func orderAsGc(first int) int {
	s := []int{first}
	s[0] += storeTen(s)
	return s[0]
}

func oddNames(kernel int) int {
	half, global, loop, let, __x, π := kernel/2, 1, 2, 3, 4, 3
	return half + global*loop + let - __x + π
}

type statementResults struct {
	Swap, Shadow, Tuple, Once [2]int
	Exits, Order, Names       int
}

func knownStatements(n int) statementResults {
	return statementResults{swapInLoop(n), shadowing(n), tupleAssignment(n & 1), evaluatedOnce(n - 3), labelledExits(n + 1), orderAsGc(n - 2), oddNames(n)}
}

//shoal:kernel
func statementPitfalls(t shoal.Thread, in []int) [2]statementResults {
	return [...]statementResults{knownStatements(in[t.X]), knownStatements(3)}
}

func TestStatementPitfalls(t *testing.T) {
	s := start(t)
	want(s, knownStatements(3), statementResults{[2]int{2, 1}, [2]int{53, 5}, [2]int{7, 0}, [2]int{1, 5}, 46, 12, 5})
	s.agree(each(statementPitfalls, statementPitfallsCall, count[int](9)))
}

func collatz(n int) (steps int) {
	for ; n != 1; steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return steps
}

//shoal:kernel
func collatzSteps(t shoal.Thread, in []int) [2]int { return [2]int{collatz(in[t.X]), collatz(77031)} }

//shoal:kernel
func countTo(t shoal.Thread, in []int32) (n int32) {
	for range in[t.X] {
		n++
	}
	return n
}

func TestLongLoops(t *testing.T) {
	s := start(t)
	want(s, collatz(77031), 350)
	s.agree(each(collatzSteps, collatzStepsCall, []int{77031, 1, 27, 2, 97}))
	s.agree(each(countTo, countToCall, []int32{1_000_000}))
}

//shoal:kernel
func branches(t shoal.Thread, in []int) (r [6]int) {
	x := in[t.X]
	if y := x * 3; y < 0 {
		r[0] = -y
	} else if z := y % 4; z == 1 || z == 3 && x > 4 {
		r[0] = z
	} else {
		r[0] = y + z
	}

	switch x {
	case 0, 1:
		r[1]++
		fallthrough
	default:
		r[1] += 10
		fallthrough
	case 5:
		r[1] += 100
	case -2, 7:
	}

	// Case expressions run in order, and only until one matches.
	calls := 0
	switch y := x & 7; y {
	case bump(&calls), bump(&calls):
		r[2] = 1
	case bump(&calls) * 2:
		r[2] = 2
	}
	r[3] = calls

	switch f := float32(x) / 2; {
	case f > 2:
		if x&1 == 0 {
			break
		}
		r[4] = 1
	case f < -1:
		return r
	}

	type point struct{ x, y int }
	switch (point{x & 1, x & 2}) {
	case point{0, 0}:
		r[5] = 1
	case point{1, 2}:
		r[5] = 2
	}
	switch {
	}
	return
}

//shoal:kernel
func shortCircuit(t shoal.Thread, in []int) [4]int {
	i, calls := t.X+1, 0
	d := in[t.X]
	either := d > 2 || bump(&calls) > 0 && d < 0 || bump(&calls) > 5
	return [...]int{int(bit(i < len(in) && in[i] > 0)), int(bit(d != 0 && 10/d > 1)), int(bit(either)), calls}
}

func span(lo, hi int) []int { return generate(hi-lo+1, func(i int) int { return lo + i }) }

func TestBranches(t *testing.T) {
	s := start(t)
	s.agree(each(branches, branchesCall, span(-5, 12)))
	s.agree(each(shortCircuit, shortCircuitCall, span(-5, 12)))
}

func threeClauseLoops(n int) (h [12]uint64) {
	for i := 0; i < n; i += 3 {
		h[0] = mix(h[0]+1, i)
	}
	for i := n; i >= -2; i-- {
		h[1] = mix(h[1]+1, i)
	}
	for i := -n; i <= n; i++ {
		if i&1 == 0 {
			continue
		}
		h[2] = mix(h[2], i)
	}
	for i, j := 0, n; i < j; i, j = i+1, j-2 {
		h[3] = mix(h[3], i*j+1)
	}
	for i := 1; i < n; i *= 2 {
		h[4] = mix(h[4], i)
	}
	for i := 0; i < n; i++ { // the body moves the counter
		h[5] = mix(h[5]+1, i)
		i += i & 1
	}
	limit := n
	for i := 0; i < limit; i++ { // and here the limit
		limit -= i & 1
		h[6] = mix(h[6], limit)
	}
	for i := uint8(250); i != uint8(n&7); i++ { // wraps
		h[7] = mix(h[7], i)
	}
	for i := int8(n); i < 127; i += 5 { // steps over its limit and wraps, until it lands on it
		h[8]++
	}
	for i := math.MaxInt64 - n&7; i < math.MaxInt64; i++ {
		h[9] = mix(h[9], i)
	}
	i := 0
	for ; i < n; i += 4 {
	}
	h[10] = uint64(i)
	for {
		if i -= 5; i < 0 {
			break
		}
		h[11]++
	}
	return h
}

func rangeLoops(n int) (h [9]uint64) {
	limit := n
	for i := range limit { // evaluated once, and i is a copy
		limit--
		i *= 2
		h[0] = mix(h[0]+1, i)
	}
	for i := range uint8(n & 15) {
		h[1] = mix(h[1], i-3)
	}
	array := [5]int{n, 2, 3, 4, 5}
	for i, v := range array { // over a copy
		array[(i+1)%5] += v
		h[2] = mix(h[2], v)
	}
	for i, v := range &array { // over the array itself
		array[(i+1)%5] += v
		h[3] = mix(h[3], v)
	}
	s := array[:n&3]
	for i, v := range s {
		s = array[1:]
		s[i]++
		h[4] = mix(h[4], v)
	}
	last, value := -1, -1
	for last, value = range array[n&3:] {
		if value&3 == 0 {
			break
		}
	}
	h[5] = mix(uint64(last), value)
	for array[0] = range n {
	}
	h[6] = uint64(array[0])
	var none *[3]int
	for i := range none {
		h[7] += uint64(i)
	}
	for i := 0; i < 3; i++ { // each turn has its own i
		p := &i
		*p += n & 1
		h[8] = mix(h[8]+1, i)
	}
	return h
}

type loopResults struct {
	ThreeClause [12]uint64
	Range       [9]uint64
}

//shoal:kernel
func loopsFromBuffers(t shoal.Thread, in []int) loopResults {
	return loopResults{threeClauseLoops(in[t.X]), rangeLoops(in[t.X])}
}

//shoal:kernel
func loopsByScalar(t shoal.Thread, n int) [2]loopResults {
	return [...]loopResults{{threeClauseLoops(n), rangeLoops(n)}, {threeClauseLoops(5), rangeLoops(5)}}
}

func TestLoops(t *testing.T) {
	s := start(t)
	s.agree(each(loopsFromBuffers, loopsFromBuffersCall, span(-3, 20)))
	for _, n := range []int{-1, 2, 41} {
		s.agree(Case{Grid: shoal.Grid(3), Go: loopsByScalar, Call: func(a *Args) shoal.Call {
			return loopsByScalarCall(Dest[[2]loopResults](a), Value(a, n))
		}})
	}
}

func countdown(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for n > 0 && yield(n) {
			n--
		}
	}
}

func withSquares(seq func(func(int) bool)) func(func(int, int) bool) {
	return func(yield func(int, int) bool) {
		for v := range seq {
			if !yield(v, v*v) {
				return
			}
		}
	}
}

func twice(yield func() bool) {
	if yield() {
		yield()
	}
}

//shoal:kernel
func rangeOverFuncs(t shoal.Thread, in []int) (h uint64) {
	for range twice {
		h += 7
	}
rows:
	for v, square := range withSquares(countdown(in[t.X])) {
		for w := range countdown(v) {
			switch {
			case square == 121:
				return h + 1
			case w == 8:
				continue rows
			case v == 2 && in[t.X] > 4:
				break rows
			case w == 3:
				continue
			}
			if w+v == 9 {
				break
			}
			h = mix(h, w+square)
		}
		h++
	}
	return h
}

func TestRangeOverFuncs(t *testing.T) {
	start(t).agree(each(rangeOverFuncs, rangeOverFuncsCall, span(-1, 13)))
}

//shoal:kernel
func assignments(t shoal.Thread, in []int) [12]int {
	n := in[t.X]
	a := [4]int{1, 2, 3, 4}
	i, j := n&3, n>>2&3
	a[i], a[j] = a[j], a[i]
	a[i], a[j], i = 10, 20, j
	p, q := &a[0], &a[1]
	p, *p = q, 30
	*p++
	pair := struct{ x, y int }{n, 5}
	pair.x, pair.y = pair.y, pair.x
	pair = struct{ x, y int }{pair.y, pair.x + 1}
	b := a
	b = [4]int{b[3], b[2], b[1], b[0]}
	var u, v = n + 1, n + 2
	u, w := v, u
	_, _ = u, v
	calls := 0
	order := [3]int{bump(&calls), bump(&calls) * 10, bump(&calls) * 100}
	return [...]int{a[0], a[1], a[2], a[3], b[0], b[3], pair.x, pair.y, u, w, i, order[0] + order[1] + order[2]}
}

func TestAssignments(t *testing.T) {
	start(t).agree(each(assignments, assignmentsCall, count[int](16)))
}
