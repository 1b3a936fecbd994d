package stale

import (
	"bytes"
	"go/token"
	"slices"
)

// writes counts the places in a file that look as if they change the package
// variable name: assignments, & and slicing. A kernel may read a variable only
// while nothing changes it, so a rise in this number makes the kernel stale.
func writes(src []byte, name string) (n int) {
	if !bytes.Contains(src, []byte(name)) || bytes.Contains(src[:min(len(src), 64)], []byte(Header)) {
		return 0
	}
	for _, decl := range split(words(src)) {
		n += writesIn(slices.DeleteFunc(decl, func(w word) bool { return w.tok == token.COMMENT }), name)
	}
	return n
}

func allWrites(files [][]byte, name string) (n int) {
	for _, src := range files {
		n += writes(src, name)
	}
	return n
}

func writesIn(decl []word, name string) (n int) {
	inHeader := len(decl) > 0 && decl[0].tok == token.FUNC
	for i := 1; i < len(decl); i++ {
		inHeader = inHeader && decl[i].tok != token.LBRACE
		if decl[i].tok != token.IDENT || decl[i].text != name || decl[i-1].tok == token.PERIOD {
			continue
		}
		rest, sliced := skipSelectors(decl[i+1:])
		for len(rest) > 1 && rest[0].tok == token.COMMA && rest[1].tok == token.IDENT { // a list of names
			rest, _ = skipSelectors(rest[2:])
		}
		next := token.EOF
		if len(rest) > 0 {
			next = rest[0].tok
		}
		switch {
		case inHeader, next == token.DEFINE, decl[i-1].tok == token.VAR:
			return n // from here on, the name is probably a local's
		case sliced, next == token.ASSIGN, next == token.INC, next == token.DEC,
			token.ADD_ASSIGN <= next && next <= token.AND_NOT_ASSIGN,
			decl[i-1].tok == token.AND && i > 1 && !endsOperand(decl[i-2].tok):
			n++
		}
	}
	return n
}

// skipSelectors returns what follows any fields, indexes and slice bounds at the
// start of list, and whether there were slice bounds.
func skipSelectors(list []word) (rest []word, sliced bool) {
	depth := 0
	for i, w := range list {
		switch {
		case w.tok == token.LBRACK:
			depth++
		case depth > 0 && w.tok == token.RBRACK:
			depth--
		case depth > 0:
			sliced = sliced || depth == 1 && w.tok == token.COLON
		case w.tok != token.PERIOD && (i == 0 || list[i-1].tok != token.PERIOD):
			return list[i:], sliced
		}
	}
	return nil, sliced
}

func endsOperand(tok token.Token) bool {
	return tok.IsLiteral() || tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE
}
