package core

import (
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// A step is one thing that a pipeline does.
type step struct {
	kind stepKind

	// What it depends on, as it was recorded. Fusion changes neither.
	uses  []use
	after []*step

	op       *op    // a launch, bound once and never issued
	isGo     bool   // it runs as its own Go function
	dst, src use    // of a copy or a fill
	pattern  []byte // of a fill
	declares bool   // dst is a new temporary, which is another one in each turn
	body     []*step
	turns    int // of a repeat; at least 1
	older    int // the temporaries that were made before the repeat

	command  driver.Command // a copy or a fill, once memory is placed
	weight   float64        // its share of a batch
	mayFault bool           // while later steps of its batch run on

	succeeded uint64 // the latest run in which it did, at least once
}

type stepKind uint8

const (
	launchStep stepKind = iota
	copyStep
	fillStep
	repeatStep
	idleStep // it has no work left, and only passes failures on
)

func copying(dst, src use) *step {
	dst.write, src.write = true, false
	return &step{kind: copyStep, dst: dst, src: src, uses: []use{src, dst}}
}

func filling(dst use, pattern []byte) *step {
	dst.write = true
	return &step{kind: fillStep, dst: dst, pattern: pattern, uses: []use{dst}}
}

// A touch is a range that a step really accesses.
type touch struct {
	use
	replaces bool // it writes all of the range and needs nothing of what was there
	arg      int  // of a launch
}

func (s *step) touches() []touch {
	switch s.kind {
	case copyStep:
		return []touch{{use: s.src}, {use: s.dst, replaces: true}}
	case fillStep:
		return []touch{{use: s.dst, replaces: true}}
	case launchStep:
		return s.launchTouches()
	}
	return nil
}

func (s *step) launchTouches() (all []touch) {
	l := &s.op.launch
	for i, a := range l.mems {
		// Go makes even the loads whose values it drops.
		if written := l.program.mems[i].Written; l.touches(i) || s.isGo && a.home.Size > 0 {
			all = append(all, touch{use{a.block, a.home, written}, written && l.program.kernel.Overwrites(&l.args, i), i})
		}
	}
	return all
}

// eachStep calls f with every step that is no repeat, in the order recorded.
func eachStep(steps []*step, f func(*step)) {
	for _, s := range steps {
		if s.kind == repeatStep {
			eachStep(s.body, f)
		} else {
			f(s)
		}
	}
}

// failedSteps notes what has failed in one run, and finds what depends on that.
type failedSteps struct {
	steps  map[*step]bool // in their latest turn
	taints map[*block][]driver.Memory

	// changed is the age of the oldest memory that has been written or tainted
	// since it was last set.
	changed int
}

// age orders the temporaries of a recording from 1. Other memory is older than all.
func (b *block) age() int {
	if b == nil {
		return 0
	}
	return b.ordinal
}

func (f *failedSteps) add(s *step) {
	if f.steps == nil {
		f.steps, f.taints = map[*step]bool{}, map[*block][]driver.Memory{}
	}
	f.steps[s] = true
	for _, u := range s.uses {
		if u.write && !slices.ContainsFunc(f.taints[u.block], func(m driver.Memory) bool { return m.Contains(u.Memory) }) {
			f.taints[u.block], f.changed = append(f.taints[u.block], u.Memory), min(f.changed, u.block.age())
		}
	}
}

// dooms begins a turn of s. It reports whether that depends on a failure, and if so adds it.
func (f *failedSteps) dooms(s *step) bool {
	if f.steps == nil {
		return false
	}
	if delete(f.steps, s); s.declares {
		delete(f.taints, s.dst.block)
	}
	doomed := slices.ContainsFunc(s.after, func(earlier *step) bool { return f.steps[earlier] }) ||
		slices.ContainsFunc(s.uses, func(u use) bool { return slices.ContainsFunc(f.taints[u.block], u.Overlaps) })
	if doomed {
		f.add(s)
	}
	return doomed
}

// pass notes that a turn of s has succeeded.
func (f *failedSteps) pass(s *step) {
	if f.steps == nil {
		return
	}
	for _, u := range s.uses {
		if u.write {
			f.changed = min(f.changed, u.block.age())
		}
	}
	if s.prints() {
		f.changed = 0
	}
}

func (s *step) prints() bool { return s.kind == launchStep && s.op.launch.program.kernel.Prints }
