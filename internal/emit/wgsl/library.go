package wgsl

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed *.wgsl
var libraryFiles embed.FS

// library holds the declarations of the .wgsl files, which blank lines separate, by name.
var library = sync.OnceValue(func() map[string]string {
	declared := regexp.MustCompile(`(?m)^(?:fn|const|struct|var<\w+>) (\w+)(?s:.*)`)
	declarations := map[string]string{}
	names, _ := fs.Glob(libraryFiles, "*") // nothing embedded can fail to be read
	for _, name := range names {
		text, _ := libraryFiles.ReadFile(name)
		for part := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
			if m := declared.FindStringSubmatch(part); m != nil {
				declarations[m[1]] = strings.TrimSpace(m[0])
			}
		}
	}
	return declarations
})

// A linker gathers the declarations that code refers to.
type linker struct {
	strings.Builder
	has map[string]bool
}

func (l *linker) link(code string) {
	declarations := library()
	for name := range strings.FieldsFuncSeq(code, endsName) {
		if text := declarations[name]; text != "" && !l.has[name] {
			l.has[name] = true
			l.link(text)
			l.WriteString(text + "\n\n")
		}
	}
}

func endsName(r rune) bool { return !('a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9') }
