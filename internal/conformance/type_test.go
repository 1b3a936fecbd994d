package conformance

import (
	"context"
	"slices"
	"testing"
	"unsafe"

	"github.com/shoal/shoal"
)

type padded struct {
	A bool
	B int32
	C uint8
	D float64
	E [3]float32
	F uint16
}

func paddeds(n int) []padded {
	return generate(n, func(i int) padded {
		return padded{i%3 == 0, int32(-i), uint8(i), float64(i) / 3, [3]float32{1, float32(i), 3}, uint16(i * 1000)}
	})
}

//shoal:kernel
func flipField(t shoal.Thread, p []padded) { p[t.X].A = !p[t.X].A }

//shoal:kernel
func copyStructs(t shoal.Thread, in []padded, extra padded) (padded, bool) {
	p := in[t.X]
	p.E[t.X%3] = extra.E[p.C%3]
	p.F += extra.F
	return p, in[t.X] == extra
}

func TestLayout(t *testing.T) {
	s, in := start(t), paddeds(37)
	want(s, unsafe.Sizeof(padded{}), 40)
	for skew := range 2 {
		s.agree(Case{Grid: shoal.Grid(len(in)), Skew: skew, Go: flipField, Call: func(a *Args) shoal.Call {
			return flipFieldCall(InOut(a, in))
		}})
		s.agree(Case{Grid: shoal.Grid(len(in)), Skew: skew, Go: copyStructs, Call: func(a *Args) shoal.Call {
			return copyStructsCall(Dest[padded](a), Dest[bool](a), In(a, in), Value(a, in[5]))
		}})
	}
}

type point struct{ X, Y int32 }

//shoal:kernel
func elementStores(t shoal.Thread, p []point) int32 {
	p[t.X].X = 1
	q := p[t.X]
	q.X = 9
	r := &p[t.X]
	r.Y = 2
	return q.X + q.Y + p[t.X].Y
}

func TestElementStores(t *testing.T) {
	s, p := start(t), make([]point, 1)
	elementStores(shoal.Thread{}, p)
	want(s, p[0], point{1, 2})
	in := generate(19, func(i int) point { return point{5, int32(i)} })
	s.agree(Case{Grid: shoal.Grid(len(in)), Go: elementStores, Call: func(a *Args) shoal.Call {
		return elementStoresCall(Dest[int32](a), InOut(a, in))
	}})
}

type (
	sprite struct {
		point
		Tag   [3]uint8
		_     int16
		Empty struct{}
		None  [0]int64
	}
	scene struct {
		sprite
		Corners [2][2]point
	}
)

func (p *point) move(d int32) { p.X, p.Y = p.X+d, p.Y-d }
func (p point) norm() int32   { return p.X*p.X + p.Y*p.Y }

//shoal:kernel
func nestedValues(t shoal.Thread, in []int) (s scene) {
	n := in[t.X]
	s.X = int32(n)
	s.move(3)
	s.Tag = [3]uint8{2: 9, 0: uint8(s.norm())}
	s.Corners[n&1][n>>1&1] = s.point
	old := s
	s.Corners[n>>2&1][0].move(1)
	s.Corners[1], s.Corners[0] = s.Corners[0], s.Corners[1]
	linked := struct{ *point }{&s.Corners[1][1]}
	linked.move(linked.norm())
	s.Tag[1] = bit(old.Corners == s.Corners) + 2*bit(old.sprite != s.sprite) + 4*bit(struct{ X, Y int32 }(s.point) == struct{ X, Y int32 }{4, -3})
	return s
}

//shoal:kernel
func localArrays(t shoal.Thread, in []uint32) (sorted [9]uint8) {
	var tally [300]uint16
	h := in[t.X]
	for i := range sorted {
		h = h*1664525 + 1013904223
		var fresh [4]uint8 // zeroed on each turn
		fresh[h>>30] += uint8(h >> 8)
		tally[h%300]++
		sorted[i] = fresh[h>>28&3] + uint8(tally[h%300]+tally[i])
	}
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j] < sorted[j-1]; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	return sorted
}

//shoal:kernel
func pointers(t shoal.Thread, in []int32) [8]int32 {
	n := in[t.X]
	x, y := n, n*2
	array := [3]int32{7, 8, 9}
	p := &x
	switch n % 3 {
	case 1:
		p = &y
	case 2:
		p = &array[n/3%3]
	}
	*p += 100
	pp := &p
	**pp++
	fresh := new(point)
	fresh.move(*p)
	literal := &point{Y: n}
	literal.move(1)
	var maybe *int32
	if n > 4 {
		maybe = &in[t.X]
	}
	read := int32(-1)
	if maybe != nil {
		read = *maybe
	}
	return [...]int32{x, y, array[0] + array[1]*2 + array[2]*3, fresh.Y, literal.Y, read, int32(bit(p == &y)), *new(n + 1)}
}

func TestValuesAndPointers(t *testing.T) {
	s := start(t)
	s.agree(each(nestedValues, nestedValuesCall, count[int](17)))
	s.agree(each(localArrays, localArraysCall, noise[uint32](70)))
	s.agree(each(pointers, pointersCall, count[int32](19)))
}

type ledger struct {
	Name  uint8
	Rows  [3][90]int16
	Total int32
}

func (l ledger) doubled(row int) ledger {
	for i, v := range l.Rows[row] {
		l.Rows[row][i] = 2 * v
	}
	l.Total++
	return l
}

// largeValues has values too large for registers, each of which is still a copy.
//
//shoal:kernel
func largeValues(t shoal.Thread, in []ledger) (ledger, [4]int16) {
	mine := in[t.X]
	before := mine
	mine.Rows[0], mine.Rows[1] = mine.Rows[1], mine.Rows[0]
	row := mine.Rows[t.X%3]
	mine = mine.doubled(t.X % 3)
	if t.X&1 == 0 {
		before = mine
	}
	return mine, [...]int16{row[t.X], mine.doubled(2).Rows[2][t.X], int16(bit(before == mine)), int16(bit(row != in[t.X].Rows[2]))}
}

// pointerTables keeps pointers, slices and strings in arrays that data indexes.
//
//shoal:kernel
func pointerTables(t shoal.Thread, in []int32) [6]int32 {
	n := in[t.X]
	x, local := n, [3]int32{4, 5, 6}
	pointers := [3]*int32{&x, &local[1], new(int32)}
	pointers[n%3] = &local[2]
	*pointers[n/3%3] += 10
	views := [3][]int32{in[2:], local[:], nil}
	words := [3]string{"one", "three", "one"}
	return [...]int32{x, local[1], local[2], sum(views[n%3]), int32(words[n%3][2]), int32(bit(words[n%3] == words[n/3%3]))}
}

func TestLargeValues(t *testing.T) {
	s, r := start(t), noise[int16](300)
	in := generate(7, func(i int) ledger {
		return ledger{uint8(i), [3][90]int16{[90]int16(r[i:]), [90]int16(r[100:]), [90]int16(r[200+i:])}, 5}
	})
	s.agree(Case{Grid: shoal.Grid(len(in)), Go: largeValues, Call: func(a *Args) shoal.Call {
		return largeValuesCall(Dest[ledger](a), Dest[[4]int16](a), In(a, in))
	}})
	s.agree(each(pointerTables, pointerTablesCall, count[int32](11)))
}

func sum[T number](s []T) (total T) {
	for _, v := range s {
		total += v
	}
	return total
}

//shoal:kernel
func slicing(t shoal.Thread, in []int) [14]int {
	nested := in[1:50][2:10][3:5]
	window := in[t.X : t.X+2 : t.X+5]
	local := [6]int{1, 2, 3, 4, 5, 6}
	tail := local[t.X%7:]
	either := local[:2]
	if t.X&1 == 1 {
		either = in[10:13]
	}
	var none []int
	made := make([]int, 2, 5)
	made[:5][t.X%5] = 4
	rest, steps := in[:t.X], 0
	for len(rest) > 2 {
		steps += rest[0]
		rest = rest[3:]
	}
	return [...]int{
		nested[0], nested[1], cap(nested), len(window), cap(window), window[:5][4], sum(tail), sum(either),
		len(none) + int(bit(none == nil)) + 2*int(bit(tail == nil)), sum(made), steps,
		[2]int(window)[1], (*[3]int)(in[t.X:])[2], len(in[len(in):]),
	}
}

//shoal:kernel
func copyAndClear(t shoal.Thread, rows []int16) (local [8]int16) {
	row := rows[t.X*8:][:8]
	n := copy(local[t.X%9:], row)
	copy(row[t.X%3:], row)     // overlaps forwards
	copy(local[:], local[2:7]) // and backwards
	clear(row[t.X%5 : 5])
	clear(local[:t.X%2])
	row[7] = int16(n)
	return local
}

func TestSlices(t *testing.T) {
	s := start(t)
	c := each(slicing, slicingCall, count[int](100))
	c.Grid.X = 23
	s.agree(c)
	rows := noise[int16](8 * 45)
	s.agree(Case{Grid: shoal.Grid(45), Go: copyAndClear, Call: func(a *Args) shoal.Call {
		return copyAndClearCall(Dest[[8]int16](a), InOut(a, rows))
	}})
}

const (
	hexDigits = "0123456789abcdef"
	huge      = 1 << 100
)

type weekday uint8

const (
	monday weekday = iota + 1
	tuesday
	wednesday
)

var (
	squares = [...]uint16{0, 1, 4, 9, 16, 25, 36, 49}
	corners = [2]point{{1, 2}, {Y: -4}}
	gravity = float32(9.81)
)

//shoal:kernel
func constants(t shoal.Thread, in []uint8) (r [12]int) {
	n := in[t.X]
	word := "π≈\"3\"\n\x00\xff"
	if n&1 == 1 {
		word = hexDigits[10:]
	}
	var text [4]byte
	copy(text[:], word[n%3:])
	for _, v := range squares[:n%9] {
		r[11] += int(v)
	}
	return [...]int{
		int(hexDigits[n&15]), len(word), int(word[int(n)%len(word)]), int(text[3]), huge >> 98, 'π', int(wednesday * weekday(n)),
		int(squares[n%8]), int(corners[n&1].Y), int(gravity * float32(n)), int(monday + tuesday), r[11],
	}
}

func TestConstantsAndPackageVariables(t *testing.T) {
	start(t).agree(each(constants, constantsCall, count[uint8](40)))
}

type scalars struct {
	Flag bool
	I8   int8
	U16  uint16
	F32  float32
	C64  complex64
	Day  weekday
	I    int
	C128 complex128
	Pair [2]point
}

//shoal:kernel
func echoScalars(t shoal.Thread, flag bool, i8 int8, u16 uint16, f32 float32, c64 complex64, day weekday, i int, c128 complex128, pair [2]point) (scalars, int64) {
	pair[t.X&1].X++ // each thread has its own copy
	return scalars{flag, i8, u16, f32, c64, day, i, c128, pair}, int64(i8) + int64(u16)
}

//shoal:kernel
func bigArray(t shoal.Thread, table [10000]float32) float32 { return table[t.X*271] + table[9999] }

//shoal:kernel
func twelveSlices(t shoal.Thread, a, b, c, d, e, f, g, h, i, j, k, l []int32) int32 {
	x := t.X
	return a[x] + 2*b[x] + 3*c[x] + 4*d[x] + 5*e[x] + 6*f[x] + 7*g[x] + 8*h[x] + 9*i[x] + 10*j[x] + 11*k[x] + 12*l[x]
}

func TestArguments(t *testing.T) {
	s := start(t)
	s.agree(Case{Grid: shoal.Grid(5), Go: echoScalars, Call: func(a *Args) shoal.Call {
		return echoScalarsCall(Dest[scalars](a), Dest[int64](a), Value(a, true), Value[int8](a, -3), Value[uint16](a, 65535), Value[float32](a, -1.5),
			Value[complex64](a, 1-2i), Value(a, tuesday), Value(a, -1<<40), Value(a, 3+4i), Value(a, [2]point{{1, 2}, {3, 4}}))
	}})
	table := [10000]float32(reals[float32](10000))
	s.agree(Case{Grid: shoal.Grid(37), Go: bigArray, Call: func(a *Args) shoal.Call {
		return bigArrayCall(Dest[float32](a), Value(a, table))
	}})
	in := generate(12, func(i int) []int32 { return noise[int32](50 + i) })
	s.agree(Case{Grid: shoal.Grid(50), Go: twelveSlices, Call: func(a *Args) shoal.Call {
		return twelveSlicesCall(Dest[int32](a), In(a, in[0]), In(a, in[1]), In(a, in[2]), In(a, in[3]), In(a, in[4]), In(a, in[5]),
			In(a, in[6]), In(a, in[7]), In(a, in[8]), In(a, in[9]), In(a, in[10]), In(a, in[11]))
	}})
}

type matrix struct {
	Width int
	Data  []int32
}

func (m matrix) at(x, y int) *int32 { return &m.Data[y*m.Width+x] }

//shoal:kernel
func transposeMatrix(t shoal.Thread, to, from matrix, offset *point, total *int32) {
	*to.at(t.Y, t.X) = *from.at(t.X, t.Y) + offset.Y
	shoal.AtomicAdd(total, 1)
}

func TestHostMemoryInStructsAndPointers(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		from, to := matrix{3, count[int32](6)}, matrix{2, make([]int32, 6)}
		total := int32(100)
		if err := dev.Run(context.Background(), shoal.Grid(3, 2), transposeMatrixCall(to, from, &point{Y: 10}, &total)); err != nil {
			t.Fatal(err)
		}
		if want := []int32{10, 13, 11, 14, 12, 15}; !slices.Equal(to.Data, want) || total != 106 {
			t.Errorf("got %v and %d, want %v and 106", to.Data, total, want)
		}
	})
}
