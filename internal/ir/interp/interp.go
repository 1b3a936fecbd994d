// Package interp runs finished kernel IR on the host, a group's threads one at a
// time. It is strict where hardware is lenient, so that it finds the compiler's
// mistakes on a machine without a GPU.
package interp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shoal/shoal/internal/ir"
)

// A Launch is what a driver would give the hardware.
type Launch struct {
	Groups    [2]uint32
	GroupSize int
	Params    []uint64

	// Memory returns the bytes from addr to the end of the argument, stop word,
	// fault record or log that starts there. It is asked only for what is used.
	Memory func(addr uint64) []byte

	// Workers, if more than one, is how many groups may run at once.
	Workers int
	// Cancel stops the launch when it is closed.
	Cancel <-chan struct{}
}

// Run runs f. A kernel's own faults go to the fault record: an error means that
// f broke a rule of the IR, which is a bug in the compiler.
func Run(f *ir.Func, l Launch) error {
	if err := run(f, l); err != nil {
		return fmt.Errorf("interpreting %s: %w", f.Name, err)
	}
	return nil
}

func run(f *ir.Func, l Launch) error {
	p, err := flatten(f, l.Params)
	if err != nil {
		return err
	}
	j := &job{program: p, Launch: l}
	errs := make([]error, max(1, min(int64(l.Workers), j.groups())))
	var helpers sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		helpers.Go(func() { errs[i] = j.work() })
	}
	errs[0] = j.work()
	helpers.Wait()
	return cmp.Or(errs...)
}

// A job is what a launch's workers share.
type job struct {
	*program
	Launch
	claimed atomic.Int64 // groups
	stopped atomic.Bool  // a thread has faulted or been told to stop
	atomics sync.Mutex
}

func (j *job) groups() int64 { return int64(j.Groups[0]) * int64(j.Groups[1]) }

// work runs groups until there are none left or the launch stops.
func (j *job) work() error {
	m := newMachine(j)
	for i := j.claimed.Add(1) - 1; i < j.groups() && !j.cancelled() && !j.stopped.Load(); i = j.claimed.Add(1) - 1 {
		m.group = [2]int64{i % int64(j.Groups[0]), i / int64(j.Groups[0])}
		if err := m.runGroup(); err != nil {
			j.stopped.Store(true)
			return err
		}
	}
	return nil
}

func (j *job) cancelled() bool {
	select {
	case <-j.Cancel:
		return true
	default:
		return false
	}
}

type machine struct {
	*job
	threads []thread
	group   [2]int64
	common  [][]byte // the memories that are not private; nil until first used
	stop    *uint32
	moved   []int64 // scratch for jumps
}

type thread struct {
	id        int
	pc        int
	waiting   bool // at the collective before pc
	budget    int64
	registers []int64
	private   [][]byte
}

func newMachine(j *job) *machine {
	p, m := j.program, &machine{job: j, threads: make([]thread, j.GroupSize)}
	m.common = allocate(p.mems, ir.SpaceShared)
	for i := range m.threads {
		t := &m.threads[i]
		if i == 0 || p.collective {
			t.registers, t.private = slices.Clone(p.registers), allocate(p.mems, ir.SpacePrivate)
		} else {
			*t = m.threads[0] // each runs to its end before the next starts
		}
		t.id = i
	}
	return m
}

func (m *machine) runGroup() error {
	m.poison(m.common, ir.SpaceShared)
	for i := range m.threads {
		t := &m.threads[i]
		t.pc, t.budget = 0, ir.PollInterval
		m.poison(t.private, ir.SpacePrivate)
		if err := m.resume(t); err != nil {
			return err
		}
	}
	for {
		first := slices.IndexFunc(m.threads, func(t thread) bool { return t.waiting })
		if first < 0 {
			return nil
		}
		pc := m.threads[first].pc
		for _, t := range m.threads {
			if t.waiting && t.pc != pc {
				if m.stopped.Load() {
					return nil // lanes may disagree about what a lost lane left behind
				}
				return fmt.Errorf("lane %d waits at %s, and lane %d at another place, %s",
					first, describe(m.steps[pc-1].in), t.id, describe(m.steps[t.pc-1].in))
			}
		}
		for subgroup := range slices.Chunk(m.threads, ir.SubgroupSize) {
			exchange(&m.steps[pc-1], subgroup)
		}
		for i := range m.threads {
			if t := &m.threads[i]; t.waiting {
				if err := m.resume(t); err != nil {
					return err
				}
			}
		}
	}
}

// exchange gives the lanes of a subgroup the results of a shuffle or ballot.
func exchange(s *step, lanes []thread) {
	switch s.in.Op {
	case ir.OpShuffle:
		for _, t := range lanes {
			t.registers[s.dst] = ir.Canonical(s.in.Result().Type, poisonWord)
			if from := int(t.registers[s.y] & (ir.SubgroupSize - 1)); from < len(lanes) && lanes[from].waiting {
				t.registers[s.dst] = lanes[from].registers[s.x]
			}
		}
	case ir.OpBallot:
		var votes int64
		for i, t := range lanes {
			if t.waiting {
				votes |= t.registers[s.x] << i
			}
		}
		for _, t := range lanes {
			t.registers[s.dst] = votes
		}
	}
}

// resume runs t until it ends or has to wait for its group.
func (m *machine) resume(t *thread) error {
	r := t.registers
	t.waiting = false
	for pc := t.pc; ; {
		s := &m.steps[pc]
		pc++
		switch s.kind {
		case stepEval:
			r[s.dst] = ir.Eval(s.in, r[s.x], r[s.y], r[s.z])
		case stepAdd:
			r[s.dst] = s.wrap(r[s.x] + r[s.y])
		case stepSub:
			r[s.dst] = s.wrap(r[s.x] - r[s.y])
		case stepMul:
			r[s.dst] = s.wrap(r[s.x] * r[s.y])
		case stepResize:
			r[s.dst] = s.wrap(r[s.x])
		case stepLess:
			less := int64(0)
			if r[s.x] < r[s.y] {
				less = 1
			}
			r[s.dst] = less
		case stepJump:
			m.moved = m.moved[:0]
			for _, mv := range s.moves {
				m.moved = append(m.moved, r[mv.src])
			}
			for i, mv := range s.moves {
				r[mv.dst] = m.moved[i]
			}
			pc = *s.next
		case stepUnless:
			if r[s.x] == 0 {
				pc = *s.next
			}
		case stepEnterFor:
			if !less(s.in.Args[0].Type, r[s.x], r[s.y]) {
				if s.in.Hints&ir.NonEmpty != 0 {
					return m.blame(t, s, errors.New("a loop that is marked non-empty is empty"))
				}
				pc = *s.next
			}
		case stepNextTurn:
			counter := s.in.Args[0].Type
			next := ir.Canonical(counter, r[s.x]+s.in.Int)
			if !less(counter, r[s.x], next) {
				return m.blame(t, s, errors.New("the counter wraps"))
			}
			if r[s.x] = next; less(counter, next, r[s.y]) {
				pc = *s.next
			}
		case stepLoad, stepStore:
			if data := m.quickly(s, r[s.y]); data != nil && r[s.z] != 0 {
				if s.kind == stepLoad {
					r[s.dst] = ir.Decode(s.scalar, data)
				} else {
					ir.Encode(s.scalar, data, r[s.dst])
				}
				continue
			}
			fallthrough
		case stepEffect:
			goOn, err := m.effect(t, s)
			if err != nil {
				return m.blame(t, s, err)
			}
			if !goOn {
				t.pc = pc
				return nil
			}
		}
	}
}

func (m *machine) effect(t *thread, s *step) (goOn bool, err error) {
	r, in := t.registers, s.in
	switch in.Op {
	case ir.OpThreadID:
		r[s.dst] = int64(t.id)
	case ir.OpGroupID:
		r[s.dst] = m.group[in.Int]
	case ir.OpAligned:
		if r[s.dst] = r[s.x]; r[s.x]&(in.Int-1) != 0 {
			return false, fmt.Errorf("%d is no multiple", r[s.x])
		}
	case ir.OpLoad, ir.OpStore:
		return true, m.access(t, s)
	case ir.OpAtomic:
		m.atomics.Lock()
		err := m.access(t, s)
		m.atomics.Unlock()
		return true, err
	case ir.OpCheck:
		if r[s.x] == 0 {
			return false, m.fault(t, in)
		}
	case ir.OpPoll:
		if t.budget -= in.Int; t.budget <= 0 {
			t.budget = ir.PollInterval
			return m.poll()
		}
	case ir.OpBarrier, ir.OpShuffle, ir.OpBallot:
		t.waiting = true
		return false, nil
	case ir.OpReturn:
		return false, nil
	default:
		return false, errors.New("control must not arrive here")
	}
	return true, nil
}

func (m *machine) blame(t *thread, s *step, err error) error {
	return fmt.Errorf("%s, in thread %d of group %v: %w", describe(s.in), t.id, m.group, err)
}

func less(t *ir.Type, x, y int64) bool {
	if t.IsSigned() {
		return x < y
	}
	return uint64(x) < uint64(y)
}
