package ir

import "fmt"

// MaxGroupSize is the most lanes in a group.
const MaxGroupSize = 1024

// maxUntrustedSize keeps a type clear of MaxTypeSize even once its pointers have
// been widened to a memory and an offset.
const maxUntrustedSize = MaxTypeSize / 4

// VerifyUntrusted is Verify for a module that the front end may not have written.
// It refuses what is safe only because Go's type checker has passed it, and marks
// m as Untrusted. No kernel linked from m can then reach outside its arguments,
// except through native code.
func VerifyUntrusted(m *Module) error {
	m.Untrusted = true
	if err := Verify(m); err != nil {
		return err
	}
	for _, f := range m.Funcs {
		if problem := distrust(f); problem != "" {
			return fmt.Errorf("func %q: %s", f.Name, problem)
		}
	}
	return nil
}

func distrust(f *Func) (problem string) {
	if f.TypeParams > 0 {
		return "it is generic" // and nothing checks type arguments against their uses
	}
	lanes := 1
	for _, n := range f.Group {
		lanes *= min(n, MaxGroupSize+1)
	}
	if f.Group != [3]int{} && (lanes < 1 || lanes > MaxGroupSize) {
		return fmt.Sprintf("a group has from 1 to %d lanes", MaxGroupSize)
	}
	for in := range f.Body.All() {
		if in.Op == OpFor && in.Int != 1 {
			return "a counter could wrap past its bound"
		}
	}
	return ""
}
