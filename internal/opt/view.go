package opt

import (
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// The methods of views are ordinary Go, over three functions that are linked by name.
const (
	viewMethods = "github.com/shoal/shoal.View"
	viewHelpers = "github.com/shoal/shoal.view"
)

// isViewMethod reports whether a function's faults belong to its caller, as those
// of an index expression do.
func isViewMethod(name string) bool { return strings.HasPrefix(name, viewMethods) }

var axisNames = [...]string{"width", "height", "depth"}

// viewHelper expands a call of
//
//	viewIndex(data, axis, i, size)       check 0 <= i < size
//	viewRange(data, axis, lo, hi, size)  check 0 <= lo <= hi <= size
//	viewElement(data, i) *T              &data[i], which those checks keep in bounds
func (e *expander) viewHelper(name string, signature *ir.Type, args []value) ([]value, bool) {
	name, ok := strings.CutPrefix(name, viewHelpers)
	if !ok || len(args) < 2 || signature.Fields[0].Kind != ir.KindSlice {
		return nil, false
	}
	slice := signature.Fields[0]
	data := e.spanOf(slice, args[0])
	if name == "Element" && signature == ir.FuncOf([]*ir.Type{slice, ir.I64}, []*ir.Type{ir.PointerTo(data.elem)}) {
		if e.frame.module.Untrusted { // which need not have made those checks
			return []value{e.element(data, args[1][0]).value()}, true
		}
		return []value{e.advance(data.elem, data.pointer, args[1][0]).value()}, true
	}
	isIndex := name == "Index" && signature == ir.FuncOf([]*ir.Type{slice, ir.I64, ir.I64, ir.I64}, nil)
	isRange := name == "Range" && signature == ir.FuncOf([]*ir.Type{slice, ir.I64, ir.I64, ir.I64, ir.I64}, nil)
	if !isIndex && !isRange {
		return nil, false
	}
	axis, ok := args[1][0].Const()
	if !ok || uint64(axis) >= uint64(len(axisNames)) {
		return nil, false
	}
	if limit := " with " + axisNames[axis] + " %y"; isIndex {
		message := "index out of range [%x]" + limit
		e.bound(faultMessage{message, message}, ir.OpLt, data.ref, args[2][0], args[3][0])
	} else {
		e.bound(sliceFault("[:%x]"+limit, "[:%x]"+limit), ir.OpLe, data.ref, args[3][0], args[4][0])
		e.bound(faultLow, ir.OpLe, data.ref, args[2][0], args[3][0])
	}
	return nil, true
}
