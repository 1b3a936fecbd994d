package ir

// An Op is an instruction's operation. Below, #n is Instr.Int, "s" is
// Instr.Str, <T> is Instr.Types and ^L is Instr.Target. Operands of arithmetic
// have one type, which is also the result's unless the comment says otherwise.
type Op uint8

// Ops of both dialects.
const (
	OpInvalid Op = iota

	// const #bits is a scalar: an integer extended to 64 bits by its own
	// signedness, a float's IEEE bits, or 0 or 1. const "s" is a string. A
	// constant of a type parameter's type is a conv of an i64, u64 or f64.
	OpConst

	OpAdd // add x y; integers wrap. In source IR, add, sub, mul, neg and conv take complex numbers too.
	OpSub // sub x y
	OpMul // mul x y, never fused
	OpNeg // neg x
	OpAnd // and x y, of integers or bools; so are or, xor and not
	OpOr  // or x y
	OpXor // xor x y
	OpNot // not x is ^x or !x
	OpMin // min x y, as Go's: NaN wins, and -0 is less than +0
	OpMax // max x y
	OpEq  // eq x y → bool. Source IR compares any comparable type but string, and a slice or func with zero.
	OpNe  // ne x y → bool
	OpLt  // lt x y → bool, of integers or floats; x > y is lt y x
	OpLe  // le x y → bool

	// conv x converts a number to the result's type. Float to integer truncates
	// and saturates, and NaN gives 0.
	OpConv

	// block { … } runs its region; an exit gives its results.
	OpBlock
	// if c { … } { … } runs one of its regions; an exit gives its results.
	OpIf
	// loop inits… (params…) { … } runs its region, again at each continue; an
	// exit gives its results.
	OpLoop
	// for #step lo hi inits… (i params…) { … } runs its region for the integers
	// i = lo, lo+step, … below hi. step is positive and hi-1+step does not wrap. A continue
	// carries the next params, and the last params are the results. A for is no
	// target for exit: break by leaving a block around it.
	OpFor

	OpExit        // exit ^L values… leaves the block, if or loop L
	OpContinue    // continue ^L values… starts the next turn of the loop or for L
	OpReturn      // return values… leaves the function
	OpUnreachable // unreachable ends a region where control cannot arrive, as after a panic

	OpCell  // cell #axis → i64, the thread's coordinate in the grid
	OpSize  // size #axis → i64, the grid's size as the caller gave it
	OpLocal // local #axis → i64, the lane's coordinate in its group
	OpGroup // group #axis → i64, the group's coordinate

	// barrier waits for the whole group and orders its memory accesses. Like
	// shuffle and ballot, it must be reached by every lane or by none.
	OpBarrier
	// shuffle x lane gives the integer or float x of another lane (an i64, taken
	// modulo 32) of the subgroup: 32 lanes in a row, counted x first. The result
	// is unspecified if the group has no such lane.
	OpShuffle
	// ballot c → u32 has bit i set if c is true in lane i of the subgroup.
	OpBallot

	// print "format" values… writes a line on the host, as println does. Each %v
	// in the format takes a bool, number or string, and %% is a percent sign.
	OpPrint

	// Ops of source IR. Those that fault need a position.

	OpZero   // zero is the zero value of the result's type
	OpMulAdd // muladd x y z is x*y + z, fused if they are floats and the device is not exact
	OpQuo    // quo x y is x / y for any numbers, and faults on an integer zero
	OpMod    // mod x y is x % y, and faults on zero
	OpLsh    // lsh x n is x << n for n of any integer type, and faults if n is negative
	OpRsh    // rsh x n is x >> n, likewise

	OpMake    // make parts… builds a struct, an array or a complex number
	OpExtract // extract #i x is part i of a struct, an array or a complex number
	OpElem    // elem x i is x[i] for an array or string and any integer i, and faults out of range

	OpVar    // var → *T points to a new zeroed variable
	OpShared // shared → *T points to the group's zeroed variable; only a kernel's entry has it
	OpGlobal // global "name" → *T points to one of the module's constants
	OpGet    // get p is *p, and faults on nil
	OpSet    // set p x is *p = x, and faults on nil
	OpField  // field #i p is &p.field, and faults on nil
	OpIndex  // index s i is &s[i] for a slice or a pointer to an array, and faults on nil or out of range

	OpLen // len s → i64, of a slice or string
	OpCap // cap s → i64
	// slice #given s bounds… is s[lo:hi:max] for a slice, a string or a pointer to
	// an array. Bits 0, 1 and 2 of given say which of lo, hi and max follow, each
	// of any integer type; max needs hi. It faults as Go does.
	OpSlice
	OpArrayPtr // arrayptr s → *[N]T converts a slice, and faults if it is short
	OpCopy     // copy dst src → i64 is Go's copy; src may be a string

	// call "name" <types…> args… calls a function of the module or, failing
	// that, of the library linked at run time, such as "math.Sqrt". See
	// also Method.
	OpCall
	// closure "name" <types…> bound… is a func value: the function with its first
	// parameters bound.
	OpClosure
	// apply f args… calls a func value, whose target must be known after inlining.
	OpApply

	// sync #AtomicOp p operands… updates the 32- or 64-bit number *p atomically
	// and gives its old value. It faults on nil.
	OpSync
	// panic x faults with a string, bool or number as its message.
	OpPanic

	// Ops of kernel IR. None traps: where Go would fault, a check comes first.

	OpDiv      // div x y; unspecified for an integer zero
	OpRem      // rem x y; unspecified for zero
	OpShl      // shl x n, for a u32 n of any size
	OpShr      // shr x n, arithmetic if x is signed
	OpMulHi    // mulhi x y is the upper half of a u32 or u64 product
	OpRotl     // rotl x n rotates a u32 or u64 by the u32 n modulo its width
	OpClz      // clz x → u32 counts the leading zeros of a u32 or u64
	OpPopcount // popcount x → u32
	OpReverse  // reverse x reverses the bits of a u32 or u64
	OpFMA      // fma x y z is x*y + z rounded once
	OpAbs      // abs x, of a float
	OpSqrt     // sqrt x, correctly rounded
	OpFloor    // floor x
	OpCeil     // ceil x
	OpTrunc    // trunc x
	OpRound    // round x, ties to even
	OpApprox   // approx #Approximation x is the hardware's estimate of an f32 function
	OpBitcast  // bitcast x reinterprets an integer as a float or the reverse
	OpSelect   // select c x y
	OpAligned  // aligned #n x is the integer x, which is a multiple of the power of two n

	OpParam    // param #i is the launch's i'th parameter
	OpMem      // mem &m → ref; a private memory is zeroed by stores, not by this
	OpThreadID // threadid → i32, the hardware thread's index in its group
	OpGroupID  // groupid #axis → i32, the hardware group's index along axis 0 or 1
	OpTile     // tile #axis → i32, the cell's place in its thread's tile, until widening

	// load #offset ref index guard reads one scalar for each result, starting at
	// byte (index+offset) × the scalar's size. index is an i32 or i64. If guard
	// is false nothing is read, and the results are zero. Several results are a
	// vector, aligned to its whole size. For a CPU they are any run of neighbours.
	OpLoad
	// store #offset ref index guard values… writes, addressed like load.
	OpStore
	// atomic #AtomicOp ref index guard operands… is sync, addressed like load.
	OpAtomic
	// check #site ok ref a b faults unless ok. a and b are the numbers in the
	// message, and ref is the memory that the check protects, if any. Once cells
	// are mapped to threads, the cell's three coordinates follow.
	OpCheck
	// poll #work lets a cancelled launch stop. A thread looks at the stop word
	// whenever its polls add up to PollInterval.
	OpPoll
	// native "code" args… runs a Native, which has no effect. It is never moved
	// ahead of a branch or a check, and its results may be any values of their types.
	OpNative

	numOps
)

// An AtomicOp says what sync and atomic do. The numbers are part of the format.
type AtomicOp int64

// The atomic operations. Each takes one operand, unless noted.
const (
	AtomicLoad AtomicOp = iota // no operand
	AtomicSwap
	AtomicCAS // the expected value, then the new one; floats compare by their bits
	AtomicAdd
	AtomicMin
	AtomicMax
	AtomicAnd
	AtomicOr
	AtomicXor
)

// An Approximation is a function that hardware estimates in one step. Subnormal
// operands and results count as zero.
type Approximation int64

// The approximations.
const (
	ApproxRsqrt Approximation = iota
	ApproxRecip
	ApproxExp2
	ApproxLog2
)

// SubgroupSize is the number of lanes that shuffle and ballot span.
const SubgroupSize = 32

type opFlags uint8

const (
	inSource opFlags = 1 << iota
	inKernel
	pure // no effect, no fault, and the result depends only on the operands
	commutative
	jump

	inBoth = inSource | inKernel
)

const variadic = -1

var opTable = [numOps]struct {
	name  string
	args  int
	flags opFlags
}{
	OpInvalid: {"invalid", 0, 0},

	OpConst: {"const", 0, inBoth | pure},
	OpAdd:   {"add", 2, inBoth | pure | commutative},
	OpSub:   {"sub", 2, inBoth | pure},
	OpMul:   {"mul", 2, inBoth | pure | commutative},
	OpNeg:   {"neg", 1, inBoth | pure},
	OpAnd:   {"and", 2, inBoth | pure | commutative},
	OpOr:    {"or", 2, inBoth | pure | commutative},
	OpXor:   {"xor", 2, inBoth | pure | commutative},
	OpNot:   {"not", 1, inBoth | pure},
	OpMin:   {"min", 2, inBoth | pure | commutative},
	OpMax:   {"max", 2, inBoth | pure | commutative},
	OpEq:    {"eq", 2, inBoth | pure | commutative},
	OpNe:    {"ne", 2, inBoth | pure | commutative},
	OpLt:    {"lt", 2, inBoth | pure},
	OpLe:    {"le", 2, inBoth | pure},
	OpConv:  {"conv", 1, inBoth | pure},

	OpBlock:       {"block", 0, inBoth},
	OpIf:          {"if", 1, inBoth},
	OpLoop:        {"loop", variadic, inBoth},
	OpFor:         {"for", variadic, inBoth},
	OpExit:        {"exit", variadic, inBoth | jump},
	OpContinue:    {"continue", variadic, inBoth | jump},
	OpReturn:      {"return", variadic, inBoth | jump},
	OpUnreachable: {"unreachable", 0, inBoth | jump},

	OpCell:    {"cell", 0, inBoth | pure},
	OpSize:    {"size", 0, inBoth | pure},
	OpLocal:   {"local", 0, inBoth | pure},
	OpGroup:   {"group", 0, inBoth | pure},
	OpBarrier: {"barrier", 0, inBoth},
	OpShuffle: {"shuffle", 2, inBoth},
	OpBallot:  {"ballot", 1, inBoth},
	OpPrint:   {"print", variadic, inSource},

	OpZero:     {"zero", 0, inSource},
	OpMulAdd:   {"muladd", 3, inSource},
	OpQuo:      {"quo", 2, inSource},
	OpMod:      {"mod", 2, inSource},
	OpLsh:      {"lsh", 2, inSource},
	OpRsh:      {"rsh", 2, inSource},
	OpMake:     {"make", variadic, inSource},
	OpExtract:  {"extract", 1, inSource},
	OpElem:     {"elem", 2, inSource},
	OpVar:      {"var", 0, inSource},
	OpShared:   {"shared", 0, inSource},
	OpGlobal:   {"global", 0, inSource},
	OpGet:      {"get", 1, inSource},
	OpSet:      {"set", 2, inSource},
	OpField:    {"field", 1, inSource},
	OpIndex:    {"index", 2, inSource},
	OpLen:      {"len", 1, inSource},
	OpCap:      {"cap", 1, inSource},
	OpSlice:    {"slice", variadic, inSource},
	OpArrayPtr: {"arrayptr", 1, inSource},
	OpCopy:     {"copy", 2, inSource},
	OpCall:     {"call", variadic, inSource},
	OpClosure:  {"closure", variadic, inSource},
	OpApply:    {"apply", variadic, inBoth},
	OpSync:     {"sync", variadic, inSource},
	OpPanic:    {"panic", 1, inSource},

	OpDiv:      {"div", 2, inKernel | pure},
	OpRem:      {"rem", 2, inKernel | pure},
	OpShl:      {"shl", 2, inKernel | pure},
	OpShr:      {"shr", 2, inKernel | pure},
	OpMulHi:    {"mulhi", 2, inKernel | pure | commutative},
	OpRotl:     {"rotl", 2, inKernel | pure},
	OpClz:      {"clz", 1, inKernel | pure},
	OpPopcount: {"popcount", 1, inKernel | pure},
	OpReverse:  {"reverse", 1, inKernel | pure},
	OpFMA:      {"fma", 3, inKernel | pure},
	OpAbs:      {"abs", 1, inKernel | pure},
	OpSqrt:     {"sqrt", 1, inKernel | pure},
	OpFloor:    {"floor", 1, inKernel | pure},
	OpCeil:     {"ceil", 1, inKernel | pure},
	OpTrunc:    {"trunc", 1, inKernel | pure},
	OpRound:    {"round", 1, inKernel | pure},
	OpApprox:   {"approx", 1, inKernel | pure},
	OpBitcast:  {"bitcast", 1, inKernel | pure},
	OpSelect:   {"select", 3, inKernel | pure},
	OpAligned:  {"aligned", 1, inKernel | pure},
	OpParam:    {"param", 0, inKernel | pure},
	OpMem:      {"mem", 0, inKernel | pure},
	OpThreadID: {"threadid", 0, inKernel | pure},
	OpGroupID:  {"groupid", 0, inKernel | pure},
	OpTile:     {"tile", 0, inKernel | pure},
	OpLoad:     {"load", 3, inKernel},
	OpStore:    {"store", variadic, inKernel},
	OpAtomic:   {"atomic", variadic, inKernel},
	OpCheck:    {"check", variadic, inKernel},
	OpPoll:     {"poll", 0, inKernel},
	OpNative:   {"native", variadic, inKernel},
}

func (op Op) String() string { return opTable[op].name }

// IsPure reports whether a kernel op may be moved, repeated or dropped freely.
func (op Op) IsPure() bool { return opTable[op].flags&pure != 0 }

// IsCommutative reports whether op's two operands may be swapped.
func (op Op) IsCommutative() bool { return opTable[op].flags&commutative != 0 }

// IsJump reports whether op ends a region.
func (op Op) IsJump() bool { return opTable[op].flags&jump != 0 }

// IsLoop reports whether op is loop or for.
func (op Op) IsLoop() bool { return op == OpLoop || op == OpFor }

// IsCompare reports whether op is eq, ne, lt or le.
func (op Op) IsCompare() bool { return OpEq <= op && op <= OpLe }

// IsAccess reports whether op's first operands are a ref, an index and a guard.
func (op Op) IsAccess() bool { return op == OpLoad || op == OpStore || op == OpAtomic }

// IsCollective reports whether every lane of a group must reach op together.
func (op Op) IsCollective() bool { return op == OpBarrier || op == OpShuffle || op == OpBallot }
