package gen

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// compile compiles marks, and inlines each kernel as a launch would, to find
// what the front end cannot see.
func compile(session *front.Session, marks []*front.Mark) (*ir.Module, []*front.Entry, error) {
	module, entries, err := session.Compile(marks)
	var refusals front.Refusals
	if errors.As(err, &refusals) {
		// The kernels that are not to blame may have refusals of the other kind.
		for _, m := range marks {
			if module, entries, err := session.Compile([]*front.Mark{m}); err == nil {
				more, _ := link(session, module, entries)
				refusals = append(refusals, more...)
			}
		}
	} else if err == nil {
		refusals, err = link(session, module, entries)
	}
	if len(refusals) > 0 {
		return nil, nil, refusals
	}
	return module, entries, err
}

func link(session *front.Session, module *ir.Module, entries []*front.Entry) (refusals front.Refusals, err error) {
	results := make([]error, len(entries))
	running := make(chan struct{}, runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for i, e := range entries {
		if e.Kernel {
			running <- struct{}{}
			group.Go(func() {
				_, results[i] = plan.Link(trial(module, e), false)
				<-running
			})
		}
	}
	group.Wait()
	for i, result := range results {
		if r, ok := errors.AsType[*opt.Refusal](result); ok {
			refusals = append(refusals, entries[i].Refusal(session, r.Msg, r.Pos, r.Calls))
		} else {
			err = errors.Join(err, result)
		}
	}
	return refusals, err
}

// trial returns e with stand-ins for its type arguments, their methods and its func arguments.
func trial(module *ir.Module, e *front.Entry) opt.Source {
	src := opt.Source{Module: module, Entry: e.Name(), Types: e.StandIns()}
	entry := module.Funcs[slices.IndexFunc(module.Funcs, func(f *ir.Func) bool { return f.Name == e.Name() })]
	for _, p := range entry.Body.Params {
		if p.Type.Kind == ir.KindFunc {
			src.Funcs = append(src.Funcs, zeroFunc(p.Type.Subst(src.Types)))
		}
	}
	src.Methods = map[string]opt.Source{}
	for name, t := range e.Methods {
		src.Methods[name] = zeroFunc(t.Subst(src.Types))
	}
	return src
}

// zeroFunc returns a function of type t that returns zeros.
func zeroFunc(t *ir.Type) opt.Source {
	f := &ir.Func{Name: "zero", Results: t.Results}
	f.Body = f.NewRegion(t.Fields...)
	var results []*ir.Value
	for _, result := range t.Results {
		zero := f.NewInstr(ir.OpZero, []*ir.Type{result})
		f.Body.Instrs, results = append(f.Body.Instrs, zero), append(results, zero.Result())
	}
	f.Body.Instrs = append(f.Body.Instrs, f.NewInstr(ir.OpReturn, nil, results...))
	return opt.Source{Module: &ir.Module{Funcs: []*ir.Func{f}}, Entry: f.Name}
}
