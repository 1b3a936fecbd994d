//go:build shoal_nogpu || !(linux || darwin || windows) || android || ios || !(amd64 || arm64)

package opencl

import (
	"fmt"
	"runtime"

	"github.com/shoal/shoal/internal/driver"
)

var errAbsent = fmt.Errorf("not in this %s/%s build: it needs linux, darwin or windows on amd64 or arm64, without the tag shoal_nogpu", runtime.GOOS, runtime.GOARCH)

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) { return nil, errAbsent }

// Open implements driver.Driver.
func (Driver) Open(int, bool) (driver.Device, error) { return nil, errAbsent }
