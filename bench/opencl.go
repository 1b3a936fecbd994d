package main

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
	"github.com/shoal/shoal/bench/internal/openclc"
)

// An openCLPeer runs the suite as OpenCL C, on a Shoal device's buffers. Like gpu, it
// keeps their handles past Control.
type openCLPeer struct {
	program  openclc.Program
	probe    *shoal.Buffer[byte] // its Control lends a queue
	maxGroup int
}

var kernelMacro = regexp.MustCompile(`(?m)^KERNEL\((\w+), `)

func openOpenCL(dev *shoal.Device) (*openCLPeer, error) {
	prelude, err := cudaFiles.ReadFile("cuda/prelude.cl")
	if err != nil {
		return nil, err
	}
	kernels, err := cudaFiles.ReadFile("cuda/" + suite.name + ".cu")
	if err != nil {
		return nil, err
	}
	p := &openCLPeer{maxGroup: dev.Info().MaxGroupSize}
	if p.probe, err = shoal.Make[byte](dev, 1); err != nil {
		return nil, err
	}
	source := string(prelude) + kernelMacro.ReplaceAllString(string(kernels), "__kernel void $1(int3 size, ")
	return p, p.probe.Control(func(n shoal.Native) (err error) {
		p.program, err = openclc.Build(n.Context, source)
		return err
	})
}

func (p *openCLPeer) launchOf(name string, j job) (openclc.Launch, error) {
	l := openclc.Launch{Program: p.program, Kernel: name, Args: []any{[4]int32{int32(j.grid.X), int32(j.grid.Y), int32(j.grid.Z)}}}
	for _, arg := range j.args {
		switch a := arg.(type) {
		case int:
			arg = int32(a)
		case memory:
			n, err := a.native()
			if err != nil {
				return l, err
			} else if n.Addr != 0 {
				return l, errors.New("OpenCL C cannot take a view that starts inside its buffer")
			}
			arg = openclc.Buffer(n.Handle)
		}
		l.Args = append(l.Args, arg)
	}
	return l, nil
}

// measure returns the time at the best group shape, whose results it checks.
func (p *openCLPeer) measure(name string, t trial) (elapsed time.Duration, best cudac.Int3, err error) {
	l, err := p.launchOf(name, t.job)
	if err != nil {
		return 0, best, err
	}
	timer := func(group cudac.Int3) timer {
		return func() (d time.Duration, err error) {
			err = p.probe.Control(func(n shoal.Native) (err error) {
				d, err = l.Time(n.Stream, [3]int{t.grid.X, t.grid.Y, t.grid.Z}, [3]int{group.X, group.Y, group.Z})
				return err
			})
			return d, err
		}
	}
	return t.measurePeer("OpenCL C", p.maxGroup, timer)
}

// measurePeer is measure for any peer that writes the job's own outputs.
func (t trial) measurePeer(language string, maxGroup int, timer func(cudac.Int3) timer) (elapsed time.Duration, best cudac.Int3, err error) {
	if elapsed, best, err = bestBlock(cudac.Int3(t.grid), maxGroup, timer); err != nil {
		return 0, best, err
	}
	if err := resetOutputs(nil, t.outputs()); err != nil {
		return 0, best, err
	}
	if _, err = timer(best)(); err == nil {
		err = checkSamples(t.expected, t.outliers)
	}
	if err != nil {
		err = fmt.Errorf("in %s: %w", language, err)
	}
	return elapsed, best, err
}
