//go:build js && !shoal_nogpu

package webgpu

import (
	"syscall/js"

	"github.com/shoal/shoal/internal/driver"
)

// GPUDevice returns the browser's own object.
func (d *device) GPUDevice() js.Value { return d.gpu.(*browser).device }

// ControlJS calls f with the GPUBuffer that holds m. Every command is submitted as it
// is given, so what f submits comes after them, and before the stream's end.
func (s *stream) ControlJS(m driver.Memory, f func(buffer js.Value, offset int64)) error {
	var place span
	err := s.add(func() error {
		place = s.spanOf(m)
		return nil
	})
	if err == nil {
		f(handleOf(place), place.offset)
	}
	return err
}
