//go:build !shoal_nogpu && (linux || darwin) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Drivers that are built on LLVM install signal handlers of their own as they start
// and as they compile. Go would then miss signals, and a nil dereference could end
// the process.

// An action has room for any system's struct sigaction, which starts with the handler.
type action struct {
	handler uintptr
	rest    [62]uint32
}

// onStack makes the handler use the alternate stack, as all must in a Go program.
func (a *action) onStack() {
	if runtime.GOOS == "darwin" {
		a.rest[1] |= 0x1 // after a mask of 4 bytes
	} else {
		a.rest[32] |= 0x08000000 // after one of 128
	}
}

// isFunction reports whether the handler is neither SIG_DFL nor SIG_IGN.
func (a *action) isFunction() bool { return a.handler > 1 }

// The C library is loaded wherever purego is, and it always has sigaction.
var sigaction = sync.OnceValue(func() (f func(signal int32, set, old unsafe.Pointer) int32) {
	purego.RegisterLibFunc(&f, purego.RTLD_DEFAULT, "sigaction")
	return f
})

func actionOf(signal int) *action {
	a := new(action)
	sigaction()(int32(signal), nil, unsafe.Pointer(a))
	return a
}

var signals struct {
	sync.Mutex
	keepers int
	saved   [32]*action
}

// keepSignals notes the signal handlers, and returns what puts back those that a
// driver has replaced.
func keepSignals() (restore func()) {
	signals.Lock()
	defer signals.Unlock()
	if signals.keepers++; signals.keepers == 1 { // otherwise a driver's may be in place
		for signal := 1; signal < len(signals.saved); signal++ {
			signals.saved[signal] = actionOf(signal)
		}
	}
	return restoreSignals
}

func restoreSignals() {
	signals.Lock()
	defer signals.Unlock()
	signals.keepers--
	gos := signals.saved[syscall.SIGSEGV].handler
	for signal := 1; signal < len(signals.saved); signal++ {
		switch now := actionOf(signal); {
		case now.handler == signals.saved[signal].handler:
		case now.handler == gos || !now.isFunction(): // package os/signal did that
			signals.saved[signal] = now
		case signal == int(syscall.SIGFPE):
			// Drivers for processors need this one to divide by zero, and Go does not.
			now.onStack()
			sigaction()(int32(signal), unsafe.Pointer(now), nil)
		default:
			sigaction()(int32(signal), unsafe.Pointer(signals.saved[signal]), nil)
		}
	}
}
