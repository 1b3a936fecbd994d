package refused

import (
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/shoalvet/testdata/refused/helper"
)

//shoal:kernel
func grow(t shoal.Thread, s []int) int {
	s = append(s, 1)        // want: a kernel cannot append
	return helper.Loop(t.X) // want: helper.go:3:35, helper.Loop calls itself
}

var _ = growCall
