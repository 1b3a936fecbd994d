package amd64

import (
	"slices"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

// Arrange brings in one source after another.
func (m *machine) Arrange(sources []reg, from func(lane int) int) reg {
	lanes := m.Lanes()
	sourceOf := func(lane int) reg {
		if from(lane) < 0 {
			return 0
		}
		return sources[from(lane)/lanes]
	}
	var needed []reg
	for lane := range lanes {
		if r := sourceOf(lane); r != 0 && !slices.Contains(needed, r) {
			needed = append(needed, r)
		}
	}
	if len(needed) == 0 {
		return sources[0]
	}
	indexes := func(index func(lane int) int) reg {
		return m.Literal(ir.U32, func(lane int) int64 { return int64(index(lane)) })[0]
	}
	// placed returns r with its words where they are wanted.
	placed := func(r reg) reg {
		for lane := range lanes {
			if sourceOf(lane) == r && from(lane)%lanes != lane {
				return m.vector(x86.PermuteDwords, indexes(func(lane int) int { return max(from(lane), 0) % lanes }), r)
			}
		}
		return r
	}
	result := needed[0]
	if m.isa == AVX2 || len(needed) == 1 {
		result = placed(result)
	}
	for i, r := range needed[1:] {
		if m.isa == AVX2 {
			var taken int64
			for lane := range lanes {
				if sourceOf(lane) == r {
					taken |= 1 << lane
				}
			}
			result = m.vectorImm(x86.BlendDwords, taken, result, placed(r))
			continue
		}
		result = m.updated(x86.PermuteTwo, m.size, 0, result, indexes(func(lane int) int {
			switch source := sourceOf(lane); {
			case source == r:
				return lanes + from(lane)%lanes
			case source == needed[0] && i == 0:
				return from(lane) % lanes
			}
			return lane
		}), r)
	}
	return result
}

func (m *machine) Lookup(table []reg, index reg) reg {
	switch {
	case len(table) == 1:
		return m.vector(x86.PermuteDwords, index, table[0])
	case len(table) == 2 && m.isa == AVX512:
		return m.updated(x86.PermuteTwo, m.size, 0, table[0], index, table[1])
	}
	half := len(table) / 2
	bit := m.same(ir.I32, int64(half*m.Lanes()))
	upper := m.compareLanes(ir.OpEq, ir.I32, m.lanewise(x86.AndV, 0, ir.I32, vec{index}, bit), bit)
	return m.choose(ir.I32, upper, vec{m.Lookup(table[half:], index)}, vec{m.Lookup(table[:half], index)})[0]
}

// Pack works within each 128 bits, and then sorts the words.
func (m *machine) Pack(t *ir.Type, vecs []vec) vec {
	from32, from16 := x86.PackUnsigned32, x86.PackUnsigned16
	if t.IsSigned() {
		from32, from16 = x86.PackSigned32, x86.PackSigned16
	}
	r := m.vector(from32, vecs[0][0], vecs[1][0])
	if t.Size == 1 {
		r = m.vector(from16, r, m.vector(from32, vecs[2][0], vecs[3][0]))
	}
	size, words := int(t.Size), m.Lanes()/len(vecs)
	return vec{m.Arrange([]reg{r}, func(word int) int {
		source, at := word/words, word%words
		return at/size*4 + source*size + at%size
	})}
}

// eachQuarter visits the 128 bits of memory at each lane's row, in the order of
// memory, with the register and the part of it that are transposed with them.
func (m *machine) eachQuarter(row func(lane int) simd.Addr, starts []int64, visit func(a simd.Addr, register, quarter int)) {
	for lane := range m.Lanes() {
		a := row(lane)
		for block, start := range starts {
			at := a
			at.Offset += 4 * start
			visit(at, 4*block+lane%4, lane/4)
		}
	}
}

// LoadRows puts each lane's words in the 128 bits that hold the lane, and
// transposes within those.
func (m *machine) LoadRows(row func(lane int) simd.Addr, starts []int64) []reg {
	rows := make([]reg, 4*len(starts))
	m.eachQuarter(row, starts, func(a simd.Addr, i, quarter int) {
		more := m.NewReg(regalloc.Vector)
		if quarter == 0 {
			m.access(x86.Load[0], 16, a, more)
		} else {
			dataOf(m.access(x86.Insert128, m.size, a, more, rows[i])).imm = int32(quarter)
		}
		rows[i] = more
	})
	return m.transpose(rows)
}

func (m *machine) StoreRows(row func(lane int) simd.Addr, starts []int64, columns []reg) {
	rows := m.transpose(columns)
	m.eachQuarter(row, starts, func(a simd.Addr, i, quarter int) {
		if quarter == 0 {
			m.access(x86.Store[0], 16, a, 0, rows[i])
		} else {
			dataOf(m.access(x86.Extract128, m.size, a, 0, rows[i])).imm = int32(quarter)
		}
	})
}

// transpose works on each four registers.
func (m *machine) transpose(all []reg) (columns []reg) {
	for rows := range slices.Chunk(all, 4) {
		for _, unpack := range []*x86.Op{x86.UnpackLow, x86.UnpackHigh} {
			x, y := m.vector(unpack, rows[0], rows[1]), m.vector(unpack, rows[2], rows[3])
			columns = append(columns, m.vectorImm(x86.Shuffle, 0b01_00_01_00, x, y), m.vectorImm(x86.Shuffle, 0b11_10_11_10, x, y))
		}
	}
	return columns
}
