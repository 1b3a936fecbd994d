package plan

import (
	"encoding/binary"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A Variant is a kernel compiled for the launches that have some facts in common.
type Variant struct {
	Func      *ir.Func // what each hardware thread runs
	GroupSize int
	Lanes     int    // as in opt.Shape
	Edges     bool   // its first groups run the frame around a box
	Bypass    bool   // as in opt.Shape
	Float64   ir.Pos // where the kernel first computes with float64, if it does

	name     string
	checks   []int
	prelude  opt.Prelude
	messages *opt.Messages
}

// Compile returns the candidate's variant. It is safe for concurrent use.
func (c *Candidate) Compile() (v *Variant, err error) {
	defer guard(c.base.Func.Name, &err)
	f, prelude := opt.Compile(c.base.Program, &c.spec)
	size := c.spec.Shape.GroupSize()
	return &Variant{Func: opt.Emulate(f, c.lacks, size), GroupSize: size, Lanes: c.spec.Shape.Lanes, Bypass: c.spec.Shape.Bypass, Edges: c.spec.Frame != nil, name: c.String(),
		Float64: c.base.Float64, checks: opt.Checks(f), prelude: prelude, messages: &c.base.Messages}, nil
}

// Place appends the rest of a launch's parameters to those of
// Args.AppendParams, and returns the hardware's grid. v is the variant of a
// candidate with the same Key. What is appended depends only on the signature.
func (c *Candidate) Place(v *Variant, params []uint64) ([]uint64, [2]uint32) {
	params, groups := c.spec.Geometry(params, c.grid, c.box)
	return v.prelude.Append(params), groups
}

func (c *Candidate) String() string {
	if c.spec.Frame != nil {
		return c.spec.Shape.String() + ", edges apart"
	}
	return c.spec.Shape.String()
}

func (v *Variant) String() string { return v.name }

// Checks returns the checks that could not be proved, and are made on the device.
func (v *Variant) Checks() []opt.Site {
	var sites []opt.Site
	for _, i := range v.checks {
		sites = append(sites, v.messages.Sites[i])
	}
	return sites
}

// A Fault is a check that failed.
type Fault struct {
	Thread [3]int64
	Pos    ir.Pos
	Msg    string
}

// Fault reads a launch's fault record, and returns nil if there was none.
func (v *Variant) Fault(record []byte) *Fault {
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(record[8*i:])) }
	if word(ir.RecordSite) == 0 {
		return nil
	}
	const at = ir.RecordOperands
	site := v.messages.Sites[word(ir.RecordSite)-1]
	return &Fault{Thread: [3]int64{word(at + 2), word(at + 3), word(at + 4)}, Pos: site.Pos,
		Msg: v.messages.FaultMessage(site, word(at), word(at+1))}
}

// Output returns what a launch printed, given its log.
func (v *Variant) Output(log []byte) []byte { return v.messages.Output(log) }
