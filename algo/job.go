package algo

import (
	"context"
	"fmt"
	"io"
	"reflect"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// A Runner is a [shoal.Device] or a [shoal.Queue]: a launcher whose work can be
// waited for.
type Runner interface {
	shoal.Launcher
	Run(ctx context.Context, grid shoal.Dim, c shoal.Call) error
}

// lanes is the size of the groups that work together, which every GPU allows.
const lanes = 256

// A job issues the steps of one algorithm, which are written once for its waiting
// form and its queued one. After a failure it issues no more.
//
// The last step depends on all the others through the memory that they write. That
// passes failures on, without the trip through the host that an event in after takes.
type job struct {
	launcher shoal.Launcher
	info     shoal.Info
	scratch  []io.Closer
	err      error

	// Of a waiting job.
	runner Runner
	ctx    context.Context

	// Of a queued job.
	after []*shoal.Event // for the first step, behind which the others queue
	last  *shoal.Event
}

func infoOf(l shoal.Launcher) shoal.Info {
	info := l.Device().Info()
	if knobs.SharedBytes > 0 {
		info.HostMemory, info.MaxGroupSize, info.SharedBytes = false, lanes, knobs.SharedBytes
	}
	return info
}

// wait runs some steps, each to its end. So cancelling stops them as it does Run,
// and an error reaches nobody but the caller.
func wait(ctx context.Context, r Runner, steps func(*job)) error {
	j := &job{launcher: r, info: infoOf(r), runner: r, ctx: ctx, err: ctx.Err()}
	defer j.release()
	steps(j)
	return j.err
}

// answer runs steps that produce one value.
func answer[T any](ctx context.Context, r Runner, steps func(j *job, dst []T)) (T, error) {
	dst := make([]T, 1)
	if err := wait(ctx, r, func(j *job) { steps(j, dst) }); err != nil {
		var zero T
		return zero, err
	}
	return dst[0], nil
}

// queue launches some steps, and returns the event of them all.
func queue(l shoal.Launcher, after []*shoal.Event, steps func(*job)) *shoal.Event {
	j := &job{launcher: l, info: infoOf(l), after: after}
	defer j.release()
	if steps(j); j.err != nil && (j.last == nil || j.last.Err() == nil) {
		return shoal.LaunchError(l, j.err)
	}
	return j.last
}

func (j *job) release() {
	for _, b := range j.scratch {
		b.Close()
	}
}

// require fails the job with a kind of error unless ok, and reports whether it goes on.
func (j *job) require(ok bool, kind error, message func() string) bool {
	if !ok && j.err == nil {
		j.err = fmt.Errorf("algo: %s: %w", message(), kind)
	}
	return j.err == nil
}

// requireLen fails the job unless an argument has the length that it must.
func (j *job) requireLen(name string, n, want int) bool {
	return j.require(n == want, shoal.ErrRange, func() string { return fmt.Sprintf("%s has %d elements, and must have %d", name, n, want) })
}

// together reports whether to use kernels whose lanes share a tile, given the
// shared memory that they need. The others give a tile to each core of a CPU, and
// also serve on a GPU for elements too large to share.
func (j *job) together(sharedBytes int) bool {
	const exchangeBytes = 4 * lanes // where shuffles go through shared memory
	return !j.info.HostMemory && j.info.MaxGroupSize >= lanes && sharedBytes+exchangeBytes <= j.info.SharedBytes
}

// launch runs a kernel over a grid.
func (j *job) launch(grid shoal.Dim, c shoal.Call) {
	switch {
	case j.err != nil:
	case j.runner != nil:
		j.err = j.runner.Run(j.ctx, grid, c)
	default:
		j.queued(j.launcher.Launch(grid, c, j.after...))
	}
}

// groups runs so many groups of a Lane kernel.
func (j *job) groups(n, size int, c shoal.Call) { j.launch(shoal.Dim{X: n * size, Y: 1, Z: 1}, c) }

// queued notes the newest step. If another goroutine's Wait has already taken the
// error of the one before, the newest does not inherit it, so that one is kept.
func (j *job) queued(e *shoal.Event) {
	if j.after = nil; j.last != nil {
		j.err = j.last.Err()
	}
	if j.err == nil {
		j.last = e
	}
}

// withoutCancel issues steps that must not stop part of the way through.
func (j *job) withoutCancel(steps func()) {
	if ctx := j.ctx; ctx != nil {
		j.ctx = context.WithoutCancel(ctx)
		defer func() { j.ctx = ctx }()
	}
	steps()
}

// scratch returns n zeroed elements that last as long as the job, or nil if it has failed.
func scratch[T any](j *job, n int) *shoal.Buffer[T] {
	if j.err != nil {
		return nil
	}
	b, err := shoal.Scratch[T](j.launcher, n)
	if j.err = err; err == nil {
		j.scratch = append(j.scratch, b)
	}
	return b
}

// transfer copies src to dst.
func transfer[T any, D, S shoal.Mem[T]](j *job, dst D, src S) {
	switch {
	case j.err != nil:
	case j.runner != nil:
		j.err = shoal.LaunchCopy[T](j.launcher, dst, src).Wait(context.WithoutCancel(j.ctx))
	default:
		j.queued(shoal.LaunchCopy[T](j.launcher, dst, src, j.after...))
	}
}

// travels reports whether m is a plain slice that each launch would transfer.
func travels[T any, M shoal.Mem[T]](j *job, m M) bool {
	_, isBuffer := any(m).(*shoal.Buffer[T])
	return !isBuffer && !j.info.HostMemory
}

// resident returns m if it is a buffer, and otherwise a copy of it on the device.
func resident[T any, M shoal.Mem[T]](j *job, m M) *shoal.Buffer[T] {
	if b, ok := any(m).(*shoal.Buffer[T]); ok {
		return b
	}
	b := scratch[T](j, lenOf[T](m))
	transfer[T](j, b, m)
	return b
}

// putBack undoes resident, for a buffer that has been written.
func putBack[T any, M shoal.Mem[T]](j *job, m M, b *shoal.Buffer[T]) {
	if any(m) != any(b) {
		transfer[T](j, m, b)
	}
}

func lenOf[T any, M shoal.Mem[T]](m M) int {
	switch m := any(m).(type) {
	case *shoal.Buffer[T]:
		return m.Len()
	case []T:
		return len(m)
	}
	return reflect.ValueOf(m).Len()
}

// part returns the elements of m from lo up to hi.
func part[T any, M shoal.Mem[T]](j *job, m M, lo, hi int) M {
	if j.err != nil || hi-lo == lenOf[T](m) {
		return m
	}
	if b, ok := any(m).(*shoal.Buffer[T]); ok {
		b, j.err = b.Slice(lo, hi)
		return any(b).(M)
	}
	return reflect.ValueOf(m).Slice(lo, hi).Interface().(M)
}
