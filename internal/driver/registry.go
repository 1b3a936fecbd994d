package driver

import (
	"slices"
	"sync"
)

// A Backend is a driver with the name that selects it.
type Backend struct {
	Name   string
	Driver Driver

	// NoGPU, if it is set, may tell without loading the back end that it has at most
	// Software devices.
	NoGPU func() bool
}

var registry struct {
	sync.Mutex
	backends []Backend
}

// Register adds a back end that is not built in, for tests.
func Register(name string, d Driver) {
	registry.Lock()
	defer registry.Unlock()
	registry.backends = append(registry.backends, Backend{Name: name, Driver: d})
}

// Registered lists what Register added.
func Registered() []Backend {
	registry.Lock()
	defer registry.Unlock()
	return slices.Clone(registry.backends)
}
