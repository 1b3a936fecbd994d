package stale

import "github.com/shoal/shoal"

//shoal:kernel // want: shoal_gen.go is out of date
func one(shoal.Thread) int { return 1 }
