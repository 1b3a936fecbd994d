// Package webgpu runs kernels as WGSL: through wgpu-native, or through the browser
// when built for js/wasm.
//
// WebGPU has one queue, no addresses, and no memory that both sides can reach. So
// all streams share that queue, a buffer's address is made up, and host memory is
// copied in and out around each command that uses it.
package webgpu

import (
	"fmt"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// Driver offers WebGPU's adapters.
type Driver struct{}

// An adapter is a GPU that can be opened.
type adapter struct {
	name, driver       string
	software, discrete bool
	float64            bool
	timestamps         bool
	partialStores      bool // as in wgsl.Options
	limits
	open func() (gpu, error)
}

type limits struct {
	bufferBytes int64 // of one that is bound whole
	buffers     int   // storage buffers in a dispatch
	sharedBytes int
	groupSize   int
}

// A gpu is an open GPUDevice, for one goroutine at a time. A write takes effect
// before any command that has not been submitted. A method without an error leaves
// its error to submit.
type gpu interface {
	newBuffer(size int64, u usage) (buffer, error)
	// borrow returns the whole of a WGPUBuffer that stays its owner's.
	borrow(handle uintptr) (span, error)
	// newPipeline, unlike the rest, may be called at any time.
	newPipeline(s shader) (pipeline, error)
	releasePipeline(p pipeline)
	newGroup(p pipeline, bindings []span) group
	releaseGroup(g group)

	write(dst span, data []byte)
	copy(dst, src span)
	clear(dst span)
	// dispatch leaves its start and end times in stamps, unless that is empty.
	dispatch(p pipeline, g group, groups [3]uint32, stamps span)
	submit() error

	// poll lets buffers become mapped, and reports the loss of the device.
	poll() error
	// tick returns the nanoseconds in a timestamp's unit.
	tick() float64
	// addresses returns the WGPUDevice and its WGPUQueue, or zeros in a browser.
	addresses() (device, queue uintptr)
	close()
}

type (
	pipeline any
	group    any // a bind group
)

// A shader is a module, its entry, and how that takes each binding of group 0.
type shader struct {
	source, entry string
	bindings      []binding
}

type binding struct {
	kind  bindingKind
	least int64 // bytes; a shader that needs more is refused, unless this is 0
}

// A bindingKind is a GPUBufferBindingType.
type bindingKind string

const (
	asUniform  bindingKind = "uniform"
	asReadOnly bindingKind = "read-only-storage"
	asWritable bindingKind = "storage"
)

// ownShader describes one of Shoal's, which has a uniform buffer and then storage buffers.
func ownShader(source string, writable []bool) shader {
	s := shader{source, "main", []binding{{kind: asUniform}}}
	for _, w := range writable {
		s.bindings = append(s.bindings, binding{kind: map[bool]bindingKind{false: asReadOnly, true: asWritable}[w]})
	}
	return s
}

type buffer interface {
	// startMap maps a buffer for reading, once the commands submitted so far have finished.
	startMap(size int64)
	mapped() (bool, error)
	read(dst []byte, offset int64)
	unmap()
	address() uintptr // of the WGPUBuffer, or zero in a browser
	destroy()
}

// A span is a range of a buffer.
type span struct {
	buffer       buffer
	offset, size int64
}

func (s span) slice(offset, size int64) span { return span{s.buffer, s.offset + offset, size} }

// words returns the whole words that hold s.
func (s span) words() span {
	return span{s.buffer, s.offset &^ 3, roundUp(s.offset+s.size, 4) - s.offset&^3}
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) &^ (unit - 1) }

// A usage is a set of GPUBufferUsage flags.
type usage uint32

const (
	mapRead      usage = 0x1
	copySource   usage = 0x4
	copyTarget   usage = 0x8
	uniform      usage = 0x40
	storage      usage = 0x80
	queryResolve usage = 0x200

	forData = storage | copySource | copyTarget
)

const (
	maxParams    = 512
	uniformBytes = 16 << 10
	stampBytes   = 16

	// reservedSharedBytes is for a group to agree on its branches, and to stop together.
	reservedSharedBytes = 64

	// maxBufferBytes lets a shader hold any offset in 32 bits.
	maxBufferBytes = 1 << 31
)

// maxBuffer returns the size of the largest buffer, which the pool does not round up.
func (a *adapter) maxBuffer() int64 { return min(a.bufferBytes, maxBufferBytes) &^ (2<<20 - 1) }

func (a *adapter) info() driver.Info {
	// WebGPU tells neither how much memory an adapter has, nor how many processors.
	memory, units := int64(8<<30), 16
	if a.discrete {
		memory, units = 32<<30, 64
	}
	note := "floats are the adapter's, not IEEE's, unless Exact"
	if !a.float64 {
		note += "; no float64"
	}
	return driver.Info{
		Name: a.name, Memory: memory, GPU: !a.software, Software: a.software, Unstoppable: true, CopiesHeap: true,
		LooseFloats: true, NoFloat64: !a.float64,
		Note: fmt.Sprintf("%s; at most %d MiB in a buffer", note, a.maxBuffer()>>20),
		Target: plan.Target{
			Name:  fmt.Sprintf("%s WebGPU %s", a.name, a.driver),
			Units: units, SharedBytes: a.sharedBytes - reservedSharedBytes, MaxGroupSize: a.groupSize, MaxParams: maxParams,
			Lacks: opt.WGSLLacks, Language: ir.Language{Name: ir.WGSL},
		},
	}
}

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) {
	found, err := adapters()
	var infos []driver.Info
	for _, a := range found {
		infos = append(infos, a.info())
	}
	return infos, err
}

// Open implements driver.Driver.
func (Driver) Open(index int, exact bool) (driver.Device, error) {
	found, err := adapters()
	if err != nil {
		return nil, err
	}
	return open(found[index], exact)
}
