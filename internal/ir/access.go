package ir

// MaxVectorBytes is the most that one load or store moves.
const MaxVectorBytes = 16

// Accessed returns the type and the number of the scalars that a load, store or
// atomic touches.
func (in *Instr) Accessed() (scalar *Type, count int) {
	if in.Op == OpStore {
		return in.Args[3].Type, len(in.Args) - 3
	}
	return in.Results[0].Type, len(in.Results)
}

// Arithmetic returns the op that combines the old value with the operand, or
// OpInvalid for a load, swap or compare-and-swap.
func (op AtomicOp) Arithmetic() Op {
	return [...]Op{AtomicAdd: OpAdd, AtomicMin: OpMin, AtomicMax: OpMax, AtomicAnd: OpAnd, AtomicOr: OpOr, AtomicXor: OpXor}[op]
}
