//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package webgpu

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/shoal/shoal/internal/driver/clib"
)

// This file is webgpu.h and wgpu.h, as this major version of wgpu-native has them.
const wgpuVersion = 27

// The version is asked for first, since another may lack some of the functions.
var (
	versionOnly, library clib.Library

	getVersion = versionOnly.Declare("wgpuGetVersion")
)

func declare(name string) *clib.Func { return library.Declare("wgpu" + name) }

var (
	createInstance     = declare("CreateInstance")
	enumerateAdapters  = declare("InstanceEnumerateAdapters")
	getInfo            = declare("AdapterGetInfo")
	getLimits          = declare("AdapterGetLimits")
	hasFeature         = declare("AdapterHasFeature")
	requestDevice      = declare("AdapterRequestDevice")
	getQueue           = declare("DeviceGetQueue")
	pollDevice         = declare("DevicePoll")
	releaseDevice      = declare("DeviceRelease")
	createBuffer       = declare("DeviceCreateBuffer")
	createModule       = declare("DeviceCreateShaderModule")
	createGroupLayout  = declare("DeviceCreateBindGroupLayout")
	createLayout       = declare("DeviceCreatePipelineLayout")
	createPipeline     = declare("DeviceCreateComputePipeline")
	createGroup        = declare("DeviceCreateBindGroup")
	createEncoder      = declare("DeviceCreateCommandEncoder")
	createQuerySet     = declare("DeviceCreateQuerySet")
	writeBuffer        = declare("QueueWriteBuffer")
	submitCommands     = declare("QueueSubmit")
	getTimestampPeriod = declare("QueueGetTimestampPeriod")
	releaseQueue       = declare("QueueRelease")
	mapBuffer          = declare("BufferMapAsync")
	getMappedRange     = declare("BufferGetConstMappedRange")
	unmapBuffer        = declare("BufferUnmap")
	getBufferSize      = declare("BufferGetSize")
	getBufferUsage     = declare("BufferGetUsage")
	releaseBuffer      = declare("BufferRelease")
	copyBuffer         = declare("CommandEncoderCopyBufferToBuffer")
	clearBuffer        = declare("CommandEncoderClearBuffer")
	resolveQuerySet    = declare("CommandEncoderResolveQuerySet")
	beginPass          = declare("CommandEncoderBeginComputePass")
	finishEncoder      = declare("CommandEncoderFinish")
	releaseEncoder     = declare("CommandEncoderRelease")
	setPipeline        = declare("ComputePassEncoderSetPipeline")
	setGroup           = declare("ComputePassEncoderSetBindGroup")
	dispatchGroups     = declare("ComputePassEncoderDispatchWorkgroups")
	endPass            = declare("ComputePassEncoderEnd")
	releasePass        = declare("ComputePassEncoderRelease")
	releaseCommands    = declare("CommandBufferRelease")
	releaseGroup       = declare("BindGroupRelease")
	releaseGroupLayout = declare("BindGroupLayoutRelease")
	releaseLayout      = declare("PipelineLayoutRelease")
	releasePipeline    = declare("ComputePipelineRelease")
	releaseModule      = declare("ShaderModuleRelease")
	releaseQuerySet    = declare("QuerySetRelease")
)

// callBack calls f with a last argument of type callbackInfo. The System V
// convention for amd64 puts that on the stack, and the others pass its address.
//
//go:uintptrescapes
func callBack(f *clib.Func, callback, userdata uintptr, args ...uintptr) {
	info := callbackInfo{mode: allowSpontaneous, callback: callback, userdata: userdata}
	if runtime.GOARCH == "amd64" && runtime.GOOS != "windows" {
		var all [6 + 5]uintptr
		copy(all[:], args)
		copy(all[6:], (*[5]uintptr)(unsafe.Pointer(&info))[:])
		f.Invoke(all[:]...)
		return
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	copied := new(info)
	pins.Pin(copied)
	f.Invoke(append(args, uintptr(unsafe.Pointer(copied)))...)
}

// foreign returns a pointer to memory that is not Go's.
func foreign(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// The constants of the headers.
const (
	typeShaderSourceWGSL = 2
	typeInstanceExtras   = 0x30006

	primaryBackends = 1<<0 | 1<<2 | 1<<3 // Vulkan, Metal and Direct3D 12
	backendVulkan   = 6
	discreteGPU     = 1
	softwareGPU     = 3

	featureTimestamps = 3
	featureFloat64    = 0x3001d
	featureInt64      = 0x30026

	computeStage    = 4
	uniformBinding  = 2
	writableBinding = 3
	readOnlyBinding = 4
	timestampQuery  = 2

	allowSpontaneous = 3
	statusSuccess    = 1
	errorOutOfMemory = 3
)

type stringView struct {
	data   *byte
	length uintptr
}

// viewOf mends text that is not UTF-8, as a browser does. The library would misread it.
func viewOf(s string) stringView {
	s = strings.ToValidUTF8(s, "\uFFFD")
	return stringView{unsafe.StringData(s), uintptr(len(s))}
}

func (s stringView) String() string {
	if s.data == nil {
		return ""
	}
	return strings.Clone(unsafe.String(s.data, s.length))
}

// A header opens most descriptors.
type header struct {
	next  unsafe.Pointer
	label stringView
}

type chain struct {
	next uintptr
	kind uint32
}

type callbackInfo struct {
	next, mode, callback, userdata, _ uintptr
}

type instanceDescriptor struct {
	extras *instanceExtras
	_      [3]uintptr
}

type instanceExtras struct {
	chain
	backends uint64
	_        [8]uintptr
}

type adapterInfo struct {
	_                                       uintptr
	vendor, architecture, device, described stringView
	backend, kind, _, _                     uint32
}

type adapterLimits struct {
	_                     uintptr
	_                     [11]uint32
	storageBuffers        uint32
	_                     [2]uint32
	_, storageBindingSize uint64
	_                     [3]uint32
	bufferSize            uint64
	_                     [5]uint32
	workgroupStorage      uint32
	invocations           uint32
	workgroupSizeX        uint32
	_                     [3]uint32
}

type deviceDescriptor struct {
	header
	featureCount uintptr
	features     *uint32
	limits       *adapterLimits
	_            header
	lost         callbackInfo
	uncaptured   struct{ _, callback, userdata, _ uintptr }
}

type bufferDescriptor struct {
	header
	usage, size uint64
	_           uint32
}

type wgslSource struct {
	chain
	code stringView
}

// A listDescriptor describes a bind group's layout, or a pipeline's.
type listDescriptor struct {
	header
	count uintptr
	items unsafe.Pointer
}

type layoutEntry struct {
	_          uintptr
	binding    uint32
	visibility uint64
	_          uintptr
	kind, _    uint32
	least      uint64
	_          [8]uint64
}

type pipelineDescriptor struct {
	header
	layout, _, module uintptr
	entry             stringView
	_, _              uintptr
}

type groupDescriptor struct {
	header
	layout, count uintptr
	entries       *groupEntry
}

type groupEntry struct {
	_            uintptr
	binding      uint32
	buffer       uintptr
	offset, size uint64
	_, _         uintptr
}

type passDescriptor struct {
	header
	stamps *timestampWrites
}

type timestampWrites struct {
	querySet   uintptr
	begin, end uint32
}

type querySetDescriptor struct {
	header
	kind, count uint32
}

// A listener takes a callback's message, and the arguments before it.
type listener func(message string, args [2]uintptr)

var (
	listeners    sync.Map // by userdata
	lastListener atomic.Uintptr
)

// listen returns the userdata that leads to l, until it is deleted from listeners.
func listen(l listener) uintptr {
	userdata := lastListener.Add(1)
	listeners.Store(userdata, l)
	return userdata
}

// callbacks are C functions whose message follows one argument, and two. There can
// be only so many in a process, so all devices share these.
var callbacks = sync.OnceValue(func() (pointers [3]uintptr) {
	for _, n := range []int{1, 2} {
		pointers[n] = purego.NewCallback(func(a, b, c, d, e uintptr) uintptr {
			rest := []uintptr{a, b, c, d, e}[n:]
			message, userdata := stringView{(*byte)(foreign(rest[0])), rest[1]}, rest[2]
			if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" { // which passes a view by its address
				message, userdata = *(*stringView)(foreign(rest[0])), rest[1]
			}
			if l, ok := listeners.Load(userdata); ok {
				l.(listener)(strings.Join(strings.Fields(message.String()), " "), [2]uintptr{a, b})
			}
			return 0
		})
	}
	return pointers
})
