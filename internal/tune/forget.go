package tune

import (
	"crypto/sha256"
	"runtime"
	"weak"

	"github.com/shoal/shoal/internal/plan"
)

// meet starts to remember a kernel, until it is collected. It needs the lock.
func (t *Tuner[Code]) meet(k *plan.Kernel) *kernel[Code] {
	known := &kernel[Code]{name: k.Name, planner: plan.NewPlanner(k, t.target), launches: map[string]*launch[Code]{},
		variants: map[string]*compiled[Code]{}, contests: map[[sha256.Size]byte]*contest{}}
	known.planner.Thorough = t.opts.Force != nil
	// A generated kernel lives for ever, and must not keep the device alive.
	tuner := weak.Make(t)
	known.collected = runtime.AddCleanup(k, func(id uint64) {
		if t := tuner.Value(); t != nil {
			t.Forget(id)
		}
	}, k.ID)
	t.kernels[k.ID] = known
	return known
}

// Forget drops what is known of the kernel with this ID, and unloads its code in
// the background. Nothing may be using that code.
func (t *Tuner[Code]) Forget(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.kernels[id]
	if known == nil {
		return
	}
	delete(t.kernels, id)
	known.collected.Stop()
	t.inBackground(func() {
		for _, v := range known.variants {
			v.once.Do(func() {}) // waits for a compile that has begun, and prevents one that has not
			if v.ready() && v.err == nil && t.Unload != nil {
				t.Unload(v.code)
			}
		}
	})
}
