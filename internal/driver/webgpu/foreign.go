package webgpu

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/wgsl"
)

type foreignKernel struct {
	driver.Signature
	pipeline pipeline
	shader   shader // with the least sizes that are known to be enough, where the Signature has none
}

// maxGroupsAlong is what every adapter allows along an axis.
const maxGroupsAlong = 65535

// LoadForeign implements driver.ForeignLoader.
func (d *device) LoadForeign(f driver.Foreign) (driver.Code, driver.Signature, error) {
	signature, err := wgsl.Describe(f)
	if err != nil {
		return nil, signature, err
	}
	s := shader{source: f.Source, entry: signature.Name}
	for _, p := range signature.Params {
		switch {
		case p.Value:
			s.bindings = append(s.bindings, binding{kind: asUniform})
		case p.ReadOnly:
			s.bindings = append(s.bindings, binding{kind: asReadOnly})
		default:
			s.bindings = append(s.bindings, binding{kind: asWritable})
		}
	}
	if len(s.bindings) == 0 {
		return nil, signature, fmt.Errorf("%w: %s has no bindings, and so can do nothing", driver.ErrBuild, signature.Name)
	}
	p, err := d.gpu.newPipeline(s)
	if err != nil {
		return nil, signature, fmt.Errorf("%w: %w", driver.ErrBuild, err)
	}
	return &foreignKernel{signature, p, s}, signature, nil
}

// check finds what would make a dispatch invalid, which would lose the device.
func (k *foreignKernel) check(l *driver.ForeignLaunch) error {
	if slices.Max(l.Groups[:]) > maxGroupsAlong {
		return fmt.Errorf("%w: %s: WebGPU allows %d groups along an axis, and the grid has %v", driver.ErrRange, k.Name, maxGroupsAlong, l.Groups)
	}
	for i, arg := range l.Args {
		switch p := k.Params[i]; {
		case arg.Size == 0:
		case arg.Addr%4 != 0:
			return fmt.Errorf("%w: %s: %s must start at a multiple of 4 bytes", driver.ErrRange, k.Name, p.Name)
		case roundUp(arg.Size, 4) < p.Least:
			return fmt.Errorf("%w: %s: %s %s needs %d bytes, and was given %d", driver.ErrRange, k.Name, p.Name, p.Declared, p.Least, arg.Size)
		case arg.Written && slices.ContainsFunc(l.Args[:i], func(other driver.ForeignArg) bool { return other.Written && other.Memory == arg.Memory }):
			return fmt.Errorf("%w: %s: WebGPU cannot write one range through %s and another binding", driver.ErrUnsupported, k.Name, p.Name)
		}
	}
	return nil
}

// boundBytes returns the size of the i'th argument's binding.
func (k *foreignKernel) boundBytes(args []driver.ForeignArg, i int) int64 {
	if value := args[i].Value; value != nil {
		return roundUp(int64(len(value))+bufferAlign, bindingAlign)
	}
	return max(roundUp(args[i].Size, 4), roundUp(k.Params[i].Least, 4), 4)
}

// checkSizes is for the types that Describe could not measure. Only the adapter's
// compiler can say whether a binding is large enough for those, so it is asked about
// each that is smaller than any before.
func (d *device) checkSizes(k *foreignKernel, args []driver.ForeignArg) error {
	asked, news := k.shader, false
	asked.bindings = slices.Clone(asked.bindings)
	for i, b := range asked.bindings {
		if size := k.boundBytes(args, i); k.Params[i].Least == 0 && (b.least == 0 || size < b.least) {
			asked.bindings[i].least, news = size, true
		}
	}
	if !news {
		return nil
	}
	p, err := d.gpu.newPipeline(asked)
	if err != nil {
		return fmt.Errorf("%w: %s: an argument is too small for its binding: %w", driver.ErrRange, k.Name, err)
	}
	d.gpu.releasePipeline(p)
	k.shader = asked
	return nil
}

// bindsInPlace reports whether the i'th argument needs no copy. A binding is whole
// words at a round offset, and a buffer that one may write is in no other.
func (k *foreignKernel) bindsInPlace(args []driver.ForeignArg, i int) bool {
	m := args[i].Memory
	for j, other := range args[:i] {
		if other.Size > 0 && other.Addr/addressSpan == m.Addr/addressSpan && !(k.Params[i].ReadOnly && k.Params[j].ReadOnly) {
			return false
		}
	}
	return m.Size > 0 && m.Size%4 == 0 && m.Offset()%bindingAlign == 0
}

func (s *stream) dispatchForeign(k *foreignKernel, l *driver.ForeignLaunch) error {
	if err := k.check(l); err != nil {
		return err
	}
	return s.add(func() error {
		if err := s.checkSizes(k, l.Args); err != nil {
			return err
		}
		var values []byte
		var copied []int
		bindings := make([]span, len(l.Args))
		for i, arg := range l.Args {
			switch size := k.boundBytes(l.Args, i); {
			case arg.Value != nil:
				bindings[i] = s.uniforms.slice(int64(len(values)), size)
				values = append(append(values, arg.Value...), make([]byte, size-int64(len(arg.Value)))...)
			case k.bindsInPlace(l.Args, i):
				bindings[i] = s.spanOf(arg.Memory)
			default:
				scratch, err := s.needScratch(1+i, size) // the first is move's
				if err != nil {
					return err
				}
				bindings[i], copied = scratch.slice(0, size), append(copied, i)
			}
		}
		if len(values) > uniformBytes {
			return fmt.Errorf("%w: %s: its uniforms take more than %d bytes: use a storage binding", driver.ErrUnsupported, k.Name, uniformBytes)
		} else if len(values) > 0 {
			s.gpu.write(s.uniforms, values)
		}
		for _, i := range copied {
			if m := l.Args[i].Memory; m.Size > 0 {
				s.gpu.copy(bindings[i], s.spanOf(m).words())
			} else {
				s.gpu.clear(bindings[i]) // nothing cannot be bound
			}
		}
		var stamps span
		if s.timed {
			stamps = s.stamps
		}
		g := s.gpu.newGroup(k.pipeline, bindings)
		s.gpu.dispatch(k.pipeline, g, l.Groups, stamps)
		s.gpu.releaseGroup(g)
		for _, i := range copied {
			if err := s.copyBack(l.Args[i], bindings[i]); err != nil {
				return err
			}
		}
		return s.conclude(nil)
	})
}

// copyBack brings home what was written to an argument's copy, and not a byte more.
func (s *stream) copyBack(arg driver.ForeignArg, from span) error {
	whole := arg.Size &^ 3
	if arg.Written && whole > 0 {
		s.gpu.copy(s.spanOf(arg.Slice(0, whole)), from.slice(0, whole))
	}
	if !arg.Written || whole == arg.Size {
		return nil
	}
	if err := s.submit(); err != nil { // before move writes its own uniforms
		return err
	}
	return s.move(arg.Slice(whole, arg.Size-whole), from.slice(whole, arg.Size-whole), 0)
}
