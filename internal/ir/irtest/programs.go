package irtest

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
)

// A Program is a finished kernel with its right result, for whatever runs one.
// It works on a single memory, whose address is its only argument.
type Program struct {
	Name      string
	Func      *ir.Func
	Groups    [2]uint32
	GroupSize int

	Before, After []int64
	Record        [ir.RecordWords]int64

	faultsAtBarrier bool // it writes nothing before a barrier that a thread fails to reach
}

// LeavingTogether returns p with its result on a device where a fault ends the whole
// group at the next barrier.
func (p Program) LeavingTogether() Program {
	if p.faultsAtBarrier {
		p.After = p.Before
	}
	return p
}

// LaunchID is the number that Programs must be launched with.
const LaunchID = 0x8000_0005

// The places of a launch's memories in the one block that Image returns.
const (
	stopAt   = 0
	recordAt = 16
	dataAt   = 128
)

// Image returns the stop word, the fault record and the data, before the launch.
func (p *Program) Image() []byte { return image(nil, p.Before) }

func image(record, data []int64) []byte {
	words := make([]int64, dataAt/8)
	if copy(words[recordAt/8:], record); len(record) > 0 && record[ir.RecordSite] != 0 {
		words[stopAt/8] = LaunchID
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, append(words, data...))
	return bytes
}

// Params returns the launch's parameters, given the address of its image.
func Params(base uint64) []uint64 {
	return []uint64{ir.ParamID: LaunchID, ir.ParamStop: base + stopAt, ir.ParamRecord: base + recordAt, ir.ParamArgs: base + dataAt}
}

// Launch returns the interpreter's launch of p on an image.
func (p *Program) Launch(image []byte) interp.Launch {
	const base = 1 << 40
	return interp.Launch{Groups: p.Groups, GroupSize: p.GroupSize, Params: Params(base),
		Memory: func(addr uint64) []byte { return image[addr-base:] }}
}

// Data returns the i'th word of an image's data.
func Data(image []byte, i int) int64 { return ir.Decode(ir.I64, image[dataAt+8*i:]) }

// Check compares the image after the launch with what it should be.
func (p *Program) Check(t *testing.T, got []byte) {
	t.Helper()
	want := image(p.Record[:], p.After)
	for at := 0; at < len(want); at += 8 {
		if g, w := ir.Decode(ir.U64, got[at:]), ir.Decode(ir.U64, want[at:]); g != w {
			t.Fatalf("word %d of the data is %#x, want %#x", (at-dataAt)/8, uint64(g), uint64(w))
		}
	}
}

// NewProgram returns a program of one group. Its body may use %900, the data; %901,
// the thread's index; %902, true; and %903, an i32 zero.
func NewProgram(t testing.TB, name string, threads int, mems, body string) Program {
	t.Helper()
	const prologue = "%900:ref = mem &0\n%901:i32 = threadid\n%902:bool = const #1\n%903:i32 = const #0\n"
	return Program{Name: name, Groups: [2]uint32{1, 1}, GroupSize: threads,
		Func: Kernel(t, "mem &0 global 7 0 16 0\n"+mems, prologue+body)}
}

// yields says that p fills n words that start as zero.
func (p Program) yields(n int, word func(i int64) int64) Program {
	p.Before = make([]int64, n)
	for i := range n {
		p.After = append(p.After, word(int64(i)))
	}
	return p
}

// Programs returns programs for the instructions that [ir.Eval] does not cover.
func Programs(t testing.TB) []Program {
	return []Program{jumps(t), polls(t), grid(t), collectives(t), memories(t), vectors(t), atomics(t), floatAtomics(t), fault(t), firstFault(t), steeringFault(t)}
}

func jumps(t testing.TB) Program {
	return NewProgram(t, "jumps", 50, "", `
		%1:u8 = conv %901
		%2:u8 = const #5
		%3:i64 = const #1
		%4:i64 = conv %901
		%5:i64 %6:i64 = for ^0 #3 %2 %1 %3 %4 (%7:u8 %8:i64 %9:i64) {
			%10:i64 = add %8 %9
			%11:u8 = const #11
			%12:bool = eq %7 %11
			if ^1 %12 {
				continue ^0 %9 %8
			} {
				exit ^1
			}
			continue ^0 %9 %10
		}
		%20:i64 = block ^2 {
			loop ^3 %5 %6 (%21:i64 %22:i64) {
				poll #3000
				%23:bool = le %22 %3
				if ^4 %23 {
					exit ^2 %21
				} {
					%24:i64 = add %21 %22
					%25:u32 = const #1
					%26:i64 = shr %22 %25
					continue ^3 %24 %26
				}
				unreachable
			}
			unreachable
		}
		store %900 %901 %902 %20`).yields(50, func(thread int64) int64 {
		a, b := int64(1), thread
		for i := int64(5); i < thread; i += 3 {
			if a, b = b, a; i != 11 {
				b += a
			}
		}
		for ; b > 1; b >>= 1 {
			a += b
		}
		return a
	})
}

// polls runs both kinds of loop across several looks at the stop word.
func polls(t testing.TB) Program {
	return NewProgram(t, "polls", 64, "", `
		%1:i32 = const #2147483645
		%2:i32 = sub %1 %901
		%3:i64 = const #1
		%4:i64 = for ^0 #3 %2 %1 %3 (%5:i32 %6:i64) {
			poll #1000
			%7:i64 = conv %5
			%8:i64 = add %6 %7
			continue ^0 %8
		}
		%10:i64 = loop ^1 %901 %4 %3 (%11:i32 %12:i64 %13:i64) {
			poll #1300
			%14:i64 = add %12 %13
			%15:i32 = const #1
			%16:i32 = sub %11 %15
			%17:bool = lt %903 %11
			if ^2 %17 {
				continue ^1 %16 %14 %12
			} {
				exit ^1 %13
			}
			unreachable
		}
		store %900 %901 %902 %10`).yields(64, func(thread int64) int64 {
		a, b := int64(1), int64(1)
		for i := math.MaxInt32 - 2 - thread; i < math.MaxInt32-2; i += 3 {
			a += i
		}
		for range thread {
			a, b = a+b, a
		}
		return b
	})
}

func grid(t testing.TB) Program {
	p := NewProgram(t, "grid", 1, "", `
		%1:i32 = groupid #0
		%2:i32 = groupid #1
		%3:i32 = const #3
		%4:i32 = mul %2 %3
		%5:i32 = add %4 %1
		%6:i8 = param #0
		%7:i32 = param #0
		%8:i64 = conv %6
		%9:i64 = conv %7
		%10:i64 = mul %8 %9
		store %900 %5 %902 %10`).yields(6, func(int64) int64 { return 5 * (LaunchID - 1<<32) })
	p.Groups = [2]uint32{3, 2}
	return p
}

func collectives(t testing.TB) Program {
	const threads = 72 // the last subgroup is short
	return NewProgram(t, "collectives", threads, "mem &1 shared 0 576 16 0", `
		%1:ref = mem &1
		%2:i64 = conv %901
		%3:i64 = const #4294967297
		%4:i64 = mul %2 %3
		store %1 %2 %902 %4
		barrier
		%5:i32 = neg %901
		%6:i64 = load #71 %1 %5 %902
		%7:i64 = const #-27
		%8:i64 = xor %2 %7
		%9:i64 = shuffle %6 %8
		%10:i32 = const #3
		%11:i32 = rem %901 %10
		%12:bool = eq %11 %903
		%13:u32 = ballot %12
		%14:i64 = conv %13
		%15:i64 = add %9 %14
		store %900 %901 %902 %15`).yields(threads, func(i int64) int64 {
		sum := (71 - (i ^ 5)) * (1<<32 + 1)
		for lane := i &^ 31; lane < min(i|31+1, threads); lane++ {
			if lane%3 == 0 {
				sum += 1 << (lane % 32)
			}
		}
		return sum
	})
}

func memories(t testing.TB) Program {
	return NewProgram(t, "memories", 6, "mem &1 const 0 4 16 0 readonly \"01ff8007\"\nmem &2 private 0 64 16 0", `
		%1:ref = mem &1
		%2:ref = mem &2
		%3:i32 = const #4
		%4:bool = lt %901 %3
		%5:i8 = load %1 %901 %4
		%6:i64 = conv %5
		store #1 %2 %901 %902 %6
		%7:ref = select %4 %1 %2
		store %2 %903 %902 %7
		%8:i32 = sub %901 %3
		%9:i64 = load #5 %2 %8 %902
		%10:ref = load %2 %903 %902
		%11:bool = eq %10 %2
		%12:i64 = const #99
		%13:i64 = add %9 %12
		store %900 %901 %902 %9
		store %900 %901 %11 %13`).yields(6, func(i int64) int64 { return []int64{1, -1, -128, 7, 99, 99}[i] })
}

// vectors copies each kind of vector backwards, and stores each scalar widened.
func vectors(t testing.TB) Program {
	var s Script
	data := append([]byte("\x01\x82\x03\x04\x85\x86\x07\x88\xf9\x7a\x0b\x8c\x0d\x4e\xff\x10"), 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0)
	inputs := len(data) / 8
	for _, typ := range Scalars {
		size, from := int(typ.Size), 0
		if typ == ir.Bool {
			from = ir.MaxVectorBytes
		}
		for n := 1; n*size <= ir.MaxVectorBytes; n *= 2 {
			values, start := strings.Fields(s.Define(n, typ, "load #%d %%900 %%903 %%902", from)), len(data)
			data = append(data, make([]byte, ir.MaxVectorBytes*(n+1))...)
			for i, v := range values {
				bits := ir.Decode(typ, data[from+i*size:])
				ir.Encode(typ, data[start+(n-1-i)*size:], bits)
				if at := start + ir.MaxVectorBytes*(i+1); typ.IsInteger() {
					s.Do("store #%d %%900 %%903 %%902 %s", at/8, s.Value(ir.I64, "conv %s", v))
					ir.Encode(ir.I64, data[at:], bits)
				}
			}
			slices.Reverse(values)
			s.Do("store #%d %%900 %%903 %%902 %s", start/size, strings.Join(values, " "))
		}
	}
	p := NewProgram(t, "vectors", 1, "", s.String()).yields(len(data)/8, func(i int64) int64 { return ir.Decode(ir.I64, data[8*i:]) })
	copy(p.Before, p.After[:inputs])
	return p
}

// atomics has every thread combine its index, less 30, into a word for each op and type.
func atomics(t testing.TB) Program {
	var s Script
	var before, after []int64
	x := s.Value(ir.I32, "sub %%901 %s", s.Constant(ir.I32, 30))
	for _, typ := range []*ir.Type{ir.I32, ir.U32, ir.I64, ir.U64, ir.F32, ir.F64} {
		bits := func(n int64) int64 {
			if typ.IsFloat() {
				return ir.FloatBits(typ, float64(n))
			}
			return ir.Canonical(typ.Unsigned(), n)
		}
		update := func(op ir.AtomicOp, guard, operands string, want int64) {
			s.Value(typ, "atomic #%d %%900 %s %s %s", op, s.Constant(ir.I32, int64(len(after))*8/typ.Size), guard, operands)
			before, after = append(before, bits(5)), append(after, bits(want))
		}
		operand, first := s.Value(typ, "conv %s", x), s.Value(ir.Bool, "eq %%901 %%903")
		least, most := int64(-30), int64(32)
		if typ.Kind == ir.KindUint {
			least, most = 0, -1
		}
		update(ir.AtomicAdd, "%902", operand, 5+31+32)
		update(ir.AtomicMin, "%902", operand, least)
		update(ir.AtomicMax, "%902", operand, most)
		update(ir.AtomicSwap, first, operand, -30)
		update(ir.AtomicCAS, "%902", operand+" "+s.Constant(typ, bits(77)), 77)
		update(ir.AtomicCAS, first, operand+" "+operand, 5)
		if typ.IsInteger() {
			update(ir.AtomicAnd, first, operand, 5&-30)
			update(ir.AtomicOr, first, operand, 5|-30)
			update(ir.AtomicXor, "%902", operand, 5^-30^-29^32) // each run of four cancels
		}
	}
	p := NewProgram(t, "atomics", 63, "", s.String())
	p.Before, p.After = before, after
	return p
}

// floatAtomics covers the cases where hardware departs from Go.
func floatAtomics(t testing.TB) Program {
	var s Script
	var before, after []int64
	const tiny = math.SmallestNonzeroFloat32
	minusZero := math.Copysign(0, -1)
	for _, typ := range []*ir.Type{ir.F32, ir.F64} {
		update := func(op ir.AtomicOp, old, operand float64) string {
			index := s.Constant(ir.I32, int64(len(after))*8/typ.Size)
			before = append(before, ir.FloatBits(typ, old))
			s.Value(typ, "atomic #%d %%900 %s %%902 %s", op, index, s.Constant(typ, ir.FloatBits(typ, operand)))
			return index
		}
		for _, c := range []struct {
			op                 ir.AtomicOp
			old, operand, want float64
		}{
			{ir.AtomicAdd, tiny, tiny, 41 * tiny},
			{ir.AtomicAdd, tiny, 0, tiny},
			{ir.AtomicAdd, minusZero, 0, 0},
			{ir.AtomicMin, 0, minusZero, minusZero},
			{ir.AtomicMin, minusZero, 0, minusZero},
			{ir.AtomicMax, minusZero, 0, 0},
		} {
			update(c.op, c.old, c.operand)
			after = append(after, ir.FloatBits(typ, c.want))
		}
		for _, pair := range [][2]float64{{1, math.NaN()}, {math.NaN(), 1}} {
			index := update(ir.AtomicMax, pair[0], pair[1])
			now := s.Value(typ, "atomic #%d %%900 %s %%902", ir.AtomicLoad, index)
			s.Do("barrier\nstore %%900 %s %s %s", index, s.Value(ir.Bool, "ne %s %[1]s", now), s.Constant(typ, 7))
			after = append(after, 7)
		}
	}
	p := NewProgram(t, "float atomics", 40, "", s.String())
	p.Before, p.After = before, after
	return p
}

// fault has one thread fail a check, while the others wait for it, then spin.
func fault(t testing.TB) Program {
	p := NewProgram(t, "fault", 64, "", `
		%1:i32 = const #37
		%2:bool = ne %901 %1
		%3:i8 = const #-2
		%4:u32 = const #4294967295
		%5:i64 = const #1099511627776
		%6:i32 = neg %901
		check #8 %2 %900 %3 %4 %901 %6 %5
		barrier
		%7:i64 = const #1
		store %900 %901 %902 %7
		loop ^0 {
			poll #100
			continue ^0
		}`).yields(64, func(int64) int64 { return 1 })
	p.After[37], p.faultsAtBarrier = 0, true
	p.Record = [...]int64{9, -2, 1<<32 - 1, 37, -37, 1 << 40}
	return p
}

// firstFault has one thread fail the second and third of four checks that share a branch.
func firstFault(t testing.TB) Program {
	p := NewProgram(t, "first fault", 8, "", `
		%1:i32 = const #7
		%2:bool = lt %901 %1
		if ^0 %2 {
			exit ^0
		} {
			%3:bool = le %901 %1
			%4:i32 = neg %901
			check #1 %3 %900 %903 %903 %901 %903 %903
			check #2 %2 %900 %4 %1 %901 %903 %1
			check #3 %2 %900 %901 %903 %901 %903 %903
			check #4 %902 %900 %1 %4 %901 %903 %903
			unreachable
		}
		%5:i64 = const #1
		store %900 %901 %902 %5`).yields(8, func(i int64) int64 { return 1 - i/7 })
	p.Record = [...]int64{3, -7, 7, 7, 0, 7}
	return p
}

// steeringFault has one thread fail, in the third turn of a loop with a barrier, before
// it has loaded the number that tells the group whether to go on.
func steeringFault(t testing.TB) Program {
	p := NewProgram(t, "steering fault", 1+ir.SubgroupSize, "", `
		%2:i32 = const #132
		%3:i32 = const #50
		loop ^0 %903 (%4:i32) {
			poll #3000
			barrier
			%5:i32 = add %4 %901
			%6:bool = ne %5 %2
			check #0 %6 %900 %4 %903 %901 %903 %903
			%7:i32 = load %900 %903 %902
			%8:bool = lt %4 %7
			if ^1 %8 {
				%9:i32 = add %4 %3
				continue ^0 %9
			} {
				exit ^0
			}
			unreachable
		}`).yields(1, func(int64) int64 { return 1000 })
	p.Before, p.Record = p.After, [...]int64{1, 100, 0, 32, 0, 0}
	return p
}
