package conformance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/plan"
)

// ptxas is the path of NVIDIA's assembler, or "" if variants are not assembled.
var ptxas string

// The hashes of the PTX that ptxas has been given, and the names of its kernels.
var seenCode, seenKernels sync.Map

// assemble stands in for a GPU's driver, by checking that v's PTX is valid.
func assemble(v *plan.Variant) error {
	if ptxas == "" {
		return nil
	}
	text := ptx.Emit(v.Func, v.GroupSize, 90)
	if _, seen := seenCode.LoadOrStore(sha256.Sum256([]byte(text)), true); seen {
		return nil
	}
	// For a virtual architecture ptxas checks the text and stops, in a fifth of the time.
	arch := "-arch=sm_90"
	if _, seen := seenKernels.LoadOrStore(v.Func.Name, true); seen {
		arch = "-arch=compute_90"
	}
	file, err := os.CreateTemp("", "shoal-*.ptx")
	if err != nil {
		return err
	}
	file.Close()
	if err := os.WriteFile(file.Name(), []byte(text), 0o666); err != nil {
		return err
	}
	if out, err := exec.Command(ptxas, arch, "-O0", "-o", os.DevNull, file.Name()).CombinedOutput(); err != nil {
		return fmt.Errorf("ptxas: %w\n%s", err, out) // the message names the file, so it stays
	}
	return os.Remove(file.Name())
}
