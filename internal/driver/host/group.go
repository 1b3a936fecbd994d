package host

import (
	"runtime"
	"sync"

	"github.com/shoal/shoal/internal/ir"
)

// A Lane is one goroutine of a group. Nothing but barriers and subgroup
// operations orders a group's lanes, so the race detector sees a missing
// barrier. A nil *Lane is alone in its group.
type Lane struct {
	Thread, Local, Group, GroupSize [3]int

	Cell int // its index in a destination, or -1 beyond the grid

	group *barrier
	sub   *subgroup
	place int // in sub
	turn  int // the row of its next exchange
}

// A subgroup is the lanes that exchange values. They use its two rows in turn,
// so one wait for each exchange suffices.
type subgroup struct {
	barrier
	rows [2][ir.SubgroupSize]uint64
}

// RunGroup runs body for each lane of w's group, and waits for them.
func (w *Work) RunGroup(body func(*Lane)) {
	j, size := w.job, w.job.groupSize
	lanes := make([]Lane, size[0]*size[1]*size[2])
	subs := make([]subgroup, (len(lanes)-1)/ir.SubgroupSize+1)
	group := &barrier{parties: len(lanes)}
	for i := range lanes {
		l := &lanes[i]
		*l = Lane{Local: coordinates(i, size), Group: w.group, GroupSize: size,
			group: group, sub: &subs[i/ir.SubgroupSize], place: i % ir.SubgroupSize}
		l.sub.parties++
		l.locate(w.Size)
	}
	var running sync.WaitGroup
	for i := range lanes {
		l := &lanes[i]
		running.Go(func() {
			returned := false
			defer func() {
				j.report(recover(), l.Thread)
				l.group.leave(returned)
				l.sub.leave(returned)
			}()
			body(l)
			returned = true
		})
	}
	running.Wait()
}

func (l *Lane) locate(grid [3]int) {
	inside := true
	for axis := 2; axis >= 0; axis-- {
		l.Thread[axis] = l.Group[axis]*l.GroupSize[axis] + l.Local[axis]
		l.Cell = l.Cell*grid[axis] + l.Thread[axis]
		inside = inside && l.Thread[axis] < grid[axis]
	}
	if !inside {
		l.Cell = -1
	}
}

// Barrier waits for the group's other lanes.
func (l *Lane) Barrier() {
	if l != nil {
		l.group.wait()
	}
}

// Shuffle returns the v of another lane of the subgroup.
func (l *Lane) Shuffle(v uint64, from int) uint64 {
	if l == nil {
		return v
	}
	return l.exchange(v)[from&(ir.SubgroupSize-1)]
}

// Ballot gathers c from the subgroup's lanes.
func (l *Lane) Ballot(c bool) uint32 {
	var bit uint64
	if c {
		bit = 1
	}
	if l == nil {
		return uint32(bit)
	}
	var mask uint32
	for place, bit := range l.exchange(bit) {
		mask |= uint32(bit) << place
	}
	return mask
}

func (l *Lane) exchange(v uint64) *[ir.SubgroupSize]uint64 {
	row := &l.sub.rows[l.turn]
	l.turn ^= 1
	row[l.place] = v
	l.sub.wait()
	return row
}

// A barrier holds lanes until all have come. Lanes wake by a channel and not a
// sync.Cond: taking the lock again would order a late riser after an early
// one's next accesses, and hide their race.
type barrier struct {
	mu      sync.Mutex
	parties int
	waiting int
	broken  bool
	round   *round
}

type round struct {
	over   chan struct{}
	broken bool
}

// wait ends the calling goroutine if a lane has faulted.
func (b *barrier) wait() {
	b.mu.Lock()
	if b.round == nil {
		b.round = &round{over: make(chan struct{})}
	}
	r := b.round
	b.waiting++
	b.release()
	b.mu.Unlock()
	if <-r.over; r.broken {
		runtime.Goexit()
	}
}

// leave removes a lane that has ended. Unless it returned, the others end too.
func (b *barrier) leave(returned bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.parties--
	b.broken = b.broken || !returned
	b.release()
}

func (b *barrier) release() {
	if b.round != nil && (b.broken || b.waiting == b.parties) {
		b.round.broken = b.broken
		close(b.round.over)
		b.round, b.waiting = nil, 0
	}
}
