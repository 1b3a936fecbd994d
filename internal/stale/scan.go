package stale

import (
	"fmt"
	"go/scanner"
	"go/token"
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A fingerprint identifies a declaration's code, and says how it is laid out.
type fingerprint struct {
	hash   string
	line   int   // of its first token
	counts []int // the number of tokens on each of a function's lines
}

// A word is a token, or a //shoal: directive.
type word struct {
	tok  token.Token
	text string
	line int
}

// scan returns the fingerprints of a file's declarations, by the names that they
// declare. A method's name is "Type.Method". Scanning is far quicker than parsing,
// and keeps the parser out of programs.
func scan(src []byte) map[string]fingerprint {
	f := file{prints: map[string]fingerprint{}, imports: map[string]string{}}
	for _, decl := range split(words(src)) {
		start := slices.IndexFunc(decl, func(w word) bool { return w.tok != token.COMMENT })
		if start < 0 || start+2 > len(decl) {
			continue
		}
		keyword, rest := decl[start].tok, decl[start+1:]
		switch {
		case keyword == token.FUNC:
			f.addFunc(decl, rest)
		case rest[0].tok == token.LPAREN && len(rest) > 1:
			f.addSpecs(keyword, split(rest[1:len(rest)-1]))
		default:
			f.addSpecs(keyword, [][]word{rest})
		}
	}
	return f.prints
}

func words(src []byte) []word {
	var s scanner.Scanner
	source := token.NewFileSet().AddFile("", -1, len(src))
	s.Init(source, src, nil, scanner.ScanComments)
	var list []word
	for {
		pos, tok, text := s.Scan()
		switch {
		case tok == token.EOF:
			return list
		case tok == token.COMMENT && !strings.HasPrefix(text, "//shoal:"):
			continue
		case tok == token.COMMENT:
			text, _, _ = strings.Cut(text[2:], "//")
			text = strings.Join(strings.Fields(text), "")
		case !tok.IsLiteral():
			text = tok.String()
		}
		list = append(list, word{tok, text, source.PositionFor(pos, false).Line})
	}
}

// split cuts list at the semicolons outside brackets.
func split(list []word) [][]word {
	var parts [][]word
	depth, start := 0, 0
	for i, w := range list {
		switch w.tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		case token.SEMICOLON:
			if depth == 0 {
				parts, start = append(parts, list[start:i]), i+1
			}
		}
	}
	return slices.DeleteFunc(append(parts, list[start:]), func(part []word) bool { return len(part) == 0 })
}

type file struct {
	prints  map[string]fingerprint
	imports map[string]string // paths, by the names that they probably have
}

// addFunc adds a function. rest follows its keyword.
func (f *file) addFunc(decl, rest []word) {
	name := rest[0].text
	if rest[0].tok == token.LPAREN {
		// The receiver's type is its last name before any type parameters.
		for i, w := range rest {
			if w.tok == token.RPAREN && i+1 < len(rest) && rest[i+1].tok == token.IDENT {
				name += "." + rest[i+1].text
				break
			}
			if w.tok == token.IDENT && !slices.ContainsFunc(rest[:i], func(w word) bool { return w.tok == token.LBRACK }) {
				name = w.text
			}
		}
	}
	p := fingerprint{hash: f.hash(decl), line: decl[0].line, counts: make([]int, decl[len(decl)-1].line-decl[0].line+1)}
	for _, w := range decl {
		p.counts[w.line-p.line]++
	}
	f.prints[name] = p
}

func (f *file) addSpecs(keyword token.Token, specs [][]word) {
	var repeated []word // what a constant with no expression stands for
	for iota, spec := range specs {
		if keyword == token.IMPORT {
			f.addImport(spec)
			continue
		}
		names := 1
		for keyword != token.TYPE && names+1 < len(spec) && spec[names].tok == token.COMMA {
			names += 2
		}
		if names < len(spec) {
			repeated = spec[names:]
		}
		meaning := slices.Concat([]word{{text: keyword.String()}}, spec[:names], repeated)
		if slices.ContainsFunc(repeated, func(w word) bool { return w.text == "iota" }) {
			meaning = append(meaning, word{text: strconv.Itoa(iota)})
		}
		f.prints[spec[0].text] = fingerprint{hash: f.hash(meaning)}
		for i := 2; i < names; i += 2 {
			f.prints[spec[i].text] = f.prints[spec[0].text]
		}
	}
}

func (f *file) addImport(spec []word) {
	imported, _ := strconv.Unquote(spec[len(spec)-1].text)
	name := path.Base(imported)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil {
		name = path.Base(path.Dir(imported)) // a major version
	}
	if len(spec) > 1 {
		name = spec[0].text
	}
	f.imports[name] = imported
}

// hash covers the tokens, and the paths of the packages that they name.
func (f *file) hash(list []word) string {
	h := fnv.New64a()
	var buf []byte
	for i, w := range list {
		buf = append(append(buf[:0], w.text...), 0)
		if w.tok == token.PERIOD && i > 0 {
			buf = append(buf, f.imports[list[i-1].text]...)
		}
		h.Write(buf)
	}
	return fmt.Sprintf("%016x", h.Sum64())
}

// moved returns the line in now of the first token that was on line in p.
func (p fingerprint) moved(line int, now fingerprint) int {
	before := 0
	for _, n := range p.counts[:line-p.line] {
		before += n
	}
	for i, n := range now.counts {
		if before -= n; before < 0 {
			return now.line + i
		}
	}
	return line
}
