package ptx

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/lazy"
)

var (
	notCode    = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/|"[^"\n]*"`)
	entryHead  = lazy.Regexp(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?`)
	paramParts = lazy.Regexp(`\.([bsuf])(8|16|32|64|128)\b(?s:.*?)([\w$%]+)\s*(?:\[\s*(\w+)\s*\])?\s*$`)
)

var numbers = map[string][]*ir.Type{
	"f32": {ir.F32}, "f64": {ir.F64},
	// Compilers declare signed integers as unsigned.
	"u8": {ir.U8, ir.I8}, "u16": {ir.U16, ir.I16}, "u32": {ir.U32, ir.I32}, "u64": {ir.U64, ir.I64},
	"s8": {ir.I8}, "s16": {ir.I16}, "s32": {ir.I32}, "s64": {ir.I64},
}

// ASCII replaces the other characters of a text's comments and strings, since the
// assembler refuses them even there.
func ASCII(text string) string {
	return notCode().ReplaceAllStringFunc(text, func(remark string) string {
		return strings.Map(func(c rune) rune {
			if c > unicode.MaxASCII {
				return '?'
			}
			return c
		}, remark)
	})
}

// Entries returns the signatures of the kernels of a module that someone else wrote.
// A parameter that it cannot make out, such as a texture, takes nothing.
func Entries(module string) (entries []driver.Signature) {
	declared := map[string]bool{}
	for _, head := range entryHead().FindAllStringSubmatch(notCode().ReplaceAllString(module, " "), -1) {
		entry := driver.Signature{Name: head[1]}
		for text := range strings.SplitSeq(head[2], ",") {
			if text = strings.TrimSpace(text); text != "" {
				entry.Params = append(entry.Params, parseParam(text))
			}
		}
		if !declared[entry.Name] { // ahead of its definition, with the same parameters
			declared[entry.Name], entries = true, append(entries, entry)
		}
	}
	return entries
}

func parseParam(text string) driver.ForeignParam {
	parts := paramParts().FindStringSubmatch(text)
	if parts == nil {
		return driver.ForeignParam{Declared: text}
	}
	kind, bits, name, length := parts[1], parts[2], parts[3], parts[4]
	width, _ := strconv.ParseInt(bits, 10, 64)
	p := driver.ForeignParam{Name: name, Declared: "." + kind + bits, Size: width / 8}
	if length != "" {
		n, err := strconv.ParseUint(length, 0, 16)
		p.Declared, p.Size, p.Value = p.Declared+"["+length+"]", p.Size*int64(n), err == nil && n > 0
		return p
	}
	p.Types, p.Memory, p.Value = numbers[kind+bits], bits == "64" && kind != "f", !strings.Contains(text, ".ptr")
	return p
}
