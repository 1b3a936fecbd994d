package dynamic

import (
	"errors"
	"go/ast"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/shoal/shoal/internal/builtin"
	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/load"
)

// A source is a text that was added. What has been replaced is blanked out, so
// the rest keeps its lines and columns.
type source struct {
	name  string
	text  []byte
	bare  bool // the text came without a package clause, and starts with this one
	live  int  // declarations
	inits bool // it has an init function, which has no name to be replaced by
}

const clause = "package main\n"

func newSource(name, text string) *source {
	text = strings.TrimPrefix(text, "\uFEFF")
	if _, first := firstToken([]byte(text)); first != "package" {
		return &source{name: name, text: []byte(clause + text), bare: true}
	}
	return &source{name: name, text: []byte(text)}
}

// firstToken returns the text of the first token, if it is a word or a semicolon, and where it ends.
func firstToken(text []byte) (end int, literal string) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, text, nil, 0)
	pos, _, literal := s.Scan()
	return file.Offset(pos) + len(literal), literal
}

// A build is the front end's view of some sources, which make one package.
type build struct {
	prog *load.Program
	pkg  *load.Package
}

func newBuild() build {
	prog := load.NewProgram(nil)
	return build{prog, &load.Package{Path: "main", Name: "main", Module: "main", GoVersion: builtin.GoVersion, Imports: builtin.Add(prog)}}
}

func (b build) position(pos token.Pos) token.Position { return b.prog.Fset.Position(pos) }

// parse adds a source to the package.
func (b build) parse(s *source) (*load.File, error) {
	file, base := &load.File{Path: s.name, Src: s.text}, token.Pos(b.prog.Fset.Base())
	b.prog.Parse(file)
	lines := b.prog.Fset.File(base)
	if s.bare {
		lines.SetLines(lines.Lines()[1:]) // so that the user's first line is line 1
	}
	if list, ok := errors.AsType[scanner.ErrorList](file.Err); ok {
		var errs Errors
		for _, e := range list[:min(len(list), maxErrors)] {
			errs = append(errs, errorAt(lines.Position(lines.Pos(e.Pos.Offset)), "%s", e.Msg)...)
		}
		return nil, errs
	}
	file.Syntax.Name.Name = b.pkg.Name
	b.prog.AddFile(b.pkg, file)
	return file, file.Err
}

func (b build) marks() ([]*front.Mark, error) {
	marks, refusals := front.Marks(b.prog, b.pkg, func(string) bool { return true })
	if len(refusals) > 0 {
		return nil, fromRefusals(refusals)
	}
	return marks, nil
}

// A declared name is one that a source gives to the program.
type declared struct {
	Decl
	source   *source
	from, to int  // the bytes to blank out when it is replaced
	rename   bool // they are its name, since its neighbours may depend on its place
}

// declarations checks all that can be known of s alone, and lists its names.
func declarations(s *source, allowNative bool) ([]*declared, error) {
	b := newBuild()
	file, err := b.parse(s)
	if err != nil {
		return nil, err
	}
	if err := b.checkDepth(file.Syntax); err != nil {
		return nil, err
	}
	for _, group := range file.Syntax.Comments {
		for _, comment := range group.List {
			if language, _ := front.NativeLine(comment); language != "" && !allowNative {
				return nil, errorAt(b.position(comment.Pos()), "nothing checks a native body; if you trust this text, set the Program's AllowNative")
			}
		}
	}
	marks, err := b.marks()
	if err != nil {
		return nil, err
	}
	kernels := map[*load.Decl]bool{}
	for _, m := range marks {
		kernels[m.Decl] = m.Kernel
	}
	var list []*declared
	for _, d := range b.prog.Decls(b.pkg) {
		whole := b.describe(s, d, kernels[d])
		for _, id := range d.Names() {
			named := whole
			named.Name, named.Pos = strings.TrimPrefix(d.Receiver()+"."+id.Name, "."), place(b.position(id.Pos()))
			if named.rename {
				named.from, named.to = b.offset(id.Pos()), b.offset(id.End())
			}
			if named.Name == "init" {
				s.inits = true
			} else if id.Name != "_" {
				list = append(list, &named)
			}
		}
	}
	return list, nil
}

func (b build) offset(pos token.Pos) int { return b.prog.Fset.File(pos).Offset(pos) }

// describe returns what d's names have in common.
func (b build) describe(s *source, d *load.Decl, kernel bool) declared {
	whole := declared{source: s, from: b.offset(d.Node.Pos()), to: b.offset(d.Node.End()), rename: true}
	keyword := ""
	switch node := d.Node.(type) {
	case *ast.FuncDecl:
		if whole.Kind, whole.rename = Func, false; kernel {
			whole.Kind = KernelFunc
		}
		if node.Doc != nil {
			whole.from = b.offset(node.Doc.Pos())
		}
	case *ast.TypeSpec:
		whole.Kind, keyword = Type, "type "
	default:
		if whole.Kind, keyword = Const, "const "; d.IsVariable() {
			whole.Kind, keyword = Var, "var "
		}
	}
	whole.Source = keyword + strings.ReplaceAll(string(s.text[whole.from:whole.to]), "\r\n", "\n")
	return whole
}

// erase takes d out of its source.
func (d *declared) erase() {
	if end, next := firstToken(d.source.text[d.to:]); next == ";" && !d.rename {
		d.to += end // it cannot stand alone
	}
	text := d.source.text[d.from:d.to]
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
	if d.rename {
		text[0] = '_'
	}
	d.source.live--
}
