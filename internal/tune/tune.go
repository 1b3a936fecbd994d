// Package tune picks the variant that runs each launch. Every variant gives the
// same bits, so it times them on a program's real launches, and keeps the winners on disk.
package tune

import (
	"crypto/sha256"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/shoal/shoal/internal/plan"
)

// Options configure a Tuner.
type Options struct {
	CacheDir string       // where winners are kept; nowhere if it is empty
	NoTuning bool         // always take the cost model's choice
	Logger   *slog.Logger // or nil

	// The rest are for tests and benchmarks.

	// Force returns the index of the candidate to run, or -1 to choose as usual.
	// With it, even a small launch has all the candidates of a large one.
	Force func(candidates int) int
	// Loaded is called with each variant that is compiled.
	Loaded func(*plan.Variant)
	// Selected is called with each choice, and whether its tuning is over.
	Selected func(v *plan.Variant, settled bool)
}

// A Tuner serves one device, whose loaded code has type Code. It is safe for concurrent use.
type Tuner[Code any] struct {
	// Unload, if it is set before the first launch, is given the code of each
	// kernel that has been forgotten.
	Unload func(Code)

	target plan.Target
	load   func(*plan.Variant) (Code, error)
	opts   Options
	cache  cache

	background sync.WaitGroup
	slots      chan struct{} // bounds the compiles in the background
	closed     chan struct{}

	mu      sync.Mutex
	kernels map[uint64]*kernel[Code] // by ID
}

type kernel[Code any] struct {
	name     string
	planner  *plan.Planner
	launches map[string]*launch[Code]   // by signature
	variants map[string]*compiled[Code] // by Candidate.Key
	contests map[[sha256.Size]byte]*contest

	collected runtime.Cleanup
}

// maxLaunches bounds the signatures remembered for a kernel.
const maxLaunches = 1024

// A launch is what launches of one signature share.
type launch[Code any] struct {
	*plan.Plan
	kernel  *kernel[Code]
	contest *contest
	placed  []*placement[Code] // by candidate
}

type placement[Code any] struct {
	*compiled[Code]
	params []uint64 // that follow the arguments
	groups [2]uint32
}

type compiled[Code any] struct {
	once    sync.Once
	compile func()
	started bool
	done    chan struct{}
	variant *plan.Variant
	code    Code
	err     error
}

// build compiles once; other callers wait.
func (c *compiled[Code]) build() { c.once.Do(c.compile) }

func (c *compiled[Code]) ready() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// New returns a Tuner that turns variants into code with load, on any goroutine.
func New[Code any](target plan.Target, load func(*plan.Variant) (Code, error), opts Options) *Tuner[Code] {
	return &Tuner[Code]{target: target, load: load, opts: opts, cache: cache(opts.CacheDir),
		slots: make(chan struct{}, max(1, min(4, runtime.GOMAXPROCS(0)/2))), closed: make(chan struct{}),
		kernels: map[uint64]*kernel[Code]{}}
}

// A Choice is how to run one launch.
type Choice[Code any] struct {
	Code    Code
	Variant *plan.Variant
	Groups  [2]uint32 // the hardware's grid
	Params  []uint64
	Work    float64 // instructions in all, roughly
	Settled bool    // later launches like it will have the same code

	// Report is usually nil. Otherwise call it once, with the kernel's time on the
	// device, or with 0 if it did not run to its end.
	Report func(time.Duration)
}

// Select chooses a variant, compiling it if need be. It builds the parameters in
// params' array, keeps nothing of args, and does not allocate for a signature that it knows.
// The code lasts for as long as k is reachable.
func (t *Tuner[Code]) Select(k *plan.Kernel, args *plan.Args, params []uint64) (Choice[Code], error) {
	defer runtime.KeepAlive(k)
	t.mu.Lock()
	l, err := t.launchOf(k, args)
	if err != nil {
		t.mu.Unlock()
		return Choice[Code]{}, err
	}
	i, report := t.pick(l)
	params = args.AppendParams(params[:0])
	p, settled := l.placed[i], l.contest.over()
	if p == nil {
		if p, err = t.place(l, i, params); err != nil && i < len(l.Candidates)-1 && t.opts.Force == nil {
			// The last candidate asks least of the device.
			l.contest.winner, report = len(l.Candidates)-1, nil
			p, err = t.place(l, l.contest.winner, params)
		}
	}
	t.mu.Unlock()
	if err != nil {
		return Choice[Code]{}, err
	}
	if t.opts.Selected != nil {
		t.opts.Selected(p.variant, settled)
	}
	return Choice[Code]{p.code, p.variant, p.groups, append(params, p.params...), l.Work, settled && report == nil, report}, nil
}

func (t *Tuner[Code]) launchOf(k *plan.Kernel, args *plan.Args) (*launch[Code], error) {
	known := t.kernels[k.ID]
	if known == nil {
		known = t.meet(k)
	}
	var buf [256]byte
	signature := k.AppendSignature(buf[:0], args)
	if l := known.launches[string(signature)]; l != nil {
		return l, nil
	}
	p, err := known.planner.Plan(args)
	if err != nil {
		return nil, err
	}
	if len(known.launches) == maxLaunches {
		clear(known.launches)
	}
	isNew := known.contests[p.Class] == nil
	l := &launch[Code]{Plan: p, kernel: known, contest: t.contestOf(known, p), placed: make([]*placement[Code], len(p.Candidates))}
	known.launches[string(signature)] = l
	if isNew && l.contest.entries != nil && l.contest.over() {
		t.logWinner(l, "from", t.opts.CacheDir)
	}
	return l, nil
}

func (t *Tuner[Code]) compiledOf(l *launch[Code], i int) *compiled[Code] {
	c, variants, name := l.Candidates[i], l.kernel.variants, l.kernel.name
	if variants[c.Key] == nil {
		v := &compiled[Code]{done: make(chan struct{})}
		v.compile = func() {
			defer close(v.done)
			defer t.observe(name, c, v)()
			if v.variant, v.err = c.Compile(); v.err != nil {
				return
			}
			if t.opts.Loaded != nil {
				t.opts.Loaded(v.variant)
			}
			v.code, v.err = t.load(v.variant)
		}
		variants[c.Key] = v
	}
	return variants[c.Key]
}

// place readies a launch's candidate. It lets go of the lock while it compiles.
func (t *Tuner[Code]) place(l *launch[Code], i int, params []uint64) (*placement[Code], error) {
	v := t.compiledOf(l, i)
	func() {
		t.mu.Unlock()
		defer t.mu.Lock()
		v.build()
	}()
	if v.err != nil {
		delete(l.kernel.variants, l.Candidates[i].Key) // memory may have been short, so a later launch tries again
		return nil, v.err
	}
	all, groups := l.Candidates[i].Place(v.variant, append([]uint64(nil), params...))
	l.placed[i] = &placement[Code]{v, all[len(params):], groups}
	return l.placed[i], nil
}

// compileLater starts a compile in the background, unless it has been started.
func (t *Tuner[Code]) compileLater(v *compiled[Code]) {
	if v.started {
		return
	}
	v.started = true
	t.inBackground(func() {
		select {
		case t.slots <- struct{}{}:
			v.build()
			<-t.slots
		case <-t.closed:
		}
	})
}

// inBackground needs the lock.
func (t *Tuner[Code]) inBackground(work func()) {
	select {
	case <-t.closed:
	default:
		t.background.Go(work)
	}
}

// Close waits for the work in the background, and starts no more. Call it once.
func (t *Tuner[Code]) Close() {
	t.mu.Lock()
	close(t.closed)
	for _, known := range t.kernels {
		known.collected.Stop()
	}
	t.mu.Unlock()
	t.background.Wait()
}
