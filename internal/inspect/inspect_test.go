package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/gen"
)

func TestNew(t *testing.T) {
	pkgs, err := gen.Load(gen.Options{}, "./testdata/kernels")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ kernel, grid, args, want string }{
		{"nested", "3x2", "s.Flip=false,s.Sizes[1]=-1", "grid [3 2 1], scalars [0 0 ff 0 0], lengths [6 6 6 1]"},
		{"nested", "1x1x2", "s.Flip=true, s.Sizes[0]=2,s.Sizes[1]=3,s.Data=0x10,s.Gain=1,größe=4294967295",
			"grid [1 1 2], scalars [1 2 3 3f800000 ffffffff], lengths [2 2 16 1]"},
		{"apply", "5", "op=double", "of i32"},
		{"apply", "5", "op=double,T=float64", "of f64"},

		{"nested", "1", "", "not given: s.Flip=…,s.Sizes[1]=…"},
		{"nested", "1", "s.Sizes[1]=128", "want a value of type i8"},
		{"nested", "1", "s.Data=-1", "want the slice's length"},
		{"nested", "1", "n=1", "has no argument n; it has [größe s.Data s.Flip"},
		{"nested", "1", "n", "not of the form name=value"},
		{"nested", "0", "", "is no grid"},
		{"nested", "1x1x1x1", "", "is no grid"},
		{"nested", "4294967296x4294967296", "", "is no grid"},
		{"double", "1", "", "those that are: [nested apply]"},
		{"apply", "1", "", "needs a function: give op=name"},
		{"apply", "1", "op=nested", "no function nested is marked //shoal:func"},
		{"apply", "1", "op=mismatched", "mismatched"},
		{"apply", "1", "op=double,T=uint8", "want a predeclared type that satisfies"},
	} {
		l, err := New(pkgs, Request{Kernel: c.kernel, Grid: c.grid, Args: c.args})
		got := fmt.Sprint(err)
		if err == nil {
			var lengths []int64
			for _, m := range l.Args.Mems {
				lengths = append(lengths, m.Len)
			}
			got = fmt.Sprintf("grid %v, scalars %x, lengths %v of %s", l.Args.Grid, l.Args.Scalars, lengths, l.Kernel.Mems[0].Elem)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s on %s with %q: got %q, want %q", c.kernel, c.grid, c.args, got, c.want)
		}
	}
}
