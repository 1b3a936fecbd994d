package stale

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const original = `package p

import (
	"example.com/a/lib"
	"example.com/unused/v2"
)

const (
	first = iota * 2
	second
	other, size = 1, 8
	last = 0
)

type box[T any] struct{ v T }

var table, spare = [2]int{1, 2}, 0

//shoal:kernel group=8
func kernel(x int) int {
	y := lib.F(x)
	return y + 1
}

func (b *box[T]) get() T { return b.v }

func (cup) get() {}

func unrelated() {}
`

// fixture writes a source file and returns a check of its manifest.
func fixture(t testing.TB, src string) (path string, checkAt func(built time.Time) (*Lines, error)) {
	var sources []Source
	for _, name := range strings.Fields("second size box table kernel box.get") {
		s := Source{Name: name, File: "p/é k.go", Path: "é k.go", Src: []byte(original)}
		if name == "table" {
			s.Package = [][]byte{s.Src}
		}
		sources = append(sources, s)
	}
	var m Manifest
	m.Add([]Source{{Name: "unrelated", File: "p/é k.go", Path: "é k.go", Src: []byte(original)}})
	list := m.Add(sources)
	dir := t.TempDir()
	path, generated := filepath.Join(dir, "é k.go"), filepath.Join(dir, "shoal_gen.go")
	for name, text := range map[string]string{path: src, generated: Header} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return path, func(built time.Time) (*Lines, error) { return check(generated, m.String(), list, built) }
}

var afterwards = time.Now().Add(time.Hour)

func TestEdits(t *testing.T) {
	for _, c := range []struct{ old, new, stale string }{
		{"\n", "\r\n", ""},
		{"package", "\uFEFFpackage", ""},
		{"y + 1", "y /* one more */ +\n1", ""},
		{"unrelated() {}", "unrelated() { println() }", ""},
		{"(cup) get() {}", "(cup) get() { println() }", ""},
		{"last = 0", "last = 1; more = 2", ""},
		{"unused/v2", "unused/v3", ""},
		{"unrelated() {}", "unrelated() { x := 3 & table[0]; s.table[x] = len(table) }", ""},
		{"unrelated() {}", "unrelated(table []int) { table[0] = 1 }", ""},
		{"unrelated() {}", "unrelated() { table, ok := f(); table++ }", ""},
		{"unrelated() {}", "unrelated() { table[i[0]].x, y = 1, 2 }", "table"},
		{"unrelated() {}", "unrelated() { table[0] *= 2 }", "table"},
		{"unrelated() {}", "unrelated() { fill(table[:]) }", "table"},
		{"unrelated() {}", "unrelated() { fill(&table) }", "table"},
		{"y + 1", "y + 2", "kernel"},
		{"group=8", "group=16", "kernel"},
		{"a/lib", "b/lib", "kernel"},
		{"func kernel", "func renamed", "kernel"},
		{"iota * 2", "iota * 3", "second"},
		{"\tsecond", "\t_\n\tsecond", "second"},
		{"1, 8", "1, 9", "size"},
		{"{ v T }", "{ w, v T }", "box"},
		{"{1, 2}", "{1, 3}", "table"},
		{"return b.v", "panic(0)", "box.get"},
	} {
		_, checkAt := fixture(t, strings.ReplaceAll(original, c.old, c.new))
		_, err := checkAt(afterwards)
		if (err != nil) != (c.stale != "") || err != nil && !strings.HasPrefix(err.Error(), c.stale+" ") {
			t.Errorf("%q to %q: got %v, want %q stale", c.old, c.new, err, c.stale)
		}
	}
}

func TestOnlyTheBuildsSourcesCount(t *testing.T) {
	path, checkAt := fixture(t, "package p")
	earlier := time.Now().Add(-time.Hour)
	if _, err := checkAt(earlier); err != nil {
		t.Errorf("edited after the build: %v", err)
	}
	os.Remove(path)
	if _, err := checkAt(earlier); err != nil {
		t.Errorf("removed after the build: %v", err)
	}
	if _, err := checkAt(afterwards); err == nil {
		t.Error("removed before the build: no error")
	}
	os.RemoveAll(filepath.Dir(path))
	if _, err := checkAt(afterwards); err != nil {
		t.Errorf("with no sources: %v", err)
	}
}

func TestLinesFollowEdits(t *testing.T) {
	edit := strings.NewReplacer("package p\n", "package p\n\n\n", "\treturn y", "\t// Why.\n\treturn y")
	_, checkAt := fixture(t, edit.Replace(original))
	lines, err := checkAt(afterwards)
	if err != nil {
		t.Fatal(err)
	}
	for was, want := range map[int]int{21: 23, 22: 25, 25: 28} {
		if got := lines.Line("p/é k.go", was); got != want {
			t.Errorf("line %d is now %d, want %d", was, got, want)
		}
	}
	if got := lines.Line("p/other.go", 21); got != 21 {
		t.Errorf("a line of another file moved to %d", got)
	}
}

// Published manifests hold hashes, which later releases must reproduce.
func TestHashesAreStable(t *testing.T) {
	prints := scan([]byte(original))
	if got := prints["kernel"].hash + " " + prints["second"].hash; got != "485b308c27ad611b c6fcb02d6f07dc17" {
		t.Errorf("got %s", got)
	}
}

func FuzzScan(f *testing.F) {
	for i := range original {
		f.Add(original[:i], original[min(i+3, len(original)):])
	}
	f.Fuzz(func(t *testing.T, head, tail string) {
		if n := writes([]byte(head+tail), "table"); n > strings.Count(head+tail, "table") {
			t.Errorf("%d writes", n)
		}
		for name, p := range scan([]byte(head + tail)) {
			if p.hash == "" {
				t.Errorf("%s has no hash", name)
			}
		}
	})
}
