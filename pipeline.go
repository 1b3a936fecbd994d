package shoal

import (
	"context"

	"github.com/shoal/shoal/internal/core"
)

// Record is [Queue.Record] on the default queue.
func (d *Device) Record(record func(*Recorder)) (*Pipeline, error) {
	return newPipeline(d.core.Default, record)
}

// Record makes a pipeline, to run on this queue, of what record gives its
// Recorder. It compiles the kernels and runs nothing. Its error is the first that
// a recorded operation would meet before it began.
func (q *Queue) Record(record func(*Recorder)) (*Pipeline, error) { return newPipeline(q.core, record) }

func newPipeline(q *core.Queue, record func(*Recorder)) (*Pipeline, error) {
	p, err := q.Record(func(r *core.Recorder) { record(&Recorder{r}) })
	if err != nil {
		return nil, err
	}
	return &Pipeline{p}, nil
}

// A Recorder is a [Launcher] that notes what it is given, for the length of a call
// of Record. Its events are done at once: they serve only as the after of later steps.
type Recorder struct{ core *core.Recorder }

// Device returns the device that the pipeline will run on.
func (r *Recorder) Device() *Device { return r.core.Device().Owner.(*Device) }

// Launch records a kernel. The call's scalars are frozen and its buffers retained.
// Its plain slices and variables are transferred on each run.
func (r *Recorder) Launch(grid Dim, c Call, after ...*Event) *Event {
	return (*Event)(r.core.Launch(grid.array(), core.Call(c), coreEvents(after)))
}

// Repeat calls body once, and has the pipeline run what it records n times.
func (r *Recorder) Repeat(n int, body func()) { r.core.Repeat(n, body) }

// Temp returns n elements that are zeroed whenever a run reaches this point. Only
// r's own steps may use them, so fusion may see to it that they never exist. It
// needs no closing. If it cannot be made, it is nil and Record says why.
func Temp[T any](r *Recorder, n int) *Buffer[T] {
	temp, _ := Scratch[T](r, n)
	return temp
}

// A Pipeline is recorded work that runs as one operation of its queue. Its
// results, faults included, are those of separate launches.
type Pipeline struct{ core *core.Pipeline }

// Run runs the pipeline and waits for it, as [Queue.Run] does a kernel. It returns
// the error of the first step that failed.
func (p *Pipeline) Run(ctx context.Context) error { return p.core.Run(ctx) }

// Launch queues a run and returns, as [Queue.Launch] does a kernel.
func (p *Pipeline) Launch(after ...*Event) *Event { return (*Event)(p.core.Launch(coreEvents(after))) }

// Close lets go of the pipeline's buffers, once the runs already issued are done.
// It is harmless twice.
func (p *Pipeline) Close() error { return p.core.Close() }
