package ir

import (
	"math/bits"
	"slices"
)

// A class is a set of kinds. A type parameter belongs to every class.
type class uint32

const (
	integers = class(1<<KindInt | 1<<KindUint)
	floats   = class(1 << KindFloat)
	reals    = integers | floats
	numbers  = reals | 1<<KindComplex
	logicals = integers | 1<<KindBool
	texts    = class(1 << KindString)
	messages = numbers | texts | 1<<KindBool
)

func (c class) has(types ...*Type) bool {
	return !slices.ContainsFunc(types, func(t *Type) bool { return t.Kind != KindParam && c&(1<<t.Kind) == 0 })
}

func are(list []*Type, want ...*Type) bool { return slices.Equal(list, want) }

func all(list []*Type, t *Type) bool {
	return !slices.ContainsFunc(list, func(u *Type) bool { return u != t })
}

// wellTyped checks in's operand and result types, given its number of operands.
func (v *verifier) wellTyped(in *Instr, args, results []*Type) bool {
	switch in.Op {
	case OpBlock, OpIf:
		return all(args, Bool) && !slices.ContainsFunc(in.Regions, func(r *Region) bool { return len(r.Params) > 0 })
	case OpLoop:
		return are(args, TypesOf(in.Regions[0].Params)...)
	case OpFor:
		return len(args) >= 2 && in.Int > 0 && integers.has(args[0]) && args[0] == args[1] &&
			are(args[1:], TypesOf(in.Regions[0].Params)...) && are(args[2:], results...)
	case OpCall, OpClosure:
		return v.callFits(in, args, results)
	case OpApply:
		if v.dialect == inKernel {
			return len(args) >= 2 && are(args[:2], I32, Ref)
		}
		return len(args) > 0 && args[0].Kind == KindFunc && are(args[1:], args[0].Fields...) && are(results, args[0].Results...)
	case OpNative:
		return in.Native().fits(args, results)
	case OpLoad:
		return isAddress(args) && len(results) > 0 && all(results, results[0])
	}
	switch len(results) {
	case 0:
		return v.effectFits(in, args)
	case 1:
		return arithmeticFits(in, args, results[0]) || v.memoryFits(in, args, results[0])
	}
	return false
}

func (v *verifier) effectFits(in *Instr, args []*Type) bool {
	switch in.Op {
	case OpExit:
		return in.Target.Op != OpFor && are(args, TypesOf(in.Target.Results)...)
	case OpContinue:
		return in.Target.Op.IsLoop() && are(args, TypesOf(in.Target.Carried())...)
	case OpReturn:
		return are(args, v.f.Results...)
	case OpUnreachable, OpBarrier, OpPoll:
		return true
	case OpPrint, OpPanic:
		return messages.has(args...)
	case OpSet:
		return args[0] == PointerTo(args[1])
	case OpStore:
		return len(args) > 3 && isAddress(args) && all(args[3:], args[3])
	case OpCheck:
		return (len(args) == 4 || len(args) == 7) && are(args[:2], Bool, Ref) && integers.has(args[2:]...)
	}
	return false
}

func arithmeticFits(in *Instr, args []*Type, t *Type) bool {
	switch in.Op {
	case OpConst:
		return t == String || t.IsScalar() && in.Int == Canonical(t, in.Int)
	case OpZero, OpParam:
		return true
	case OpAdd, OpSub, OpMul, OpNeg, OpMulAdd, OpQuo:
		return numbers.has(t) && all(args, t)
	case OpAnd, OpOr, OpXor, OpNot:
		return logicals.has(t) && all(args, t)
	case OpMin, OpMax, OpDiv:
		return reals.has(t) && all(args, t)
	case OpMod, OpRem, OpAligned:
		return integers.has(t) && all(args, t)
	case OpEq, OpNe:
		return t == Bool && args[0] == args[1]
	case OpLt, OpLe:
		return t == Bool && args[0] == args[1] && reals.has(args[0])
	case OpConv:
		return numbers.has(t, args[0])
	case OpLsh, OpRsh:
		return t == args[0] && integers.has(args...)
	case OpShl, OpShr:
		return t.IsInteger() && are(args, t, U32)
	case OpRotl:
		return isWord(t) && are(args, t, U32)
	case OpMulHi, OpReverse:
		return isWord(t) && all(args, t)
	case OpClz, OpPopcount:
		return t == U32 && isWord(args[0])
	case OpFMA, OpAbs, OpSqrt, OpFloor, OpCeil, OpTrunc, OpRound:
		return t.IsFloat() && all(args, t)
	case OpApprox:
		return t == F32 && all(args, t)
	case OpBitcast:
		return t.Size == args[0].Size && t.IsFloat() != args[0].IsFloat() && reals.has(t, args[0])
	case OpSelect:
		return are(args, Bool, t, t)
	case OpCell, OpSize, OpLocal, OpGroup:
		return t == I64 && 0 <= in.Int && in.Int < 3
	case OpThreadID, OpGroupID, OpTile:
		return t == I32
	case OpShuffle:
		return reals.has(t) && are(args, t, I64)
	case OpBallot:
		return t == U32 && are(args, Bool)
	}
	return false
}

func (v *verifier) memoryFits(in *Instr, args []*Type, t *Type) bool {
	switch in.Op {
	case OpMake:
		for i, a := range args {
			if t.Part(int64(i)) != a {
				return false
			}
		}
		return t.Parts() == int64(len(args))
	case OpExtract:
		return args[0].Part(in.Int) == t
	case OpElem:
		return integers.has(args[1]) && (args[0] == String && t == U8 || args[0].Kind == KindArray && args[0].Elem == t)
	case OpVar, OpShared:
		return t.Kind == KindPointer
	case OpGlobal:
		return v.globals[in.Str] != nil && t == PointerTo(v.globals[in.Str].Type)
	case OpGet:
		return args[0] == PointerTo(t)
	case OpField:
		return t.Kind == KindPointer && args[0].Kind == KindPointer && args[0].Elem.Part(in.Int) == t.Elem
	case OpIndex:
		return t.Kind == KindPointer && elemOf(args[0]) == t.Elem && integers.has(args[1])
	case OpLen, OpCap:
		return t == I64 && (args[0].Kind == KindSlice || args[0] == String && in.Op == OpLen)
	case OpSlice:
		return 0 <= in.Int && in.Int < 8 && in.Int&6 != 4 && len(args) == 1+bits.OnesCount(uint(in.Int)) && integers.has(args[1:]...) &&
			(t == String && args[0] == String && in.Int < 4 || t.Kind == KindSlice && elemOf(args[0]) == t.Elem)
	case OpArrayPtr:
		return args[0].Kind == KindSlice && t.Kind == KindPointer && elemOf(t) == args[0].Elem
	case OpCopy:
		return t == I64 && args[0].Kind == KindSlice && (args[0] == args[1] || args[0].Elem == U8 && args[1] == String)
	case OpSync:
		return len(args) > 0 && args[0] == PointerTo(t) && atomicFits(in, args[1:], t)
	case OpAtomic:
		return isAddress(args) && atomicFits(in, args[3:], t)
	case OpMem:
		return t == Ref && in.Mem != nil
	}
	return false
}

func atomicFits(in *Instr, operands []*Type, t *Type) bool {
	want, allowed := 1, reals
	switch AtomicOp(in.Int) {
	case AtomicLoad:
		want = 0
	case AtomicCAS:
		want = 2
	case AtomicAnd, AtomicOr, AtomicXor:
		allowed = integers
	case AtomicSwap, AtomicAdd, AtomicMin, AtomicMax:
	default:
		return false
	}
	return len(operands) == want && all(operands, t) && allowed.has(t) && (t.Generic || t.Size >= 4)
}

func (v *verifier) callFits(in *Instr, args, results []*Type) bool {
	if in.Op == OpClosure {
		if len(results) != 1 || results[0].Kind != KindFunc {
			return false
		}
		args, results = append(args, results[0].Fields...), results[0].Results
	}
	callee := v.funcs[in.Str]
	return callee == nil || callee.Accepts(in.Types, args, results)
}

// Accepts reports whether f, given typeArgs, takes args and returns results.
func (f *Func) Accepts(typeArgs, args, results []*Type) bool {
	signature := FuncOf(TypesOf(f.Body.Params), f.Results)
	return len(typeArgs) == f.TypeParams && (!signature.Generic || (&verifier{f: f}).validType(signature)) &&
		signature.Subst(typeArgs) == FuncOf(args, results)
}

func isWord(t *Type) bool { return t == U32 || t == U64 }

func isAddress(args []*Type) bool {
	return len(args) >= 3 && args[0] == Ref && (args[1] == I32 || args[1] == I64) && args[2] == Bool
}

// elemOf returns the element type of a slice or of a pointer to an array.
func elemOf(t *Type) *Type {
	switch {
	case t.Kind == KindSlice:
		return t.Elem
	case t.Kind == KindPointer && t.Elem.Kind == KindArray:
		return t.Elem.Elem
	}
	return nil
}

// Parts returns how many parts a struct, array or complex type has, else -1.
func (t *Type) Parts() int64 {
	switch t.Kind {
	case KindStruct:
		return int64(len(t.Fields))
	case KindArray:
		return t.Len
	case KindComplex:
		return 2
	}
	return -1
}

// Part returns the type of t's i'th part, or nil if it has none.
func (t *Type) Part(i int64) *Type {
	switch {
	case i < 0 || i >= t.Parts():
		return nil
	case t.Kind == KindStruct:
		return t.Fields[i]
	}
	return t.Elem
}

// Carried returns the parameters that a continue to the loop or for gives.
func (in *Instr) Carried() []*Value {
	if in.Op == OpFor {
		return in.Regions[0].Params[1:]
	}
	return in.Regions[0].Params
}

// Inits returns the first values of Carried.
func (in *Instr) Inits() []*Value {
	if in.Op == OpFor {
		return in.Args[2:]
	}
	return in.Args
}
