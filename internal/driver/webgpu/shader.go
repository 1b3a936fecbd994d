package webgpu

import (
	"errors"
	"slices"
	"time"

	"github.com/shoal/shoal/internal/driver"
)

// A Shader is WGSL that was written by hand, to be timed beside Shoal's. Binding 0
// is its uniform buffer, and its entry is "main".
type Shader struct {
	Source   string
	Uniforms []byte
	Buffers  []uintptr // the Handles of bindings 1 and up
	Writable []bool
	Groups   [3]uint32
}

// Timer compiles a shader for a device of this package. Each call of the function
// that it returns runs the shader, and gives its time as a kernel's is given.
func (sh Shader) Timer(opened driver.Device) (func() (time.Duration, error), error) {
	s, bound := &stream{device: opened.(*device)}, make([]span, len(sh.Buffers))
	var p pipeline
	err := s.do(func() (err error) {
		for _, whole := range s.buffers {
			if i := slices.Index(sh.Buffers, whole.buffer.address()); i >= 0 {
				bound[i] = whole
			}
		}
		if slices.Contains(bound, span{}) {
			return errors.New("a shader needs distinct buffers of its own device")
		}
		p, err = s.gpu.newPipeline(ownShader(sh.Source, sh.Writable))
		return err
	})
	run := func() error {
		s.gpu.write(s.uniforms, sh.Uniforms)
		s.dispatch(p, bound, sh.Groups)
		return s.conclude(nil)
	}
	return func() (time.Duration, error) {
		start, end := &marker{device: s.device, timed: true}, &marker{device: s.device, timed: true}
		if err := errors.Join(s.Mark(start), s.add(run), s.Mark(end), s.Wait()); err != nil {
			return 0, err
		}
		return end.Since(start)
	}, err
}
