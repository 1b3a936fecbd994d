package opt

import "github.com/shoal/shoal/internal/ir"

// sinkChecks takes the branches of checks out from between loads, so that the
// loads overlap. Each load is guarded by the checks that protect its memory,
// and one branch before the next effect finds the first that failed. Arithmetic
// that no load needs follows the branch, where it cannot make a load wait:
//
//	check a; x = load; u = f(x); check b; y = load; store   →
//	x = load if a; y = load if b; if !(a && b) { check a; check b }; u = f(x); store
func sinkChecks(f *ir.Func) *ir.Func {
	if !holds(f.Body.All(), isOp(ir.OpCheck)) {
		return f
	}
	s := &checkSinker{alone: map[*ir.Instr]bool{}, isDelayed: map[*ir.Instr]bool{}}
	s.findAlone(f.Body)
	s.copier = newCopier(newBuilder(f), f, s.sink)
	s.body(f)
	s.settle()
	return s.finish()
}

type checkSinker struct {
	*copier
	alone     map[*ir.Instr]bool // checks that have no other to share a branch with
	waiting   []*ir.Instr        // checks
	delayed   []*ir.Instr        // pure instructions among them
	isDelayed map[*ir.Instr]bool
	loaded    int // scalars among them
}

// What waits keeps its operands in registers.
const maxWaitingChecks, maxWaitingScalars = 32, 32

func (s *checkSinker) findAlone(r *ir.Region) {
	var previous *ir.Instr
	for _, in := range r.Instrs {
		if in.Op == ir.OpCheck {
			delete(s.alone, previous)
			s.alone[in], previous = previous == nil, in
		} else if !in.Op.IsPure() && in.Op != ir.OpLoad {
			previous = nil
		}
		for _, sub := range in.Regions {
			s.findAlone(sub)
		}
	}
}

func (s *checkSinker) sink(_ *copier, in *ir.Instr) bool {
	switch {
	case in.Op == ir.OpCheck && !s.alone[in]:
		if len(s.waiting) == maxWaitingChecks {
			s.settle()
		}
		s.compute(in.Args)
		s.waiting = append(s.waiting, in)
	case len(s.waiting) == 0:
		return false
	case in.Op == ir.OpLoad:
		s.compute(in.Args)
		args := s.all(in.Args)
		for _, check := range s.waiting {
			if protects(check.Args[1], in) {
				args[2] = s.and(args[2], s.get(check.Args[0]))
			}
		}
		s.bind(in.Results, s.emit(in, args)...)
		if s.loaded += len(in.Results); s.loaded >= maxWaitingScalars {
			s.settle()
		}
	case in.Op.IsPure():
		s.delayed, s.isDelayed[in] = append(s.delayed, in), true
	default:
		s.settle()
		return false
	}
	return true
}

// compute copies the delayed instructions that values depend on.
func (s *checkSinker) compute(values []*ir.Value) {
	for _, v := range values {
		if s.isDelayed[v.Def] {
			delete(s.isDelayed, v.Def)
			s.compute(v.Def.Args)
			s.copy(v.Def)
		}
	}
}

// settle makes the waiting checks, and then does what was delayed.
func (s *checkSinker) settle() {
	if len(s.waiting) == 1 {
		s.copy(s.waiting[0])
	} else {
		s.when(s.not(s.allPass()), func() {
			for _, check := range s.waiting {
				s.copy(check)
			}
			s.jump(ir.OpUnreachable, nil)
		})
	}
	for _, in := range s.delayed {
		s.compute(in.Results)
	}
	s.waiting, s.delayed, s.loaded = nil, nil, 0
}

// allPass goes memory by memory, so that the loads' guards have done most of its work.
func (s *checkSinker) allPass() *ir.Value {
	var refs []*ir.Value
	safe := map[*ir.Value]*ir.Value{}
	for _, check := range s.waiting {
		ref := check.Args[1]
		if safe[ref] == nil {
			refs, safe[ref] = append(refs, ref), s.yes()
		}
		safe[ref] = s.and(safe[ref], s.get(check.Args[0]))
	}
	ok := s.yes()
	for _, ref := range refs {
		ok = s.and(ok, safe[ref])
	}
	return ok
}
