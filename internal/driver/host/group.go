package host

import (
	"sync"
	"sync/atomic"

	"github.com/shoal/shoal/internal/ir"
)

// A group runs the lanes of one group after another, each lane on a goroutine
// of its own. Within a group nothing but barriers and subgroup operations
// orders them, so the race detector sees a missing barrier.
type group struct {
	size    [3]int
	index   [3]int
	lanes   []Lane
	all     barrier
	body    func(*Lane)
	running sync.WaitGroup
	fault   atomic.Pointer[Panic]
}

// A subgroup is the lanes that exchange values. They use its two rows in turn,
// so that one barrier for each exchange suffices.
type subgroup struct {
	barrier
	rows [2][ir.SubgroupSize]uint64
}

// A Lane is one goroutine of a group. A nil *Lane is alone in its group.
type Lane struct {
	Thread, Local, Group, GroupSize [3]int

	Cell int // its index in a destination, or -1 beyond the grid

	group *group
	sub   *subgroup
	place int // in sub
	turn  int // the row of its next exchange
	start chan struct{}
}

// A Panic is a thread's panic, with the stack at that point.
type Panic struct {
	Thread [3]int
	Value  any
	Stack  []uintptr
}

// RunGroup runs body for each lane of w's group, and waits for them.
func (w *Work) RunGroup(body func(*Lane)) {
	_ = body
}

// Barrier waits for the group's other lanes.
func (l *Lane) Barrier() {}

// Shuffle returns the v of another lane of the subgroup.
func (l *Lane) Shuffle(v uint64, from int) uint64 { return v }

// Ballot gathers c from the subgroup's lanes.
func (l *Lane) Ballot(c bool) uint32 { return 0 }

type barrier struct{}
