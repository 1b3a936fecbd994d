package simd

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A row is the neighbouring elements that one access moves for a lane. Rows that
// lie close together are moved as whole vectors and rearranged, and others 16
// bytes at a time and transposed. Either beats a gather or a scatter for each element.

// isPlain reports whether each element of the access is best moved by itself.
func (a access) isPlain() bool { return allUniform(a.index) || a.isContiguous() || a.step != a.t.Size }

// spacing returns the elements from one lane's row to the next, or zero unless they are few.
func (l *lowerer) spacing(a access) int {
	bytes, most := a.index.stride*a.scale, int64(l.m.Lanes()/2)*a.t.Size
	if stride := a.index.stride; -most <= stride && stride <= most && -most <= bytes && bytes <= most && bytes%a.t.Size == 0 {
		return int(bytes / a.t.Size)
	}
	return 0
}

// inWords returns the access as one of 32-bit words.
func (a access) inWords() access {
	a.t, a.step = ir.U32, 4
	return a
}

// wordsIn returns how many words of a row of narrow elements to move as such.
func (l *lowerer) wordsIn(a access, count int) int {
	if a.t.Size >= 4 || int64(l.spacing(a))*a.t.Size%4 != 0 {
		return 0
	}
	return count * int(a.t.Size) / 4
}

// arrange is Machine.Arrange for lanes of any width.
func (l *lowerer) arrange(t *ir.Type, sources []Vec, from func(lane int) int) (v Vec) {
	words := 1 + int(t.Size/8)
	for half := range words {
		v[half] = l.m.Arrange(registers(t, sources...), func(word int) int {
			word += half * l.m.Lanes()
			return from(word/words)*words + word%words
		})
	}
	return v
}

func (l *lowerer) joinWords(t *ir.Type, low, high *value) *value {
	lanes := l.m.Lanes()
	return l.ofParts(t, func(i int) (v Vec) {
		for half := range v {
			v[half] = l.m.Arrange([]Reg{low.vecs[i][0], high.vecs[i][0]}, func(word int) int { return word&1*lanes + (half*lanes+word)/2 })
		}
		return v
	})
}

// splitWords returns the registers of the words that make up Vecs of t.
func (l *lowerer) splitWords(t *ir.Type, vecs []Vec) (words []Reg) {
	if t.Size < 8 {
		return registers(t, vecs...)
	}
	for _, v := range vecs {
		for half := range v {
			words = append(words, l.m.Arrange(v[:], func(lane int) int { return 2*lane + half }))
		}
	}
	return words
}

func (l *lowerer) loadRow(a access, count int) (results []*value) {
	singly := func(a access) (results []*value) {
		for i := range count {
			results = append(results, l.loadOne(a.later(i)))
		}
		return results
	}
	apart := func(a access) []*value {
		switch guard := l.get(a.in.Args[2]); {
		case a.t.Size >= 4 && int64(count)*a.t.Size >= 16 && (a.mask == nil || allUniform(guard)):
			return l.loadTransposed(a, count)
		case a.t.Size == 4 && count == 2 && a.index.t == ir.I32:
			both := a
			both.t = ir.U64
			pairs := l.gather(both)
			return []*value{l.as(a.t, l.conv(ir.U32, pairs)), l.as(a.t, l.conv(ir.U32, l.shift(ir.OpShr, pairs, 32)))}
		}
		return singly(a)
	}
	switch words := l.wordsIn(a, count); {
	case a.isPlain() || count == 0:
		return singly(a)
	case words > 0:
		for _, word := range l.loadRow(a.inWords(), words) {
			for at := int64(0); at < 4; at += a.t.Size {
				results = append(results, l.wrap(a.t, l.shift(ir.OpShr, word, 8*at)))
			}
		}
		return append(results, l.loadRow(a.later(len(results)), count-len(results))...)
	case l.spacing(a) != 0:
		return l.ifFull(a, func(a access) []*value { return l.loadInterleaved(a, count) }, apart)
	}
	return apart(a)
}

// storeRow returns nil, to suit ifFull and guarded.
func (l *lowerer) storeRow(a access, values []*value) []*value {
	singly := func(a access) []*value {
		for i, v := range values {
			l.storeOne(a.later(i), v)
		}
		return nil
	}
	count, spacing := len(values), max(l.spacing(a), -l.spacing(a))
	switch words := l.wordsIn(a, count); {
	case a.isPlain() || count == 0:
	case words > 0:
		perWord := int(4 / a.t.Size)
		var packed []*value
		for parts := range slices.Chunk(values[:words*perWord], perWord) {
			word := l.constant(ir.U32, 0)
			for i, v := range parts {
				bits := l.as(ir.U32, l.wrap(v.t.Unsigned(), l.as(ir.U32, v)))
				word = l.op(ir.OpOr, word, l.shift(ir.OpShl, bits, int64(i*v.t.Bits())))
			}
			packed = append(packed, word)
		}
		l.storeRow(a.inWords(), packed)
		return l.storeRow(a.later(words*perWord), values[words*perWord:])
	case count == spacing, count < spacing && l.m.QuickMasks():
		return l.ifFull(a, func(a access) []*value { return l.storeInterleaved(a, values) }, singly)
	case a.t.Size >= 4 && int64(count)*a.t.Size >= 16:
		return l.ifFull(a, func(a access) []*value { return l.storeTransposed(a, values) }, singly)
	}
	return singly(a)
}

// span returns the elements from lo up to hi that the rows of a Vec cover, counted from lane 0's.
func (l *lowerer) span(a access, count int) (lo, hi int) {
	last := l.spacing(a) * (l.m.Lanes() - 1)
	return min(last, 0), max(last, 0) + count
}

// vectorAt returns the address of an element, counted from the row of a Vec's first lane.
func (l *lowerer) vectorAt(a access, part, element int) Addr {
	return l.at(a.later(part*l.m.Lanes()*l.spacing(a)+element), a.index)
}

func (l *lowerer) loadInterleaved(a access, count int) []*value {
	lanes, spacing := l.m.Lanes(), l.spacing(a)
	lo, hi := l.span(a, count)
	start := func(vector int) int { return min(lo+vector*lanes, hi-lanes) } // so that none passes the end
	results := make([]*value, count)
	for i := range results {
		results[i] = l.ofParts(a.t, func(int) Vec { return Vec{} })
	}
	for part := range l.parts {
		vectors := make([]Vec, (hi-lo+lanes-1)/lanes)
		for i := range vectors {
			vectors[i] = l.m.LoadVector(a.t, l.vectorAt(a, part, start(i)), Vec{})
		}
		for i, result := range results {
			result.vecs[part] = l.arrange(a.t, vectors, func(lane int) int {
				element := lane*spacing + i
				vector := (element - lo) / lanes
				return vector*lanes + element - start(vector)
			})
		}
	}
	return results
}

func (l *lowerer) storeInterleaved(a access, values []*value) []*value {
	lanes, spacing := l.m.Lanes(), l.spacing(a)
	lo, hi := l.span(a, len(values))
	sources := slices.Repeat([]int{-1}, (hi-lo+lanes-1)/lanes*lanes)
	for i := range len(values) * lanes {
		sources[i%lanes*spacing+i/lanes-lo] = i
	}
	for part := range l.parts {
		vecs := l.partOf(values, part)
		for at := 0; at < len(sources); at += lanes {
			from, mask := sources[at:at+lanes], Vec{}
			if slices.Contains(from, -1) {
				mask = l.m.Literal(ir.Bool, func(lane int) int64 { return int64(min(from[lane]+1, 1)) })
			}
			l.m.StoreVector(a.t, l.vectorAt(a, part, lo+at), l.arrange(a.t, vecs, func(lane int) int { return from[lane] }), mask)
		}
	}
	return nil
}

func (l *lowerer) partOf(values []*value, part int) []Vec {
	vecs := make([]Vec, len(values))
	for i, v := range values {
		vecs[i] = l.vecsOf(v)[part]
	}
	return vecs
}

// eachBlock visits the words of rows, as many at a time as registers allow. starts
// are as for Machine.LoadRows; the last four words may overlap those before.
func (l *lowerer) eachBlock(a access, words int, visit func(part int, row func(lane int) Addr, starts []int64)) {
	var starts []int64
	for word := 0; word < words; word += 4 {
		starts = append(starts, int64(min(word, words-4)))
	}
	index := l.takeApart(0, a.index)
	for part := range l.parts {
		row := func(lane int) Addr {
			n := int64(part*l.m.Lanes() + lane)
			switch stride := a.index.stride; {
			case a.index.varying:
				return l.at(a, index(l.constant(ir.I64, n)))
			case stride > 0 && stride < 1<<16:
				addr := l.at(a, a.index)
				addr.Offset += n * stride * a.scale
				return addr
			}
			return l.at(a, l.opN(ir.OpAdd, l.first(a.index), n*a.index.stride))
		}
		for block := range slices.Chunk(starts, l.m.Lanes()/4) {
			visit(part, row, block)
		}
	}
}

func (l *lowerer) loadTransposed(a access, count int) (results []*value) {
	if a.mask != nil { // some lane has a row, so the idle ones can read the memory's first
		a.index = l.choose(a.mask, a.index, l.constant(a.index.t, -a.skipped/a.scale))
	}
	words := make([]*value, count*int(a.t.Size/4))
	for i := range words {
		words[i] = l.ofParts(a.t, func(int) Vec { return Vec{} })
	}
	l.eachBlock(a, len(words), func(part int, row func(int) Addr, starts []int64) {
		for i, r := range l.m.LoadRows(row, starts) {
			words[int(starts[i/4])+i%4].vecs[part] = Vec{r}
		}
	})
	if a.t.Size == 4 {
		return words
	}
	for pair := range slices.Chunk(words, 2) {
		results = append(results, l.joinWords(a.t, pair[0], pair[1]))
	}
	return results
}

func (l *lowerer) storeTransposed(a access, values []*value) []*value {
	l.eachBlock(a, len(values)*int(a.t.Size/4), func(part int, row func(int) Addr, starts []int64) {
		words := l.splitWords(a.t, l.partOf(values, part))
		var columns []Reg
		for _, start := range starts {
			columns = append(columns, words[start:start+4]...)
		}
		l.m.StoreRows(row, starts, columns)
	})
	return nil
}
