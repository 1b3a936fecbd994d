package host

import (
	"cmp"
	"runtime"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/plan"
)

// Interpreter is the target of kernels that have no Go function.
var Interpreter = plan.Target{Name: "interpreter", Units: runtime.NumCPU(), SharedBytes: 1 << 20, MaxGroupSize: 1024, MaxParams: 1 << 16}

// Load implements driver.Device. A variant is interpreted as it is.
func (Device) Load(v *plan.Variant) (driver.Code, error) { return v, nil }

// Unload implements driver.Device.
func (Device) Unload(driver.Code) error { return nil }

// Dispatch implements driver.Stream.
func (Stream) Dispatch(d *driver.Dispatch) error {
	err := interp.Run(d.Code.(*plan.Variant).Func, interp.Launch{Groups: d.Groups, GroupSize: d.GroupSize, Params: d.Params,
		Memory: Addresses(d.Memories), Workers: runtime.GOMAXPROCS(0), Cancel: d.Context.Done()})
	return cmp.Or(d.Context.Err(), err)
}

// Addresses returns the interpreter's view of memories that the host can address.
func Addresses(memories []driver.Memory) func(addr uint64) []byte {
	return func(addr uint64) (longest []byte) {
		for _, m := range memories {
			if off := addr - m.Addr; off < uint64(m.Size) && int(m.Size)-int(off) > len(longest) {
				longest = m.Bytes()[off:]
			}
		}
		return longest
	}
}
