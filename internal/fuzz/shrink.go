package fuzz

import (
	"cmp"
	"maps"
	"slices"
)

// An edit replaces a node: by nothing if it is a statement and with is nil.
type edit struct {
	old, with *node
	saves     int // bytes of text
}

// shrinkBatch is how many smaller programs are built and tried together.
const shrinkBatch = 48

// Shrink returns the smallest program that it can make of p, which fails, and
// that still does. failing says which of some programs fail. Building is slow,
// so it is asked about many at once.
func Shrink(p *Program, failing func([]*Program) (Failures, error)) (*Program, error) {
	// try returns the indexes of the candidates that fail.
	try := func(candidates []*Program) ([]int, error) {
		numbered := make([]*Program, len(candidates))
		for i, c := range candidates {
			numbered[i] = new(*c)
			numbered[i].ID = i
		}
		failures, err := failing(numbered)
		return slices.Sorted(maps.Keys(failures)), err
	}

	var candidates []*Program
	for i := range p.launches {
		candidates = append(candidates, new(*p))
		candidates[i].launches = p.launches[i : i+1]
	}
	failed, err := try(candidates)
	if err != nil {
		return nil, err
	} else if len(failed) > 0 {
		p = candidates[failed[0]]
	}

	type change struct{ old, with string }
	useless := map[change]bool{}
	key := func(e edit) change { return change{e.old.String(), cmp.Or(e.with, list()).String()} }
	for {
		var edits []edit
		candidates = nil
		for _, e := range p.code.edits() {
			if useless[key(e)] || len(edits) == shrinkBatch {
				continue
			}
			if c := p.edited(e); c.code.closed() {
				edits, candidates = append(edits, e), append(candidates, c)
			}
		}
		if len(edits) == 0 {
			return p, nil
		}
		if failed, err = try(candidates); err != nil {
			return nil, err
		}

		// Edits that keep the failure one at a time mostly do so together.
		var good []edit
		candidates = nil
		for i, e := range edits {
			if !slices.Contains(failed, i) {
				useless[key(e)] = true
			} else if c := p.edited(append(good, e)...); c.code.closed() {
				good, candidates = append(good, e), append(candidates, c)
			}
		}
		if failed = []int{0}; len(candidates) > 1 {
			if failed, err = try(candidates); err != nil {
				return nil, err
			}
		}
		if len(candidates) > 0 {
			p = candidates[slices.Max(append(failed, 0))]
		}
	}
}

func (p *Program) edited(edits ...edit) *Program {
	c := *p
	c.code = p.code.edited(edits)
	return &c
}

func (n *node) edited(edits []edit) *node {
	for _, e := range edits {
		if e.old == n {
			if e.with == nil {
				return nil
			}
			return e.with.edited(edits)
		}
	}
	c := *n
	c.kids = nil
	for _, kid := range n.kids {
		if kid = kid.edited(edits); kid != nil {
			c.kids = append(c.kids, kid)
		}
	}
	return &c
}

// edits lists the ways to make n shorter, the boldest first.
func (n *node) edits() (edits []edit) {
	add := func(old, with *node) {
		if saves := len(old.String()) - len(cmp.Or(with, list()).String()); saves > 0 {
			edits = append(edits, edit{old, with, saves})
		}
	}
	n.walk(func(n *node) {
		if n.list {
			for _, statement := range n.kids {
				add(statement, nil)
				for _, body := range statement.kids {
					if body.list && !statement.list && len(body.kids) > 0 {
						add(statement, list(body))
					}
				}
			}
		}
		if n.typ == nil || n.constant {
			return
		}
		add(n, n.typ.simplest())
		for _, kid := range n.kids {
			if kid.typ == n.typ && !kid.constant {
				add(n, kid)
			}
		}
	})
	slices.SortStableFunc(edits, func(a, b edit) int { return b.saves - a.saves })
	return edits
}

// simplest returns a short expression that is no constant.
func (t *scalar) simplest() *node {
	switch t.kind {
	case boolean:
		return t.expr("(t.X > 0)")
	case complexKind:
		return t.expr("complex($, 0)", t.part().simplest())
	}
	return t.expr("@(t.X)")
}
