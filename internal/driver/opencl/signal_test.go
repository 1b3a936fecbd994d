//go:build !shoal_nogpu && (linux || darwin) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// atStart is what Go installed, before any test loaded a driver.
var atStart = func() (handlers [32]uintptr) {
	for i := 1; i < len(handlers); i++ {
		handlers[i] = actionOf(i).handler
	}
	return handlers
}()

var nowhere *int

func TestSignalsStillReachGo(t *testing.T) {
	runMapped(t, openAs(t, func(*traits) {}), rootOfRatio(t))
	for i := 1; i < len(atStart); i++ {
		if s := syscall.Signal(i); s != syscall.SIGFPE && actionOf(i).handler != atStart[i] {
			t.Fatalf("the driver has the handler of %v", s)
		}
	}

	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTERM)
	defer signal.Stop(caught)
	for _, s := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTERM} {
		ok(t, syscall.Kill(os.Getpid(), s))
		select {
		case <-caught:
		case <-time.After(time.Minute):
			t.Fatalf("%v was lost", s)
		}
	}

	defer func() {
		if _, panicked := recover().(runtime.Error); !panicked {
			t.Error("a nil dereference did not panic")
		}
	}()
	*nowhere++
}
