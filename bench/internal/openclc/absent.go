//go:build shoal_nogpu || !(linux || darwin || windows) || android || ios || !(amd64 || arm64)

package openclc

import (
	"errors"
	"time"
)

// Build fails, as this build has no OpenCL.
func Build(uintptr, string) (Program, error) { return 0, errors.ErrUnsupported }

// Time fails likewise.
func (Launch) Time(uintptr, [3]int, [3]int) (time.Duration, error) { return 0, errors.ErrUnsupported }
