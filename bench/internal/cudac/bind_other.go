//go:build !linux

package cudac

import "errors"

func bind([]string, map[string]any) error {
	return errors.New("the comparison with CUDA C needs Linux")
}
