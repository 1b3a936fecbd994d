package math32_test

import (
	"fmt"

	"github.com/shoal/shoal/math32"
)

// The functions are plain Go, so a kernel's helper runs on the host too.
func Example() {
	softplus := func(x float32) float32 { return math32.Log1p(math32.Exp(x)) }
	fmt.Printf("%.4f %.4f\n", softplus(0), math32.Hypot(3, 4))
	// Output: 0.6931 5.0000
}
