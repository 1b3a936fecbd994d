package front

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A Reason is a kind of Go that kernels cannot hold. Its text is its heading in
// the language's manual.
type Reason string

// The reasons.
const (
	Invalid        Reason = "Invalid Go"
	Directives     Reason = "Directives"
	Signatures     Reason = "Kernel signatures"
	Maps           Reason = "Maps"
	Concurrency    Reason = "Channels and goroutines"
	Defer          Reason = "Defer and recover"
	Goto           Reason = "Goto"
	Recursion      Reason = "Recursion"
	RecursiveTypes Reason = "Recursive types"
	Interfaces     Reason = "Interfaces"
	Allocation     Reason = "Append and make"
	StringBuilding Reason = "Building strings"
	Printing       Reason = "Printing and panicking"
	Unsafe         Reason = "Unsafe"
	Assembly       Reason = "Assembly and cgo"
	NativeBodies   Reason = "Native bodies"
	Variables      Reason = "Package variables"
	Limits         Reason = "Limits"
	Linking        Reason = "What inlining reveals"
)

// advice says what to write instead, where one answer serves a whole Reason.
var advice = map[Reason]string{
	Maps:           "use a slice or an array indexed by the key",
	Concurrency:    "each cell of the grid is already a thread, and lanes cooperate through shoal.Shared and Barrier",
	Defer:          "make the call before each return; a panic comes back from the launch as a *shoal.Fault",
	Goto:           "use a loop with a labelled break or continue",
	Recursion:      "use a loop, with an array as its stack",
	RecursiveTypes: "link values by their indexes in a slice",
	Interfaces:     "use a concrete type, a type parameter or a func argument",
	Allocation:     "declare an array of the largest size and slice it, or pass a slice as an argument",
	StringBuilding: "use constant strings, or an array of bytes",
	Unsafe:         "use math.Float32bits and its kin in the kernel, or shoal.As on the buffer",
	Assembly:       "call a version written in Go, choosing it with -tags if the package has one",
	Variables:      "pass it as an argument",
}

// A Refusal is Go that no device can run.
type Refusal struct {
	Reason Reason
	Pos    token.Position
	Msg    string // what is wrong, and what to write instead
	Calls  []Call // how a kernel gets there, innermost first
}

// A Call is one step from a kernel towards a refusal.
type Call struct {
	Callee string // may be unknown
	Pos    token.Position
}

func (r Refusal) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s", r.Pos, r.Msg)
	for _, call := range r.Calls {
		fmt.Fprintf(&out, "\n\t%s: %s", call.Pos, strings.TrimSpace(call.Callee+" called here"))
	}
	return out.String()
}

// Refusals is every refusal of a run, as an error.
type Refusals []Refusal

func (list Refusals) Error() string {
	lines := make([]string, len(list))
	for i, r := range list {
		lines[i] = r.String()
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the list in source order, with one refusal of a kind on a line.
func (list Refusals) Sorted() Refusals {
	slices.SortStableFunc(list, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
	})
	return slices.CompactFunc(list, func(a, b Refusal) bool {
		return a.Pos.Filename == b.Pos.Filename && a.Pos.Line == b.Pos.Line && a.Msg == b.Msg
	})
}

// abandoned unwinds the statement that holds a refusal, so that the next one
// can be looked at.
type abandoned struct{}

// report records a refusal. One inside the standard library is kept for the call
// that leads there, which is the code that its reader can change.
func (c *compiler) report(pos token.Pos, reason Reason, format string, args ...any) {
	r := Refusal{Reason: reason, Pos: c.prog.Fset.Position(pos), Msg: fmt.Sprintf(format, args...)}
	if n := len(c.stack); n > 1 && c.stack[n-1].decl.Pkg.Module == "" {
		r.Msg = fmt.Sprintf("at %s, %s", c.irPos(c.stack[n-1].decl, pos), r.Msg)
		c.stack[n-1].keep(r)
		return
	}
	if text := advice[reason]; text != "" {
		r.Msg += "; " + text
	}
	c.record(r)
}

func (in *instance) keep(r Refusal) {
	if in.refusal == nil {
		in.refusal = &r
	}
}

// passOn deals with the refusal kept in a function of the standard library, if
// any, for a call to it at pos.
func (f *function) passOn(callee *instance, pos token.Pos) {
	switch r := callee.refusal; {
	case r == nil:
	case len(f.stack) > 1 && f.decl.Pkg.Module == "":
		f.keep(*r)
	default:
		f.record(Refusal{Reason: r.Reason, Pos: f.prog.Fset.Position(pos),
			Msg: fmt.Sprintf("%s cannot run in a kernel: %s; write out the part of it that you need", callee.shortName(), r.Msg)})
	}
}

// maxCalls bounds the calls that are listed for a refusal.
const maxCalls = 50

func (c *compiler) record(r Refusal) {
	for _, in := range slices.Backward(c.stack[max(0, len(c.stack)-maxCalls):]) {
		if in.calledAt.IsValid() {
			r.Calls = append(r.Calls, Call{in.shortName(), c.prog.Fset.Position(in.calledAt)})
		}
	}
	c.refusals = append(c.refusals, r)
}

// refuse reports the node being lowered, and abandons its statement.
func (f *function) refuse(reason Reason, format string, args ...any) {
	f.report(f.pos, reason, format, args...)
	panic(abandoned{})
}

// try runs lower and reports whether it ran to its end.
func (f *function) try(lower func()) (ok bool) {
	region, depth, scopes, pos := f.region, f.depth, f.scopes, f.pos
	defer func() {
		if ok {
			return
		}
		if r := recover(); r != (abandoned{}) {
			panic(r)
		}
		f.region, f.depth, f.scopes, f.pos = region, depth, scopes, pos
	}()
	lower()
	return true
}

// salvage looks for more refusals in the statements nested in an abandoned one.
func (f *function) salvage(s ast.Stmt) {
	ast.Inspect(s, func(n ast.Node) bool {
		var list []ast.Stmt
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CaseClause:
			list = n.Body
		case *ast.CommClause:
			list = n.Body
		case *ast.BlockStmt:
			list = n.List
		}
		for _, inner := range list {
			_, isCase := inner.(*ast.CaseClause)
			_, isComm := inner.(*ast.CommClause)
			if isCase || isComm {
				return true
			}
			if region := f.region; !f.visited[inner] {
				f.stmt(inner)
				f.region = region
			}
		}
		return list == nil
	})
}
