package driver

import (
	"fmt"

	"github.com/shoal/shoal/internal/plan"
)

// NeedsFloat64 is the error of loading v on a device that has NoFloat64.
func NeedsFloat64(v *plan.Variant) error {
	what := fmt.Sprintf("%s: %s computes with", v.Float64, v.Func.Name)
	if v.Float64.File == "" {
		what = v.Func.Name + " copies or converts"
	}
	return fmt.Errorf("%w: %s float64, which this device lacks: use float32 and package math32", ErrUnsupported, what)
}
