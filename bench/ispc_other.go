//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("-ispc and -busy need Linux")

type ispcLibrary struct{ target string }

func buildISPC(string) ([]ispcLibrary, error)                   { return nil, errNeedsLinux }
func (ispcLibrary) bind(string, job, int) (func() error, error) { return nil, errNeedsLinux }
func processorTime(func() error) (time.Duration, error)         { return 0, errNeedsLinux }
