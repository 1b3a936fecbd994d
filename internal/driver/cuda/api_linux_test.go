//go:build !shoal_nogpu && !android && (amd64 || arm64)

package cuda

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// One misspelt name would cost users the whole back end. NVIDIA's toolkit has a stub
// of the driver to link against, with every function and no need of a GPU.
func TestEveryFunctionExists(t *testing.T) {
	ptxas, _ := exec.LookPath("ptxas")
	stubs, _ := filepath.Glob(filepath.Join(filepath.Dir(ptxas), "../targets/*/lib/stubs/libcuda.so"))
	if len(stubs) == 0 && os.Getenv("CI") != "" {
		t.Fatal("there is no stub of libcuda beside ptxas")
	} else if len(stubs) == 0 {
		t.Skip("there is no stub of libcuda beside ptxas")
	}
	if err := errors.Join(library.Load(stubs[0]), graphics.Load(stubs[0])); err != nil {
		t.Fatal(err)
	}
}
