package core

import (
	"cmp"
	"slices"

	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// fuse idles each step that writes only temporaries, if nothing reads them or their
// readers can compute the values themselves. It goes backwards, so that a step meets
// its readers in their final form.
func fuse(d *Device, steps []*step) error {
	f := &fuser{device: d, places: map[*step]position{}, users: map[*block][]*step{}}
	f.number(steps, nil)
	for _, s := range slices.Backward(f.order) {
		if err := f.remove(s); err != nil {
			return err
		}
	}
	return nil
}

type fuser struct {
	device *Device
	order  []*step // but for repeats
	places map[*step]position
	users  map[*block][]*step // that touch it or once did, in order
}

// A position is a step's place in the order recorded. A repeat spans those of its body.
type position struct {
	first, last int
	within      *step
}

// maxLooks bounds the steps examined for one range, and so the time to record.
const maxLooks = 256

func (f *fuser) number(steps []*step, within *step) {
	for _, s := range steps {
		first := len(f.order)
		if s.kind == repeatStep {
			f.number(s.body, s)
		} else {
			f.order = append(f.order, s)
		}
		f.places[s] = position{first, len(f.order) - 1, within}
		f.noteTouches(s)
	}
}

func (f *fuser) noteTouches(s *step) {
	for _, t := range s.touches() {
		if i, known := f.search(t.block, f.places[s].first); !known {
			f.users[t.block] = slices.Insert(f.users[t.block], i, s)
		}
	}
}

func (f *fuser) search(b *block, place int) (int, bool) {
	return slices.BinarySearchFunc(f.users[b], place, func(s *step, place int) int { return cmp.Compare(f.places[s].first, place) })
}

// usersIn returns the steps from one place to another, inclusive, that may touch b.
func (f *fuser) usersIn(b *block, first, last int) []*step {
	from, _ := f.search(b, first)
	to, _ := f.search(b, last+1)
	return f.users[b][from:to]
}

// readersOf returns the steps that may need what s leaves in a range, and whether
// those are known and all come after it in its own turn of its own repeat.
func (f *fuser) readersOf(s *step, u use) (readers []*step, simple bool) {
	// scan returns the place of the step that replaces the range, or that past the last.
	scan := func(first, last int) int {
		for i, other := range f.usersIn(u.block, first, last) {
			var reads, replaces bool
			for _, t := range other.touches() {
				if t.block == u.block && t.Overlaps(u.Memory) {
					reads, replaces = reads || !t.replaces, replaces || t.replaces && t.Contains(u.Memory) || other.storesAllOf(t, u)
				}
			}
			if reads {
				readers = append(readers, other)
			}
			if simple = simple && i < maxLooks; replaces || !simple {
				return f.places[other].first
			}
		}
		return last + 1
	}
	at := f.places[s]
	simple = true
	end := scan(at.first+1, len(f.order)-1)
	later := len(readers)
	for repeat := at.within; repeat != nil && end > f.places[repeat].last; repeat = f.places[repeat].within {
		scan(f.places[repeat].first, at.first) // its next turn
	}
	return readers, simple && len(readers) == later &&
		!slices.ContainsFunc(readers, func(r *step) bool { return f.places[r].within != at.within })
}

// storesAllOf reports whether t is a destination that holds u, even one that s reads too.
func (s *step) storesAllOf(t touch, u use) bool {
	return s.kind == launchStep && s.op.launch.program.mems[t.arg].Kind == opt.Destination && t.Contains(u.Memory)
}

func (f *fuser) remove(s *step) error {
	if s.kind == idleStep || s.isGo {
		return nil
	}
	var readers []*step
	touches := s.touches()
	for i, t := range touches {
		if !t.write {
			continue
		}
		if !t.block.isTemp() || slices.ContainsFunc(touches[:i], func(earlier touch) bool { return earlier.write && earlier.use == t.use }) {
			return nil
		}
		more, simple := f.readersOf(s, t.use)
		if !simple {
			return nil
		}
		readers = append(readers, more...)
	}
	if s.kind != launchStep {
		if len(readers) == 0 {
			s.kind = idleStep
		}
		return nil
	}

	l := &s.op.launch
	producer := l.program.kernel.Producer(&l.args, f.device.Target)
	if producer == nil {
		return nil
	}
	slices.SortFunc(readers, func(a, b *step) int { return f.places[a].first - f.places[b].first })
	readers = slices.Compact(readers)
	fusions, work := make([]*plan.Fusion, len(readers)), 0.0
	for i, reader := range readers {
		if fusions[i] = f.fusionOf(s, producer, reader); fusions[i] == nil {
			return nil
		}
		work += fusions[i].Work
	}
	if work > producer.Worth() {
		return nil
	}
	launches := make([]*launch, len(readers))
	for i, reader := range readers {
		var err error
		if launches[i], err = fusedLaunch(fusions[i], &reader.op.launch, l); launches[i] == nil {
			return err
		}
	}
	for i, reader := range readers {
		reader.op.launch = *launches[i]
		f.noteTouches(reader)
	}
	s.kind = idleStep
	return nil
}

// fusionOf returns how reader could do the work of s, or nil.
func (f *fuser) fusionOf(s *step, producer *plan.Producer, reader *step) *plan.Fusion {
	if reader.kind != launchStep || reader.isGo {
		return nil
	}
	var feeds []plan.Feed
	for _, t := range s.touches() {
		// The inputs must last until then, and the outputs be as s left them.
		between := f.usersIn(t.block, f.places[s].first+1, f.places[reader].first-1)
		if len(between) > maxLooks || slices.ContainsFunc(between, func(other *step) bool { return other.writes(t.use) }) {
			return nil
		}
		for _, r := range reader.touches() {
			field := &reader.op.launch.program.mems[r.arg]
			if !t.write || r.block != t.block || !r.Overlaps(t.Memory) || field.Kind == opt.Destination {
				continue
			}
			first := int64(r.Addr - t.Addr)
			if !t.Contains(r.Memory) || first%field.Elem.Size != 0 {
				return nil
			}
			feeds = append(feeds, plan.Feed{Feed: opt.Feed{Consumer: r.arg, Producer: t.arg}, First: first / field.Elem.Size})
		}
	}
	l := &reader.op.launch
	if l.writesShared() {
		return nil
	}
	return producer.Into(l.program.kernel, &l.args, feeds)
}

func (s *step) writes(u use) bool {
	return slices.ContainsFunc(s.touches(), func(t touch) bool { return t.write && t.block == u.block && t.Overlaps(u.Memory) })
}

// writesShared reports whether the kernel writes, other than as a destination, a range
// that it is given twice. The order of those accesses matters, and fusion does not keep it.
func (l *launch) writesShared() bool {
	for i, m := range l.program.mems {
		for j := 0; j < len(l.mems) && m.Written && m.Kind != opt.Destination; j++ {
			if j != i && l.args.Mems[j].Alias == l.args.Mems[i].Alias {
				return true
			}
		}
	}
	return false
}

// fusedLaunch returns nil if the consumer would disturb the producer's inputs.
func fusedLaunch(fusion *plan.Fusion, consumer, producer *launch) (*launch, error) {
	kernel, args, err := fusion.Launch()
	if err != nil {
		return nil, compileError(consumer.program.name(), err)
	}
	p := &program{decls: consumer.program.decls, kernel: kernel, mems: slices.Concat(consumer.program.mems, producer.program.mems)}
	l := &launch{frame: consumer.frame, program: p, cells: consumer.cells, args: args, mems: slices.Concat(consumer.mems, producer.mems)}
	for i := range l.mems {
		p.mems[i].Memory, l.mems[i].apart = kernel.Mems[i], false
	}
	if l.findAliases() != nil || l.writesShared() {
		return nil, nil
	}
	for i := range consumer.mems {
		if l.mems[i].apart && !consumer.mems[i].apart {
			return nil, nil // the copy would cost what fusion saves
		}
	}
	return l, nil
}
