package stale

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

func TestOtherModules(t *testing.T) {
	root := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	write("go.work", "go 1.26\r\nuse (\r\n\t./app\r\n\t\"./ünits of mine\" // shared\r\n)\r\nuse fetched\r\n")
	write("app/go.mod", "module m/app\nreplace m/units/v2 v2.0.0 => ../two\n")
	write("ünits of mine/go.mod", "module \"m/units\"\n")
	write("two/go.mod", "module m/units/v2 // Deprecated\n")
	write("fetched/go.mod", "module m/fetched\n")
	info := &debug.BuildInfo{Main: debug.Module{Path: "m/app"}, Deps: []*debug.Module{
		{Path: "m/units", Version: "(devel)"},
		{Path: "m/units/v2", Version: "v2.0.0", Replace: &debug.Module{Path: "../two", Version: "(devel)"}},
		{Path: "m/fetched", Version: "v1.0.0"},
	}}
	expect := func(file, want string) {
		t.Helper()
		if want != "" {
			want = filepath.Join(root, want)
		}
		if got := locate(info, filepath.Join(root, "app", "kernels"), file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	expect("m/units/si/a.go", "ünits of mine/si/a.go")
	expect("m/units/v2/a.go", "two/a.go")
	expect("m/fetched/a.go", "")
	expect("m/unitsx/a.go", "")
	if got := untrim(filepath.Join(root, "app", "cmd"), "m/app/k/shoal_gen.go"); got != filepath.Join(root, "app", "k", "shoal_gen.go") {
		t.Errorf("untrimmed to %s", got)
	}
	if got := untrim(filepath.Join(root, "app"), "m/app@v1.0.0/shoal_gen.go"); filepath.IsAbs(got) {
		t.Errorf("untrimmed a download to %s", got)
	}
	write("app/vendor/modules.txt", "")
	expect("m/units/v2/a.go", "")
}
