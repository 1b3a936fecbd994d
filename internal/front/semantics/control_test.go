package semantics

import (
	"iter"
	"slices"
)

//shoal:func
func switches(n int) (r int) {
	tries := 0
	switch x := n * 2; x {
	case 0, 2:
		r++
		fallthrough
	default:
		r += 10
		if x == 2 {
			break
		}
		fallthrough
	case bump(&tries) + 3, bump(&tries) + 4:
		r += 20
	case 8:
	}
	return digits(r, tries)
}

//shoal:func
func longSwitch(n int) int {
	switch n * 3 {
	case 0:
		return 5
	case 1:
	case 2:
	case 3:
		n += 40
	case 4:
	case 5:
	case 7:
	case 8:
	case 10:
	case 11:
	case 12:
		if n > 0 {
			break
		}
		n = 0
	case 13:
	case 14:
	case 16:
	case 17:
	case 18:
		n *= n
	case 19:
	default:
		n = -n
	}
	return n
}

//shoal:func
func labels(n int) (s int) {
outer:
	for a := range n {
	inner:
		switch {
		case a == 5:
			break outer
		default:
			for b := 0; ; b++ {
				if b > a {
					continue outer
				} else if c := a + b; c == 4 {
					break inner
				}
				s += 10
			}
		}
		s++
	}
	return s
}

//shoal:func
func loopVariables(n int) (sum int) {
	for i := 0; i < 10; i++ {
		skip := func() { i += n }
		skip()
		sum += i
	}
	for i := 0; bump(&i) < n; i++ {
		sum += 100
	}
	for i := range n {
		i *= 2
		sum += 1000 * i
	}
	for i := 0; i < n; i++ {
		var fresh [2]int
		fresh[i%2]++
		sum += func() int { return 10000 * i * (fresh[0] + fresh[1]) }()
	}
	return sum
}

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

//shoal:func
func rangeFuncs(n int) int {
	sum := 0
outer:
	for a := range upTo(n) {
		for i, b := range slices.Backward([]int{1, 2, 3}) {
			switch {
			case a == 1:
				continue outer
			case a == 2 && i == 1:
				continue
			case a == 4 && n == 5:
				break outer
			case a == 5:
				return -sum
			}
			if sum += b; a == 3 {
				break
			}
		}
		sum += 100
	}
	return sum
}

//shoal:func
func deafIterator(n int) (last int) {
	deaf := func(yield func(int) bool) {
		yield(0)
		yield(1)
	}
	for last = range deaf {
		if last == n {
			break
		}
	}
	return last
}

//shoal:func
func lateIterator(n int) (last int) {
	var kept func(int) bool
	for last = range func(yield func(int) bool) { kept = yield } {
	}
	if n > 3 {
		kept(n)
	}
	return last
}
