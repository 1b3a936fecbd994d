package wgsl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/lazy"
)

const attributes = `((?:@\s*\w+\s*(?:\((?:[^()]|\([^()]*\))*\))?\s*)+)`

var (
	entryHead = lazy.Regexp(attributes + `fn\s+([^\s(]+)`)
	resource  = lazy.Regexp(attributes + `var\s*(?:<([^>]*)>)?\s*([^\s:]+)\s*:([^;]*);`)
	structure = lazy.Regexp(`\bstruct\s+([^\s{]+)\s*\{([^}]*)\}`)
)

// lineBreaks are all that end a line of WGSL.
const lineBreaks = "\n\v\f\r\u0085\u2028\u2029"

// withoutComments follows WGSL, whose block comments nest.
func withoutComments(text string) string {
	var code strings.Builder
	for depth := 0; text != ""; {
		skip, kept := 1, " "
		switch {
		case strings.HasPrefix(text, "/*"):
			skip, depth = 2, depth+1
		case depth > 0 && strings.HasPrefix(text, "*/"):
			skip, depth = 2, depth-1
		case depth > 0:
		case strings.HasPrefix(text, "//"):
			if skip = strings.IndexAny(text, lineBreaks); skip < 0 {
				skip = len(text)
			}
		default:
			kept = text[:1]
		}
		code.WriteString(kept)
		text = text[skip:]
	}
	// The patterns know only some of WGSL's blanks.
	return strings.NewReplacer("\v", " ", "\u0085", " ", "\u200e", " ", "\u200f", " ", "\u2028", " ", "\u2029", " ").Replace(code.String())
}

// attribute returns the arguments of one of a list's attributes, if they are literals.
func attribute(list, name string) (numbers []int) {
	_, args, _ := strings.Cut(strings.Join(strings.Fields(list), ""), "@"+name+"(")
	args, _, _ = strings.Cut(args, ")")
	for arg := range strings.SplitSeq(strings.TrimSuffix(args, ","), ",") {
		n, err := strconv.ParseUint(strings.TrimRight(arg, "iu"), 0, 31)
		if err != nil {
			return nil
		}
		numbers = append(numbers, int(n))
	}
	return numbers
}

// Describe returns the signature of a kernel that someone else wrote. Its parameters
// are the module's bindings.
func Describe(f driver.Foreign) (driver.Signature, error) {
	code := withoutComments(f.Source)
	var entries []driver.Signature
	var groups [][]int
	for _, m := range entryHead().FindAllStringSubmatch(code, -1) {
		if strings.Contains(m[1], "compute") {
			entries, groups = append(entries, driver.Signature{Name: m[2]}), append(groups, attribute(m[1], "workgroup_size"))
		}
	}
	i, err := f.Pick(entries)
	if err != nil {
		return driver.Signature{}, err
	}
	entry := entries[i]
	if groups[i] != nil && [3]int(append(groups[i], 1, 1)) != f.Group {
		return entry, fmt.Errorf("%w: %s has the workgroup size %v, and Group is %v", driver.ErrRange, entry.Name, groups[i], f.Group)
	}
	types := layouts{structs: map[string]string{}, known: map[string]layout{}}
	for _, m := range structure().FindAllStringSubmatch(code, -1) {
		types.structs[m[1]] = m[2]
	}
	resources := resource().FindAllStringSubmatch(code, -1)
	entry.Params = make([]driver.ForeignParam, len(resources))
	for _, m := range resources {
		binding, space := attribute(m[1], "binding"), strings.Join(strings.Fields(m[2]), "")
		p := driver.ForeignParam{Name: m[3], Declared: strings.Join(strings.Fields(m[4]), ""), Value: strings.HasPrefix(space, "uniform"),
			Memory: strings.HasPrefix(space, "storage"), ReadOnly: !strings.Contains(space, "read_write")}
		switch {
		case !p.Value && !p.Memory:
			return entry, fmt.Errorf("%w: %s is a %s, and Shoal has only buffers to give", driver.ErrUnsupported, p.Name, p.Declared)
		case !slices.Equal(attribute(m[1], "group"), []int{0}) || len(binding) != 1 || binding[0] >= len(resources) || entry.Params[binding[0]].Name != "":
			return entry, fmt.Errorf("%w: the binding of %s: use @group(0), and number the bindings 0, 1, 2 and so on", driver.ErrUnsupported, p.Name)
		}
		if t := map[string]*ir.Type{"i32": ir.I32, "u32": ir.U32, "f32": ir.F32}[p.Declared]; t != nil {
			p.Types = []*ir.Type{t}
		}
		if l := types.of(p.Declared); p.Value {
			p.Least = l.used
		} else {
			p.Least = l.size
		}
		entry.Params[binding[0]] = p
	}
	return entry, nil
}

// A layout is zero for a type that is not understood.
type layout struct {
	size, align int64
	used        int64 // its size less the padding at its end
}

type layouts struct {
	structs map[string]string // their members, by name
	known   map[string]layout
}

var (
	numeric   = lazy.Regexp(`^(?:vec([234])|mat([234])x([234]))?(?:[fiu]|(h)|(?:atomic)?<?(?:[fiu]32|(f16))>?)$`)
	arrayType = lazy.Regexp(`^array<(.*?)(?:,(\d+)[iu]?)?,?>$`)
	member    = lazy.Regexp(`[^:,]+:((?:[^<,]|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)+)`)
)

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// of returns the layout of a type with no spaces in it. An array of open length
// counts as one element, which is the least that can be bound.
func (ls layouts) of(t string) (l layout) {
	if l, ok := ls.known[t]; ok {
		return l
	}
	ls.known[t] = l // a struct that holds itself is for the compiler to refuse
	defer func() { ls.known[t] = l }()
	if m := numeric().FindStringSubmatch(t); m != nil {
		unit := int64(4)
		if m[4]+m[5] != "" {
			unit = 2
		}
		rows, _ := strconv.ParseInt(m[1]+m[3], 10, 64)
		columns, _ := strconv.ParseInt(m[2], 10, 64)
		size, align := unit*max(rows, 1), unit*max(rows+rows&1, 1)
		if columns > 0 {
			return layout{columns * align, align, (columns-1)*align + size}
		}
		return layout{size, align, size}
	}
	if m := arrayType().FindStringSubmatch(t); m != nil {
		n, _ := strconv.ParseInt(m[2], 10, 24)
		if elem := ls.of(m[1]); elem.size > 0 && elem.size < 1<<32 {
			stride := roundUp(elem.size, elem.align)
			return layout{max(n, 1) * stride, elem.align, max(n-1, 0)*stride + elem.used}
		}
	}
	members := strings.Join(strings.Fields(ls.structs[t]), "")
	for _, m := range member().FindAllStringSubmatch(members, -1) {
		part := ls.of(m[1])
		if part.size == 0 || part.size >= 1<<32 || strings.Contains(members, "@") {
			return layout{}
		}
		start := roundUp(l.size, part.align)
		l = layout{start + part.size, max(l.align, part.align), start + part.used}
	}
	l.size = roundUp(l.size, max(l.align, 1))
	return l
}
