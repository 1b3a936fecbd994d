package cudac

import (
	"errors"

	"github.com/ebitengine/purego"
)

// bind points func variables at the symbols of the first library that opens.
func bind(libraries []string, funcs map[string]any) error {
	var failures error
	for _, path := range libraries {
		library, err := purego.Dlopen(path, purego.RTLD_NOW)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		for name, f := range funcs {
			symbol, err := purego.Dlsym(library, name)
			if err != nil {
				return err
			}
			purego.RegisterFunc(f, symbol)
		}
		return nil
	}
	return failures
}
