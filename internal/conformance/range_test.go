package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

// These kernels invite proofs that a number is small, on both sides of the truth.

//shoal:kernel
func creeping(t shoal.Thread, seeds []int, turns, step int) [5]int {
	var table [4]int
	once, doubled := 0, 1
	for range min(turns, 1) {
		once += seeds[t.X]
	}
	kept := seeds[t.X]
	for range turns / 100 {
		kept = 0
	}
	level := 0
	for i := range turns {
		table[i%4] = max(table[(i+t.X)%4]+step, table[3]-1)
		if table[i%4] > level {
			level += step
		} else {
			level--
		}
		once, kept, doubled = max(once-1, -5), max(kept+1, 9), max(doubled+doubled, 3)
	}
	return [...]int{max(table[0], table[1], 7), min(level, table[2]), once, kept, doubled}
}

func TestCreepingNumbers(t *testing.T) {
	s, seeds := start(t), integerEdges[int]()
	for _, c := range [][2]int{{0, 1}, {1, 1}, {40, 1}, {40, -3}, {40, 1 << 18}, {40, 1 << 27}, {3, math.MaxInt32}} {
		s.agree(Case{Grid: shoal.Grid(len(seeds)), Go: creeping, Call: func(a *Args) shoal.Call {
			return creepingCall(Dest[[5]int](a), In(a, seeds), Value(a, c[0]), Value(a, c[1]))
		}})
	}
}

//shoal:kernel
func smallParts(t shoal.Thread, by, n int) [6]int {
	x := t.X + by
	return [...]int{x % n, x / 2, x >> 2, x & 3, int(uint8(x) >> 1), int(int8(4*x+3) >> 1)}
}

func TestSmallParts(t *testing.T) {
	s := start(t)
	for _, c := range [][2]int{{0, 150}, {1, 150}, {0, 149}, {-16, 200}, {math.MaxInt32 - 299, 1 << 30}} {
		s.agree(Case{Grid: shoal.Grid(300), Go: smallParts, Call: func(a *Args) shoal.Call {
			return smallPartsCall(Dest[[6]int](a), Value(a, c[0]), Value(a, c[1]))
		}})
	}
}

//shoal:kernel
func clamps[T integer](t shoal.Thread, in []T) (out [6]uint8) {
	x := in[t.X]
	either := func(c bool, limit uint8) uint8 {
		if c {
			return limit
		}
		return uint8(x)
	}
	least := wrap[T](math.MinInt64) // zero, or a 64-bit type's least
	return [...]uint8{either(x < 2, 2), either(x < 2, 1), either(x <= 2, 1), either(x >= 100, 99), either(x > 100, 99), either(x < least, 255)}
}

func TestClamps(t *testing.T) {
	s := start(t)
	s.agree(each(clamps[int], clampsCall[int], append(integerEdges[int](), count[int](103)...)))
	s.agree(each(clamps[uint8], clampsCall[uint8], count[uint8](256)))
}

//shoal:kernel
func smallSums[T integer](t shoal.Thread, in []T) (out [4]int) {
	sum, hash, seen := in[t.X], T(1), 0
	for i, v := range in {
		if v > sum {
			sum += v
		} else if i%3 == 0 {
			sum -= 77
		}
		hash = hash*31 + sum<<1 - v>>1
		seen += int(hash) + int(uint16(sum))
	}
	for i := T(0); i < sum&7; i++ {
		hash++
	}
	return [...]int{int(sum), int(hash / 3), seen, int(float32(sum))}
}

func TestSmallSums(t *testing.T) {
	s := start(t)
	s.agree(each(smallSums[uint8], smallSumsCall[uint8], noise[uint8](70)))
	s.agree(each(smallSums[int8], smallSumsCall[int8], noise[int8](70)))
	s.agree(each(smallSums[int16], smallSumsCall[int16], noise[int16](70)))
}
