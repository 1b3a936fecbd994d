package interp

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/ir"
)

// What memory holds before it is written: a large number of any type.
const (
	poisonByte = 0x6b
	poisonWord = poisonByte * 0x0101010101010101
)

// allocate returns bytes for each of mems that is in space, and nil for the rest.
func allocate(mems []*ir.Mem, space ir.Space) [][]byte {
	data := make([][]byte, len(mems))
	for i, mem := range mems {
		if mem.Space == space {
			data[i] = make([]byte, mem.Size)
		}
	}
	return data
}

func (m *machine) poison(data [][]byte, space ir.Space) {
	for i, mem := range m.mems {
		if mem.Space == space {
			for j := range data[i] {
				data[i][j] = poisonByte
			}
		}
	}
}

// access performs a load, store or atomic.
func (m *machine) access(t *thread, s *step) error {
	r, in := t.registers, s.in
	if r[s.z] == 0 {
		for _, v := range in.Results {
			r[v.ID] = 0
		}
		return nil
	}
	data, err := m.locate(t, s)
	if err != nil {
		return fmt.Errorf("memory &%d: %w", s.mem, err)
	}
	for i, v := range in.Results {
		r[v.ID] = ir.Decode(v.Type, data[int64(i)*v.Type.Size:])
	}
	operands := in.Args[3:]
	switch {
	case in.Op == ir.OpStore:
		for i, v := range operands {
			ir.Encode(v.Type, data[int64(i)*v.Type.Size:], r[v.ID])
		}
	case len(operands) > 0:
		ir.Encode(operands[0].Type, data, update(in, r[s.dst], r[operands[0].ID], r[operands[len(operands)-1].ID]))
	}
	return nil
}

// update returns what an atomic leaves in memory.
func update(in *ir.Instr, old, first, last int64) int64 {
	switch op := ir.AtomicOp(in.Int); {
	case op == ir.AtomicCAS && old != first:
		return old
	case op == ir.AtomicCAS, op == ir.AtomicSwap:
		return last
	default:
		return ir.Eval(&ir.Instr{Op: op.Arithmetic(), Args: in.Results, Results: in.Results}, old, first, 0)
	}
}

// quickly is locate for one scalar of an argument that has been accessed before. It
// returns nil where locate has more to do or to say.
func (m *machine) quickly(s *step, index int64) []byte {
	data, size := m.common[s.mem], s.scalar.Size
	index += s.offset
	if uint64(index) >= uint64(len(data)) || (index+1)*size > int64(len(data)) || int64(m.Params[m.mems[s.mem].Param])&(size-1) != 0 {
		return nil
	}
	return data[index*size:]
}

// locate returns the bytes that an access touches, if it may touch them.
func (m *machine) locate(t *thread, s *step) ([]byte, error) {
	mem, in := m.mems[s.mem], s.in
	if writes := len(in.Args) > 3; writes && (mem.ReadOnly || mem.Space == ir.SpaceConst) {
		return nil, errors.New("it is read-only")
	}
	var data []byte
	var base int64
	switch mem.Space {
	case ir.SpaceConst:
		data = mem.Data
	case ir.SpacePrivate:
		data = t.private[s.mem]
	case ir.SpaceShared:
		data = m.common[s.mem]
	case ir.SpaceGlobal:
		base = int64(m.Params[mem.Param])
		if m.common[s.mem] == nil {
			if mem.Align > 0 && (base-mem.Skew)%mem.Align != 0 {
				return nil, fmt.Errorf("its address %#x is not %d more than a multiple of %d", base, mem.Skew, mem.Align)
			}
			m.common[s.mem] = m.Memory(uint64(base))
		}
		data = m.common[s.mem]
	}
	scalar, count := in.Accessed()
	index := t.registers[s.y]
	if in.Op != ir.OpAtomic {
		index += in.Int
	}
	start, size := index*scalar.Size, int64(count)*scalar.Size
	switch {
	case uint64(index) > uint64(len(data)) || start+size > int64(len(data)):
		return nil, fmt.Errorf("%d %s at index %d are outside its %d bytes", count, scalar, index, len(data))
	case (base+start)&(size-1) != 0:
		return nil, fmt.Errorf("%d bytes at address %#x are misaligned", size, base+start)
	}
	return data[start : start+size], nil
}

// stopWord returns the word that the host may write while the kernel runs.
func (m *machine) stopWord() (*uint32, error) {
	if m.stop == nil {
		data := m.Memory(m.Params[ir.ParamStop])
		if len(data) < 4 {
			return nil, errors.New("the launch has no stop word")
		}
		m.stop = (*uint32)(unsafe.Pointer(&data[0]))
	}
	return m.stop, nil
}

func (m *machine) poll() (goOn bool, err error) {
	stop, err := m.stopWord()
	if err != nil {
		return false, err
	}
	if atomic.LoadUint32(stop) == uint32(m.Params[ir.ParamID]) || m.cancelled() {
		m.stopped.Store(true)
		return false, nil
	}
	return true, nil
}

// fault stops the launch, and records the failed check if it is the first.
func (m *machine) fault(t *thread, check *ir.Instr) error {
	stop, err := m.stopWord()
	if err != nil {
		return err
	}
	m.stopped.Store(true)
	if id := uint32(m.Params[ir.ParamID]); atomic.SwapUint32(stop, id) == id {
		return nil
	}
	record := m.Memory(m.Params[ir.ParamRecord])
	if len(record) < 8*ir.RecordWords {
		return errors.New("the launch has no fault record")
	}
	atomic.StoreInt64((*int64)(unsafe.Pointer(&record[8*ir.RecordSite])), check.Int+1) // the host may be watching
	for i, v := range check.Args[2:] {
		ir.Encode(ir.I64, record[8*(ir.RecordOperands+i):], t.registers[v.ID])
	}
	return nil
}
