package shoal_test

import (
	"testing"

	"github.com/shoal/shoal"
)

func TestOverlaps(t *testing.T) {
	dev, plain := open(t, shoal.Use("interp")), make([]int32, 4)
	whole, err := shoal.Upload(dev, plain)
	ok(t, err)
	other, err := shoal.Upload(dev, plain)
	ok(t, err)
	bytes, err := shoal.As[byte](whole)
	ok(t, err)
	for lo := range 5 {
		for hi := lo; hi <= 4; hi++ {
			view, err := whole.Slice(lo, hi)
			ok(t, err)
			middle, err := bytes.Slice(7, 9)
			ok(t, err)
			want := max(lo, 1) < min(hi, 3)
			if shoal.Overlaps[int32, int32](plain[lo:hi], plain[1:3]) != want || shoal.Overlaps[int32, byte](view, middle) != want {
				t.Errorf("whether [%d:%d] overlaps [1:3] should be %v", lo, hi, want)
			}
			if shoal.Overlaps[int32, int32](view, other) || shoal.Overlaps[int32, int32](plain, view) {
				t.Errorf("[%d:%d] overlaps other memory", lo, hi)
			}
		}
	}
}
