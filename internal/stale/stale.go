// Package stale tells whether generated code is older than its sources.
//
// A generated file carries a manifest, with a hash of the tokens of each
// declaration that it was compiled from:
//
//	file "example.com/p/k.go" "k.go"
//	saxpy 89d0c2b1f07a33e4 12 1 17 14 1
//	scale 0f3c5a7e9b1d2468 0
//
// A file has its name in the IR and its path from the generated file. A
// declaration has its name and hash, then its first line and the number of tokens
// on each line. A kernel lists its sources as indexes of declarations. Published
// modules carry all of this, so neither the format nor the hash may change.
package stale

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Manifest is being written for one generated file.
type Manifest struct {
	text    strings.Builder
	current string // the file of the last declaration
	indexes map[[2]string]int
	scanned map[string]map[string]fingerprint
}

// A Source is a declaration.
type Source struct {
	Name string // "Name", or "Type.Method"
	File string // as positions in the IR name it
	Path string // of its file, from the generated file's directory, with slashes
	Src  []byte // of its file
}

// Add puts sources in the manifest, and returns their list for Check.
func (m *Manifest) Add(sources []Source) string {
	if m.indexes == nil {
		m.indexes, m.scanned = map[[2]string]int{}, map[string]map[string]fingerprint{}
	}
	var list []string
	for _, s := range sources {
		key := [2]string{s.Path, s.Name}
		if _, ok := m.indexes[key]; !ok {
			m.indexes[key] = len(m.indexes)
			m.write(s)
		}
		list = append(list, strconv.Itoa(m.indexes[key]))
	}
	return strings.Join(list, " ")
}

func (m *Manifest) write(s Source) {
	if m.current != s.Path {
		m.current = s.Path
		fmt.Fprintf(&m.text, "file %+q %+q\n", s.File, s.Path)
	}
	if m.scanned[s.Path] == nil {
		m.scanned[s.Path] = scan(s.Src)
	}
	p := m.scanned[s.Path][s.Name]
	fmt.Fprintf(&m.text, "%s %s %d", s.Name, p.hash, p.line)
	for _, n := range p.counts {
		fmt.Fprintf(&m.text, " %d", n)
	}
	m.text.WriteByte('\n')
}

func (m *Manifest) String() string { return m.text.String() }

// An entry is a declaration of a manifest.
type entry struct {
	file, path, name string
	fingerprint
}

// read returns the entries of a manifest that sources lists.
func read(manifest, sources string) ([]entry, error) {
	var entries []entry
	wanted, index, fileLine := strings.Fields(sources), -1, ""
	for line := range strings.Lines(manifest) {
		if strings.HasPrefix(line, `file "`) {
			fileLine = line
			continue
		}
		if index++; !slices.Contains(wanted, strconv.Itoa(index)) {
			continue
		}
		var e entry
		if _, err := fmt.Sscanf(fileLine+line, "file %q %q\n%s %s %d", &e.file, &e.path, &e.name, &e.hash, &e.line); err != nil {
			return nil, fmt.Errorf("the generated file's list of sources is damaged (%v); run go generate", err)
		}
		for _, field := range strings.Fields(line)[3:] {
			n, _ := strconv.Atoi(field)
			e.counts = append(e.counts, n)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Check compares the sources of one function of a generated file with those on
// disk, and returns an error if one has changed. It passes where the build's
// sources are gone, and skips files edited since the program was built.
func Check(generatedPath, manifest, sources string) (*Lines, error) {
	return check(generatedPath, manifest, sources, buildTime())
}

var buildTime = sync.OnceValue(func() time.Time {
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{} // every file is newer
})

func check(generatedPath, manifest, sources string, built time.Time) (*Lines, error) {
	if _, err := os.Stat(generatedPath); err != nil || !filepath.IsAbs(generatedPath) {
		return nil, nil
	}
	entries, err := read(manifest, sources)
	if err != nil {
		return nil, err
	}
	lines := &Lines{}
	for _, e := range entries {
		path := filepath.Join(filepath.Dir(generatedPath), filepath.FromSlash(e.path))
		prints, known := asBuilt(path, built)
		if !known {
			continue
		}
		now, found := prints[e.name]
		switch {
		case !found:
			return nil, fmt.Errorf("%s is no longer in %s; run go generate", e.name, path)
		case now.hash != e.hash:
			return nil, fmt.Errorf("%s in %s has changed since %s was written; run go generate", e.name, path, filepath.Base(generatedPath))
		case now.line != e.line || !slices.Equal(now.counts, e.counts):
			lines.moves = append(lines.moves, move{e, now})
		}
	}
	return lines, nil
}

// A version is a file at one time.
type version struct {
	path     string
	modified int64
}

var scans sync.Map // version → map[string]fingerprint

// asBuilt returns the declarations that a file had when the program was built,
// if that can be known.
func asBuilt(path string, built time.Time) (prints map[string]fingerprint, known bool) {
	info, err := os.Stat(path)
	if err != nil {
		// Removing a file changes its directory.
		dir, dirErr := os.Stat(filepath.Dir(path))
		return nil, os.IsNotExist(err) && dirErr == nil && !dir.ModTime().After(built)
	}
	if info.ModTime().After(built) {
		return nil, false
	}
	key := version{path, info.ModTime().UnixNano()}
	if cached, ok := scans.Load(key); ok {
		return cached.(map[string]fingerprint), true
	}
	src, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	prints = scan(src)
	scans.Store(key, prints)
	return prints, true
}

// Lines follows functions that have moved in their files since they were compiled.
type Lines struct{ moves []move }

type move struct {
	was entry
	now fingerprint
}

// Line returns where a line of the IR is now. l may be nil.
func (l *Lines) Line(file string, line int) int {
	if l == nil {
		return line
	}
	for _, m := range l.moves {
		if m.was.file == file && m.was.line <= line && line < m.was.line+len(m.was.counts) {
			return m.was.moved(line, m.now)
		}
	}
	return line
}
