//go:build js && !shoal_nogpu

package webgpu

import (
	"bytes"
	"sync"
	"syscall/js"
)

var uint8Array = js.Global().Get("Uint8Array")

// then calls f, which must not block, once a promise is settled.
func then(promise js.Value, f func(js.Value, error)) {
	var fulfilled, rejected js.Func
	settled := func(v js.Value, err error) any {
		fulfilled.Release()
		rejected.Release()
		f(v, err)
		return nil
	}
	fulfilled = js.FuncOf(func(_ js.Value, args []js.Value) any { return settled(args[0], nil) })
	rejected = js.FuncOf(func(_ js.Value, args []js.Value) any { return settled(js.Value{}, js.Error{Value: args[0]}) })
	promise.Call("then", fulfilled, rejected)
}

func await(promise js.Value) (v js.Value, err error) {
	done := make(chan struct{})
	then(promise, func(result js.Value, failure error) {
		v, err = result, failure
		close(done)
	})
	<-done
	return v, err
}

// lend calls the JavaScript function f with a Uint8Array of data, which f must not keep.
func lend(data []byte, f js.Value) {
	if canLendInPlace() {
		lendInPlace(data, f)
		return
	}
	copied := uint8Array.New(len(data))
	js.CopyBytesToJS(copied, data)
	f.Invoke(copied)
}

// lendInPlace copies nothing. Go's wasm_exec.js carries out CopyBytesToJS by calling
// the destination's set method with a view of linear memory, so f takes that
// method's place. No growth of the memory can come between the view and its use.
func lendInPlace(data []byte, f js.Value) {
	borrower := uint8Array.New(0)
	js.Global().Get("Object").Call("defineProperty", borrower, "length", object{"value": len(data)})
	borrower.Set("set", f)
	js.CopyBytesToJS(borrower, data)
}

// canLendInPlace reports whether this page's wasm_exec.js works that way.
var canLendInPlace = sync.OnceValue(func() bool {
	sent, received := []byte{1, 2, 3, 4, 5}, make([]byte, 5)
	sink := uint8Array.New(len(sent))
	lendInPlace(sent, sink.Get("set").Call("bind", sink))
	js.CopyBytesToGo(received, sink)
	return bytes.Equal(sent, received)
})
