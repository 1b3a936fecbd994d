package front

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

// An intrinsic lowers a call to ops in place of the function's Go body. It
// returns the call's result, if it has one.
type intrinsic func(f *function, args []*ir.Value) *ir.Value

var shoalIntrinsics = map[string]intrinsic{
	"AtomicAdd":            atomicUpdate(ir.AtomicAdd, ir.OpAdd),
	"AtomicMin":            atomicUpdate(ir.AtomicMin, ir.OpMin),
	"AtomicMax":            atomicUpdate(ir.AtomicMax, ir.OpMax),
	"AtomicCompareAndSwap": compareAndSwap,
	"Lane.Barrier": func(f *function, _ []*ir.Value) *ir.Value {
		f.emit(ir.OpBarrier, nil)
		return nil
	},
	"Lane.Ballot": func(f *function, args []*ir.Value) *ir.Value { return f.op(ir.OpBallot, ir.U32, args[1]) },
	"Shuffle": func(f *function, args []*ir.Value) *ir.Value {
		return f.op(ir.OpShuffle, args[1].Type, args[1], args[2])
	},
	"viewIndex":      viewCheck("viewIndex"),
	"viewRange":      viewCheck("viewRange"),
	"View2D.element": viewElement,
	"View3D.element": viewElement,
}

// viewCheck lowers to a call that package opt expands.
func viewCheck(name string) intrinsic {
	return func(f *function, args []*ir.Value) *ir.Value {
		f.emit(ir.OpCall, nil, args...).Str = ShoalPath + "." + name
		return nil
	}
}

// viewElement lowers (*view).element(x, y, …) to
//
//	viewIndex(data, 0, x, view.x.size), and so on for each axis
//	viewElement(data, offset + … + y*view.y.stride + x*view.x.stride)
func viewElement(f *function, args []*ir.Value) *ir.Value {
	view, coordinates := f.get(args[0]), args[1:]
	data, index := f.extract(view, 0), f.extract(view, 1)
	strides := make([]*ir.Value, len(coordinates))
	for i, c := range coordinates {
		axis := f.extract(view, 2+i)
		viewCheck("viewIndex")(f, []*ir.Value{data, f.int(int64(i)), c, f.extract(axis, 0)})
		strides[i] = f.extract(axis, 1)
	}
	for i, c := range slices.Backward(coordinates) {
		index = f.op(ir.OpAdd, ir.I64, index, f.op(ir.OpMul, ir.I64, c, strides[i]))
	}
	p := f.op(ir.OpCall, ir.PointerTo(data.Type.Elem), data, index)
	p.Def.Str = ShoalPath + ".viewElement"
	return p
}

// atomicIntrinsics are sync/atomic's functions, less the type in their names.
var atomicIntrinsics = map[string]intrinsic{
	"Add":            atomicUpdate(ir.AtomicAdd, ir.OpAdd),
	"And":            atomic(ir.AtomicAnd),
	"Or":             atomic(ir.AtomicOr),
	"Load":           atomic(ir.AtomicLoad),
	"Store":          atomic(ir.AtomicSwap),
	"Swap":           atomic(ir.AtomicSwap),
	"CompareAndSwap": compareAndSwap,
}

// intrinsicFor returns how calls to d are lowered, or nil if it is ordinary.
func intrinsicFor(d *load.Decl) intrinsic {
	if _, ok := d.Node.(*ast.FuncDecl); !ok {
		return nil
	}
	switch d.Pkg.Path {
	case ShoalPath:
		return shoalIntrinsics[strings.TrimPrefix(d.FullName(), ShoalPath+".")]
	case "sync/atomic":
		for _, suffix := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr"} {
			if name, ok := strings.CutSuffix(d.Names()[0].Name, suffix); ok {
				return atomicIntrinsics[name]
			}
		}
	}
	return nil
}

// atomic lowers to a sync, which gives the old value.
func atomic(op ir.AtomicOp) intrinsic {
	return func(f *function, args []*ir.Value) *ir.Value {
		return f.opInt(ir.OpSync, int64(op), args[0].Type.Elem, args...)
	}
}

// atomicUpdate lowers to a sync, then repeats it with redo to give the new value.
func atomicUpdate(op ir.AtomicOp, redo ir.Op) intrinsic {
	return func(f *function, args []*ir.Value) *ir.Value {
		old := atomic(op)(f, args)
		return f.op(redo, old.Type, old, args[1])
	}
}

// compareAndSwap succeeds if the old value has the bits that were expected.
func compareAndSwap(f *function, args []*ir.Value) *ir.Value {
	old, expected := atomic(ir.AtomicCAS)(f, args), args[1]
	equal := func(x, y *ir.Value) *ir.Value { return f.op(ir.OpEq, ir.Bool, x, y) }
	if old.Type.IsInteger() {
		return equal(old, expected)
	}
	if old.Type.IsFloat() {
		return equal(f.floatBits(old), f.floatBits(expected))
	}
	// Widening keeps floats apart, and == does the same for integers.
	widened := equal(f.floatBits(f.op(ir.OpConv, ir.F64, old)), f.floatBits(f.op(ir.OpConv, ir.F64, expected)))
	isNaN := f.op(ir.OpNe, ir.Bool, old, old)
	return f.op(ir.OpAnd, ir.Bool, widened, f.op(ir.OpOr, ir.Bool, equal(old, expected), isNaN))
}

func (f *function) floatBits(x *ir.Value) *ir.Value {
	bits := f.op(ir.OpCall, x.Type.Unsigned(), x)
	bits.Def.Str = "math.Float64bits"
	if x.Type == ir.F32 {
		bits.Def.Str = "math.Float32bits"
	}
	return bits
}
