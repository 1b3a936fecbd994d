package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Body is a kernel's arguments, with the generated code that calls the kernel.
type Body interface{ Run(*Work) }

// RowPart is the most cells in one Work.
const RowPart = 64

// Work is what one call of a Body must do: part of a row of a Thread kernel's
// grid, or one group of a Lane kernel's.
type Work struct {
	Size [3]int // of the grid

	From, To int // the range of x
	Y, Z     int
	Base     int // the index of the row's first cell
	X        int // the cell being computed, in case it panics

	// Threads holds x, y, z and Size for each x of the range, at x modulo its length.
	// Go copies a struct this large in wide moves, which stall on fields that were
	// only just stored, so these are stored well ahead.
	Threads [RowPart][6]int

	job   *job
	group [3]int

	_ [64]byte // X is written for every cell, so workers must not share its cache line
}

// A job is one launch. Its units are cells, or groups for a Lane kernel.
type job struct {
	body      Body
	size      [3]int
	groupSize [3]int // zero for a Thread kernel
	shape     [3]int // units along each axis
	units     int
	workers   int
	cancel    <-chan struct{}

	claimed   atomic.Int64 // units
	recruited atomic.Int64 // workers
	cancelled atomic.Bool
	fault     atomic.Pointer[Panic]
	helpers   sync.WaitGroup
	help      func()
}

var (
	jobs  = sync.Pool{New: func() any { return new(job) }}
	works = sync.Pool{New: func() any { return new(Work) }}
)

// Run runs body over a grid that is not empty, on all cores. It stops early when
// a thread panics or cancel is closed, but threads that have begun run to their
// end.
func Run(body Body, size, groupSize [3]int, cancel <-chan struct{}) (fault *Panic, cancelled bool) {
	j := jobs.Get().(*job)
	if j.help == nil {
		j.help = func() { j.work(); j.helpers.Done() }
	}
	j.body, j.size, j.groupSize, j.cancel = body, size, groupSize, cancel
	j.units = 1
	for axis, n := range size {
		j.shape[axis] = (n-1)/max(groupSize[axis], 1) + 1
		j.units *= j.shape[axis]
	}
	j.workers = min(runtime.GOMAXPROCS(0), j.units)
	j.work()
	j.helpers.Wait()

	fault, cancelled = j.fault.Load(), j.cancelled.Load()
	*j = job{help: j.help}
	jobs.Put(j)
	return fault, cancelled
}

// A worker claims about this much work at a time: enough to hide the claim, and
// little enough to balance the load and to notice cancellation.
const (
	batchTime = 100 * time.Microsecond
	maxBatch  = 1 << 14
)

func (j *job) work() {
	// Each worker recruits the next, so a short job wakes few.
	if j.claimed.Load() < int64(j.units) && j.recruited.Add(1) < int64(j.workers) {
		j.helpers.Add(1)
		go j.help()
	}
	w := works.Get().(*Work)
	w.Size, w.job = j.size, j
	defer works.Put(w)
	defer func() { j.report(recover(), [3]int{w.X, w.Y, w.Z}) }()

	for batch := 1; !j.stopped(); {
		from := int(j.claimed.Add(int64(batch))) - batch
		if from >= j.units {
			return
		}
		to, start := min(from+batch, j.units), time.Now()
		if j.groupSize[0] == 0 {
			w.runCells(from, to)
		} else {
			w.runGroups(from, to)
		}
		if time.Since(start) < batchTime {
			batch *= 4
		} else {
			batch /= 2
		}
		batch = max(1, min(batch, maxBatch, (j.units-to)/(2*j.workers)))
	}
}

func (j *job) stopped() bool {
	select {
	case <-j.cancel:
		j.cancelled.Store(true)
		return true
	default:
		return j.fault.Load() != nil
	}
}

func (w *Work) runCells(from, to int) {
	size, at := w.Size, coordinates(from, w.Size)
	w.From, w.Y, w.Z = at[0], at[1], at[2]
	for w.Base = from - w.From; w.Base+w.From < to; {
		w.To = min(size[0], to-w.Base, w.From+RowPart)
		for x, y, z, end := w.From, w.Y, w.Z, w.To; x < end; x++ {
			t := &w.Threads[uint(x)%RowPart]
			t[0], t[1], t[2], t[3], t[4], t[5] = x, y, z, size[0], size[1], size[2]
		}
		w.job.body.Run(w)
		if w.From = w.To; w.From < size[0] {
			continue
		}
		if w.From, w.Base, w.Y = 0, w.Base+size[0], w.Y+1; w.Y == size[1] {
			w.Y, w.Z = 0, w.Z+1
		}
	}
}

func (w *Work) runGroups(from, to int) {
	for i := from; i < to; i++ {
		w.group = coordinates(i, w.job.shape)
		w.job.body.Run(w)
	}
}

// coordinates returns the i'th point of a box, counted x first.
func coordinates(i int, box [3]int) [3]int {
	return [3]int{i % box[0], i / box[0] % box[1], i / box[0] / box[1]}
}

// report records the result of recover, in the deferred call that made it.
func (j *job) report(value any, thread [3]int) {
	if value != nil && j.fault.Load() == nil {
		j.fault.CompareAndSwap(nil, newPanic(value, thread))
	}
}
