// Package simd lays the threads of finished kernel IR on the lanes of a
// processor's vector registers. It knows no instruction set: a Machine chooses
// the instructions.
//
// The code runs a pack of threads at a time, which may fill several registers.
// What the pack agrees on stays scalar and branches as usual. Where its threads
// part ways, each path runs under a mask, and only if the mask is not empty.
//
// The code keeps all its state in a frame, and none on the stack, so it can
// pause anywhere and return to Go. In a kernel with barriers each pack of a
// group has a frame, and a barrier passes the processor to the next.
package simd

import (
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// A Reg is a virtual register. A scalar of up to 32 bits is in the low half of
// one, extended to 32 bits; a float is its bits, and a bool is 0 or 1.
type Reg = regalloc.Reg

// A Vec has Machine.Lanes values. Those of 64 bits take both registers, and
// narrower ones are extended to 32 bits. The zero Vec is no value or, as a mask,
// all lanes.
type Vec [2]Reg

// An Addr is Base + Index×Scale + Offset. Index has 64 bits, and may be absent.
type Addr struct {
	Base, Index Reg
	Scale       int64
	Offset      int64
}

// A Machine adds instructions to a regalloc.Code. Its arithmetic is on bools and
// on numbers of 32 and 64 bits; only its accesses know narrower types. A method
// that has no instructions for its operands returns zero and adds nothing.
type Machine interface {
	// Lanes returns the number of values in a Vec.
	Lanes() int
	// Frame returns the register that points to the frame.
	Frame() Reg
	// Constant returns a register that holds n.
	Constant(n int64) Reg
	// Data returns a register that points to a copy of data.
	Data(data []byte) Reg
	// Param returns a register that holds a word of the frame that never changes.
	Param(offset int64) Reg

	// Scalar applies a pure op to operands of type from, giving a t. Of the ops
	// on floats it needs only conversions from and to 64-bit integers.
	Scalar(op ir.Op, t, from *ir.Type, args ...Reg) Reg
	// Pick returns yes if the comparison of the integers x and y holds, and otherwise no.
	Pick(op ir.Op, t *ir.Type, x, y, yes, no Reg) Reg
	// Vector is Scalar for each lane. A shift's count has the width of its operand.
	Vector(op ir.Op, t, from *ir.Type, args ...Vec) Vec
	// Fused returns ±x×y ± z, rounded once.
	Fused(t *ir.Type, x, y, z Vec, minusProduct, minusZ bool) Vec
	// Without returns the lanes of the mask x that are not in y.
	Without(x, y Vec) Vec

	// Estimate returns 1/x or 1/√x to 14 bits, even for a subnormal x.
	Estimate(f ir.Approximation, x Vec) Vec
	// Fraction returns how far float32s are from the nearest integer, and zero for
	// an infinity. A machine that has it has Scale too.
	Fraction(x Vec) Vec
	// Scale returns x×2ⁿ, for float32s.
	Scale(x, n Vec) Vec

	// Arrange returns the 32-bit words that from names, counting through all the
	// sources. A negative number is any word.
	Arrange(sources []Reg, from func(lane int) int) Reg
	// Pack returns as words the narrow elements of as many Vecs as fill a register.
	Pack(t *ir.Type, vecs []Vec) Vec
	// Lookup is Arrange for words that are chosen at run time, modulo the size of
	// the table, which is a power of two.
	Lookup(table []Reg, index Reg) Reg

	// NewVec returns registers that are yet to be written.
	NewVec(t *ir.Type) Vec
	// Literal returns constants.
	Literal(t *ir.Type, lane func(int) int64) Vec
	// Splat returns x in every lane.
	Splat(t *ir.Type, x Reg) Vec
	// First returns lane 0.
	First(t *ir.Type, v Vec) Reg
	// Bits returns a mask as a 64-bit number.
	Bits(mask Vec) Reg
	// LowestBit returns the place of a 64-bit number's lowest one, and the number without it.
	LowestBit(x Reg) (place, rest Reg)

	Address(a Addr) Reg
	Load(t *ir.Type, a Addr) Reg
	// LoadIndex reads an i32, and extends it to 64 bits.
	LoadIndex(a Addr) Reg
	Store(t *ir.Type, a Addr, x Reg)
	// LoadSplat reads one float into every lane.
	LoadSplat(t *ir.Type, a Addr) Vec
	// LoadVector reads neighbouring elements. Lanes outside the mask read nothing, and are zero.
	LoadVector(t *ir.Type, a Addr, mask Vec) Vec
	// StoreVector writes neighbouring elements.
	StoreVector(t *ir.Type, a Addr, v, mask Vec)
	// StorePast is StoreVector for 32 or 64 bits, past the caches. The address must
	// be a multiple of a register's size, and other threads need a fence to see it.
	StorePast(t *ir.Type, a Addr, v Vec)
	// Masks reports whether LoadVector and StoreVector take a mask for t.
	Masks(t *ir.Type) bool
	// QuickMasks reports whether every type takes one, at little cost.
	QuickMasks() bool
	// Gather is LoadVector for the elements at these 32-bit indexes, scaled as a says.
	Gather(t *ir.Type, a Addr, index, mask Vec) Vec
	// LoadRows reads four 32-bit words at each of some starts, which count words
	// from each lane's address. It returns a register for each word.
	LoadRows(row func(lane int) Addr, starts []int64) []Reg
	// StoreRows undoes LoadRows.
	StoreRows(row func(lane int) Addr, starts []int64, columns []Reg)
	// FetchAdd adds atomically, and returns the old value.
	FetchAdd(t *ir.Type, a Addr, x Reg) Reg
	// CompareAndSwap returns the old value.
	CompareAndSwap(t *ir.Type, a Addr, expected, x Reg) Reg

	// Branch goes to l if the comparison of two integers has this truth.
	Branch(op ir.Op, t *ir.Type, x, y Reg, truth bool, l regalloc.Label)
	// BranchAny goes to l if "the mask has a lane" has this truth.
	BranchAny(mask Vec, truth bool, l regalloc.Label)
	// Pause returns to Go, which may resume the frame.
	Pause()
	// Switch resumes the frame State.Next.
	Switch()
	// Return returns to Go for good.
	Return()
}

// State is the start of a frame.
type State struct {
	Resume uintptr // the instruction to go on from
	Next   uintptr // the frame of the group's next pack
	Shared uintptr // the group's memory

	From, To int64 // the groups to run, along axis 0
	Row      int64 // their place along axis 1
	Thread   int64 // the pack's first, if each pack has a frame

	// Budget is the work, in instructions, to do before pausing. What is left
	// is put back when the groups are done, and zero at a pause.
	Budget int64
	Record [ir.RecordWords]int64 // set if a check failed
}

// The places in a frame, which is aligned to FrameAlign.
const (
	FrameAlign = 64
	SavedAt    = 128            // the machine's registers
	buffersAt  = SavedAt + 2304 // through which vectors are taken apart
	ParamsAt   = buffersAt + numBuffers*bufferBytes
)

// maxLanes is the most threads in a pack.
const maxLanes = 64

const numBuffers, bufferBytes = 4, 8 * maxLanes

// A Layout says what memory a kernel's code needs.
type Layout struct {
	Frames      int // for one group
	Lanes       int // of a pack
	Params      int // that are read
	FrameBytes  int64
	SharedBytes int64
}

func roundUp(n int64) int64 { return (n + FrameAlign - 1) &^ (FrameAlign - 1) }
