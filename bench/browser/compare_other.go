//go:build !js || shoal_nogpu

package main

import "errors"

func compare(int, int) error {
	return errors.New("this runs only in a browser: see go doc ./bench/browser")
}
