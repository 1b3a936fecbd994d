// Package ptxtest has NVIDIA's assembler check PTX, for tests.
package ptxtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// help lists, among much else, the architectures that the ptxas on the PATH knows.
var help = sync.OnceValues(exec.Command("ptxas", "--help").Output)

// Assemble has ptxas make machine code of a module for the compute capability sm or,
// if this ptxas has dropped that, for the next that it has. Without ptxas the test is
// skipped, or in CI fails.
func Assemble(t *testing.T, module string, sm int) {
	t.Helper()
	assemble(t, module, sm, "-O1", os.DevNull)
}

// MachineCode returns nvdisasm's listing of a module that is optimised as a driver would.
func MachineCode(t *testing.T, module string, sm int) string {
	t.Helper()
	_, err := exec.LookPath("nvdisasm")
	need(t, err)
	cubin := filepath.Join(t.TempDir(), "module.cubin")
	assemble(t, module, sm, "-O3", cubin)
	listing, err := exec.Command("nvdisasm", "-c", cubin).CombinedOutput()
	if err != nil {
		t.Fatalf("nvdisasm: %v\n%s", err, listing)
	}
	return string(listing)
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func assemble(t *testing.T, module string, sm int, level, output string) {
	t.Helper()
	known, err := help()
	need(t, err)
	for ; !bytes.Contains(known, fmt.Appendf(nil, "'sm_%d'", sm)); sm++ {
		if sm > 999 {
			t.Skip("ptxas is too old")
		}
	}
	path := filepath.Join(t.TempDir(), "module.ptx")
	if err := os.WriteFile(path, []byte(module), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("ptxas", fmt.Sprint("-arch=sm_", sm), level, "-o", output, path).CombinedOutput(); err != nil {
		t.Fatalf("ptxas for sm_%d: %v\n%s\n%.4000s", sm, err, out, module)
	}
}
