package dynamic

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/shoal/shoal/internal/builtin"
	"github.com/shoal/shoal/internal/front"
)

// An Error is a mistake in source text, or Go that no device can run.
type Error struct {
	Pos   token.Position   // its Filename is the name that the text was added under
	Msg   string           // what is wrong, and often what to write instead
	Calls []token.Position // that lead there from the kernel, innermost first
}

// Error returns the text that shoal gen would print.
func (e *Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s", e.Pos, e.Msg)
	for _, call := range e.Calls {
		fmt.Fprintf(&text, "\n\t%s: called here", call)
	}
	return text.String()
}

// Errors lists what is wrong with source text, in order, up to a hundred.
type Errors []*Error

const maxErrors = 100

// Error returns each error on a line of its own.
func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find the first [Error].
func (list Errors) Unwrap() []error {
	errs := make([]error, len(list))
	for i, e := range list {
		errs[i] = e
	}
	return errs
}

func errorAt(pos token.Position, format string, args ...any) Errors {
	return Errors{{Pos: place(pos), Msg: fmt.Sprintf(format, args...)}}
}

// place drops the offset, which counts what was put before the user's text.
func place(pos token.Position) token.Position {
	pos.Offset = 0
	return pos
}

func fromRefusals(refusals front.Refusals) (list Errors) {
	refusals = refusals.Sorted()
	for _, r := range refusals[:min(len(refusals), maxErrors)] {
		e := &Error{Pos: place(r.Pos), Msg: r.Msg}
		for _, call := range r.Calls {
			e.Calls = append(e.Calls, place(call.Pos))
		}
		for len(e.Calls) > 0 && builtin.IsFile(e.Pos.Filename) { // the call is what its reader can change
			e.Pos, e.Calls = e.Calls[0], e.Calls[1:]
		}
		list = append(list, e)
	}
	return list
}
