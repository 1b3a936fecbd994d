package x86

import "fmt"

// Instructions on general registers.
var (
	Mov      = define("mov", "RM", "legacy 8B")
	MovTo    = define("mov", "MR", "legacy 89")
	MovByte  = define("mov", "MR", "legacy 88 bytes")
	Movzxb   = define("movzx", "RM", "legacy 0F B6 bytes")
	Movzxw   = define("movzx", "RM", "legacy 0F B7")
	Movsxb   = define("movsx", "RM", "legacy 0F BE bytes")
	Movsxw   = define("movsx", "RM", "legacy 0F BF")
	Movsxd   = define("movsxd", "RM", "legacy 63")
	Lea      = define("lea", "RM", "legacy 8D mem")
	Add      = define("add", "RM", "legacy 03 updates")
	Or       = define("or", "RM", "legacy 0B updates")
	And      = define("and", "RM", "legacy 23 updates")
	Sub      = define("sub", "RM", "legacy 2B updates")
	Xor      = define("xor", "RM", "legacy 33 updates")
	Cmp      = define("cmp", "RM", "legacy 3B tests")
	Imul     = define("imul", "RM", "legacy 0F AF updates")
	AddImm   = define("add", "M", "legacy 81 /0 id updates")
	OrImm    = define("or", "M", "legacy 81 /1 id updates")
	AndImm   = define("and", "M", "legacy 81 /4 id updates")
	SubImm   = define("sub", "M", "legacy 81 /5 id updates")
	XorImm   = define("xor", "M", "legacy 81 /6 id updates")
	CmpImm   = define("cmp", "M", "legacy 81 /7 id tests")
	ImulImm  = define("imul", "RM", "legacy 69 id")
	ShlImm   = define("shl", "M", "legacy C1 /4 ib updates")
	ShrImm   = define("shr", "M", "legacy C1 /5 ib updates")
	SarImm   = define("sar", "M", "legacy C1 /7 ib updates")
	Shlx     = define("shlx", "RMV", "vex 66: 0F38 F7 Ws")
	Shrx     = define("shrx", "RMV", "vex F2: 0F38 F7 Ws")
	Sarx     = define("sarx", "RMV", "vex F3: 0F38 F7 Ws")
	Mul      = define("mul", "M", "legacy F7 /4 tests")
	Div      = define("div", "M", "legacy F7 /6 tests")
	Idiv     = define("idiv", "M", "legacy F7 /7 tests")
	Lzcnt    = define("lzcnt", "RM", "legacy F3: 0F BD")
	Tzcnt    = define("tzcnt", "RM", "legacy F3: 0F BC")
	Blsr     = define("blsr", "VM", "vex 0F38 F3 /1 Ws")
	Popcnt   = define("popcnt", "RM", "legacy F3: 0F B8")
	Cmov     = define("cmov", "RM", "legacy 0F 40 +cc updates")
	Set      = define("set", "M", "legacy 0F 90 +cc bytes")
	Xadd     = define("lock xadd", "MR", "legacy lock 0F C1 mem")
	Cmpxchg  = define("lock cmpxchg", "MR", "legacy lock 0F B1 mem")
	Pop      = define("pop", "M", "legacy 8F /0")
	JumpTo   = define("jmp", "M", "legacy FF /4")
	Jump     = define("jmp", "", "legacy E9 id")
	JumpIf   = define("j", "", "legacy 0F 80 +cc id")
	Call     = define("call", "", "legacy E8 id")
	Ret      = define("ret", "", "legacy C3")
	ZeroHigh = define("vzeroupper", "", "vex 0F 77")
)

// A Pair is an instruction for lanes of 32 bits, and its like for 64.
type Pair [2]*Op

func floats(name, form, encoding string) Pair {
	return Pair{define(name+"ps", form, encoding), define(name+"pd", form, "66: Wq "+encoding)}
}

// twins differ only in W.
func twins(name32, name64, form, encoding string) Pair {
	return Pair{define(name32, form, "66: "+encoding), define(name64, form, "66: W1 "+encoding)}
}

// fused returns x×y + z, x×y - z, -x×y + z and -x×y - z.
func fused(order string, opcode int, traits string) (ops [4]Pair) {
	for i, name := range []string{"vfmadd", "vfmsub", "vfnmadd", "vfnmsub"} {
		ops[i] = twins(name+order+"ps", name+order+"pd", "RVM", fmt.Sprintf("0F38 %X updates %s", opcode+2*i, traits))
	}
	return ops
}

func integers(name, form, encoding32, encoding64 string) Pair {
	return Pair{define(name+"d", form, "66: "+encoding32), define(name+"q", form, "66: Wq "+encoding64)}
}

// Arithmetic on vectors.
var (
	AddF      = floats("vadd", "RVM", "0F 58 commutes")
	MulF      = floats("vmul", "RVM", "0F 59 commutes")
	SubF      = floats("vsub", "RVM", "0F 5C")
	MinF      = floats("vmin", "RVM", "0F 5D")
	DivF      = floats("vdiv", "RVM", "0F 5E")
	MaxF      = floats("vmax", "RVM", "0F 5F")
	Sqrt      = floats("vsqrt", "RM", "0F 51")
	CompareF  = floats("vcmp", "RVM", "0F C2 ib")
	Round     = Pair{define("vroundps/vrndscaleps", "RM", "66: 0F3A 08 ib"), define("vroundpd/vrndscalepd", "RM", "66: 0F3A 09 ib Wq")}
	FMA132    = fused("132", 0x98, "")
	FMA213    = fused("213", 0xa8, "")
	FMA231    = fused("231", 0xb8, "commutes")
	AndV      = define("vandps", "RVM", "0F 54 commutes")
	AndNotV   = define("vandnps", "RVM", "0F 55")
	OrV       = define("vorps", "RVM", "0F 56 commutes")
	XorV      = define("vxorps", "RVM", "0F 57 commutes")
	AddI      = integers("vpadd", "RVM", "0F FE commutes", "0F D4 commutes")
	SubI      = integers("vpsub", "RVM", "0F FA", "0F FB")
	MulI      = integers("vpmull", "RVM", "0F38 40 commutes", "evex 0F38 40 commutes")
	MulHalves = define("vpmuludq", "RVM", "66: 0F F4 Wq commutes")
	MinS      = integers("vpmins", "RVM", "0F38 39 commutes", "evex 0F38 39 commutes")
	MinU      = integers("vpminu", "RVM", "0F38 3B commutes", "evex 0F38 3B commutes")
	MaxS      = integers("vpmaxs", "RVM", "0F38 3D commutes", "evex 0F38 3D commutes")
	MaxU      = integers("vpmaxu", "RVM", "0F38 3F commutes", "evex 0F38 3F commutes")
	ShlV      = twins("vpsllvd", "vpsllvq", "RVM", "0F38 47")
	ShrV      = twins("vpsrlvd", "vpsrlvq", "RVM", "0F38 45")
	SarV      = integers("vpsrav", "RVM", "0F38 46", "evex 0F38 46")
	ShlVImm   = integers("vpsll", "VM", "0F 72 /6 ib reg", "0F 73 /6 ib reg")
	ShrVImm   = integers("vpsrl", "VM", "0F 72 /2 ib reg", "0F 73 /2 ib reg")
	SarVImm   = integers("vpsra", "VM", "0F 72 /4 ib reg", "evex 0F 72 /4 ib reg")
	RotlV     = twins("vprolvd", "vprolvq", "RVM", "evex 0F38 15")
	LzcntV    = twins("vplzcntd", "vplzcntq", "RM", "evex 0F38 44")
	PopcntV   = twins("vpopcntd", "vpopcntq", "RM", "evex 0F38 55")
	SumBytes  = define("vpsadbw", "RVM", "66: 0F F6")
	DotBytes  = define("vpmaddubsw", "RVM", "66: 0F38 04")
	DotWords  = define("vpmaddwd", "RVM", "66: 0F F5")
	Reduce    = define("vreduceps", "RM", "evex 66: 0F3A 56 ib")
	Recip14   = define("vrcp14ps", "RM", "evex 66: 0F38 4C")
	Rsqrt14   = define("vrsqrt14ps", "RM", "evex 66: 0F38 4E")
	Scale     = define("vscalefps", "RVM", "evex 66: 0F38 2C")
)

// Conversions.
var (
	IntToFloat    = define("vcvtdq2ps", "RM", "0F 5B")
	IntToDouble   = define("vcvtdq2pd", "RM", "F3: 0F E6")
	FloatToInt    = define("vcvttps2dq", "RM", "F3: 0F 5B")
	DoubleToInt   = define("vcvttpd2dq", "RM", "66: 0F E6 Wq")
	FloatToDouble = define("vcvtps2pd", "RM", "0F 5A")
	DoubleToFloat = define("vcvtpd2ps", "RM", "66: 0F 5A Wq")
	FromLong      = Pair{define("vcvtsi2ss", "RVM", "F3: 0F 2A W1"), define("vcvtsi2sd", "RVM", "F2: 0F 2A W1")}
	ToLong        = define("vcvttsd2si", "RM", "F2: 0F 2C W1")
	UintToFloat   = define("vcvtudq2ps", "RM", "evex F2: 0F 7A")
	UintToDouble  = define("vcvtudq2pd", "RM", "evex F3: 0F 7A")
	FromLongs     = Pair{define("vcvtqq2ps", "RM", "evex 0F 5B W1"), define("vcvtqq2pd", "RM", "evex F3: 0F E6 W1")}
	FromUlongs    = Pair{define("vcvtuqq2ps", "RM", "evex F2: 0F 7A W1"), define("vcvtuqq2pd", "RM", "evex F3: 0F 7A W1")}
	ToLongs       = define("vcvttpd2qq", "RM", "evex 66: 0F 7A W1")
	ToUlongs      = define("vcvttpd2uqq", "RM", "evex 66: 0F 78 W1")
	SignExtend8   = define("vpmovsxbd", "RM", "66: 0F38 21")
	SignExtend16  = define("vpmovsxwd", "RM", "66: 0F38 23")
	SignExtend32  = define("vpmovsxdq", "RM", "66: 0F38 25")
	ZeroExtend8   = define("vpmovzxbd", "RM", "66: 0F38 31")
	ZeroExtend16  = define("vpmovzxwd", "RM", "66: 0F38 33")
	ZeroExtend32  = define("vpmovzxdq", "RM", "66: 0F38 35")
	Truncate8     = define("vpmovdb", "MR", "evex F3: 0F38 31")
	Truncate16    = define("vpmovdw", "MR", "evex F3: 0F38 33")
)

// Moves and shuffles of vectors.
var (
	Load           = floats("vmovu", "RM", "0F 10")
	Store          = floats("vmovu", "MR", "0F 11")
	StorePast      = define("vmovntps", "MR", "0F 2B mem")
	MaskedLoad     = twins("vpmaskmovd", "vpmaskmovq", "RVM", "vex 0F38 8C mem")
	MaskedStore    = twins("vpmaskmovd", "vpmaskmovq", "MVR", "vex 0F38 8E mem")
	Gather         = twins("vpgatherdd", "vpgatherdq", "RMV", "vex 0F38 90 vsib")
	GatherK        = twins("vpgatherdd", "vpgatherdq", "RM", "evex 0F38 90 vsib")
	FromGeneral    = twins("vmovd", "vmovq", "RM", "0F 6E")
	ToGeneral      = twins("vmovd", "vmovq", "MR", "0F 7E")
	Broadcast      = integers("vpbroadcast", "RM", "0F38 58", "0F38 59")
	Insert128      = define("vinsertf128/vinsertf32x4", "RVM", "66: 0F3A 18 ib")
	Extract128     = define("vextractf128/vextractf32x4", "MR", "66: 0F3A 19 ib")
	Insert256      = define("vinsertf64x4", "RVM", "evex 66: 0F3A 1A W1 ib")
	Extract256     = define("vextractf64x4", "MR", "evex 66: 0F3A 1B W1 ib")
	UnpackLow      = define("vunpcklps", "RVM", "0F 14")
	UnpackHigh     = define("vunpckhps", "RVM", "0F 15")
	Shuffle        = define("vshufps", "RVM", "0F C6 ib")
	ShuffleBytes   = define("vpshufb", "RVM", "66: 0F38 00")
	PermuteQuads   = define("vpermq", "RM", "66: 0F3A 00 W1 ib")
	PermuteDwords  = define("vpermd", "RVM", "66: 0F38 36")
	PermuteTwo     = define("vpermt2d", "RVM", "evex 66: 0F38 7E updates")
	PackSigned32   = define("vpackssdw", "RVM", "66: 0F 6B")
	PackSigned16   = define("vpacksswb", "RVM", "66: 0F 63")
	PackUnsigned32 = define("vpackusdw", "RVM", "66: 0F38 2B")
	PackUnsigned16 = define("vpackuswb", "RVM", "66: 0F 67")
	BlendDwords    = define("vpblendd", "RVM", "vex 66: 0F3A 02 ib")
)

// Masks in vectors, for AVX2.
var (
	EqualI   = integers("vpcmpeq", "RVM", "vex 0F 76 commutes", "vex 0F38 29 commutes")
	GreaterI = integers("vpcmpgt", "RVM", "vex 0F 66", "vex 0F38 37")
	Blend    = define("vblendvps", "RVMX", "vex 66: 0F3A 4A ib")
	SignBits = define("vmovmskps", "RM", "vex 0F 50 reg")
	TestV    = define("vtestps", "RM", "vex 66: 0F38 0E tests")
)

// Masks in their own registers, for AVX-512. The ops of three masks need Size 32.
var (
	CompareS  = twins("vpcmpd", "vpcmpq", "RVM", "evex 0F3A 1F ib")
	CompareU  = twins("vpcmpud", "vpcmpuq", "RVM", "evex 0F3A 1E ib")
	BlendK    = twins("vpblendmd", "vpblendmq", "RVM", "evex 0F38 64")
	AndK      = define("kandw", "RVM", "vex 0F 41 reg")
	AndNotK   = define("kandnw", "RVM", "vex 0F 42 reg")
	OrK       = define("korw", "RVM", "vex 0F 45 reg")
	XorK      = define("kxorw", "RVM", "vex 0F 47 reg")
	JoinK     = define("kunpckbw", "RVM", "vex 66: 0F 4B reg")
	NotK      = define("knotw", "RM", "vex 0F 44 reg")
	ShiftK    = define("kshiftrw", "RM", "vex 66: 0F3A 30 W1 ib reg")
	TestK     = define("kortestw", "RM", "vex 0F 98 tests reg")
	LoadK     = define("kmovw", "RM", "vex 0F 90")
	StoreK    = define("kmovw", "MR", "vex 0F 91 mem")
	KFromBits = define("kmovw", "RM", "vex 0F 92 reg")
	KToBits   = define("kmovw", "RM", "vex 0F 93 reg")
)
