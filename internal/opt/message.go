package opt

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// Messages turns what a kernel records into text.
type Messages struct {
	Sites  []Site
	prints []printSite
	text   []byte // all constant strings
}

// A Site is the source of a check.
type Site struct {
	Pos     ir.Pos
	message faultMessage
	operand *ir.Type // of the first number, or of a panic's value
}

// A faultMessage is one of Go's. %x and %y stand for a check's numbers.
type faultMessage struct{ usual, negative string }

var (
	faultIndex       = faultMessage{"index out of range [%x] with length %y", "index out of range [%x]"}
	faultHighLen     = sliceFault("[:%x] with length %y", "[:%x]")
	faultHighCap     = sliceFault("[:%x] with capacity %y", "[:%x]")
	faultLow         = sliceFault("[%x:%y]", "[%x:]")
	faultMaxLen      = sliceFault("[::%x] with length %y", "[::%x]")
	faultMaxCap      = sliceFault("[::%x] with capacity %y", "[::%x]")
	faultHighOfMax   = sliceFault("[:%x:%y]", "[:%x:]")
	faultLowOfMax    = sliceFault("[%x:%y:]", "[%x::]")
	faultShort       = faultMessage{usual: "cannot convert slice with length %y to array or pointer to array with length %x"}
	faultDivide      = faultMessage{usual: "integer divide by zero"}
	faultShift       = faultMessage{usual: "negative shift amount"}
	faultNil         = faultMessage{usual: "invalid memory address or nil pointer dereference"}
	faultUnreachable = faultMessage{usual: "unreachable code was reached: the kernel is damaged"}
	faultPanic       = faultMessage{}
)

func sliceFault(usual, negative string) faultMessage {
	const prefix = "slice bounds out of range "
	return faultMessage{prefix + usual, prefix + negative}
}

// String names the kind of check.
func (s Site) String() string {
	if s.message == faultPanic {
		return "panic"
	}
	kind, _, _ := strings.Cut(s.message.usual, " [")
	kind, _, _ = strings.Cut(kind, " with")
	return kind
}

// FaultMessage returns the message of a check that failed with the numbers x and y.
func (m *Messages) FaultMessage(s Site, x, y int64) string {
	if s.message == faultPanic {
		return m.format(s.operand, []int64{x, y})
	}
	message := s.message.usual
	if s.operand.IsSigned() && x < 0 {
		message = s.message.negative
	}
	return strings.NewReplacer("%x", m.format(s.operand, []int64{x}), "%y", strconv.FormatInt(y, 10)).Replace(message)
}

// LogBytes is the size of println's buffer for one launch. Its first word
// counts the words asked for. Each line is then its site and its leaves.
const LogBytes = 1 << 20

const logWords = LogBytes/8 - 1

type printSite struct {
	format string
	types  []*ir.Type
}

// Output returns the text that a launch printed.
func (m *Messages) Output(log []byte) []byte {
	asked := binary.LittleEndian.Uint64(log)
	words := make([]int64, min(asked, logWords, uint64(len(log)/8-1)))
	for i := range words {
		words[i] = int64(binary.LittleEndian.Uint64(log[8+8*i:]))
	}
	var out []byte
	// A launch that faulted may have left a line unwritten.
	for len(words) > 0 && uint64(words[0]) < uint64(len(m.prints)) {
		site := m.prints[words[0]]
		need := 1 + len(layouts{}.flatten(site.types))
		if need > len(words) {
			break
		}
		out = append(m.appendLine(out, site, words[1:need]), '\n')
		words = words[need:]
	}
	if asked > logWords {
		out = fmt.Appendf(out, "shoal: println's buffer of %d bytes is full: later lines were dropped\n", LogBytes)
	}
	return out
}

func (m *Messages) appendLine(out []byte, site printSite, words []int64) []byte {
	types := site.types
	for format := site.format; format != ""; {
		switch {
		case strings.HasPrefix(format, "%v") && len(types) > 0:
			out = append(out, m.format(types[0], words)...)
			words, types, format = words[layouts{}.of(types[0]).count:], types[1:], format[2:]
		case strings.HasPrefix(format, "%%"):
			out, format = append(out, '%'), format[2:]
		default:
			out, format = append(out, format[0]), format[1:]
		}
	}
	return out
}

// format prints a value from its leaves.
func (m *Messages) format(t *ir.Type, leaves []int64) string {
	n := leaves[0]
	switch t.Kind {
	case ir.KindBool:
		return strconv.FormatBool(n != 0)
	case ir.KindInt:
		return strconv.FormatInt(n, 10)
	case ir.KindUint:
		return strconv.FormatUint(uint64(n), 10)
	case ir.KindFloat:
		return strconv.FormatFloat(ir.FloatValue(t, n), 'g', -1, t.Bits())
	case ir.KindComplex:
		return strconv.FormatComplex(complex(ir.FloatValue(t.Elem, n), ir.FloatValue(t.Elem, leaves[1])), 'g', -1, t.Bits())
	}
	rest := m.text[min(uint64(n), uint64(len(m.text))):]
	return string(rest[:min(uint64(leaves[1]), uint64(len(rest)))])
}
