package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/wgsl"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

// A kernel has a pipeline for each way in which its memories have shared bindings.
type kernel struct {
	*wgsl.Kernel
	name      string
	pipelines map[string]pipeline
}

// Load compiles a variant for the usual launch, whose arguments are in buffers of their own.
func (d *device) Load(v *plan.Variant) (driver.Code, error) {
	options := wgsl.Options{GroupSize: v.GroupSize, Exact: d.exact, Float64: d.float64, PartialStores: d.partialStores}
	k := &kernel{Kernel: wgsl.New(v.Func, options), name: v.Func.Name, pipelines: map[string]pipeline{}}
	if shared := k.SharedBytes(); shared > int64(d.sharedBytes) {
		return nil, fmt.Errorf("%w: %s needs %d bytes of shared memory, and the adapter has %d", driver.ErrUnsupported, k.name, shared, d.sharedBytes)
	}
	l := new(layout)
	l.arrange(k.Memories, d.limits.buffers, func(i int) (m driver.Memory) {
		if use := k.Memories[i]; isArgument(use) || use.Param == ir.ParamLog {
			m = driver.Memory{Addr: firstAddress + uint64(use.Param)*addressSpan, Size: 1}
		}
		return m
	})
	_, err := d.pipelineFor(k, l)
	if errors.Is(err, wgsl.ErrFloat64) {
		err = driver.NeedsFloat64(v)
	}
	return k, err
}

func (d *device) Unload(c driver.Code) error {
	return d.do(func() error {
		if k, ok := c.(*foreignKernel); ok {
			d.gpu.releasePipeline(k.pipeline)
			return nil
		}
		for _, p := range c.(*kernel).pipelines {
			d.gpu.releasePipeline(p)
		}
		return nil
	})
}

func isArgument(m wgsl.Memory) bool { return m.Space == ir.SpaceGlobal && m.Param >= ir.ParamArgs }

func (d *device) pipelineFor(k *kernel, l *layout) (pipeline, error) {
	key := make([]byte, 0, maxBindings)
	for _, p := range l.places {
		key = append(key, byte(p.binding))
	}
	if p := k.pipelines[string(key)]; p != nil {
		return p, nil
	}
	bindings := make([]int, len(key))
	for i, binding := range key {
		bindings[i] = int(binding)
	}
	source, writable, err := k.Emit(bindings)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", driver.ErrUnsupported, k.name, err)
	}
	p, err := d.gpu.newPipeline(ownShader(source, writable))
	if err != nil {
		return nil, fmt.Errorf("%w: the adapter cannot compile %s: %w", driver.ErrUnsupported, k.name, err)
	}
	k.pipelines[string(key)] = p
	return p, nil
}

// A layout says where a launch's memories are in its bindings.
type layout struct {
	bindings [][]*piece // one piece of a buffer is bound where it is, and all else is copied to scratch
	places   []place
	pieces   []piece
	bound    []span // the buffer of each binding
}

type place struct {
	*piece
	addr uint64
}

// A piece is host memory, or all that a launch uses of one buffer: WebGPU
// cannot bind a buffer twice if either binding is written.
type piece struct {
	driver.Memory
	written bool
	keep    bool // what is written matters afterwards
	binding int
	at      int64 // where it is in its binding
}

func (p *piece) onDevice() bool { return p.Addr >= firstAddress }

// holds reports whether m belongs in p. A variant's edges have memories of their own,
// and a second copy of host memory would overwrite the first as they went back.
func (p *piece) holds(m driver.Memory) bool {
	if p.onDevice() {
		return p.Addr/addressSpan == m.Addr/addressSpan
	}
	return p.Memory == m && m.Size > 0
}

// maxBindings is the most that any launch uses, so that each has a byte for its number.
const maxBindings = 64

// arrange gives each argument's piece a binding, while there are enough. Constants
// share one, and so does what tells of faults. It reuses l's arrays.
func (l *layout) arrange(uses []wgsl.Memory, limit int, memory func(use int) driver.Memory) {
	l.bindings, l.places, l.pieces = l.bindings[:0], l.places[:0], slices.Grow(l.pieces[:0], len(uses))
	var small [2]int // one more than the binding of the constants; of the rest
	for i, use := range uses {
		m := memory(i)
		same := slices.IndexFunc(l.places, func(p place) bool { return p.holds(m) })
		if same >= 0 {
			p := l.places[same].piece
			end := max(p.Addr+uint64(p.Size), m.Addr+uint64(m.Size))
			p.Addr, p.written = min(p.Addr, m.Addr), p.written || use.Written
			p.Size = int64(end - p.Addr)
			l.places = append(l.places, place{p, m.Addr})
			continue
		}
		l.pieces = append(l.pieces, piece{Memory: m, written: use.Written, keep: use.Space == ir.SpaceGlobal})
		p := &l.pieces[len(l.pieces)-1]
		l.places = append(l.places, place{p, m.Addr})
		shares := &small[0]
		if use.Written || use.Space == ir.SpaceGlobal {
			shares = &small[1]
		}
		switch {
		case isArgument(use) || p.onDevice():
			l.addBinding(p)
		case *shares == 0:
			l.addBinding(p)
			*shares = len(l.bindings)
		default:
			l.bindings[*shares-1] = append(l.bindings[*shares-1], p)
		}
	}
	if limit = min(limit, maxBindings); len(l.bindings) > limit {
		// Those that cost least to copy share the last.
		slices.SortStableFunc(l.bindings, func(a, b []*piece) int { return cmp.Compare(copyCost(b), copyCost(a)) })
		l.bindings = append(l.bindings[:limit-1], slices.Concat(l.bindings[limit-1:]...))
	}
	for i, pieces := range l.bindings {
		for _, p := range pieces {
			p.binding = i
		}
	}
}

func (l *layout) addBinding(p *piece) {
	n := len(l.bindings)
	l.bindings = slices.Grow(l.bindings, 1)[:n+1]
	l.bindings[n] = append(l.bindings[n][:0], p)
}

func inPlace(binding []*piece) bool { return len(binding) == 1 && binding[0].onDevice() }

func copyCost(binding []*piece) int {
	if inPlace(binding) {
		return sizeClass(binding[0].Size)
	}
	return 0 // it is copied anyway
}

// memoryOf returns the range that a kernel may touch of one of its memories.
func memoryOf(m wgsl.Memory, launch *driver.Dispatch) (longest driver.Memory) {
	if m.Space == ir.SpaceConst {
		return driver.Memory{Host: unsafe.Pointer(unsafe.SliceData(m.Data)), Size: int64(len(m.Data))}
	}
	for _, given := range launch.Memories {
		if off := launch.Params[m.Param] - given.Addr; off < uint64(given.Size) && given.Size-int64(off) > longest.Size {
			longest = given.Slice(int64(off), given.Size-int64(off))
		}
	}
	if m.Param == ir.ParamRecord {
		longest.Size = min(longest.Size, plan.RecordBytes) // the rest is other launches'
	}
	return longest
}

func (s *stream) Dispatch(launch *driver.Dispatch) error {
	if launch.Foreign != nil {
		return s.dispatchForeign(launch.Code.(*foreignKernel), launch.Foreign)
	}
	k := launch.Code.(*kernel)
	groups, ok := wgsl.Fold(launch.Groups)
	if !ok {
		return fmt.Errorf("%w: a grid of %d×%d groups is more than WebGPU can dispatch", driver.ErrUnsupported, launch.Groups[0], launch.Groups[1])
	}
	l := &s.layout
	l.arrange(k.Memories, s.limits.buffers, func(i int) driver.Memory { return memoryOf(k.Memories[i], launch) })
	defer clear(l.pieces) // which point to the caller's memory
	return s.add(func() error {
		p, err := s.pipelineFor(k, l)
		if err != nil {
			return err
		}
		if err := s.bind(l); err != nil {
			return fmt.Errorf("%s has more arguments than the adapter has bindings, so some are copied to one buffer: %w", k.name, err)
		}
		s.offsets = s.offsets[:0]
		for _, p := range l.places {
			s.offsets = append(s.offsets, uint32(p.at)+uint32(p.addr-p.Addr))
		}
		s.words = k.AppendUniforms(s.words[:0], launch.Groups, s.offsets, launch.Params)
		s.gpu.write(s.uniforms, s.words)
		s.copyIn(l)
		s.dispatch(p, l.bound, groups)
		return s.conclude(s.copyOut(l))
	})
}

func (s *stream) dispatch(p pipeline, bound []span, groups [3]uint32) {
	var stamps span
	if s.timed {
		stamps = s.stamps
	}
	s.run(p, bound, groups, stamps)
}

// conclude submits a dispatch, and fetches its results and its time.
func (s *stream) conclude(parcels []parcel) error {
	if !s.timed && len(parcels) == 0 {
		return s.submit()
	}
	if !s.timed {
		return s.fetch(parcels...)
	}
	stamps := make([]byte, stampBytes)
	err := s.fetch(append(parcels, parcel{stamps, s.stamps})...)
	if err == nil {
		s.advance(stamps)
	}
	return err
}

// bind finds the buffer for each binding, and places the pieces, aligned as they were.
func (d *device) bind(l *layout) (err error) {
	l.bound = slices.Grow(l.bound[:0], len(l.bindings))[:len(l.bindings)]
	for i, pieces := range l.bindings {
		if first := pieces[0]; inPlace(pieces) {
			l.bound[i], first.at = d.root(first.Memory), d.spanOf(first.Memory).offset
			continue
		}
		var size int64
		for _, p := range pieces {
			p.at = size + int64(p.Addr%bufferAlign)
			size = roundUp(p.at+p.Size, bufferAlign)
		}
		if l.bound[i], err = d.needScratch(i, size); err != nil {
			return err
		}
	}
	return nil
}

// eachCopy calls f with each piece that is copied to scratch, and its place there.
func (l *layout) eachCopy(f func(*piece, span)) {
	for i, pieces := range l.bindings {
		for _, p := range pieces {
			if !inPlace(pieces) && p.Size > 0 {
				f(p, l.bound[i].slice(p.at, p.Size))
			}
		}
	}
}

func (d *device) copyIn(l *layout) {
	l.eachCopy(func(p *piece, there span) {
		if p.onDevice() {
			d.gpu.copy(there.words(), d.spanOf(p.Memory).words())
			return
		}
		data := p.Bytes()
		if whole := there.words(); whole != there {
			data = make([]byte, whole.size)
			copy(data[there.offset%4:], p.Bytes())
		}
		d.gpu.write(there.words(), data)
	})
}

// copyOut returns what must be fetched. No other command can have changed the
// neighbouring bytes that go back with a buffer's piece.
func (d *device) copyOut(l *layout) (parcels []parcel) {
	l.eachCopy(func(p *piece, there span) {
		switch {
		case !p.written || !p.keep:
		case p.onDevice():
			d.gpu.copy(d.spanOf(p.Memory).words(), there.words())
		default:
			parcels = append(parcels, parcel{p.Bytes(), there})
		}
	})
	return parcels
}
