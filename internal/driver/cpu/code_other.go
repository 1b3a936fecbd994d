//go:build !linux && !darwin && !freebsd && !windows

package cpu

import (
	"errors"
	"runtime"
)

var errNoCode = errors.New("no executable memory is made on " + runtime.GOOS)

func mapCode([]byte) ([]byte, error) { return nil, errNoCode }
func unmapCode([]byte) error         { return errNoCode }
