//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

// A script answers some of the driver's functions. The others succeed.
type script map[*clib.Func]func(args []uintptr) (status uintptr)

// open returns a device that calls the script, and a count of its calls.
func (s script) open(t *testing.T) (*device, map[*clib.Func]int) {
	calls, real := map[*clib.Func]int{}, invoke
	t.Cleanup(func() { invoke = real })
	invoke = func(f *clib.Func, args ...uintptr) uintptr {
		switch calls[f]++; {
		case s[f] != nil:
			return s[f](slices.Clone(args))
		case f == cuGetErrorString:
			return statusInvalidValue
		case f == cuLibraryLoadData, f == cuLibraryGetKernel:
			return answer(args[0], uint64(calls[f]))
		}
		return 0
	}
	d := &device{context: 1, libraries: map[kernel]*loaded{}}
	d.info.Target.SharedBytes = 48 << 10
	return d, calls
}

func answer(output uintptr, value uint64) (success uintptr) {
	**(**uint64)(unsafe.Pointer(&output)) = value
	return 0
}

func TestImportNeedsMemoryBehindEveryByte(t *testing.T) {
	// Of four reserved pages, the third is not mapped.
	const start, page, notFound, illegalAddress = 1 << 32, 1 << 21, 500, 700
	var alias uint64
	var status uintptr
	d, _ := script{
		cuPointerGetAttribute: func(args []uintptr) uintptr {
			return status + answer(args[0], map[uintptr]uint64{pointerRangeStart: start, pointerRangeSize: 4 * page,
				pointerMemoryType: memoryDevice, pointerOnDevice: uint64(args[2]) + alias}[args[1]])
		},
		cuMemGetAddressRange: func(args []uintptr) uintptr {
			if (args[2]-start)/page == 2 {
				return notFound
			}
			return answer(args[0], uint64(args[2]&^(page-1))) + answer(args[1], page)
		},
	}.open(t)
	try := func(size int64, want error) {
		t.Helper()
		if _, err := d.Import(driver.Memory{Addr: start + 16, Size: size}); !errors.Is(err, want) {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
	try(2*page-16, nil)
	try(2*page-15, driver.ErrRange)
	try(4*page-16, driver.ErrRange)
	alias = page
	try(1, driver.ErrRange)
	status = illegalAddress
	try(1, driver.ErrDeviceLost)
}

func TestCloseReleasesAllAfterAnError(t *testing.T) {
	const launchFailed = 719
	d, calls := script{cuLibraryUnload: func([]uintptr) uintptr { return launchFailed }}.open(t)
	for range 3 {
		if _, err := d.load("", "kernel"); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); !errors.Is(err, driver.ErrDeviceLost) || calls[cuLibraryUnload] != 3 || calls[cuDevicePrimaryCtxRelease] != 1 {
		t.Errorf("got %v, after unloading %d libraries and releasing %d contexts", err, calls[cuLibraryUnload], calls[cuDevicePrimaryCtxRelease])
	}
}

func TestKernelsThatCannotFitAreUnloaded(t *testing.T) {
	d, calls := script{cuFuncGetAttribute: func(args []uintptr) uintptr {
		return answer(args[0], map[uintptr]uint64{funcMaxThreads: 128, funcSharedBytes: 40 << 10}[args[1]])
	}}.open(t)
	for says, f := range map[string]driver.Foreign{
		"128 threads":   {Group: [3]int{129, 1, 1}},
		"64 along z":    {Group: [3]int{1, 1, 65}},
		"shared memory": {Group: [3]int{1, 1, 1}, SharedBytes: 8<<10 + 1},
	} {
		f.Source = ".entry k {}"
		if _, _, err := d.LoadForeign(f); !errors.Is(err, driver.ErrRange) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	if _, _, err := d.LoadForeign(driver.Foreign{Source: ".entry k {}", Group: [3]int{2, 1, 64}, SharedBytes: 8 << 10}); err != nil {
		t.Error(err)
	}
	if len(d.libraries) != 1 || calls[cuLibraryUnload] != 3 {
		t.Errorf("%d libraries are left, and %d were unloaded", len(d.libraries), calls[cuLibraryUnload])
	}
}

func TestTallGridsAreRefused(t *testing.T) {
	d, calls := script{}.open(t)
	st, err := d.newStream()
	if err != nil {
		t.Fatal(err)
	}
	for rows, want := range map[uint32]error{65535: nil, 65536: driver.ErrRange} {
		if err := st.Dispatch(&driver.Dispatch{Code: kernel(1), Groups: [2]uint32{1, rows}}); !errors.Is(err, want) {
			t.Errorf("%d rows: got %v, want %v", rows, err, want)
		}
	}
	if calls[cuLaunchKernel] != 1 {
		t.Errorf("%d launches reached the driver", calls[cuLaunchKernel])
	}
}
