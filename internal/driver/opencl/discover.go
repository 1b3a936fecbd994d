//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/clc"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

const (
	vendorNVIDIA = 0x10de

	// Kernels without lanes run in groups of this size.
	minGroupSize = 256
	maxGroupSize = 1024
	// Shoal's flags and the driver's own data need a little shared memory too.
	sharedReserve = 64
	// The planner counts parameters that a variant may not use, so the device's own
	// limit is checked as each is loaded.
	maxParams = 512
)

// traits are what a driver says of a device.
type traits struct {
	name, version, profile, language string
	extensions                       []string

	kind, floats                  uint64
	vendor, units, clock          uint32
	generation                    uint32 // the major compute capability of one of NVIDIA's
	memory, maxAlloc, shared      uint64
	groupSize, parameterBytes     uintptr
	usable, littleEndian, unified bool
}

// A model is a device that can run Shoal's code.
type model struct {
	traits
	platform, id uintptr
}

func traitsOf(id uintptr) (t traits, err error) {
	note := func(failure error) { err = cmp.Or(err, failure) }
	str := func(which uintptr) string {
		s, err := text(clGetDeviceInfo, id, which)
		note(err)
		return s
	}
	u32 := func(which uintptr) uint32 {
		n, err := query[uint32](clGetDeviceInfo, id, which)
		note(err)
		return n
	}
	u64 := func(which uintptr) uint64 {
		n, err := query[uint64](clGetDeviceInfo, id, which)
		note(err)
		return n
	}
	t = traits{
		name: str(deviceName), version: str(driverVersion), profile: str(deviceProfile), language: str(deviceCVersion),
		extensions: strings.Fields(str(deviceExtensions)),
		kind:       u64(deviceType), floats: u64(deviceSingleFPConfig),
		vendor: u32(deviceVendorID), units: u32(deviceComputeUnits), clock: u32(deviceClockFrequency),
		memory: u64(deviceGlobalMemSize), maxAlloc: min(u64(deviceMaxAllocSize), 1<<driver.OffsetBits-1), shared: u64(deviceLocalMemSize),
		groupSize: min(uintptr(u64(deviceMaxGroupSize)), maxGroupSize), parameterBytes: uintptr(u64(deviceMaxParameterSize)),
		usable:       u32(deviceAvailable) != 0 && u32(deviceCompilerAvailable) != 0,
		littleEndian: u32(deviceEndianLittle) != 0, unified: u32(deviceHostUnifiedMemory) != 0,
	}
	if t.has("cl_nv_device_attribute_query") {
		t.generation = u32(deviceCapabilityMajorNV)
	}
	sizes, failure := list[uintptr](clGetDeviceInfo, 1, id, deviceMaxItemSizes)
	if note(failure); len(sizes) > 0 {
		t.groupSize = min(t.groupSize, sizes[0])
	}
	return t, err
}

// refusal says why Shoal cannot use the device, if it cannot.
func (t *traits) refusal() error {
	var major, minor int
	_, _ = fmt.Sscanf(t.language, "OpenCL C %d.%d", &major, &minor) // what does not parse is too old
	switch {
	case !t.usable:
		return errors.New("it is not available, or has no compiler")
	case 10*major+minor < 12:
		return fmt.Errorf("it has %q, and 1.2 is needed", t.language)
	case t.profile != "FULL_PROFILE":
		return errors.New("it has only the embedded profile")
	case !t.littleEndian:
		return errors.New("it is big-endian")
	case t.groupSize < minGroupSize:
		return fmt.Errorf("its groups have at most %d threads, and %d are needed", t.groupSize, minGroupSize)
	}
	return nil
}

func (t *traits) has(extension string) bool { return slices.Contains(t.extensions, extension) }

// software reports whether the host's processor runs the kernels. A simulator
// claims to be of every type.
func (t *traits) software() bool {
	return t.kind&typeCPU != 0 || strings.Contains(t.name, "llvmpipe") || strings.Contains(t.name, "Basic Render")
}

func (t *traits) dialect() clc.Dialect {
	ptx := t.vendor == vendorNVIDIA && t.has("cl_nv_compiler_options")
	return clc.Dialect{OffsetBits: driver.OffsetBits, PTX: ptx, MinNaN: ptx && t.generation >= 8,
		Reloads:    strings.Contains(t.language, "PoCL") && strings.HasPrefix(t.version, "7."),
		WideDivide: t.floats&fpCorrectlyRounded == 0 && t.has("cl_khr_fp64")}
}

// inexact lists the ways in which the device's float32 results differ from Go's.
func (t *traits) inexact() (ways []string) {
	if t.floats&fpDenorm == 0 {
		ways = append(ways, "float32 subnormals may count as zero")
	}
	if t.floats&fpCorrectlyRounded == 0 && !t.dialect().WideDivide {
		ways = append(ways, "float32 division may be 2.5 ulp out, and square roots 3")
	}
	return ways
}

// optional names what each extension gives a kernel.
var optional = []struct{ extension, gives string }{
	{"cl_khr_fp64", "float64"},
	{"cl_khr_int64_base_atomics", "64-bit atomics"},
	{"cl_khr_int64_extended_atomics", "64-bit atomic min, max, and, or and xor"},
}

func (t *traits) info() driver.Info {
	var notes []string
	if t.software() {
		notes = append(notes, "runs on the processor, so it is opened only by name")
	}
	notes = append(notes, t.inexact()...)
	for _, o := range optional {
		if !t.has(o.extension) {
			notes = append(notes, "no "+o.gives)
		}
	}
	lacks := opt.OpenCLLacks
	if t.kind&typeCPU != 0 {
		lacks |= opt.Tails
	}
	return driver.Info{
		Name: t.name, Memory: int64(t.memory), Note: strings.Join(notes, "; "),
		GPU: t.kind&typeGPU != 0 && !t.software(), Software: t.kind&typeGPU == 0 || t.software(),
		// OpenCL does not promise that a running kernel sees a write. Processors do.
		Unstoppable: t.kind != typeCPU,
		LooseFloats: len(t.inexact()) > 0, NoFloat64: !t.has("cl_khr_fp64"),
		Target: plan.Target{
			Name:  t.name + " OpenCL " + t.version,
			Units: int(t.units), SharedBytes: int(t.shared) - sharedReserve, MaxGroupSize: int(t.groupSize), MaxParams: maxParams,
			Lacks: lacks, Language: ir.Language{Name: ir.OpenCL},
		},
	}
}

// speed ranks devices. Vendors' compute units are not alike, so a GPU with memory of
// its own comes before any that shares the host's.
func (t *traits) speed() uint64 {
	speed := uint64(t.units) * uint64(t.clock)
	if t.info().GPU {
		speed |= 1 << 63
	}
	if !t.unified {
		speed |= 1 << 62
	}
	return speed
}

var models = sync.OnceValues(func() ([]model, error) {
	defer keepSignals()()
	if err := library.Load(LibraryFile()); err != nil {
		return nil, fmt.Errorf("no OpenCL library: %w", err)
	}
	const handleSize = unsafe.Sizeof(uintptr(0))
	platforms, err := list[uintptr](clGetPlatformIDs, handleSize)
	if err != nil && !isStatus(err, statusPlatformNotFound) {
		return nil, err
	} else if len(platforms) == 0 {
		return nil, errors.New("the OpenCL library finds no vendor's driver")
	}
	var found []model
	reasons := []error{errors.New("no OpenCL device can be used")}
	for _, platform := range platforms {
		ids, err := list[uintptr](clGetDeviceIDs, handleSize, platform, typeAll)
		if err != nil && !isStatus(err, statusDeviceNotFound) {
			reasons = append(reasons, err)
		}
		for _, id := range ids {
			t, err := traitsOf(id)
			if err = cmp.Or(err, t.refusal()); err != nil {
				reasons = append(reasons, fmt.Errorf("%s: %w", t.name, err))
			} else {
				found = append(found, model{t, platform, id})
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.Join(reasons...)
	}
	slices.SortStableFunc(found, func(a, b model) int { return cmp.Compare(b.speed(), a.speed()) })
	return found, nil
})

func isStatus(err error, status int32) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == status
}

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) {
	found, err := models()
	var infos []driver.Info
	for _, m := range found {
		infos = append(infos, m.info())
	}
	return infos, err
}

// Open implements driver.Driver.
func (Driver) Open(index int, exact bool) (driver.Device, error) {
	found, err := models()
	if err != nil {
		return nil, err
	}
	return found[index].open(exact)
}
