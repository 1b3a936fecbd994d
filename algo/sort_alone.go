package algo

import "github.com/shoal/shoal"

// The kernels here have groups of one lane, which a CPU runs as scalar code.

// A table is elements and their values. If the sort has only keys, values is empty.
type table[T, V any] struct {
	elements []T
	values   []V
}

// spanOf returns the elements that a group has, of n.
func spanOf(l shoal.Lane, span, n int) (first, end int) {
	return l.Group.X * span, min(l.Group.X*span+span, n)
}

// startOf returns the index of a group's count for a digit. Scanning the counts in
// this order gives the place of the group's first element with the digit.
func startOf(l shoal.Lane, digit int) int { return digit*(l.Size.X/l.GroupSize.X) + l.Group.X }

// countSpan adds up the digits of some elements, and in the first pass surveys them.
func countSpan[T any, K Real](counts *[digits]int, src []T, first, end int, key func(T) K, p pass) (found survey) {
	if p > 0 {
		for i := first; i < end; i++ {
			counts[digitOf(key(src[i]), p)]++
		}
		return found
	}
	before := orderOf(key(src[max(first-1, 0)]))
	for i := first; i < end; i++ {
		order := orderOf(key(src[i]))
		counts[order%digits]++
		found.compare(before, order)
		before = order
	}
	return found
}

// moveSpan moves each of some elements to the next place for its digit.
func moveSpan[T, V any, K Real](dst, src table[T, V], next *[digits]int, first, end int, key func(T) K, p pass) {
	for i := first; i < end; i++ {
		element := src.elements[i]
		place := &next[digitOf(key(element), p)]
		at := *place
		*place = at + 1
		if dst.elements[at] = element; len(src.values) > 0 {
			dst.values[at] = src.values[i]
		}
	}
}

//shoal:kernel group=1
func countDigitsAlone[T any, K Real](l shoal.Lane, starts []int, found []survey, src []T, key func(T) K, p pass, span int, counts *shoal.Shared[[digits]int]) {
	if p > 0 && !found[0].needs(p) {
		return
	}
	first, end := spanOf(l, span, len(src))
	if own := countSpan(&counts.V, src, first, end, key, p); p == 0 {
		found[0].merge(own)
	}
	for digit := range digits {
		starts[startOf(l, digit)] = counts.V[digit]
	}
}

//shoal:kernel group=1
func moveAlone[T, V any, K Real](l shoal.Lane, dst []T, dstValues []V, src []T, srcValues []V, starts []int, found []survey,
	key func(T) K, p pass, span int, next *shoal.Shared[[digits]int]) {
	if !found[0].needs(p) {
		return
	}
	for digit := range digits {
		next.V[digit] = starts[startOf(l, digit)]
	}
	first, end := spanOf(l, span, len(src))
	moveSpan(table[T, V]{dst, dstValues}, table[T, V]{src, srcValues}, &next.V, first, end, key, p)
}

// sortAlone makes every pass.
//
//shoal:kernel group=1
func sortAlone[T, V any, K Real](l shoal.Lane, x []T, values []V, spare []T, spareValues []V, key func(T) K, passes pass, next *shoal.Shared[[digits]int]) {
	if len(x) == 0 {
		return
	}
	var found survey
	move := func(dst, src table[T, V], p pass) {
		if own := countSpan(&next.V, src.elements, 0, len(x), key, p); p == 0 {
			found = own
		}
		if found.needs(p) {
			at := 0
			for digit := range digits {
				next.V[digit], at = at, at+next.V[digit]
			}
			moveSpan(dst, src, &next.V, 0, len(x), key, p)
		}
		for digit := range digits {
			next.V[digit] = 0
		}
	}
	home, away := table[T, V]{x, values}, table[T, V]{spare, spareValues}
	for p := pass(0); p < passes; p += 2 {
		if p == 0 || found.needs(p) {
			move(away, home, p)
		}
		if found.needs(p) {
			move(home, away, p+1)
		}
	}
}
