package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	shoalPath = "github.com/shoal/shoal"
	version   = "v0.1.0"
)

// A dir is a folder in a world that has its own module cache and proxy.
type dir struct {
	*testing.T
	path  string
	world string
	env   []string
}

// newWorld is in the same place each time, since the build cache goes by path.
func newWorld(t *testing.T, checkout string) dir {
	cache, err := os.UserCacheDir()
	check(t, err)
	hash := sha256.Sum256([]byte(checkout))
	world := filepath.Join(cache, "shoal-install-test", fmt.Sprintf("wörld %x", hash[:4]))
	check(t, errors.Join(os.RemoveAll(world), os.MkdirAll(world, 0o777)))
	t.Cleanup(func() { os.RemoveAll(world) })

	// Shoal's own dependencies come from the real module cache, which is laid out as a proxy.
	here := dir{T: t, path: checkout}
	here.run("go", "mod", "download")
	downloads := filepath.Join(strings.TrimSpace(here.run("go", "env", "GOMODCACHE")), "cache", "download")
	return dir{t, world, world, []string{
		"GOMODCACHE=" + filepath.Join(world, "modules"), "GOPROXY=" + fileURL(filepath.Join(world, "proxy")) + "," + fileURL(downloads),
		"GOFLAGS=-modcacherw -buildvcs=false", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=none", "GOWORK=", "GOTOOLCHAIN=local", "CGO_ENABLED=1",
		"GODEBUG=goindex=0", // the index takes a version's files to be the same each time
		"GIT_ALLOW_PROTOCOL=file", "GIT_CEILING_DIRECTORIES=" + world, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"SHOAL_DEVICE=", "SHOAL_WGPU=" + filepath.Join(world, "nothing"), "OCL_ICD_VENDORS=" + world, "CUDA_VISIBLE_DEVICES=",
	}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (d dir) in(t *testing.T, name string) dir {
	d.T, d.path = t, filepath.Join(d.world, name)
	check(t, os.MkdirAll(d.path, 0o777))
	return d
}

func (d dir) with(env ...string) dir {
	d.env = append(d.env[:len(d.env):len(d.env)], env...)
	return d
}

func (d dir) write(name, text string) {
	check(d.T, os.WriteFile(filepath.Join(d.path, name), []byte(text), 0o666))
}

func (d dir) read(name string) string {
	text, err := os.ReadFile(filepath.Join(d.path, name))
	check(d.T, err)
	return string(text)
}

func (d dir) try(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir = d.path
	// A git hook that runs the tests sets variables that name the real repository.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), d.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (d dir) run(name string, args ...string) string {
	d.Helper()
	out, err := d.try(name, args...)
	if err != nil {
		d.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return out
}

// prints runs the go command, whose output must hold want.
func (d dir) prints(want string, args ...string) {
	d.Helper()
	if out, _ := d.try("go", args...); !strings.Contains(out, want) {
		d.Fatalf("go %s: want %q in:\n%s", strings.Join(args, " "), want, out)
	}
}

// publish puts the module in source on the world's proxy, and returns its zip file.
func (d dir) publish(path, source string) string {
	var archive bytes.Buffer
	listed, err := zip.CheckDir(source)
	check(d.T, err)
	var files []zip.File
	for _, path := range listed.Valid {
		// In a git worktree this is a file, and git would follow a copy of it to the real repository.
		if filepath.Base(path) != ".git" {
			files = append(files, file{source, path})
		}
	}
	check(d.T, zip.Create(&archive, module.Version{Path: path, Version: version}, files))
	versions := d.in(d.T, filepath.Join("proxy", path, "@v"))
	versions.write("list", version+"\n")
	versions.write(version+".info", fmt.Sprintf(`{"Version": %q}`, version))
	versions.write(version+".mod", dir{T: d.T, path: source}.read("go.mod"))
	versions.write(version+".zip", archive.String())
	return filepath.Join(versions.path, version+".zip")
}

// A file is a zip.File on disk.
type file struct{ root, path string }

func (f file) Path() string {
	return filepath.ToSlash(strings.TrimPrefix(f.path, f.root+string(filepath.Separator)))
}
func (f file) Lstat() (os.FileInfo, error)  { return os.Lstat(f.path) }
func (f file) Open() (io.ReadCloser, error) { return os.Open(f.path) }
