package front

import (
	"bytes"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

const directivePrefix = "//shoal:"

// A Mark is a function under a //shoal:kernel or //shoal:func directive.
type Mark struct {
	Decl   *load.Decl
	Kernel bool

	// Instance, if it is set before the session is made, is the function with its
	// type arguments, as in add[float32]. The entry is then not generic.
	Instance ast.Expr

	pos   token.Pos
	group string // as written after group=
}

// Name returns the function's name, or "Type.Method".
func (m *Mark) Name() string { return strings.TrimPrefix(m.Decl.FullName(), m.Decl.Pkg.Path+".") }

// Marks finds the marked functions in those files of pkg that want accepts.
func Marks(prog *load.Program, pkg *load.Package, want func(path string) bool) (marks []*Mark, refusals Refusals) {
	var owners map[*ast.CommentGroup]*load.Decl
	for _, path := range pkg.GoFiles {
		file := prog.Read(path)
		if !want(path) || file == nil || file.Err == nil && !bytes.Contains(file.Src, []byte("shoal:")) {
			continue
		}
		if owners == nil {
			owners = map[*ast.CommentGroup]*load.Decl{}
			for _, d := range prog.Decls(pkg) {
				if fn, ok := d.Node.(*ast.FuncDecl); ok {
					owners[fn.Doc] = d
				}
			}
		}
		if file.Err != nil {
			continue // NewSession reports it
		}
		for _, group := range file.Syntax.Comments {
			for _, comment := range group.List {
				m, problem := parseDirective(comment, owners[group])
				if m != nil && len(marks) > 0 && marks[len(marks)-1].Decl == m.Decl {
					problem = "the function has a directive already; keep one"
				}
				if problem != "" {
					refusals = append(refusals, Refusal{Reason: Directives, Pos: prog.Fset.Position(comment.Pos()), Msg: problem})
				} else if m != nil {
					marks = append(marks, m)
				}
			}
		}
	}
	return marks, refusals
}

const detached = "the directive belongs to no function; put it directly above a func declaration"

func parseDirective(comment *ast.Comment, owner *load.Decl) (m *Mark, problem string) {
	text, ok := strings.CutPrefix(comment.Text, directivePrefix)
	if !ok {
		if words := strings.Fields(comment.Text); owner != nil && len(words) > 1 && ((words[1] == "shoal:kernel" || words[1] == "shoal:func") &&
			(len(words) == 2 || strings.HasPrefix(words[2], "group=")) || slices.ContainsFunc(ir.Languages, func(l string) bool { return words[1] == "shoal:"+l })) {
			return nil, "a directive has no space after its slashes; write //" + words[1]
		}
		return nil, ""
	}
	if language, _ := NativeLine(comment); language != "" && owner == nil {
		return nil, detached
	} else if language != "" {
		return nil, ""
	}
	text, _, _ = strings.Cut(text, "//")
	words := append(strings.Fields(text), "")
	verb, rest := words[0], strings.Join(words[1:], "")
	group, hasGroup := strings.CutPrefix(rest, "group=")
	switch {
	case verb != "kernel" && verb != "func", rest != "" && (!hasGroup || group == "" || verb == "func"):
		return nil, "unknown directive; write //shoal:kernel, //shoal:kernel group=16x16, //shoal:func, or code after //shoal:ptx, //shoal:opencl or //shoal:wgsl"
	case owner == nil:
		return nil, detached
	case owner.Receiver() != "" && verb == "kernel":
		return nil, "a method cannot be a kernel; mark a function that takes the receiver and calls it"
	case owner.Names()[0].Name == "_" || owner.Names()[0].Name == "init":
		return nil, "the function cannot be referred to; give it another name"
	}
	return &Mark{Decl: owner, Kernel: verb == "kernel", pos: comment.Pos(), group: group}, ""
}

// maxGroupText bounds the ways to cut a group size at its x's.
const maxGroupText = 200

// readings returns the ways to read text as up to n expressions with an x
// between them, the shortest first. A constant's name may itself hold an x.
func readings(text string, n int) [][]ast.Expr {
	var all [][]ast.Expr
	if e, err := parser.ParseExpr(text); err == nil && !strings.HasPrefix(text, "0x") {
		all = append(all, []ast.Expr{e})
	}
	for i := 0; n > 1 && i < len(text) && len(text) <= maxGroupText; i++ {
		if text[i] != 'x' {
			continue
		}
		for _, first := range readings(text[:i], 1) {
			for _, rest := range readings(text[i+1:], n-1) {
				all = append(all, slices.Concat(first, rest))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b []ast.Expr) int { return len(a) - len(b) })
	return all
}

func (m *Mark) reach(prog *load.Program) {
	prog.Reach(m.Decl)
	if m.Instance != nil {
		prog.ReachFrom(m.Decl, m.Instance)
	}
	for _, e := range slices.Concat(readings(m.group, 3)...) {
		prog.ReachFrom(m.Decl, e)
	}
}

// groupSize evaluates m's group size, and returns the declarations that it names.
func (c *compiler) groupSize(m *Mark) (size [3]int, named []*load.Decl) {
	pkg := m.Decl.Pkg
next:
	for _, reading := range readings(m.group, 3) {
		size, named = [3]int{1, 1, 1}, nil
		for axis, e := range reading {
			if types.CheckExpr(c.prog.Fset, pkg.Types, m.pos, e, pkg.Info) != nil || pkg.Info.Types[e].Value == nil {
				continue next
			}
			n, _ := constant.Int64Val(constant.ToInt(pkg.Info.Types[e].Value))
			size[axis] = int(min(max(n, 0), maxGroupSize+1))
			named = append(named, c.references(pkg, e)...)
		}
		if lanes := size[0] * size[1] * size[2]; lanes < 1 || lanes > maxGroupSize {
			c.report(m.pos, Directives, "a group has from 1 to %d lanes; choose a size such as group=256 or group=16x16", maxGroupSize)
		}
		return size, named
	}
	c.report(m.pos, Directives, "%s is no group size; write up to three numbers or constants, as in group=16x16 or group=tile x tile", m.group)
	return size, nil
}
