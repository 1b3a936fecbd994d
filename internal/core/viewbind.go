package core

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// A frameLayout says where the slices are in a struct of arguments that holds views.
type frameLayout struct {
	body   reflect.Type
	slices []sliceField // empty if there is no view
}

type sliceField struct {
	offset   uintptr
	elemSize int
	rank     int // of the view that starts with it, or 0
}

var frameLayouts sync.Map // by the type of Frame.body

func (f *Frame) layout() *frameLayout {
	if f.loose != nil {
		return &f.loose.views
	}
	body := reflect.TypeOf(f.body)
	if l := f.decl.layout.Load(); l != nil && l.body == body {
		return l
	}
	known, ok := frameLayouts.Load(body)
	if !ok {
		l := &frameLayout{body: body}
		if l.list(body.Elem(), 0); !slices.ContainsFunc(l.slices, func(s sliceField) bool { return s.rank > 0 }) {
			l.slices = nil
		}
		known, _ = frameLayouts.LoadOrStore(body, l)
	}
	f.decl.layout.CompareAndSwap(nil, known.(*frameLayout))
	return known.(*frameLayout)
}

// list appends the slices of the t at an offset.
func (l *frameLayout) list(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Slice:
		l.slices = append(l.slices, sliceField{offset, int(t.Elem().Size()), 0})
	case reflect.Array:
		for i, before := 0, len(l.slices); i < t.Len() && (i == 0 || len(l.slices) > before); i++ {
			l.list(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			l.list(field.Type, offset+field.Offset)
			// By its field and not its name, since users may define types as views.
			if field.Name == "data" && field.PkgPath == "github.com/shoal/shoal" {
				l.slices[len(l.slices)-1].rank = t.NumField() - 2
			}
		}
	}
}

func (f *Frame) viewAt(s sliceField) *viewHeader { return (*viewHeader)(unsafe.Add(f.args, s.offset)) }

func (f *Frame) sliceAt(s sliceField) *sliceHeader {
	return (*sliceHeader)(unsafe.Add(f.args, s.offset))
}

// bindViews cuts each view's data down to what it reaches, and gives each view of a
// buffer its buffer. No more is then transferred or waited for, and launches on
// windows of one shape share a plan.
func (f *Frame) bindViews() {
	fields := f.layout().slices
	if len(fields) == 0 {
		return
	}
	var space [8]reach
	reaches := space[:0]
	for _, bound := range f.buffers {
		if b := bound.buffer; b.valid() {
			reaches = append(reaches, reach{whole: wholeOf(b), hi: b.length})
		}
	}
	for _, s := range fields {
		data := f.sliceAt(s)
		r := reach{s, whole{nil, uint64(uintptr(data.data)), data.len}, 0, data.len}
		if s.rank > 0 {
			if b := data.buffer(); b != nil {
				r.whole = wholeOf(b)
			}
			r.lo, r.hi = Extent(f.viewAt(s).offset, f.viewAt(s).axes(s.rank))
		}
		reaches = append(reaches, r)
	}
	joinReaches(reaches)
	for _, r := range reaches {
		if r.rank > 0 {
			f.cut(r)
		}
	}
}

func (f *Frame) cut(r reach) {
	v, n := f.viewAt(r.sliceField), r.hi-r.lo
	b := v.data.buffer()
	switch {
	case b == nil && n == 0:
		*v = viewHeader{}
	case b == nil:
		*v = viewHeader{sliceHeader{unsafe.Add(v.data.data, r.lo*r.elemSize), n, n}, v.offset - r.lo}
	default:
		// If b is closed, the launch will say so.
		if n < b.length {
			if part, err := b.Slice(r.lo, r.hi, int64(r.elemSize)); err == nil {
				b, v.offset = part, v.offset-r.lo
			}
		}
		f.BindBuffer(unsafe.Pointer(v), b)
		v.data.data = nil
	}
}

// A reach is the part of a slice or a buffer that an argument can touch.
type reach struct {
	sliceField
	whole
	lo, hi int
}

// A whole is the same for arguments that were made from the very same range.
type whole struct {
	block  *block
	addr   uint64
	length int
}

func wholeOf(b *Buffer) whole { return whole{b.hold.block, b.memory.Addr, b.length} }

// joinReaches gives those that overlap in one whole the very same range, since a
// launch may not write to ranges that overlap in part.
func joinReaches(reaches []reach) {
	for joined := true; joined; {
		joined = false
		for i := range reaches {
			for j := range i {
				a, b := &reaches[i], &reaches[j]
				if a.whole == b.whole && a.lo < b.hi && b.lo < a.hi && (a.lo != b.lo || a.hi != b.hi) {
					a.lo, a.hi, joined = min(a.lo, b.lo), max(a.hi, b.hi), true
					b.lo, b.hi = a.lo, a.hi
				}
			}
		}
	}
}

// writtenViews returns the views through which the kernel writes a plain slice, if
// it writes in no other way and they may leave gaps.
func (l *launch) writtenViews(mem int) (views []sliceField) {
	if l.mems[mem].block != nil {
		return nil
	}
	fields := l.frame.layout().slices
	for i, m := range l.program.mems {
		if !m.Written || l.args.Mems[i].Alias != mem {
			continue
		}
		at := slices.IndexFunc(fields, func(s sliceField) bool { return s.offset == m.offset && s.rank > 0 })
		if at < 0 {
			return nil
		}
		s := fields[at]
		if run, _ := runsOf(l.frame.viewAt(s).axes(s.rank)); run == l.frame.sliceAt(s).len {
			return nil
		}
		views = append(views, s)
	}
	return views
}

// runsOf describes a view's elements as runs of neighbours, repeated along the axes
// that are left. Their strides are positive, so they start at the view's extent.
func runsOf(axes []Axis) (run int, rest []Axis) {
	for _, a := range axes {
		if a.Size > 1 && a.Stride != 0 {
			rest = append(rest, Axis{a.Size, max(a.Stride, -a.Stride)})
		}
	}
	slices.SortFunc(rest, func(a, b Axis) int { return cmp.Compare(a.Stride, b.Stride) })
	for run = 1; len(rest) > 0 && rest[0].Stride <= run; rest = rest[1:] {
		run += (rest[0].Size - 1) * rest[0].Stride
	}
	return run, rest
}

// bringViewsHome is bringHome for only the views' own elements. Those between them
// may be another goroutine's.
func (e *engine) bringViewsHome(o *op, a *argument, views []sliceField) error {
	fresh, staged := make([]byte, a.home.Size), *a
	staged.home = driver.HostMemory(unsafe.Pointer(unsafe.SliceData(fresh)), a.home.Size)
	if err := e.bringHome(o, &staged); err != nil {
		return err
	}
	for _, s := range views {
		v := o.launch.frame.viewAt(s)
		start, _ := Extent(v.offset, v.axes(s.rank))
		run, rest := runsOf(v.axes(s.rank))
		copyRuns(a.home.Bytes()[start*s.elemSize:], fresh[start*s.elemSize:], run*s.elemSize, s.elemSize, rest)
	}
	return nil
}

func copyRuns(dst, src []byte, runBytes, elemSize int, axes []Axis) {
	if len(axes) == 0 {
		copy(dst, src[:runBytes])
		return
	}
	outer := axes[len(axes)-1]
	for i := range outer.Size {
		at := i * outer.Stride * elemSize
		copyRuns(dst[at:], src[at:], runBytes, elemSize, axes[:len(axes)-1])
	}
}
