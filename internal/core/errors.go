package core

import (
	"errors"
	"fmt"

	"github.com/shoal/shoal/internal/driver"
)

// The errors that no driver returns. Package shoal documents them.
var (
	ErrClosed      = errors.New("closed")
	ErrAccess      = errors.New("access denied")
	ErrOverlap     = errors.New("overlapping arguments")
	ErrWrongDevice = errors.New("wrong device")
	ErrArgument    = errors.New("wrong arguments")
	ErrStale       = errors.New("generated code is stale")
)

// A Fault is a kernel's panic.
type Fault struct {
	Kernel string
	Thread [3]int
	File   string
	Line   int
	Msg    string
}

// failf returns an error of the given kind.
func failf(kind error, format string, args ...any) error {
	return fmt.Errorf("shoal: %w: %w", kind, fmt.Errorf(format, args...))
}

type driverError struct {
	device string
	err    error
}

func (e *driverError) Error() string { return fmt.Sprintf("shoal: %s: %v", e.device, e.err) }
func (e *driverError) Unwrap() error { return e.err }

// fromDriver returns a driver's error for the user, and notes a lost device.
func (d *Device) fromDriver(err error) error {
	if err == nil {
		return nil
	}
	var wrapped error = &driverError{d.ID, err}
	if errors.Is(err, driver.ErrDeviceLost) {
		d.lost.CompareAndSwap(nil, &wrapped)
	}
	return wrapped
}

// fromWait is fromDriver for calls that ask whether work has finished. If one
// fails, nothing tells what memory is still in use, so the device is given up.
func (d *Device) fromWait(err error) error {
	if err != nil && !errors.Is(err, driver.ErrDeviceLost) {
		err = fmt.Errorf("%w: %w", driver.ErrDeviceLost, err)
	}
	return d.fromDriver(err)
}

// loss returns the error with which the device was lost, if it was.
func (d *Device) loss() error {
	if err := d.lost.Load(); err != nil {
		return *err
	}
	return nil
}
