package dynamic_test

import (
	"errors"
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal/dynamic"
)

// compileAnything fails unless text compiles or gives errors with positions.
func compileAnything(t *testing.T, text string) (compiled int) {
	p := &dynamic.Program{AllowNative: true}
	errs := []error{p.Add("text.go", text)}
	for _, d := range p.Decls() {
		if d.Kind == dynamic.KernelFunc {
			_, err := p.Compile(d.Name)
			if errs = append(errs, err); err == nil {
				compiled++
			}
		}
	}
	for _, err := range errs {
		list, positioned := errors.AsType[dynamic.Errors](err)
		if err != nil && !errors.Is(err, dynamic.ErrNoKernel) && !positioned ||
			slices.ContainsFunc(list, func(e *dynamic.Error) bool { return !e.Pos.IsValid() }) {
			t.Fatalf("%v\nfrom\n%s", err, text)
		}
	}
	return compiled
}

const everyStatement = `
type pair[T any] struct{ a, b T }

func (p *pair[T]) swap() { p.a, p.b = p.b, p.a }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

var table = [...]string{"a", "bc"}

//shoal:ptx add.s32 %result, %x, 1;
func next(x int32) int32 { return x + 1 }

//shoal:kernel
func f(t shoal.Thread, in []int32, p *pair[int32]) (sum int32) {
	local := make([]int32, 2, 4)
	copy(local, in[t.X:])
outer:
	for i := range upTo(len(in)) {
		for _, r := range table[i&1] {
			switch {
			case r > 'b':
				continue outer
			case i == 3:
				fallthrough
			default:
				sum += next(in[i]) << min(i, 2)
			}
		}
	}
	if q := (pair[int32]{a: sum}); q != *p {
		q.swap()
		println("swapped", q.b, real(complex(1, 2)))
	} else {
		panic("same")
	}
	return sum / local[1]
}`

func FuzzCompile(f *testing.F) {
	f.Add(kernelsText)
	f.Add(everyStatement)
	for _, c := range mistakes {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { compileAnything(t, text) })
}

// Edits of whole tokens get past the parser far more often than edits of bytes.
func TestEditedTexts(t *testing.T) {
	type word struct {
		tok      token.Token
		from, to int
	}
	compiled, r := 0, rand.New(rand.NewPCG(1, 2))
	for _, text := range []string{everyStatement, kernelsText} {
		var s scanner.Scanner
		file := token.NewFileSet().AddFile("", -1, len(text))
		s.Init(file, []byte(text), nil, 0)
		var words []word
		for pos, tok, literal := s.Scan(); tok != token.EOF; pos, tok, literal = s.Scan() {
			if literal == "" {
				literal = tok.String()
			}
			words = append(words, word{tok, file.Offset(pos), min(file.Offset(pos)+len(literal), len(text))})
		}
		for range 300_000 / len(text) {
			old, with := words[r.IntN(len(words))], words[r.IntN(len(words))]
			for r.IntN(8) > 0 && (old.tok.IsLiteral() != with.tok.IsLiteral() || old.tok.Precedence() > 0 != (with.tok.Precedence() > 0)) {
				with = words[r.IntN(len(words))]
			}
			compiled += compileAnything(t, text[:old.from]+strings.Repeat(" "+text[with.from:with.to]+" ", min(r.IntN(10), 1))+text[old.to:])
		}
	}
	if compiled < 100 {
		t.Errorf("only %d edits compiled", compiled)
	}
}
