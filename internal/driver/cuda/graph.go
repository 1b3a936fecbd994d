//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"cmp"

	"github.com/shoal/shoal/internal/driver"
)

var (
	cuStreamBeginCapture = library.Declare("cuStreamBeginCapture_v2")
	cuStreamEndCapture   = library.Declare("cuStreamEndCapture")
	cuGraphInstantiate   = library.Declare("cuGraphInstantiateWithFlags")
	cuGraphLaunch        = library.Declare("cuGraphLaunch")
	cuGraphDestroy       = library.Declare("cuGraphDestroy")
	cuGraphExecDestroy   = library.Declare("cuGraphExecDestroy")
)

// captureRelaxed leaves other goroutines free to allocate and copy during a capture.
const captureRelaxed = 2

// A graph is a CUgraphExec.
type graph struct {
	device *device
	handle uintptr
}

// NewBatch implements driver.Batcher. It captures a stream of its own, since
// asking a stream whether it is idle spoils a capture.
func (d *device) NewBatch(commands []driver.Command) (driver.Batch, error) {
	st, err := d.newStream()
	if err != nil {
		return nil, err
	}
	s := enter(d.context)
	var g *graph
	if s.call(cuStreamBeginCapture, st.handle, captureRelaxed); s.err == nil {
		for i := 0; i < len(commands) && err == nil; i++ {
			err = commands[i].Issue(st)
		}
		// After an error the output is no graph, but the address of the error's text.
		if s.call(cuStreamEndCapture, st.handle, s.out(0)); s.err == nil {
			template := uintptr(s.outputs[0])
			if err == nil {
				g = &graph{d, s.get(cuGraphInstantiate, template, 0)}
			}
			s.status(cuGraphDestroy, template)
		}
	}
	s.status(cuStreamDestroy, st.handle)
	if err = cmp.Or(err, s.leave()); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *graph) Replay(s driver.Stream) error {
	return g.device.call(cuGraphLaunch, g.handle, s.(*stream).handle)
}

func (g *graph) Close() error { return g.device.call(cuGraphExecDestroy, g.handle) }
