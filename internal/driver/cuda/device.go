//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

const (
	oldestSM      = 52
	maxParamBytes = 4096
)

// A gpu is a device that can run Shoal's code.
type gpu struct {
	info    driver.Info
	handle  uintptr
	ordinal uintptr
	sm      int
	speed   int // for ranking only
}

var gpus = sync.OnceValues(func() ([]gpu, error) {
	if err := initialize(); err != nil {
		return nil, err
	}
	s := new(session)
	version := s.get(cuDriverGetVersion)
	var found []gpu
	for ordinal := range s.get(cuDeviceGetCount) {
		if g, usable := describe(s, ordinal, version); usable {
			found = append(found, g)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	if len(found) == 0 {
		return nil, errors.New("no GPU of compute capability 5.2 or later")
	}
	slices.SortStableFunc(found, func(a, b gpu) int { return cmp.Compare(b.speed, a.speed) })
	return found, nil
})

func describe(s *session, ordinal, version uintptr) (g gpu, usable bool) {
	g = gpu{handle: s.get(cuDeviceGet, ordinal), ordinal: ordinal}
	attribute := func(which uintptr) int { return int(s.get(cuDeviceGetAttribute, which, g.handle)) }
	var pins runtime.Pinner
	defer pins.Unpin()
	text := make([]byte, 256)
	s.call(cuDeviceGetName, address(&pins, text), uintptr(len(text)-1), g.handle)
	name := clib.String(unsafe.Pointer(&text[0]))

	g.sm = 10*attribute(attrCapabilityMajor) + attribute(attrCapabilityMinor)
	g.info = driver.Info{
		Name:       name,
		Memory:     int64(s.get(cuDeviceTotalMem, g.handle)),
		GPU:        true,
		SeesCancel: true,
		Target: plan.Target{
			Name:         fmt.Sprintf("%s sm_%d CUDA %d", name, g.sm, version),
			Units:        attribute(attrMultiprocessors),
			SharedBytes:  attribute(attrMaxSharedPerBlock),
			MaxGroupSize: attribute(attrMaxThreadsPerBlock),
			MaxParams:    maxParamBytes / 8,
			Language:     ir.Language{Name: ir.PTX, SM: g.sm},
		},
	}
	g.speed = g.info.Target.Units * attribute(attrClockRate)
	return g, g.sm >= oldestSM && attribute(attrUnifiedAddressing) != 0
}

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) {
	found, err := gpus()
	var infos []driver.Info
	for _, g := range found {
		infos = append(infos, g.info)
	}
	return infos, err
}

// Open implements driver.Driver. It uses the GPU's primary context, so pointers
// can be exchanged with libraries built on the CUDA runtime.
func (Driver) Open(index int, _ bool) (driver.Device, error) {
	found, err := gpus()
	if err != nil {
		return nil, err
	}
	s := new(session)
	d := &device{gpu: found[index], context: s.get(cuDevicePrimaryCtxRetain, found[index].handle), libraries: map[kernel]*loaded{}}
	if s.err != nil {
		return nil, s.err
	}
	return d, nil
}

type device struct {
	gpu
	context uintptr

	mu        sync.Mutex
	libraries map[kernel]*loaded
}

// A loaded library keeps its options, which are outputs too, since the driver
// compiles it again for any new context.
type loaded struct {
	handle  uintptr
	options [2]uint32
	values  [2]uintptr
	log     [4096]byte
}

// call makes a session of one call.
func (d *device) call(f *clib.Func, args ...uintptr) error {
	s := enter(d.context)
	s.call(f, args...)
	return s.leave()
}

func (d *device) ready(f *clib.Func, handle uintptr) (bool, error) {
	s := enter(d.context)
	ready := s.ready(f, handle)
	return ready, s.leave()
}

func (d *device) Alloc(size int64, kind driver.Kind) (driver.Memory, error) {
	s := enter(d.context)
	m := driver.Memory{Size: size}
	if kind != driver.Mapped {
		m.Addr = uint64(s.get(cuMemAlloc, uintptr(size)))
	} else if m.Addr = uint64(s.get(cuMemHostAlloc, uintptr(size), hostDeviceMap)); s.err == nil {
		m.Host = s.pointer() // with unified addressing, one address serves both sides
	}
	return m, s.leave()
}

func (d *device) Pin(pages []byte) (driver.Memory, error) {
	m := driver.HostMemory(unsafe.Pointer(&pages[0]), int64(len(pages)))
	return m, d.call(cuMemHostRegister, uintptr(m.Addr), uintptr(m.Size), 0)
}

func (d *device) Free(m driver.Memory, kind driver.Kind) error {
	free := [...]*clib.Func{driver.OnDevice: cuMemFree, driver.Watched: cuMemFree, driver.Mapped: cuMemFreeHost, driver.Pinned: cuMemHostUnregister}
	defer runtime.KeepAlive(m.Host)
	return d.call(free[kind], uintptr(m.Addr))
}

func (d *device) Import(m driver.Memory) (driver.Memory, error) {
	s := enter(d.context)
	attribute := func(which uintptr) uint64 { return uint64(s.get(cuPointerGetAttribute, which, uintptr(m.Addr))) }
	allocation := driver.Memory{Addr: attribute(pointerRangeStart), Size: int64(attribute(pointerRangeSize))}
	// Registered host memory may have another address in a kernel.
	usable := attribute(pointerDeviceOrdinal) == uint64(d.ordinal) && attribute(pointerOnDevice) == m.Addr && allocation.Contains(m)
	// The range may be only reserved, with memory behind some parts of it.
	if usable && attribute(pointerMemoryType) == memoryDevice {
		for at := m.Addr; usable && at < m.Addr+uint64(m.Size); {
			end := uint64(s.get(cuMemGetAddressRange, s.out(1), uintptr(at))) + s.outputs[1]
			usable, at = s.err == nil && end > at, end
		}
	}
	switch err := s.leave(); {
	case errors.Is(err, driver.ErrDeviceLost):
		return m, err
	case err != nil:
		return m, fmt.Errorf("%w: %d bytes at %#x are not CUDA memory of the primary context: %w", driver.ErrRange, m.Size, m.Addr, err)
	case !usable:
		return m, fmt.Errorf("%w: %d bytes at %#x are not within one allocation on this GPU", driver.ErrRange, m.Size, m.Addr)
	}
	return driver.Memory{Addr: m.Addr, Size: m.Size}, nil
}

// A kernel is a CUkernel.
type kernel uintptr

func (d *device) Load(v *plan.Variant) (driver.Code, error) {
	return d.load(ptx.Emit(v.Func, v.GroupSize, d.sm), "kernel")
}

// load compiles a module, and returns one of its entries.
func (d *device) load(module, name string) (kernel, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	text := append([]byte(module), 0)
	l := &loaded{options: [...]uint32{jitErrorLog, jitErrorLogSize}}
	l.values = [...]uintptr{address(&pins, l.log[:]), uintptr(len(l.log) - 1)}

	s := enter(d.context)
	// Loading it as a module would hold up every launch for as long as it compiles.
	l.handle = s.get(cuLibraryLoadData, address(&pins, text), address(&pins, l.options[:]), address(&pins, l.values[:]), uintptr(len(l.options)), 0, 0, 0)
	entry := s.get(cuLibraryGetKernel, l.handle, address(&pins, append([]byte(name), 0)))
	s.get(cuKernelGetFunction, entry) // loads it now, not at its first launch
	if s.err != nil && l.handle != 0 {
		s.release(cuLibraryUnload, l.handle)
	}
	if err := s.leave(); err != nil && l.log[0] != 0 {
		return 0, fmt.Errorf("%w: %s", err, clib.String(unsafe.Pointer(&l.log[0])))
	} else if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.libraries[kernel(entry)] = l
	return kernel(entry), nil
}

func (d *device) Unload(c driver.Code) error {
	if k, ok := c.(foreignKernel); ok {
		c = k.kernel
	}
	d.mu.Lock()
	l := d.libraries[c.(kernel)]
	delete(d.libraries, c.(kernel))
	d.mu.Unlock()
	return l.unload(d)
}

// stranded holds the libraries that the driver would not unload, and so may still write to.
var stranded sync.Map

func (l *loaded) unload(d *device) error {
	s := enter(d.context)
	s.release(cuLibraryUnload, l.handle)
	err := s.leave()
	if err != nil {
		stranded.Store(l, nil)
	}
	return err
}

func (d *device) Control(f func(context, stream uintptr)) (err error) {
	s := enter(d.context)
	defer func() { err = s.leave() }()
	stream := s.get(cuStreamCreate, streamNonBlocking)
	if s.err == nil {
		defer s.status(cuStreamDestroy, stream)
		defer s.call(cuStreamSynchronize, stream)
		f(d.context, stream)
	}
	return nil
}

func (d *device) Close() error {
	var err error
	for _, l := range d.libraries { // which outlive a context, even a ruined one
		err = cmp.Or(err, l.unload(d))
	}
	s := new(session)
	s.call(cuDevicePrimaryCtxRelease, d.handle)
	return errors.Join(err, s.err)
}
