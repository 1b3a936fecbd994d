package core

import (
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// A batch is steps that are given to the device together and waited for once. It
// is bounded in steps, since each has a fault record, and in work, since cancelling
// cannot stop a kernel that has no loop.
type batch struct {
	steps  []*step
	weight float64

	settled bool         // every launch's tuning is over
	refused bool         // the driver could not prepare it
	replay  driver.Batch // if it has
	flights []flight     // of that
}

const (
	batchSteps  = 2048
	batchWork   = 1 << 35 // instructions: a few milliseconds of a large GPU
	leastWeight = 1.0 / batchSteps
)

// A part is a batch or other parts, run a number of times.
type part struct {
	batch *batch
	parts []part
	turns int
	older int // as in the repeat that it comes from
}

// weigh compiles the launches among steps, and gives each step its weight.
func (d *Device) weigh(steps []*step) error {
	for _, s := range steps {
		s.weight = leastWeight
		switch {
		case s.kind == repeatStep:
			if err := d.weigh(s.body); err != nil {
				return err
			}
			s.weight = 0 // that of one turn
			for _, inner := range s.body {
				s.weight += inner.weight * float64(max(inner.turns, 1))
			}
		case s.kind != launchStep:
			s.weight = max(s.weight, float64(s.dst.Size)/batchWork)
		case !s.isGo:
			choice, err := d.prepare(&s.op.launch)
			if err != nil {
				return err
			}
			s.weight = max(s.weight, choice.Work/batchWork)
			s.mayFault = !d.Unified && len(choice.Variant.Checks()) > 0
		}
	}
	return nil
}

// schedule cuts steps into batches. A short repeat is written out, and a long one
// runs a batch of several of its turns again and again.
func schedule(steps []*step) []part {
	var s scheduler
	s.add(steps)
	return s.parts
}

type scheduler struct {
	parts    []part
	open     *batch      // the last part's, if more may be added
	doubtful failedSteps // those of it that may fail
}

// fits reports whether s may join the open batch. A step must not run once one in its
// after has failed, and the host learns that only when a batch ends.
func (sc *scheduler) fits(s *step) bool {
	return sc.open != nil && sc.open.weight+s.weight <= 1 &&
		(s.kind == idleStep || !slices.ContainsFunc(s.after, func(earlier *step) bool { return sc.doubtful.steps[earlier] }))
}

func (sc *scheduler) add(steps []*step) {
	for _, s := range steps {
		if s.kind == repeatStep {
			sc.repeat(s)
			continue
		}
		if !sc.fits(s) {
			sc.open, sc.doubtful = new(batch), failedSteps{}
			sc.parts = append(sc.parts, part{batch: sc.open, turns: 1})
		}
		sc.open.steps, sc.open.weight = append(sc.open.steps, s), sc.open.weight+s.weight
		if !sc.doubtful.dooms(s) && s.mayFault {
			sc.doubtful.add(s)
		}
	}
}

func (sc *scheduler) repeat(s *step) {
	together, left := max(int(1/s.weight), 1), s.turns
	if left >= 2*together {
		var inner scheduler
		for range together {
			inner.add(s.body)
		}
		sc.parts, sc.open, left = append(sc.parts, part{parts: inner.parts, turns: left / together, older: s.older}), nil, left%together
	}
	for range left {
		sc.add(s.body)
	}
}
