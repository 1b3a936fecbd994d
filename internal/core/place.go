package core

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// place gives a pipeline's temporaries and plain slices their memory on the device,
// and points the steps at it.
func (p *Pipeline) place() error {
	temps, err := p.placeTemps()
	if err == nil && !p.queue.device.Unified {
		err = p.placeShadows()
	}
	if err != nil {
		return err
	}
	locate := func(u use) driver.Memory {
		switch {
		case u.block == nil:
			return p.shadows.locate(u.Memory)
		case u.block.isTemp():
			return temps[u.block].Slice(int64(u.Addr-unplaced), u.Size)
		}
		return u.Memory
	}
	eachStep(p.steps, func(s *step) {
		switch s.kind {
		case copyStep:
			s.command = driver.Command{Dst: locate(s.dst), Src: locate(s.src)}
		case fillStep:
			s.command = driver.Command{Dst: locate(s.dst), Pattern: s.pattern}
		case launchStep:
			l := &s.op.launch
			for i := range l.mems {
				if a := &l.mems[i]; a.block != nil { // an empty plain slice must not become nil
					a.at = driver.Memory{}
				}
			}
			for _, t := range s.touches() {
				at := locate(t.use)
				l.mems[t.arg].at, l.args.Mems[t.arg].Addr = at, at.Addr
			}
		}
	})
	return nil
}

// allocate returns zeroed memory that lasts as long as the pipeline.
func (p *Pipeline) allocate(size int64, hidden bool) (driver.Memory, error) {
	b, err := p.queue.device.Make(int(size), Elem{reflect.TypeFor[byte]()}, BufferOptions{hidden: hidden})
	if err != nil {
		return driver.Memory{}, err
	}
	p.handles = append(p.handles, b)
	p.uses = append(p.uses, use{b.hold.block, b.memory, true})
	return b.memory, nil
}

// placeTemps lets temporaries share memory if one's last step is before the other's first.
func (p *Pipeline) placeTemps() (map[*block]driver.Memory, error) {
	type life struct {
		block       *block
		first, last int
	}
	var lives []*life
	byBlock := map[*block]*life{}
	for i := range p.steps {
		eachStep(p.steps[i:i+1], func(s *step) {
			for _, t := range s.touches() {
				if !t.block.isTemp() {
					continue
				}
				if byBlock[t.block] == nil {
					byBlock[t.block] = &life{block: t.block, first: i}
					lives = append(lives, byBlock[t.block])
				}
				byBlock[t.block].last = i
			}
		})
	}
	ending := slices.SortedFunc(slices.Values(lives), func(a, b *life) int { return a.last - b.last })
	places, free := map[*block]driver.Memory{}, map[int64][]driver.Memory{}
	for _, l := range lives {
		for ; ending[0].last < l.first; ending = ending[1:] {
			m := places[ending[0].block]
			free[m.Size] = append(free[m.Size], m)
		}
		size := l.block.memory.Size
		if n := len(free[size]); n > 0 {
			places[l.block], free[size] = free[size][n-1], free[size][:n-1]
			continue
		}
		m, err := p.allocate(size, false)
		if err != nil {
			return nil, err
		}
		places[l.block] = m
	}
	return places, nil
}

// shadows are the device's copies of the plain slices and variables of a pipeline.
// The small ones lie together, as they do in the engine's arena, so that one command
// moves them all each way.
type shadows struct {
	regions []shadow // in order of address
	results []result
	small   driver.Memory
	in, out []*step // whose host end is an offset in the arena, until it is bound
}

// A shadow stands for a run of host memory in which all ranges overlap.
type shadow struct {
	home, at driver.Memory
	offset   int64 // in the arena; negative if it is too large
	needed   bool  // its first step does not replace it
}

// A result is host memory that a step writes.
type result struct {
	step  *step
	home  driver.Memory
	views []sliceField
}

func (ss *shadows) find(m driver.Memory) *shadow {
	i, exact := slices.BinarySearchFunc(ss.regions, m.Addr, func(s shadow, addr uint64) int { return cmp.Compare(s.home.Addr, addr) })
	if !exact {
		i--
	}
	return &ss.regions[i]
}

func (ss *shadows) locate(m driver.Memory) driver.Memory {
	if ss.regions == nil {
		return m // the device uses it in place
	}
	s := ss.find(m)
	return s.at.Slice(int64(m.Addr-s.home.Addr), m.Size)
}

func (p *Pipeline) placeShadows() (err error) {
	ss := &p.shadows
	var touches []touch
	var ranges []driver.Memory
	eachStep(p.steps, func(s *step) {
		for _, t := range s.touches() {
			if t.block != nil {
				continue
			}
			touches, ranges = append(touches, t), append(ranges, t.Memory)
			if t.write && s.kind == launchStep {
				ss.results = append(ss.results, result{s, t.Memory, s.op.launch.writtenViews(s.op.launch.args.Mems[t.arg].Alias)})
			} else if t.write {
				ss.results = append(ss.results, result{s, t.Memory, nil})
			}
		}
	})
	for _, m := range driver.Joined(ranges) {
		ss.regions = append(ss.regions, shadow{home: m})
	}
	// A region starts on a vector's boundary, unless that would misalign a part of it.
	skews := map[*shadow]int64{}
	for _, t := range slices.Backward(touches) {
		s := ss.find(t.Memory)
		if s.needed = !t.replaces || t.Memory != s.home; t.Addr != s.home.Addr {
			skews[s] = int64(s.home.Addr % 8)
		}
	}

	var used, neededBytes int64
	for _, needed := range [...]bool{true, false} {
		neededBytes = used
		for i := range ss.regions {
			s := &ss.regions[i]
			switch size := skews[s] + s.home.Size; {
			case s.needed != needed:
			case size <= arenaBytes-used:
				s.offset, used = used+skews[s], used+(size+arenaAlign-1)&^(arenaAlign-1)
			default:
				if s.at, err = p.allocate(size, true); err != nil {
					return err
				}
				s.at, s.offset = s.at.Slice(skews[s], s.home.Size), -1
			}
		}
	}
	if used == 0 {
		return nil
	}
	if ss.small, err = p.allocate(used, true); err != nil {
		return err
	}
	for i := range ss.regions {
		if s := &ss.regions[i]; s.offset >= 0 {
			s.at = ss.small.Slice(s.offset, s.home.Size)
		}
	}
	firstWritten := used
	for _, r := range ss.results {
		if s := ss.find(r.home); s.offset >= 0 {
			firstWritten = min(firstWritten, s.offset&^(arenaAlign-1))
		}
	}
	if neededBytes > 0 {
		ss.in = []*step{{kind: copyStep, weight: leastWeight, command: driver.Command{Dst: ss.small.Slice(0, neededBytes)}}}
	}
	if firstWritten < used {
		ss.out = []*step{{kind: copyStep, weight: leastWeight, command: driver.Command{Src: ss.small.Slice(firstWritten, used-firstWritten)}}}
	}
	return nil
}

// carryIn fills the large shadows that are needed, and the arena for the small ones.
func (ss *shadows) carryIn(e *engine, o *op) error {
	if ss.small.Size > 0 {
		if err := e.need(&e.arena, arenaBytes, driver.Mapped); err != nil {
			return err
		}
		inArena := func(m driver.Memory) driver.Memory { return e.arena.Slice(int64(m.Addr-ss.small.Addr), m.Size) }
		for _, s := range ss.in {
			s.command.Src = inArena(s.command.Dst)
		}
		for _, s := range ss.out {
			s.command.Dst = inArena(s.command.Src)
		}
	}
	for _, s := range ss.regions {
		if s.needed && s.offset >= 0 {
			copyOnHost(e.arena.Slice(s.offset, s.home.Size), s.home)
		} else if s.needed {
			if err := e.device.transfer(o.ctx, upload, s.at, s.home); err != nil {
				return err
			}
		}
	}
	return nil
}

// carryOut brings home what the steps wrote in a run, but for those that only failed.
func (ss *shadows) carryOut(e *engine, o *op, run uint64) error {
	argumentFor := func(home driver.Memory) *argument {
		s, a := ss.find(home), &argument{home: home, at: ss.locate(home)}
		if s.offset >= 0 {
			a.slot = e.arena.Slice(s.offset+int64(home.Addr-s.home.Addr), home.Size)
			a.at = a.slot
		}
		return a
	}
	var whole []driver.Memory
	for _, r := range ss.results {
		switch {
		case r.step.succeeded != run:
		case r.views == nil:
			whole = append(whole, r.home)
		default:
			r.step.op.ctx = o.ctx
			if err := e.bringViewsHome(r.step.op, argumentFor(r.home), r.views); err != nil {
				return err
			}
		}
	}
	for _, home := range driver.Joined(whole) {
		if err := e.bringHome(o, argumentFor(home)); err != nil {
			return err
		}
	}
	return nil
}
