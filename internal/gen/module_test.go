package gen

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/front"
)

// A module is a user's module in a temporary directory, which uses this copy of Shoal.
type module struct {
	testing.TB
	dir string
}

func newModule(t *testing.T, files map[string]string) module {
	t.Parallel()
	return writeModule(t, files)
}

func writeModule(t testing.TB, files map[string]string) module {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m, shoal := module{t, filepath.Join(dir, "a módule")}, module{t, root}
	m.write("go.sum", shoal.read("go.sum"))
	m.write("go.mod", strings.Replace(shoal.read("go.mod"), front.ShoalPath, "example.com/m", 1)+
		"require "+front.ShoalPath+" v0.0.0\nreplace "+front.ShoalPath+" => "+strconv.Quote(root)+"\n")
	for name, text := range files {
		m.write(name, text)
	}
	return m
}

// usualImports are added to a file that starts with its package clause and needs them.
var usualImports = []string{"context", "errors", "fmt", "math", "slices", "testing", "unsafe", front.ShoalPath}

func (m module) write(name, text string) {
	m.Helper()
	if clause, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(clause, "package ") {
		code := regexp.MustCompile(`//.*`).ReplaceAllString(rest, "")
		for _, path := range usualImports {
			if strings.Contains(code, filepath.Base(path)+".") && !strings.Contains(code, strconv.Quote(path)) {
				clause += "; import " + strconv.Quote(path)
			}
		}
		text = clause + "\n" + rest
	}
	path := filepath.Join(m.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		m.Fatal(err)
	}
}

func (m module) read(name string) string {
	m.Helper()
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		m.Fatal(err)
	}
	return string(text)
}

func (m module) edit(name, old, new string) {
	m.Helper()
	text := m.read(name)
	if !strings.Contains(text, old) {
		m.Fatalf("%s does not hold %q", name, old)
	}
	m.write(name, strings.Replace(text, old, new, 1))
}

// generate runs the generator, and returns the files that it changed.
func (m module) generate(tags string) string {
	m.Helper()
	changes, err := Changes(Options{Dir: m.dir, Tags: tags}, "./...")
	var names []string
	for _, c := range changes {
		err = errors.Join(err, c.Apply())
		names = append(names, filepath.ToSlash(strings.TrimPrefix(c.Path, m.dir+string(filepath.Separator))))
	}
	if err != nil {
		m.Fatal(err)
	}
	return strings.Join(names, " ")
}

func (m module) refusals() front.Refusals {
	m.Helper()
	var refusals front.Refusals
	if _, err := Changes(Options{Dir: m.dir}, "./..."); !errors.As(err, &refusals) {
		m.Fatalf("got %v, want refusals", err)
	}
	return refusals
}

func (m module) tryGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = m.dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m module) runGo(args ...string) string {
	m.Helper()
	out, err := m.tryGo(args...)
	if err != nil {
		m.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func (m module) expect(what, got, want string) {
	m.Helper()
	if got != want {
		m.Errorf("%s: got %q, want %q", what, got, want)
	}
}
