//go:build !shoal_nogpu

package shoal

import (
	"syscall/js"

	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/webgpu"
)

// Adopt has Open use a GPUDevice that the page already has, with the limits that it
// was made with. Closing the [Device] does not destroy it.
func Adopt(device js.Value) Option {
	return func(c *core.Config) {
		c.Name, c.Backends = "webgpu", []driver.Backend{{Name: "webgpu", Driver: webgpu.Adopt(device)}}
	}
}
