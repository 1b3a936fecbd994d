package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine spins before it sleeps or ends. Waking a thread
// takes about as long, which is much of a short launch.
const patience = 100 * time.Microsecond

// A crew is the goroutines that help with a stream's launches. They stay a moment
// after each, for the next, and a launch never waits for one that has yet to join it.
type crew struct {
	state   atomic.Int64 // flags, and the helpers at work
	present atomic.Int64
	done    chan struct{} // tells a leader that is asleep that the last has left
	all     sync.WaitGroup
}

const (
	hiring = 1 << (32 + iota)
	asleep
)

// open lets helpers join a launch.
func (c *crew) open() { c.state.Store(hiring) }

// muster starts helpers until there are n. Each calls work, once at most for each launch.
func (c *crew) muster(n int64, work func(*worker)) {
	if c.present.Load() >= n {
		return
	}
	if c.done == nil {
		c.done = make(chan struct{}, 1)
	}
	for c.present.Load() < n {
		c.present.Add(1)
		c.all.Go(func() { c.help(work) })
	}
	// The scheduler holds the newest goroutine back from other threads for a while.
	c.all.Go(func() {})
}

var idleWorkers = sync.Pool{New: func() any { return new(worker) }}

func (c *crew) help(work func(*worker)) {
	defer c.present.Add(-1)
	w := idleWorkers.Get().(*worker)
	defer idleWorkers.Put(w)
	for spinUntil(c.join) {
		work(w)
		c.state.And(^hiring) // there is nothing left to claim
		if c.state.Add(-1) == asleep {
			c.done <- struct{}{}
			runtime.Gosched()
		}
	}
}

func (c *crew) join() bool {
	state := c.state.Load()
	return state&hiring != 0 && c.state.CompareAndSwap(state, state+1)
}

// finish waits for the helpers that have joined.
func (c *crew) finish() {
	c.state.And(^hiring)
	if !spinUntil(func() bool { return c.state.Load() == 0 }) && c.state.Or(asleep) != 0 {
		<-c.done
	}
}

func spinUntil(happened func() bool) bool {
	for start := time.Now(); !happened(); {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}
