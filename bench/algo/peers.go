package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

var (
	//go:embed peers/cub.cu
	cubSource []byte
	//go:embed peers/pytorch.py
	torchSource []byte
)

// gpuPeers times the rows, each a name and a size, with CUB and with PyTorch. Both
// take the repeats, the batch time and the rows, and print a line for each cell.
func (b *bench) gpuPeers(rows []string) error {
	dir, err := os.MkdirTemp("", "shoal-peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	source, program, script := filepath.Join(dir, "cub.cu"), filepath.Join(dir, "cub"), filepath.Join(dir, "pytorch.py")
	if err := errors.Join(os.WriteFile(source, cubSource, 0o600), os.WriteFile(script, torchSource, 0o600)); err != nil {
		return err
	}
	args := append([]string{strconv.Itoa(*repeats), fmt.Sprint(batchTime.Seconds())}, rows...)
	if err = b.peer("nvcc", "-O3", "-std=c++17", "-arch=native", "-o", program, source); err == nil {
		err = b.peer(program, args...)
	}
	return errors.Join(err, b.peer("python3", append([]string{script}, args...)...))
}

// peer runs a program, and keeps the cells that it prints even if it then fails.
func (b *bench) peer(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	for line := range strings.Lines(string(out)) {
		var c cell
		if _, err := fmt.Sscanf(line, "cell %s %d %s %g", &c.algorithm, &c.n, &c.way, &c.seconds); err == nil {
			b.cells = append(b.cells, c)
		} else {
			fmt.Fprint(os.Stderr, line)
		}
	}
	if err != nil {
		return fmt.Errorf("running %s: %w (-peers=false leaves the peers out)", filepath.Base(program), err)
	}
	return nil
}
