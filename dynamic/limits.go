package dynamic

import (
	"go/ast"
	"go/token"
	"slices"
	"unicode/utf8"
)

// MaxSource is the most bytes of text in a Program. A text counts for as long as
// any of its declarations is left.
const MaxSource = 1 << 20

// Go's type checker has no limits of its own. These keep it to seconds.
const (
	maxDepth     = 2000    // of syntax inside other syntax
	maxTypeChain = 100     // of type declarations that each name the next
	maxExpanded  = 1 << 22 // bytes of a type or a string constant, with every name written out
)

func (b build) checkDepth(file *ast.File) error {
	var err error
	depth := 0
	ast.Inspect(file, func(n ast.Node) bool {
		switch {
		case n == nil:
			depth--
		case err != nil:
			return false
		case depth == maxDepth:
			err = errorAt(b.position(n.Pos()), "the text nests more than %d deep here, counting each operator of a chain; split it with variables or helpers", maxDepth)
			return false
		default:
			depth++
		}
		return true
	})
	return err
}

// An expansion estimates how large types and string constants are once the names
// in them are written out. A few lines that each double the last would otherwise
// take all the memory there is. It ignores scopes: a name counts as the largest of
// its declarations.
type expansion struct {
	definitions map[string][]definition
	sizes       map[string]size
}

type definition struct {
	ast.Expr
	isType     bool
	typeParams *ast.FieldList
}

// A size is so many bytes, and so many copies of the type arguments, which lie
// behind a chain of so many type declarations.
type size struct{ bytes, holes, chain int }

func (s size) plus(times int, t size) size {
	return size{min(s.bytes+times*t.bytes, maxExpanded+1), min(s.holes+times*t.holes, maxExpanded+1), max(s.chain, t.chain)}
}

func (b build) checkExpansion(files []*ast.File) error {
	x := expansion{map[string][]definition{}, map[string]size{}}
	var all []definition
	define := func(name string, d definition) {
		x.definitions[name], all = append(x.definitions[name], d), append(all, d)
	}
	for _, file := range files {
		var measured token.Pos // up to here
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.TypeSpec:
				define(n.Name.Name, definition{n.Type, true, n.TypeParams})
			case *ast.GenDecl:
				var values []ast.Expr // a constant with none repeats those before it
				for i := 0; n.Tok == token.CONST && i < len(n.Specs); i++ {
					spec := n.Specs[i].(*ast.ValueSpec)
					if spec.Values != nil {
						values = spec.Values
					}
					for j := range min(len(spec.Names), len(values)) {
						define(spec.Names[j].Name, definition{Expr: values[j]})
					}
				}
			case *ast.StructType, *ast.FuncType, *ast.IndexExpr, *ast.IndexListExpr:
				if n.End() > measured {
					all, measured = append(all, definition{Expr: n.(ast.Expr), isType: true}), n.End()
				}
			}
		}
	}
	for _, d := range all {
		if s := x.size(d.Expr, d); s.bytes > maxExpanded {
			return errorAt(b.position(d.Pos()), "this would take more than %d bytes to write out in full; use an array for what repeats", maxExpanded)
		} else if s.chain > maxTypeChain {
			return errorAt(b.position(d.Pos()), "this leads through more than %d type declarations, one inside another; flatten them", maxTypeChain)
		}
	}
	return nil
}

// size measures a part of d.
func (x expansion) size(node ast.Node, d definition) (total size) {
	instance := func(generic ast.Expr, args ...ast.Expr) {
		g := x.size(generic, d)
		total = total.plus(1, size{bytes: g.bytes, chain: g.chain})
		for _, arg := range args {
			total = total.plus(max(g.holes, 1), x.size(arg, d))
		}
	}
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if d.declares(n.Name) {
				total.holes++
			} else if total = total.plus(1, x.sizeOf(n.Name)); d.isType {
				total.bytes += len(n.Name)
			}
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				total.bytes += len(n.Value)
			}
		case *ast.CallExpr:
			if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && (id.Name == "string" || x.definitions[id.Name] != nil) {
				total.bytes += utf8.UTFMax // a rune may become a string
			}
		case *ast.Field:
			total = total.plus(max(len(n.Names), 1), x.size(n.Type, d).plus(1, size{bytes: 1}))
			for _, name := range n.Names {
				total.bytes += len(name.Name)
			}
			return false
		case *ast.IndexExpr:
			instance(n.X, n.Index)
			return false
		case *ast.IndexListExpr:
			instance(n.X, n.Indices...)
			return false
		}
		return true
	})
	return total
}

func (d definition) declares(name string) bool {
	return d.typeParams != nil && slices.ContainsFunc(d.typeParams.List, func(f *ast.Field) bool {
		return slices.ContainsFunc(f.Names, func(id *ast.Ident) bool { return id.Name == name })
	})
}

func (x expansion) sizeOf(name string) size {
	largest, known := x.sizes[name]
	if !known && x.definitions[name] != nil {
		x.sizes[name] = size{} // for one that refers to itself
		for _, d := range x.definitions[name] {
			s := x.size(d.Expr, d)
			if d.isType {
				s.chain++
			}
			largest = size{max(largest.bytes, s.bytes), max(largest.holes, s.holes), max(largest.chain, s.chain)}
		}
		x.sizes[name] = largest
	}
	return largest
}
