package semantics

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sort"
	"sync/atomic"
)

type counter struct{ n int }

func (c counter) get() int   { return c.n }
func (c *counter) add(d int) { c.n += d }

type wrapped struct {
	_ int
	counter
}

type linked struct{ *wrapped }

//shoal:func
func methods(n int) int {
	w := wrapped{counter: counter{n}}
	l := linked{&w}
	before, add := l.get, w.add
	add(10)
	(*wrapped).add(&w, 20)
	linked.add(l, 1)
	if n == 7 {
		l.wrapped = nil
	}
	return digits(before(), l.get(), (*counter).get(&w.counter), wrapped.get(w))
}

type stack[T any] struct {
	items [4]T
	n     int
}

func (s *stack[E]) push(v E) { s.items[s.n] = v; s.n++ }

func total[T any, P interface {
	*T
	add(int)
	get() int
}](n int) int {
	type local struct{ v T }
	var s stack[local]
	s.push(local{})
	p := P(&s.items[0].v)
	p.add(n)
	return P.get(p)
}

type tally int

func weigh[T any](x T) int {
	if c, ok := any(x).(counter); ok {
		return c.n
	}
	n, isInt := any(x).(int)
	if _, isTally := (any(x)).(tally); isTally || isInt {
		return n + 1
	}
	return 2
}

//shoal:func
func assertions(n int) int {
	c := counter{n}
	_, _ = any(func() int { c.add(1); return 0 }()).(bool)
	return digits(weigh(c), weigh(n), weigh(tally(n)), weigh(&c))
}

func halve[T ~int8 | ~float32 | ~uint64](x T) T { return (x*100 + 1) / T(2) }

//shoal:func
func generics(n int) int {
	var h func(int8) int8 = halve
	return digits(total[counter](n), total[wrapped](2*n), int(h(int8(n))), int(2*halve(float32(n))), int(halve(uint64(n))))
}

var (
	names  = [...]string{"zero", "één", 3: "\xff世"}
	primes = []uint8{2, 3, 5, 7, 11, 13, 17}
	rows   = [][]int{{1}, {2, 3}, nil}
	origin = struct {
		tag bool
		z   complex64
		at  [2]int16
	}{z: 1 - 2i, at: [2]int16{1: -4}}
)

//shoal:func
func packageVariables(n int) int {
	return digits(int(primes[n]), len(rows[n%3]), int(imag(origin.z)), int(origin.at[n%2]))
}

//shoal:func
func constantStrings(n int) (sum int) {
	s := names[n%4]
	for i, r := range s {
		sum += (i + 1) * int(r)
	}
	switch s {
	case "", "zero":
		sum = -sum
	}
	if s < "zz" && max(s, "a") != "a" {
		sum += 1 << 30
	}
	return sum + int(s[n/4:][0]) + int([]byte("abc")[n%3])
}

//shoal:func
func equality(n int) (r int) {
	type key struct {
		_    int
		name [2]string
		x    float64
	}
	a, b := key{1, [2]string{"a", "b"}, 1}, key{2, [2]string{"a", "abc"[n%3:][:1]}, float64(n) / float64(n)}
	var none []int
	var f func()
	for _, holds := range []bool{a == b, b != a, none == nil, nil == f, [2]int{n, 1} == [2]int{1, n}} {
		if r *= 2; holds {
			r++
		}
	}
	return r
}

//shoal:func
func builtins(n int) int {
	s := make([]int, n, 6)
	sparse := [...]int{30: n, 2: 5, 6}
	copied := copy(s, sparse[1:])
	clear(s[:n/2])
	p := new(n + 1)
	ps := []*counter{{*p}, nil}
	return digits(copied, s[:6][2], sparse[30], ps[0].n, [2]int(s)[1], len((*[1]int)(s)))
}

//shoal:func
func constants(n int) int {
	const big = 1 << 63
	var u uint8
	for u = range 3 {
	}
	var wide uint64 = big >> n
	return digits(int(u), int(wide>>57), int(uint8(200)<<n>>2.0), n&^2, -n>>big, int(math.Float32bits(-1e-60)))
}

//shoal:func
func otherPackages(n int) int {
	s := []int{n, 5, 1, 6}
	slices.Reverse(s)
	var raw [4]byte
	binary.BigEndian.PutUint32(raw[:], uint32(n))
	var count atomic.Int32
	count.Add(int32(n))
	count.CompareAndSwap(3, 30)
	root := sort.Search(10, func(i int) bool { return i*i >= n })
	return digits(slices.Index(s, slices.Max(s)), cmp.Compare(n, 3), int(raw[3]), int(count.Load()), root)
}

//shoal:func
func powersOfInfinity(n int) int {
	y := [...]float64{-3, -2, -1, -0.5, 0.5, 2, 3, 1e300}[n]
	return int(math.Float64bits(math.Pow(math.Inf(-1), y)))
}

//shoal:func
func library(n int) int {
	quotient, _ := bits.Div64(uint64(n), 9, uint64(7-n))
	apply := func(f func(float64) float64) int { return int(f(float64(n)+1e-10) * 1e-3) }
	return int(quotient) + apply(math.Gamma) + apply(math.Floor) + int(cmplx.Abs(complex(3, float64(n)))) + bits.Len8(uint8(n))
}
