package cpu

import (
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

// Budgets, in instructions. Go cannot interrupt machine code, so the code pauses
// when its budget is spent, and the garbage collector waits no longer than that.
const (
	// A launch that ends within this stays on the calling goroutine.
	soloBudget  = 50_000
	sliceBudget = 200_000
)

// A stream runs one launch at a time, to its end.
type stream struct {
	host.Stream
	own worker

	kernel  *kernel
	params  []uint64
	ctx     context.Context
	row     int64 // groups along axis 0
	groups  int64
	workers int64 // zero while the launch is on one goroutine

	claimed atomic.Int64 // groups
	stopped atomic.Bool
	fault   atomic.Pointer[[ir.RecordWords]int64]
	crew    crew
	help    func(*worker)
}

func (s *stream) Dispatch(d *driver.Dispatch) error {
	s.kernel, s.params, s.ctx = d.Code.(*kernel), d.Params, d.Context
	s.row, s.groups, s.workers = int64(d.Groups[0]), int64(d.Groups[0])*int64(d.Groups[1]), 0
	s.claimed.Store(0)
	s.work(&s.own, true)
	if s.workers > 1 {
		s.crew.finish()
	}
	if s.params, s.ctx = nil, nil; !s.stopped.Load() {
		return nil
	}
	s.stopped.Store(false)
	fault := s.fault.Swap(nil)
	if fault == nil {
		return d.Context.Err()
	}
	for _, m := range d.Memories {
		if at := d.Params[ir.ParamRecord] - m.Addr; at < uint64(m.Size) {
			*(*[ir.RecordWords]int64)(unsafe.Add(m.Host, at)) = *fault
		}
		if at := d.Params[ir.ParamStop] - m.Addr; at < uint64(m.Size) {
			*(*uint32)(unsafe.Add(m.Host, at)) = uint32(d.Params[ir.ParamID])
		}
	}
	return nil
}

func (s *stream) Close() error {
	s.crew.all.Wait()
	return nil
}

// recruit is called at each of the leader's pauses, since a helper may have ended
// just as it was counted.
func (s *stream) recruit() {
	left := s.groups - s.claimed.Load()
	if s.workers == 0 {
		if s.workers = min(int64(s.kernel.device.workers()), 1+left); s.workers > 1 {
			s.crew.open()
		}
	}
	if s.help == nil {
		s.help = func(w *worker) { s.work(w, false) }
	}
	s.crew.muster(min(s.workers-1, left), s.help)
}

// claim returns the next groups to run, all in one row. Shares shrink towards
// the end, so that workers finish together.
func (s *stream) claim() (from, to int64) {
	for {
		from = s.claimed.Load()
		shares := int64(64)
		if s.workers > 0 {
			shares = 8 * s.workers
		}
		to = min(from+1+(s.groups-from)/shares, s.groups)
		if s.groups > s.row {
			to = min(to, (from/s.row+1)*s.row)
		}
		if from == to || s.claimed.CompareAndSwap(from, to) {
			return from, to
		}
	}
}

// work runs groups until there are none left or the launch stops.
func (s *stream) work(w *worker, leads bool) {
	k := s.kernel
	budget := int64(sliceBudget)
	if leads {
		budget = soloBudget
	}
	w.prepare(k, s.params, budget)
	for !s.stopped.Load() {
		from, to := s.claim()
		if from == to {
			return
		}
		for state, entry := w.start(k, from, to, s.row), k.Start; ; entry = 0 {
			state = w.stateAt(enter(&k.Code[entry], uintptr(unsafe.Pointer(state))))
			if k.bypass {
				fence()
			}
			if state.Record[ir.RecordSite] != 0 {
				record := state.Record
				s.fault.CompareAndSwap(nil, &record)
				s.stopped.Store(true)
				return
			}
			if state.Budget != 0 {
				break
			}
			if s.interrupted() {
				return
			}
			if state.Budget = sliceBudget / int64(k.Frames); leads {
				s.recruit()
			}
		}
	}
}

// interrupted is also where the runtime can preempt the goroutine.
//
//go:noinline
func (s *stream) interrupted() bool {
	if s.ctx.Err() != nil {
		s.stopped.Store(true)
	}
	return s.stopped.Load()
}

// A worker is the memory for one group at a time: its frames, then what they share.
type worker struct{ memory []byte }

func (w *worker) state(k *kernel, frame int) *simd.State {
	return (*simd.State)(unsafe.Pointer(&w.memory[int64(frame)*k.FrameBytes]))
}

func (w *worker) address() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(w.memory))) }

func (w *worker) stateAt(address uintptr) *simd.State {
	return (*simd.State)(unsafe.Pointer(&w.memory[address-w.address()]))
}

func (w *worker) prepare(k *kernel, params []uint64, budget int64) {
	frames := int64(k.Frames) * k.FrameBytes
	if size := frames + k.SharedBytes; int64(len(w.memory)) < size {
		w.memory = make([]byte, size+simd.FrameAlign)
		w.memory = w.memory[-w.address()%simd.FrameAlign:]
	}
	for i := range k.Frames {
		state := w.state(k, i)
		*state = simd.State{Next: uintptr(unsafe.Pointer(w.state(k, (i+1)%k.Frames))), Shared: w.address() + uintptr(frames),
			Thread: int64(i * k.Lanes), Budget: budget / int64(k.Frames)}
		copy(unsafe.Slice((*uint64)(unsafe.Add(unsafe.Pointer(state), simd.ParamsAt)), k.Params), params)
	}
}

// start points the frames at some groups, and returns the one to enter.
func (w *worker) start(k *kernel, from, to, row int64) *simd.State {
	var y int64
	if from >= row {
		y = from / row
	}
	for i := range k.Frames {
		state := w.state(k, i)
		state.Resume, state.From, state.To, state.Row = uintptr(unsafe.Pointer(&k.Code[k.Start])), from-y*row, to-y*row, y
	}
	return w.state(k, 0)
}
