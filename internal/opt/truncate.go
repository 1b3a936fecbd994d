package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// maxVersioned is the most weight that versionTruncations copies for one conversion.
const maxVersioned = 200

// versionTruncations gives a path of its own to an int that comes from a float of usual size:
//
//	if i := int(f); i >= 0 && i+1 < n { … s[i] … s[i+1] … }
//
// For a huge f the sum wraps and passes the test, so nothing could be proved of one path for all.
func versionTruncations(f *ir.Func) *ir.Func {
	rests := map[*ir.Instr][]*ir.Instr{}
	var visit func(r *ir.Region)
	visit = func(r *ir.Region) {
		for i, in := range r.Instrs {
			if in.Op == ir.OpConv && in.Result().Type == ir.I64 && in.Args[0].Type.IsFloat() && testsPast(r.Instrs[i+1:], in.Result()) {
				rests[in] = r.Instrs[i+1:]
			}
			for _, sub := range in.Regions {
				visit(sub)
			}
		}
	}
	// What passes through such a branch would no longer be known to be the same for a group.
	if !holds(f.Body.All(), func(in *ir.Instr) bool { return in.Op.IsCollective() }) {
		visit(f.Body)
	}
	if len(rests) == 0 {
		return f
	}
	unusual, copied := false, map[*ir.Instr]bool{}
	var version func(c *copier, instrs []*ir.Instr)
	version = func(c *copier, instrs []*ir.Instr) {
		at := slices.IndexFunc(instrs, func(in *ir.Instr) bool { return rests[in] != nil })
		if at < 0 {
			c.sequence(instrs)
			return
		}
		if c.sequence(instrs[:at]); c.ended() {
			return
		}
		conv, rest := instrs[at], instrs[at+1:]
		x := c.get(conv.Args[0])
		small := c.conv(ir.I32, x)
		c.either(c.and(c.less(c.constant(ir.I32, -1<<30), small), c.opN(ir.OpLt, small, 1<<30)), nil, func(isSmall bool) []*ir.Value {
			if isSmall {
				c.bind(conv.Results, c.conv(ir.I64, small))
				version(c, rest)
				return nil
			}
			c.bind(conv.Results, c.conv(ir.I64, x))
			unusual = true
			c.sequence(rest)
			unusual = false
			return nil
		})
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if rests[in] == nil || unusual || copied[in] {
			return copied[in]
		}
		instrs := slices.Concat([]*ir.Instr{in}, rests[in])
		returns := instrs[len(instrs)-1].Op == ir.OpReturn
		if returns {
			instrs = instrs[:len(instrs)-1]
		}
		version(c, instrs)
		// Any other region has ended by now, with the jump that both paths took.
		for _, in := range instrs {
			copied[in] = returns
		}
		return true
	})
}

// testsPast reports whether instrs are short and straight enough to copy, and compare v
// plus a constant.
func testsPast(instrs []*ir.Instr, v *ir.Value) (tests bool) {
	weight := 0
	for _, top := range instrs {
		for in := range top.All() {
			if weight += Weight(in); weight > maxVersioned || in.Op.IsLoop() || in.Op.IsCollective() {
				return false
			}
			if in.Op == ir.OpLt || in.Op == ir.OpLe {
				tests = tests || slices.ContainsFunc(in.Args, func(x *ir.Value) bool {
					return x.Op() == ir.OpAdd && x.Arg(0) == v && x.Arg(1).Op() == ir.OpConst
				})
			}
		}
	}
	return tests
}
