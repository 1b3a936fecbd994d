package opt

import (
	"cmp"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A polynomial is a sum of products, modulo 2³² or 2⁶⁴.
type polynomial struct {
	constant int64
	terms    []term // in order of their factors
}

type term struct {
	scale   int64
	factors []*ir.Value // in order of ID
}

const maxTerms, maxFactors = 12, 4

func compareFactors(a, b term) int {
	return slices.CompareFunc(a.factors, b.factors, func(x, y *ir.Value) int { return x.ID - y.ID })
}

func (p polynomial) plus(q polynomial, t *ir.Type) polynomial {
	sum := polynomial{constant: ir.Canonical(t, p.constant+q.constant)}
	all := slices.Concat(p.terms, q.terms)
	slices.SortStableFunc(all, compareFactors)
	for _, x := range all {
		if n := len(sum.terms); n > 0 && compareFactors(sum.terms[n-1], x) == 0 {
			sum.terms[n-1].scale = ir.Canonical(t, sum.terms[n-1].scale+x.scale)
		} else {
			sum.terms = append(sum.terms, term{ir.Canonical(t, x.scale), x.factors})
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(x term) bool { return x.scale == 0 })
	return sum
}

func (p polynomial) times(q polynomial, t *ir.Type) polynomial {
	product := polynomial{constant: p.constant * q.constant}
	for _, y := range q.terms {
		product.terms = append(product.terms, term{p.constant * y.scale, y.factors})
	}
	for _, x := range p.terms {
		product.terms = append(product.terms, term{x.scale * q.constant, x.factors})
		for _, y := range q.terms {
			factors := slices.Concat(x.factors, y.factors)
			slices.SortFunc(factors, func(a, b *ir.Value) int { return a.ID - b.ID })
			product.terms = append(product.terms, term{x.scale * y.scale, factors})
		}
	}
	return product.plus(polynomial{}, t)
}

// polynomials remembers the polynomial of each value, for each index type.
type polynomials map[polynomialKey]polynomial

type polynomialKey struct {
	v *ir.Value
	t *ir.Type
}

func (ps polynomials) index(access *ir.Instr) polynomial {
	return ps.of(access.Args[1], access.Args[1].Type)
}

func (ps polynomials) of(v *ir.Value, t *ir.Type) polynomial {
	p, ok := ps[polynomialKey{v, t}]
	if !ok {
		p, ok = ps.expand(v, t)
		if !ok || len(p.terms) > maxTerms || slices.ContainsFunc(p.terms, func(x term) bool { return len(x.factors) > maxFactors }) {
			p = polynomial{terms: []term{{1, []*ir.Value{v}}}}
		}
		ps[polynomialKey{v, t}] = p
	}
	return p
}

func (ps polynomials) expand(v *ir.Value, t *ir.Type) (polynomial, bool) {
	if n, ok := v.Const(); ok {
		return polynomial{constant: ir.Canonical(t, n)}, true
	}
	if v.Type.Size < t.Size { // it wraps sooner than the index does
		return polynomial{}, false
	}
	arg := func(i int) polynomial { return ps.of(v.Arg(i), t) }
	minusOne := polynomial{constant: -1}
	switch v.Op() {
	case ir.OpAdd:
		return arg(0).plus(arg(1), t), true
	case ir.OpSub:
		return arg(0).plus(arg(1).times(minusOne, t), t), true
	case ir.OpNeg:
		return arg(0).times(minusOne, t), true
	case ir.OpMul:
		return arg(0).times(arg(1), t), true
	case ir.OpShl:
		if n, ok := v.Arg(1).Const(); ok {
			return arg(0).times(polynomial{constant: 1 << n}, t), true
		}
	case ir.OpConv:
		if v.Arg(0).Type.IsInteger() {
			return arg(0), true
		}
	}
	return polynomial{}, false
}

// canonicalAddresses rebuilds each index as a sum in a fixed order, with what
// outer loops fix first and the constant in the offset. Accesses to the same or
// to neighbouring places then share their index.
func canonicalAddresses(f *ir.Func) *ir.Func {
	depth := make([]int, f.NumValues())
	var measure func(r *ir.Region, loops int)
	measure = func(r *ir.Region, loops int) {
		for _, p := range r.Params {
			depth[p.ID] = loops
		}
		for _, in := range r.Instrs {
			for _, sub := range in.Regions {
				if in.Op.IsLoop() {
					measure(sub, loops+1)
				} else {
					measure(sub, loops)
				}
			}
			for _, v := range in.Results {
				depth[v.ID] = loops
			}
			if in.Op.IsPure() {
				depth[in.Result().ID] = deepest(depth, in.Args)
			}
		}
	}
	measure(f.Body, 0)

	ps := polynomials{}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if !in.Op.IsAccess() {
			return false
		}
		p, t := ps.index(in), in.Args[1].Type
		terms := slices.Clone(p.terms)
		slices.SortStableFunc(terms, func(a, b term) int {
			// Plain multiples of one value come last: they are what differs between a tile's rows.
			return cmp.Or(deepest(depth, a.factors)-deepest(depth, b.factors), sharedRank(a)-sharedRank(b))
		})
		args := c.all(in.Args)
		args[1] = c.sum(terms, p.constant, t, c.get)
		c.bind(in.Results, c.emit(in, args)...)
		return true
	})
}

// cancel rewrites differences in which nearly all cancels, such as the length of
// a[i*n : (i+1)*n], so that they no longer seem to depend on what does.
func cancel(f *ir.Func) *ir.Func {
	ps := polynomials{}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpSub || !in.Result().Type.IsInteger() {
			return false
		}
		t := in.Result().Type
		p, ok := ps.cancelled(in.Args[0], in.Args[1])
		if ok {
			c.bind(in.Results, c.sum(p.terms, p.constant, t, c.get))
		}
		return ok
	})
}

// cancelled returns x - y, if some of their terms cancel and at most one is left.
func (ps polynomials) cancelled(x, y *ir.Value) (polynomial, bool) {
	t := x.Type.Signed()
	p, q := ps.of(x, t), ps.of(y, t)
	d := p.plus(q.times(polynomial{constant: -1}, t), t)
	return d, len(d.terms) <= 1 && len(d.terms) < len(p.terms)+len(q.terms)-1
}

// sum builds a polynomial, given the new value of each factor.
func (b *builder) sum(terms []term, constant int64, t *ir.Type, factor func(*ir.Value) *ir.Value) *ir.Value {
	sum := b.constant(t, 0)
	for _, x := range terms {
		product := b.constant(t, 1)
		for _, v := range x.factors {
			product = b.mul(product, b.conv(t, factor(v)))
		}
		sum = b.add(sum, b.opN(ir.OpMul, product, x.scale))
	}
	return b.opN(ir.OpAdd, sum, constant)
}

func sharedRank(x term) int {
	if slices.ContainsFunc(x.factors, func(v *ir.Value) bool { return !isLaunchConstant(v) }) {
		return 0
	}
	return 1
}

func deepest(depth []int, values []*ir.Value) int {
	d := 0
	for _, v := range values {
		d = max(d, depth[v.ID])
	}
	return d
}

// A stride says how an index moves when one value goes up by one.
type stride struct {
	scale int64 // if it moves by a constant; else 0
	rest  int64 // a power of two that divides the other terms
}

// strideAlong examines an access's index. moves reports which values change with v.
func strideAlong(p polynomial, v *ir.Value, moves func(*ir.Value) bool, a alignments) stride {
	s := stride{rest: maxAlignment}
	for _, x := range p.terms {
		switch {
		case len(x.factors) == 1 && x.factors[0] == v:
			s.scale = x.scale
		case slices.ContainsFunc(x.factors, moves):
			return stride{}
		default:
			n := lowestBit(x.scale)
			for _, factor := range x.factors {
				n = min(n*a.of(factor), maxAlignment)
			}
			s.rest = min(s.rest, n)
		}
	}
	return s
}

// scalarOf returns the type of what an access moves.
func scalarOf(access *ir.Instr) *ir.Type {
	t, _ := access.Accessed()
	return t
}
