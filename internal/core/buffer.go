package core

// A Buffer is a handle to a range of device memory.
type Buffer struct{}
