package front

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A destination is where a break, a continue or a return goes.
type destination struct {
	owner *function
	take  func() // emits the jump, in owner
}

// A scope is a loop or a switch around the current statement.
type scope struct {
	label     string
	end, next *destination // next is nil for a switch
}

func (f *function) within(s scope, body func()) {
	outer := f.scopes
	f.scopes = append(slices.Clip(outer), s)
	body()
	f.scopes = outer
}

// jump goes to d. From the body of a range over a function, that means stopping
// the iterator, whose caller then jumps on.
func (f *function) jump(d *destination) {
	switch {
	case f.region == nil:
	case d.owner == f:
		d.take()
	default:
		f.set(f.captured(f.parent, f.yield.state), f.int(f.yield.exitState(d)))
		f.end(ir.OpReturn, nil, f.bool(false))
	}
}

func (f *function) branchStmt(s *ast.BranchStmt) {
	switch s.Tok {
	case token.GOTO:
		if !f.library {
			f.refuse(Goto, "a kernel cannot use goto")
		}
	case token.FALLTHROUGH: // switchStmt sees to it
		return
	}
	for _, scope := range slices.Backward(f.scopes) {
		d := scope.end
		if s.Tok == token.CONTINUE {
			d = scope.next
		}
		if d != nil && (s.Label == nil || s.Label.Name == scope.label) {
			f.jump(d)
			return
		}
	}
	if s.Tok == token.GOTO {
		f.refuse(Goto, "the library can only go forward, to a label at the top level of a function")
	}
}

// skipAhead serves math.Gamma, which has a goto. It lowers a function's statements
// up to the label, with a block for the goto to leave, and returns the rest.
func (f *function) skipAhead(list []ast.Stmt) []ast.Stmt {
	if !f.library {
		return list
	}
	first := slices.IndexFunc(list, func(s ast.Stmt) bool {
		for n := range ast.Preorder(s) {
			if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok == token.GOTO {
				return true
			}
		}
		return false
	})
	for i := len(list) - 1; first >= 0 && i > first; i-- {
		if target, ok := list[i].(*ast.LabeledStmt); ok {
			f.stmts(list[:first])
			f.block(func(end *destination) {
				f.within(scope{label: target.Label.Name, end: end}, func() { f.stmts(list[first:i]) })
			})
			return list[i:]
		}
	}
	return list
}

func (f *function) returnStmt(s *ast.ReturnStmt) {
	source := f.source
	f.hoist(s.Results...)
	values := f.values(s.Results, func(i int) *ir.Type { return source.fn.Results[i] })
	f.pos = s.Pos()
	if f == source && f.result == nil {
		f.end(ir.OpReturn, nil, values...)
		return
	}
	for i, v := range values {
		f.set(f.captured(source, source.resultVars()[i]), v)
	}
	f.jump(&destination{source, func() {
		var results []*ir.Value
		for _, p := range source.result {
			results = append(results, source.get(p))
		}
		source.end(ir.OpReturn, nil, results...)
	}})
}

// resultVars returns pointers to f's results. If they have no names, it declares
// them at the top of f.
func (f *function) resultVars() []*ir.Value {
	if f.result == nil {
		current, rest := f.region, f.fn.Body.Instrs
		f.region, f.fn.Body.Instrs = f.fn.Body, nil
		for _, t := range f.fn.Results {
			f.result = append(f.result, f.newVar(t))
		}
		f.region, f.fn.Body.Instrs = current, append(f.fn.Body.Instrs, rest...)
	}
	return f.result
}
