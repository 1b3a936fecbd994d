// Package plan turns what is known at a launch into proofs and into the
// variants of a kernel that could run it. It touches no device.
package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
	"github.com/shoal/shoal/internal/opt"
)

// A Source is a function of a generated file, with what it is generic over.
type Source = opt.Source

// A Kernel is a linked kernel, for any device. It is safe for concurrent use.
type Kernel struct {
	ID      uint64 // of no other kernel
	Name    string
	Group   [3]int
	Scalars []opt.Scalar
	Mems    []opt.Memory
	Prints  bool

	program func(same []int) (*opt.Program, error) // as in opt.LinkOptions
	apart   *base                                  // for arguments that do not share memory

	mu      *sync.Mutex // a copy of the kernel shares it, as it does the maps
	bases   map[string]*base
	proofs  map[string]*proof  // of apart, for InPlace and Overwrites
	fusions map[string]*Kernel // with older kernels
}

// Args are the arguments of one launch.
type Args struct {
	Grid    [3]int64 // each at least 1
	Scalars []uint64 // as Kernel.Scalars
	Mems    []Mem    // as Kernel.Mems
	Status  Status
}

// A Mem is a slice or pointer on the device.
type Mem struct {
	Addr  uint64 // 0 only if it is nil
	Len   int64  // in elements
	Alias int    // the first Mem that is the very same range, which may be this one
}

// Status holds a launch's number and the addresses that package ir describes.
type Status struct {
	ID                uint32
	Stop, Record, Log uint64
}

// The sizes of what Status points to.
const (
	RecordBytes = 64
	LogBytes    = opt.LogBytes
)

var kernels atomic.Uint64

// Link prepares a kernel. An *opt.Refusal is Go that no device can run.
func Link(src Source, exact bool) (*Kernel, error) {
	return newKernel(src.Entry, func(same []int) (*opt.Program, error) {
		return opt.Link(src, opt.LinkOptions{Library: library.Func, Exact: exact, Same: same})
	})
}

func newKernel(name string, program func(same []int) (*opt.Program, error)) (*Kernel, error) {
	k := &Kernel{ID: kernels.Add(1), Name: name, program: program, mu: new(sync.Mutex),
		bases: map[string]*base{}, proofs: map[string]*proof{}, fusions: map[string]*Kernel{}}
	b, err := k.link(nil)
	if err != nil {
		return nil, err
	}
	k.Name, k.Group, k.Scalars, k.Mems, k.Prints, k.apart = b.Func.Name, b.Func.Group, b.Scalars, b.Memories, b.Prints(), b
	return k, nil
}

// IR returns the kernel as it is before anything is known of a launch.
func (k *Kernel) IR() *ir.Func { return k.apart.Func }

// A base is a program for one pattern of shared arguments, with what every
// proof about it needs.
type base struct {
	*opt.Program
	order  map[*ir.Instr]int
	jumps  map[*ir.Instr][]*ir.Instr
	leaves map[*ir.Instr]bool // a jump inside it goes beyond it
	hash   func() [sha256.Size]byte

	rows       func() *base // for the grid cut into rows, or nil
	speculated func() *base // as opt.Speculated returns

	floats []bool // as boundedFloats returns

	// By parameter:
	types    []*ir.Type // nil if it is unused
	decisive []bool     // it may change what is proved
	loose    []bool     // it may not, so it is no part of a signature
	bounding []bool     // it is a float whose range may change what is proved
	indexing []bool     // its alignment may change that of an access
	striding []bool     // it scales an index
	shaping  []bool     // it bounds a loop, scales an index or divides
	sizes    []int64    // of the smallest scalar accessed, by index in Memories
}

func (k *Kernel) link(same []int) (b *base, err error) {
	defer guard(k.Name, &err)
	p, err := k.program(same)
	if err != nil {
		return nil, err
	}
	return newBase(p), nil
}

func newBase(p *opt.Program) *base {
	f := p.Func
	b := &base{Program: p, order: opt.Order(f), jumps: opt.Jumps(f), leaves: opt.Escaping(f),
		types: make([]*ir.Type, p.NumParams()), sizes: slices.Repeat([]int64{8}, len(p.Memories)),
		hash: sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(f.String())) })}
	var decisive, indexes, bounds, shaping, strides []*ir.Value
	for in := range f.Body.All() {
		switch op := in.Op; {
		case op == ir.OpParam:
			b.types[in.Int] = in.Result().Type
		case op.IsAccess():
			indexes = append(indexes, in.Args[1])
			if i := p.MemoryIndex(in.Args[0].Def.Mem); i >= 0 {
				scalar, _ := in.Accessed()
				b.sizes[i] = min(b.sizes[i], scalar.Size)
			}
		case op == ir.OpFor:
			bounds = append(bounds, in.Args[:2]...)
		case op == ir.OpIf, op == ir.OpSelect, op == ir.OpCheck:
			decisive = append(decisive, in.Args[0])
		case op.IsCompare(), op == ir.OpMin, op == ir.OpMax, opt.InPrelude(op):
			decisive = append(decisive, in.Args...)
			if op == ir.OpDiv || op == ir.OpRem {
				shaping = append(shaping, in.Args[1])
			}
		}
	}
	inIndex := opt.Dependencies(f, indexes)
	for in := range f.Body.All() {
		if in.Op == ir.OpMul && inIndex[in.Result().ID] {
			strides = append(strides, slices.DeleteFunc(slices.Clone(in.Args), func(v *ir.Value) bool { return v.Op() != ir.OpParam })...)
		}
	}
	b.floats, b.bounding = boundedFloats(f, inIndex), make([]bool, p.NumParams())
	for in := range f.Body.All() {
		if b.floats == nil || !in.Op.IsPure() || !b.floats[in.Result().ID] || !in.Result().Type.IsFloat() {
			continue
		}
		if in.Op == ir.OpParam {
			b.bounding[in.Int] = true
		} else if in.Op == ir.OpConv {
			decisive = append(decisive, in.Args[0])
		}
	}
	b.decisive = b.paramsOf(slices.Concat(decisive, indexes, bounds))
	b.indexing = b.paramsOf(slices.Concat(indexes, bounds))
	b.striding = b.paramsOf(strides)
	b.shaping = b.paramsOf(slices.Concat(shaping, strides, bounds))
	for _, decisive := range b.decisive {
		b.loose = append(b.loose, !decisive)
	}
	b.rows, b.speculated = b.derive(opt.InRows), b.derive(opt.Speculated)
	return b
}

// derive returns a function that makes, once, the base for another form of b's program.
func (b *base) derive(form func(*opt.Program) *opt.Program) func() *base {
	return sync.OnceValue(func() *base {
		p := form(b.Program)
		if p == nil {
			return nil
		}
		derived := newBase(p)
		derived.bounding = b.bounding
		return derived
	})
}

// paramsOf marks the integer and bool parameters that roots are computed from
// without going through a float.
func (b *base) paramsOf(roots []*ir.Value) []bool {
	used, params := opt.Dependencies(b.Func, roots), make([]bool, b.NumParams())
	for _, in := range b.Func.Body.Instrs {
		if in.Op == ir.OpParam && used[in.Result().ID] {
			params[in.Int] = true
		}
	}
	return params
}

// guard turns a panic in the compiler into an error, since it runs inside users' programs.
func guard(kernel string, err *error) {
	if opt.Verifying {
		return
	}
	if e := recover(); e != nil {
		*err = fmt.Errorf("compiling %s: internal error, please report it: %v", kernel, e)
	}
}

// baseFor returns the program for the way that args share memory.
func (k *Kernel) baseFor(args *Args) (*base, error) {
	same, shared := make([]int, len(args.Mems)), false
	for i, m := range args.Mems {
		same[i], shared = m.Alias, shared || m.Alias != i
	}
	if !shared {
		return k.apart, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	key := fmt.Sprint(same)
	if k.bases[key] == nil {
		b, err := k.link(same)
		if err != nil {
			return nil, err
		}
		b.bounding = k.apart.bounding // no other float is in a signature
		k.bases[key] = b
	}
	return k.bases[key], nil
}

// AppendParams appends the parameters that every variant of a kernel starts with.
func (a *Args) AppendParams(params []uint64) []uint64 {
	params = append(params, uint64(a.Status.ID), a.Status.Stop, a.Status.Record, a.Status.Log,
		uint64(a.Grid[0]), uint64(a.Grid[1]), uint64(a.Grid[2]))
	params = append(params, a.Scalars...)
	for _, m := range a.Mems {
		params = append(params, m.Addr, uint64(m.Len))
	}
	return params
}

// AppendSignature appends all of args that a plan depends on.
func (k *Kernel) AppendSignature(key []byte, args *Args) []byte {
	for _, n := range args.Grid {
		key = binary.AppendUvarint(key, uint64(n))
	}
	shared := false
	for i, m := range args.Mems {
		shared = shared || m.Alias != i
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(m.Len)), uint64(m.Alias))
		key = append(key, byte(m.Addr%ir.MaxVectorBytes)|byte(min(m.Addr, 1))<<7)
	}
	for i, n := range args.Scalars {
		// Sharing memory can make other scalars decisive, through what is stored and loaded.
		if k.apart.decisive[ir.ParamArgs+i] || shared && !k.Scalars[i].Type.IsFloat() {
			key = binary.AppendUvarint(key, n)
		} else if t := k.Scalars[i].Type; k.apart.bounding[ir.ParamArgs+i] {
			r := floatParam(t, n)
			key = binary.AppendVarint(binary.AppendVarint(key, r.lo), r.hi)
		}
	}
	return key
}

// maxRemembered bounds each table that is keyed by signature.
const maxRemembered = 1024

// access returns the proof of how a launch would access its arguments if all were apart.
func (k *Kernel) access(args *Args) *proof {
	var buf [128]byte
	key := k.AppendSignature(buf[:0], args)
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.proofs[string(key)]
	if p == nil {
		if len(k.proofs) == maxRemembered {
			clear(k.proofs)
		}
		params := args.AppendParams(nil)
		p = new(prove(k.apart, params, opt.Box{Hi: args.Grid}, false))
		// Addresses may not be known yet, and with them whether a slice is nil.
		for i := range k.Mems {
			if k.apart.decisive[k.apart.AddressParam(i)] {
				p.strays, p.covered = slices.Repeat([]bool{true}, len(k.Mems)), make([]bool, len(k.Mems))
			}
		}
		k.proofs[string(key)] = p
	}
	return p
}

// InPlace reports whether a destination may be the same memory as the other
// arguments that alias it: each cell then touches only its own element.
func (k *Kernel) InPlace(args *Args, dest int) bool {
	for i, m := range args.Mems {
		use := k.Mems[i]
		if i != dest && m.Alias == args.Mems[dest].Alias && (use.Read || use.Written) &&
			(use.Written || use.Elem.Size != k.Mems[dest].Elem.Size || k.access(args).strays[i]) {
			return false
		}
	}
	return true
}

// Overwrites reports whether a launch writes all of a memory and reads none of it.
func (k *Kernel) Overwrites(args *Args, mem int) bool {
	for i, m := range args.Mems {
		if m.Alias == args.Mems[mem].Alias && k.Mems[i].Read {
			return false
		}
	}
	if k.Mems[mem].Kind == opt.Destination {
		return true
	}
	return k.Mems[mem].Written && !k.opaque() && args.Mems[mem].Len == (opt.Box{Hi: args.Grid}).Cells() && k.access(args).covered[mem]
}
