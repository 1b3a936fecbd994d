// Package core is the run time above the drivers: ordering, lifetimes, pooling,
// staging, errors and cancellation.
//
// Everything that touches memory is an op (op.go). Issuing one gives it a place
// in the device's program order and lists the earlier ops that it conflicts
// with. Launches and asynchronous transfers then wait their turn in a Queue
// (queue.go); other transfers run on the caller's goroutine.
//
// A launch whose arguments are all in place on the device is streamed: it is
// handed to the driver behind those still in flight, and its end is noticed
// later, when someone cares (flight.go). Every other op runs alone, from start
// to end, on the goroutine whose turn it is.
//
// Device.mu guards the order, the queues and all reference counts. It is never
// held across a call to a driver.
package core
