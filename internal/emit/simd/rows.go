package simd

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A row is the several neighbouring elements that one access moves for a lane.
// Moving them together beats a gather or a scatter for each.

// inWords returns the access as one of 32-bit words, if its rows are made of them.
func (a access) inWords(elements int) (words access, count int, ok bool) {
	bytes := int64(elements) * a.t.Size
	if elements == 1 || bytes < 4 || a.t.Size > 4 || a.step != a.t.Size || allUniform(a.index) {
		return a, 0, false
	}
	a.t, a.step = ir.U32, 4
	return a, int(bytes / 4), true
}

// rowAt returns the address of each lane's row in one Vec of the pack.
func (l *lowerer) rowAt(a access) func(part int) func(lane int) Addr {
	index := l.takeApart(0, a.index)
	return func(part int) func(lane int) Addr {
		return func(lane int) Addr {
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
	}
}

// loadRows returns nil unless it can do better than one element at a time.
func (l *lowerer) loadRows(in *ir.Instr, elements access) (results []*value) {
	a, count, ok := elements.inWords(len(in.Results))
	if !ok {
		return nil
	}
	var words []*value
	if count == 4 && allUniform(l.get(in.Args[2])) {
		if a.mask != nil { // some lane has a row, so the idle ones can read the memory's first
			a.index = l.choose(a.mask, a.index, l.constant(a.index.t, -in.Int))
		}
		rowAt, rows := l.rowAt(a), make([][4]Vec, l.parts)
		for part := range rows {
			rows[part] = l.m.LoadRows(rowAt(part))
		}
		for i := range count {
			words = append(words, l.ofParts(ir.U32, func(part int) Vec { return rows[part][i] }))
		}
	}
	for len(words) < count {
		words = append(words, l.loadOne(a))
		a.start.Offset += 4
	}
	t := elements.t
	for _, word := range words {
		for at := int64(0); at < 4; at += t.Size {
			results = append(results, l.wrap(t, l.shift(ir.OpShr, word, 8*at)))
		}
	}
	return results
}

// storeRows reports whether it could do better than one element at a time.
func (l *lowerer) storeRows(elements access, values []*value) bool {
	a, count, ok := elements.inWords(len(values))
	if !ok {
		return false
	}
	var words []*value
	for parts := range slices.Chunk(values, len(values)/count) {
		word := l.constant(ir.U32, 0)
		for i, v := range parts {
			bits := l.as(ir.U32, l.wrap(v.t.Unsigned(), l.as(ir.U32, v)))
			word = l.op(ir.OpOr, word, l.shift(ir.OpShl, bits, int64(i*v.t.Bits())))
		}
		words = append(words, word)
	}
	if count < 4 || a.mask != nil {
		for _, word := range words {
			l.storeOne(a, word)
			a.start.Offset += 4
		}
		return true
	}
	var columns [4][]Vec
	for i, word := range words {
		columns[i] = l.vecsOf(word)
	}
	rowAt := l.rowAt(a)
	for i := range l.parts {
		l.m.StoreRows(rowAt(i), [4]Vec{columns[0][i], columns[1][i], columns[2][i], columns[3][i]})
	}
	return true
}
