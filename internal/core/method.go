package core

import (
	"maps"
	"reflect"
	"sync"
)

// methods holds the methods that are marked //shoal:func, by receiver and by name.
var methods struct {
	sync.Mutex
	of map[reflect.Type]map[string]*Decl
}

// AddMethod gives generic kernels the device code of a method.
func AddMethod(receiver reflect.Type, name string, d *Decl) {
	methods.Lock()
	defer methods.Unlock()
	if methods.of == nil {
		methods.of = map[reflect.Type]map[string]*Decl{}
	}
	if methods.of[receiver] == nil {
		methods.of[receiver] = map[string]*Decl{}
	}
	methods.of[receiver][name] = d
}

// methodSet returns those that a value of type t has.
func methodSet(t reflect.Type) map[string]*Decl {
	methods.Lock()
	defer methods.Unlock()
	set := map[string]*Decl{}
	if maps.Copy(set, methods.of[t]); t.Kind() == reflect.Pointer {
		maps.Copy(set, methods.of[t.Elem()])
	}
	return set
}
