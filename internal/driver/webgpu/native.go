//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

var adapters = sync.OnceValues(func() ([]*adapter, error) {
	if err := load(); err != nil {
		return nil, err
	}
	extras := &instanceExtras{chain: chain{kind: typeInstanceExtras}, backends: primaryBackends}
	instance := createInstance.Call(uintptr(unsafe.Pointer(&instanceDescriptor{extras: extras})))
	handles := make([]uintptr, enumerateAdapters.Call(instance, 0, 0))
	if len(handles) == 0 {
		return nil, errors.New("wgpu-native finds no Vulkan, Metal or Direct3D 12 adapter")
	}
	enumerateAdapters.Call(instance, 0, uintptr(unsafe.Pointer(&handles[0])))
	var found []*adapter
	for _, handle := range handles {
		found = append(found, describe(handle))
	}
	slices.SortStableFunc(found, func(a, b *adapter) int { return cmp.Compare(b.rank(), a.rank()) })
	return found, nil
})

func (a *adapter) rank() int {
	switch {
	case a.software:
		return 0
	case a.discrete:
		return 2
	}
	return 1
}

func describe(handle uintptr) *adapter {
	info, most := new(adapterInfo), new(adapterLimits)
	getInfo.Call(handle, uintptr(unsafe.Pointer(info)))
	getLimits.Call(handle, uintptr(unsafe.Pointer(most)))
	features := slices.DeleteFunc([]uint32{featureTimestamps, featureFloat64, featureInt64}, func(feature uint32) bool {
		return uint32(hasFeature.Call(handle, uintptr(feature))) == 0
	})
	a := &adapter{
		name: info.device.String(), driver: info.described.String(),
		software: info.kind == softwareGPU, discrete: info.kind == discreteGPU,
		float64:       slices.Contains(features, featureFloat64) && slices.Contains(features, featureInt64),
		timestamps:    slices.Contains(features, featureTimestamps),
		partialStores: info.backend == backendVulkan,
		limits: limits{
			bufferBytes: int64(min(most.storageBindingSize, most.bufferSize)), buffers: int(min(most.storageBuffers, maxBindings)),
			sharedBytes: int(most.workgroupStorage), groupSize: int(min(most.invocations, most.workgroupSizeX)),
		},
	}
	a.open = func() (gpu, error) { return openNative(handle, features, most, a.timestamps) }
	return a
}

// A native is a device of wgpu-native. That library aborts the process if it is
// given invalid commands to submit, so after any error it is given none.
type native struct {
	device, queue, queries uintptr
	encoder                uintptr // 0 until a command is encoded
	pass                   uintptr // which dispatches in a row share
	period                 float64
	listeners              []uintptr

	// Calls point to these, so that a launch allocates nothing.
	args struct {
		data     []byte
		entries  []groupEntry
		group    groupDescriptor
		pass     passDescriptor
		commands uintptr
	}

	// Callbacks come on any goroutine that is calling the library, which may be a
	// compile's, or the user's in Control.
	err, lost atomic.Pointer[error]

	// Nothing says which compile an error belongs to, so any that may have caused
	// one is made again, alone.
	compiling    sync.RWMutex
	compileError atomic.Pointer[error] // the latest
	pipelines    sync.Map              // a set of *nativePipeline
}

var fromCompiler = regexp.MustCompile(`wgpuDeviceCreate(ShaderModule|BindGroupLayout|PipelineLayout|ComputePipeline)`)

func openNative(adapter uintptr, features []uint32, most *adapterLimits, timestamps bool) (gpu, error) {
	n := new(native)
	n.listeners = []uintptr{
		listen(func(message string, args [2]uintptr) {
			err := errors.New(message)
			if fromCompiler.MatchString(message) {
				n.compileError.Store(&err)
				return
			}
			if uint32(args[1]) == errorOutOfMemory {
				err = fmt.Errorf("%w: %s", driver.ErrOutOfMemory, message)
			}
			n.err.CompareAndSwap(nil, &err)
		}),
		listen(func(message string, _ [2]uintptr) {
			n.lost.Store(new(fmt.Errorf("%w: %s", driver.ErrDeviceLost, message)))
		}),
		listen(func(message string, args [2]uintptr) {
			if n.device = args[1]; uint32(args[0]) != statusSuccess {
				n.err.Store(new(errors.New(message)))
			}
		}),
	}
	descriptor := &deviceDescriptor{featureCount: uintptr(len(features)), features: unsafe.SliceData(features), limits: most,
		lost: callbackInfo{mode: allowSpontaneous, callback: callbacks()[2], userdata: n.listeners[1]}}
	descriptor.uncaptured.callback, descriptor.uncaptured.userdata = callbacks()[2], n.listeners[0]
	callBack(requestDevice, callbacks()[2], n.listeners[2], adapter, uintptr(unsafe.Pointer(descriptor)))
	if n.device != 0 {
		n.queue = getQueue.Call(n.device)
	}
	if timestamps && n.device != 0 {
		n.queries = createQuerySet.Call(n.device, uintptr(unsafe.Pointer(&querySetDescriptor{kind: timestampQuery, count: 2})))
		var period func(queue uintptr) float32
		getTimestampPeriod.Bind(&period)
		n.period = float64(period(n.queue))
	}
	if err := n.outcome(); err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

// outcome returns the first error since it was last called.
func (n *native) outcome() error {
	if err := cmp.Or(n.lost.Load(), n.err.Swap(nil)); err != nil {
		return *err
	}
	return nil
}

func release(f *clib.Func, handle uintptr) {
	if handle != 0 {
		f.Invoke(handle)
	}
}

func (n *native) close() {
	for p := range n.pipelines.Range {
		p.(*nativePipeline).release()
	}
	release(releasePass, n.pass)
	release(releaseEncoder, n.encoder)
	release(releaseQuerySet, n.queries)
	release(releaseQueue, n.queue)
	release(releaseDevice, n.device)
	for _, userdata := range n.listeners {
		listeners.Delete(userdata)
	}
}

type nativePipeline struct{ handle, groupLayout uintptr }

func (p *nativePipeline) release() {
	release(releasePipeline, p.handle)
	release(releaseGroupLayout, p.groupLayout)
}

func (n *native) releasePipeline(p pipeline) {
	n.pipelines.Delete(p)
	p.(*nativePipeline).release()
}

func (n *native) newPipeline(s shader) (p pipeline, err error) {
	for _, lock := range []sync.Locker{n.compiling.RLocker(), &n.compiling} {
		lock.Lock()
		p, err = n.compile(s)
		if lock.Unlock(); err == nil {
			break
		}
	}
	return p, err
}

func (n *native) compile(s shader) (pipeline, error) {
	entries := make([]layoutEntry, len(s.bindings))
	for i, b := range s.bindings {
		entries[i] = layoutEntry{binding: uint32(i), visibility: computeStage, least: uint64(b.least),
			kind: map[bindingKind]uint32{asUniform: uniformBinding, asReadOnly: readOnlyBinding, asWritable: writableBinding}[b.kind]}
	}
	p, before := new(nativePipeline), n.compileError.Load()
	text := &wgslSource{chain{kind: typeShaderSourceWGSL}, viewOf(s.source)}
	module := createModule.Call(n.device, uintptr(unsafe.Pointer(&header{next: unsafe.Pointer(text)})))
	defer release(releaseModule, module)
	p.groupLayout = createGroupLayout.Call(n.device, uintptr(unsafe.Pointer(&listDescriptor{count: uintptr(len(entries)), items: unsafe.Pointer(&entries[0])})))
	layout := createLayout.Call(n.device, uintptr(unsafe.Pointer(&listDescriptor{count: 1, items: unsafe.Pointer(&p.groupLayout)})))
	defer release(releaseLayout, layout)
	if n.compileError.Load() == before {
		p.handle = createPipeline.Call(n.device, uintptr(unsafe.Pointer(&pipelineDescriptor{layout: layout, module: module, entry: viewOf(s.entry)})))
	}
	if err := n.compileError.Load(); err != before {
		p.release()
		return nil, *err
	}
	n.pipelines.Store(p, nil)
	return p, nil
}

type nativeBuffer struct {
	handle   uintptr
	userdata uintptr
	size     int64                 // of what is being mapped
	answer   atomic.Pointer[error] // once the mapping has ended
	view     []byte
}

func (n *native) newBuffer(size int64, u usage) (buffer, error) {
	defer n.err.Store(n.err.Swap(nil)) // an earlier error spoils the commands, as this one's does not
	b := &nativeBuffer{handle: createBuffer.Call(n.device, uintptr(unsafe.Pointer(&bufferDescriptor{usage: uint64(u), size: uint64(size)})))}
	if err := n.outcome(); err != nil {
		b.destroy()
		return nil, err
	}
	return b, nil
}

func (n *native) borrow(handle uintptr) (span, error) {
	if handle == 0 || usage(getBufferUsage.Call(handle))&forData != forData {
		return span{}, fmt.Errorf("%w: the handle must be a WGPUBuffer for storage, and for copies both ways", driver.ErrRange)
	}
	return span{&nativeBuffer{handle: handle}, 0, int64(getBufferSize.Call(handle))}, nil
}

func (b *nativeBuffer) startMap(size int64) {
	if b.userdata == 0 {
		b.userdata = listen(func(message string, args [2]uintptr) {
			var err error
			if uint32(args[0]) != statusSuccess {
				err = errors.New(message)
			}
			b.answer.Store(&err)
		})
	}
	b.size = size
	callBack(mapBuffer, callbacks()[1], b.userdata, b.handle, uintptr(mapRead), 0, uintptr(size))
}

func (b *nativeBuffer) mapped() (bool, error) {
	if err := b.answer.Load(); err != nil {
		return *err == nil, *err
	}
	return false, nil
}

func (b *nativeBuffer) read(dst []byte, offset int64) {
	if b.view == nil {
		b.view = unsafe.Slice((*byte)(foreign(getMappedRange.Invoke(b.handle, 0, uintptr(b.size)))), b.size)
	}
	copy(dst, b.view[offset:])
}

func (b *nativeBuffer) unmap() {
	b.view = nil
	b.answer.Store(nil)
	unmapBuffer.Invoke(b.handle)
}

// destroy lets go of the buffer, which lasts until the commands that use it have run.
func (b *nativeBuffer) destroy() {
	listeners.Delete(b.userdata)
	release(releaseBuffer, b.handle)
}

func (b *nativeBuffer) address() uintptr { return b.handle }

func handleOf(s span) uintptr { return s.buffer.address() }

func (n *native) write(dst span, data []byte) {
	n.args.data = data
	writeBuffer.Invoke(n.queue, handleOf(dst), uintptr(dst.offset), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
	n.args.data = nil
}

// encoding returns the encoder, outside any pass.
func (n *native) encoding() uintptr {
	if n.pass != 0 {
		endPass.Invoke(n.pass)
		releasePass.Invoke(n.pass)
		n.pass = 0
	}
	if n.encoder == 0 {
		n.encoder = createEncoder.Invoke(n.device, 0)
	}
	return n.encoder
}

func (n *native) copy(dst, src span) {
	copyBuffer.Invoke(n.encoding(), handleOf(src), uintptr(src.offset), handleOf(dst), uintptr(dst.offset), uintptr(dst.size))
}

func (n *native) clear(dst span) {
	clearBuffer.Invoke(n.encoding(), handleOf(dst), uintptr(dst.offset), uintptr(dst.size))
}

func (n *native) newGroup(p pipeline, bindings []span) group {
	entries := n.args.entries[:0]
	for i, b := range bindings {
		entries = append(entries, groupEntry{binding: uint32(i), buffer: handleOf(b), offset: uint64(b.offset), size: uint64(b.size)})
	}
	n.args.entries = entries
	n.args.group = groupDescriptor{layout: p.(*nativePipeline).groupLayout, count: uintptr(len(entries)), entries: &entries[0]}
	return foreign(createGroup.Invoke(n.device, uintptr(unsafe.Pointer(&n.args.group)))) // an integer would be boxed
}

func (n *native) releaseGroup(g group) { release(releaseGroup, uintptr(g.(unsafe.Pointer))) }

func (n *native) dispatch(p pipeline, g group, groups [3]uint32, stamps span) {
	if n.pass == 0 || stamps.size > 0 {
		if n.args.pass.stamps = nil; stamps.size > 0 {
			n.args.pass.stamps = &timestampWrites{n.queries, 0, 1}
		}
		n.pass = beginPass.Invoke(n.encoding(), uintptr(unsafe.Pointer(&n.args.pass)))
	}
	setPipeline.Invoke(n.pass, p.(*nativePipeline).handle)
	setGroup.Invoke(n.pass, 0, uintptr(g.(unsafe.Pointer)), 0, 0)
	dispatchGroups.Invoke(n.pass, uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]))
	if stamps.size > 0 {
		resolveQuerySet.Invoke(n.encoding(), n.queries, 0, 2, handleOf(stamps), 0)
	}
}

func (n *native) submit() error {
	n.args.commands = finishEncoder.Invoke(n.encoding(), 0)
	defer release(releaseCommands, n.args.commands)
	releaseEncoder.Invoke(n.encoder)
	n.encoder = 0
	if err := n.outcome(); err != nil {
		return err
	}
	submitCommands.Invoke(n.queue, 1, uintptr(unsafe.Pointer(&n.args.commands)))
	return n.outcome()
}

func (n *native) poll() error {
	if n.lost.Load() == nil {
		pollDevice.Invoke(n.device, 0, 0)
	}
	return n.outcome()
}

func (n *native) addresses() (device, queue uintptr) { return n.device, n.queue }

func (n *native) tick() float64 { return n.period }
