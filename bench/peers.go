package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

//go:embed peers.py
var peersScript []byte

// A peerTime is a Python library's time for a benchmark.
type peerTime struct {
	library string
	time    time.Duration
}

// A peer is a process that runs peers.py for one benchmark and library.
type peer struct {
	benchmark, library string

	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// timePeers returns the times of the benchmarks' peers by benchmark name. The
// peers compile all at once, which is the slow part, and are timed one by one.
// One that fails is reported through fail and left out.
func timePeers(python string, benchmarks []benchmark, log io.Writer, fail func(name string, err error)) (map[string][]peerTime, error) {
	dir, err := os.MkdirTemp("", "shoal-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	script := filepath.Join(dir, "peers.py") // Triton reads a kernel's source from its file
	if err := os.WriteFile(script, peersScript, 0o666); err != nil {
		return nil, err
	}
	var peers []*peer
	defer func() {
		var wg sync.WaitGroup
		for _, p := range peers {
			wg.Go(p.stop)
		}
		wg.Wait()
	}()
	for _, b := range benchmarks {
		for _, library := range b.peers {
			p := &peer{benchmark: b.name, library: library, cmd: exec.Command(python, script, b.name, library)}
			if err := p.start(); err != nil {
				return nil, err
			}
			peers = append(peers, p)
		}
	}
	start := time.Now()
	for _, p := range peers {
		// A peer that never gets ready fails when it is timed.
		if _, err := p.stdout.ReadString('\n'); err == nil {
			fmt.Fprintf(log, "%s in %s is ready after %.0f s\n", p.benchmark, p.library, time.Since(start).Seconds())
		}
	}
	times := map[string][]peerTime{}
	for _, p := range peers {
		d, err := p.time()
		if err != nil {
			fail(p.benchmark+" in "+p.library, err)
			continue
		}
		times[p.benchmark] = append(times[p.benchmark], peerTime{p.library, d})
	}
	return times, nil
}

func (p *peer) start() error {
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	p.stdout, p.cmd.Stderr = bufio.NewReader(stdout), &p.stderr
	return p.cmd.Start()
}

func (p *peer) time() (time.Duration, error) {
	fmt.Fprintln(p.stdin)
	var ms float64
	if _, err := fmt.Fscanln(p.stdout, &ms); err != nil {
		p.stop()
		return 0, fmt.Errorf("no time from Python: %w\n%s", err, &p.stderr)
	}
	return time.Duration(ms * float64(time.Millisecond)), nil
}

// stop ends the process, which leaves when its input does.
func (p *peer) stop() {
	p.stdin.Close()
	p.cmd.Wait()
}
