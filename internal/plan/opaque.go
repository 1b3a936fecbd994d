package plan

import "github.com/shoal/shoal/internal/opt"

// Opaque returns a kernel whose code is not known, but only which of its memories
// it may read and write. It cannot be planned, and nothing fuses with it.
func Opaque(name string, group [3]int, mems []opt.Memory) *Kernel {
	return &Kernel{Name: name, Group: group, Mems: mems}
}

func (k *Kernel) opaque() bool { return k.apart == nil }
