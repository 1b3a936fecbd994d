package core

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// A program is a kernel linked with its type and func arguments, and where its
// arguments lie in a Frame. All devices share it.
type program struct {
	body  reflect.Type // of Frame.body; nil if the kernel was made at run time
	funcs []*funcInstance
	dialect

	linked   sync.Once
	err      error
	decls    []*Decl // the kernel's, then its funcs'
	kernel   *plan.Kernel
	straight bool         // it has no loop and no atomic
	scalars  []uintptr    // the offset of each of kernel.Scalars
	mems     []memField   // one for each of kernel.Mems
	foreign  *foreignCall // in place of IR
	copies   sync.Pool    // of the body, for the go device
}

// A dialect is all of a device that linking depends on.
type dialect struct {
	exact    bool
	language ir.Language
}

func (d *Device) dialectFor(f *Frame) dialect {
	// The go device gives gc's answer, and an unfused one stands in for that.
	return dialect{d.Config.Exact || d.RunsGo && f.body == nil, d.Target.Language}
}

type memField struct {
	opt.Memory
	offset uintptr
	name   string
}

// program returns the frame's program, linked.
func (f *Frame) program(dialect dialect) (*program, error) {
	if f.loose != nil && f.loose.program != nil {
		return f.loose.program, nil
	}
	d, body := f.decl, reflect.TypeOf(f.body)
	find := func() *program {
		if known := d.programs.Load(); known != nil {
			for _, p := range *known {
				if p.body == body && p.dialect == dialect && slices.Equal(p.funcs, f.funcs) {
					return p
				}
			}
		}
		return nil
	}
	p := find()
	if p == nil {
		d.mu.Lock()
		if p = find(); p == nil {
			p = &program{body: body, funcs: slices.Clone(f.funcs), dialect: dialect}
			known := []*program{p}
			if old := d.programs.Load(); old != nil {
				known = append(known, *old...)
			}
			d.programs.Store(&known)
		}
		d.mu.Unlock()
	}
	p.linked.Do(func() { p.err = p.link(d) })
	return p, p.err
}

func (p *program) link(d *Decl) error {
	var types []reflect.Type
	params := d.params
	if p.body != nil {
		for field := range p.body.Elem().Field(0).Type.Fields() {
			if field.Name == "_" {
				types = append(types, field.Type.Elem().Elem())
			} else {
				params = append(params, field)
			}
		}
	}
	source, err := p.source(&funcInstance{d, types})
	if err != nil {
		return err
	}
	for _, f := range p.funcs {
		if f == nil {
			return failf(driver.ErrUnsupported, "%s was given a zero Func", d.Name)
		}
		arg, err := p.source(f)
		if err != nil {
			return err
		}
		source.Funcs = append(source.Funcs, arg)
	}
	if p.kernel, err = plan.Link(source, p.exact); err != nil {
		return compileError(d.Name, err)
	}
	p.straight = !contains(p.kernel.IR(), ir.OpLoop, ir.OpFor, ir.OpAtomic)
	for _, s := range p.kernel.Scalars {
		p.scalars = append(p.scalars, params[s.Param].Offset+uintptr(s.Offset))
	}
	for _, m := range p.kernel.Mems {
		param := params[m.Param]
		p.mems = append(p.mems, memField{m, param.Offset + uintptr(m.Offset), param.Name})
	}
	return nil
}

func contains(f *ir.Func, ops ...ir.Op) bool {
	for in := range f.Body.All() {
		if slices.Contains(ops, in.Op) {
			return true
		}
	}
	return false
}

// compileError tells Go that cannot run from a failure of the compiler's own.
func compileError(kernel string, err error) error {
	if _, refused := errors.AsType[*opt.Refusal](err); refused {
		return failf(driver.ErrUnsupported, "%s: %w", kernel, err)
	}
	return fmt.Errorf("shoal: compiling %s: %w", kernel, err)
}

func (p *program) source(f *funcInstance) (plan.Source, error) {
	d := f.decl
	p.decls = append(p.decls, d)
	source := plan.Source{Entry: d.Entry, Language: p.language}
	err := d.checkSources()
	if err != nil {
		return source, failf(ErrStale, "%s: %w", d.Name, err)
	}
	if source.Module, err = d.File.module(); err != nil {
		return source, failf(driver.ErrUnsupported, "the IR of %s: %w", d.Name, err)
	}
	source.Methods = map[string]plan.Source{}
	for i, t := range f.types {
		arg, err := typeOf(t, nil)
		if err != nil {
			return source, failf(driver.ErrUnsupported, "%s[%v]: %w", d.Name, t, err)
		}
		source.Types = append(source.Types, arg)
		for name, method := range methodSet(t) {
			if source.Methods[ir.Method(i, name)], err = p.source(&funcInstance{decl: method}); err != nil {
				return source, err
			}
		}
	}
	return source, nil
}

var basicTypes = map[reflect.Kind]*ir.Type{
	reflect.Bool: ir.Bool, reflect.String: ir.String,
	reflect.Int8: ir.I8, reflect.Int16: ir.I16, reflect.Int32: ir.I32, reflect.Int64: ir.I64, reflect.Int: ir.I64,
	reflect.Uint8: ir.U8, reflect.Uint16: ir.U16, reflect.Uint32: ir.U32, reflect.Uint64: ir.U64,
	reflect.Uint: ir.U64, reflect.Uintptr: ir.U64,
	reflect.Float32: ir.F32, reflect.Float64: ir.F64, reflect.Complex64: ir.C64, reflect.Complex128: ir.C128,
}

// typeOf returns the IR's form of t, which lies within the types in outer.
func typeOf(t reflect.Type, outer []reflect.Type) (*ir.Type, error) {
	if basic, ok := basicTypes[t.Kind()]; ok {
		if basic.Size != int64(t.Size()) {
			return nil, fmt.Errorf("%v has %d bytes on %s, and %d in kernels", t, t.Size(), runtime.GOARCH, basic.Size)
		}
		return basic, nil
	}
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%v is a recursive type", t)
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Struct:
		var fields []*ir.Type
		for field := range t.Fields() {
			fieldType, err := typeOf(field.Type, outer)
			if err != nil {
				return nil, err
			}
			fields = append(fields, fieldType)
		}
		return ir.StructOf(fields...), nil
	case reflect.Array, reflect.Slice, reflect.Pointer:
		elem, err := typeOf(t.Elem(), outer)
		switch {
		case err != nil:
			return nil, err
		case t.Kind() == reflect.Array:
			return ir.ArrayOf(int64(t.Len()), elem), nil
		case t.Kind() == reflect.Slice:
			return ir.SliceOf(elem), nil
		}
		return ir.PointerTo(elem), nil
	}
	return nil, fmt.Errorf("a kernel cannot have a %v as a type argument", t.Kind())
}

func (p *program) name() string { return p.decls[0].Name }

// line returns where a position of the IR is now: edits elsewhere in a file move
// a kernel without making it stale.
func (p *program) line(pos ir.Pos) int {
	for _, d := range p.decls {
		if line := d.lines.Line(pos.File, int(pos.Line)); line != int(pos.Line) {
			return line
		}
	}
	return int(pos.Line)
}

// file names a frame's file as the IR does: by import path and base name.
func (p *program) file(frame runtime.Frame) string {
	dir, rest := path.Split(strings.SplitN(frame.Function, "[", 2)[0])
	pkg, _, _ := strings.Cut(rest, ".")
	base := path.Base(frame.File)
	guess := dir + strings.ReplaceAll(pkg, "%2e", ".") + "/" + base

	// A function's name can mislead: an inlined closure is named after its new
	// home, and package main has another name under go test. So the IR decides.
	best, bestScore := guess, 0
	for _, d := range p.decls {
		module, _ := d.File.module() // it was linked
		for _, f := range module.Funcs {
			for in := range f.Body.All() {
				file := in.Pos.File
				if file == guess {
					return guess
				}
				if score := commonSuffix(file, frame.File); path.Base(file) == base && score > bestScore {
					best, bestScore = file, score
				}
			}
		}
	}
	if strings.HasSuffix(frame.File, "/src/"+guess) || frame.File == guess {
		return guess // the standard library, which is linked at run time
	}
	return best
}

func commonSuffix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
