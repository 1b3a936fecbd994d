package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

// risky does the operation that kind names, which faults for some n.
func risky(kind int, s []int32, n int) int32 {
	array := [4]int32{1, 2, 3, 4}
	switch kind {
	case 0:
		return s[n]
	case 1:
		s[n] = 7
	case 2:
		return array[n]
	case 3:
		return s[uint64(n)]
	case 4:
		return s[int8(n)]
	case 5:
		return int32("text"[n])
	case 6:
		return int32(len(s[n:]))
	case 7:
		return int32(len(s[:n]))
	case 8:
		return int32(len(s[2:n]))
	case 9:
		return int32(len(array[:n]))
	case 10:
		return int32(cap(s[:2:n]))
	case 11:
		return int32(cap(s[:n:3]))
	case 12:
		return int32(cap(s[n:2:3]))
	case 13:
		return int32(cap(array[:1:n]))
	case 14:
		return [3]int32(s[:n&3])[0]
	case 15:
		return int32(12 / n)
	case 16:
		return int32(12 % uint8(n))
	case 17:
		_ = 10 / n
	case 18:
		return 1 << n
	case 19:
		return s[0] >> int8(n)
	case 20:
		var p *point
		if n > 0 {
			p = &point{}
		}
		return p.Y
	case 21:
		if n < 0 {
			panic("n is \"negative\": 100% wrong")
		}
	case 22:
		if n < 0 {
			panic(n)
		}
	case 23:
		_ = s[n]
	case 24:
		return int32(squares[n])
	case 25:
		return s[1:3][n]
	case 26:
		return int32(len(hexDigits[n:]))
	case 27:
		if n < 0 {
			panic(n == -1)
		}
	case 28:
		if n < 0 {
			panic(float32(n) / 4)
		}
	}
	return 0
}

//shoal:kernel
func riskyFromBuffers(t shoal.Thread, s []int32, in [][2]int) int32 {
	return risky(in[t.X][0], s, in[t.X][1])
}

//shoal:kernel
func riskyByScalars(t shoal.Thread, s []int32, kind, n int) int32 { return risky(kind, s, n) }

// riskyAsConstants does row's operation with operands that fold.
//
//shoal:kernel
func riskyAsConstants(t shoal.Thread, s []int32, row []int) int32 {
	switch row[0] {
	case 0:
		return risky(1, s, 4)
	case 1:
		return risky(1, s, -1)
	case 2:
		return risky(1, s, 1<<32)
	case 3:
		return risky(2, s, 4)
	case 4:
		return risky(8, s, 1)
	case 5:
		return risky(15, s, 0)
	case 6:
		return risky(17, s, 0)
	case 7:
		return risky(18, s, -1)
	case 8:
		return risky(20, s, 0)
	case 9:
		return risky(22, s, -5)
	}
	return risky(0, s, 3)
}

// faultyOperands lists, for each kind of risky, the values of n that fault.
var faultyOperands = [][]int{
	0: {4, -1, 1 << 32, math.MinInt64}, 1: {4, -1, 1 << 32}, 2: {4, -1}, 3: {-1}, 4: {255, 260}, 5: {4},
	6: {5, -1}, 7: {5, -1}, 8: {1}, 9: {5}, 10: {5, 1, -1}, 11: {4, -1}, 12: {3, -1}, 13: {5}, 14: {2},
	15: {0}, 16: {256}, 17: {0}, 18: {-1}, 19: {128}, 20: {0}, 21: {-1}, 22: {-42}, 23: {4}, 24: {8}, 25: {2}, 26: {17},
	27: {-1}, 28: {-3},
}

func TestFaultMessages(t *testing.T) {
	s, view := start(t), count[int32](4)
	for kind, operands := range faultyOperands {
		for _, n := range operands {
			in := generate(70, func(int) [2]int { return [2]int{2, 3} })
			in[(kind*11+5)%len(in)] = [2]int{kind, n}
			s.fault(Case{Grid: shoal.Grid(len(in)), Go: riskyFromBuffers, Call: func(a *Args) shoal.Call {
				return riskyFromBuffersCall(Dest[int32](a), InOut(a, view), In(a, in))
			}})
		}
	}
}

func TestFaultsFromScalars(t *testing.T) {
	s, view := start(t), count[int32](4)
	for _, kind := range []int{1, 7, 15, 18, 21} {
		for _, n := range append([]int{3}, faultyOperands[kind]...) {
			s.check(Case{Grid: shoal.Grid(1), Go: riskyByScalars, Call: func(a *Args) shoal.Call {
				return riskyByScalarsCall(Dest[int32](a), InOut(a, view), Value(a, kind), Value(a, n))
			}}, n != 3)
		}
	}
}

func TestFaultsFromConstants(t *testing.T) {
	s, view := start(t), count[int32](4)
	for row := range 11 {
		s.check(Case{Grid: shoal.Grid(1), Go: riskyAsConstants, Call: func(a *Args) shoal.Call {
			return riskyAsConstantsCall(Dest[int32](a), InOut(a, view), In(a, []int{row}))
		}}, row < 10)
	}
}

// firstOfSeveral can fault at four places, of which only the first reached counts.
//
//shoal:kernel
func firstOfSeveral(t shoal.Thread, in []int) (total int) {
	n := in[t.X]
	for i := range 6 {
		total += in[n+i]
		total += 100 / (n + i - 7)
		total += in[len(in)+2-n]
	}
	return total << (n - 4)
}

// endless would never finish if a thread went on after its fault.
//
//shoal:kernel
func endless(t shoal.Thread, in []int) (steps int) {
	for {
		for i := t.X; in[i] != 1; i++ {
			steps++
		}
		if steps >= 0 {
			return steps
		}
	}
}

// unreached has faults that hoisting or speculation would bring about.
//
//shoal:kernel
func unreached(t shoal.Thread, in []int, zero int) (total int) {
	for range in[t.X] & zero {
		total += in[len(in)] + 1/zero
	}
	for i := range 1 << 40 {
		if i == len(in) {
			break
		}
		total += in[i]
	}
	if in[t.X] < 0 {
		total += in[zero-1] << (zero - 1)
	}
	return total + int(bit(1/float32(zero) > math.MaxFloat32))
}

func TestFaultsAndControlFlow(t *testing.T) {
	s := start(t)
	for _, n := range []int{-1, 2, 3, 5, 8, 15, 20} {
		in := generate(20, func(int) int { return 9 })
		in[13] = n
		s.check(each(firstOfSeveral, firstOfSeveralCall, in), n != 8)
	}
	in := make([]int, 40)
	in[30] = 1
	s.fault(each(endless, endlessCall, in))
	s.agree(Case{Grid: shoal.Grid(len(in)), Go: unreached, Call: func(a *Args) shoal.Call {
		return unreachedCall(Dest[int](a), In(a, in), Value(a, 0))
	}})
}

//shoal:kernel
func strided(t shoal.Thread, in []uint8, base, stride int) uint8 { return in[base+t.X*stride] }

// A proof that is worked out with wrapping or narrowed numbers would pass these.
func TestProofsDoNotOverflow(t *testing.T) {
	s, in := start(t), noise[uint8](64)
	for _, c := range []struct {
		base, stride int
		faults       bool
	}{
		{0, 15, false}, {63, -15, false}, {0, 16, true}, {63, -16, true}, {1 << 32, 1, true}, {0, 1 << 32, true},
		{0, 1 << 30, true}, {0, 1 << 62, true}, {3, math.MinInt64, true}, {math.MaxInt64, 1, true},
	} {
		s.check(Case{Grid: shoal.Grid(5), Go: strided, Call: func(a *Args) shoal.Call {
			return stridedCall(Dest[uint8](a), In(a, in), Value(a, c.base), Value(a, c.stride))
		}}, c.faults)
	}
}
