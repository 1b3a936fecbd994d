package algo

import (
	"math"

	"github.com/shoal/shoal"
)

// A fold reduces each tile to one value, with an operation that is commutative.
// A tile is strips of rows of columns. Each column of each strip is combined from
// top to bottom, then each column's strips, then the columns. A GPU and a CPU share
// that work out differently but keep its order, so their floats agree.
const (
	foldColumns = 32
	stripRows   = 16
	foldStrips  = 32
	stripSize   = stripRows * foldColumns
	foldTile    = foldStrips * stripSize
)

// vector is the number of neighbours that a lane takes: 16 bytes of float32.
const vector = 4

// A folding is what to fold: n elements, and beyond them the identity.
type folding[T any] struct {
	n        int
	at       func(int) T
	op       func(T, T) T
	identity T
}

// strip combines the rows of a strip into some neighbouring columns.
func (f folding[T]) strip(columns []T, first int, whole bool) {
	for c := range columns {
		columns[c] = f.identity
	}
	for row := range stripRows {
		for c := range columns {
			v := f.identity
			if i := first + row*foldColumns + c; whole || i < f.n {
				v = f.at(i)
			}
			columns[c] = f.op(columns[c], v)
		}
	}
}

// finish combines the lanes' columns into the tile's result.
func (f folding[T]) finish(l shoal.Lane, dst []T, columns *[foldColumns]T) {
	if l.Barrier(); l.Local.X == 0 {
		total := f.identity
		for _, v := range columns {
			total = f.op(total, v)
		}
		dst[l.Group.X] = total
	}
}

// together gives each lane a vector of columns in one strip, and has all its loads
// in flight at once.
func (f folding[T]) together(l shoal.Lane, dst []T, strips *[foldStrips][foldColumns]T) {
	const across = foldColumns / vector
	strip, column := l.Local.X/across, l.Local.X%across*vector
	tile, own := l.Group.X*foldTile, [vector]T{}
	if first := tile + strip*stripSize + column; tile+foldTile <= f.n {
		f.strip(own[:], first, true)
	} else {
		f.strip(own[:], first, false)
	}
	for c, v := range own {
		strips[strip][column+c] = v
	}
	if l.Barrier(); l.Local.X < foldColumns {
		total := f.identity
		for s := range strips {
			total = f.op(total, strips[s][l.Local.X])
		}
		strips[0][l.Local.X] = total
	}
	f.finish(l, dst, &strips[0])
}

// alone gives each lane a column, so that a CPU's vectors read the tile in order.
func (f folding[T]) alone(l shoal.Lane, dst []T, columns *[foldColumns]T) {
	total := f.identity
	for strip := range foldStrips {
		var own [1]T
		if first := l.Group.X*foldTile + strip*stripSize; first+stripSize <= f.n {
			f.strip(own[:], first+l.Local.X, true)
		} else if first < f.n {
			f.strip(own[:], first+l.Local.X, false)
		} else {
			break
		}
		total = f.op(total, own[0])
	}
	columns[l.Local.X] = total
	f.finish(l, dst, columns)
}

func elements[T any](x []T, identity T, op func(T, T) T) folding[T] {
	return folding[T]{len(x), func(i int) T { return x[i] }, op, identity}
}

// products rounds each one, as every device can.
func products[T Number](x, y []T) folding[T] {
	return folding[T]{n: len(x), at: func(i int) T { return T(x[i] * y[i]) }, op: add[T]}
}

//shoal:kernel group=lanes
func foldTogether[T any](l shoal.Lane, dst, x []T, identity T, op func(T, T) T, s *shoal.Shared[[foldStrips][foldColumns]T]) {
	elements(x, identity, op).together(l, dst, &s.V)
}

//shoal:kernel group=foldColumns
func foldAlone[T any](l shoal.Lane, dst, x []T, identity T, op func(T, T) T, s *shoal.Shared[[foldColumns]T]) {
	elements(x, identity, op).alone(l, dst, &s.V)
}

//shoal:kernel group=lanes
func dotTogether[T Number](l shoal.Lane, dst, x, y []T, s *shoal.Shared[[foldStrips][foldColumns]T]) {
	products(x, y).together(l, dst, &s.V)
}

//shoal:kernel group=foldColumns
func dotAlone[T Number](l shoal.Lane, dst, x, y []T, s *shoal.Shared[[foldColumns]T]) {
	products(x, y).alone(l, dst, &s.V)
}

// A candidate is an element, and its place in a tile.
type candidate[T Real] struct {
	value T
	place int32
}

// same is ==, but tells zeros apart by their sign, and takes all NaNs for one.
func same[T Real](a, b T) bool {
	if !isFloat[T]() {
		return a == b
	}
	return a == b && (math.Float32bits(float32(a))^math.Float32bits(float32(b)))>>31 == 0 || a != a && b != b
}

// winner returns the candidate that op chooses, or the earlier of equals.
func winner[T Real](a, b candidate[T], op func(T, T) T) candidate[T] {
	if best := op(a.value, b.value); same(best, b.value) && (b.place < a.place || !same(best, a.value)) {
		return b
	}
	return a
}

// locate finds the first element that op chooses in one tile of x: the one that
// tile[0] names, or the only one.
//
//shoal:kernel group=lanes
func locate[T Real](l shoal.Lane, dst []int, x []T, tile []int, op func(T, T) T, s *shoal.Shared[[lanes]candidate[T]]) {
	const side = 16 // of the lanes, as a square
	first := 0
	if len(tile) > 0 {
		first = tile[0] * foldTile
	}
	x = x[first:min(first+foldTile, len(x))]
	best := candidate[T]{value: x[0]}
	for row := range tilesOf(len(x), lanes) {
		if i := row*lanes + l.Local.X; i < len(x) {
			best = winner(best, candidate[T]{x[i], int32(i)}, op)
		}
	}
	s.V[l.Local.X] = best
	if l.Barrier(); l.Local.X < side {
		for row := range side {
			best = winner(best, s.V[row*side+l.Local.X], op)
		}
		s.V[l.Local.X] = best
	}
	if l.Barrier(); l.Local.X == 0 {
		for i := range side {
			best = winner(best, s.V[i], op)
		}
		dst[0] = first + int(best.place)
	}
}
