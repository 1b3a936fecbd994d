//go:build js && !shoal_nogpu

package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall/js"
	"time"

	"github.com/shoal/shoal/internal/driver"
)

type object = map[string]any

var adapters = sync.OnceValues(func() ([]*adapter, error) {
	source, err := requestAdapter()
	if err != nil {
		return nil, err
	}
	a := describe(source, source.Get("info"))
	a.open = func() (gpu, error) {
		source, err := requestAdapter() // an adapter gives only one device
		if err != nil {
			return nil, err
		}
		most, features := object{}, []any{}
		for _, name := range limitNames {
			most[name] = source.Get("limits").Get(name)
		}
		if a.timestamps {
			features = append(features, "timestamp-query")
		}
		device, err := await(source.Call("requestDevice", object{"requiredLimits": most, "requiredFeatures": features}))
		if err != nil {
			return nil, err
		}
		return newBrowser(device, a.timestamps, true), nil
	}
	return []*adapter{a}, nil
})

func requestAdapter() (js.Value, error) {
	navigator := js.Global().Get("navigator")
	if !navigator.Truthy() || !navigator.Get("gpu").Truthy() {
		return js.Value{}, errors.New("there is no navigator.gpu: it needs a browser with WebGPU, and a page from https or localhost")
	}
	source, err := await(navigator.Get("gpu").Call("requestAdapter", object{"powerPreference": "high-performance"}))
	if err == nil && !source.Truthy() {
		err = errors.New("the browser has WebGPU, but offers no adapter")
	}
	return source, err
}

var limitNames = []string{"maxBufferSize", "maxStorageBufferBindingSize", "maxStorageBuffersPerShaderStage",
	"maxComputeWorkgroupStorageSize", "maxComputeInvocationsPerWorkgroup", "maxComputeWorkgroupSizeX",
	"maxComputeWorkgroupSizeY", "maxComputeWorkgroupSizeZ"}

// describe takes a GPUAdapter or a GPUDevice, and its GPUAdapterInfo if it has any.
func describe(source, info js.Value) *adapter {
	limit := func(name string) int64 { return int64(source.Get("limits").Get(name).Float()) }
	a := &adapter{
		name: "WebGPU", driver: js.Global().Get("navigator").Get("userAgent").String(),
		software:   source.Get("isFallbackAdapter").Truthy(),
		timestamps: source.Get("features").Call("has", "timestamp-query").Bool(),
		limits: limits{
			bufferBytes: min(limit("maxBufferSize"), limit("maxStorageBufferBindingSize")),
			buffers:     int(limit("maxStorageBuffersPerShaderStage")),
			sharedBytes: int(limit("maxComputeWorkgroupStorageSize")),
			groupSize:   int(min(limit("maxComputeInvocationsPerWorkgroup"), limit("maxComputeWorkgroupSizeX"))),
		},
	}
	if info.Truthy() {
		architecture := info.Get("architecture").String()
		a.name = cmp.Or(info.Get("description").String(), strings.TrimSpace(info.Get("vendor").String()+" "+architecture), a.name)
		a.software = a.software || info.Get("isFallbackAdapter").Truthy() || architecture == "swiftshader"
	}
	return a
}

// Adopt returns a driver whose one device is a GPUDevice that stays its owner's.
func Adopt(device js.Value) driver.Driver { return adopted{device} }

type adopted struct{ device js.Value }

func (d adopted) adapter() (*adapter, error) {
	if class := js.Global().Get("GPUDevice"); !class.Truthy() || !d.device.InstanceOf(class) {
		return nil, errors.New("what was given to adopt is not a GPUDevice")
	}
	a := describe(d.device, d.device.Get("adapterInfo"))
	a.open = func() (gpu, error) { return newBrowser(d.device, a.timestamps, false), nil }
	return a, nil
}

func (d adopted) Devices() ([]driver.Info, error) {
	a, err := d.adapter()
	if err != nil {
		return nil, err
	}
	return []driver.Info{a.info()}, nil
}

func (d adopted) Open(_ int, exact bool) (driver.Device, error) {
	a, err := d.adapter()
	if err != nil {
		return nil, err
	}
	return open(a, exact)
}

// A browser is a GPUDevice. Its errors arrive later than the calls that cause them,
// but before any buffer that was mapped after those calls is used.
type browser struct {
	device, queue, queries js.Value
	owned                  bool
	stopWatching           js.Value // a function, which takes a GPUDeviceLostInfo
	encoder                js.Value // undefined until a command is encoded
	pass                   js.Value // which dispatches in a row share

	unanswered int // submissions that may yet prove to have been invalid
	err        error
	news       chan struct{}
}

func newBrowser(device js.Value, timestamps, owned bool) *browser {
	b := &browser{device: device, queue: device.Get("queue"), owned: owned, news: make(chan struct{}, 1)}
	if timestamps {
		b.queries = device.Call("createQuerySet", object{"type": "timestamp", "count": 2})
	}
	// An adopted device may never be lost, so closing ends the wait too.
	promise := js.Global().Get("Promise")
	executor := js.FuncOf(func(_ js.Value, args []js.Value) any {
		b.stopWatching = args[0]
		return nil
	})
	defer executor.Release()
	b.when(promise.Call("race", []any{device.Get("lost"), promise.New(executor)}), func(info js.Value, _ error) {
		b.err = fmt.Errorf("%w: %s", driver.ErrDeviceLost, info.Get("message").String())
	})
	return b
}

// when calls f once a promise is settled, and then wakes poll.
func (b *browser) when(promise js.Value, f func(js.Value, error)) {
	then(promise, func(v js.Value, err error) {
		f(v, err)
		select {
		case b.news <- struct{}{}:
		default:
		}
	})
}

// catching returns the error of one kind that f causes.
func (b *browser) catching(kind string, f func()) error {
	b.device.Call("pushErrorScope", kind)
	f()
	return scopeError(await(b.device.Call("popErrorScope")))
}

func scopeError(caught js.Value, err error) error {
	if err == nil && caught.Truthy() {
		return errors.New(caught.Get("message").String())
	}
	return err
}

func (b *browser) close() {
	b.stopWatching.Invoke(object{"message": "it is closed"})
	if b.queries.Truthy() {
		b.queries.Call("destroy")
	}
	if b.owned {
		b.device.Call("destroy")
	}
}

type browserPipeline struct{ handle, groupLayout js.Value }

// releasePipeline leaves that to the browser's collector.
func (b *browser) releasePipeline(pipeline) {}

func (b *browser) newPipeline(s shader) (pipeline, error) {
	const computeStage = 4
	entries := make([]any, len(s.bindings))
	for i, each := range s.bindings {
		entries[i] = object{"binding": i, "visibility": computeStage, "buffer": object{"type": string(each.kind), "minBindingSize": each.least}}
	}
	var p browserPipeline
	var module, layout js.Value
	err := b.catching("validation", func() {
		module = b.device.Call("createShaderModule", object{"code": s.source})
		p.groupLayout = b.device.Call("createBindGroupLayout", object{"entries": entries})
		layout = b.device.Call("createPipelineLayout", object{"bindGroupLayouts": []any{p.groupLayout}})
	})
	if err == nil {
		p.handle, err = await(b.device.Call("createComputePipelineAsync", object{"layout": layout, "compute": object{"module": module, "entryPoint": s.entry}}))
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

type browserBuffer struct {
	owner   *browser
	handle  js.Value
	size    int64 // of what is being mapped
	arrived bool
	err     error
	view    js.Value
}

func (b *browser) newBuffer(size int64, u usage) (buffer, error) {
	made := &browserBuffer{owner: b}
	err := b.catching("out-of-memory", func() {
		made.handle = b.device.Call("createBuffer", object{"size": size, "usage": uint32(u)})
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", driver.ErrOutOfMemory, err)
	}
	return made, nil
}

func (b *browser) borrow(uintptr) (span, error) {
	return span{}, fmt.Errorf("%w: a browser has no native handles", driver.ErrUnsupported)
}

func (b *browserBuffer) startMap(size int64) {
	b.size = size
	b.owner.when(b.handle.Call("mapAsync", uint32(mapRead), 0, size), func(_ js.Value, err error) { b.arrived, b.err = err == nil, err })
}

func (b *browserBuffer) mapped() (bool, error) {
	// Destroying a device unmaps its buffers at once, and tells of the loss later.
	if b.arrived && b.handle.Get("mapState").String() == "unmapped" {
		return false, errors.New("the device was destroyed")
	}
	return b.arrived, b.err
}

func (b *browserBuffer) read(dst []byte, offset int64) {
	if b.view.IsUndefined() {
		b.view = b.handle.Call("getMappedRange", 0, b.size)
	}
	js.CopyBytesToGo(dst, uint8Array.New(b.view, offset, len(dst)))
}

func (b *browserBuffer) unmap() {
	b.arrived, b.view = false, js.Undefined()
	b.handle.Call("unmap")
}

func (b *browserBuffer) destroy() { b.handle.Call("destroy") }

func (b *browserBuffer) address() uintptr { return 0 }

func handleOf(s span) js.Value { return s.buffer.(*browserBuffer).handle }

func (b *browser) write(dst span, data []byte) {
	lend(data, b.queue.Get("writeBuffer").Call("bind", b.queue, handleOf(dst), dst.offset))
}

// WriteJS fills m from the bytes that view returns. It asks for them anew at each
// step, since another module's memory may grow between steps.
func (s *stream) WriteJS(m driver.Memory, view func(at, size int64) js.Value) error {
	return s.add(func() error {
		return s.uploadFrom(m, func(dst []byte, at int64) { js.CopyBytesToGo(dst, view(at, int64(len(dst)))) },
			func(dst span, at int64) {
				s.gpu.(*browser).queue.Call("writeBuffer", handleOf(dst), dst.offset, view(at, dst.size))
			})
	})
}

// encoding returns the encoder, outside any pass.
func (b *browser) encoding() js.Value {
	if !b.pass.IsUndefined() {
		b.pass.Call("end")
		b.pass = js.Undefined()
	}
	if b.encoder.IsUndefined() {
		b.encoder = b.device.Call("createCommandEncoder")
	}
	return b.encoder
}

func (b *browser) copy(dst, src span) {
	b.encoding().Call("copyBufferToBuffer", handleOf(src), src.offset, handleOf(dst), dst.offset, dst.size)
}

func (b *browser) clear(dst span) {
	b.encoding().Call("clearBuffer", handleOf(dst), dst.offset, dst.size)
}

func (b *browser) newGroup(p pipeline, bindings []span) group {
	entries := make([]any, len(bindings))
	for i, s := range bindings {
		entries[i] = object{"binding": i, "resource": object{"buffer": handleOf(s), "offset": s.offset, "size": s.size}}
	}
	return b.device.Call("createBindGroup", object{"layout": p.(browserPipeline).groupLayout, "entries": entries})
}

// releaseGroup leaves that to the browser's collector.
func (b *browser) releaseGroup(group) {}

func (b *browser) dispatch(p pipeline, g group, groups [3]uint32, stamps span) {
	if b.pass.IsUndefined() || stamps.size > 0 {
		descriptor := object{}
		if stamps.size > 0 {
			descriptor["timestampWrites"] = object{"querySet": b.queries, "beginningOfPassWriteIndex": 0, "endOfPassWriteIndex": 1}
		}
		b.pass = b.encoding().Call("beginComputePass", descriptor)
	}
	b.pass.Call("setPipeline", p.(browserPipeline).handle)
	b.pass.Call("setBindGroup", 0, g)
	b.pass.Call("dispatchWorkgroups", groups[0], groups[1], groups[2])
	if stamps.size > 0 {
		b.encoding().Call("resolveQuerySet", b.queries, 0, 2, handleOf(stamps), 0)
	}
}

// submit learns of any invalid command, which spoils all that were encoded with it.
func (b *browser) submit() error {
	b.device.Call("pushErrorScope", "validation")
	b.queue.Call("submit", []any{b.encoding().Call("finish")})
	b.encoder = js.Undefined()
	b.unanswered++
	b.when(b.device.Call("popErrorScope"), func(caught js.Value, err error) {
		b.unanswered--
		b.err = cmp.Or(b.err, scopeError(caught, err))
	})
	return b.err
}

// poll blocks for a moment, since promises are settled only while every goroutine is blocked.
func (b *browser) poll() error {
	select {
	case <-b.news:
	case <-time.After(4 * time.Millisecond):
	}
	for b.unanswered > 0 && b.err == nil {
		<-b.news
	}
	return b.err
}

func (b *browser) addresses() (device, queue uintptr) { return 0, 0 }

func (b *browser) tick() float64 { return 1 }
