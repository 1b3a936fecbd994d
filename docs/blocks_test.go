package docs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// A block is a piece of Go in a page.
type block struct {
	page  string
	line  int
	js    bool // it is for the browser
	whole bool // it has a package clause, and so its own imports

	declarations, statements string // each with blank lines in place of the other
	names                    []string
}

var fence = regexp.MustCompile("(?ms)^( *)```go( js)?\n(.*?)^ *```")

func blocksOf(page, text string) (blocks []block) {
	text = strings.ReplaceAll(text, "\r", "")
	for _, m := range fence.FindAllStringSubmatchIndex(text, -1) {
		code := strings.ReplaceAll("\n"+text[m[6]:m[7]], "\n"+text[m[2]:m[3]], "\n")[1:]
		blocks = append(blocks, newBlock(page, 1+strings.Count(text[:m[6]], "\n"), code, m[4] >= 0))
	}
	return blocks
}

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

func newBlock(page string, line int, code string, js bool) block {
	b := block{page: page, line: line, js: js, whole: packageClause.MatchString(code)}
	lines := slices.Collect(strings.Lines(packageClause.ReplaceAllString(code, "")))
	// Declarations are the whole block if they can be, and otherwise leave variables to the statements.
	keywords := []string{"func", "type", "const", "import"}
	if _, ok := declared(strings.Join(lines, "")); ok {
		keywords = append(keywords, "var")
	}
	for len(lines) > 0 {
		n, names := leadingDeclaration(lines, keywords)
		text, blank := strings.Join(lines[:max(n, 1)], ""), strings.Repeat("\n", max(n, 1))
		if n == 0 {
			text, blank = blank, text
		}
		b.declarations, b.statements, b.names = b.declarations+text, b.statements+blank, append(b.names, names...)
		lines = lines[max(n, 1):]
	}
	return b
}

// leadingDeclaration returns how many lines at the start make one, with its comment.
func leadingDeclaration(lines, keywords []string) (n int, names []string) {
	first := slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "//") })
	if first < 0 {
		return 0, nil
	}
	if keyword, _, _ := strings.Cut(lines[first], " "); !slices.Contains(keywords, keyword) {
		return 0, nil
	}
	for n = first + 1; n <= len(lines); n++ {
		if names, ok := declared(strings.Join(lines[:n], "")); ok {
			return n, names
		}
	}
	return 0, nil
}

func declared(code string) (names []string, ok bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+code, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				names = append(names, n.Name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, n.Name.Name)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				names = append(names, id.Name)
			}
		case *ast.File, *ast.GenDecl:
			return true
		}
		return false
	})
	return names, true
}

// at makes errors in code, which is a part of b, name the page's lines.
func (b block) at(code string) string { return fmt.Sprintf("//line %s:%d:1\n%s", b.page, b.line, code) }

// packagesOf groups a page's blocks. A block that declares a name again starts a new
// package, with the earlier declarations that it does not replace.
func packagesOf(blocks []block) (packages [][]block) {
	var current []block
	for _, b := range blocks {
		replaced := func(old block) bool {
			return slices.ContainsFunc(old.names, func(name string) bool { return slices.Contains(b.names, name) })
		}
		if slices.ContainsFunc(current, replaced) {
			packages, current = append(packages, current), slices.DeleteFunc(slices.Clone(current), replaced)
			for i := range current {
				current[i].statements = ""
			}
		}
		current = append(current, b)
	}
	return append(packages, current)
}
